#pragma once

#include "model/program/operator.h"
#include "model/program/ops/window.h"

// The operators that cost multiply-accumulates. Data is [batch, channels, spatial...]: any other layout is a
// Transpose around the operator. Operands have the result's dtype, so a wider accumulator is a Cast before it.
namespace irscope::program {

/// [..., m, k] by [..., k, n]. The leading axes broadcast.
struct MatMul {
    bool isRightTransposed = false; ///< so it is [..., n, k], as a dense layer's weight is

    static constexpr auto kName = "matmul";
    Type resultTypes(const OperandTypes& in) const;
    Dim macs(const OperandTypes& in, const Type& result) const;
    Array evaluate(Evaluation& run) const;
};

/// (data, kernel[outputs, channels / groups, spatial...]). It pads with zeros.
struct Conv {
    Window window;
    std::int64_t groups = 1;

    static constexpr auto kName = "conv";
    Type resultTypes(const OperandTypes& in) const;
    Dim macs(const OperandTypes& in, const Type& result) const;
    Array evaluate(Evaluation& run) const;
};

/// (data, kernel[channels, outputs / groups, spatial...]). The padding crops the result, and a negative one extends it.
struct ConvTranspose {
    Window window;
    std::int64_t groups = 1;

    static constexpr auto kName = "conv_transpose";
    Type resultTypes(const OperandTypes& in) const;
    Dim macs(const OperandTypes& in, const Type& result) const;
    Array evaluate(Evaluation& run) const;
};

} // namespace irscope::program
