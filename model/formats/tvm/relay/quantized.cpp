#include "model/formats/tvm/relay/liftings.h"
#include "model/program/tensor_layout.h"

#include <cmath>

namespace irscope::relay {
namespace {

/// A quantized tensor's scale and zero point: each one number, or one for each position of an axis.
struct Quantization {
    Expr scale;
    Expr zeroPoint;
    std::int64_t axis = -1;
};

Quantization quantizationAt(const Call& c, std::size_t position, const char* axis = nullptr)
{
    return {c[position], c[position + 1], axis && c.has(axis) ? c.integer(axis) : -1};
}

Expr perChannel(Expr numbers, Expr x, std::int64_t axis, const char* what)
{
    if (productOf(numbers.shape()) == 1)
        return reshape(numbers, {});
    require(mayEqual(numbers.shape(), {x.extent(axis)}), "%1 has the shape %2, and axis %3 of the data has %4 elements",
            what, numbers.shape(), axis, x.extent(axis));
    return alongAxis(numbers, x, axis, what);
}

Expr quantizedOperand(Expr x)
{
    require(x.dtype().isInteger(), "the data is %1, not a quantized integer", x.dtype());
    return x;
}

/// Widened, and less its zero point.
Expr centred(Expr x, Expr zeroPoint, DType dtype = DType::Int32, std::int64_t axis = -1)
{
    return cast(quantizedOperand(x), dtype) - cast(perChannel(zeroPoint, x, axis, "the zero point"), dtype);
}

Expr quantize(Expr x, const Quantization& to, DType dtype)
{
    require(x.dtype() == DType::Float32, "the data is %1, and must be float32", x.dtype());
    const Expr steps = unary(Unary::RoundHalfAway, x / perChannel(to.scale, x, to.axis, "the scale"));
    return saturate(steps + cast(perChannel(to.zeroPoint, x, to.axis, "the zero point"), DType::Float32), dtype);
}

Expr dequantize(Expr x, const Quantization& from)
{
    return cast(centred(x, from.zeroPoint, DType::Int32, from.axis), DType::Float32)
           * perChannel(from.scale, x, from.axis, "the scale");
}

/// Times each factor's 31-bit mantissa, rounded once.
Expr timesFixedPoint(Expr x, std::vector<double> factors, std::int64_t axis = -1,
                     Rescale::Rounding rounding = Rescale::HalfUp)
{
    std::vector<double> shifts(factors.size());
    for (std::size_t channel = 0; channel < factors.size(); ++channel) {
        int exponent = 0;
        factors[channel] = std::round(std::ldexp(std::frexp(factors[channel], &exponent), 31));
        shifts[channel] = exponent;
    }
    const auto vectorOf = [&](const std::vector<double>& numbers) {
        return perChannel(reals(x.builder(), DType::Int64, numbers), x, axis, "the scale");
    };
    const Expr multipliers = vectorOf(factors);
    return fixedPointMultiply(x, multipliers, vectorOf(shifts), rounding);
}

/// `arithmetic` is int32 for TVM's fixed-point arithmetic, or else a float type.
Expr requantize(Expr x, const Quantization& from, const Quantization& to, DType dtype,
                Rescale::Rounding rounding = Rescale::HalfUp, DType arithmetic = DType::Int32)
{
    const Expr outputScale = cast(reshape(to.scale, {}), DType::Float64);
    const Expr ratios = cast(from.scale, DType::Float64) / outputScale;
    const Expr zeroPoint = cast(reshape(to.zeroPoint, {}), arithmetic);
    x = centred(x, from.zeroPoint, arithmetic, from.axis);
    if (!arithmetic.isFloat())
        return saturate(timesFixedPoint(x, constantReals(ratios, "a scale"), from.axis, rounding) + zeroPoint, dtype);
    x = x * cast(perChannel(ratios, x, from.axis, "the scale"), arithmetic) + zeroPoint;
    x = rounding == Rescale::HalfUp ? unary(Unary::Floor, x + 0.5) : unary(Unary::RoundHalfAway, x);
    return saturate(cast(x, DType::Int32), dtype);
}

Expr requantizeCall(const Call& c)
{
    const auto rounding = c.choice<Rescale::Rounding>(
        "rounding", {{"UPWARD", Rescale::HalfUp}, {"None", Rescale::HalfUp}, {"TONEAREST", Rescale::HalfAway}});
    const auto arithmetic = c.choice<DType>(
        "compute_dtype",
        {{"int64", DType::Int32}, {"None", DType::Int32}, {"float32", DType::Float32}, {"float64", DType::Float64}});
    return requantize(c[0], quantizationAt(c, 1, "axis"), quantizationAt(c, 3), c.dtype("out_dtype"), rounding,
                      arithmetic);
}

/// Each operand is requantized, and so rounded, before the two meet.
Expr addOrSubtract(const Call& c, bool adds)
{
    require(c[0].dtype() == c[1].dtype(), "the operands' dtypes differ: %1 and %2", c[0].dtype(), c[1].dtype());
    const Quantization to = quantizationAt(c, 6);
    const Expr left = requantize(c[0], quantizationAt(c, 2, "lhs_axis"), to, DType::Int32);
    const Expr right = centred(requantize(c[1], quantizationAt(c, 4, "rhs_axis"), to, DType::Int32), to.zeroPoint);
    return saturate(adds ? left + right : left - right, c[0].dtype());
}

Expr multiplyQuantized(const Call& c)
{
    const Quantization left = quantizationAt(c, 2, "lhs_axis");
    const Quantization right = quantizationAt(c, 4, "rhs_axis");
    const Expr first = centred(c[0], left.zeroPoint, DType::Int32, left.axis);
    const Expr product = first * centred(c[1], right.zeroPoint, DType::Int32, right.axis);
    return requantize(product, {left.scale * right.scale, like(product, 0), left.axis}, quantizationAt(c, 6),
                      c[0].dtype());
}

Expr concatenateQuantized(const Call& c)
{
    Exprs parts = c.tuple(0);
    const Exprs scales = c.tuple(1);
    const Exprs zeroPoints = c.tuple(2);
    require(scales.size() == parts.size() && zeroPoints.size() == parts.size(),
            "each part needs a scale and a zero point");
    for (std::size_t part = 0; part < parts.size(); ++part)
        parts[part] =
            requantize(parts[part], {scales[part], zeroPoints[part]}, quantizationAt(c, 3), parts[part].dtype());
    return concat(parts, c.integer("axis"));
}

Expr leakyReluQuantized(const Call& c)
{
    const Expr x = requantize(c[0], quantizationAt(c, 1), quantizationAt(c, 3), DType::Int32);
    const Expr leaked =
        timesFixedPoint(x, {c.real("alpha")}) + timesFixedPoint(cast(c[4], DType::Int32), {1 - c.real("alpha")});
    return saturate(select(less(cast(c[0], DType::Int32), cast(c[2], DType::Int32)), leaked, x), c[0].dtype());
}

/// The first operand of a convolution or a product, in the dtype of its sums.
Expr centredData(const Call& c)
{
    quantizedOperand(c[1]);
    return centred(c[0], reshape(c[2], {}), c.dtype("out_dtype"));
}

Expr centredWeight(const Call& c, Expr weight, std::int64_t axis)
{
    return centred(weight, c[3], c.dtype("out_dtype"), axis);
}

void addRealFunctions(LiftingColumn& column)
{
    const auto add = [&](const char* name, const std::function<Expr(Expr)>& function) {
        column.add(name, [function](const Call& c) {
            return quantize(function(dequantize(c[0], quantizationAt(c, 1))), quantizationAt(c, 3), c[0].dtype());
        });
    };
    static constexpr std::pair<const char*, Unary::Kind> kFunctions[]{
        {"qnn.abs", Unary::Abs},   {"qnn.erf", Unary::Erf},     {"qnn.exp", Unary::Exp},
        {"qnn.log", Unary::Log},   {"qnn.rsqrt", Unary::Rsqrt}, {"qnn.sigmoid", Unary::Sigmoid},
        {"qnn.sqrt", Unary::Sqrt}, {"qnn.tanh", Unary::Tanh}};
    for (const auto& entry : kFunctions)
        add(entry.first, [kind = entry.second](Expr x) { return unary(kind, x); });
    add("qnn.hardswish", [](Expr x) { return x * clamp(x + 3, 0, 6) / 6; });
}

} // namespace

void addQuantizedLiftings(LiftingColumn& column)
{
    addRealFunctions(column);
    column.add("qnn.quantize",
               [](const Call& c) { return quantize(c[0], quantizationAt(c, 1, "axis"), c.dtype("out_dtype")); });
    column.add("qnn.dequantize", [](const Call& c) {
        const DType dtype = c.dtype("out_dtype", DType::Float32);
        const Expr real = dequantize(c[0], quantizationAt(c, 1, "axis"));
        return dtype == DType::Float16 ? cast(clamp(real, -dtype.largest(), dtype.largest()), dtype)
                                       : cast(real, dtype);
    });
    column.add("qnn.requantize", requantizeCall);
    column.add("qnn.add", [](const Call& c) { return addOrSubtract(c, true); });
    column.add("qnn.subtract", [](const Call& c) { return addOrSubtract(c, false); });
    column.add("qnn.mul", multiplyQuantized);
    column.add("qnn.concatenate", concatenateQuantized);
    column.add("qnn.leaky_relu", leakyReluQuantized);
    column.add("qnn.avg_pool2d", [](const Call& c) {
        return saturate(pool(c, requantize(c[0], quantizationAt(c, 1), quantizationAt(c, 3), DType::Int32), 2, false),
                        c[0].dtype());
    });
    column.add("qnn.conv2d", [](const Call& c) {
        return convolution(c, centredData(c), 2, [&](Expr kernel) { return centredWeight(c, kernel, 0); });
    });
    column.add("qnn.conv2d_transpose", [](const Call& c) {
        return transposedConvolution(c, centredData(c), 2, [&](Expr kernel) { return centredWeight(c, kernel, 1); });
    });
    column.add("qnn.dense", [](const Call& c) { return dense(c, centredData(c), centredWeight(c, c[1], 0)); });
    column.add("qnn.contrib_dense_pack", [](const Call& c) {
        return dense(c, centredData(c), centredWeight(c, changeLayout(c[1], c.text("weight_layout"), u"NC"_s), 0));
    });
    column.add("qnn.batch_matmul",
               [](const Call& c) { return batchMatmul(c, centredData(c), centredWeight(c, c[1], -1)); });
    column.add("qnn.softmax qnn.simulated_quantize qnn.simulated_dequantize relay.op.annotation.simulated_quantize",
               [](const Call& c) { return c.typesOnly({c[0].type()}).front(); });
}

} // namespace irscope::relay
