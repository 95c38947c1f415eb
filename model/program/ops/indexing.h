#pragma once

#include "model/program/operator.h"
#include "model/program/ops/arithmetic.h"

// A negative index counts from the end, and a run fails on one that is out of range.
namespace irscope::program {

/// (x, indices): the indices' axes take the place of `axis`.
struct Take {
    std::int64_t axis = 0;

    static constexpr auto kName = "take";
    Type resultTypes(const OperandTypes& in) const;
    Array evaluate(Evaluation& run) const;
};

/// (x, indices) of one rank: an index replaces its own coordinate on `axis`.
struct GatherElements {
    std::int64_t axis = 0;

    static constexpr auto kName = "gather_elements";
    Type resultTypes(const OperandTypes& in) const;
    Array evaluate(Evaluation& run) const;
};

/// (x, indices): the indices' last axis holds coordinates for the axes of x that follow those of the batch.
struct GatherNd {
    std::int64_t batchRank = 0;

    static constexpr auto kName = "gather_nd";
    Type resultTypes(const OperandTypes& in) const;
    Array evaluate(Evaluation& run) const;
};

/// (x, indices, updates): the inverse of GatherElements, in row-major order.
struct ScatterElements {
    std::int64_t axis = 0;
    Combiner combiner = Combiner::Replace;

    static constexpr auto kName = "scatter_elements";
    Type resultTypes(const OperandTypes& in) const;
    Array evaluate(Evaluation& run) const;
};

/// (x, indices, updates): the inverse of GatherNd, in row-major order.
struct ScatterNd {
    Combiner combiner = Combiner::Replace;

    static constexpr auto kName = "scatter_nd";
    Type resultTypes(const OperandTypes& in) const;
    Array evaluate(Evaluation& run) const;
};

/// The coordinates of the elements that are not zero, as int64[count, rank].
struct NonZero {
    static constexpr auto kName = "nonzero";
    Type resultTypes(const OperandTypes& in) const;
    Array evaluate(Evaluation& run) const;
};

} // namespace irscope::program
