#include "model/core/dtype.h"

#include "model/core/text.h"

#include <QtNumeric>

#include <array>
#include <bit>
#include <cmath>

namespace irscope {
namespace {

/// Which bit patterns of a float are not numbers.
enum class Specials { Ieee, AllOnesIsNan, MinusZeroIsNan, None, PowersOfTwo };

struct DTypeFacts {
    QLatin1StringView name;
    int bits = 0;
    int mantissaBits = 0;
    int bias = 0;
    Specials specials = Specials::Ieee;
    QLatin1StringView olderName;

    std::uint64_t signBit() const { return std::uint64_t{1} << (bits - 1); }
    std::uint64_t leadingOne() const { return std::uint64_t{1} << mantissaBits; }
    std::uint64_t largestFinite() const
    {
        if (specials == Specials::PowersOfTwo)
            return 2 * signBit() - 2;
        return signBit() - 1 - (specials == Specials::Ieee ? leadingOne() : specials == Specials::AllOnesIsNan);
    }
    std::uint64_t nan() const
    {
        if (specials == Specials::Ieee)
            return signBit() - leadingOne() / 2;
        return specials == Specials::None ? largestFinite() : largestFinite() + 1;
    }
};

/// In the order of DType::Id.
constexpr std::array<DTypeFacts, DType::Float64 + 1> kDTypes{{
    {},
    {"index"_L1, 64},
    {"float6_e2m3fn"_L1, 6},
    {"float6_e3m2fn"_L1, 6},
    {"mxint8"_L1, 8},
    {.name = "bool"_L1, .bits = 8, .olderName = "uint1"_L1},
    {"int4"_L1, 4},
    {"int8"_L1, 8},
    {"int16"_L1, 16},
    {"int32"_L1, 32},
    {"int48"_L1, 48},
    {"int64"_L1, 64},
    {"uint4"_L1, 4},
    {"uint8"_L1, 8},
    {"uint16"_L1, 16},
    {"uint32"_L1, 32},
    {"uint64"_L1, 64},
    {"float4_e2m1fn"_L1, 4, 1, 1, Specials::None},
    {"float8_e3m4"_L1, 8, 4, 3},
    {"float8_e4m3"_L1, 8, 3, 7},
    {"float8_e4m3b11fnuz"_L1, 8, 3, 11, Specials::MinusZeroIsNan},
    {"float8_e4m3fn"_L1, 8, 3, 7, Specials::AllOnesIsNan, "e4m3_float8"_L1},
    {"float8_e4m3fnuz"_L1, 8, 3, 8, Specials::MinusZeroIsNan},
    {"float8_e5m2"_L1, 8, 2, 15, Specials::Ieee, "e5m2_float8"_L1},
    {"float8_e5m2fnuz"_L1, 8, 2, 16, Specials::MinusZeroIsNan},
    {"float8_e8m0fnu"_L1, 8, 0, 127, Specials::PowersOfTwo},
    {"float16"_L1, 16, 10, 15},
    {"bfloat16"_L1, 16, 7, 127},
    {"float32"_L1, 32, 23, 127},
    {"float64"_L1, 64, 52, 1023},
}};

} // namespace

DType DType::parse(QStringView name)
{
    for (int id = Float64; id >= Bool && !name.isEmpty(); --id) {
        if (kDTypes[id].name == name || kDTypes[id].olderName == name)
            return static_cast<Id>(id);
    }
    return Unknown;
}

QString DType::name() const
{
    return kDTypes[m_id].name;
}

int DType::bits() const
{
    return kDTypes[m_id].bits;
}

std::int64_t DType::minimum() const
{
    return isInteger() && !isUnsigned() ? -maximum() - 1 : 0;
}

std::int64_t DType::maximum() const
{
    return isInteger() ? static_cast<std::int64_t>(~std::uint64_t{0} >> (64 - bits() + !isUnsigned())) : 1;
}

double DType::largest() const
{
    return realOf(isFloat() ? kDTypes[m_id].largestFinite() : maximum());
}

std::uint64_t DType::bitsAt(const char* bytes, std::size_t position) const
{
    const auto* first = reinterpret_cast<const unsigned char*>(bytes) + position * bits() / 8;
    if (bits() == 4)
        return *first >> position % 2 * 4 & 15;
    std::uint64_t element = 0;
    for (int byte = bits() / 8; byte-- > 0;)
        element = element << 8 | first[byte];
    return element;
}

std::int64_t DType::integerOf(std::uint64_t bits) const
{
    if (!isInteger())
        return bits != 0;
    const int unused = 64 - this->bits();
    return isUnsigned() ? static_cast<std::int64_t>(bits << unused >> unused)
                        : static_cast<std::int64_t>(bits << unused) >> unused;
}

double DType::realOf(std::uint64_t bits) const
{
    if (!isFloat())
        return m_id == UInt64 ? static_cast<double>(bits) : static_cast<double>(integerOf(bits));
    if (m_id >= Float32)
        return m_id == Float32 ? std::bit_cast<float>(static_cast<std::uint32_t>(bits)) : std::bit_cast<double>(bits);
    const DTypeFacts& facts = kDTypes[m_id];
    if (facts.specials != Specials::None && bits == facts.nan())
        return qQNaN();
    if (facts.specials == Specials::PowersOfTwo)
        return std::ldexp(1, static_cast<int>(bits) - facts.bias);
    const std::uint64_t magnitude = bits & (facts.signBit() - 1);
    const std::uint64_t mantissa = magnitude & (facts.leadingOne() - 1);
    const auto exponent = static_cast<int>(magnitude >> facts.mantissaBits);
    double size = mantissa ? qQNaN() : qInf();
    if (magnitude <= facts.largestFinite()) {
        size = std::ldexp(static_cast<double>(mantissa + (exponent ? facts.leadingOne() : 0)),
                          std::max(exponent, 1) - facts.bias - facts.mantissaBits);
    }
    return bits & facts.signBit() ? -size : size;
}

std::uint64_t DType::bitsOf(double real) const
{
    if (m_id >= Float32)
        return m_id == Float32 ? std::bit_cast<std::uint32_t>(static_cast<float>(real))
                               : std::bit_cast<std::uint64_t>(real);
    const DTypeFacts& facts = kDTypes[m_id];
    if (std::isnan(real) || (facts.specials == Specials::PowersOfTwo && real <= 0))
        return facts.nan();
    const bool hasSubnormals = facts.specials != Specials::PowersOfTwo;
    const double size = std::min(std::abs(real), 2 * largest());
    const int exponent = std::max(std::ilogb(size), hasSubnormals - facts.bias);
    // A mantissa that rounds up to two carries into the exponent by itself.
    const double steps = std::nearbyint(std::ldexp(size, facts.mantissaBits - exponent))
                         + std::ldexp(exponent + facts.bias - 1, facts.mantissaBits);
    auto magnitude = static_cast<std::uint64_t>(std::max(steps, 0.0));
    if (magnitude > facts.largestFinite())
        magnitude = facts.specials == Specials::Ieee ? facts.largestFinite() + 1 : facts.nan();
    const bool hasSign = std::signbit(real) && (magnitude || facts.specials != Specials::MinusZeroIsNan);
    return magnitude | (hasSign ? facts.signBit() : 0);
}

QString DType::textOf(std::uint64_t bits) const
{
    if (isFloat())
        return m_id == Float64 ? numberText(realOf(bits)) : numberText(static_cast<float>(realOf(bits)));
    if (m_id == Bool)
        return bits ? u"true"_s : u"false"_s;
    return m_id == UInt64 ? QString::number(bits) : QString::number(integerOf(bits));
}

} // namespace irscope
