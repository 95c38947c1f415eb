#include "model/layout/phases.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace irscope::layered {
namespace {

/// A value's edges get a line each, and may pass on different sides of a box, if they are few and that takes few more
/// dummies than one trunk. A layer norm, whose input and mean both feed two boxes, has no crossing only in that way.
constexpr Work kMostEdgesToSeparate = 2;
constexpr Work kMostDummiesToSeparate = 64;
constexpr Work kSpareDummies = 4'000;

void listSegments(LayeredGraph& graph)
{
    const auto& segments = graph.segments;
    graph.below = groupBy(graph.nodeCount(), segments.size(), [&](Index id) { return segments[id].upper; });
    graph.above = IndexLists(graph.nodeCount(), [&](const auto& add) {
        for (const Index id : graph.lastSegment) {
            if (id != kNone)
                add(segments[id].lower, id);
        }
        for (Index id = 0; id < segments.size(); ++id) {
            if (!graph.isBox(segments[id].lower))
                add(segments[id].lower, id);
        }
    });
}

/// Numbers the nodes as they are made, and layer by layer at the end.
class LayerBuilder {
public:
    LayerBuilder(const LayoutInput& input, const Ranks& ranks)
        : m_input(input)
        , m_arrival(ranks.size(), kNone)
    {
        // Layer 0 and the last one are spare, for the turns of edges that close a cycle.
        for (const std::int32_t rank : ranks)
            m_layerOf.push_back(rank + 1);
        m_graph.layers.resize(std::ranges::max(m_layerOf) + 2);
        m_graph.lastSegment.assign(input.edges.size(), kNone);
        m_graph.segments.reserve(2 * input.edges.size());
    }

    Work dummiesToSeparate(std::span<const Index> edges) const
    {
        Work all = 0;
        Work longest = 0;
        Work longEdges = 0;
        for (const Index edge : edges) {
            const Work dummies = pointsDown(edge) ? depthOf(edge) : 0;
            all += dummies;
            longEdges += dummies > 0;
            longest = std::max(longest, dummies);
        }
        return longEdges <= kMostEdgesToSeparate ? all - longest : std::numeric_limits<Work>::max();
    }

    void addTrunk(Index producer, Index slot, std::span<const Index> edges, const std::vector<bool>& isCut)
    {
        // m_branches[i] counts the edges that leave the trunk i layers below the producer.
        m_branches.clear();
        Index carried = 0;
        for (const Index edge : edges) {
            if (isCut[edge] || !pointsDown(edge))
                continue;
            m_branches.resize(std::max<std::size_t>(m_branches.size(), depthOf(edge) + 1));
            ++m_branches[depthOf(edge)];
            ++carried;
        }
        m_trunk.assign(1, producer);
        for (Index depth = 0; depth + 1 < m_branches.size(); ++depth) {
            carried -= m_branches[depth];
            m_trunk.push_back(descend(m_trunk.back(), depth == 0 ? slot : 0, carried));
        }
        for (const Index edge : edges) {
            if (isCut[edge])
                continue;
            const Index user = m_input.edges[edge].to;
            const Index last = pointsDown(edge) ? m_trunk[depthOf(edge)] : loopBack(producer, slot, user);
            m_graph.lastSegment[edge] = m_graph.segments.size();
            m_graph.segments.push_back({last, user, last == producer ? slot : 0});
        }
    }

    LayeredGraph finish()
    {
        const std::vector<Index> numbers = numberByLayer();
        for (Segment& segment : m_graph.segments) {
            segment.upper = numbers[segment.upper];
            segment.lower = numbers[segment.lower];
        }
        listSegments(m_graph);
        return std::move(m_graph);
    }

private:
    bool pointsDown(Index edge) const
    {
        return m_layerOf[m_input.edges[edge].to] > m_layerOf[m_input.edges[edge].from];
    }
    Index depthOf(Index edge) const
    {
        return m_layerOf[m_input.edges[edge].to] - m_layerOf[m_input.edges[edge].from] - 1;
    }
    Index nextNode() const { return m_layerOf.size(); }

    Index addDummy(Index layer, const Segment& classified)
    {
        m_layerOf.push_back(layer);
        m_arrival.push_back(m_graph.segments.size());
        m_graph.segments.push_back(classified);
        return nextNode() - 1;
    }

    Index descend(Index node, Index slot, Index weight)
    {
        return addDummy(m_layerOf[node] + 1, {node, nextNode(), slot, weight});
    }

    /// Leads from below the producer, past both boxes, to above the user.
    Index loopBack(Index producer, Index slot, Index user)
    {
        Index node = descend(producer, slot, 1);
        while (m_layerOf[node] >= m_layerOf[user])
            node = addDummy(m_layerOf[node] - 1, {.upper = nextNode(), .lower = node, .climbs = true});
        return node;
    }

