#include "model/graph/tensor.h"

#include "model/core/text.h"

#include <QFloat16>
#include <QtEndian>
#include <QtNumeric>

#include <algorithm>
#include <array>
#include <bit>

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

QString boolText(const char* element)
{
    return *element ? u"true"_s : u"false"_s;
}

constexpr std::array<ElementType, 14> kElementTypes{{
    {"bool"_L1, 1, boolText},
    {"uint1"_L1, 1, boolText},
    {"int8"_L1, 1, integerText<qint8>},
    {"int16"_L1, 2, integerText<qint16>},
    {"int32"_L1, 4, integerText<qint32>},
    {"int64"_L1, 8, integerText<qint64>},
    {"uint8"_L1, 1, integerText<quint8>},
    {"uint16"_L1, 2, integerText<quint16>},
    {"uint32"_L1, 4, integerText<quint32>},
    {"uint64"_L1, 8, integerText<quint64>},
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
