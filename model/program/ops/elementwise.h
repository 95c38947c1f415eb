#pragma once

#include "model/program/operator.h"

// Operands broadcast as in NumPy, and nothing promotes. Integers wrap.
namespace irscope::program {

/// A function of reals truncates an integer's result.
struct Unary {
    enum Kind {
        Abs,
        Negate,
        Not, ///< bitwise
        Relu,
        Sign,
        Ceil,
        Floor,
        Trunc,
        RoundHalfAway,
        RoundHalfEven,
        Exp,
        Log,
        Log2,
        Log10,
        Sqrt,
        Rsqrt,
        Erf,
        Sigmoid,
        Sin,
        Cos,
        Tan,
        Asin,
        Acos,
        Atan,
        Sinh,
        Cosh,
        Tanh,
        Asinh,
        Acosh,
        Atanh,
    };
    Kind kind = Abs;

    static constexpr auto kName = "unary";
    Type resultTypes(const OperandTypes& in) const;
    Array evaluate(Evaluation& run) const;
};

/// An integer divided by zero gives zero.
struct Binary {
    enum Kind {
        Add,
        Subtract,
        Multiply,
        Divide, ///< integers towards zero
        FloorDivide,
        Remainder, ///< with the dividend's sign
        FloorMod,  ///< with the divisor's sign
        Power,
        Min, ///< NaN if either is
        Max,
        PRelu, ///< the first, times the second where it is negative
        And,   ///< from here on bitwise, and not for floats
        Or,
        Xor,
        ShiftLeft,
        ShiftRight, ///< arithmetic for a signed type
    };
    Kind kind = Add;

    static constexpr auto kName = "binary";
    Type resultTypes(const OperandTypes& in) const;
    Array evaluate(Evaluation& run) const;
};

struct Compare {
    enum Kind { Equal, NotEqual, Less, LessEqual };
    Kind kind = Equal;

    static constexpr auto kName = "compare";
    Type resultTypes(const OperandTypes& in) const;
    Array evaluate(Evaluation& run) const;
};

/// (condition, ifTrue, ifFalse)
struct Select {
    static constexpr auto kName = "select";
    Type resultTypes(const OperandTypes& in) const;
    Array evaluate(Evaluation& run) const;
};

/// As Array::cast().
struct Cast {
    DType dtype;

    static constexpr auto kName = "cast";
    Type resultTypes(const OperandTypes& in) const;
    Array evaluate(Evaluation& run) const;
};

/// The same bits as a type of the same width.
struct Bitcast {
    DType dtype;

    static constexpr auto kName = "bitcast";
    Type resultTypes(const OperandTypes& in) const;
    Array evaluate(Evaluation& run) const;
};

/// (x, multiplier, shift), all int64: x * multiplier / 2^shift, rounded once.
struct Rescale {
    enum Rounding { HalfUp, HalfAway };
    Rounding rounding = HalfUp;

    static constexpr auto kName = "rescale";
    Type resultTypes(const OperandTypes& in) const;
    Array evaluate(Evaluation& run) const;
};

} // namespace irscope::program
