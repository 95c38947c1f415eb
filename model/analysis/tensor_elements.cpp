#include "model/analysis/tensor_elements.h"

#include "model/core/failure.h"
#include "model/core/text.h"
#include "model/graph/value_type.h"

#include <QFloat16>
#include <QHash>
#include <QRegularExpression>
#include <QtEndian>
#include <QtNumeric>

#include <bit>
#include <cmath>

namespace irscope {
namespace {

/// A multiple of every element's size.
constexpr std::size_t kChunkBytes = 3 << 15;

using Decoder = double (*)(const char* bytes, std::size_t position);

template <typename Number>
double plain(const char* bytes, std::size_t position)
{
    return static_cast<double>(qFromLittleEndian<Number>(bytes + position * sizeof(Number)));
}

double truth(const char* bytes, std::size_t position)
{
    return bytes[position] ? 1 : 0;
}

double bfloat(const char* bytes, std::size_t position)
{
    return std::bit_cast<float>(quint32{qFromLittleEndian<quint16>(bytes + 2 * position)} << 16);
}

double int48(const char* bytes, std::size_t position)
{
    return plain<qint16>(bytes + 6 * position, 2) * 0x1p32 + plain<quint32>(bytes + 6 * position, 0);
}

/// An element of at most a byte. The low bits of a byte come first.
template <int Bits>
int code(const char* bytes, std::size_t position)
{
    return static_cast<unsigned char>(bytes[position * Bits / 8]) >> position * Bits % 8 & ((1 << Bits) - 1);
}

template <bool IsSigned>
double nibble(const char* bytes, std::size_t position)
{
    const int bits = code<4>(bytes, position);
    return IsSigned && bits >= 8 ? bits - 16 : bits;
}

enum class Specials { Ieee, AllOnesIsNan, MinusZeroIsNan, None };

template <int ExponentBits, int MantissaBits, int Bias, Specials Kind>
double smallFloat(const char* bytes, std::size_t position)
{
    constexpr int kSign = 1 << (ExponentBits + MantissaBits);
    constexpr int kOne = 1 << MantissaBits;
    const int bits = code<1 + ExponentBits + MantissaBits>(bytes, position);
    const int magnitude = bits % kSign;
    const int exponent = magnitude / kOne;
    double size = std::ldexp(magnitude % kOne + (exponent ? kOne : 0), std::max(exponent, 1) - Bias - MantissaBits);
    if (Kind == Specials::Ieee && magnitude >= kSign - kOne)
        size = magnitude % kOne ? qQNaN() : qInf();
    if ((Kind == Specials::AllOnesIsNan && magnitude == kSign - 1)
        || (Kind == Specials::MinusZeroIsNan && bits == kSign))
        size = qQNaN();
    return bits >= kSign ? -size : size;
}

double powerOfTwo(const char* bytes, std::size_t position)
{
    const int exponent = code<8>(bytes, position);
    return exponent == 255 ? qQNaN() : std::ldexp(1, exponent - 127);
}

Decoder decoderOf(const QString& scalar)
{
    using enum Specials;
    static const QHash<QString, Decoder> kDecoders{
        {u"bool"_s, truth},
        {u"uint1"_s, truth},
        {u"int4"_s, nibble<true>},
        {u"int8"_s, plain<qint8>},
        {u"int16"_s, plain<qint16>},
        {u"int32"_s, plain<qint32>},
        {u"int48"_s, int48},
        {u"int64"_s, plain<qint64>},
        {u"uint4"_s, nibble<false>},
        {u"uint8"_s, plain<quint8>},
        {u"uint16"_s, plain<quint16>},
        {u"uint32"_s, plain<quint32>},
        {u"uint64"_s, plain<quint64>},
        {u"float4_e2m1fn"_s, smallFloat<2, 1, 1, None>},
        {u"float8_e3m4"_s, smallFloat<3, 4, 3, Ieee>},
        {u"float8_e4m3"_s, smallFloat<4, 3, 7, Ieee>},
        {u"float8_e4m3b11fnuz"_s, smallFloat<4, 3, 11, MinusZeroIsNan>},
        {u"float8_e4m3fn"_s, smallFloat<4, 3, 7, AllOnesIsNan>},
        {u"e4m3_float8"_s, smallFloat<4, 3, 7, AllOnesIsNan>},
        {u"float8_e4m3fnuz"_s, smallFloat<4, 3, 8, MinusZeroIsNan>},
        {u"float8_e5m2"_s, smallFloat<5, 2, 15, Ieee>},
        {u"e5m2_float8"_s, smallFloat<5, 2, 15, Ieee>},
        {u"float8_e5m2fnuz"_s, smallFloat<5, 2, 16, MinusZeroIsNan>},
        {u"float8_e8m0fnu"_s, powerOfTwo},
        {u"float16"_s, plain<qfloat16>},
        {u"bfloat16"_s, bfloat},
        {u"float32"_s, plain<float>},
        {u"float64"_s, plain<double>},
    };
    return kDecoders.value(scalar);
}

} // namespace

ElementFormat ElementFormat::of(const QString& dtype)
{
    static const QRegularExpression kLanes(u"x([1-9]\\d{0,4})$"_s);
    static const QRegularExpression kBits(u"(?:int|float)(\\d{1,3})(?:$|_)"_s);
    const QRegularExpressionMatch lanes = kLanes.match(dtype);
    const QString scalar = dtype.chopped(lanes.capturedLength());
    const auto bytes = static_cast<int>(elementBytes(scalar));
    return {scalar, std::max(lanes.captured(1).toInt(), 1),
            bytes ? 8 * bytes : kBits.match(scalar).captured(1).toInt()};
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
    const QString type = printable(elided(ValueType::of(tensor).text(), 200));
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
    const Decoder decode = decoderOf(format.scalar);
    if (!decode)
        throw Failure(u"elements of type \"%1\" cannot be decoded"_s.arg(printable(elided(tensor.dtype, 200))));
    // The last byte may be half used.
    std::size_t left = static_cast<std::size_t>(tensor.elementCount()) * format.lanes;
    std::vector<double> numbers;
    readBytes(tensor, progress, [&](std::string_view chunk) {
        numbers.resize(std::min(left, chunk.size() * 8 / format.bits));
        left -= numbers.size();
        for (std::size_t position = 0; position < numbers.size(); ++position)
            numbers[position] = decode(chunk.data(), position);
        take(numbers);
    });
}

} // namespace irscope
