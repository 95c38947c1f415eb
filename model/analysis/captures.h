#pragma once

#include "model/graph/graph.h"

namespace irscope {

/// All the outer values that a function, or one inside it, uses, in order. Graph::capturesOf leaves out those that only
/// pass through it from further outside, so this walks the functions inside.
std::vector<Index> allCapturesOf(const Graph& graph, Index function);

} // namespace irscope
