#include "model/layout/alignment.h"

#include <QVarLengthArray>

#include <algorithm>
#include <utility>

namespace irscope::layered {
namespace {

/// How much farther from the spine a node may stand than the widest layer needs.
constexpr double kStaircaseFactor = 1.25;
constexpr double kStaircaseMargin = 300;

/// An edge had best bend at a weight, else at a fork or a join. The spine outweighs a skip connection and a weight.
constexpr Index kLeafStiffness = 2;
constexpr Index kForkStiffness = 4;
constexpr Index kChainStiffness = 5;
constexpr Index kSpineStiffness = 7;
constexpr Index kTrunkStiffness = 12;

} // namespace

Aligner::Aligner(const LayeredGraph& graph, const std::vector<double>& distances, Progress& progress)
    : m_graph(graph)
    , m_distances(distances)
    , m_progress(progress)
    , m_mayAlign(graph.segments.size(), true)
{
    const Flags isBypass = findBypasses();
    std::vector<Index> throughLengths(graph.nodeCount());
    for (const Side side : kSides) {
        const std::vector<Index> lengths = pathLengths(side);
        keepSideLinesAside(side, lengths, isBypass);
        std::ranges::transform(throughLengths, lengths, throughLengths.begin(), std::plus());
    }
    protectTrunks(true);
    protectTrunks(false);
    for (const Side side : kSides) {
        m_progress.poll();
        m_medians[side == Side::Below].resize(graph.nodeCount());
        for (Index node = 0; node < graph.nodeCount(); ++node)
            findMedians(node, side);
    }
    m_spines = {findSpine(throughLengths, false), findSpine(throughLengths, true)};
    for (const Side side : kSides) {
        std::vector<Index> bent;
        breakStaircases(side, true, bent);
        breakStaircases(side, false, bent);
        for (const Side end : kSides) {
            Flags isDone(graph.nodeCount());
            for (const Index id : bent) {
                if (const Index node = graph.segments[id].end(end); !isDone[node]) {
                    isDone[node] = true;
                    findMedians(node, opposite(end));
                }
            }
        }
    }
}

/// For each node, the most boxes on a path that starts with it and leads to that side.
std::vector<Index> Aligner::pathLengths(Side side) const
{
    std::vector<Index> lengths(m_graph.nodeCount());
    for (Index node = 0; node < lengths.size(); ++node)
        lengths[node] = m_graph.isBox(node);
    const std::span<const Index> ids = m_graph.segmentsByNode(side);
    for (std::size_t step = 0; step < ids.size(); ++step) {
        const Segment& segment = m_graph.segments[ids[side == Side::Above ? step : ids.size() - 1 - step]];
        const Index node = segment.end(opposite(side));
        lengths[node] = std::max(lengths[node], lengths[segment.end(side)] + m_graph.isBox(node));
    }
    return lengths;
}

/// Whether each node is a dummy of an edge that bypasses other users of its producer, or that closes a cycle.
Aligner::Flags Aligner::findBypasses() const
{
    Flags feedsNextLayer(m_graph.nodeCount());
    Flags isBypass(m_graph.nodeCount());
    for (const Segment& segment : m_graph.segments) {
        feedsNextLayer[segment.upper] |= m_graph.isBox(segment.lower);
        if (segment.climbs)
            isBypass[segment.upper] = isBypass[segment.lower] = true;
    }
    for (const Segment& segment : m_graph.segments)
        isBypass[segment.lower] |=
            Index{!m_graph.isBox(segment.lower)} & (feedsNextLayer[segment.upper] | isBypass[segment.upper]);
    return isBypass;
}

/// The main line stays straight if its boxes never align with a skip connection, a weight or a side output.
void Aligner::keepSideLinesAside(Side side, const std::vector<Index>& lengths, const Flags& isBypass)
{
    for (Index node = 0; node < m_graph.nodeCount(); ++node) {
        const auto ids = m_graph.segmentsOf(node, side);
        const auto isSideLine = [&](Index id) {
            const Index other = m_graph.segments[id].end(side);
            return m_graph.isBox(node) ? isBypass[other] || 2 * lengths[other] < lengths[node] : m_graph.isBox(other);
        };
        if (ids.size() < 2 || std::ranges::all_of(ids, isSideLine))
            continue;
        for (const Index id : ids)
            m_mayAlign[id] = m_mayAlign[id] && !isSideLine(id);
    }
}

/// A segment that crosses a trunk bends, so that the trunk need not.
void Aligner::protectTrunks(bool fromLeft)
{
    Index barrier = fromLeft ? 0 : kNone;
    for (Index step = 0; step < m_graph.nodeCount(); ++step) {
        const Index node = fromLeft ? step : m_graph.nodeCount() - 1 - step;
        Index nextBarrier = barrier;
        for (const Index id : m_graph.above[node]) {
            const Index upper = m_graph.segments[id].upper;
            const bool isTrunk = !m_graph.isBox(upper) && !m_graph.isBox(node);
            const bool crosses = fromLeft ? upper < barrier : upper > barrier;
            if (isTrunk && !crosses)
                nextBarrier = upper;
            else if (crosses && !isTrunk)
                m_mayAlign[id] = false;
        }
        barrier = nextBarrier;
    }
}

void Aligner::findMedians(Index node, Side side)
{
    QVarLengthArray<Index, 16> others;
    for (const Index id : m_graph.segmentsOf(node, side)) {
        if (m_mayAlign[id])
            others.push_back(m_graph.segments[id].end(side));
    }
    if (others.size() > 1)
        std::ranges::sort(others);
    m_medians[side == Side::Below][node] = others.empty()
                                               ? std::array{kNone, kNone}
                                               : std::array{others[(others.size() - 1) / 2], others[others.size() / 2]};
}

/// Aligning the spine in all four layouts keeps a lopsided block from moving the next one sideways, which a thousand
/// blocks would turn into a diagonal.
Aligner::Spine Aligner::findSpine(const std::vector<Index>& throughLengths, bool leftward) const
{
    Spine spine;
    Index node = kNone;
    for (const Range layer : m_graph.layers) {
        if (node == kNone && layer.count > 0) {
            // Of the nodes on a longest path, the middle one.
            const auto lengths = layer.of(throughLengths);
            const Index longest = std::ranges::max(lengths);
            auto toSkip = (std::ranges::count(lengths, longest) - leftward) / 2;
            for (node = layer.first; throughLengths[node] != longest || toSkip-- > 0;)
                ++node;
        }
        const Index next = node == kNone ? kNone : mediansTo(Side::Below)[node][!leftward];
        spine.push_back({node, next != kNone});
        node = next;
    }
    return spine;
}

/// Side branches that overlap in height must each pass outside the one before. If all were straight, they would
/// step away from the spine without end. This lets them bend inward together, whenever they have strayed too far.
void Aligner::breakStaircases(Side towards, bool onLeft, std::vector<Index>& bent)
{
    const auto forNodesOutward = [&](Index layer, const auto& visit) {
        const Range nodes = m_graph.layers[layer];
        Index inner = m_spines[onLeft][layer].node;
        while (inner != kNone && inner != (onLeft ? nodes.first : nodes.first + nodes.count - 1)) {
            const Index node = onLeft ? inner - 1 : inner + 1;
            visit(node, m_distances[std::min(node, inner)]);
            inner = node;
        }
    };
    double widest = 0;
    for (Index layer = 0; layer < m_graph.layers.size(); ++layer) {
        double packed = 0;
        forNodesOutward(layer, [&](Index, double distance) { widest = std::max(widest, packed += distance); });
    }

    std::vector<double> offsets(m_graph.nodeCount());
    for (Index step = 0; step < m_graph.layers.size(); ++step) {
        const Index layer = m_graph.layerFrom(towards, step);
        double offset = 0;
        forNodesOutward(layer, [&](Index node, double distance) {
            const Index partner = mediansTo(towards)[node][onLeft];
            offsets[node] = offset = std::max(offset + distance, partner == kNone ? 0 : offsets[partner]);
        });
        if (offset <= kStaircaseFactor * widest + kStaircaseMargin)
            continue;
        offset = 0;
        forNodesOutward(layer, [&](Index node, double distance) {
            offset += distance;
            const bool hasStrayed = std::exchange(offsets[node], offset) > offset + kStaircaseMargin;
            // A trunk stays straight, since each of its edges would repeat the bend.
            for (const Index id : m_graph.segmentsOf(node, towards)) {
                if (hasStrayed && m_mayAlign[id] && m_graph.segments[id].weight <= 1) {
                    m_mayAlign[id] = false;
                    bent.push_back(id);
                }
            }
        });
    }
}

Index Aligner::stiffness(Index id) const
{
    const Segment& segment = m_graph.segments[id];
    if (!m_graph.isBox(segment.upper) && !m_graph.isBox(segment.lower))
        return kTrunkStiffness * segment.weight;
    const Vertebra* spine = &m_spines[true][m_graph.layerOf[segment.upper]];
    if (spine[0].continues && spine[0].node == segment.upper && spine[1].node == segment.lower)
        return kSpineStiffness * segment.weight;
    const auto isLeaf = [&](Index node) { return m_graph.above[node].size() + m_graph.below[node].size() == 1; };
    if (isLeaf(segment.upper) || isLeaf(segment.lower))
        return kLeafStiffness * segment.weight;
    const bool isInChain = m_graph.below[segment.upper].size() == 1 && m_graph.above[segment.lower].size() == 1;
    return (isInChain ? kChainStiffness : kForkStiffness) * segment.weight;
}

Blocks Aligner::align(Side towards, bool leftward) const
{
    const Spine& spine = m_spines[leftward];
    Blocks blocks(m_graph.nodeCount());
    for (Index step = 1; step < m_graph.layers.size(); ++step) {
        m_progress.poll();
        const Index layer = m_graph.layerFrom(towards, step);
        const Index previous = m_graph.layerFrom(towards, step - 1);
        const bool hasSpine = spine[std::min(layer, previous)].continues;
        const Range nodes = m_graph.layers[layer];
        Index taken = kNone;
        for (Index member = 0; member < nodes.count; ++member) {
            const Index node = nodes.first + (leftward ? member : nodes.count - 1 - member);
            const auto& medians = mediansTo(towards)[node];
            const bool isOnSpine = hasSpine && node == spine[layer].node;
            const auto fits = [&](Index partner) {
                const bool crossesSpine = hasSpine && node <=> spine[layer].node != partner <=> spine[previous].node;
                const bool crossesTaken = taken != kNone && (leftward ? partner <= taken : partner >= taken);
                return partner != kNone && !crossesSpine && !crossesTaken;
            };
            const Index first = isOnSpine ? spine[previous].node : medians[!leftward];
            if (const Index partner = fits(first) ? first : medians[leftward]; fits(partner)) {
                blocks.append(partner, node);
                taken = partner;
            }
        }
    }
    return blocks;
}

} // namespace irscope::layered
