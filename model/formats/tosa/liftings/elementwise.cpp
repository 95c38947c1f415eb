#include "model/formats/tosa/liftings/liftings.h"

#include <algorithm>

namespace irscope::tosa {
namespace {

/// x * multiplier / 2^shift, with halves rounded up.
Expr scaled(Expr x, Expr multiplier, Expr shift)
{
    return x.builder().add(Rescale(), {wide(x), wide(multiplier), wide(shift)});
}

/// The same bits, read without a sign.
Expr asUnsigned(Expr x)
{
    const DType dtype = x.dtype().isUnsigned() ? x.dtype() : DType::parse(QString(u'u' + x.dtype().name()));
    require(dtype.isKnown(), "%1 cannot be read without a sign", x.dtype());
    return cast(x, dtype);
}

/// Signed tensors hold unsigned data where a flag says so. `side` is "input" or "output".
DType seenAs(const TosaCall& c, const std::string& side, DType dtype)
{
    return c.op().flag(side + "_unsigned") ? withSignedness(dtype, false) : dtype;
}

Expr zeroPoint(const TosaCall& c, std::string_view field, DType owner, DType dtype)
{
    const Expr stored = reshape(c.tensor(field), {});
    const std::string side(field.substr(0, field.find('_')));
    return cast(c.op().flag(side + "_unsigned") ? cast(stored, seenAs(c, side, owner)) : stored, dtype);
}

Expr minOrMax(const TosaCall& c, Binary::Kind kind)
{
    const Expr propagated = binary(kind, c[0], c[1]);
    if (!c[0].dtype().isFloat() || !c.ignoresNan())
        return propagated;
    return select(isNan(c[0]), c[1], select(isNan(c[1]), c[0], propagated));
}

Expr clamped(const TosaCall& c)
{
    const DType dtype = c[0].dtype();
    const std::string kind = c.has("min_val") ? "_val" : dtype.isFloat() ? "_fp" : "_int";
    const auto bound = [&](const std::string& field) {
        if (dtype.isFloat())
            return like(c[0], c.real(field));
        return cast(sizeOf(c.builder(), std::clamp(c.integer(field), dtype.minimum(), dtype.maximum())), dtype);
    };
    const Expr lowest = bound("min" + kind);
    const Expr result = clamp(c[0], lowest, bound("max" + kind));
    return dtype.isFloat() && c.ignoresNan() ? select(isNan(c[0]), lowest, result) : result;
}

Expr multiplied(const TosaCall& c)
{
    if (c.isZero("shift") || c[0].dtype().isFloat())
        return cast(c[0], c.resultDType()) * cast(c[1], c.resultDType());
    return cast(scaled(c[0], c[1], reshape(c.tensor("shift"), {})), c.resultDType());
}

/// 8 bits pick an entry. Of 16 bits, the upper 9 pick two neighbours, and the lower 7 interpolate between them.
Expr lookedUp(const TosaCall& c)
{
    const DType dtype = c[0].dtype();
    if (dtype != DType::Int8 && dtype != DType::Int16)
        throw Unsupported(u"TOSA has no table for %1"_s.arg(tosaName(dtype)));
    const Expr table = wide(c.tensor("table"));
    const Expr position = wide(c[0]) - static_cast<double>(dtype.minimum());
    if (dtype == DType::Int8)
        return cast(take(table, position, 0), c.resultDType());
    const Expr index = position / 128;
    const Expr base = take(table, index, 0);
    return cast(base * 128 + (take(table, index + 1, 0) - base) * (position & like(position, 127)), c.resultDType());
}

Expr converted(const TosaCall& c)
{
    const DType dtype = c.resultDType();
    const Expr x = c.op().flag("input_unsigned") && c[0].dtype().isInteger() ? asUnsigned(c[0]) : c[0];
    if (!x.dtype().isFloat() || !dtype.isInteger())
        return cast(x, dtype);
    return saturate(unary(Unary::RoundHalfEven, cast(x, DType::Float64)), dtype);
}

Expr rescaled(const TosaCall& c)
{
    const auto perChannel = [&](std::string_view field) {
        return wide(c.flag("per_channel") ? alongAxis(c.tensor(field), c[0], -1, "a scale")
                                          : reshape(c.tensor(field), {}));
    };
    const Expr x = withoutZeroPoint(c, c[0], "input_zp", DType::Int64);
    const Expr multiplier = perChannel("multiplier");
    const Expr shift = perChannel("shift");
    if (!roundsTwice(c.op()))
        return requantized(c, scaled(x, multiplier, shift));
    // Rounding first at bit 31 comes to the same as moving the product away from zero by half of that bit.
    const Expr half = wide(less(like(shift, 31), shift)) * 0x1p30;
    return requantized(c, scaled(x * multiplier + select(less(x, like(x, 0)), -half, half), like(x, 1), shift));
}

void addPlainFunctions(Liftings& liftings)
{
    for (const auto& it :
         std::initializer_list<std::pair<const char*, Unary::Kind>>{{"ABS", Unary::Abs},
                                                                    {"BITWISE_NOT LOGICAL_NOT", Unary::Not},
                                                                    {"CEIL", Unary::Ceil},
                                                                    {"COS", Unary::Cos},
                                                                    {"ERF", Unary::Erf},
                                                                    {"EXP", Unary::Exp},
                                                                    {"FLOOR", Unary::Floor},
                                                                    {"LOG", Unary::Log},
                                                                    {"RSQRT", Unary::Rsqrt},
                                                                    {"SIGMOID", Unary::Sigmoid},
                                                                    {"SIN", Unary::Sin},
                                                                    {"TANH", Unary::Tanh}})
        liftings.add(it.first, [kind = it.second](const TosaCall& c) { return unary(kind, c[0]); });
    for (const auto& it :
         std::initializer_list<std::pair<const char*, Binary::Kind>>{{"ADD ADD_SHAPE", Binary::Add},
                                                                     {"SUB SUB_SHAPE", Binary::Subtract},
                                                                     {"MUL_SHAPE", Binary::Multiply},
                                                                     {"INTDIV DIV_SHAPE", Binary::Divide},
                                                                     {"DIV_FLOOR_SHAPE", Binary::FloorDivide},
                                                                     {"MOD_SHAPE", Binary::Remainder},
                                                                     {"POW", Binary::Power},
                                                                     {"MIN_SHAPE", Binary::Min},
                                                                     {"MAX_SHAPE", Binary::Max},
                                                                     {"BITWISE_AND LOGICAL_AND", Binary::And},
                                                                     {"BITWISE_OR LOGICAL_OR", Binary::Or},
                                                                     {"BITWISE_XOR LOGICAL_XOR", Binary::Xor},
                                                                     {"LOGICAL_LEFT_SHIFT", Binary::ShiftLeft}})
        liftings.add(it.first, [kind = it.second](const TosaCall& c) { return binary(kind, c[0], c[1]); });
}

} // namespace

Expr withoutZeroPoint(const TosaCall& c, Expr x, std::string_view field, DType dtype)
{
    const Expr widened = cast(cast(x, seenAs(c, "input", x.dtype())), dtype);
    return c.isZero(field) ? widened : widened - zeroPoint(c, field, x.dtype(), dtype);
}

Expr requantized(const TosaCall& c, Expr x)
{
    const DType dtype = c.resultDType();
    const Expr moved = c.isZero("output_zp") ? x : x + zeroPoint(c, "output_zp", dtype, DType::Int64);
    return cast(saturate(moved, seenAs(c, "output", dtype)), dtype);
}

Expr bitLength(Expr x)
{
    // A float64's logarithm is exact enough for 48 bits.
    return wide(unary(Unary::Ceil, unary(Unary::Log2, cast(x, DType::Float64) + 1)));
}

void addElementwiseLiftings(Liftings& liftings)
{
    addPlainFunctions(liftings);
    liftings.add("RECIPROCAL", [](const TosaCall& c) { return like(c[0], 1) / c[0]; });
    liftings.add("MAXIMUM", [](const TosaCall& c) { return minOrMax(c, Binary::Max); });
    liftings.add("MINIMUM", [](const TosaCall& c) { return minOrMax(c, Binary::Min); });
    liftings.add("EQUAL", [](const TosaCall& c) { return equal(c[0], c[1]); });
    liftings.add("GREATER", [](const TosaCall& c) { return less(c[1], c[0]); });
    liftings.add("GREATER_EQUAL", [](const TosaCall& c) { return lessEqual(c[1], c[0]); });
    liftings.add("SELECT", [](const TosaCall& c) { return select(c[0], c[1], c[2]); });
    liftings.add("CLAMP", clamped);
    liftings.add("MUL", multiplied);
    liftings.add("TABLE", lookedUp);
    liftings.add("CAST", converted);
    liftings.add("RESCALE", rescaled);
    liftings.add("NEGATE", [](const TosaCall& c) {
        return c[0].dtype().isFloat() ? -c[0] : requantized(c, -withoutZeroPoint(c, c[0], "input1_zp", DType::Int64));
    });
    liftings.add("CLZ", [](const TosaCall& c) {
        if (c[0].dtype().bits() > 32)
            throw Unsupported(u"TOSA has no CLZ of %1"_s.arg(tosaName(c[0].dtype())));
        return cast(-bitLength(asUnsigned(c[0])) + c[0].dtype().bits(), c[0].dtype());
    });
    liftings.add("LOGICAL_RIGHT_SHIFT", [](const TosaCall& c) {
        return cast(binary(Binary::ShiftRight, asUnsigned(c[0]), asUnsigned(c[1])), c[0].dtype());
    });
    liftings.add("ARITHMETIC_RIGHT_SHIFT", [](const TosaCall& c) {
        const Expr shifted =
            c.flag("round") ? scaled(c[0], like(c[0], 1), c[1]) : binary(Binary::ShiftRight, c[0], c[1]);
        return cast(shifted, c[0].dtype());
    });

    liftings.add("DIV_CEIL_SHAPE", [](const TosaCall& c) { return -binary(Binary::FloorDivide, -c[0], c[1]); });
    liftings.add("EXP2_SHAPE", [](const TosaCall& c) { return binary(Binary::ShiftLeft, like(c[0], 1), c[0]); });
    liftings.add("LOG2_CEIL_SHAPE", [](const TosaCall& c) { return bitLength(c[0] - 1); });
    liftings.add("LOG2_FLOOR_SHAPE", [](const TosaCall& c) { return bitLength(c[0]) - 1; });
}

} // namespace irscope::tosa
