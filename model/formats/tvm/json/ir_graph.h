#pragma once

#include "model/core/failure.h"
#include "model/core/progress.h"
#include "model/formats/tvm/json/ir_view.h"
#include "model/graph/graph.h"

namespace irscope {

/// The graph of whatever the root is: a module, a function, an expression, or a map or list of those.
Graph buildIrGraph(std::shared_ptr<const IrView> view, std::vector<Diagnostic>& notes, Progress& progress);

} // namespace irscope
