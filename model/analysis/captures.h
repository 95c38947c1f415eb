#pragma once

#include "model/graph/graph.h"

namespace irscope {

/// All the outer values that a function, or one inside it, uses, in order. It walks those functions.
std::vector<Index> allCapturesOf(const Graph& graph, Index function);

} // namespace irscope
