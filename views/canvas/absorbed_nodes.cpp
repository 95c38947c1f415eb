#include "views/canvas/absorbed_nodes.h"

#include "model/analysis/weights.h"

#include <algorithm>

namespace irscope {
namespace {

/// More edges than this could not be told apart where they leave one box.
constexpr std::size_t kMostAbsorbedPicks = 8;

} // namespace

AbsorbedNodes::AbsorbedNodes(const Snapshot& snapshot, bool absorbsWeights, const QList<Index>& exempt)
    : m_tuples(snapshot.graph.nodes.size(), kNone)
{
    const Graph& graph = snapshot.graph;
    const auto producerOf = [&](Index value) { return graph.values[value].producer; };
    if (absorbsWeights) {
        std::vector<bool> isWeight;
        for (const Node& node : graph.nodes)
            isWeight.push_back(node.isWeight && node.results.count == 1);
        m_weights = rearrangedWeights(graph, *snapshot.operators, isWeight);
    }
    const auto isOutput = [&](Index node) { return graph.nodes[node].kind == NodeKind::Output; };
    const auto isConstant = [&](const Operand& operand) {
        return operand.value == kNone || graph.nodes[producerOf(operand.value)].isWeight;
    };
    for (Index index = 0; index < graph.nodes.size(); ++index) {
        const Node& node = graph.nodes[index];
        const auto users = node.results.count == 1 ? graph.usersOf[node.results.first] : std::span<const Index>();
        const std::span<const Operand> operands = graph.operandsOf(node);
        if (node.isWeight || users.empty() || operands.empty() || operands[0].value == kNone) {
            release(index);
            continue;
        }
        if (weightOf(index) != kNone
            && (std::ranges::any_of(users, isOutput) || !std::ranges::all_of(operands.subspan(1), isConstant)))
            release(index);
        const Node& maker = graph.nodes[producerOf(operands[0].value)];
        if (node.kind == NodeKind::Structure && node.op == u"item" && maker.function == node.function
            && (maker.kind == NodeKind::Operator || maker.kind == NodeKind::Call) && maker.results.count == 1
            && graph.usersOf[operands[0].value].size() <= kMostAbsorbedPicks)
            m_tuples[index] = operands[0].value;
    }
    for (const Index node : exempt)
        release(node);
    // What rearranges a node that keeps its box would hide the edge from that box.
    std::vector<Index> kept;
    for (Index index = 0; index < m_weights.size(); ++index) {
        if (m_weights[index] == kNone && !graph.nodes[index].isWeight && graph.nodes[index].results.count == 1)
            kept.push_back(index);
    }
    while (!kept.empty()) {
        const Index value = graph.nodes[kept.back()].results.first;
        kept.pop_back();
        for (const Index user : graph.usersOf[value]) {
            if (std::exchange(m_weights[user], kNone) != kNone)
                kept.push_back(user);
        }
    }
}

void AbsorbedNodes::release(Index node)
{
    for (std::vector<Index>* list : {&m_tuples, &m_weights}) {
        if (node < list->size())
            (*list)[node] = kNone;
    }
}

Index pickedItem(const Graph& graph, const Node& pick)
{
    const AttributeValue* index = findAttribute(graph.attributesOf(pick), u"index");
    return index ? index->text().toUInt() : 0;
}

} // namespace irscope
