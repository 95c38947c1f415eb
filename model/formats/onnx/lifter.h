#pragma once

#include "model/document/document.h"
#include "model/program/program.h"

namespace irscope::onnx_format {

/// Takes an OnnxDocument. Throws Failure if its names do not resolve, or the overrides name what it does not have.
program::Program liftModel(const SourceDocument& document, const OperatorRegistry& operators,
                           const program::ShapeOverrides& overrides, Progress& progress);

} // namespace irscope::onnx_format
