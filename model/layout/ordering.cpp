#include "model/layout/arrangement.h"
#include "model/layout/path_sifting.h"

#include <algorithm>
#include <numeric>
#include <random>
#include <utility>

namespace irscope::layered {
namespace {

/// At one unit for each node and segment of a sweep.
constexpr Work kSpareSweepWork = 600'000;
constexpr Work kSpareSiftingWork = 20'000'000;
constexpr Work kLeastSweeps = 4;
/// Of those, in a graph too large for more. To swap and count after them would take a quarter of the search's time,
/// and remove under 1% of the crossings.
constexpr int kRoughSweeps = 2;
constexpr Work kMostSweeps = 300;
constexpr int kRoundsWithoutGain = 3;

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

    for (Index step = 0; step < graph.layers.size(); ++step) {
        const Range layer = graph.layers[graph.layerFrom(towards, step)];
        for (Index node = layer.first + layer.count; node-- > layer.first;) {
            if (graph.segmentsOf(node, opposite(towards)).empty())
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
        const auto ids = graph.segmentsOf(node, towards);
        for (auto id = ids.rbegin(); id != ids.rend(); ++id)
            pending.push_back(graph.segments[*id].end(towards));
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
    const std::vector<Work>& offeredCrossings() const { return m_offered; }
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

class Search {
public:
    Search(const LayeredGraph& graph, const Effort& effort)
        : m_graph(graph)
        , m_size(graph.nodeCount() + std::ssize(graph.segments))
        , m_arrangement(graph, effort.progress)
        , m_sifter(graph, effort.progress, effort.spare(kSpareSiftingWork, m_size))
        , m_best(graph)
        , m_sweeps(std::min(kMostSweeps, kLeastSweeps + effort.spare(kSpareSweepWork, m_size) / m_size))
    {
    }

    Order run()
    {
        for (const Side towards : kSides) {
            m_arrangement.setOrder(depthFirstOrder(m_graph, towards, 0));
            m_best.learnFrom(m_arrangement);
            if (m_best.isPerfect())
                return m_best.order();
        }
        for (Index start = 0; m_sweeps > 0 && !m_best.isPerfect(); ++start) {
            const Side side = start % 2 ? Side::Below : Side::Above;
            m_arrangement.setOrder(start == 0 ? m_best.order() : depthFirstOrder(m_graph, side, start / 2));
            sweepWhileGaining(side, start / 2 % 2 ? Average::Median : Average::Mean,
                              start == 0 && m_sweeps == kLeastSweeps ? kRoughSweeps : 0);
            siftWhileGaining();
        }
        m_arrangement.setOrder(m_best.order());
        m_arrangement.swapNeighbours(Side::Above, false);
        return m_arrangement.order();
    }

private:
    /// `round` changes the arrangement, or returns false if it has no work left.
    template <typename Round>
    void repeatWhileGaining(const Round& round)
    {
        Work fewest = std::numeric_limits<Work>::max();
        for (int number = 0, idle = 0; idle < kRoundsWithoutGain && !m_best.isPerfect() && round(number); ++number) {
            const Work crossings = m_best.learnFrom(m_arrangement);
            idle = crossings < fewest ? 0 : idle + 1;
            fewest = std::min(fewest, crossings);
        }
    }

    void sweepWhileGaining(Side side, Average average, int roughSweeps)
    {
        for (int number = 0; number < roughSweeps; ++number, --m_sweeps)
            m_arrangement.sweep(std::exchange(side, opposite(side)), average);
        repeatWhileGaining([&](int number) {
            if (m_sweeps-- <= 0)
                return false;
            m_arrangement.sweep(side, average);
            side = opposite(side);
            m_arrangement.swapNeighbours(side, (roughSweeps + number) % 4 >= 2);
            return true;
        });
    }

    void siftWhileGaining()
    {
        repeatWhileGaining([&](int) {
            if (!m_sifter.hasWorkLeft())
                return false;
            m_arrangement.setOrder(m_sifter.sift(m_arrangement.order(), m_best.offeredCrossings()));
            return true;
        });
    }

    const LayeredGraph& m_graph;
    Work m_size;
    Arrangement m_arrangement;
    PathSifter m_sifter;
    BestOrder m_best;
    Work m_sweeps;
};

} // namespace

Order orderLayers(const LayeredGraph& graph, const Effort& effort)
{
    return Search(graph, effort).run();
}

} // namespace irscope::layered