    std::vector<Index> numberByLayer()
    {
        for (const Index layer : m_layerOf)
            ++m_graph.layers[layer].count;
        Index count = 0;
        for (Range& layer : m_graph.layers) {
            layer.first = count;
            count += std::exchange(layer.count, 0);
        }
        std::vector<Index> numbers(count);
        m_graph.layerOf.resize(count);
        m_graph.boxOf.resize(count);
        m_graph.classified.resize(count);
        for (Index made = 0; made < count; ++made) {
            Range& layer = m_graph.layers[m_layerOf[made]];
            const Index node = numbers[made] = layer.first + layer.count++;
            m_graph.layerOf[node] = m_layerOf[made];
            m_graph.boxOf[node] = made < m_input.boxes.size() ? made : kNone;
            m_graph.classified[node] = m_arrival[made];
        }
        m_graph.nodeOf.assign(numbers.begin(), numbers.begin() + std::ssize(m_input.boxes));
        return numbers;
    }

    const LayoutInput& m_input;
    LayeredGraph m_graph;
    std::vector<Index> m_layerOf;
    std::vector<Index> m_arrival;
    std::vector<Index> m_branches;
    std::vector<Index> m_trunk;
};

} // namespace

Values findValues(const LayoutInput& input)
{
    const auto& edges = input.edges;
    const IndexLists outgoing = groupBy(input.boxes.size(), edges.size(), [&](Index edge) { return edges[edge].from; });
    Values values;
    values.ofEdge.resize(edges.size());
    std::vector<Index> ports;
    for (Index box = 0; box < input.boxes.size(); ++box) {
        ports.clear();
        for (const Index edge : outgoing[box])
            ports.push_back(edges[edge].port);
        std::ranges::sort(ports);
        ports.erase(std::unique(ports.begin(), ports.end()), ports.end());
        for (const Index edge : outgoing[box])
            values.ofEdge[edge] = values.count + (std::ranges::lower_bound(ports, edges[edge].port) - ports.begin());
        values.ofBox.push_back({values.count, static_cast<Index>(ports.size())});
        values.count += ports.size();
    }
    values.edges = groupBy(values.count, edges.size(), [&](Index edge) { return values.ofEdge[edge]; });
    return values;
}

LayeredGraph buildLayers(const LayoutInput& input, const Values& values, const Ranks& ranks,
                         const std::vector<bool>& isCut, const Effort& effort)
{
    LayerBuilder builder(input, ranks);
    std::vector<Work> costs;
    std::vector<Work> totalAtCost(kMostDummiesToSeparate + 1);
    for (Index value = 0; value < values.count; ++value) {
        costs.push_back(builder.dummiesToSeparate(values.edges[value]));
        if (costs.back() <= kMostDummiesToSeparate)
            totalAtCost[costs.back()] += costs.back();
    }
    std::partial_sum(totalAtCost.begin(), totalAtCost.end(), totalAtCost.begin());
    const Work allowed = effort.partOf(kSpareDummies) + std::ssize(input.boxes) / 8;
    const Work tooCostly = std::ranges::upper_bound(totalAtCost, allowed) - totalAtCost.begin();

    for (Index box = 0; box < input.boxes.size(); ++box) {
        effort.progress.poll();
        for (Index slot = 0; slot < values.ofBox[box].count; ++slot) {
            const Index value = values.ofBox[box].first + slot;
            const auto edges = values.edges[value];
            const std::size_t perTrunk = costs[value] < tooCostly ? 1 : edges.size();
            for (std::size_t first = 0; first < edges.size(); first += perTrunk)
                builder.addTrunk(box, slot, edges.subspan(first, perTrunk), isCut);
        }
    }
    return builder.finish();
}

LayeredGraph applyOrder(const LayeredGraph& graph, const Order& order)
{
    LayeredGraph result;
    std::vector<Index> numbers(graph.nodeCount());
    // The port that a dummy on the way down hangs from, or something that no other node has.
    const auto originOf = [&](Index node) {
        if (graph.isBox(node) || graph.below[node].empty() || graph.segments[graph.classified[node]].climbs)
            return std::pair(kNone, node);
        const Segment& classified = graph.segments[graph.classified[node]];
        return std::pair(numbers[classified.upper], classified.slot);
    };
    for (Index layer = 0; layer < graph.layers.size(); ++layer) {
        const Index first = result.nodeCount();
        std::pair<Index, Index> origin(kNone, kNone);
        for (const Index node : graph.layers[layer].of(order)) {
            if (const auto own = originOf(node); std::exchange(origin, own) != own) {
                result.boxOf.push_back(graph.boxOf[node]);
                result.layerOf.push_back(layer);
            }
            numbers[node] = result.nodeCount() - 1;
        }
        result.layers.push_back({first, result.nodeCount() - first});
    }

    result.classified.assign(result.nodeCount(), kNone);
    result.segments.reserve(graph.segments.size());
    std::vector<Index> segmentNumbers;
    for (Segment segment : graph.segments) {
        segment.upper = numbers[segment.upper];
        segment.lower = numbers[segment.lower];
        const Index reached = segment.climbs ? segment.upper : segment.lower;
        segmentNumbers.push_back(result.segments.size());
        if (result.classified[reached] != kNone) {
            result.segments[result.classified[reached]].weight += segment.weight;
            continue;
        }
        if (!result.isBox(reached))
            result.classified[reached] = result.segments.size();
        result.segments.push_back(segment);
    }
    for (const Index node : graph.nodeOf)
        result.nodeOf.push_back(numbers[node]);
    for (const Index id : graph.lastSegment)
        result.lastSegment.push_back(id == kNone ? kNone : segmentNumbers[id]);
    listSegments(result);
    return result;
}

} // namespace irscope::layered
