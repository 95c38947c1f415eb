#pragma once

#include "model/formats/onnx/onnx_document.h"

namespace irscope::onnx_format {

/// What breaks ONNX's rules in a model without damage: each node by its operator's signature, and then the whole by
/// libonnx's checker, if the model is no newer than that.
std::vector<Diagnostic> checkModel(const OnnxDocument& document, Progress& progress);

} // namespace irscope::onnx_format
