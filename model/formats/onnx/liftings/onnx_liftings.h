#pragma once

#include "model/registry/operator_registry.h"

namespace irscope::onnx_format {

inline const QString kLiftingColumn = u"onnx_lifting"_s; ///< program::Lifting, which takes an OnnxCall

void addOnnxLiftings(OperatorRegistry& registry);

} // namespace irscope::onnx_format
