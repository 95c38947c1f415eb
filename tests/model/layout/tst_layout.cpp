#include "model/core/failure.h"
#include "model/layout/arrangement.h"
#include "model/layout/layout.h"
#include "model/layout/path_sifting.h"
#include "tests/support/suite.h"

#include <QTest>

#include <algorithm>
#include <map>
#include <numeric>
#include <random>
#include <set>

using namespace irscope;
using namespace Qt::StringLiterals;

namespace {

constexpr double kTolerance = 1e-6;

/// Builds an input whose boxes have random sizes and captions.
class Net {
public:
    explicit Net(unsigned seed = 1)
        : m_random(seed)
    {
    }

    Index pick(std::size_t count) { return m_random() % count; }
    Index size() const { return input.boxes.size(); }

    Index add(const std::vector<Index>& operands = {})
    {
        input.boxes.emplace_back(60 + pick(960) / 4.0, pick(4) ? 30 : 30 + pick(440) / 2.0);
        input.captionWidths.push_back(pick(5) ? 20 + static_cast<float>(pick(300)) / 2 : 0);
        for (const Index operand : operands)
            input.edges.push_back({operand, size() - 1});
        return size() - 1;
    }

    Index chain(Index x, Index length)
    {
        while (length-- > 0)
            x = add({x});
        return x;
    }

    Index fold(std::vector<Index> values)
    {
        for (std::size_t next = 0; next + 1 < values.size(); next += 2)
            values.push_back(add({values[next], values[next + 1]}));
        return values.back();
    }

    LayoutInput input;

private:
    std::mt19937 m_random;
};

/// One block of each shape that the benchmarks use.
Index addBlock(Net& net, const QString& shape, Index x, Index mask, bool withWeights)
{
    const auto multiply = [&](Index value) { return withWeights ? net.add({value, net.add()}) : net.add({value}); };
    std::vector<Index> values;
    if (shape == u"residual")
        return net.add({net.add({x, multiply(net.add({multiply(x)}))})});
    if (shape == u"transformer") {
        while (values.size() < 8)
            values.push_back(net.add({net.add({net.add({net.add({multiply(x), multiply(x)}), mask})}), multiply(x)}));
        x = net.add({x, net.fold(values)});
        return net.add({x, net.add({multiply(x)})});
    }
    if (shape == u"wide") {
        while (values.size() < 300)
            values.push_back(net.chain(x, 2));
        return net.fold(values);
    }
    values = {x};
    const auto recent = [&] { return values[values.size() - 1 - net.pick(std::min<std::size_t>(values.size(), 12))]; };
    while (values.size() < 40)
        values.push_back(net.add({recent(), recent()}));
    return net.fold({values.end() - 12, values.end()});
}

/// Adds a fork whose branches are chains, skips or further forks, and its join.
Index addSeriesParallel(Net& net, Index x, int depth)
{
    if (depth == 0 || net.pick(4) == 0)
        return net.chain(x, 1 + net.pick(3));
    if (net.pick(3) == 0)
        return addSeriesParallel(net, addSeriesParallel(net, x, depth - 1), depth - 1);
    const Index fork = net.add({x});
    std::vector<Index> ends;
    for (Index branches = 2 + net.pick(3); branches > 0; --branches)
        ends.push_back(addSeriesParallel(net, fork, depth - 1));
    if (net.pick(2))
        ends.insert(ends.begin() + net.pick(ends.size()), fork);
    return net.add(ends);
}

LayoutInput randomGraph(unsigned seed)
{
    Net net(seed);
    for (Index count = 1 + net.pick(40); count > 0; --count)
        net.add();
    for (Index count = net.pick(2 * net.size() + 2); count > 0; --count)
        net.input.edges.push_back({net.pick(net.size()), net.pick(net.size()), net.pick(3) ? 0 : net.pick(4)});
    if (seed % 4 == 0)
        net.input.captionWidths.clear();
    return net.input;
}

/// Every block's value is gathered at the end, and one mask feeds all blocks.
LayoutInput gatheredCaches(Index blocks)
{
    Net net;
    const Index mask = net.add();
    std::vector<Index> caches{net.add()};
    while (caches.size() < blocks)
        caches.push_back(net.add({net.chain(caches.back(), 3), mask}));
    net.add(caches);
    return net.input;
}

Layout layoutOf(const LayoutInput& input, const LayoutOptions& options = {})
{
    Progress progress;
    return layOut(input, options, progress);
}

bool near(double a, double b)
{
    return std::abs(a - b) < kTolerance;
}

/// Answers whether a rectangle, which may be a line, cuts into a box or a caption.
class Obstacles {
public:
    bool isFree(const QRectF& area) const
    {
        const QRectF inner = area.normalized();
        const auto end = m_byTop.lower_bound(inner.bottom() - kTolerance);
        for (auto it = m_byTop.lower_bound(inner.top() - m_tallest); it != end && it != m_byTop.end(); ++it) {
            const QRectF& other = it->second;
            if (other.bottom() > inner.top() + kTolerance && other.left() < inner.right() - kTolerance
                && other.right() > inner.left() + kTolerance)
                return false;
        }
        return true;
    }

