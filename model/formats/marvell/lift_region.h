#pragma once

#include "model/document/document.h"
#include "model/program/program.h"

namespace irscope {

/// For a RegionDocument that is a nodes file or a backend file. A layer is the Relay operators that it was made from.
/// Throws Failure if the graph is damaged, or if any shape is set.
program::Program liftMarvellRegion(const SourceDocument& document, const OperatorRegistry& operators,
                                   const program::ShapeOverrides& overrides, Progress& progress);

} // namespace irscope
