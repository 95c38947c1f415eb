#pragma once

#include "model/formats/tosa/module.h"

namespace irscope::tosa {

/// Streams the text, so that it is never in memory as a whole. Throws Failure.
void writeMlir(const Module& module, QIODevice& device, Progress& progress);
/// The same lines, with long constants, lists and strings elided.
Listing listMlir(const Module& module);

} // namespace irscope::tosa
