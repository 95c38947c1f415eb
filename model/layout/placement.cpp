#include "model/layout/phases.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

namespace irscope::layered {
namespace {

constexpr int kSettlingPasses = 4;

/// Vertical runs of nodes that share one x.
struct Blocks {
    explicit Blocks(Index nodeCount)
        : head(nodeCount)
        , next(nodeCount, kNone)
    {
        std::iota(head.begin(), head.end(), 0);
    }

    bool isLast(Index node) const { return next[node] == kNone; }
    void append(Index last, Index node)
    {
        next[last] = node;
        head[node] = head[last];
    }

    std::vector<Index> head;
    std::vector<Index> next;
};

/// The method of Brandes and Köpf (2001) with real widths. Blocks are compacted by longest paths in the graph of
/// their left-of relation, which has neither of the faults in the paper's compaction.
class Placer {
public:
    Placer(const LayeredGraph& graph, const Order& order, Progress& progress)
        : m_graph(graph)
        , m_order(order)
        , m_progress(progress)
        , m_placeOf(order.size())
        , m_leftOf(order.size(), kNone)
        , m_rightOf(order.size(), kNone)
        , m_distance(order.size())
        , m_mayAlign(graph.segments.size(), true)
    {
        for (Index place = 0; place < order.size(); ++place) {
            m_placeOf[order[place]] = place;
            if (place > 0 && graph.layerOf[order[place - 1]] == graph.layerOf[order[place]]) {
                m_leftOf[order[place]] = order[place - 1];
                m_rightOf[order[place - 1]] = order[place];
            }
        }
    }

    void measure(const LayoutInput& input, const LayoutOptions& options, const Outlets& outlets)
    {
        const auto halfWidth = [&](Index box) { return box == kNone ? 0 : input.boxes[box].width() / 2; };
        for (Index node = 0; node < m_graph.nodeCount(); ++node) {
            if (m_rightOf[node] == kNone)
                continue;
            const Index box = m_graph.boxOf[node];
            const Index neighbour = m_graph.boxOf[m_rightOf[node]];
            double reach = halfWidth(box) + (box != kNone && neighbour != kNone ? options.boxGap : options.edgeGap);
            if (box != kNone && captionWidth(input, box) > 0)
                reach = std::max(reach, outlets.captionOfBox[box] + captionWidth(input, box) + options.edgeGap);
            m_distance[node] = std::ceil(reach + halfWidth(neighbour));
        }
    }

    std::vector<double> run()
    {
        keepSideLinesAside();
        protectTrunks();
        std::array<std::vector<double>, 4> candidates;
        for (const bool downward : {true, false}) {
            const std::vector<std::array<Index, 2>> medians = findMedians(downward);
            for (const bool leftward : {true, false})
                candidates[2 * downward + leftward] = compact(align(medians, downward, leftward), leftward);
        }
        std::vector<double> centres = balance(candidates);
        settle(centres);
        return centres;
    }

private:
    bool joinsDummies(const Segment& segment) const
    {
        return !m_graph.isBox(segment.upper) && !m_graph.isBox(segment.lower);
    }
    Index across(Index id, Index node) const
    {
        return m_graph.segments[id].upper == node ? m_graph.segments[id].lower : m_graph.segments[id].upper;
    }

    /// For each node, the most boxes on a path that starts with it and leads to that side.
    std::vector<Index> pathLengths(bool upward) const
    {
        std::vector<Index> lengths(m_graph.nodeCount());
        for (Index step = 0; step < lengths.size(); ++step) {
            const Index node = upward ? step : lengths.size() - 1 - step;
            for (const Index id : (upward ? m_graph.above : m_graph.below)[node])
                lengths[node] = std::max(lengths[node], lengths[across(id, node)]);
            lengths[node] += m_graph.isBox(node);
        }
        return lengths;
    }

    /// Whether each node is a dummy of an edge that bypasses other users of its producer, or that closes a cycle.
    std::vector<bool> findBypasses() const
    {
        std::vector<bool> feedsNextLayer(m_graph.nodeCount());
        std::vector<bool> isBypass(m_graph.nodeCount());
        for (const Segment& segment : m_graph.segments) {
            if (m_graph.isBox(segment.lower))
                feedsNextLayer[segment.upper] = true;
            if (segment.climbs)
                isBypass[segment.upper] = isBypass[segment.lower] = true;
        }
        for (const Segment& segment : m_graph.segments) {
            if (!m_graph.isBox(segment.lower) && (feedsNextLayer[segment.upper] || isBypass[segment.upper]))
                isBypass[segment.lower] = true;
        }
        return isBypass;
    }

