#pragma once

#include "model/analysis/snapshot.h"
#include "model/diff/graph_diff.h"

namespace irscope::diff {

/// Adds a difference to each function whose matched inputs or outputs stand in another order. Only for a function that
/// the file does not call, since a call shows that as wiring, and for dialects in which the order is a signature.
GraphDiff withSignatureOrder(GraphDiff found, const Snapshot& before, const Snapshot& after);

} // namespace irscope::diff
