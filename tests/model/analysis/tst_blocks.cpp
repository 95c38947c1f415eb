#include "model/analysis/block_text.h"
#include "model/analysis/blocks.h"
#include "model/analysis/name_path.h"
#include "model/analysis/snapshot.h"
#include "tests/model/analysis/analysis_support.h"
#include "tests/support/staged_net.h"
#include "tests/support/suite.h"

#include <QRandomGenerator>
#include <QTest>

using namespace irscope;
using namespace irscope::test;

class TestBlocks : public QObject {
    Q_OBJECT

    struct Found {
        SnapshotPtr snapshot;
        BlockTree tree;

        Index indexOf(const QString& path) const
        {
            return path.isEmpty() ? snapshot->graph.entry : tree.find(snapshot->graph.entry, path);
        }
        const ModelBlock& at(const QString& path) const { return tree.blocks.at(indexOf(path)); }
        QString namesIn(const QString& path = {}) const
        {
            QStringList names;
            for (const Index child : tree.childrenOf[indexOf(path)])
                names << tree.blocks[child].name;
            return names.join(", ");
        }
    };

    static Found blocksOf(const DocumentPtr& document)
    {
        Progress progress;
        const SnapshotPtr snapshot = snapshotOf(document);
        return {snapshot, findBlocks(*snapshot, progress)};
    }

    static Found blocksOf(Graph graph)
    {
        Progress progress;
        const auto snapshot = std::make_shared<const Snapshot>(Snapshot{nullptr, sharedOperators(), std::move(graph)});
        return {snapshot, findBlocks(*snapshot, progress)};
    }

    /// Empty if each node is in its blocks, no path leaves a block and comes back, and no level is too long to read.
    static QString faultIn(const Found& found)
    {
        const Graph& graph = found.snapshot->graph;
        const BlockTree& tree = found.tree;
        std::vector<Index> memberOf(graph.nodes.size(), kNone);
        std::vector<Index> reachedFrom(graph.nodes.size(), kNone);
        for (Index block = 0; block < tree.blocks.size(); ++block) {
            int ownOperators = 0;
            for (const Index node : tree.nodesIn(block)) {
                if (!tree.holds(block, tree.blockOfNode[node]))
                    return "a stranger in " + tree.pathOf(block);
                memberOf[node] = block;
                ownOperators += tree.blockOfNode[node] == block && graph.nodes[node].kind == NodeKind::Operator;
            }
            if (tree.childrenOf[block].size() > 50 || ownOperators > 400)
                return "too much in " + tree.pathOf(block);
            // Searching from each block of a large graph would take long.
            Nodes pending;
            if (graph.nodes.size() < 3000)
                pending.assign(tree.nodesIn(block).begin(), tree.nodesIn(block).end());
            while (!pending.empty()) {
                const Index node = pending.back();
                pending.pop_back();
                const Range results = graph.nodes[node].results;
                for (Index value = results.first; value < results.first + results.count; ++value) {
                    for (const Index user : graph.usersOf[value]) {
                        if (memberOf[user] == block && memberOf[node] != block)
                            return "a path comes back into " + tree.pathOf(block);
                        if (memberOf[user] != block && std::exchange(reachedFrom[user], block) != block)
                            pending.push_back(user);
                    }
                }
            }
        }
        return std::ranges::count(memberOf, kNone) ? "a node is in no block" : QString();
    }

private Q_SLOTS:
    void namesSplitIntoScopes_data()
    {
        QTest::addColumn<QString>("name");
        QTest::addColumn<QStringList>("scopes");
        QTest::newRow("MXNet") << "stage1_unit2_bn1_gamma" << QStringList{"stage1", "unit2", "bn1"};
        QTest::newRow("PyTorch") << "layers.3.q_proj.weight" << QStringList{"layers.3", "q_proj"};
        QTest::newRow("two numbers") << "layer1_0_conv_2_bias" << QStringList{"layer1", "0", "conv_2"};
        QTest::newRow("ONNX") << "/layer1/layer1.0/Conv" << QStringList{"layer1", "layer1.0"};
        QTest::newRow("one word") << "p12" << QStringList();
        QTest::newRow("separators alone") << "___" << QStringList();
    }

