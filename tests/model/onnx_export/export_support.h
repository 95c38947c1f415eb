#pragma once

#include "model/catalog/routes.h"
#include "model/formats/onnx/export/onnx_export.h"
#include "tests/support/onnx_judge.h"

namespace irscope::test {

inline ConversionOutput asOnnx(const DocumentPtr& document, const program::ShapeOverrides& overrides = {})
{
    Progress progress;
    return convert(onnxExport(), document, {}, builtInOperators(), progress, overrides).outputs.at(0);
}

} // namespace irscope::test
