#include "model/formats/onnx/liftings/liftings.h"

// Scales are applied in float32, as ONNX Runtime does, since the rounding depends on it.
namespace irscope::onnx_liftings {
namespace {

/// A scale or zero point for the whole tensor or for each position of an axis, shaped to broadcast with it.
Expr perAxis(Expr parameter, Expr x, std::int64_t axis)
{
    if (productOf(parameter.shape()) == 1)
        return reshape(parameter, {});
    return parameter.rank() == 1 ? alongAxis(parameter, x, axis, "a scale or zero point") : parameter;
}

/// The same by the node's attributes, which may also make it one for each block of an axis.
Expr quantizationParameter(const OnnxCall& c, std::size_t position)
{
    const std::int64_t axis = c.integerOr("axis", 1);
    const std::int64_t block = c.integerOr("block_size", 0);
    if (block <= 0 || c[position].rank() == 0)
        return perAxis(c[position], c[0], axis);
    return take(c[position], iota(c.builder(), c[0].extent(axis)) / static_cast<double>(block), axis);
}

Expr roundedTo(Expr real, Expr zeroPoint)
{
    const Expr whole = cast(unary(Unary::RoundHalfEven, real), DType::Float64);
    return saturate(whole + cast(zeroPoint, DType::Float64), zeroPoint.dtype());
}

Expr quantize(const OnnxCall& c)
{
    c.ignore("saturate"); // only floats may do otherwise
    const Expr scale = quantizationParameter(c, 1);
    const DType precision = c.integerOr("precision", 0) ? dtypeIn(c, "precision") : widened(scale).dtype();
    const DType declared = c.integerOr("output_dtype", 0) ? dtypeIn(c, "output_dtype") : DType(DType::UInt8);
    const Expr zeroPoint = c.hasOperand(2) ? quantizationParameter(c, 2) : scalar(c.builder(), declared, 0);
    const Expr steps = cast(c[0], precision) / cast(scale, precision);
    if (!zeroPoint.dtype().isFloat())
        return roundedTo(steps, zeroPoint);
    return saturatingCast(c, steps + cast(zeroPoint, precision), zeroPoint.dtype());
}

Expr dequantize(const OnnxCall& c)
{
    const DType wide = c[0].dtype().isFloat() ? DType::Float32 : DType::Int64;
    Expr steps = cast(c[0], wide);
    if (c.hasOperand(2))
        steps = steps - cast(quantizationParameter(c, 2), wide);
    const Expr real = cast(steps, DType::Float32) * cast(quantizationParameter(c, 1), DType::Float32);
    return cast(real, c.integerOr("output_dtype", 0) ? dtypeIn(c, "output_dtype") : c[1].dtype());
}

Exprs quantizeDynamically(const OnnxCall& c)
{
    const Expr x = c[0];
    const Expr zero = like(x, 0);
    const Expr lowest = binary(Binary::Min, reduce(Combiner::Min, x, axesBetween(0, x.rank())), zero);
    const Expr highest = binary(Binary::Max, reduce(Combiner::Max, x, axesBetween(0, x.rank())), zero);
    const Expr scale = select(equal(lowest, highest), like(x, 1), (highest - lowest) / 255);
    const Expr zeroPoint = saturate(unary(Unary::RoundHalfEven, -lowest / scale), DType::UInt8);
    return {roundedTo(x / scale, zeroPoint), scale, zeroPoint};
}

/// An operand less its zero point, if it has one, as int32.
Expr centred(const OnnxCall& c, std::size_t position, std::size_t zeroPoint, std::int64_t axis)
{
    if (c[position].dtype().isFloat())
        throw Unsupported(u"irscope multiplies only quantized integers"_s);
    const Expr x = cast(c[position], DType::Int32);
    return c.hasOperand(zeroPoint) ? x - cast(perAxis(c[zeroPoint], x, axis), DType::Int32) : x;
}

/// The operands are data, scale and zero point of the left factor, the same of the right, and the result's two.
Expr requantized(const OnnxCall& c, Expr sums, std::int64_t leftAxis, std::int64_t rightAxis)
{
    const auto scale = [&](std::size_t position, std::int64_t axis) {
        return widened(perAxis(c[position], sums, axis));
    };
    const Expr factor = scale(1, leftAxis) * scale(4, rightAxis) / scale(6, leftAxis);
    return roundedTo(cast(sums, DType::Float32) * factor, perAxis(c[7], sums, leftAxis));
}

} // namespace

void addQuantized(Column& column)
{
    column.add("QuantizeLinear", quantize);
    column.add("DequantizeLinear", dequantize);
    column.add("DynamicQuantizeLinear", quantizeDynamically);
    column.add("MatMulInteger", [](const OnnxCall& c) { return matmul(centred(c, 0, 2, -2), centred(c, 1, 3, -1)); });
    column.add("ConvInteger",
               [](const OnnxCall& c) { return convolution(c, centred(c, 0, 2, 1), centred(c, 1, 3, 0), {}); });
    column.add("QLinearMatMul", [](const OnnxCall& c) {
        return requantized(c, matmul(centred(c, 0, 2, -2), centred(c, 3, 5, -1)), -2, -1);
    });
    column.add("QLinearConv", [](const OnnxCall& c) {
        const std::optional<Expr> bias = c.hasOperand(8) ? std::optional(c[8]) : std::nullopt;
        return requantized(c, convolution(c, centred(c, 0, 2, 1), centred(c, 3, 5, 0), bias), 1, 1);
    });
}

} // namespace irscope::onnx_liftings
