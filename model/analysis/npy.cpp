#include "model/analysis/npy.h"

#include "model/core/dtype.h"
#include "model/core/tensor_elements.h"
#include "model/core/text.h"
#include "model/document/document.h"

namespace irscope {
namespace {

constexpr std::size_t kMostAxes = 64;
constexpr qsizetype kAlignment = 64;

QByteArray descriptorOf(const ElementFormat& format)
{
    const DType type = DType::parse(format.scalar);
    const bool isIeee = type == DType::Float16 || type == DType::Float32 || type == DType::Float64;
    if (type.bits() < 8 || type == DType::Int48 || (type.isFloat() && !isIeee))
        return {};
    const char kind = type.isFloat() ? 'f' : type.isUnsigned() ? 'u' : type.isInteger() ? 'i' : 'b';
    return (type.bits() == 8 ? "|"_ba : "<"_ba) + kind + QByteArray::number(type.bits() / 8);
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
