#pragma once

#include "model/core/progress.h"
#include "model/graph/graph.h"

#include <QHash>

namespace irscope::tbe {

/// One tensor of a graph, named by the node that computes it.
struct GraphTensor {
    Index node = kNone; ///< kNone for a dangling operand
    Index output = 0;
    const ValueType* type = nullptr;
};

/// A graph seen as tensors between operators: it looks through tuples and their items.
class Dataflow {
public:
    Dataflow(const Graph& graph, Progress& progress);

    const Graph& graph() const { return m_graph; }
    /// All nodes, producers first.
    const std::vector<Index>& order() const { return m_order; }
    /// The value's tensor, or the fields of a tuple.
    std::vector<GraphTensor> tensorsOf(Index value) const;
    std::vector<GraphTensor> outputsOf(Index node) const;
    /// In the whole graph. Being a function's result is a use.
    int useCount(const GraphTensor& tensor) const { return m_useCounts.value({tensor.node, tensor.output}); }

private:
    void sortNodes(Progress& progress);
    void resolveItem(const Node& item);
    GraphTensor tensorOf(Index value) const;
    const Node* literalTuple(Index value) const;

    const Graph& m_graph;
    std::vector<Index> m_order;
    QHash<Index, GraphTensor> m_items; ///< by value
    QHash<std::pair<Index, Index>, int> m_useCounts;
};

} // namespace irscope::tbe
