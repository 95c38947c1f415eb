#pragma once

#include "model/program/operator.h"

// Operators that move elements and change none.
namespace irscope::program {

struct Reshape {
    Shape shape;

    static constexpr auto kName = "reshape";
    Type resultTypes(const OperandTypes& in) const;
    Array evaluate(Evaluation& run) const;
};

/// The operand, with a shape that the source declares for it. A run checks that it holds.
struct Assume {
    Shape shape;

    static constexpr auto kName = "assume";
    Type resultTypes(const OperandTypes& in) const;
    Array evaluate(Evaluation& run) const;
};

/// The result's axis i is the operand's axis permutation[i].
struct Transpose {
    Ints permutation;

    static constexpr auto kName = "transpose";
    Type resultTypes(const OperandTypes& in) const;
    Array evaluate(Evaluation& run) const;
};

struct Broadcast {
    Shape shape;

    static constexpr auto kName = "broadcast";
    Type resultTypes(const OperandTypes& in) const;
    Array evaluate(Evaluation& run) const;
};

/// On each axis, `size` elements from `begin` on, `step` apart. All must lie inside the operand.
struct Slice {
    struct Axis {
        Dim begin;
        Dim size;
        Dim step = 1;
    };
    std::vector<Axis> axes;

    static constexpr auto kName = "slice";
    Type resultTypes(const OperandTypes& in) const;
    Array evaluate(Evaluation& run) const;
};

/// (x, the one element to fill with). A negative width crops.
struct Pad {
    enum Mode { Fill, Edge, Reflect, Symmetric };
    Shape before;
    Shape after;
    Mode mode = Fill;

    static constexpr auto kName = "pad";
    Type resultTypes(const OperandTypes& in) const;
    Array evaluate(Evaluation& run) const;
};

struct Concat {
    std::int64_t axis = 0;

    static constexpr auto kName = "concat";
    Type resultTypes(const OperandTypes& in) const;
    Array evaluate(Evaluation& run) const;
};

} // namespace irscope::program