    void add(const QRectF& rectangle)
    {
        m_byTop.emplace(rectangle.top(), rectangle);
        m_tallest = std::max(m_tallest, rectangle.height());
    }

private:
    std::multimap<double, QRectF> m_byTop;
    double m_tallest = 1;
};

QString faultOfLine(std::span<const QPointF> line, const Obstacles& obstacles, const QRectF& bounds, bool mayClimb)
{
    for (std::size_t i = 1; i < line.size(); ++i) {
        if (!bounds.contains(line[i - 1]) || !bounds.contains(line[i]))
            return u"leaves the picture"_s;
        if (!obstacles.isFree({line[i - 1], line[i]}))
            return u"crosses a box or a caption"_s;
        if (!mayClimb && line[i].y() <= line[i - 1].y())
            return u"does not point down"_s;
        if (i > 1 && line[i - 2].x() == line[i - 1].x() && line[i - 1].x() == line[i].x())
            return u"has a needless point"_s;
    }
    return {};
}

/// The first broken promise of layOut(), or nothing.
QString faultOf(const LayoutInput& input, const Layout& layout, bool hasCycles = false)
{
    if (layout.boxes.size() != input.boxes.size() || layout.edges.size() != input.edges.size()
        || layout.captions.size() != input.captionWidths.size())
        return u"the counts differ"_s;
    const QRectF bounds = QRectF({0, 0}, layout.size).adjusted(-kTolerance, -kTolerance, kTolerance, kTolerance);
    Obstacles obstacles;
    for (Index box = 0; box < input.boxes.size(); ++box) {
        const QRectF caption = layout.captions.empty() ? QRectF() : layout.captions[box];
        if (layout.boxes[box].size() != input.boxes[box])
            return u"box %1 changed its size"_s.arg(box);
        if (!layout.captions.empty()
            && (caption.width() != input.captionWidths[box] || !near(caption.top(), layout.boxes[box].bottom())))
            return u"caption %1 does not hang from its box"_s.arg(box);
        for (const QRectF& rectangle : {layout.boxes[box], caption}) {
            if (rectangle.isEmpty())
                continue;
            if (!bounds.contains(rectangle) || !obstacles.isFree(rectangle))
                return u"box %1 or its caption overlaps another or leaves the picture"_s.arg(box);
            obstacles.add(rectangle);
        }
    }

    std::map<std::pair<Index, Index>, double> outlets;
    std::set<std::pair<Index, double>> inlets;
    for (Index id = 0; id < input.edges.size(); ++id) {
        const LayoutEdge& edge = input.edges[id];
        const EdgeRoute& route = layout.edges[id];
        const auto leaving = (route.isCut() ? route.leavingStub : route.points).of(layout.points);
        const auto entering = (route.isCut() ? route.enteringStub : route.points).of(layout.points);
        const auto touches = [](QPointF point, const QRectF& box, double y) {
            return near(point.y(), y) && point.x() > box.left() && point.x() < box.right();
        };
        const QRectF& from = layout.boxes[edge.from];
        const QRectF& to = layout.boxes[edge.to];
        if (leaving.size() < 2 || entering.size() < 2 || !touches(leaving.front(), from, from.bottom())
            || !touches(entering.back(), to, to.top()))
            return u"edge %1 is not attached"_s.arg(id);
        if (outlets.try_emplace({edge.from, edge.port}, leaving[0].x()).first->second != leaving[0].x())
            return u"edge %1 does not leave at its value's port"_s.arg(id);
        if (!inlets.emplace(edge.to, entering.back().x()).second)
            return u"edge %1 shares its arrowhead"_s.arg(id);
        QString fault = faultOfLine(leaving, obstacles, bounds, hasCycles);
        if (route.isCut())
            fault += faultOfLine(entering, obstacles, bounds, false);
        if (!fault.isEmpty())
            return u"edge %1 %2"_s.arg(id).arg(fault);
    }
    const auto disorder = std::ranges::adjacent_find(
        outlets, [](const auto& a, const auto& b) { return a.first.first == b.first.first && a.second >= b.second; });
    return disorder == outlets.end() ? QString() : u"the ports of box %1 are out of order"_s.arg(disorder->first.first);
}

/// Counted from the geometry alone.
int crossingsOf(const Layout& layout)
{
    std::vector<std::pair<QPointF, QPointF>> pieces;
    for (const EdgeRoute& route : layout.edges) {
        for (Index i = 1; i < route.points.count; ++i)
            pieces.emplace_back(layout.points[route.points.first + i - 1], layout.points[route.points.first + i]);
    }
    std::ranges::sort(pieces, {}, [](const auto& piece) { return piece.first.y(); });
    const auto parts = [](const auto& line, const auto& other) {
        const auto side = [&](QPointF point) {
            const QPointF a = line.second - line.first;
            const QPointF b = point - line.first;
            return a.x() * b.y() - a.y() * b.x();
        };
        return side(other.first) * side(other.second) < -kTolerance;
    };
    int crossings = 0;
    for (auto a = pieces.begin(); a != pieces.end(); ++a) {
        for (auto b = a + 1; b != pieces.end() && b->first.y() < a->second.y(); ++b)
            crossings += parts(*a, *b) && parts(*b, *a);
    }
    return crossings;
}

layered::LayeredGraph layersOf(const LayoutInput& input)
{
    using namespace layered;
    Progress progress;
    return buildLayers(input, findValues(input), rankBoxes(breakCycles(input), {progress}),
                       std::vector<bool>(input.edges.size()), {progress});
}

/// By looking at every pair of segments.
layered::Work crossingsOf(const layered::LayeredGraph& graph, const layered::Order& order)
{
    std::vector<Index> placeOf(order.size());
    for (Index place = 0; place < order.size(); ++place)
        placeOf[order[place]] = place;
    layered::Work crossings = 0;
    for (const layered::Segment& a : graph.segments) {
        for (const layered::Segment& b : graph.segments) {
            if (placeOf[a.lower] > placeOf[b.lower]
                && std::pair(placeOf[a.upper], a.slot) < std::pair(placeOf[b.upper], b.slot))
                crossings += a.weight * b.weight;
        }
    }
    return crossings;
}

qsizetype cutCount(const Layout& layout)
{
    return std::ranges::count_if(layout.edges, &EdgeRoute::isCut);
}

/// The least total edge length, by trying every ranking of boxes whose edges lead from lower to higher numbers.
int shortestLength(const LayoutInput& input, std::vector<int>& ranks)
{
    const Index box = ranks.size();
    if (box == input.boxes.size())
        return 0;
    int shortest = 1000;
    for (int rank = 0; rank < std::ssize(input.boxes); ++rank) {
        int length = 0;
        for (const LayoutEdge& edge : input.edges) {
            if (edge.to == box)
                length += rank > ranks[edge.from] ? rank - ranks[edge.from] : 1000;
        }
        if (length >= shortest)
            continue;
        ranks.push_back(rank);
        shortest = std::min(shortest, length + shortestLength(input, ranks));
        ranks.pop_back();
    }
    return shortest;
}

} // namespace

