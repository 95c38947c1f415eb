#include "model/analysis/reach.h"
#include "model/analysis/repeats.h"
#include "tests/model/analysis/analysis_support.h"
#include "tests/support/suite.h"

#include <QRandomGenerator>
#include <QTest>

#include <numeric>

using namespace irscope;
using namespace irscope::test;

namespace {

std::vector<Repeat> repeatsOf(const Graph& graph)
{
    Progress progress;
    return findRepeats(graph, graph.entry, builtInOperators(), progress);
}

/// "12x31 2x3": the count and the block size of each.
QString outline(const Graph& graph)
{
    QStringList parts;
    for (const Repeat& repeat : repeatsOf(graph))
        parts << u"%1x%2"_s.arg(repeat.count()).arg(repeat.blockSize);
    return parts.join(u' ');
}

/// Whether the graph has no cycle when each node stands for those that have it as their box.
bool isAcyclic(const Graph& graph, const Nodes& boxOf)
{
    std::vector<Nodes> users(boxOf.size());
    Nodes waitingFor(boxOf.size());
    for (Index node = 0; node < boxOf.size(); ++node) {
        for (const Operand& operand : graph.operandsOf(graph.nodes[node])) {
            if (const Index feeder = boxOf[graph.values[operand.value].producer]; feeder != boxOf[node]) {
                users[feeder].push_back(boxOf[node]);
                ++waitingFor[boxOf[node]];
            }
        }
    }
    Nodes ready;
    for (Index box = 0; box < boxOf.size(); ++box) {
        if (waitingFor[box] == 0)
            ready.push_back(box);
    }
    for (std::size_t next = 0; next < ready.size(); ++next) {
        for (const Index user : users[ready[next]]) {
            if (--waitingFor[user] == 0)
                ready.push_back(user);
        }
    }
    return ready.size() == boxOf.size();
}

/// The block's operators, with each operand as its place in the block or as -1.
QString wiringOf(const Graph& graph, std::span<const Index> block)
{
    QString text;
    for (const Index node : block) {
        text += graph.nodes[node].op;
        for (const Operand& operand : graph.operandsOf(graph.nodes[node])) {
            const auto feeder = std::ranges::find(block, graph.values[operand.value].producer);
            text += u' ' + QString::number(feeder == block.end() ? -1 : feeder - block.begin());
        }
    }
    return text;
}

QString faultOf(const Graph& graph, const std::vector<Repeat>& repeats)
{
    Nodes byRepeat(graph.nodes.size());
    std::iota(byRepeat.begin(), byRepeat.end(), 0);
    Nodes byBlock = byRepeat;
    std::vector<bool> isTaken(graph.nodes.size());
    for (const Repeat& repeat : repeats) {
        for (Index number = 0; number < repeat.count(); ++number) {
            if (wiringOf(graph, repeat.block(number)) != wiringOf(graph, repeat.block(0)))
                return u"blocks differ"_s;
            for (const Index node : repeat.block(number)) {
                if (isTaken[node])
                    return u"repeats overlap"_s;
                isTaken[node] = true;
                byRepeat[node] = repeat.nodes.front();
                byBlock[node] = repeat.block(number).front();
            }
        }
    }
    return isAcyclic(graph, byRepeat) && isAcyclic(graph, byBlock) ? QString() : u"collapsing makes a cycle"_s;
}

/// Layers of eight nodes that share a computed mask, prepare a weight, and give a cache as a further result.
Graph decoder(int layers)
{
    GraphSketch sketch;
    Index state = sketch.op("take", {sketch.constant(), sketch.input()});
    const Index mask = sketch.op("trilu", {sketch.op("ones", {})});
    Nodes results;
    for (int layer = 0; layer < layers; ++layer) {
        const Index weight = sketch.op("transpose", {sketch.constant()});
        const Index normed = sketch.op("nn.layer_norm", {state});
        const Index key = sketch.op("nn.matmul", {weight, normed});
        results.push_back(sketch.op("copy", {key}));
        const Index scores = sketch.op("add", {mask, sketch.op("multiply", {key, normed})});
        state = sketch.op("subtract", {sketch.op("nn.softmax", {scores}), state});
    }
    results.push_back(sketch.op("nn.dense", {sketch.op("nn.layer_norm", {state}), sketch.constant()}));
    sketch.output(sketch.add(NodeKind::Structure, u"tuple"_s, results));
    return sketch.finish();
}

Index chain(GraphSketch& sketch, Index from, const std::vector<const char*>& ops, int times, const Shape& shape = {4})
{
    for (int time = 0; time < times; ++time) {
        for (const char* op : ops)
            from = sketch.op(op, {from}, shape);
    }
    return from;
}

} // namespace

