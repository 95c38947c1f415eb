#include "model/core/parallel.h"
#include "model/layout/alignment.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace irscope::layered {
namespace {

constexpr int kSettlingPasses = 4;

using Centres = std::vector<double>;

std::vector<double> distancesToTheRight(const LayoutInput& input, const LayoutOptions& options, const Outlets& outlets,
                                        const LayeredGraph& graph)
{
    const auto halfWidth = [&](Index box) { return box == kNone ? 0 : input.boxes[box].width() / 2; };
    std::vector<double> distances(graph.nodeCount());
    for (Index node = 0; node + 1 < graph.nodeCount(); ++node) {
        const Index box = graph.boxOf[node];
        const Index neighbour = graph.boxOf[node + 1];
        double reach = halfWidth(box) + (box != kNone && neighbour != kNone ? options.boxGap : options.edgeGap);
        if (box != kNone && captionWidth(input, box) > 0)
            reach = std::max(reach, outlets.captionOfBox[box] + captionWidth(input, box) + options.edgeGap);
        distances[node] = std::ceil(reach + halfWidth(neighbour));
    }
    return distances;
}

/// Each node takes the mean of its two middle candidates, which keeps the distances that all four keep.
Centres balance(const std::array<Centres, 4>& candidates)
{
    Centres centres(candidates[0].size());
    std::array<double, 4> means{};
    for (std::size_t which = 0; which < means.size(); ++which) {
        const double sum = std::accumulate(candidates[which].begin(), candidates[which].end(), 0.0);
        means[which] = std::floor(sum / static_cast<double>(centres.size()));
    }
    for (Index node = 0; node < centres.size(); ++node) {
        const auto at = [&](std::size_t which) { return candidates[which][node] - means[which]; };
        const double low = std::max(std::min(at(0), at(1)), std::min(at(2), at(3)));
        const double high = std::min(std::max(at(0), at(1)), std::max(at(2), at(3)));
        centres[node] = std::floor((low + high) / 2);
    }
    return centres;
}

/// The method of Brandes and Köpf (2001) with real widths. Blocks are compacted by longest paths in the graph of
/// their left-of relation, which has neither of the faults in the paper's compaction.
class Placer {
public:
    Placer(const LayeredGraph& graph, std::vector<double> distances, const Effort& effort)
        : m_graph(graph)
        , m_distances(std::move(distances))
        , m_effort(effort)
    {
    }

    Centres run() const
    {
        const Aligner aligner(m_graph, m_distances, m_effort.progress);
        std::array<Centres, 4> candidates;
        const auto layOutTowards = [&](Side side, std::size_t first) {
            candidates[first] = compact(aligner.align(side, true), true);
            candidates[first + 1] = compact(aligner.align(side, false), false);
        };
        doBoth(
            m_graph.nodeCount(), [&] { layOutTowards(Side::Above, 0); }, [&] { layOutTowards(Side::Below, 2); });
        Centres centres = balance(candidates);
        settle(centres);
        shortenSegments(m_graph, m_distances, aligner, centres, m_effort);
        return centres;
    }

private:
    Index beside(Index node, bool toTheRight) const
    {
        const Index other = toTheRight ? node + 1 : node - 1;
        return other < m_graph.nodeCount() && m_graph.layerOf[other] == m_graph.layerOf[node] ? other : kNone;
    }

    /// Those beside it, and those at the other ends of its segments.
    template <typename Visit>
    void forNeighbours(Index node, const Visit& visit) const
    {
        for (const Index other : {beside(node, false), beside(node, true)}) {
            if (other != kNone)
                visit(other);
        }
        for (const Side side : kSides) {
            for (const Index id : m_graph.segmentsOf(node, side))
                visit(m_graph.segments[id].end(side));
        }
    }

