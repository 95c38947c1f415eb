#pragma once

#include "model/analysis/accelerator.h"

namespace irscope {

/// "`lead` 70 of 71 operators, in 1 region", and then what stays on the host and why.
void printPlacement(const QString& lead, const DevicePlacement& placement);

} // namespace irscope
