#pragma once

#include "model/document/document.h"
#include "model/formats/mlir/module.h"

namespace irscope::mlir {

/// The text with long constants and strings elided, and each argument of a function on a line of its own.
Listing listText(const Module& module);

} // namespace irscope::mlir
