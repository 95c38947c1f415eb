#pragma once

#include "model/analysis/function_links.h"
#include "model/analysis/name_path.h"

namespace irscope {

struct Snapshot;

/// A name that says which block the node at a position of an order belongs to.
struct BlockClue {
    Index position = 0;
    NamePath path;
};

// In both, `order` holds places of `links`, producers first, and the clues follow it.

/// From the scopes that importers leave in a node's span, location or name: "/layer1/layer1.0/conv1/Conv".
std::vector<BlockClue> cluesFromScopes(const Snapshot& snapshot, const FunctionLinks& links,
                                       std::span<const Index> order);
/// A weight names the first node that applies it to data, whatever has been done to the weight before.
std::vector<BlockClue> cluesFromWeights(const Graph& graph, const FunctionLinks& links, std::span<const Index> order);

} // namespace irscope
