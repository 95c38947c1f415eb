#include "model/core/tensor.h"

#include "model/core/dtype.h"
#include "model/core/text.h"

#include <QtNumeric>

#include <algorithm>

namespace irscope {
namespace {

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
    const DType type = DType::parse(dtype);
    if (!type.isKnown())
        return {};
    if (type.bits() < 8) // the last byte may be half used
        count = std::min<std::size_t>(count, std::max<std::int64_t>(elementCount(), 0));
    const QByteArray elements = bytes(0, (count * type.bits() + 7) / 8);
    std::vector<QString> values(std::min(count, viewOf(elements).size() * 8 / type.bits()));
    for (std::size_t position = 0; position < values.size(); ++position)
        values[position] = type.textOf(type.bitsAt(elements.constData(), position));
    return values;
}

std::size_t elementBytes(const QString& dtype)
{
    return DType::parse(dtype).bits() / 8;
}

} // namespace irscope
