#pragma once

#include "model/program/operator.h"

namespace irscope::program {

/// The heart of non-maximum suppression: (corners[batch, count, 4], classes[batch, count], suppresses[batch, count],
/// threshold), with the best box first. A box survives unless an earlier survivor of its class suppresses, and their
/// intersection over union reaches the threshold.
struct SuppressOverlaps {
    static constexpr auto kName = "suppress_overlaps";
    Type resultTypes(const OperandTypes& in) const;
    Array evaluate(Evaluation& run) const;
};

} // namespace irscope::program
