#pragma once

#include "model/program/operator.h"
#include "model/program/ops/arithmetic.h"

namespace irscope::program {

/// On booleans, Min is "all" and Max is "any".
struct Reduce {
    Combiner combiner = Combiner::Sum;
    Ints axes;
    bool keepsAxes = false;
    bool isMean = false; ///< of a sum; an integer's is truncated

    static constexpr auto kName = "reduce";
    Type resultTypes(const OperandTypes& in) const;
    Array evaluate(Evaluation& run) const;
};

/// The position of the largest or smallest element, as int64. The axis goes.
struct ArgReduce {
    std::int64_t axis = 0;
    bool isMax = true;
    bool prefersLast = false;

    static constexpr auto kName = "arg_reduce";
    Type resultTypes(const OperandTypes& in) const;
    Array evaluate(Evaluation& run) const;
};

struct Scan {
    Combiner combiner = Combiner::Sum;
    std::int64_t axis = 0;
    bool isExclusive = false;

    static constexpr auto kName = "scan";
    Type resultTypes(const OperandTypes& in) const;
    Array evaluate(Evaluation& run) const;
};

/// The first `count` elements of a stable sort, and their positions as int64. NaN is the largest.
struct TopK {
    std::int64_t axis = 0;
    Dim count;
    bool isDescending = true;

    static constexpr auto kName = "top_k";
    Types resultTypes(const OperandTypes& in) const;
    Arrays evaluate(Evaluation& run) const;
};

/// For each element of a shape, the strides that find what it is reduced to.
Ints reducedStrides(Ints shape, const Ints& axes);

} // namespace irscope::program
