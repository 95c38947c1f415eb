#pragma once

#include "model/formats/tbe/kernel.h"

namespace irscope::tbe {

/// Whether the hash and the rest of the name follow from the content.
bool hasOwnName(const Kernel& kernel);

/// The verdict on hash and name first, then whatever else is wrong. A sound kernel has one Note.
std::vector<Diagnostic> checkKernel(const Kernel& kernel);

} // namespace irscope::tbe
