#include "model/formats/tvm_tensor/tensor_header.h"

#include "model/core/failure.h"
#include "model/core/text.h"
#include "model/graph/value_type.h"

#include <QHash>
#include <QtEndian>
#include <QtNumeric>

namespace irscope {
namespace {

constexpr quint64 kMagic = 0xDD5E40F096B4A13F;
constexpr std::size_t kRankOffset = 24;
constexpr std::size_t kTypeOffset = 28;
constexpr std::size_t kExtentsOffset = 32;
constexpr qint32 kHighestRank = 1024;

QString dtypeName(int code, int bits, int lanes)
{
    static const QHash<int, QString> kFamilies{
        {0, u"int"_s}, {1, u"uint"_s}, {2, u"float"_s}, {3, u"handle"_s}, {4, u"bfloat"_s}};
    const bool isBoolean = (code == 1 && bits == 1) || (code == 6 && bits == 8);
    const QString scalar =
        isBoolean ? u"bool"_s : kFamilies.value(code, u"code%1_"_s.arg(code)) + QString::number(bits);
    return lanes == 1 ? scalar : u"%1x%2"_s.arg(scalar).arg(lanes);
}

std::size_t decodedSize(std::string_view stored, Tensor::Encoding encoding)
{
    return encoding == Tensor::Encoding::Raw ? stored.size() : (stored.find_last_not_of('=') + 1) * 3 / 4;
}

QByteArray headerBytes(const Tensor& whole, std::size_t first, std::size_t count)
{
    QByteArray bytes = whole.bytes(first, count);
    if (viewOf(bytes).size() < count)
        throw Failure(u"the tensor ends inside its header"_s);
    return bytes;
}

} // namespace

TvmTensor readTvmTensor(std::string_view stored, Tensor::Encoding encoding, std::shared_ptr<const void> owner)
{
    Tensor tensor{
        .encoding = encoding, .stored = stored, .owner = std::move(owner), .byteCount = decodedSize(stored, encoding)};
    const QByteArray head = headerBytes(tensor, 0, kExtentsOffset);
    if (qFromLittleEndian<quint64>(head.constData()) != kMagic)
        throw Failure(u"the data does not start as a TVM tensor does"_s);
    const auto rank = qFromLittleEndian<qint32>(head.constData() + kRankOffset);
    if (rank < 0 || rank > kHighestRank)
        throw Failure(u"the tensor's rank of %1 is not between 0 and %2"_s.arg(rank).arg(kHighestRank));
    const int bits = static_cast<quint8>(head[kTypeOffset + 1]);
    const int lanes = qFromLittleEndian<quint16>(head.constData() + kTypeOffset + 2);
    tensor.dtype = dtypeName(static_cast<quint8>(head[kTypeOffset]), bits, lanes);

    const QByteArray numbers = headerBytes(tensor, kExtentsOffset, (rank + 1) * sizeof(qint64));
    tensor.shape.resize(rank + 1);
    qFromLittleEndian<qint64>(numbers.constData(), rank + 1, tensor.shape.data());
    const qint64 stated = tensor.shape.back();
    tensor.shape.pop_back();
    tensor.offset = kExtentsOffset + numbers.size();
    const auto available = static_cast<qint64>(tensor.byteCount - tensor.offset);
    tensor.byteCount = std::clamp<qint64>(stated, 0, available);

    QString problem;
    qint64 needed = tensor.elementCount();
    const auto typeText = [&] { return ValueType::of(tensor).text(); };
    if (needed < 0 || qMulOverflow<qint64>(needed, (bits * lanes + 7) / 8, &needed))
        problem = u"the tensor's shape has a negative or impossibly large extent"_s;
    else if (stated != needed)
        problem = u"the tensor states %1, but %2 takes %3"_s.arg(counted(stated, u"byte"_s), typeText()).arg(needed);
    else if (available < stated)
        problem = u"the tensor holds %1, but %2 takes %3"_s.arg(counted(available, u"byte"_s), typeText()).arg(needed);
    return {std::move(tensor), problem};
}

} // namespace irscope
