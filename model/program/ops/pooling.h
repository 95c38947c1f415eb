#pragma once

#include "model/program/operator.h"
#include "model/program/ops/window.h"

// Data is [batch, channels, spatial...]. An integer's average is truncated.
namespace irscope::program {

/// A window with no element of the input gives the lowest finite number as its maximum, and 0 as its average.
struct Pool {
    bool isMax = true;
    Ints kernel;
    Window window;
    bool isCeil = false;        ///< see WindowAxis::outputExtent()
    bool countsPadding = false; ///< in an average; never what overhangs the padding

    static constexpr auto kName = "pool";
    Type resultTypes(const OperandTypes& in) const;
    Array evaluate(Evaluation& run) const;
};

/// Output i of n covers the input from floor(i * length / n) up to ceil((i + 1) * length / n).
struct AdaptivePool {
    bool isMax = true;
    Shape sizes;

    static constexpr auto kName = "adaptive_pool";
    Type resultTypes(const OperandTypes& in) const;
    Array evaluate(Evaluation& run) const;
};

} // namespace irscope::program