class TestLayout : public QObject {
    Q_OBJECT

private slots:
    void emptyInputGivesEmptyPicture()
    {
        const Layout layout = layoutOf({});
        QCOMPARE(layout.size, QSizeF(0, 0));
        QCOMPARE(faultOf({}, layout), QString());
    }

    void randomGraphsKeepThePromises()
    {
        for (unsigned seed = 0; seed < 300; ++seed) {
            const LayoutInput input = randomGraph(seed);
            const Layout layout = layoutOf(input, seed % 5 ? LayoutOptions() : LayoutOptions{2, 2, 2, 30});
            const QString fault = faultOf(input, layout, true);
            QVERIFY2(fault.isEmpty(), qPrintable(u"seed %1: %2"_s.arg(seed).arg(fault)));
            QCOMPARE(cutCount(layout), 0);
        }
    }

    void largeRandomGraphKeepsThePromisesWithStubs()
    {
        Net net;
        while (net.size() < 6000)
            net.add();
        while (net.input.edges.size() < 12'000)
            net.input.edges.push_back({net.pick(6000), net.pick(6000), net.pick(2)});
        const Layout layout = layoutOf(net.input);
        QCOMPARE(faultOf(net.input, layout, true), QString());
        QVERIFY(cutCount(layout) > 0);
    }

    void shapesKeepThePromises_data()
    {
        QTest::addColumn<QString>("shape");
        QTest::addColumn<bool>("withWeights");
        QTest::addColumn<bool>("isPlanar");
        QTest::newRow("residual") << u"residual"_s << false << true;
        QTest::newRow("residual with weights") << u"residual"_s << true << true;
        QTest::newRow("transformer") << u"transformer"_s << false << false;
        QTest::newRow("transformer with weights") << u"transformer"_s << true << false;
        QTest::newRow("wide") << u"wide"_s << false << true;
        QTest::newRow("tangled") << u"tangled"_s << false << false;
    }

    void shapesKeepThePromises()
    {
        QFETCH(QString, shape);
        QFETCH(bool, withWeights);
        QFETCH(bool, isPlanar);
        Net net;
        const Index mask = net.add();
        for (Index x = net.add({net.add(), mask}); net.size() < 2000;)
            x = addBlock(net, shape, x, mask, withWeights);
        const Layout layout = layoutOf(net.input);
        QCOMPARE(faultOf(net.input, layout), QString());
        QCOMPARE(cutCount(layout), 0);
        QCOMPARE(crossingsOf(layout) == 0, isPlanar);

        const Layout again = layoutOf(net.input);
        QVERIFY(again.boxes == layout.boxes && again.captions == layout.captions && again.points == layout.points);
    }

    void sectionsJoinWithoutASeam_data()
    {
        QTest::addColumn<QString>("shape");
        for (const char* shape : {"residual", "wide", "tangled", "loops", "long weights"})
            QTest::newRow(shape) << shape;
    }

    void sectionsJoinWithoutASeam()
    {
        QFETCH(QString, shape);
        Net net;
        for (Index x = net.add(); net.size() < 25'000;) {
            if (shape == u"loops") {
                const Index entry = net.add({x});
                x = net.chain(entry, net.pick(4));
                net.input.edges.push_back({x, entry});
                x = net.add({x});
            } else if (shape == u"long weights") {
                x = net.add({net.chain(x, 1 + net.pick(4)), net.chain(net.add(), net.pick(4))});
            } else {
                x = addBlock(net, shape, x, kNone, true);
            }
        }
        using namespace layered;
        QCOMPARE(findSections(net.input, rankRoughly(breakCycles(net.input))).count, 3U);
        const Layout layout = layoutOf(net.input);
        QCOMPARE(faultOf(net.input, layout, shape == u"loops"), QString());
        QCOMPARE(cutCount(layout), 0);
    }

    void deepChainIsStraight()
    {
        Net net;
        net.chain(net.add(), 100'000);
        const Layout layout = layoutOf(net.input);
        QCOMPARE(faultOf(net.input, layout), QString());
        const double x = layout.points[0].x();
        QVERIFY(std::ranges::all_of(layout.boxes, [&](const QRectF& box) { return near(box.center().x(), x); }));
        QCOMPARE(layout.points.size(), 2 * layout.edges.size());
    }

    void deepCycleClimbsOnce()
    {
        Net net;
        net.input.edges.push_back({net.chain(net.add(), 100'000), 0});
        const Layout layout = layoutOf(net.input);
        QCOMPARE(cutCount(layout), 0);
        QVERIFY(std::ranges::is_sorted(layout.boxes, {}, &QRectF::top));
    }

    void mainLineIsStraightBesideSkipsAndWeights()
    {
        Net net;
        std::vector<Index> line{net.chain(net.add(), 2)};
        for (int block = 0; block < 20; ++block) {
            const Index x = line.back();
            line.push_back(net.add({x, net.add()}));
            line.push_back(net.add({line.back()}));
            line.push_back(block % 3 ? net.add({x, line.back()}) : net.add({line.back(), x}));
        }
        const Layout layout = layoutOf(net.input);
        for (const Index box : line)
            QCOMPARE(layout.boxes[box].center().x(), layout.boxes[0].center().x());
        for (Index edge = 0; edge < net.input.edges.size(); ++edge) {
            const auto from = std::ranges::find(line, net.input.edges[edge].from);
            if (from < line.end() - 1 && from[1] == net.input.edges[edge].to)
                QCOMPARE(layout.edges[edge].points.count, 2);
        }
    }

    void aSkipConnectionKeepsCloseWhereItsTrunkMustGoAround()
    {
        LayoutInput input{.boxes = std::vector<QSizeF>(20, {80, 30})};
        input.boxes[15].setWidth(2000);
        for (Index box = 1; box < input.boxes.size(); ++box)
            input.edges.push_back({box - 1, box});
        input.edges.insert(input.edges.end(), {{0, 4}, {0, 8}, {0, 19}});
        const Layout layout = layoutOf(input);
        QCOMPARE(faultOf(input, layout), QString());
        for (const QPointF point : layout.edges[input.edges.size() - 3].points.of(layout.points))
            QVERIFY(std::abs(point.x() - layout.boxes[2].center().x()) < 100);
    }

    void edgesLeaveAndEnterOnTheNearSide()
    {
        const LayoutInput input{.boxes = std::vector<QSizeF>(6, {200, 30}),
                                .edges = {{0, 1}, {1, 2}, {2, 3}, {3, 4}, {5, 3}}};
        const Layout layout = layoutOf(input);
        const auto points = layout.edges.back().points.of(layout.points);
        QCOMPARE(points.front().x(), layout.boxes[5].left() + 10);
        QCOMPARE(points.back().x(), layout.boxes[3].right() - 10);
    }

    void treesHaveNoCrossings()
    {
        for (unsigned seed = 0; seed < 40; ++seed) {
            Net net(seed);
            for (net.add(); net.size() < 150;) {
                const Index parent = net.pick(net.size());
                const Index child = net.add();
                net.input.edges.push_back(seed % 2 ? LayoutEdge{parent, child, net.pick(3)}
                                                   : LayoutEdge{child, parent});
            }
            QCOMPARE(crossingsOf(layoutOf(net.input)), 0);
        }
    }

    void seriesParallelNetsHaveNoCrossings()
    {
        for (unsigned seed = 0; seed < 60; ++seed) {
            Net net(seed);
            addSeriesParallel(net, net.add(), 4);
            const Layout layout = layoutOf(net.input);
            QCOMPARE(faultOf(net.input, layout), QString());
            QVERIFY2(crossingsOf(layout) == 0, qPrintable(u"seed %1"_s.arg(seed)));
        }
    }

    void layerNormHasNoCrossing()
    {
        Net net;
        const Index x = net.add();
        const Index mean = net.add({x});
        net.add({net.add({x, mean}), net.chain(net.add({x, mean}), 2)});
        QCOMPARE(crossingsOf(layoutOf(net.input)), 0);
    }

    void edgesOfOneValueShareATrunk()
    {
        for (const Index users : {2, 300}) {
            Net net;
            const Index mask = net.add();
            for (Index x = net.add({mask}), user = 0; user < users; ++user)
                x = net.add({net.chain(x, 2), mask});
            const Layout layout = layoutOf(net.input);
            std::set<double> lanes;
            for (Index edge = 1; edge < net.input.edges.size(); ++edge) {
                const auto points = layout.edges[edge].points.of(layout.points);
                if (net.input.edges[edge].from == mask)
                    lanes.insert(points[points.size() - 3].x()); // where its last bend starts
            }
            QCOMPARE(lanes.size(), 1);
        }
    }

    void widthDoesNotGrowWithDepth_data()
    {
        QTest::addColumn<bool>("hasSideBranches");
        QTest::newRow("lopsided blocks") << false;
        QTest::newRow("overlapping side branches") << true;
    }

    void widthDoesNotGrowWithDepth()
    {
        QFETCH(bool, hasSideBranches);
        const auto widthOf = [&](int blocks) {
            Net net;
            for (Index x = net.chain(net.add(), 20); blocks-- > 0;) {
                x = hasSideBranches ? net.add({x, net.chain(net.add(), 5)})
                                    : net.fold({net.add({x}), net.add({x}), net.add({x}), net.add({x}), net.add({x})});
            }
            return layoutOf(net.input).size.width();
        };
        QVERIFY(widthOf(1000) < 2 * widthOf(20));
    }

    void swappingAndSiftingNeverAddCrossings()
    {
        using namespace layered;
        Progress progress;
        for (unsigned seed = 0; seed < 60; ++seed) {
            const LayeredGraph graph = layersOf(randomGraph(seed));
            Order order(graph.nodeCount());
            std::iota(order.begin(), order.end(), 0);
            Arrangement arrangement(graph, progress);
            arrangement.setOrder(order);
            PathSifter sifter(graph, progress, 10'000'000);
            Work before = std::numeric_limits<Work>::max();
            std::vector<Work> counted;
            for (int round = 0; round < 5; ++round) {
                arrangement.countCrossings(counted);
                const Work crossings = crossingsOf(graph, arrangement.order());
                QCOMPARE(std::reduce(counted.begin(), counted.end()), crossings);
                QVERIFY(crossings <= std::exchange(before, crossings));
                if (round % 2)
                    arrangement.swapNeighbours(Side::Above, true);
                else
                    arrangement.setOrder(sifter.sift(arrangement.order(), counted));
            }
        }
    }

    void windingTrunkIsCutBeforeItFillsTheMemory()
    {
        using namespace layered;
        Net net;
        const Index mask = net.add();
        for (Index x = net.add({mask}); net.size() < 3000;)
            x = net.add({x, mask});
        const LayeredGraph graph = layersOf(net.input);
        std::vector<double> centres;
        for (Index node = 0; node < graph.nodeCount(); ++node)
            centres.push_back(graph.isBox(node) ? 0 : 400 + 10 * (graph.layerOf[node] % 2));
        Progress progress;
        const Values values = findValues(net.input);
        const Layout layout =
            routeEdges(net.input, {}, values, placeOutlets(net.input, values), graph, centres, {progress, 0});
        QCOMPARE(faultOf(net.input, layout), QString());
        QVERIFY(cutCount(layout) > 0);
        QVERIFY(layout.points.size() < 40 * layout.edges.size());
    }

    void ranksAreShortest()
    {
        Progress progress;
        for (unsigned seed = 0; seed < 150; ++seed) {
            Net net(seed);
            for (net.add(); net.size() < 8;) {
                std::vector<Index> operands(net.pick(4));
                std::ranges::generate(operands, [&] { return net.pick(net.size()); });
                net.add(operands);
            }
            const layered::Ranks ranks = layered::rankBoxes(layered::breakCycles(net.input), {progress});
            int length = 0;
            for (const LayoutEdge& edge : net.input.edges)
                length += ranks[edge.to] - ranks[edge.from];
            std::vector<int> tried;
            QCOMPARE(length, shortestLength(net.input, tried));
        }
    }

    void operandsStandInTheirOrder()
    {
        Net net;
        const Index x = net.add();
        const std::vector<Index> made{net.add({x}), net.add({x}), net.add({x})};
        net.add({made[2], made[0], made[1]});
        const Layout layout = layoutOf(net.input);
        QVERIFY(layout.boxes[made[2]].x() < layout.boxes[made[0]].x());
        QVERIFY(layout.boxes[made[0]].x() < layout.boxes[made[1]].x());
    }

    void parallelEdgesAndSelfLoopsAreDistinct()
    {
        const LayoutInput input{{{80, 30}, {80, 30}}, {120, 120}, {{0, 1}, {0, 1}, {1, 1}, {1, 1}}};
        const Layout layout = layoutOf(input);
        QCOMPARE(faultOf(input, layout, true), QString());
        const auto headOf = [&](Index edge) { return layout.edges[edge].points.of(layout.points).back().x(); };
        QVERIFY(headOf(1) - headOf(0) >= 10);
    }

    void captionFollowsTheFirstPortIfItFitsThere()
    {
        for (const double width : {70.0, 180.0, 400.0}) {
            const LayoutInput input{{{width, 30}, {60, 30}}, {120, 0}, {{0, 1, 0}, {0, 1, 1}, {0, 1, 2}}};
            const Layout layout = layoutOf(input);
            QCOMPARE(faultOf(input, layout), QString());
            const EdgeRoute& labelled = width > 120 ? layout.edges.front() : layout.edges.back();
            QCOMPARE(layout.captions[0].left(), layout.points[labelled.points.first].x() + 6);
        }
    }

    void looseBoxesFormABlockBesideTheGraph()
    {
        Net net;
        net.chain(net.add(), 500);
        while (net.size() < 3000)
            net.add();
        const Layout layout = layoutOf(net.input);
        QCOMPARE(faultOf(net.input, layout), QString());
        QRectF block;
        for (Index box = 501; box < net.size(); ++box)
            block |= layout.boxes[box];
        QCOMPARE(block.top(), 0);
        QVERIFY(block.left() > layout.boxes[0].right());
        QVERIFY(block.width() > block.height() && block.width() < 3 * block.height());
    }

    void onlyLongLoneEdgesAreCut()
    {
        QCOMPARE(cutCount(layoutOf(gatheredCaches(200))), 0);

        const LayoutInput input = gatheredCaches(700);
        const Layout layout = layoutOf(input);
        QCOMPARE(faultOf(input, layout), QString());
        QVERIFY(cutCount(layout) > 0 && layout.edges[input.edges.size() - 700].isCut());
        for (Index edge = 0; edge < input.edges.size(); ++edge)
            QVERIFY(!layout.edges[edge].isCut() || input.edges[edge].to == input.boxes.size() - 1);
        QCOMPARE(cutCount(layoutOf(input, {.allowStubs = false})), 0);
    }

    void refusesWhatCannotBeDrawnWithoutStubs()
    {
        QVERIFY_THROWS_EXCEPTION(Failure, layoutOf(gatheredCaches(5000), {.allowStubs = false}));
    }

    void stopsWhenCancelled()
    {
        Progress progress;
        progress.cancel();
        const LayoutInput input = gatheredCaches(20);
        QVERIFY_THROWS_EXCEPTION(Cancelled, layOut(input, {}, progress));

        using namespace layered;
        const Values values = findValues(input);
        const LayeredGraph graph = layersOf(input);
        QVERIFY_THROWS_EXCEPTION(Cancelled, orderLayers(graph, {progress}));
        QVERIFY_THROWS_EXCEPTION(Cancelled, placeNodes(input, {}, placeOutlets(input, values), graph, {progress}));
    }
};

IRSCOPE_SUITE(TestLayout)
#include "tst_layout.moc"
