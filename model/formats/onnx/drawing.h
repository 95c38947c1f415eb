#pragma once

#include "model/formats/onnx/onnx_document.h"
#include "model/graph/graph.h"

namespace irscope::onnx_format {

Graph drawModel(const OnnxDocument& document, Progress& progress);

} // namespace irscope::onnx_format
