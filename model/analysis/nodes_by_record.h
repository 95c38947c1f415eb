#pragma once

#include "model/graph/graph.h"

namespace irscope {

/// For each record, the node that stands for it, or kNone.
inline std::vector<Index> nodesByRecord(const Graph& graph, Index recordCount)
{
    std::vector<Index> nodes(recordCount, kNone);
    for (Index node = 0; node < graph.nodes.size(); ++node) {
        const Index record = graph.nodes[node].record;
        if (record < recordCount && (nodes[record] == kNone || graph.nodes[nodes[record]].kind == NodeKind::Output))
            nodes[record] = node;
    }
    return nodes;
}

} // namespace irscope
