#include "model/layout/phases.h"

#include <algorithm>

namespace irscope::layered {
namespace {

/// Up to this many ranks, a short branch starts beside its siblings. A box that is needed much later stays near its
/// user, where its operand's trunk reaches it at no cost.
constexpr std::int32_t kLongestLift = 64;
constexpr Work kRankingWorkPerElement = 10;
constexpr Work kSpareRankingWork = 2'000'000;

/// The weight that pulls a box down, less that which pulls it up.
Work pullOn(const AcyclicGraph& graph, Index box)
{
    Work pull = 0;
    for (const Index arc : graph.outgoing[box])
        pull += graph.arcs[arc].weight;
    for (const Index arc : graph.incoming[box])
        pull -= graph.arcs[arc].weight;
    return pull;
}

std::int32_t rankBelowOperands(const AcyclicGraph& graph, const Ranks& ranks, Index box)
{
    std::int32_t rank = 0;
    for (const Index arc : graph.incoming[box])
        rank = std::max(rank, ranks[graph.arcs[arc].from] + 1);
    return rank;
}

/// Brings weights, and the chains that prepare them, down to their users.
void sink(const AcyclicGraph& graph, Ranks& ranks)
{
    for (auto box = graph.sorted.rbegin(); box != graph.sorted.rend(); ++box) {
        if (graph.outgoing[*box].empty() || pullOn(graph, *box) < 0)
            continue;
        ranks[*box] = std::numeric_limits<std::int32_t>::max();
        for (const Index arc : graph.outgoing[*box])
            ranks[*box] = std::min(ranks[*box], ranks[graph.arcs[arc].to] - 1);
    }
}

void liftShortBranches(const AcyclicGraph& graph, Ranks& ranks)
{
    for (const Index box : graph.sorted) {
        const std::int32_t highest = rankBelowOperands(graph, ranks, box);
        if (ranks[box] - highest <= kLongestLift && pullOn(graph, box) <= 0)
            ranks[box] = highest;
    }
}

} // namespace

void startAtZero(Ranks& ranks)
{
    const std::int32_t top = std::ranges::min(ranks);
    for (std::int32_t& rank : ranks)
        rank -= top;
}

Ranks rankRoughly(const AcyclicGraph& graph)
{
    Ranks ranks(graph.sorted.size());
    for (const Index box : graph.sorted)
        ranks[box] = rankBelowOperands(graph, ranks, box);
    sink(graph, ranks);
    startAtZero(ranks);
    return ranks;
}

Ranks rankBoxes(const AcyclicGraph& graph, const Effort& effort)
{
    Ranks ranks = rankRoughly(graph);
    if (std::ranges::any_of(graph.arcs, [&](const Arc& arc) { return ranks[arc.to] - ranks[arc.from] > 1; })) {
        const Work size = std::ssize(ranks) + std::ssize(graph.arcs);
        shortenArcs(graph.arcs, ranks, kRankingWorkPerElement * size + effort.spare(kSpareRankingWork, size),
                    effort.progress);
        // Of the equally short rankings, these two pick the same one for each repeat of a block.
        sink(graph, ranks);
        startAtZero(ranks);
        liftShortBranches(graph, ranks);
    }
    startAtZero(ranks);
    return ranks;
}

} // namespace irscope::layered
