#pragma once

#include "model/core/failure.h"

namespace irscope::test {

/// The text of the Failure that the action throws, or empty if it throws none.
template <typename Action>
QString failureOf(const Action& action)
{
    try {
        action();
    } catch (const Failure& failure) {
        return failure.diagnostic().text();
    }
    return {};
}

} // namespace irscope::test
