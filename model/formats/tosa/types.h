#pragma once

#include "model/program/array.h"
#include "model/program/errors.h"

#include <string>

namespace irscope::tosa {

using program::Dim;
using program::Ints;
using program::Shape;
using program::Type;

/// From a value of TOSA's DType, such as FP32. Unknown for a name that is no type.
DType dtypeNamed(QAnyStringView name);
/// "FP32"
QString tosaName(DType dtype);
/// "f32"
std::string_view mlirName(DType dtype);
/// The formats that come with a scale for each block. No file at hand confirms how they are packed.
bool isBlockScaled(DType dtype);
/// The 8- or 16-bit integer of the other signedness, and any other dtype as it is.
DType withSignedness(DType dtype, bool isSigned);

/// 0.x stores PAD's value and CLAMP's bounds in 32 bits. This is what they mean for a tensor of the dtype.
double nearestIn(DType dtype, double number);
/// A 0.x convolution has no acc_type, and accumulates in its result's type.
DType impliedAccumulator(DType input, DType result);

/// A shape value is a list of indices.
inline bool isShape(const Type& type)
{
    return type.dtype == DType::ShapeIndex;
}

/// What holds a shape's elements, and any other dtype as it is.
inline DType storageOf(DType dtype)
{
    return dtype == DType::ShapeIndex ? DType::Int64 : dtype;
}

/// A file writes an unknown extent as -1.
Shape shapeFrom(const Ints& extents);
Ints extentsOf(const Shape& shape);
/// -1 if unknown or too large.
std::int64_t elementCount(const Type& type);

/// "tensor<?x3xf32>", "!tosa.shape<4>".
std::string mlirText(const Type& type);
/// Text that MLIR reads back as the same bits.
std::string mlirLiteral(DType dtype, std::uint64_t bits);

/// `owner` keeps `bytes` alive.
std::shared_ptr<const Tensor> makeTensor(const Type& type, std::string_view bytes, std::shared_ptr<const void> owner);
std::shared_ptr<const Tensor> makeTensor(const Type& type, const Ints& numbers);

inline QString qt(std::string_view ascii)
{
    return QString::fromLatin1(ascii.data(), static_cast<qsizetype>(ascii.size()));
}

} // namespace irscope::tosa
