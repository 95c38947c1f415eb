#pragma once

#include "model/graph/graph.h"

namespace irscope {

/// Which nodes of one function feed which. A node also uses what its bodies capture. The nodes are numbered by
/// their place in Graph::nodesOf, so the cost does not depend on the rest of the graph.
struct FunctionLinks {
    std::span<const Index> nodes; ///< the graph's index for each place
    IndexLists feeders;           ///< in operand order, once a use
    IndexLists users;

    FunctionLinks(const Graph& graph, Index function);

    Index size() const { return static_cast<Index>(nodes.size()); }
    /// kNone for a node of another function.
    Index placeOf(Index node) const;
};

} // namespace irscope
