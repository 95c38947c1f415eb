// Opset 17 has no bitwise operators and no shifts of signed numbers, so all of these are arithmetic.
#include "model/formats/onnx/export/rules.h"
#include "model/program/ops/creation.h"

#include <bit>

namespace irscope::onnx_export {
namespace {

/// For int64 exponents from 0 to 64. It wraps.
Expr powersOfTwo(Expr exponents)
{
    Ints powers(65);
    for (int exponent = 0; exponent < 64; ++exponent)
        powers[exponent] = static_cast<std::int64_t>(std::uint64_t{1} << exponent);
    return take(exponents.builder().add(Literal{Array::ofIntegers(DType::Int64, {65}, powers)}), exponents, 0);
}

/// The second operand as int64, no larger than `most`. A negative one counts as large.
Expr shiftUpTo(const Site& site, double most)
{
    const Expr shift = cast(site[1], DType::Int64);
    if (site.boundsOf(site[1]).isWithin(0, most))
        return shift;
    return select(less(shift, like(shift, 0)) | less(like(shift, most), shift), like(shift, most), shift);
}

Expr shiftedRight(const Site& site)
{
    if (site.dtype() == DType::UInt64) {
        const Expr shift = shiftUpTo(site, 64);
        return select(equal(shift, like(shift, 64)), like(site[0], 0),
                      site[0] / cast(powersOfTwo(shiftUpTo(site, 63)), DType::UInt64));
    }
    const Expr x = cast(site[0], DType::Int64);
    const Expr unit = powersOfTwo(shiftUpTo(site, 62));
    Expr quotient = (site.boundsOf(site[0]).low >= 0 ? x : x - binary(Binary::FloorMod, x, unit)) / unit;
    if (site.dtype() == DType::Int64 && !site.boundsOf(site[1]).isWithin(0, 62))
        quotient = select(equal(shiftUpTo(site, 63), like(x, 63)), -cast(less(x, like(x, 0)), DType::Int64), quotient);
    return cast(quotient, site.dtype());
}

Expr commonBits(const Site& site)
{
    const Bounds mask = site.boundsOf(site[1]);
    if (mask.low == mask.high && mask.isWithin(0, 0x1p50)
        && std::has_single_bit(static_cast<std::uint64_t>(mask.high) + 1)) {
        const Expr low = binary(Binary::FloorMod, cast(site[0], DType::Int64), cast(site[1], DType::Int64) + 1);
        return cast(low, site.dtype());
    }
    const Expr places = cast(powersOfTwo(iota(site.builder(), site.dtype().bits())), DType::UInt64);
    const auto bitsOf = [&](Expr x) {
        return binary(Binary::FloorMod, insertAxes(cast(x, DType::UInt64), -1) / places, like(places, 2));
    };
    const Expr left = bitsOf(site[0]);
    return cast(sum(left * bitsOf(site[1]) * places, {-1}), site.dtype());
}

/// The runtime's Pow goes through doubles.
Expr integerPower(const Site& site)
{
    const double exponent = site.numberIn(site[1]).value_or(-1);
    if (exponent < 0 || exponent > 0x1p50)
        throw Unsupported(u"ONNX Runtime rounds the powers of integers, so the exponent must be one constant"_s);
    Expr power = like(site[0], 1);
    Expr square = site[0];
    for (auto bits = static_cast<std::uint64_t>(exponent); bits; bits /= 2, square = square * square)
        power = bits % 2 ? power * square : power;
    return broadcast(power, site.type().shape);
}

Expr lowerRescale(const Site& site, const Rescale& op)
{
    const Expr product = site.numberIn(site[1]) == 1 && site[1].rank() <= site[0].rank() ? site[0] : site[0] * site[1];
    const Expr shift = site[2];
    Expr half = binary(Binary::ShiftLeft, like(shift, 1), shift - 1);
    if (op.rounding == Rescale::HalfAway)
        half = half - cast(less(product, like(product, 0)), DType::Int64);
    Expr result = binary(Binary::ShiftRight, product + half, shift);
    if (site.boundsOf(shift).high > 63)
        result = select(less(like(shift, 63), shift), like(result, 0), result);
    if (site.boundsOf(shift).low <= 0)
        result = select(lessEqual(shift, like(shift, 0)), binary(Binary::ShiftLeft, product, -shift), result);
    return result;
}

} // namespace

Expr lowerIntegerBinary(const Site& site, Binary::Kind kind)
{
    const Expr left = site[0];
    const Expr right = site[1];
    const bool isPositive = site.boundsOf(left).low >= 0 && site.boundsOf(right).low >= 0;
    switch (kind) {
    case Binary::Divide:
        // The runtime would turn (1 / x) * y into y / x.
        if (site.numberIn(left) == 1)
            return select(equal(unary(Unary::Abs, right), left), right, like(right, 0));
        return addKernel("Div", {left, right}, site.type());
    case Binary::FloorDivide:
        if (isPositive)
            return left / right;
        return left / right
               - cast(notEqual(binary(Binary::FloorMod, left, right), binary(Binary::Remainder, left, right)),
                      site.dtype());
    case Binary::Remainder: // Mod with fmod goes through doubles
        return isPositive ? binary(Binary::FloorMod, left, right) : left - left / right * right;
    case Binary::FloorMod:
        return addKernel("Mod", {left, right}, site.type());
    case Binary::Power:
        return integerPower(site);
    case Binary::And:
        return commonBits(site);
    case Binary::Or:
        return left + right - commonBits(site);
    case Binary::Xor:
        return left + right - commonBits(site) * 2;
    case Binary::ShiftLeft:
        return cast(cast(left, DType::Int64) * powersOfTwo(shiftUpTo(site, 64)), site.dtype());
    default:
        return shiftedRight(site);
    }
}

void addIntegerRules(Rules& rules)
{
    rules.add(lowerRescale);
}

} // namespace irscope::onnx_export