class TestGraphStructure : public QObject {
    Q_OBJECT

private slots:
    void reachFollowsEdges()
    {
        GraphSketch sketch;
        const Index input = sketch.input();
        const Index weight = sketch.constant();
        const Index left = sketch.op("add", {input, weight});
        const Index right = sketch.op("exp", {input});
        const Index join = sketch.op("add", {left, right});
        const Index last = sketch.op("add", {join, weight});
        const Index output = sketch.output(last);
        const Graph graph = sketch.finish();
        QCOMPARE(upstreamOf(graph, join), (Nodes{input, weight, left, right, join}));
        QCOMPARE(downstreamOf(graph, right), (Nodes{right, join, last, output}));
        QCOMPARE(neighbourhoodOf(graph, left, 0), (Nodes{weight, left}));
        QCOMPARE(neighbourhoodOf(graph, right, 1), (Nodes{input, right, join}));
        QCOMPARE(neighbourhoodOf(graph, output, 2), (Nodes{weight, join, last, output}));
        QCOMPARE(neighbourhoodOf(graph, left, 2), (Nodes{input, weight, left, right, join, last}));
        QCOMPARE(neighbourhoodOf(graph, weight, 1), (Nodes{weight, left, last}));
    }

    void reachSeesWhatABodyCaptures()
    {
        GraphSketch sketch;
        const Index captured = sketch.input();
        const Index condition = sketch.input();
        const Index region = sketch.beginFunction(FunctionKind::Region);
        const Index inner = sketch.op("exp", {captured});
        sketch.function = 0;
        const Index choice = sketch.holder(NodeKind::Control, {region}, {condition});
        const Graph graph = sketch.finish();
        QCOMPARE(upstreamOf(graph, choice), (Nodes{captured, condition, choice}));
        QCOMPARE(downstreamOf(graph, captured), (Nodes{captured, choice}));
        QCOMPARE(upstreamOf(graph, inner), Nodes{inner});
    }

    void cyclesAndDanglingOperandsDoNoHarm()
    {
        GraphSketch sketch;
        const Index start = sketch.op("add", {});
        sketch.connect(start, {chain(sketch, start, {"exp"}, 9), kNone});
        chain(sketch, sketch.input(), {"log"}, 5);
        const Graph graph = sketch.finish();
        QCOMPARE(upstreamOf(graph, start).size(), 10U);
        QCOMPARE(outline(graph), u"5x1"_s);
    }

    void findsEveryLayerOfADecoder()
    {
        for (const int layers : {2, 3, 12}) {
            const Graph graph = decoder(layers);
            QCOMPARE(outline(graph), u"%1x8"_s.arg(layers));
            const std::vector<Repeat> repeats = repeatsOf(graph);
            QCOMPARE(faultOf(graph, repeats), QString());
            QCOMPARE(graph.nodes[repeats[0].block(0).back()].op, u"subtract"_s);
        }
    }

    void typesAndKeyAttributesTellBlocksApart()
    {
        GraphSketch sketch;
        Index state = chain(sketch, sketch.input(), {"exp", "log"}, 3);
        state = chain(sketch, sketch.op("reshape", {state}, {2, 2}), {"exp", "log"}, 4, {2, 2});
        for (int step = 0; step < 9; ++step)
            state = sketch.op("nn.softmax", {state}, {2, 2}, {{u"axis"_s, {step / 5}}, {u"span"_s, {step}}});
        QCOMPARE(outline(sketch.finish()), u"3x2 4x2 5x1 4x1"_s);
    }

