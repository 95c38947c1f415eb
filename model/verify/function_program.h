#pragma once

#include "model/graph/graph.h"
#include "model/program/program.h"

namespace irscope {

/// The program whose entry is what the first call of the graph's function was inlined as. Throws Failure if the entry
/// function does not call it.
program::Program programOfFunction(program::Program whole, const Graph& graph, Index function);

} // namespace irscope
