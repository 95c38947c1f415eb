#include "model/layout/phases.h"

#include <algorithm>

namespace irscope::layered {
namespace {

/// Up to this many ranks, a short branch starts beside its siblings. A box that is needed much later stays near its
/// user, where its operand's trunk reaches it at no cost.
constexpr std::int32_t kLongestLift = 64;
constexpr Work kRankingWorkPerElement = 10;
constexpr Work kSpareRankingWork = 2'000'000;

/// `highest` holds how far up each box can go. The users of this one cannot reach its rank.
void pushUsersDown(const AcyclicGraph& graph, Index box, std::int32_t rank, Ranks& highest)
{
    for (const Arc& arc : graph.outgoing[box].of(graph.arcs))
        highest[arc.to] = std::max(highest[arc.to], rank + 1);
}

/// Brings weights, and the chains that prepare them, down to their users.
void sink(const AcyclicGraph& graph, Ranks& ranks)
{
    for (auto box = graph.sorted.rbegin(); box != graph.sorted.rend(); ++box) {
        if (graph.outgoing[*box].count == 0 || graph.pulls[*box] < 0)
            continue;
        ranks[*box] = std::numeric_limits<std::int32_t>::max();
        for (const Arc& arc : graph.outgoing[*box].of(graph.arcs))
            ranks[*box] = std::min(ranks[*box], ranks[arc.to] - 1);
    }
}

void liftShortBranches(const AcyclicGraph& graph, Ranks& ranks)
{
    Ranks highest(ranks.size());
    for (const Index box : graph.sorted) {
        if (ranks[box] - highest[box] <= kLongestLift && graph.pulls[box] <= 0)
            ranks[box] = highest[box];
        pushUsersDown(graph, box, ranks[box], highest);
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
        pushUsersDown(graph, box, ranks[box], ranks);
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
