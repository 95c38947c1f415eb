#pragma once

#include "model/core/failure.h"
#include "model/core/progress.h"
#include "model/formats/tvm/json/ir_view.h"

namespace irscope {

/// Errors for what no build of TVM wrote, whatever the file's stamp: a lost field, a garbled value, a reference to
/// nothing or to the wrong kind of record. A fork's types and operators are no damage.
std::vector<Diagnostic> damageIn(const IrView& view, Progress& progress);

} // namespace irscope
