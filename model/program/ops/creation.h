#pragma once

#include "model/program/operator.h"

namespace irscope::program {

/// A tensor of the source. It stays in the file's bytes until it is evaluated.
struct Constant {
    std::shared_ptr<const Tensor> tensor;

    static constexpr auto kName = "constant";
    Type resultTypes(const OperandTypes& in) const;
    Array evaluate(Evaluation& run) const;
};

/// Numbers that a lifting or a pass made.
struct Literal {
    Array array;

    static constexpr auto kName = "literal";
    Type resultTypes(const OperandTypes& in) const;
    Array evaluate(Evaluation& run) const;
};

/// 0, 1, 2... as int64.
struct Iota {
    Dim length;

    static constexpr auto kName = "iota";
    Type resultTypes(const OperandTypes& in) const;
    Array evaluate(Evaluation& run) const;
};

/// Extents as a vector of int64.
struct Sizes {
    Shape extents;

    static constexpr auto kName = "sizes";
    Type resultTypes(const OperandTypes& in) const;
    Array evaluate(Evaluation& run) const;
};

/// Gives each symbol the value of one element of an integer tensor. It has no result.
struct ReadSizes {
    Shape symbols;

    static constexpr auto kName = "read_sizes";
    Types resultTypes(const OperandTypes& in) const;
    Arrays evaluate(Evaluation& run) const;
};

} // namespace irscope::program
