#pragma once

#include "model/document/conversion.h"

namespace irscope {

/// From any dialect that lifts to ONNX's opset 17.
const Conversion& onnxExport();

} // namespace irscope
