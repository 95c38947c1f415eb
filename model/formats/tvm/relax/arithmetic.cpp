#include "model/formats/tvm/relax/liftings.h"
#include "model/program/einsum.h"

#include <numbers>

namespace irscope::relax {
namespace {

/// Either operand of a binary operator may be a scalar.
Exprs twoTensors(const RecordCall& c)
{
    const auto isTensor = [&](Index term) { return c.builder().program().terms[term].as<Term::Tensor>() != nullptr; };
    if (std::ranges::none_of(c.terms(), isTensor))
        throw Unsupported(u"none of its operands is a tensor"_s);
    return {tensorAt(c, 0), tensorAt(c, 1)};
}

Expr roundedAsRelease(const RecordCall& c, Expr x)
{
    return unary(hasChange(c, Change::TiesGoToEven) ? Unary::RoundHalfEven : Unary::RoundHalfAway, x);
}

Expr angleOf(Expr y, Expr x)
{
    const auto hasSignBit = [](Expr number) { return less(number + like(number, 1) / number, like(number, 0)); };
    const Expr rise = unary(Unary::Abs, y);
    const Expr run = unary(Unary::Abs, x);
    // Two zeros and two infinities have no quotient.
    const Expr acute = unary(Unary::Atan, select(equal(rise, run), unary(Unary::Sign, rise), rise / run));
    const Expr angle = select(hasSignBit(x), like(x, std::numbers::pi) - acute, acute);
    return select(hasSignBit(y), -angle, angle);
}

Expr clip(const RecordCall& c)
{
    const std::optional<double> lowest = numberAt(c, 1);
    const std::optional<double> highest = numberAt(c, 2);
    if (lowest && highest)
        return clamp(c[0], *lowest, *highest);
    const Expr bottom = cast(tensorAt(c, 1), c[0].dtype());
    return clamp(c[0], bottom, cast(tensorAt(c, 2), c[0].dtype()));
}

/// A scale or a zero point: one for the tensor, or one for each position on the axis.
Expr quantizationParameter(const Call& c, std::size_t position, DType dtype)
{
    const Expr given = cast(c[position], dtype);
    return productOf(given.shape()) == 1 ? reshape(given, {})
                                         : alongAxis(given, c[0], c.integer("axis"), "a scale or a zero point");
}

Expr clippedTo(Expr x, DType dtype)
{
    return dtype.isFloat() ? cast(clamp(x, -dtype.largest(), dtype.largest()), dtype) : saturate(x, dtype);
}

Expr quantize(const RecordCall& c)
{
    const DType dtype = c.dtype("out_dtype");
    const DType real = c[1].dtype().bits() > c[0].dtype().bits() ? c[1].dtype() : c[0].dtype();
    const Expr data = cast(c[0], real);
    const Expr scaled = data / quantizationParameter(c, 1, real);
    const Expr steps = dtype.isFloat() ? scaled : roundedAsRelease(c, scaled);
    return clippedTo(steps + quantizationParameter(c, 2, real), dtype);
}

Expr dequantize(const Call& c)
{
    const DType wide = c[0].dtype().isFloat() || c[2].dtype().isFloat() ? DType::Float32 : DType::Int32;
    const Expr data = cast(c[0], wide);
    const Expr steps = cast(data - quantizationParameter(c, 2, wide), DType::Float32);
    const Expr real = steps * quantizationParameter(c, 1, DType::Float32);
    return c.dtype("out_dtype") == DType::Float32 ? real : clippedTo(real, c.dtype("out_dtype"));
}

Expr matrixProduct(const Call& c)
{
    const Expr left = cast(c[0], c.dtype("out_dtype", c[0].dtype()));
    return matmul(left, cast(c[1], c.dtype("out_dtype", c[1].dtype())));
}

void addActivations(Column& column)
{
    column.addAsInRelay("nn.relu nn.softmax nn.log_softmax nn.dropout");
    column.addAlias("nn.leakyrelu", "nn.leaky_relu");
    column.add("nn.prelu", [prelu = column.relay("nn.prelu")](const Call& c) {
        return prelu.on({c[0], broadcast(c[1], {c[0].extent(c.integer("axis"))})}, c);
    });
    column.add("nn.silu", [](const Call& c) { return c[0] * unary(Unary::Sigmoid, c[0]); });
    column.add("nn.gelu",
               [](const Call& c) { return c[0] * (unary(Unary::Erf, c[0] * (std::numbers::sqrt2 / 2)) * 0.5 + 0.5); });
    column.add("nn.gelu_tanh", [](const Call& c) {
        const Expr x = c[0];
        const Expr cubic = x * (x * x * 0.044715 + 1);
        return x * (unary(Unary::Tanh, cubic * (std::numbers::sqrt2 * std::numbers::inv_sqrtpi)) * 0.5 + 0.5);
    });
    column.add("nn.selu", [](const Call& c) {
        const Expr below = (unary(Unary::Exp, c[0]) - 1) * 1.6732632423543772;
        return select(less(c[0], like(c[0], 0)), below, c[0]) * 1.0507009873554805;
    });
    column.add("nn.softplus", [](const Call& c) {
        const Expr scaled = c[0] * c.real("beta");
        const Expr smooth = unary(Unary::Log, unary(Unary::Exp, scaled) + 1) / c.real("beta");
        return select(less(like(scaled, c.real("threshold")), scaled), c[0], smooth);
    });
}

} // namespace

void addArithmeticLiftings(Column& column)
{
    column.addAsInRelay("abs acos acosh asin asinh atan atanh bitwise_not ceil cos cosh erf exp floor isfinite isinf "
                        "isnan log logical_not negative rsqrt sigmoid sign sin sinh sqrt tan tanh trunc where");
    for (const char* name :
         {"add",           "subtract",    "multiply",    "divide",      "floor_divide", "mod",
          "floor_mod",     "power",       "minimum",     "maximum",     "equal",        "not_equal",
          "less",          "less_equal",  "greater",     "left_shift",  "right_shift",  "bitwise_or",
          "greater_equal", "bitwise_and", "bitwise_xor", "logical_and", "logical_or",   "logical_xor"})
        column.add(name, [same = column.relay(name)](const RecordCall& c) { return same.on(twoTensors(c), c); });
    column.add("atan2", [](const Call& c) { return angleOf(c[0], c[1]); });
    column.add("log_add_exp", [](const Call& c) {
        const Expr first = unary(Unary::Exp, c[0]);
        return unary(Unary::Log, first + unary(Unary::Exp, c[1]));
    });
    column.add("square", [](const Call& c) { return c[0] * c[0]; });
    column.add("ewise_fma", [](const Call& c) { return c[0] * c[1] + c[2]; });
    column.add("round", [](const RecordCall& c) { return roundedAsRelease(c, c[0]); });
    column.add("clip", clip);
    column.addAlias("astype wrap_param", "cast");
    column.add("quantize", quantize);
    column.add("dequantize", dequantize);
    column.add("matmul", matrixProduct);
    column.add("outer", [](const Call& c) { return matmul(insertAxes(c[0], 1), insertAxes(c[1], 0)); });
    column.add("einsum", [](const Call& c) { return einsum(c.text("subscripts"), c.tuple(0)); });
    column.addAlias("builtin.stop_lift_params to_vdevice hint_on_device memory.ensure_zero_offset grad.no_grad "
                    "grad.start_checkpoint grad.end_checkpoint",
                    "copy");
    addActivations(column);
}

} // namespace irscope::relax
