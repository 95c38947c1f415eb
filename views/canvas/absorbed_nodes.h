#pragma once

#include "model/analysis/snapshot.h"

namespace irscope {

/// The nodes that a compact drawing gives no box: picks from an operator's tuple, which become part of the edge, and
/// what only transposes or reshapes a weight, which goes into the layer that uses it.
class AbsorbedNodes {
public:
    /// Absorbs nothing.
    AbsorbedNodes() = default;
    /// The `exempt` nodes keep their boxes.
    AbsorbedNodes(const Snapshot& snapshot, bool absorbsWeights, const QList<Index>& exempt = {});

    /// The tuple that the node picks from; kNone unless it is absorbed as a pick.
    Index tupleOf(Index node) const { return node < m_tuples.size() ? m_tuples[node] : kNone; }
    /// The weight that the node rearranges; kNone unless it is absorbed for that.
    Index weightOf(Index node) const { return node < m_weights.size() ? m_weights[node] : kNone; }
    bool contains(Index node) const { return tupleOf(node) != kNone || weightOf(node) != kNone; }
    /// Gives the node its box back.
    void release(Index node);

private:
    std::vector<Index> m_tuples;
    std::vector<Index> m_weights;
};

/// Which item a pick takes, or 0.
Index pickedItem(const Graph& graph, const Node& pick);

} // namespace irscope
