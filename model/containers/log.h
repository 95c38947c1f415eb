#pragma once

#include "model/containers/collection.h"

namespace irscope::containers {

/// The dumps of Relay and MLIR in a compiler's output. Null if the source is no log, such as one clean dump.
/// Throws NoModule for a log that has none.
CollectionPtr listLog(const SourcePtr& source, const Readers& readers, Progress& progress, const Limits& limits);

} // namespace irscope::containers
