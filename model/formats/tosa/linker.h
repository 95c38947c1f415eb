#pragma once

#include "model/formats/tosa/decoder.h"

namespace irscope::tosa {

/// Resolves every name, nests the blocks and sorts their operators. What cannot be resolved is
/// reported and left as kNone, so that the rest can still be drawn.
TosaProgram link(const WireTree& tree, const Version& version, Decoder& decoder, Problems& problems,
                 Progress& progress);

} // namespace irscope::tosa