    void namesSplitIntoScopes()
    {
        QFETCH(const QString, name);
        QFETCH(const QStringList, scopes);
        const NamePath path(name);
        QStringList found;
        for (std::size_t level = 0; level < path.size(); ++level)
            found << path[level].toString();
        QCOMPARE(found, scopes);
    }

    void anUntypedNetHasItsStages()
    {
        const Found found = blocksOf(documentOf(stagedNet("stage%1_unit%2_")));
        QCOMPARE(faultIn(found), QString());
        QCOMPARE(found.namesIn(), "stem, stage1, stage2, stage3, head");
        QCOMPARE(found.namesIn("stage2"), "unit1, unit2, unit3");
        QCOMPARE(found.namesIn("stage2/unit1"), "");
        // A unit has two convolutions of 8 by 8 channels on 16 by 16 pixels, and a batch norm. Stage 2 has the 3×3
        // ones.
        const ModelBlock& unit = found.at("stage2/unit3");
        QCOMPARE(unit.operators, 6U);
        QCOMPARE(unit.costs.macs.value(), 2 * 8 * 8 * 9 * 16 * 16);
        QCOMPARE(unit.costs.parameters.value(), 2 * 8 * 8 * 9 + 4 * 8);
        QCOMPARE(found.at("stage2").costs.macs.value(), 3 * unit.costs.macs.known);
        QCOMPARE(blockShapeText(found.snapshot->graph, unit), "1×8×16×16");
        QCOMPARE(blockCostText(found.at("stage2")), "885 kMACs · 81%");

        QVERIFY(found.tree.isHeaviest(found.indexOf("stage2")));
        QVERIFY(!found.tree.isHeaviest(found.indexOf("stage1"))
                && !found.tree.isHeaviest(found.indexOf("stage2/unit1")));

        Costs sum;
        for (const Index block : found.tree.childrenOf[found.indexOf({})])
            sum += found.tree.blocks[block].costs;
        QCOMPARE(sum.macs, found.at({}).costs.macs);
        QCOMPARE(sum.parameters, found.at({}).costs.parameters);
        const Index weight = found.snapshot->graph.findNode("stage2_unit3_bn_gamma");
        QCOMPARE(found.tree.pathOf(found.tree.blockOfNode.at(weight)), "stage2/unit3");
    }

    void aPrefixOfNearlyEverythingIsNoBlock()
    {
        const Found found = blocksOf(documentOf(stagedNet("encoder_layer_%1_%2_")));
        QCOMPARE(found.namesIn(), "stem, layer_1, layer_2, layer_3, head");
        QCOMPARE(found.namesIn("layer_2"), "layer_2_1, layer_2_2, layer_2_3");
    }

    void spansNameBlocksWhereWeightsDoNot()
    {
        const Found found = blocksOf(documentOf(stagedNet("w%1%2", "/layer%1/layer%1.%2/")));
        QCOMPARE(faultIn(found), QString());
        QCOMPARE(found.namesIn(), "stem, layer1, layer2, layer3, head");
        QCOMPARE(found.namesIn("layer3"), "layer3.1, layer3.2, layer3.3");
    }

    void locationsNameBlocks()
    {
        QString text = "func.func @main(%v0: tensor<4xf32>) -> tensor<4xf32> {\n";
        for (int step = 0; step < 12; ++step) {
            text += u"  %v"_s + QString::number(step + 1) + " = tosa.abs %v" + QString::number(step)
                    + u" : (tensor<4xf32>) -> tensor<4xf32> loc(\"net/part_%1/abs%2\")\n"_s.arg(step / 4).arg(step);
        }
        text += "  return %v12 : tensor<4xf32>\n}\n";
        QCOMPARE(blocksOf(documentOf(text.toUtf8())).namesIn(), "part_0, part_1, part_2");
    }

