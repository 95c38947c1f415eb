#pragma once

#include "model/document/conversion.h"
#include "model/formats/tvm/json/ir_document.h"
#include "model/formats/tvm/upgrade/origin.h"

namespace irscope::upgrade {

/// A file that `target` loads and that computes the same, or else Failure. The output is `source` itself if
/// that needs no change. The origin and the target must lie on the chain, in this order.
ConversionResult upgradeCompletely(const std::shared_ptr<const IrDocument>& source, const Origin& origin,
                                   Release target, Progress& progress);

} // namespace irscope::upgrade
