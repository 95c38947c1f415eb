#pragma once

#include "model/document/conversion.h"
#include "model/formats/tvm/json/ir_document.h"
#include "model/formats/tvm/upgrade/origin.h"

namespace irscope::upgrade::ffi {

/// Relax or TIR of either layout as a file that TVM 0.26 loads and that computes the same, or else Failure. The output
/// is `source` itself if that needs no change, and otherwise its changes are StepChanges.
ConversionResult upgradeToLatest(const std::shared_ptr<const IrDocument>& source, const Origin& origin,
                                 Progress& progress);

} // namespace irscope::upgrade::ffi
