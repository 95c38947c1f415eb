#pragma once

#include "model/formats/mlir/module.h"
#include "model/graph/graph.h"

namespace irscope::mlir {

/// `notes` takes what is drawn without being understood, and what is missing.
Graph drawText(const Module& module, std::vector<Diagnostic>& notes, Progress& progress);

} // namespace irscope::mlir
