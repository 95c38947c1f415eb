#pragma once

#include "model/core/failure.h"
#include "model/core/progress.h"
#include "model/formats/tvm/json/ir_view.h"

namespace irscope {

/// Warnings for what TVM's loader lets through although no pass could work with it: a reference to the
/// wrong kind of record, a call with the wrong number of arguments, an item that its tuple lacks.
std::vector<Diagnostic> programProblems(const IrView& view, Progress& progress);

} // namespace irscope
