#pragma once

#include "model/graph/graph.h"

// Each gives nodes of the node's own function, itself included, in ascending order.
namespace irscope {

/// The nodes at most `depth` edges away, along or against the arrows, and their weights. No path leads
/// through a weight.
std::vector<Index> neighbourhoodOf(const Graph& graph, Index node, Index depth);

/// All that feeds the node.
std::vector<Index> upstreamOf(const Graph& graph, Index node);

/// All that depends on the node.
std::vector<Index> downstreamOf(const Graph& graph, Index node);

} // namespace irscope
