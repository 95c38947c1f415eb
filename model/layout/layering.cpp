#include "model/layout/phases.h"

#include <algorithm>
#include <utility>

namespace irscope::layered {
namespace {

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
    }

    void addValue(Index producer, Index slot, std::span<const Index> edges, const std::vector<bool>& isCut)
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
        auto& segments = m_graph.segments;
        for (Segment& segment : segments) {
            segment.upper = numbers[segment.upper];
            segment.lower = numbers[segment.lower];
        }
        m_graph.below = groupBy(numbers.size(), segments.size(), [&](Index id) { return segments[id].upper; });
        m_graph.above = IndexLists(numbers.size(), [&](const auto& add) {
            for (const Index id : m_graph.lastSegment) {
                if (id != kNone)
                    add(segments[id].lower, id);
            }
            for (Index id = 0; id < segments.size(); ++id) {
                if (!m_graph.isBox(segments[id].lower))
                    add(segments[id].lower, id);
            }
        });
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

    Index addDummy(Index layer, const Segment& arrival)
    {
        m_layerOf.push_back(layer);
        m_arrival.push_back(m_graph.segments.size());
        m_graph.segments.push_back(arrival);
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
        m_graph.arrival.resize(count);
        for (Index made = 0; made < count; ++made) {
            Range& layer = m_graph.layers[m_layerOf[made]];
            const Index node = numbers[made] = layer.first + layer.count++;
            m_graph.layerOf[node] = m_layerOf[made];
            m_graph.boxOf[node] = made < m_input.boxes.size() ? made : kNone;
            m_graph.arrival[node] = m_arrival[made];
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
                         const std::vector<bool>& isCut)
{
    LayerBuilder builder(input, ranks);
    for (Index box = 0; box < input.boxes.size(); ++box) {
        for (Index slot = 0; slot < values.ofBox[box].count; ++slot)
            builder.addValue(box, slot, values.edges[values.ofBox[box].first + slot], isCut);
    }
    return builder.finish();
}

} // namespace irscope::layered
