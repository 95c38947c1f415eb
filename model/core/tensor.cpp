#include "model/core/tensor.h"

#include "model/core/text.h"

#include <QFloat16>
#include <QtEndian>
#include <QtNumeric>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

namespace irscope {
namespace {

struct ElementType {
    QLatin1StringView dtype;
    std::size_t bytes;
    QString (*text)(const char* element);
};

template <typename Integer>
QString integerText(const char* element)
{
    return QString::number(qFromLittleEndian<Integer>(element));
}

template <typename Float>
QString floatText(const char* element)
{
    return numberText(qFromLittleEndian<Float>(element));
}

QString halfText(const char* element)
{
    return numberText(static_cast<float>(qFromLittleEndian<qfloat16>(element)));
}

QString bfloatText(const char* element)
{
    return numberText(std::bit_cast<float>(static_cast<quint32>(qFromLittleEndian<quint16>(element)) << 16));
}

template <FloatFormat format>
QString float8Text(const char* element)
{
    return numberText(format.valueOf(static_cast<unsigned char>(*element)));
}

QString int48Text(const char* element)
{
    return QString::number(qint64{qFromLittleEndian<qint16>(element + 4)} << 32 | qFromLittleEndian<quint32>(element));
}

QString boolText(const char* element)
{
    return *element ? u"true"_s : u"false"_s;
}

constexpr std::array<ElementType, 17> kElementTypes{{
    {"bool"_L1, 1, boolText},
    {"uint1"_L1, 1, boolText},
    {"int8"_L1, 1, integerText<qint8>},
    {"int16"_L1, 2, integerText<qint16>},
    {"int32"_L1, 4, integerText<qint32>},
    {"int48"_L1, 6, int48Text},
    {"int64"_L1, 8, integerText<qint64>},
    {"uint8"_L1, 1, integerText<quint8>},
    {"uint16"_L1, 2, integerText<quint16>},
    {"uint32"_L1, 4, integerText<quint32>},
    {"uint64"_L1, 8, integerText<quint64>},
    {"float8_e4m3fn"_L1, 1, float8Text<kFloat8E4M3>},
    {"float8_e5m2"_L1, 1, float8Text<kFloat8E5M2>},
    {"float16"_L1, 2, halfText},
    {"bfloat16"_L1, 2, bfloatText},
    {"float32"_L1, 4, floatText<float>},
    {"float64"_L1, 8, floatText<double>},
}};

const ElementType* elementType(const QString& dtype)
{
    const auto* found = std::find_if(kElementTypes.begin(), kElementTypes.end(),
                                     [&](const ElementType& type) { return type.dtype == dtype; });
    return found == kElementTypes.end() ? nullptr : found;
}

QByteArray slice(std::string_view all, std::size_t first, std::size_t count)
{
    const std::string_view part = all.substr(std::min(first, all.size()), count);
    return {part.data(), static_cast<qsizetype>(part.size())};
}

} // namespace

float FloatFormat::valueOf(std::uint32_t bits) const
{
    const int highestExponent = (1 << exponentBits) - 1;
    const int leadingOne = 1 << mantissaBits;
    const int exponent = static_cast<int>(bits >> mantissaBits) & highestExponent;
    const int mantissa = static_cast<int>(bits) & (leadingOne - 1);
    float size = 0;
    if (exponent == highestExponent && (hasInfinity || mantissa == leadingOne - 1))
        size = mantissa ? std::numeric_limits<float>::quiet_NaN() : std::numeric_limits<float>::infinity();
    else
        size = std::ldexp(static_cast<float>(mantissa + (exponent ? leadingOne : 0)),
                          std::max(exponent, 1) - highestExponent / 2 - mantissaBits);
    return bits >> (exponentBits + mantissaBits) & 1 ? -size : size;
}

std::int64_t Tensor::elementCount() const
{
    std::int64_t count = 1;
    for (const std::int64_t extent : shape) {
        if (extent < 0 || qMulOverflow(count, extent, &count))
            return -1;
    }
    return count;
}

QByteArray Tensor::bytes(std::size_t first, std::size_t count) const
{
    if (first >= byteCount)
        return {};
    count = std::min({count, byteCount - first, stored.size()});
    const std::size_t start = offset + first;
    if (encoding == Encoding::Raw)
        return slice(stored, start, count);
    const QByteArray decoded = QByteArray::fromBase64(slice(stored, start / 3 * 4, (start % 3 + count + 2) / 3 * 4));
    return slice(viewOf(decoded), start % 3, count);
}

std::vector<QString> Tensor::leadingValues(std::size_t count) const
{
    std::vector<QString> values;
    if (dtype == "int4"_L1) { // two to a byte, the low half first
        count = std::min<std::size_t>(count, std::max<std::int64_t>(elementCount(), 0));
        for (const char pair : bytes(0, (count + 1) / 2)) {
            values.push_back(QString::number(static_cast<qint8>(pair << 4) >> 4));
            values.push_back(QString::number(static_cast<qint8>(pair) >> 4));
        }
        values.resize(std::min(values.size(), count));
        return values;
    }
    const ElementType* type = elementType(dtype);
    if (!type)
        return values;
    const QByteArray elements = bytes(0, count * type->bytes);
    for (std::size_t at = 0; at + type->bytes <= viewOf(elements).size(); at += type->bytes)
        values.push_back(type->text(elements.constData() + at));
    return values;
}

std::size_t elementBytes(const QString& dtype)
{
    const ElementType* type = elementType(dtype);
    return type ? type->bytes : 0;
}

} // namespace irscope