    /// The main line stays straight if its boxes never align with a skip connection, a weight or a side output.
    void keepSideLinesAside()
    {
        const std::vector<bool> isBypass = findBypasses();
        for (const bool upward : {true, false}) {
            const std::vector<Index> lengths = pathLengths(upward);
            for (Index node = 0; node < m_graph.nodeCount(); ++node) {
                const auto ids = (upward ? m_graph.above : m_graph.below)[node];
                const auto isSideLine = [&](Index id) {
                    const Index other = across(id, node);
                    if (!m_graph.isBox(node))
                        return m_graph.isBox(other);
                    return isBypass[other] || 2 * lengths[other] < lengths[node];
                };
                if (ids.size() < 2 || std::ranges::all_of(ids, isSideLine))
                    continue;
                for (const Index id : ids)
                    m_mayAlign[id] = m_mayAlign[id] && !isSideLine(id);
            }
        }
    }

    /// A segment that crosses a trunk bends, so that the trunk need not.
    void protectTrunks()
    {
        for (const bool fromLeft : {true, false}) {
            Index barrier = kNone;
            const auto isBehindBarrier = [&](Index place) {
                return barrier != kNone && (fromLeft ? place < barrier : place > barrier);
            };
            for (Index step = 0; step < m_order.size(); ++step) {
                const Index node = m_order[fromLeft ? step : m_order.size() - 1 - step];
                Index nextBarrier = barrier;
                for (const Index id : m_graph.above[node]) {
                    const Segment& segment = m_graph.segments[id];
                    if (!isBehindBarrier(m_placeOf[segment.upper]))
                        nextBarrier = joinsDummies(segment) ? m_placeOf[segment.upper] : nextBarrier;
                    else if (!joinsDummies(segment))
                        m_mayAlign[id] = false;
                }
                barrier = nextBarrier;
            }
        }
    }

    /// For each node, the left and the right median of the neighbours it may align with.
    std::vector<std::array<Index, 2>> findMedians(bool downward) const
    {
        std::vector<std::array<Index, 2>> medians(m_graph.nodeCount(), {kNone, kNone});
        std::vector<Index> places;
        for (Index node = 0; node < m_graph.nodeCount(); ++node) {
            places.clear();
            for (const Index id : (downward ? m_graph.above : m_graph.below)[node]) {
                if (m_mayAlign[id])
                    places.push_back(m_placeOf[across(id, node)]);
            }
            if (places.size() > 1)
                std::ranges::sort(places);
            if (!places.empty())
                medians[node] = {m_order[places[(places.size() - 1) / 2]], m_order[places[places.size() / 2]]};
        }
        return medians;
    }

    Blocks align(const std::vector<std::array<Index, 2>>& medians, bool downward, bool leftward) const
    {
        Blocks blocks(m_graph.nodeCount());
        for (Index step = 0; step < m_graph.layers.size(); ++step) {
            m_progress.poll();
            const auto nodes = m_graph.layers[downward ? step : m_graph.layers.size() - 1 - step].of(m_order);
            Index taken = kNone;
            for (Index member = 0; member < nodes.size(); ++member) {
                const Index node = nodes[leftward ? member : nodes.size() - 1 - member];
                for (const Index median : {medians[node][!leftward], medians[node][leftward]}) {
                    if (median == kNone
                        || (taken != kNone && (leftward ? m_placeOf[median] <= taken : m_placeOf[median] >= taken)))
                        continue;
                    blocks.append(median, node);
                    taken = m_placeOf[median];
                    break;
                }
            }
        }
        return blocks;
    }