    void repeatsServeWithoutNames()
    {
        const Found found = blocksOf(documentOf(stagedNet("w%1%2")));
        QCOMPARE(faultIn(found), QString());
        QCOMPARE(found.namesIn(), "stem, 3 × block of 7 nodes, 3 × block of 7 nodes, 3 × block of 7 nodes, head");
    }

    void namesThatCrossMakeNoCycle()
    {
        int blocks = 0;
        for (quint32 seed = 0; seed < 60; ++seed) {
            QRandomGenerator random(seed);
            GraphSketch sketch;
            Nodes values{sketch.input()};
            for (int step = 0; step < 80; ++step) {
                const auto earlier = [&] { return values[std::max(0, step - random.bounded(4))]; };
                values.push_back(sketch.op("add", {values.back(), earlier(), sketch.constant()}));
            }
            Graph graph = sketch.finish();
            for (Index node = 0; node < graph.nodes.size(); ++node) {
                const Index part = random.bounded(6) ? node / 30 : random.bounded(6U);
                graph.nodes[node].name = u"part%1.sub%2.w%3"_s.arg(part).arg(node / 10).arg(node);
            }
            const Found found = blocksOf(std::move(graph));
            QCOMPARE(faultIn(found), QString());
            blocks += static_cast<int>(found.tree.blocks.size()) - 1;
        }
        QVERIFY(blocks > 300);
    }

    void everyLevelOfALargeGraphCanBeRead()
    {
        for (const bool repeats : {true, false}) {
            QRandomGenerator random(1);
            GraphSketch sketch;
            Index last = sketch.input();
            for (int step = 0; step < 20'000; ++step) {
                const Shape shape{repeats ? step % 5 : random.bounded(1000)};
                last = sketch.op("add", {last, sketch.input()}, shape);
            }
            const Found found = blocksOf(sketch.finish());
            QCOMPARE(faultIn(found), QString());
            QVERIFY(found.namesIn().startsWith(repeats ? "block 1 … block 500, " : "nodes 1–2000, "));
            QVERIFY(found.tree.childrenOf[0].size() <= 12);
            QVERIFY(std::ranges::count(found.tree.blockOfNode, 0U) < 10);
        }
    }

    /// By He et al.'s table: four 3×3 convolutions and a 1×1 shortcut in each stage.
    void realModelsOpenAsTheirStagesAndLayers()
    {
        REQUIRE_CORPUS();
        const auto open = [](const char* name) {
            return blocksOf(openWithCompanions(sharedPath(u"corpus/"_s + name)));
        };
        const Found resnet = open("tvm/0.6/nets/resnet18.json");
        QCOMPARE(faultIn(resnet), QString());
        QCOMPARE(resnet.namesIn(), "stem, stage1, stage2, stage3, stage4, head");
        QCOMPARE(resnet.namesIn("stage3"), "unit1, unit2");
        QCOMPARE(resnet.at("stage1").costs.macs.value(), (4 * 9 + 1) * 64 * 64 * 56 * 56);
        QCOMPARE(resnet.at("stage2").costs.macs.value(), (9 * 64 + 3 * 9 * 128 + 64) * 128 * 28 * 28);
        QCOMPARE(blockShapeText(resnet.snapshot->graph, resnet.at("stage4")), "1×512×7×7");

        const Found inception = open("tvm/0.19/nets/inception_v3.json");
        QCOMPARE(blockShapeText(inception.snapshot->graph, inception.at("mixed")), "1×256×35×35");
        QCOMPARE(blockShapeText(inception.snapshot->graph, inception.at("mixed/tower_2_conv")), "1×32×35×35");

        const Found decoder = open("relax/0.25/decoder_3.json");
        QCOMPARE(faultIn(decoder), QString());
        QCOMPARE(decoder.namesIn(), "stem, layers.0, layers.1, layers.2, head");
        QCOMPARE(decoder.at("layers.1").operators, 31U);
        QVERIFY(decoder.at("layers.1").share > 0.2);
    }
};

IRSCOPE_SUITE(TestBlocks)
#include "tst_blocks.moc"
