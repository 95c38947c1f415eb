#pragma once

#include "model/formats/tvm/json/graph_context.h"

namespace irscope {

/// Fills a Kernel from a TIR function, or from a bare statement or expression, whose parameters are
/// its free variables. What it writes to are outputs, and one node between stands for its loops.
void readKernel(GraphContext& context, Index function, Index record);

} // namespace irscope
