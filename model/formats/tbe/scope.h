#pragma once

#include "model/formats/tbe/graph_plan.h"

namespace irscope::tbe {

/// The nodes of one kernel, producers first.
using Scope = std::vector<Index>;

/// Inputs, constants, tuples and their items among the ids are passed over, and a fused group stands
/// for its operators. Throws Failure for an unknown id, a node without a kernel, and a scope that
/// is disconnected or that a path leaves and re-enters.
Scope scopeOf(const QStringList& ids, const Dataflow& flow, const GraphPlan& plans, Progress& progress);

/// Whether the scope is a chain of the kind that real files have.
bool isUsualScope(const Scope& scope, const GraphPlan& plans);

/// Throws Failure if two nodes disagree on the axes of a tensor between them.
std::vector<NodeRequest> requestsOf(const Scope& scope, const Graph& graph, const GraphPlan& plans);

/// "reshape has no kernel: it leaves the data as it is".
QString noKernelText(const Node& node, const NodePlan& plan);

} // namespace irscope::tbe
