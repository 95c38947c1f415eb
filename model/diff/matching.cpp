#include "model/diff/matching.h"

#include <algorithm>

namespace irscope::diff {
namespace {

constexpr std::int64_t kBudgetPerOperand = 16;
constexpr std::int64_t kLeastBudget = 1'000'000;
constexpr std::size_t kAlwaysSearched = 64;

} // namespace

Matching::Matching(const Outline& before, const Outline& after)
    : m_outlines{&before, &after}
    , m_searchBudget(kLeastBudget)
{
    for (const int side : {0, 1}) {
        const Graph& graph = outline(side).graph();
        m_partners[side].assign(graph.nodes.size(), kNone);
        m_functionPartners[side].assign(graph.functions.size(), kNone);
        m_lastSearch[side].resize(graph.nodes.size());
        m_searchBudget += kBudgetPerOperand * std::ssize(graph.operands);
    }
}

bool Matching::isWeight(int side, Index node) const
{
    const Index other = partner(side, node);
    return (node != kNone && outline(side).isFolded(node)) || (other != kNone && outline(1 - side).isFolded(other));
}

void Matching::pair(Pair nodes)
{
    m_partners[0][nodes[0]] = nodes[1];
    m_partners[1][nodes[1]] = nodes[0];
}

void Matching::unpair(Index before)
{
    m_partners[1][std::exchange(m_partners[0][before], kNone)] = kNone;
}

void Matching::pairFunctions(Pair functions)
{
    m_functionPartners[0][functions[0]] = functions[1];
    m_functionPartners[1][functions[1]] = functions[0];
}

bool Matching::areSameOperand(Pair values) const
{
    if (values[0] == kNone || values[1] == kNone)
        return values[0] == values[1];
    const Pair producers{outline(0).producer(values[0]), outline(1).producer(values[1])};
    if (partner(0, producers[0]) == producers[1])
        return outline(0).resultNumber(values[0]) == outline(1).resultNumber(values[1]);
    const auto isPassed = [&](int side) { return isFree(side, producers[side]) && !isWeight(side, producers[side]); };
    if (isWeight(0, producers[0]) && isWeight(1, producers[1]))
        return outline(0).node(producers[0]).kind == NodeKind::Constant
               || outline(1).node(producers[1]).kind == NodeKind::Constant
               || (outline(0).graph().values[values[0]].tensor && outline(1).graph().values[values[1]].tensor);
    if (!isPassed(0) && !isPassed(1))
        return false;
    if (isPassed(0) && isPassed(1) && !outline(0).node(producers[0]).operands.count
        && !outline(1).node(producers[1]).operands.count)
        return true;
    std::vector<Hash> before = originsOf(0, values[0]);
    std::ranges::sort(before);
    return std::ranges::any_of(originsOf(1, values[1]),
                               [&](Hash origin) { return std::ranges::binary_search(before, origin); });
}

bool Matching::isChanged(Index before) const
{
    return outline(0).label(before)[Exact] != outline(1).label(partner(0, before))[Exact]
           || rewiredSlot(before) != kNone;
}

Index Matching::rewiredSlot(Index before) const
{
    const Index after = partner(0, before);
    const auto sources = outline(0).sources(before);
    const auto otherSources = outline(1).sources(after);
    for (Index slot = 0; slot < std::min(sources.size(), otherSources.size()); ++slot) {
        if ((sources[slot] != kNone || otherSources[slot] != kNone)
            && !areSameOperand({outline(0).value(before, slot), outline(1).value(after, slot)}))
            return slot;
    }
    return kNone;
}

std::vector<Hash> Matching::originsOf(int side, Index value) const
{
    const Outline& graph = outline(side);
    std::vector<Hash> origins;
    std::vector<Index> queue{value};
    ++m_searchCount;
    for (std::size_t next = 0; next < queue.size(); ++next) {
        const Index node = graph.producer(queue[next]);
        if (!isFree(side, node)) {
            origins.push_back(mix(side ? partner(side, node) : node, graph.resultNumber(queue[next])));
        } else if (graph.isFolded(node)) {
            origins.push_back(graph.label(node)[Exact]);
        } else if (std::exchange(m_lastSearch[side][node], m_searchCount) != m_searchCount) {
            for (const Operand& operand : graph.graph().operandsOf(graph.node(node))) {
                if (--m_searchBudget < 0 && queue.size() > kAlwaysSearched)
                    break;
                if (operand.value != kNone)
                    queue.push_back(operand.value);
            }
        }
    }
    return origins;
}

} // namespace irscope::diff