    Centres compact(const Blocks& blocks, bool leftward) const
    {
        // The block beside each node. Past the end of a layer stands one more, which never gets its turn.
        const Index border = m_graph.nodeCount();
        std::vector<Index> followers(border, border);
        std::vector<double> distances(border);
        std::vector<Index> waitingFor(border + 1);
        waitingFor[border] = kNone;
        for (const Range layer : m_graph.layers) {
            for (Index left = layer.first; left + 1 < layer.first + layer.count; ++left) {
                const Index node = left + !leftward;
                followers[node] = blocks.head[left + leftward];
                distances[node] = m_distances[left];
                ++waitingFor[followers[node]];
            }
        }

        // Each node comes after all those that its block follows. Branches here would mostly be mispredicted.
        std::vector<Index> sorted(border + 1);
        Index count = 0;
        const auto addIf = [&](bool isDue, Index node) {
            sorted[count] = node;
            count += isDue;
        };
        for (Index node = 0; node < border; ++node)
            addIf((waitingFor[node] | (blocks.head[node] ^ node)) == 0, node);
        Centres x(border + 1);
        for (Index next = 0; next < count; ++next) {
            const Index node = sorted[next];
            const Index follower = followers[node];
            x[follower] = std::max(x[follower], x[blocks.head[node]] + distances[node]);
            addIf(--waitingFor[follower] == 0, follower);
            addIf(blocks.next[node] != kNone, blocks.next[node]);
        }

        // That left each block as far out as it can be. Now it closes up to its followers.
        for (Index node = 0; node < border; ++node)
            x[followers[node] == border ? border : blocks.head[node]] = HUGE_VAL;
        while (count > 0) {
            const Index node = sorted[--count];
            x[blocks.head[node]] = std::min(x[blocks.head[node]], x[followers[node]] - distances[node]);
        }
        Centres centres(border);
        for (Index node = 0; node < border; ++node)
            centres[node] = leftward ? x[blocks.head[node]] : -x[blocks.head[node]];
        return centres;
    }

    /// Balancing leaves side lines adrift in their free room. This moves each straight run towards its neighbours.
    void settle(Centres& centres) const
    {
        Blocks blocks(m_graph.nodeCount());
        for (const Index id : m_graph.segmentsByNode(Side::Above)) {
            const Index upper = m_graph.segments[id].upper;
            const Index node = m_graph.segments[id].lower;
            if (centres[upper] == centres[node] && blocks.next[upper] == kNone && blocks.head[node] == node)
                blocks.append(upper, node);
        }
        std::vector<double> pulls;
        // Only a move next to a block can change where it rests.
        std::vector<bool> isAtRest(centres.size());
        for (int pass = 0; pass < kSettlingPasses; ++pass) {
            m_effort.progress.poll();
            for (Index step = 0; step < centres.size(); ++step) {
                const Index block = pass % 2 ? centres.size() - 1 - step : step;
                if (isAtRest[block] || blocks.head[block] != block)
                    continue;
                const double target = restingPlace(blocks, block, centres, pulls);
                for (Index node = block; node != kNone && centres[node] != target; node = blocks.next[node]) {
                    centres[node] = target;
                    forNeighbours(node, [&](Index other) { isAtRest[blocks.head[other]] = false; });
                }
                isAtRest[block] = true;
            }
        }
    }

    /// The nearest place at which the block's segments are shortest, as far as its neighbours let it go.
    double restingPlace(const Blocks& blocks, Index block, const Centres& centres, std::vector<double>& pulls) const
    {
        double least = -HUGE_VAL;
        double most = HUGE_VAL;
        for (Index node = block; node != kNone; node = blocks.next[node]) {
            if (const Index left = beside(node, false); left != kNone)
                least = std::max(least, centres[left] + m_distances[left]);
            if (const Index right = beside(node, true); right != kNone)
                most = std::min(most, centres[right] - m_distances[node]);
        }
        pulls.clear();
        for (Index node = block; node != kNone && least != most; node = blocks.next[node]) {
            for (const Side side : kSides) {
                for (const Index id : m_graph.segmentsOf(node, side)) {
                    if (const Index other = m_graph.segments[id].end(side); blocks.head[other] != block)
                        pulls.push_back(centres[other]);
                }
            }
        }
        // Most blocks stand at a median already, which takes no sorting to see.
        std::size_t toTheLeft = 0;
        std::size_t toTheRight = 0;
        for (const double pull : pulls) {
            toTheLeft += pull < centres[block];
            toTheRight += pull > centres[block];
        }
        if (2 * std::max(toTheLeft, toTheRight) <= pulls.size())
            return centres[block];
        std::ranges::sort(pulls);
        const double best = std::clamp(centres[block], pulls[(pulls.size() - 1) / 2], pulls[pulls.size() / 2]);
        return std::clamp(best, least, most);
    }

    const LayeredGraph& m_graph;
    std::vector<double> m_distances;
    const Effort& m_effort;
};

} // namespace

std::vector<double> placeNodes(const LayoutInput& input, const LayoutOptions& options, const Outlets& outlets,
                               const LayeredGraph& graph, const Effort& effort)
{
    return Placer(graph, distancesToTheRight(input, options, outlets, graph), effort).run();
}

} // namespace irscope::layered
