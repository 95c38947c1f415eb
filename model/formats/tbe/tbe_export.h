#pragma once

#include "model/document/conversion.h"

namespace irscope {

/// Relay and TOSA nodes as MindSpore TBE kernels. An output's changes list the nodes that it computes. Opaque
/// operations are among the nodes that it lists as having no kernel.
const Conversion& tbeExport();

} // namespace irscope
