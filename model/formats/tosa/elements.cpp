#include "model/formats/tosa/elements.h"

#include "model/core/failure.h"
#include "model/core/text.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace irscope::tosa {
namespace {

using enum Element::Kind;

constexpr std::array<Element, 20> kElements{{
    {"FP32", "float32", "f32", Float, 32, {8, 23}},
    {"INT8", "int8", "i8", Signed, 8},
    {"INT32", "int32", "i32", Signed, 32},
    {"SHAPE", "int64", "index", Shape, 64},
    {"BOOL", "bool", "i1", Bool, 8},
    {"INT4", "int4", "i4", Signed, 4},
    {"INT16", "int16", "i16", Signed, 16},
    {"INT48", "int48", "i48", Signed, 48},
    {"INT64", "int64", "i64", Signed, 64},
    {"UINT8", "uint8", "ui8", Unsigned, 8},
    {"UINT16", "uint16", "ui16", Unsigned, 16},
    {"FP16", "float16", "f16", Float, 16, {5, 10}},
    {"BF16", "bfloat16", "bf16", Float, 16, {8, 7}},
    {"FP8E4M3", "float8_e4m3fn", "f8E4M3FN", Float, 8, kFloat8E4M3},
    {"FP8E5M2", "float8_e5m2", "f8E5M2", Float, 8, kFloat8E5M2},
    {"FP6E2M3", "float6_e2m3fn", "f6E2M3FN", Opaque, 6},
    {"FP6E3M2", "float6_e3m2fn", "f6E3M2FN", Opaque, 6},
    {"FP4E2M1", "float4_e2m1fn", "f4E2M1FN", Opaque, 4},
    {"FP8UE8M0", "float8_e8m0fnu", "f8E8M0FNU", Opaque, 8},
    {"MXINT8", "mxint8", "!tosa.mxint8", Opaque, 8},
}};

template <typename Number, typename... Format>
std::string charsOf(Number number, Format... format)
{
    std::array<char, 40> buffer{};
    return {buffer.data(), std::to_chars(buffer.data(), buffer.data() + buffer.size(), number, format...).ptr};
}

} // namespace

std::int64_t Element::highest() const
{
    if (kind == Bool)
        return 1;
    return static_cast<std::int64_t>(~std::uint64_t{0} >> (64 - bits + (kind == Unsigned ? 0 : 1)));
}

std::int64_t Element::lowest() const
{
    return kind == Bool || kind == Unsigned ? 0 : -highest() - 1;
}

const Element* findElement(std::string_view name)
{
    const auto* found = std::ranges::find(kElements, name, &Element::name);
    return found == kElements.end() ? nullptr : found;
}

const Element& elementNamed(std::string_view name)
{
    const Element* element = findElement(name);
    if (!element)
        throw Failure(u"there is no element type \"%1\""_s.arg(printable(name)));
    return *element;
}

Scalar Scalar::read(const Element& element, std::string_view bytes, std::size_t position)
{
    const std::size_t firstBit = position * element.bits;
    std::uint64_t raw = 0;
    for (int byte = (element.bits + 7) / 8; byte-- > 0;)
        raw = raw << 8 | static_cast<unsigned char>(bytes[firstBit / 8 + byte]);
    if (element.kind == Bool)
        return {&element, raw != 0};
    if (element.kind != Signed)
        return {&element, static_cast<std::int64_t>(raw)};
    const int unused = 64 - element.bits;
    return {&element, static_cast<std::int64_t>(raw >> firstBit % 8 << unused) >> unused};
}

Scalar Scalar::rounded(const Element& element, Scalar float32)
{
    if (&element == float32.element)
        return float32;
    const int mantissaBits = element.format.mantissaBits;
    const int bias = (1 << (element.format.exponentBits - 1)) - 1;
    const std::int64_t infinity = std::int64_t{2 * bias + 1} << mantissaBits;
    const double size = std::fabs(float32.toFloat());
    std::int64_t bits = std::isnan(size) ? infinity | 1 << (mantissaBits - 1) : infinity;
    if (std::isfinite(size)) {
        const int exponent = std::max(std::ilogb(size), 1 - bias);
        const std::int64_t steps = std::llrint(std::ldexp(size, mantissaBits - exponent));
        bits = std::min(infinity, (std::int64_t{exponent + bias - 1} << mantissaBits) + steps);
    }
    return {&element, bits | float32.content >> 31 << (element.bits - 1)};
}

float Scalar::toFloat() const
{
    return element->format.valueOf(static_cast<std::uint32_t>(content));
}

std::string Scalar::literal() const
{
    if (element->kind == Bool)
        return content ? "true" : "false";
    if (!element->isFloat())
        return charsOf(content);
    const float value = toFloat();
    if (!std::isfinite(value))
        return "0x" + QByteArray::number(static_cast<qint64>(content), 16).toUpper().toStdString();
    // MLIR reads a double and then narrows it, which for a few floats differs from reading a float.
    std::string text = charsOf(value);
    if (static_cast<float>(parseNumber<double>(text).value_or(0)) != value)
        text = charsOf(static_cast<double>(value));
    if (text.find('.') == std::string::npos)
        text.insert(std::min(text.find('e'), text.size()), ".0");
    return text;
}

std::int64_t Type::elementCount() const
{
    return isRanked ? Tensor{.shape = shape}.elementCount() : -1;
}

std::string Type::text() const
{
    if (isShape())
        return "!tosa.shape<" + charsOf(elementCount()) + '>';
    std::string text = isRanked ? "tensor<" : "tensor<*x";
    for (const std::int64_t extent : shape)
        text.append(extent < 0 ? "?" : charsOf(extent)).push_back('x');
    return text.append(element ? element->mlir : "?") + '>';
}

std::shared_ptr<const Tensor> makeTensor(const Type& type, std::string_view bytes, std::shared_ptr<const void> owner)
{
    return std::make_shared<const Tensor>(Tensor{.dtype = qt(type.element->dtype),
                                                 .shape = type.shape,
                                                 .stored = bytes,
                                                 .owner = std::move(owner),
                                                 .byteCount = bytes.size()});
}

std::shared_ptr<const Tensor> makeTensor(const Type& type, const std::vector<std::int64_t>& contents)
{
    const auto width = static_cast<std::size_t>(type.element->bits);
    const auto bytes = std::make_shared<std::string>((contents.size() * width + 7) / 8, '\0');
    for (std::size_t bit = 0; bit < contents.size() * width; bit += 4) {
        const auto nibble = static_cast<int>(contents[bit / width] >> bit % width & 15);
        (*bytes)[bit / 8] = static_cast<char>((*bytes)[bit / 8] | nibble << bit % 8);
    }
    return makeTensor(type, *bytes, bytes);
}

} // namespace irscope::tosa
