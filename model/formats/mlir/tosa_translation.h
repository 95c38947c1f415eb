#pragma once

#include "model/formats/mlir/module.h"
#include "model/formats/tosa/tosa_program.h"

namespace irscope::mlir {

/// The entry function in TOSA's operators, with its calls inlined. What is not TOSA, or is ill formed, says so as its
/// obstacle. Throws Failure for a text with errors, or one without such a function.
tosa::TosaProgram translateEntry(const Module& module, Progress& progress);

/// What is wrong with the TOSA operations of all functions. The module must have no errors.
std::vector<Diagnostic> checkTosa(const Module& module, Progress& progress);

} // namespace irscope::mlir
