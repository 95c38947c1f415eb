#include "model/formats/tbe/dataflow.h"

#include "model/core/text.h"

namespace irscope::tbe {
namespace {

bool isStructure(const Node& node, QLatin1StringView word)
{
    return node.kind == NodeKind::Structure && node.op == word;
}

} // namespace

Dataflow::Dataflow(const Graph& graph, Progress& progress)
    : m_graph(graph)
{
    sortNodes(progress);
    for (const Index index : m_order) {
        progress.poll();
        const Node& node = graph.nodes[index];
        if (isStructure(node, "item"_L1))
            resolveItem(node);
        if (node.results.count == 1 && m_items.contains(node.results.first))
            continue;
        for (const Operand& operand : graph.operandsOf(node)) {
            // A literal tuple has already counted as the user of its fields.
            if (literalTuple(operand.value))
                continue;
            for (const GraphTensor& tensor : tensorsOf(operand.value))
                ++m_useCounts[{tensor.node, tensor.output}];
        }
    }
}

void Dataflow::sortNodes(Progress& progress)
{
    std::vector<bool> isSeen(m_graph.nodes.size());
    std::vector<std::pair<Index, Index>> path; // a node, and its next operand
    const auto enter = [&](Index node) {
        if (!isSeen[node])
            path.emplace_back(node, 0);
        isSeen[node] = true;
    };
    for (Index root = 0; root < m_graph.nodes.size(); ++root) {
        for (enter(root); !path.empty();) {
            progress.poll();
            const Index node = path.back().first;
            const auto operands = m_graph.operandsOf(m_graph.nodes[node]);
            if (path.back().second == operands.size()) {
                m_order.push_back(node);
                path.pop_back();
            } else if (const Index value = operands[path.back().second++].value; value != kNone) {
                enter(m_graph.values[value].producer);
            }
        }
    }
}

void Dataflow::resolveItem(const Node& item)
{
    const AttributeValue* index = findAttribute(m_graph.attributesOf(item), u"index");
    const Index position = index ? parseNumber<Index>(index->text().toStdString()).value_or(kNone) : kNone;
    const Index tuple = item.operands.count == 1 ? m_graph.operands[item.operands.first].value : kNone;
    if (position == kNone || tuple == kNone || item.results.count != 1 || m_items.contains(tuple))
        return;
    if (const Node* literal = literalTuple(tuple)) {
        if (position < literal->operands.count)
            m_items.insert(item.results.first, tensorOf(m_graph.operandsOf(*literal)[position].value));
    } else {
        m_items.insert(item.results.first,
                       {m_graph.values[tuple].producer, position, m_graph.typeOf(m_graph.mainValue(item))});
    }
}

const Node* Dataflow::literalTuple(Index value) const
{
    const Node* producer = value == kNone ? nullptr : &m_graph.nodes[m_graph.values[value].producer];
    return producer && isStructure(*producer, "tuple"_L1) ? producer : nullptr;
}

GraphTensor Dataflow::tensorOf(Index value) const
{
    if (value == kNone)
        return {};
    const Value& own = m_graph.values[value];
    return m_items.value(value,
                         {own.producer, value - m_graph.nodes[own.producer].results.first, m_graph.typeOf(&own)});
}

std::vector<GraphTensor> Dataflow::tensorsOf(Index value) const
{
    std::vector<GraphTensor> tensors;
    if (const Node* tuple = literalTuple(value)) {
        for (const Operand& field : m_graph.operandsOf(*tuple))
            tensors.push_back(tensorOf(field.value));
        return tensors;
    }
    const GraphTensor whole = tensorOf(value);
    if (!whole.type || whole.type->kind != ValueType::Kind::Tuple || m_items.contains(value))
        return {whole};
    for (const Index field : whole.type->fields)
        tensors.push_back(
            {whole.node, static_cast<Index>(tensors.size()), field == kNone ? nullptr : &m_graph.types[field]});
    return tensors;
}

std::vector<GraphTensor> Dataflow::outputsOf(Index node) const
{
    const Range results = m_graph.nodes[node].results;
    if (results.count == 1)
        return tensorsOf(results.first);
    std::vector<GraphTensor> outputs;
    for (Index result = 0; result < results.count; ++result)
        outputs.push_back(tensorOf(results.first + result));
    return outputs;
}

} // namespace irscope::tbe
