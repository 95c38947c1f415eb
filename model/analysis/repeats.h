#pragma once

#include "model/core/progress.h"
#include "model/graph/graph.h"

namespace irscope {

class OperatorRegistry;

/// Blocks that follow each other and are alike in operators, types, key attributes and wiring.
struct Repeat {
    /// Block after block, producers first. Nodes at the same place in their blocks correspond.
    std::vector<Index> nodes;
    Index blockSize = 1;

    Index count() const { return static_cast<Index>(nodes.size() / blockSize); }
    std::span<const Index> block(Index number) const { return Range{number * blockSize, blockSize}.of(nodes); }
    /// "12 × block of 31 nodes".
    QString title() const;
};

struct OrderedRepeats {
    std::vector<Index> order; ///< as orderInBlocks() gives it; each repeat is a stretch of it
    std::vector<Repeat> repeats;
};

/// The repeats of a function, in the order of its data flow. They share no node and hold no input, weight or
/// output. Collapsing any of them, or any of their blocks, to one node each makes no cycle.
std::vector<Repeat> findRepeats(const Graph& graph, Index function, const OperatorRegistry& operators,
                                Progress& progress);
OrderedRepeats findOrderedRepeats(const Graph& graph, Index function, const OperatorRegistry& operators,
                                  Progress& progress);

} // namespace irscope
