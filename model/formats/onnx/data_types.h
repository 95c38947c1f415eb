#pragma once

#include "model/core/dtype.h"

namespace irscope::onnx_format {

/// "float32" for the number of a TensorProto.DataType, and "type 99" for one that is not known. Empty for 0.
QString dataTypeName(std::int64_t number);
/// The number of a TensorProto.DataType, or 0 if ONNX has none for the dtype.
int dataTypeOf(DType dtype);

} // namespace irscope::onnx_format
