#pragma once

#include "model/core/failure.h"
#include "model/core/progress.h"
#include "model/formats/tvm/json/ir_view.h"

namespace irscope {

/// Judges a file by the release that it names. Where no schema describes that exactly, errors are only
/// what no build of that time could have written, or what no release can load.
std::vector<Diagnostic> problemsByStamp(const IrView& view, Progress& progress);

} // namespace irscope
