#pragma once

#include "model/analysis/weights.h"
#include "model/graph/graph_builder.h"
#include "tests/support/json_documents.h"

namespace irscope::test {

using Shape = std::vector<std::int64_t>;
using Nodes = std::vector<Index>;

/// Writes a graph in which each node has one result, so that a node's index is also its value's.
class GraphSketch {
public:
    GraphSketch() { beginFunction(FunctionKind::Global); }

    Index beginFunction(FunctionKind kind, const QString& name = {})
    {
        return function = m_builder.addFunction({.name = name, .kind = kind});
    }

    Index add(NodeKind kind, const QString& op, const Nodes& feeders, const Shape& shape = {4},
              std::vector<Attribute> attributes = {})
    {
        const Index node = m_builder.addNode({.kind = kind,
                                              .function = function,
                                              .op = op,
                                              .attributes = m_builder.addAttributes(std::move(attributes))});
        m_builder.graph().values[node].type = m_builder.addType(ValueType::tensor(u"float32"_s, shape));
        connect(node, feeders);
        return node;
    }

    void connect(Index node, const Nodes& feeders)
    {
        std::vector<Operand> operands;
        for (const Index feeder : feeders)
            operands.push_back({feeder});
        m_builder.setOperands(node, operands);
    }

    Index input(const Shape& shape = {4}) { return add(NodeKind::Input, {}, {}, shape); }
    Index constant(const Shape& shape = {4}) { return add(NodeKind::Constant, {}, {}, shape); }
    Index output(Index feeder) { return add(NodeKind::Output, {}, {feeder}); }
    Index op(const char* name, const Nodes& feeders, const Shape& shape = {4}, std::vector<Attribute> attributes = {})
    {
        return add(NodeKind::Operator, QString::fromLatin1(name), feeders, shape, std::move(attributes));
    }
    Index holder(NodeKind kind, const Nodes& bodies, const Nodes& feeders)
    {
        const Index node = add(kind, u"holder"_s, feeders);
        m_builder.setBodies(node, bodies);
        return node;
    }

    Graph finish()
    {
        Progress progress;
        Graph graph = std::move(m_builder).finish(progress);
        markWeights(graph, builtInOperators());
        return graph;
    }

    Index function = 0; ///< where new nodes go

private:
    GraphBuilder m_builder;
};

inline Graph graphOfFile(const QString& path)
{
    Graph graph = drawn(openWithCompanions(path));
    markWeights(graph, builtInOperators());
    return graph;
}

inline Graph corpusGraph(const QString& name)
{
    return graphOfFile(sharedPath(u"corpus/"_s + name));
}

} // namespace irscope::test
