#pragma once

#include "model/program/array.h"
#include "model/program/memory_limit.h"

namespace irscope::program {

/// One element of the input that an element of the result is made from.
struct Tap {
    std::int64_t position = 0;
    double weight = 1;
};

using Taps = Scratch<Tap>;

/// Pooling and resizing work one axis at a time. Each position of the result has its taps, of which it is the
/// weighted sum or the maximum. The maximum of none is the lowest finite number. The result is not narrowed.
Array applyTaps(const Array& x, std::int64_t axis, const Scratch<Taps>& taps, bool isMax = false);

} // namespace irscope::program
