#include "model/core/tensor_elements.h"

#include "model/core/dtype.h"
#include "model/core/failure.h"
#include "model/core/text.h"

#include <QRegularExpression>
#include <QtEndian>
#include <QtNumeric>

namespace irscope {
namespace {

/// A multiple of every element's size.
constexpr std::size_t kChunkBytes = 3 << 15;

QString typeTextOf(const Tensor& tensor)
{
    QStringList extents;
    for (const std::int64_t extent : tensor.shape)
        extents << (extent < 0 ? u"?"_s : QString::number(extent));
    return printable(elided(tensor.dtype + u'[' + extents.join(u',') + u']', 200));
}

} // namespace

ElementFormat ElementFormat::of(const QString& dtype)
{
    static const QRegularExpression kLanes(u"x([1-9]\\d{0,4})$"_s);
    static const QRegularExpression kBits(u"(?:int|float)(\\d{1,3})(?:$|_)"_s);
    const QRegularExpressionMatch lanes = kLanes.match(dtype);
    const QString scalar = dtype.chopped(lanes.capturedLength());
    const int bits = DType::parse(scalar).bits();
    return {scalar, std::max(lanes.captured(1).toInt(), 1), bits ? bits : kBits.match(scalar).captured(1).toInt()};
}

std::optional<std::int64_t> ElementFormat::bytesFor(std::int64_t elements) const
{
    std::int64_t allBits = 0;
    if (bits == 0 || elements < 0 || qMulOverflow(elements, lanes * bits, &allBits))
        return std::nullopt;
    return allBits / 8 + (allBits % 8 ? 1 : 0);
}

QString sizeMismatch(const Tensor& tensor)
{
    const QString type = typeTextOf(tensor);
    const std::optional<std::int64_t> needed = ElementFormat::of(tensor.dtype).bytesFor(tensor.elementCount());
    if (!needed)
        return u"the size of %1 is not known"_s.arg(type);
    if (static_cast<std::size_t>(*needed) != tensor.byteCount)
        return u"the tensor holds %1, but %2 takes %3"_s.arg(counted(static_cast<qint64>(tensor.byteCount), u"byte"_s),
                                                             type, counted(*needed, u"byte"_s));
    const bool isCutShort = tensor.byteCount > 0 && tensor.bytes(tensor.byteCount - 1, 1).isEmpty();
    return isCutShort ? u"the file ends inside the tensor"_s : QString();
}

void readBytes(const Tensor& tensor, Progress& progress, const std::function<void(std::string_view)>& take)
{
    if (const QString mismatch = sizeMismatch(tensor); !mismatch.isEmpty())
        throw Failure(mismatch);
    for (std::size_t first = 0; first < tensor.byteCount; first += kChunkBytes) {
        progress.report(first, tensor.byteCount);
        const QByteArray chunk = tensor.bytes(first, kChunkBytes);
        if (viewOf(chunk).size() != std::min(kChunkBytes, tensor.byteCount - first))
            throw Failure(u"the tensor's base64 text is damaged"_s);
        take(viewOf(chunk));
    }
}

void readNumbers(const Tensor& tensor, Progress& progress, const std::function<void(std::span<const double>)>& take)
{
    const ElementFormat format = ElementFormat::of(tensor.dtype);
    const DType type = DType::parse(format.scalar);
    if (!type.isKnown())
        throw Failure(u"elements of type \"%1\" cannot be decoded"_s.arg(printable(elided(tensor.dtype, 200))));
    // The last byte may be half used.
    std::size_t left = static_cast<std::size_t>(tensor.elementCount()) * format.lanes;
    std::vector<double> numbers;
    readBytes(tensor, progress, [&](std::string_view chunk) {
        numbers.resize(std::min(left, chunk.size() * 8 / format.bits));
        left -= numbers.size();
        for (std::size_t position = 0; position < numbers.size(); ++position) {
            // Most weights are float32, and there are many millions.
            numbers[position] = type == DType::Float32 ? qFromLittleEndian<float>(chunk.data() + 4 * position)
                                                       : type.realOf(type.bitsAt(chunk.data(), position));
        }
        take(numbers);
    });
}

} // namespace irscope
