#include "model/formats/tvm/tensor/tensor_header.h"

#include "model/core/failure.h"
#include "model/core/text.h"
#include "model/graph/value_type.h"

#include <QHash>
#include <QtEndian>
#include <QtNumeric>

namespace irscope {
namespace {

constexpr quint64 kTensorMagic = 0xDD5E40F096B4A13F;
constexpr std::size_t kRankOffset = 24;
constexpr std::size_t kTypeOffset = 28;
constexpr std::size_t kExtentsOffset = 32;
constexpr qint32 kHighestTensorRank = 1024;

QString scalarName(int code, int bits, TypeCodes codes)
{
    static const QHash<int, QString> kFamilies{
        {0, u"int"_s}, {1, u"uint"_s}, {2, u"float"_s}, {3, u"handle"_s}, {4, u"bfloat"_s}};
    static const QHash<int, QString> kEarlyTypes{{6, u"e4m3_float8"_s}, {7, u"e5m2_float8"_s}, {8, u"float4_e2m1fn"_s}};
    static const QHash<int, QString> kDlpackTypes{{6, u"bool"_s},
                                                  {7, u"float8_e3m4"_s},
                                                  {8, u"float8_e4m3"_s},
                                                  {9, u"float8_e4m3b11fnuz"_s},
                                                  {10, u"float8_e4m3fn"_s},
                                                  {11, u"float8_e4m3fnuz"_s},
                                                  {12, u"float8_e5m2"_s},
                                                  {13, u"float8_e5m2fnuz"_s},
                                                  {14, u"float8_e8m0fnu"_s},
                                                  {15, u"float6_e2m3fn"_s},
                                                  {16, u"float6_e3m2fn"_s},
                                                  {17, u"float4_e2m1fn"_s}};
    if (code == 1 && bits == 1)
        return u"bool"_s;
    const QHash<int, QString>& byteTypes = codes == TypeCodes::Dlpack ? kDlpackTypes : kEarlyTypes;
    if (bits <= 8 && byteTypes.contains(code))
        return byteTypes[code];
    return (kFamilies.contains(code) ? kFamilies[code] : u"code%1_"_s.arg(code)) + QString::number(bits);
}

QStringList possibleNames(int code, int bits)
{
    if (bits != 8 || (code != 6 && code != 7))
        return {};
    // 0.20 has the early codes under the later names.
    return {scalarName(code, bits, TypeCodes::EarlyTvm), scalarName(code, bits, TypeCodes::Dlpack),
            code == 6 ? u"float8_e4m3fn"_s : u"float8_e5m2"_s};
}

std::optional<TypeCodes> codesProvenBy(int code, int bits)
{
    // A one-bit boolean outlived the early codes, but until 0.23 no other meaning of code 6 was written.
    if ((code == 1 && bits == 1) || (code == 8 && bits == 4))
        return TypeCodes::EarlyTvm;
    return code >= 8 && code <= 17 ? std::optional(TypeCodes::Dlpack) : std::nullopt;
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

TvmTensor readTvmTensor(std::string_view stored, Tensor::Encoding encoding, std::shared_ptr<const void> owner,
                        TypeCodes codes)
{
    Tensor tensor{
        .encoding = encoding, .stored = stored, .owner = std::move(owner), .byteCount = decodedSize(stored, encoding)};
    const QByteArray head = headerBytes(tensor, 0, kExtentsOffset);
    if (qFromLittleEndian<quint64>(head.constData()) != kTensorMagic)
        throw Failure(u"the data does not start as a TVM tensor does"_s);
    const auto rank = qFromLittleEndian<qint32>(head.constData() + kRankOffset);
    if (rank < 0 || rank > kHighestTensorRank)
        throw Failure(u"the tensor's rank of %1 is not between 0 and %2"_s.arg(rank).arg(kHighestTensorRank));
    const int bits = static_cast<quint8>(head[kTypeOffset + 1]);
    const int lanes = qFromLittleEndian<quint16>(head.constData() + kTypeOffset + 2);
    const int code = static_cast<quint8>(head[kTypeOffset]);
    const QString suffix = lanes == 1 ? QString() : u'x' + QString::number(lanes);
    tensor.dtype = scalarName(code, bits, codes) + suffix;
    QStringList possibleDtypes = possibleNames(code, bits);
    for (QString& dtype : possibleDtypes)
        dtype += suffix;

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
    return {std::move(tensor), problem, possibleDtypes, codesProvenBy(code, bits)};
}

} // namespace irscope
