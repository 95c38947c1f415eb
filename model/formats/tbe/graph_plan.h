#pragma once

#include "model/formats/tbe/node_plan.h"

namespace irscope {
class OperatorRegistry;
}

namespace irscope::tbe {

/// By node. A node's formats depend on its neighbours, so the whole graph is planned at once.
using GraphPlan = std::vector<NodePlan>;

/// With dtypes and formats as in the graph.
GraphPlan planGraph(const Dataflow& flow, const OperatorRegistry& operators, Progress& progress);
/// Gives float tensors the dtypes and formats that are typical on an Ascend device.
void applyAscendPreset(GraphPlan& plans, const Dataflow& flow, Progress& progress);

/// The output that an input comes from, or null if no kernel computes it.
const PlannedTensor* producedAs(const GraphPlan& plans, const PlannedTensor& input);

} // namespace irscope::tbe
