#include "model/analysis/npy.h"

#include "model/analysis/tensor_elements.h"
#include "model/core/text.h"
#include "model/document/document.h"

#include <QHash>

namespace irscope {
namespace {

constexpr std::size_t kMostAxes = 64;
constexpr qsizetype kAlignment = 64;

QByteArray descriptorOf(const ElementFormat& format)
{
    static const QHash<QString, QByteArray> kDescriptors{
        {u"bool"_s, "|b1"},    {u"uint1"_s, "|b1"},   {u"int8"_s, "|i1"},   {u"int16"_s, "<i2"},  {u"int32"_s, "<i4"},
        {u"int64"_s, "<i8"},   {u"uint8"_s, "|u1"},   {u"uint16"_s, "<u2"}, {u"uint32"_s, "<u4"}, {u"uint64"_s, "<u8"},
        {u"float16"_s, "<f2"}, {u"float32"_s, "<f4"}, {u"float64"_s, "<f8"}};
    return kDescriptors.value(format.scalar);
}

QByteArrayList extentsOf(const Tensor& tensor, const ElementFormat& format)
{
    QByteArrayList extents;
    for (const qint64 extent : tensor.shape)
        extents << QByteArray::number(extent);
    if (format.lanes > 1)
        extents << QByteArray::number(qint64{format.lanes});
    return extents;
}

QByteArray headerOf(const Tensor& tensor)
{
    const ElementFormat format = ElementFormat::of(tensor.dtype);
    const QByteArrayList extents = extentsOf(tensor, format);
    QByteArray text = "{'descr': '" + descriptorOf(format) + "', 'fortran_order': False, 'shape': ("
                      + extents.join(", ") + (extents.size() == 1 ? ",), }" : "), }");
    const QByteArray magic = "\x93NUMPY\x01\x00"_ba;
    text.append(kAlignment - 1 - (magic.size() + 2 + text.size()) % kAlignment, ' ').append('\n');
    return magic + static_cast<char>(text.size()) + static_cast<char>(text.size() >> 8) + text;
}

} // namespace

QString npyRefusal(const Tensor& tensor)
{
    const ElementFormat format = ElementFormat::of(tensor.dtype);
    if (descriptorOf(format).isEmpty())
        return u"the .npy format has no type for \"%1\""_s.arg(printable(elided(tensor.dtype, 200)));
    if (tensor.shape.size() + (format.lanes > 1 ? 1 : 0) > kMostAxes)
        return u"an array of NumPy has at most %1 axes"_s.arg(kMostAxes);
    return sizeMismatch(tensor);
}

void writeNpy(const Tensor& tensor, QIODevice& device, Progress& progress)
{
    if (const QString refusal = npyRefusal(tensor); !refusal.isEmpty())
        throw Failure(refusal);
    progress.beginStage(u"Writing the tensor"_s);
    writeAll(device, viewOf(headerOf(tensor)));
    readBytes(tensor, progress, [&](std::string_view chunk) { writeAll(device, chunk); });
}

} // namespace irscope
