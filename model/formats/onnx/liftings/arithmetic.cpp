#include "model/formats/onnx/liftings/liftings.h"

#include <numbers>

namespace irscope::onnx_liftings {
namespace {

const QMap<QString, Unary::Kind>& unaryKinds()
{
    static const QMap<QString, Unary::Kind> kinds{{u"Abs"_s, Unary::Abs},
                                                  {u"Acos"_s, Unary::Acos},
                                                  {u"Acosh"_s, Unary::Acosh},
                                                  {u"Asin"_s, Unary::Asin},
                                                  {u"Asinh"_s, Unary::Asinh},
                                                  {u"Atan"_s, Unary::Atan},
                                                  {u"Atanh"_s, Unary::Atanh},
                                                  {u"Ceil"_s, Unary::Ceil},
                                                  {u"Cos"_s, Unary::Cos},
                                                  {u"Cosh"_s, Unary::Cosh},
                                                  {u"Erf"_s, Unary::Erf},
                                                  {u"Exp"_s, Unary::Exp},
                                                  {u"Floor"_s, Unary::Floor},
                                                  {u"Log"_s, Unary::Log},
                                                  {u"Neg"_s, Unary::Negate},
                                                  {u"Not"_s, Unary::Not},
                                                  {u"BitwiseNot"_s, Unary::Not},
                                                  {u"Relu"_s, Unary::Relu},
                                                  {u"Round"_s, Unary::RoundHalfEven},
                                                  {u"Sigmoid"_s, Unary::Sigmoid},
                                                  {u"Sign"_s, Unary::Sign},
                                                  {u"Sin"_s, Unary::Sin},
                                                  {u"Sinh"_s, Unary::Sinh},
                                                  {u"Sqrt"_s, Unary::Sqrt},
                                                  {u"Tan"_s, Unary::Tan},
                                                  {u"Tanh"_s, Unary::Tanh}};
    return kinds;
}

const QMap<QString, Binary::Kind>& binaryKinds()
{
    static const QMap<QString, Binary::Kind> kinds{
        {u"Add"_s, Binary::Add},       {u"Sum"_s, Binary::Add},        {u"Sub"_s, Binary::Subtract},
        {u"Mul"_s, Binary::Multiply},  {u"Div"_s, Binary::Divide},     {u"Min"_s, Binary::Min},
        {u"Max"_s, Binary::Max},       {u"And"_s, Binary::And},        {u"Or"_s, Binary::Or},
        {u"Xor"_s, Binary::Xor},       {u"BitwiseAnd"_s, Binary::And}, {u"BitwiseOr"_s, Binary::Or},
        {u"BitwiseXor"_s, Binary::Xor}};
    return kinds;
}

/// Before opset 7, the second operand could start at any axis of the first.
Expr secondOperand(const OnnxCall& c)
{
    const std::int64_t last = c[0].rank() - c[1].rank();
    const std::int64_t axis = c.integerOr("axis", last);
    if (!c.flag("broadcast") || axis == last || productOf(c[1].shape()) == 1)
        return c[1];
    return insertAxes(c[1], c[1].rank(), last - c[0].axis(axis));
}

Expr folded(const OnnxCall& c, Binary::Kind kind)
{
    Expr result = c[0];
    for (const Expr& operand : c.operandsFrom(1))
        result = binary(kind, result, operand);
    return result;
}

Expr power(const OnnxCall& c)
{
    const Expr base = c[0];
    const Expr exponent = secondOperand(c);
    const DType common = base.dtype() == exponent.dtype()                       ? base.dtype()
                         : base.dtype().isFloat() || exponent.dtype().isFloat() ? DType(DType::Float64)
                                                                                : DType(DType::Int64);
    return cast(binary(Binary::Power, cast(base, common), cast(exponent, common)), base.dtype());
}

Expr clip(const OnnxCall& c)
{
    Expr x = c[0];
    std::size_t position = 1;
    for (const auto& [name, kind] : {std::pair("min", Binary::Max), std::pair("max", Binary::Min)}) {
        if (c.has(name))
            x = binary(kind, x, like(x, c.real(name)));
        else if (c.hasOperand(position))
            x = binary(kind, x, reshape(c[position], {}));
        ++position;
    }
    return x;
}

Expr whereNegative(Expr x, Expr negative, Expr otherwise)
{
    return select(less(x, like(x, 0)), negative, otherwise);
}

/// Without an overflow for large x.
Expr softplus(Expr x)
{
    const Expr wide = cast(x, DType::Float64);
    const Expr rest = unary(Unary::Log, unary(Unary::Exp, -unary(Unary::Abs, wide)) + 1);
    return cast(unary(Unary::Relu, wide) + rest, x.dtype());
}

Expr elu(Expr x, double alpha)
{
    return whereNegative(x, cast(unary(Unary::Exp, cast(x, DType::Float64)) - 1, x.dtype()) * alpha, x);
}

using Formula = Expr (*)(Expr x, double alpha, double beta);

const QMap<QString, Formula>& formulas()
{
    static const QMap<QString, Formula> all{
        {u"Affine"_s, [](Expr x, double alpha, double beta) { return x * alpha + beta; }},
        {u"Celu"_s,
         [](Expr x, double alpha, double) { return whereNegative(x, (unary(Unary::Exp, x / alpha) - 1) * alpha, x); }},
        {u"Elu"_s, [](Expr x, double alpha, double) { return elu(x, alpha); }},
        {u"HardSigmoid"_s, [](Expr x, double alpha, double beta) { return clamp(x * alpha + beta, 0, 1); }},
        {u"HardSwish"_s, [](Expr x, double, double) { return x * clamp(x / 6 + 0.5, 0, 1); }},
        {u"LeakyRelu"_s, [](Expr x, double alpha, double) { return binary(Binary::PRelu, x, like(x, alpha)); }},
        {u"Mish"_s, [](Expr x, double, double) { return x * unary(Unary::Tanh, softplus(x)); }},
        {u"ScaledTanh"_s, [](Expr x, double alpha, double beta) { return unary(Unary::Tanh, x * beta) * alpha; }},
        {u"Softplus"_s, [](Expr x, double, double) { return softplus(x); }},
        {u"Softsign"_s, [](Expr x, double, double) { return x / (unary(Unary::Abs, x) + 1); }},
        {u"Swish"_s, [](Expr x, double alpha, double) { return x * unary(Unary::Sigmoid, x * alpha); }},
        {u"ThresholdedRelu"_s,
         [](Expr x, double alpha, double) { return select(less(like(x, alpha), x), x, like(x, 0)); }},
    };
    return all;
}

Expr gelu(const OnnxCall& c)
{
    const Expr x = cast(c[0], DType::Float64);
    const Expr step = c.choice<bool>("approximate", {{"none", false}, {"tanh", true}})
                          ? unary(Unary::Tanh, (x + x * x * x * 0.044715) * std::sqrt(2 / std::numbers::pi))
                          : unary(Unary::Erf, x / std::numbers::sqrt2);
    return cast(x * (step + 1) * 0.5, c[0].dtype());
}

Expr shrink(const OnnxCall& c)
{
    const Expr x = cast(c[0], DType::Float64);
    const double limit = c.real("lambd");
    const Expr above = select(less(like(x, limit), x), x - c.real("bias"), like(x, 0));
    return cast(select(less(x, like(x, -limit)), x + c.real("bias"), above), c[0].dtype());
}

Expr isInfinite(const OnnxCall& c)
{
    const Expr x = widened(c[0]);
    const auto is = [&](const char* wanted, double infinity) {
        return equal(x, like(x, c.flag(wanted) ? infinity : NAN));
    };
    return is("detect_negative", -INFINITY) | is("detect_positive", INFINITY);
}

Expr castTo(const OnnxCall& c, DType dtype)
{
    c.ignore("round_mode"); // for float8_e8m0fnu, which is refused
    const Expr result = saturatingCast(c, c[0], dtype);
    if (dtype == DType::Float4E2M1Fn)
        return refusedWhere(notEqual(c[0], c[0]), result, "ONNX's text and its tests disagree on NaN as float4_e2m1fn");
    if (dtype != DType::BFloat16 || c.opset() >= 17)
        return result;
    const Expr exact = cast(c[0], DType::Float64);
    return refusedWhere(less(unary(Unary::Abs, exact), unary(Unary::Abs, cast(result, DType::Float64))), result,
                        "before opset 17, ONNX's tests truncate to bfloat16 where runtimes round");
}

} // namespace

Expr activation(const QString& name, Expr x, double alpha, double beta)
{
    if (unaryKinds().contains(name))
        return unary(unaryKinds()[name], x);
    return cast(formulas()[name](widened(x), alpha, beta), x.dtype());
}

void addArithmetic(Column& column)
{
    column.add(qPrintable(unaryKinds().keys().join(u' ')),
               [](const OnnxCall& c) { return unary(unaryKinds()[c.name()], c[0]); });
    column.add(
        "Celu Elu HardSigmoid HardSwish LeakyRelu Mish Softplus Softsign Swish ThresholdedRelu", [](const OnnxCall& c) {
            return activation(c.name(), c[0], c.has("alpha") ? c.real("alpha") : 0, c.has("beta") ? c.real("beta") : 0);
        });
    column.add("Selu", [](const OnnxCall& c) {
        return cast(elu(widened(c[0]), c.real("alpha")) * c.real("gamma"), c[0].dtype());
    });
    column.add("Gelu", gelu);
    column.add("Shrink", shrink);
    column.add("PRelu", [](const OnnxCall& c) {
        const bool isByChannel = c.version() < 7 && c[1].rank() == 1 && c[0].rank() > 2;
        return binary(Binary::PRelu, c[0], isByChannel ? insertAxes(c[1], 1, c[0].rank() - 2) : c[1]);
    });
    column.add("Reciprocal", [](const OnnxCall& c) { return like(c[0], 1) / c[0]; });
    column.add("Clip", clip);
    column.add("IsInf", isInfinite);
    column.add("IsNaN", [](const OnnxCall& c) { return notEqual(c[0], c[0]); });

    column.add("Add Sub Mul Div And Or Xor BitwiseAnd BitwiseOr BitwiseXor",
               [](const OnnxCall& c) { return binary(binaryKinds()[c.name()], c[0], secondOperand(c)); });
    column.add("Sum Min Max", [](const OnnxCall& c) { return folded(c, binaryKinds()[c.name()]); });
    column.add("Mean", [](const OnnxCall& c) { return folded(c, Binary::Add) / static_cast<double>(c.size()); });
    column.add("Pow", power);
    column.add("Mod", [](const OnnxCall& c) {
        return binary(c.flag("fmod") ? Binary::Remainder : Binary::FloorMod, c[0], c[1]);
    });
    column.add("BitShift", [](const OnnxCall& c) {
        return binary(c.choice<Binary::Kind>("direction", {{"LEFT", Binary::ShiftLeft}, {"RIGHT", Binary::ShiftRight}}),
                      c[0], c[1]);
    });

    column.add("Equal", [](const OnnxCall& c) { return equal(c[0], secondOperand(c)); });
    column.add("Less", [](const OnnxCall& c) { return less(c[0], secondOperand(c)); });
    column.add("Greater", [](const OnnxCall& c) { return less(secondOperand(c), c[0]); });
    column.add("LessOrEqual", [](const OnnxCall& c) { return lessEqual(c[0], c[1]); });
    column.add("GreaterOrEqual", [](const OnnxCall& c) { return lessEqual(c[1], c[0]); });
    column.add("Where", [](const OnnxCall& c) { return select(c[0], c[1], c[2]); });

    column.add("Cast", [](const OnnxCall& c) { return castTo(c, dtypeIn(c, "to")); });
    column.add("CastLike", [](const OnnxCall& c) { return castTo(c, c[1].dtype()); });
}

} // namespace irscope::onnx_liftings
