#pragma once

#include "model/core/failure.h"
#include "model/core/progress.h"
#include "model/graph/graph.h"

namespace irscope {

/// A note for each weight that holds NaN. Reads every float weight whole, so it is no part of opening a file.
std::vector<Diagnostic> weightsWithNan(const Graph& graph, Progress& progress);

} // namespace irscope
