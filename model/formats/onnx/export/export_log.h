#pragma once

#include "model/document/conversion.h"
#include "model/formats/onnx/export/model_writer.h"

namespace irscope::onnx_export {

/// What each node of the source became. `mergedInto` is that of the LoweredProgram.
std::shared_ptr<const ChangeList> logOf(const LiftedSource& source, WrittenModel written,
                                        QHash<Index, Index> mergedInto);

} // namespace irscope::onnx_export
