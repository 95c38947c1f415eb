#pragma once

#include "model/core/progress.h"
#include "model/graph/graph.h"

#include <QHash>

namespace irscope {

/// Collects a graph in any order. A node's parts may be set long after it was added, each once, so
/// a reader can add all nodes first and wire them afterwards.
class GraphBuilder {
public:
    /// Starting from a finished graph is for adding types to it.
    explicit GraphBuilder(Graph graph = {})
        : m_graph(std::move(graph))
    {
    }

    Index addFunction(Function function);
    /// Adds the node with that many untyped results, which are neighbours from `resultOf(node)` on.
    Index addNode(Node node, Index resultCount = 1);
    /// Equal types share one index.
    Index addType(ValueType type);
    Range addAttributes(std::vector<Attribute> attributes);
    /// Adds an Output node for the value.
    Index addOutput(Index function, Index value, const QString& name = {}, Index record = kNone);

    void setOperands(Index node, std::span<const Operand> operands);
    void setBodies(Index node, std::span<const Index> functions);

    Index resultOf(Index node, Index result = 0) const { return m_graph.nodes[node].results.first + result; }
    /// For reading and filling in what was added. References last until the next addition.
    Graph& graph() { return m_graph; }

    /// Gives ids, owners, users and captures. Without an entry, "main" or the first function is it.
    Graph finish(Progress& progress) &&;

private:
    void assignIds(Progress& progress);
    void indexNodes();
    void assignOwners();
    void indexCaptures(Progress& progress);
    void chooseEntry();

    Graph m_graph;
    QHash<QString, Index> m_typeByKey;
};

} // namespace irscope
