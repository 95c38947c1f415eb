#pragma once

#include "model/document/conversion.h"

namespace irscope {

/// Turns a TOSA file into the MLIR module that Arm's BuildMlirFromTosaFile makes of it.
const Conversion& tosaImport();

} // namespace irscope