    void wiringTellsBlocksApart()
    {
        GraphSketch sketch;
        Index state = sketch.input();
        for (int block = 0; block < 7; ++block) {
            const Index first = sketch.op("exp", {state});
            const Index second = sketch.op("log", {first});
            state = sketch.op("subtract", block < 4 ? Nodes{first, second} : Nodes{second, first});
        }
        QCOMPARE(outline(sketch.finish()), u"4x3 3x3"_s);
    }

    void aTangleOfOneOperatorIsNoRepeat()
    {
        QRandomGenerator random(1);
        GraphSketch sketch;
        Index last = sketch.op("exp", {sketch.input()});
        for (int step = 0; step < 2000; ++step)
            last = sketch.op("add",
                             {last - random.bounded(std::min(last, 3U)), last - random.bounded(std::min(last, 3U))});
        for (const Repeat& repeat : repeatsOf(sketch.finish()))
            QVERIFY(repeat.nodes.size() < 30);
    }

    void randomBlocksAreFoundAndCollapseSafely()
    {
        for (quint32 seed = 0; seed < 300; ++seed) {
            QRandomGenerator random(seed);
            const bool hasStrayEdges = seed % 2 == 1;
            const int size = random.bounded(2, 12);
            const int count = random.bounded(4, 12);
            GraphSketch sketch;
            Index last = sketch.input();
            for (int block = 0; block < count; ++block) {
                QRandomGenerator same(seed);
                const Index entry = last;
                for (int step = 0; step < size; ++step) {
                    Index other = entry + same.bounded(step + 1);
                    if (hasStrayEdges && random.bounded(12) == 0)
                        other = random.bounded(last + 1);
                    const Index previous = hasStrayEdges ? last - same.bounded(std::min(step + 1, 3)) : last;
                    last = sketch.op(step == 0 ? "divide" : same.bounded(2) ? "add" : "multiply", {previous, other});
                }
            }
            const Graph graph = sketch.finish();
            const std::vector<Repeat> repeats = repeatsOf(graph);
            QVERIFY2(faultOf(graph, repeats).isEmpty(), qPrintable(u"seed %1"_s.arg(seed)));
            QVERIFY2(hasStrayEdges || outline(graph) == u"%1x%2"_s.arg(count).arg(size),
                     qPrintable(u"seed %1"_s.arg(seed)));
        }
    }

    void copesWithLargeGraphs()
    {
        GraphSketch sketch;
        const Index last = chain(sketch, sketch.input(), {"exp"}, 100'000);
        const Graph graph = sketch.finish();
        QCOMPARE(outline(graph), u"100000x1"_s);
        QCOMPARE(upstreamOf(graph, last).size(), 100'001U);
        QCOMPARE(outline(decoder(12'500)), u"12500x8"_s);
    }

    /// The corpus says that a layer has 31 calls.
    void findsTheLayersOfRealDecoders()
    {
        REQUIRE_CORPUS();
        for (const QString& release : {u"0.19"_s, u"0.25"_s}) {
            for (const int layers : {2, 3, 12}) {
                const Graph graph = corpusGraph(u"relax/%1/decoder_%2.json"_s.arg(release).arg(layers));
                const std::vector<Repeat> repeats = repeatsOf(graph);
                QCOMPARE(repeats.size(), 1U);
                QCOMPARE(repeats[0].count(), static_cast<Index>(layers));
                QCOMPARE(std::ranges::count(repeats[0].block(0), NodeKind::Operator,
                                            [&](Index node) { return graph.nodes[node].kind; }),
                         31);
                QCOMPARE(faultOf(graph, repeats), QString());
            }
        }
    }
};

IRSCOPE_SUITE(TestGraphStructure)
#include "tst_graph_structure.moc"