    std::vector<double> compact(const Blocks& blocks, bool leftward) const
    {
        const std::vector<Index>& following = leftward ? m_rightOf : m_leftOf;
        const auto forFollowers = [&](Index block, const auto& visit) {
            for (Index node = block; node != kNone; node = blocks.next[node]) {
                if (const Index follower = following[node]; follower != kNone)
                    visit(blocks.head[follower], m_distance[leftward ? node : follower]);
            }
        };
        std::vector<Index> waitingFor(following.size());
        for (const Index follower : following) {
            if (follower != kNone)
                ++waitingFor[blocks.head[follower]];
        }
        std::vector<Index> sorted;
        for (Index node = 0; node < following.size(); ++node) {
            if (blocks.head[node] == node && waitingFor[node] == 0)
                sorted.push_back(node);
        }

        std::vector<double> x(following.size());
        for (std::size_t next = 0; next < sorted.size(); ++next) {
            const Index block = sorted[next];
            forFollowers(block, [&](Index follower, double distance) {
                x[follower] = std::max(x[follower], x[block] + distance);
                if (--waitingFor[follower] == 0)
                    sorted.push_back(follower);
            });
        }
        // That left each block as far out as it can be. Now it closes up to its followers.
        for (auto block = sorted.rbegin(); block != sorted.rend(); ++block) {
            double limit = HUGE_VAL;
            forFollowers(*block,
                         [&](Index follower, double distance) { limit = std::min(limit, x[follower] - distance); });
            if (limit != HUGE_VAL)
                x[*block] = limit;
        }
        std::vector<double> centres(x.size());
        for (Index node = 0; node < x.size(); ++node)
            centres[node] = leftward ? x[blocks.head[node]] : -x[blocks.head[node]];
        return centres;
    }

    /// Each node takes the mean of its two middle candidates, which keeps the distances that all four keep.
    static std::vector<double> balance(const std::array<std::vector<double>, 4>& candidates)
    {
        std::vector<double> centres(candidates[0].size());
        std::array<double, 4> means{};
        for (std::size_t which = 0; which < 4; ++which) {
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

    /// Balancing leaves side lines adrift in their free room. This moves each straight run towards its neighbours.
    void settle(std::vector<double>& centres) const
    {
        Blocks blocks(m_graph.nodeCount());
        for (Index node = 0; node < centres.size(); ++node) {
            for (const Index id : m_graph.above[node]) {
                const Index upper = m_graph.segments[id].upper;
                if (centres[upper] == centres[node] && blocks.isLast(upper) && blocks.head[node] == node)
                    blocks.append(upper, node);
            }
        }
        std::vector<double> pulls;
        bool moved = true;
        for (int pass = 0; pass < kSettlingPasses && std::exchange(moved, false); ++pass) {
            m_progress.poll();
            for (Index step = 0; step < m_order.size(); ++step) {
                const Index block = m_order[pass % 2 ? m_order.size() - 1 - step : step];
                if (blocks.head[block] != block)
                    continue;
                const double target = restingPlace(blocks, block, centres, pulls);
                moved = moved || target != centres[block];
                for (Index node = block; node != kNone && centres[node] != target; node = blocks.next[node])
                    centres[node] = target;
            }
        }
    }

    /// The nearest place at which the block's segments are shortest, as far as its neighbours let it go.
    double restingPlace(const Blocks& blocks, Index block, const std::vector<double>& centres,
                        std::vector<double>& pulls) const
    {
        double least = -HUGE_VAL;
        double most = HUGE_VAL;
        pulls.clear();
        for (Index node = block; node != kNone; node = blocks.next[node]) {
            if (const Index left = m_leftOf[node]; left != kNone)
                least = std::max(least, centres[left] + m_distance[left]);
            if (const Index right = m_rightOf[node]; right != kNone)
                most = std::min(most, centres[right] - m_distance[node]);
            for (const auto ids : {m_graph.above[node], m_graph.below[node]}) {
                for (const Index id : ids) {
                    if (const Index other = across(id, node); blocks.head[other] != block)
                        pulls.push_back(centres[other]);
                }
            }
        }
        if (pulls.empty() || least == most)
            return centres[block];
        std::ranges::sort(pulls);
        const double best = std::clamp(centres[block], pulls[(pulls.size() - 1) / 2], pulls[pulls.size() / 2]);
        return std::clamp(best, least, most);
    }

    const LayeredGraph& m_graph;
    const Order& m_order;
    Progress& m_progress;
    std::vector<Index> m_placeOf;
    std::vector<Index> m_leftOf;
    std::vector<Index> m_rightOf;
    /// The least distance from a node's centre to that of its right neighbour.
    std::vector<double> m_distance;
    std::vector<bool> m_mayAlign;
};

} // namespace

std::vector<double> placeNodes(const LayoutInput& input, const LayoutOptions& options, const Outlets& outlets,
                               const LayeredGraph& graph, const Order& order, const Effort& effort)
{
    Placer placer(graph, order, effort.progress);
    placer.measure(input, options, outlets);
    return placer.run();
}

} // namespace irscope::layered
