#include "model/formats/tvm/to_relax/translation.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace irscope::to_relax {
namespace {

Index roundHalfAway(Emitter& out, Index x)
{
    out.explain("Relax rounds a tie to even. Relay rounds it away from zero, which trunc now does.");
    // With a whole half, the number just below a tie would round up in the sum.
    const DType dtype = out.dtype(x);
    const Index almostHalf = out.like(x, dtype.realOf(dtype.bitsOf(0.5) - 1));
    const Index nudge = out.binary(Binary::Multiply, out.apply("sign", {x}), almostHalf);
    return out.apply("trunc", {out.binary(Binary::Add, x, nudge)});
}

/// In float64, so that a power of the base gives a whole number.
Index logarithm(Emitter& out, Index x, double logOfBase)
{
    const Index natural = out.apply("log", {out.astype(x, DType::Float64)});
    return out.astype(out.binary(Binary::Divide, natural, out.like(natural, logOfBase)), out.dtype(x));
}

Index writeUnary(const Step& step, const Unary& op)
{
    static constexpr std::string_view kNames[]{"abs",   "negative", "bitwise_not", "nn.relu", "sign", "ceil", "floor",
                                               "trunc", "",         "round",       "exp",     "log",  "",     "",
                                               "sqrt",  "rsqrt",    "erf",         "sigmoid", "sin",  "cos",  "tan",
                                               "asin",  "acos",     "atan",        "sinh",    "cosh", "tanh", "asinh",
                                               "acosh", "atanh"};
    static_assert(std::size(kNames) == Unary::Atanh + 1);
    Emitter& out = step.out();
    const Index x = step[0];
    const DType dtype = out.dtype(x);
    if (op.kind >= Unary::Ceil && op.kind <= Unary::RoundHalfEven && !dtype.isFloat())
        return x;
    if (dtype == DType::Bool && op.kind != Unary::Not)
        refuse(u"has no arithmetic on booleans"_s);
    if (dtype == DType::Bool)
        return out.apply("logical_not", {x});
    if (op.kind == Unary::RoundHalfAway)
        return roundHalfAway(out, x);
    if (op.kind == Unary::Log2 || op.kind == Unary::Log10)
        return logarithm(out, x, op.kind == Unary::Log2 ? std::numbers::ln2 : std::numbers::ln10);
    if (op.kind == Unary::Sign && dtype.isUnsigned())
        return out.binary(Binary::Min, x, out.like(x, 1));
    const DType real = op.kind >= Unary::Exp && !dtype.isFloat() ? DType::Float64 : dtype;
    return out.astype(out.apply(kNames[op.kind], {out.astype(x, real)}), dtype);
}

Index leakyRelu(const Step& step)
{
    Emitter& out = step.out();
    const Index x = step[0];
    if (out.dtype(x).isFloat() && step.result().shape == out.shape(x)) {
        if (const std::optional<double> alpha = out.knownNumber(step[1]))
            return out.apply("nn.leakyrelu", {x}, {"LeakyRelu", {{"alpha", *alpha}}});
        const auto slopes = step.vectorAlong(1);
        if (slopes && sizesOf(out.shape(slopes->first)) && out.dtype(x) != DType::BFloat16)
            return out.apply("nn.prelu", {x, slopes->first}, {"PRelu", {{"axis", slopes->second}}});
    }
    const Index isNegative = out.compare("less", x, out.like(x, 0));
    return out.where(isNegative, out.binary(Binary::Multiply, x, step[1]), x);
}

/// Of a maximum of a minimum, or kNone.
Index clip(const Step& step)
{
    Emitter& out = step.out();
    const std::optional<Step> inner = step.producer<Binary>(0);
    if (!inner || inner->as<Binary>()->kind != Binary::Min || out.dtype(step[0]) == DType::Bool)
        return kNone;
    const Index x = (*inner)[0];
    Emitter::Values arguments{x};
    for (const Index bound : {step[1], (*inner)[1]}) {
        const double number = out.knownNumber(bound).value_or(NAN);
        if (!std::isfinite(number) || out.rank(bound) > out.rank(x))
            return kNone;
        arguments.push_back(out.dtype(x).isFloat() ? out.realLiteral(number) : out.integerLiteral(truncated(number)));
    }
    return out.apply("clip", std::move(arguments));
}

Index writeBinary(const Step& step, const Binary& op)
{
    if (op.kind == Binary::PRelu)
        return leakyRelu(step);
    const Index whole = op.kind == Binary::Max ? clip(step) : wholeNormalization(step);
    return whole == kNone ? step.out().binary(op.kind, step[0], step[1]) : whole;
}

Index writeCompare(const Step& step, const Compare& op)
{
    static constexpr std::string_view kNames[]{"equal", "not_equal", "less", "less_equal"};
    Emitter& out = step.out();
    const std::string_view source = step.sourceName();
    // TVM's simplifier takes every number to equal itself.
    if (step[0] == step[1] && op.kind <= Compare::NotEqual && out.dtype(step[0]).isFloat()) {
        const Index isNan = out.call("isnan", {step[0]}, step.result());
        return op.kind == Compare::Equal ? out.apply("logical_not", {isNan}) : isNan;
    }
    if (const std::optional<Step> size = step.producer<Unary>(0); size && (source == "isinf" || source == "isfinite"))
        return out.call(op.kind == Compare::Equal ? "isinf" : "isfinite", {(*size)[0]}, step.result());
    // 0.26 builds no comparison of booleans.
    const DType dtype = out.dtype(step[0]) == DType::Bool ? DType::Int8 : out.dtype(step[0]);
    const Index left = out.astype(step[0], dtype);
    const Index right = out.astype(step[1], dtype);
    if (op.kind >= Compare::Less && source.starts_with("greater"))
        return out.compare(op.kind == Compare::Less ? "greater" : "greater_equal", right, left);
    return out.compare(kNames[op.kind], left, right);
}

Index writeSelect(const Step& step, const Select& /*op*/)
{
    return step.out().where(step[0], step[1], step[2]);
}

Index writeCast(const Step& step, const Cast& op)
{
    return step.out().astype(step[0], op.dtype);
}

Index writeBitcast(const Step& step, const Bitcast& op)
{
    const DType from = step.out().dtype(step[0]);
    if (from != op.dtype && !(from.isInteger() && op.dtype.isInteger()))
        refuse(u"has no operator that reads the bits of %1 as %2"_s.arg(from.name(), op.dtype.name()));
    return step.out().astype(step[0], op.dtype);
}

/// Constant shifts leave a product, a sum and a shift.
Index writeRescale(const Step& step, const Rescale& op)
{
    Emitter& out = step.out();
    out.explain("Relax has no fixed-point product, so it is written in int64, with Relay's rounding.");
    const auto with = [&](Binary::Kind kind, Index x, double number) {
        return out.binary(kind, x, out.like(x, number));
    };
    const Index right = with(Binary::Min, with(Binary::Max, step[2], 0), 63);
    const Index left = with(Binary::Min, with(Binary::Max, with(Binary::Multiply, step[2], -1), 0), 63);
    const Index isRounded = with(Binary::Min, right, 1);
    Index product = out.binary(Binary::Multiply, step[0], out.binary(Binary::ShiftLeft, step[1], left));
    if (op.rounding == Rescale::HalfAway)
        product = out.binary(Binary::Add, product,
                             out.binary(Binary::Multiply, with(Binary::ShiftRight, product, 63), isRounded));
    const Index half = out.binary(Binary::ShiftLeft, isRounded, out.binary(Binary::Subtract, right, isRounded));
    return out.binary(Binary::ShiftRight, out.binary(Binary::Add, product, half), right);
}

} // namespace

std::vector<OperatorWriter> elementwiseWriters()
{
    return {writerOf<Binary, writeBinary>(),   writerOf<Unary, writeUnary>(),   writerOf<Cast, writeCast>(),
            writerOf<Compare, writeCompare>(), writerOf<Select, writeSelect>(), writerOf<Bitcast, writeBitcast>(),
            writerOf<Rescale, writeRescale>()};
}

} // namespace irscope::to_relax
