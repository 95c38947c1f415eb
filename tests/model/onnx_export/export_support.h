#pragma once

#include "model/catalog/routes.h"
#include "model/formats/onnx/export/onnx_export.h"
#include "tests/support/onnx_judge.h"

namespace irscope::test {

inline ConversionOutput asOnnx(const DocumentPtr& document, const program::ShapeOverrides& overrides = {})
{
    return convertedTo("onnx", document, {}, overrides).outputs.at(0);
}

} // namespace irscope::test
