#include "model/formats/tvm/relay/liftings.h"
#include "model/program/einsum.h"
#include "model/program/ops/normalization.h"

#include <numbers>

namespace irscope::relay {
namespace {

Expr truncatedQuotient(Expr left, Expr right)
{
    return left.dtype().isFloat() ? unary(Unary::Trunc, left / right) : left / right;
}

Expr logical(Binary::Kind kind, Expr left, Expr right)
{
    require(left.dtype() == right.dtype(), "the operands' dtypes differ: %1 and %2", left.dtype(), right.dtype());
    return cast(binary(kind, cast(left, DType::Bool), cast(right, DType::Bool)), left.dtype());
}

/// The magnitude of x, and infinity.
std::pair<Expr, Expr> againstInfinity(Expr x)
{
    const Expr size = unary(Unary::Abs, cast(x, x.dtype() == DType::Float64 ? DType::Float64 : DType::Float32));
    return {size, like(size, std::numeric_limits<double>::infinity())};
}

/// The cosines and sines of a Fourier transform: a row for each frequency, and a column for each of `length` samples.
std::pair<Expr, Expr> fourierBasis(Expr x, const Dim& frequencies, const Dim& length, double sign)
{
    Builder& builder = x.builder();
    const Expr turns = cast(insertAxes(iota(builder, frequencies), 1) * iota(builder, length), DType::Float64);
    const Expr angles = turns * (sign * 2 * std::numbers::pi) / cast(sizeOf(builder, length), DType::Float64);
    return {cast(unary(Unary::Cos, angles), x.dtype()), cast(unary(Unary::Sin, angles), x.dtype())};
}

Exprs discreteFourier(const Call& c)
{
    const bool isInverse = c.flag("inverse");
    const Dim& length = c[0].extent(-1);
    const auto [cosines, sines] = fourierBasis(c[0], length, length, isInverse ? 1 : -1);
    Exprs parts{matmul(c[0], cosines) - matmul(c[1], sines), matmul(c[0], sines) + matmul(c[1], cosines)};
    for (Expr& part : std::span(parts).first(isInverse ? 2 : 0))
        part = part / cast(sizeOf(c.builder(), length), part.dtype());
    return parts;
}

Expr shortTimeFourier(const Call& c)
{
    const std::int64_t size = c.integer("n_fft");
    const std::int64_t length = c.integer("win_length");
    const Dim count = floorDiv(c[0].extent(1) - size, c.integer("hop_length")) + 1;
    const Expr frames = windowsAlong(c[0], 1, count, c.integer("hop_length"), length) * slice(c[1], 0, {0, length});
    const auto [cosines, sines] = fourierBasis(c[0], c.flag("onesided") ? size / 2 + 1 : size, length, -1);
    const Expr spectrum = stack({matmul(cosines, frames, true), matmul(sines, frames, true)}, -1);
    return c.flag("normalized") ? spectrum / std::sqrt(static_cast<double>(size)) : spectrum;
}

void addPlainFunctions(LiftingColumn& column)
{
    static constexpr std::pair<const char*, Unary::Kind> kUnary[]{{"abs", Unary::Abs},
                                                                  {"negative", Unary::Negate},
                                                                  {"bitwise_not", Unary::Not},
                                                                  {"nn.relu", Unary::Relu},
                                                                  {"sign", Unary::Sign},
                                                                  {"ceil", Unary::Ceil},
                                                                  {"floor", Unary::Floor},
                                                                  {"trunc", Unary::Trunc},
                                                                  {"round", Unary::RoundHalfAway},
                                                                  {"exp fast_exp", Unary::Exp},
                                                                  {"log", Unary::Log},
                                                                  {"log2", Unary::Log2},
                                                                  {"log10", Unary::Log10},
                                                                  {"sqrt", Unary::Sqrt},
                                                                  {"rsqrt", Unary::Rsqrt},
                                                                  {"erf fast_erf", Unary::Erf},
                                                                  {"sigmoid", Unary::Sigmoid},
                                                                  {"sin", Unary::Sin},
                                                                  {"cos", Unary::Cos},
                                                                  {"tan", Unary::Tan},
                                                                  {"asin", Unary::Asin},
                                                                  {"acos", Unary::Acos},
                                                                  {"atan", Unary::Atan},
                                                                  {"sinh", Unary::Sinh},
                                                                  {"cosh", Unary::Cosh},
                                                                  {"tanh fast_tanh", Unary::Tanh},
                                                                  {"asinh", Unary::Asinh},
                                                                  {"acosh", Unary::Acosh},
                                                                  {"atanh", Unary::Atanh}};
    for (const auto& entry : kUnary)
        column.add(entry.first, [kind = entry.second](const Call& c) { return unary(kind, c[0]); });
    static constexpr std::pair<const char*, Binary::Kind> kBinary[]{{"add", Binary::Add},
                                                                    {"subtract", Binary::Subtract},
                                                                    {"multiply", Binary::Multiply},
                                                                    {"divide", Binary::Divide},
                                                                    {"floor_divide", Binary::FloorDivide},
                                                                    {"mod", Binary::Remainder},
                                                                    {"floor_mod", Binary::FloorMod},
                                                                    {"power", Binary::Power},
                                                                    {"minimum", Binary::Min},
                                                                    {"maximum", Binary::Max},
                                                                    {"bitwise_and", Binary::And},
                                                                    {"bitwise_or", Binary::Or},
                                                                    {"bitwise_xor", Binary::Xor},
                                                                    {"left_shift", Binary::ShiftLeft},
                                                                    {"right_shift", Binary::ShiftRight}};
    for (const auto& entry : kBinary)
        column.add(entry.first, [kind = entry.second](const Call& c) { return binary(kind, c[0], c[1]); });
}

} // namespace

Expr fixedPointMultiply(Expr x, Expr multiplier, Expr shift, Rescale::Rounding rounding)
{
    require(x.dtype().isInteger(), "the data must hold integers, not %1", x.dtype());
    const Expr places = scalar(x.builder(), DType::Int64, 31) - cast(shift, DType::Int64);
    return cast(x.builder().add(Rescale{rounding}, {cast(x, DType::Int64), cast(multiplier, DType::Int64), places}),
                x.dtype());
}

void addArithmeticLiftings(LiftingColumn& column)
{
    addPlainFunctions(column);
    column.add("trunc_divide", [](const Call& c) { return truncatedQuotient(c[0], c[1]); });
    column.add("trunc_mod", [](const Call& c) { return c[0] - truncatedQuotient(c[0], c[1]) * c[1]; });
    column.add("equal", [](const Call& c) { return equal(c[0], c[1]); });
    column.add("not_equal", [](const Call& c) { return notEqual(c[0], c[1]); });
    column.add("less", [](const Call& c) { return less(c[0], c[1]); });
    column.add("less_equal", [](const Call& c) { return lessEqual(c[0], c[1]); });
    column.add("greater", [](const Call& c) { return less(c[1], c[0]); });
    column.add("greater_equal", [](const Call& c) { return lessEqual(c[1], c[0]); });
    column.add("logical_and", [](const Call& c) { return logical(Binary::And, c[0], c[1]); });
    column.add("logical_or", [](const Call& c) { return logical(Binary::Or, c[0], c[1]); });
    column.add("logical_xor", [](const Call& c) { return logical(Binary::Xor, c[0], c[1]); });
    column.add("logical_not",
               [](const Call& c) { return cast(unary(Unary::Not, cast(c[0], DType::Bool)), c[0].dtype()); });
    column.add("isnan", [](const Call& c) { return notEqual(c[0], c[0]); });
    column.add("isinf", [](const Call& c) { return std::apply(equal, againstInfinity(c[0])); });
    column.add("isfinite", [](const Call& c) { return std::apply(less, againstInfinity(c[0])); });
    column.add("where", [](const Call& c) { return select(cast(c[0], DType::Bool), c[1], c[2]); });
    column.add("clip", [](const Call& c) { return clamp(c[0], c.real("a_min"), c.real("a_max")); });
    column.add("cast", [](const Call& c) { return cast(c[0], c.dtype("dtype")); });
    column.add("cast_like", [](const Call& c) { return cast(c[0], c[1].dtype()); });
    column.add("reinterpret", [](const Call& c) { return c.builder().add(Bitcast{c.dtype("dtype")}, {c[0]}); });
    column.add("fixed_point_multiply", [](const Call& c) {
        return fixedPointMultiply(c[0], sizeOf(c.builder(), c.integer("multiplier")),
                                  sizeOf(c.builder(), c.integer("shift")));
    });
    column.add("fixed_point_multiply_per_axis", [](const Call& c) {
        const auto along = [&](Expr vector) {
            return alongAxis(vector, c[0], c.integer("axes"), "a multiplier or shift");
        };
        return fixedPointMultiply(c[0], along(c[1]),
                                  along(c[2] * c.real("is_lshift_required") - c[3] * c.real("is_rshift_required")));
    });

    column.add("nn.leaky_relu", [](const Call& c) { return binary(Binary::PRelu, c[0], like(c[0], c.real("alpha"))); });
    column.add("nn.prelu", [](const Call& c) {
        const std::int64_t axis = c.integer("axis");
        const Expr slopes = c.weight(1, [&] { return Type{c[0].dtype(), {c[0].extent(axis)}}; });
        return binary(Binary::PRelu, c[0], alongAxis(slopes, c[0], axis, "alpha"));
    });
    column.add("nn.softmax nn.fast_softmax",
               [](const Call& c) { return c.builder().add(Softmax{c[0].axis(c.integer("axis"))}, {c[0]}); });
    column.add("nn.log_softmax", [](const Call& c) {
        return c.builder().add(Softmax{c[0].axis(c.integer("axis")), true}, {c[0]});
    });
    column.add("nn.dropout", [](const Call& c) { return Exprs{c[0], broadcast(like(c[0], 1), c[0].shape())}; });
    column.add("einsum", [](const Call& c) { return einsum(c.text("equation"), c.tuple(0)); });
    column.add("dft", discreteFourier);
    column.add("stft", shortTimeFourier);
    column.add("copy device_copy on_device annotation.stop_fusion annotation.cast_hint annotation.checkpoint "
               "annotation.bitpack_start annotation.bitpack_end annotation.compiler_begin annotation.compiler_end "
               "annotation.with_funcid",
               [](const Call& c) { return c.term(0); });
}

} // namespace irscope::relay
