#pragma once

#include "model/document/conversion.h"

namespace irscope {

/// Relay and TOSA nodes as MindSpore TBE kernels. An output's changes list the nodes that it computes.
const Conversion& tbeExport();

} // namespace irscope
