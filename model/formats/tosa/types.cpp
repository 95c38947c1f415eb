#include "model/formats/tosa/types.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace irscope::tosa {
namespace {

struct DTypeSpelling {
    DType dtype;
    QLatin1StringView tosa;
    std::string_view mlir;
};

constexpr std::array<DTypeSpelling, 21> kDTypeSpellings{{
    {DType::Float32, "FP32"_L1, "f32"},
    {DType::Int8, "INT8"_L1, "i8"},
    {DType::Int32, "INT32"_L1, "i32"},
    {DType::ShapeIndex, "SHAPE"_L1, "index"},
    {DType::Bool, "BOOL"_L1, "i1"},
    {DType::Int4, "INT4"_L1, "i4"},
    {DType::Int16, "INT16"_L1, "i16"},
    {DType::Int48, "INT48"_L1, "i48"},
    {DType::Int64, "INT64"_L1, "i64"},
    {DType::UInt8, "UINT8"_L1, "ui8"},
    {DType::UInt16, "UINT16"_L1, "ui16"},
    {DType::Float16, "FP16"_L1, "f16"},
    {DType::BFloat16, "BF16"_L1, "bf16"},
    {DType::Float8E4M3Fn, "FP8E4M3"_L1, "f8E4M3FN"},
    {DType::Float8E5M2, "FP8E5M2"_L1, "f8E5M2"},
    {DType::Float6E2M3Fn, "FP6E2M3"_L1, "f6E2M3FN"},
    {DType::Float6E3M2Fn, "FP6E3M2"_L1, "f6E3M2FN"},
    {DType::Float4E2M1Fn, "FP4E2M1"_L1, "f4E2M1FN"},
    {DType::Float8E8M0Fnu, "FP8UE8M0"_L1, "f8E8M0FNU"},
    {DType::MxInt8, "MXINT8"_L1, "!tosa.mxint8"},
    {DType::Unknown, "UNKNOWN"_L1, "?"},
}};

template <typename Matches>
const DTypeSpelling& findSpelling(const Matches& matches)
{
    return *std::find_if(kDTypeSpellings.begin(), kDTypeSpellings.end() - 1, matches);
}

template <typename Number>
std::string charsOf(Number number)
{
    std::array<char, 40> buffer{};
    return {buffer.data(), std::to_chars(buffer.data(), buffer.data() + buffer.size(), number).ptr};
}

} // namespace

DType dtypeNamed(QAnyStringView name)
{
    return findSpelling([&](const DTypeSpelling& it) { return name == it.tosa; }).dtype;
}

QString tosaName(DType dtype)
{
    return findSpelling([&](const DTypeSpelling& it) { return it.dtype == dtype; }).tosa;
}

std::string_view mlirName(DType dtype)
{
    return findSpelling([&](const DTypeSpelling& it) { return it.dtype == dtype; }).mlir;
}

bool isBlockScaled(DType dtype)
{
    return dtype == DType::Float6E2M3Fn || dtype == DType::Float6E3M2Fn || dtype == DType::Float4E2M1Fn
           || dtype == DType::Float8E8M0Fnu || dtype == DType::MxInt8;
}

DType withSignedness(DType dtype, bool isSigned)
{
    if (dtype == DType::Int8 || dtype == DType::UInt8)
        return isSigned ? DType::Int8 : DType::UInt8;
    if (dtype == DType::Int16 || dtype == DType::UInt16)
        return isSigned ? DType::Int16 : DType::UInt16;
    return dtype;
}

double nearestIn(DType dtype, double number)
{
    if (dtype.isFloat())
        return dtype.rounded(number);
    return dtype == DType::Bool ? number != 0
                                : std::clamp(number, static_cast<double>(dtype.minimum()), dtype.largest());
}

DType impliedAccumulator(DType input, DType result)
{
    if (input.isFloat())
        return input == DType::Float16 && result == input ? input : DType::Float32;
    return input.bits() == 16 ? DType::Int48 : DType::Int32;
}

Shape shapeFrom(const Ints& extents)
{
    Shape shape = program::shapeOf(extents);
    std::ranges::replace(shape, Dim(-1), Dim::unknown());
    return shape;
}

Ints extentsOf(const Shape& shape)
{
    Ints extents(shape.size());
    std::ranges::transform(shape, extents.begin(), [](const Dim& extent) { return extent.number().value_or(-1); });
    return extents;
}

std::int64_t elementCount(const Type& type)
{
    return type.isRanked ? Tensor{.shape = extentsOf(type.shape)}.elementCount() : -1;
}

std::string mlirText(const Type& type)
{
    if (isShape(type))
        return "!tosa.shape<" + charsOf(elementCount(type)) + '>';
    std::string text = type.isRanked ? "tensor<" : "tensor<*x";
    for (const Dim& extent : type.shape)
        text.append(extent.isStatic() ? charsOf(extent.number().value_or(0)) : "?").push_back('x');
    return text.append(mlirName(type.dtype)) + '>';
}

std::string mlirLiteral(DType dtype, std::uint64_t bits)
{
    if (dtype == DType::Bool)
        return bits ? "true" : "false";
    if (!dtype.isFloat())
        return charsOf(dtype.integerOf(bits));
    const auto value = static_cast<float>(dtype.realOf(bits));
    if (!std::isfinite(value))
        return "0x" + QByteArray::number(static_cast<qint64>(bits), 16).toUpper().toStdString();
    // MLIR reads a double and then narrows it, which for a few floats differs from reading a float.
    std::string text = charsOf(value);
    if (static_cast<float>(parseNumber<double>(text).value_or(0)) != value)
        text = charsOf(static_cast<double>(value));
    if (text.find('.') == std::string::npos)
        text.insert(std::min(text.find('e'), text.size()), ".0");
    return text;
}

std::shared_ptr<const Tensor> makeTensor(const Type& type, std::string_view bytes, std::shared_ptr<const void> owner)
{
    return std::make_shared<const Tensor>(Tensor{.dtype = storageOf(type.dtype).name(),
                                                 .shape = extentsOf(type.shape),
                                                 .stored = bytes,
                                                 .owner = std::move(owner),
                                                 .byteCount = bytes.size()});
}

std::shared_ptr<const Tensor> makeTensor(const Type& type, const Ints& numbers)
{
    return std::make_shared<const Tensor>(
        program::Array::ofIntegers(storageOf(type.dtype), extentsOf(type.shape), numbers).toTensor());
}

} // namespace irscope::tosa
