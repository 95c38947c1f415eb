#include "model/layout/arrangement.h"

#include <algorithm>
#include <numeric>
#include <random>

namespace irscope::layered {
namespace {

/// Spent on further sweeps and starts, at one unit for each node and segment of a sweep.
constexpr Work kSpareWork = 1'500'000;
constexpr Work kLeastSweeps = 4;
constexpr Work kMostSweeps = 600;
constexpr int kSweepsWithoutGain = 4;

/// Fills each layer in the order in which a depth-first search towards that side reaches its nodes. Seed 0 takes
/// operands and users in their own order; any other shuffles them.
Order depthFirstOrder(const LayeredGraph& graph, Side towards, Index seed)
{
    Order order(graph.nodeCount());
    std::vector<Index> filled(graph.layers.size());
    std::vector<bool> isPlaced(graph.nodeCount());
    std::vector<Index> pending;
    std::minstd_rand random(seed);
    // Not std::shuffle, whose result depends on the standard library.
    const auto shuffleFrom = [&](std::size_t first) {
        for (std::size_t place = first + 1; seed != 0 && place < pending.size(); ++place)
            std::swap(pending[place], pending[first + random() % (place - first + 1)]);
    };

    const bool climbs = towards == Side::Above;
    for (Index step = 0; step < graph.layers.size(); ++step) {
        const Range layer = graph.layers[climbs ? step : graph.layers.size() - 1 - step];
        for (Index node = layer.first + layer.count; node-- > layer.first;) {
            if ((climbs ? graph.below : graph.above)[node].empty())
                pending.push_back(node);
        }
    }
    while (!pending.empty()) {
        const Index node = pending.back();
        pending.pop_back();
        if (isPlaced[node])
            continue;
        isPlaced[node] = true;
        const Index layer = graph.layerOf[node];
        order[graph.layers[layer].first + filled[layer]++] = node;
        const std::size_t first = pending.size();
        const auto ids = (climbs ? graph.above : graph.below)[node];
        for (auto id = ids.rbegin(); id != ids.rend(); ++id)
            pending.push_back(climbs ? graph.segments[*id].upper : graph.segments[*id].lower);
        shuffleFrom(first);
    }
    return order;
}

/// The best order seen for each stretch of layers. Two orders can be spliced at any layer on which they agree, so
/// one lucky block counts even if the sweep that found it spoilt a hundred others.
class BestOrder {
public:
    explicit BestOrder(const LayeredGraph& graph)
        : m_layers(graph.layers)
    {
    }

    const Order& order() const { return m_order; }
    bool isPerfect() const { return m_total == 0; }

    /// Takes what is better in the arrangement, and returns how many crossings the arrangement has.
    Work learnFrom(Arrangement& arrangement)
    {
        arrangement.countCrossings(m_offered);
        const Work offeredTotal = std::reduce(m_offered.begin(), m_offered.end());
        const Order& offer = arrangement.order();
        if (m_order.empty()) {
            m_order = offer;
            m_crossings = m_offered;
            m_total = offeredTotal;
            return offeredTotal;
        }
        Work gain = 0;
        for (Index first = 0, last = 0; last < m_layers.size(); ++last) {
            gain += m_crossings[last] - m_offered[last];
            const Index next = last + 1;
            if (next < m_layers.size() && !std::ranges::equal(m_layers[next].of(offer), m_layers[next].of(m_order)))
                continue;
            if (gain > 0) {
                for (Index layer = first; layer <= last; ++layer) {
                    std::ranges::copy(m_layers[layer].of(offer), m_order.begin() + m_layers[layer].first);
                    m_crossings[layer] = m_offered[layer];
                }
                m_total -= gain;
            }
            first = next;
            gain = 0;
        }
        return offeredTotal;
    }

private:
    const std::vector<Range>& m_layers;
    Order m_order;
    std::vector<Work> m_crossings;
    std::vector<Work> m_offered;
    Work m_total = 0;
};

} // namespace

Order orderLayers(const LayeredGraph& graph, const Effort& effort)
{
    Arrangement arrangement(graph, effort.progress);
    BestOrder best(graph);
    for (const Side towards : {Side::Above, Side::Below}) {
        arrangement.setOrder(depthFirstOrder(graph, towards, 0));
        best.learnFrom(arrangement);
        if (best.isPerfect())
            return best.order();
    }

    const Work sweepCost = graph.nodeCount() + std::ssize(graph.segments);
    Work sweeps = std::min(kMostSweeps, kLeastSweeps + effort.partOf(kSpareWork) / sweepCost);
    for (Index start = 0; sweeps > 0 && !best.isPerfect(); ++start) {
        const Side firstSide = start % 2 ? Side::Below : Side::Above;
        const Side secondSide = start % 2 ? Side::Above : Side::Below;
        arrangement.setOrder(start == 0 ? best.order() : depthFirstOrder(graph, firstSide, start / 2));
        Work fewest = std::numeric_limits<Work>::max();
        for (int sweep = 0, idle = 0; idle < kSweepsWithoutGain && sweeps > 0 && !best.isPerfect(); ++sweep, --sweeps) {
            const Side side = sweep % 2 ? secondSide : firstSide;
            arrangement.sweep(side, start / 2 % 2 ? Average::Median : Average::Mean);
            arrangement.swapNeighbours(sweep % 2 ? firstSide : secondSide, sweep % 4 >= 2);
            const Work crossings = best.learnFrom(arrangement);
            idle = crossings < fewest ? 0 : idle + 1;
            fewest = std::min(fewest, crossings);
        }
    }
    arrangement.setOrder(best.order());
    arrangement.swapNeighbours(Side::Above, false);
    return arrangement.order();
}

} // namespace irscope::layered
