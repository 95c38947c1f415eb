#include "model/layout/arrangement.h"

#include <algorithm>
#include <numeric>

namespace irscope::layered {
namespace {

constexpr double kNoKey = -1;
/// Swapping in a layer stops after this many times the work of looking at each of its segments.
constexpr Work kSwapPasses = 12;
/// So few ends are quicker to compare pair by pair than to sort.
constexpr Index kMostUnsortedEnds = 4;

/// Keeps the order of nodes with equal keys. `keys` start with that of node `first`.
void sortByKeys(std::span<Index> nodes, const std::vector<double>& keys, Index first)
{
    // Looking at each pair of so few has no branch to mispredict.
    constexpr std::size_t kMostNodesInPairs = 16;
    if (nodes.size() > kMostNodesInPairs) {
        std::ranges::stable_sort(nodes, {}, [&](Index node) { return keys[node - first]; });
        return;
    }
    std::array<Index, kMostNodesInPairs> old;
    std::array<double, kMostNodesInPairs> keyAt;
    for (std::size_t place = 0; place < nodes.size(); ++place) {
        old[place] = nodes[place];
        keyAt[place] = keys[nodes[place] - first];
    }
    for (std::size_t place = 0; place < nodes.size(); ++place) {
        Index before = 0;
        for (std::size_t other = 0; other < nodes.size(); ++other)
            before += Index{keyAt[other] < keyAt[place]} + (Index{keyAt[other] == keyAt[place]} & Index{other < place});
        nodes[before] = old[place];
    }
}

} // namespace

Arrangement::Arrangement(const LayeredGraph& graph, Progress& progress)
    : m_graph(graph)
    , m_progress(progress)
    , m_placeOf(graph.nodeCount())
{
    std::vector<float> portWidths(graph.nodeCount(), 1);
    for (const Segment& segment : graph.segments) {
        if (segment.slot > 0)
            portWidths[segment.upper] =
                std::min(portWidths[segment.upper], 1.0F / static_cast<float>(segment.slot + 1));
    }
    for (const Side side : kSides) {
        Links& links = m_links[side == Side::Below];
        links.all.resize(graph.segments.size());
        links.firstOf.resize(graph.nodeCount() + 1);
        for (Index node = 0; node < graph.nodeCount(); ++node)
            links.firstOf[node + 1] = links.firstOf[node] + graph.segmentsOf(node, side).size();
        std::ranges::transform(graph.segmentsByNode(side), links.all.begin(), [&](Index id) {
            const Segment& segment = graph.segments[id];
            const float offset = (static_cast<float>(segment.slot) + 0.5F) * portWidths[segment.upper];
            return Link{segment.end(opposite(side)), segment.end(side), side == Side::Above ? offset : 0,
                        segment.weight};
        });
    }
}

void Arrangement::setOrder(Order order)
{
    m_order = std::move(order);
    for (Index place = 0; place < m_order.size(); ++place)
        m_placeOf[m_order[place]] = place;
}

Range Arrangement::layerAt(Index step, Side startingSide) const
{
    m_progress.poll();
    return m_graph.layers[m_graph.layerFrom(startingSide, step)];
}

Index Arrangement::gatherEnds(Range layer, Side side, Index first)
{
    const std::span<const Link> links = linksTo(side).of(layer).of(linksTo(side).all);
    if (m_ends.size() < first + links.size())
        m_ends.resize(first + links.size());
    std::ranges::transform(links, m_ends.begin() + first, [&](const Link& link) {
        return End{static_cast<double>(m_placeOf[link.other]) + link.portOffset, link.weight};
    });
    return links.size();
}

inline Range Arrangement::endsOf(Index node, Range layer, Side side, Index first, Index mostUnsorted)
{
    Range ends = linksTo(side).of({node, 1});
    ends.first += first - linksTo(side).firstOf[layer.first];
    if (ends.count > mostUnsorted)
        std::ranges::sort(std::span(m_ends).subspan(ends.first, ends.count), {}, &End::place);
    return ends;
}

double Arrangement::averageOf(Range ends, Average average) const
{
    if (ends.count <= 1)
        return ends.count ? m_ends[ends.first].place : kNoKey;
    Work total = 0;
    double moment = 0;
    for (const End& end : ends.of(m_ends)) {
        total += end.weight;
        moment += end.place * static_cast<double>(end.weight);
    }
    if (average == Average::Mean)
        return moment / static_cast<double>(total);
    Index middle = ends.first;
    Work passed = m_ends[middle].weight;
    while (2 * passed < total)
        passed += m_ends[++middle].weight;
    return 2 * passed == total ? (m_ends[middle].place + m_ends[middle + 1].place) / 2 : m_ends[middle].place;
}

void Arrangement::sweep(Side side, Average average)
{
    for (Index step = 0; step < m_graph.layers.size(); ++step) {
        if (const Range layer = layerAt(step, side); layer.count > 1)
            sortLayer(layer, side, average);
    }
}

void Arrangement::sortLayer(Range layer, Side side, Average average)
{
    gatherEnds(layer, side, 0);
    m_keys.resize(layer.count);
    for (Index member = 0; member < layer.count; ++member)
        m_keys[member] =
            averageOf(endsOf(layer.first + member, layer, side, 0, average == Average::Mean ? kNone : 1), average);
    if (std::ranges::find(m_keys, kNoKey) != m_keys.end())
        keyLooseNodes(layer, side);
    const auto nodes = std::span(m_order).subspan(layer.first, layer.count);
    sortByKeys(nodes, m_keys, layer.first);
    for (Index place = 0; place < layer.count; ++place)
        m_placeOf[nodes[place]] = layer.first + place;
}

/// A node with no neighbour on the side swept from, such as a weight, goes with the other operands of its user.
void Arrangement::keyLooseNodes(Range layer, Side side)
{
    const IndexLists& onward = side == Side::Above ? m_graph.below : m_graph.above;
    const Index nextLayer = m_graph.layerOf[layer.first] + (side == Side::Above ? 1 : -1);
    if (nextLayer >= m_graph.layers.size())
        return;
    const Range next = m_graph.layers[nextLayer];
    const auto siblingsAt = [&](Index id) -> End& {
        return m_siblingKeys[m_graph.segments[id].end(opposite(side)) - next.first];
    };
    m_siblingKeys.assign(next.count, {});
    for (Index member = 0; member < layer.count; ++member) {
        if (m_keys[member] == kNoKey)
            continue;
        for (const Index id : onward[layer.first + member]) {
            siblingsAt(id).place += m_keys[member];
            ++siblingsAt(id).weight;
        }
    }
    double keyToTheLeft = 0;
    for (const Index node : layer.of(m_order)) {
        double& key = m_keys[node - layer.first];
        if (key == kNoKey) {
            End sum;
            for (const Index id : onward[node])
                sum = {sum.place + siblingsAt(id).place, sum.weight + siblingsAt(id).weight};
            key = sum.weight ? sum.place / static_cast<double>(sum.weight) : keyToTheLeft;
        }
        keyToTheLeft = key;
    }
}

void Arrangement::swapNeighbours(Side startingSide, bool swapsTies)
{
    for (Index step = 0; step < m_graph.layers.size(); ++step) {
        if (const Range layer = layerAt(step, startingSide); layer.count > 1)
            swapInLayer(layer, swapsTies);
    }
}

Work Arrangement::gainOfSwap(Range left, Range right) const
{
    const auto others = right.of(m_ends);
    Work gain = 0;
    if (std::min(left.count, right.count) <= kMostUnsortedEnds) {
        for (const End& a : left.of(m_ends)) {
            for (const End& b : others)
                gain += ((a.place > b.place) - (a.place < b.place)) * a.weight * b.weight;
        }
        return gain;
    }
    Work total = 0;
    for (const End& other : others)
        total += other.weight;
    Work before = 0;
    Work notAfter = 0;
    auto nextBefore = others.begin();
    auto nextNotAfter = others.begin();
    for (const End& end : left.of(m_ends)) {
        for (; nextBefore != others.end() && nextBefore->place < end.place; ++nextBefore)
            before += nextBefore->weight;
        for (; nextNotAfter != others.end() && nextNotAfter->place <= end.place; ++nextNotAfter)
            notAfter += nextNotAfter->weight;
        gain += end.weight * (before - (total - notAfter));
    }
    return gain;
}

void Arrangement::swapInLayer(Range layer, bool swapsTies)
{
    const Index aboveCount = gatherEnds(layer, Side::Above, 0);
    const Index belowCount = gatherEnds(layer, Side::Below, aboveCount);
    m_members.resize(layer.count);
    for (Index place = 0; place < layer.count; ++place) {
        Member& member = m_members[place];
        member.node = m_order[layer.first + place];
        member.above = endsOf(member.node, layer, Side::Above, 0, kMostUnsortedEnds);
        member.below = endsOf(member.node, layer, Side::Below, aboveCount, kMostUnsortedEnds);
    }

    Work work = 2 * kSwapPasses * (aboveCount + belowCount);
    const auto trySwap = [&](Index left, Work leastGain) {
        Member& a = m_members[left];
        Member& b = m_members[left + 1];
        work -= 1 + a.above.count + a.below.count + b.above.count + b.below.count;
        if (work < 0 || gainOfSwap(a.above, b.above) + gainOfSwap(a.below, b.below) < leastGain)
            return false;
        std::swap(a, b);
        return true;
    };
    if (swapsTies) {
        for (Index left = 0; left + 1 < layer.count; ++left)
            trySwap(left, 0);
    }
    for (Index member = 1; member < layer.count; ++member) {
        for (Index place = member; place > 0 && trySwap(place - 1, 1);)
            --place;
    }
    for (Index place = 0; place < layer.count; ++place) {
        m_order[layer.first + place] = m_members[place].node;
        m_placeOf[m_members[place].node] = layer.first + place;
    }
}

void Arrangement::countCrossings(std::vector<Work>& crossings)
{
    crossings.assign(m_graph.layers.size(), 0);
    for (Index upper = 0; upper + 1 < m_graph.layers.size(); ++upper) {
        const Range lower = layerAt(upper + 1, Side::Above);
        if (lower.count > 1) {
            crossings[upper] = linksTo(Side::Above).of(lower).count <= kMostSegmentsInPairs
                                   ? crossingsByPairs(lower)
                                   : crossingsBySums(m_graph.layers[upper], lower);
        }
    }
}

Work Arrangement::crossingsByPairs(Range lower)
{
    const std::span<const Link> links = linksTo(Side::Above).of(lower).of(linksTo(Side::Above).all);
    auto& [uppers, ports, lowers, weights] = m_gap;
    for (std::size_t one = 0; one < links.size(); ++one) {
        uppers[one] = static_cast<std::int32_t>(m_placeOf[links[one].other]);
        ports[one] = links[one].portOffset;
        lowers[one] = static_cast<std::int32_t>(m_placeOf[links[one].node]);
        weights[one] = links[one].weight;
    }
    // What the last row holds beyond the segments must not count.
    std::fill_n(weights.begin() + links.size(), kRow, 0);
    Work crossings = 0;
    for (std::size_t one = 0; one < links.size(); ++one) {
        std::array<Index, kRow> crossed{};
        for (std::size_t row = 0; row < links.size(); row += kRow) {
            for (std::size_t column = 0; column < kRow; ++column) {
                const std::size_t other = row + column;
                const bool startsLeft = uppers[other] - (ports[other] < ports[one]) < uppers[one];
                crossed[column] += weights[other] & -Index{startsLeft} & -Index{lowers[other] > lowers[one]};
            }
        }
        crossings += Work{weights[one]} * std::reduce(crossed.begin(), crossed.end());
    }
    return crossings;
}

/// The accumulator tree of Barth, Jünger and Mutzel (2002), as a Fenwick tree over the lower layer from the right.
Work Arrangement::crossingsBySums(Range upper, Range lower)
{
    Work crossings = 0;
    m_sums.assign(lower.count + 1, 0);
    const auto fromRight = [&](Index id) { return lower.first + lower.count - m_placeOf[m_graph.segments[id].lower]; };
    for (const Index node : upper.of(m_order)) {
        // The segments of one port do not cross each other, so all are looked up before any is entered.
        const auto ids = m_graph.below[node];
        for (std::size_t next = 0, entered = 0; next < ids.size();) {
            const Segment& segment = m_graph.segments[ids[next]];
            for (Index cell = fromRight(ids[next]) - 1; cell > 0; cell &= cell - 1)
                crossings += m_sums[cell] * segment.weight;
            if (++next < ids.size() && m_graph.segments[ids[next]].slot == segment.slot)
                continue;
            for (; entered < next; ++entered) {
                for (Index cell = fromRight(ids[entered]); cell <= lower.count; cell += cell & -cell)
                    m_sums[cell] += m_graph.segments[ids[entered]].weight;
            }
        }
    }
    return crossings;
}

} // namespace irscope::layered
