#include "model/analysis/mac_formula.h"
#include "model/analysis/totals.h"
#include "model/catalog/catalog.h"
#include "tests/model/analysis/analysis_support.h"
#include "tests/support/suite.h"

#include <QTemporaryDir>
#include <QTest>

using namespace irscope;
using namespace irscope::test;

namespace {

using Shapes = std::vector<Shape>;

Totals totals(const Graph& graph, const OperatorRegistry& operators = builtInOperators())
{
    Progress progress;
    return totalsOf(Snapshot{nullptr, {std::shared_ptr<void>(), &operators}, graph}, progress);
}

Costs corpusCosts(const QString& name)
{
    return totals(corpusGraph(name)).model;
}

/// One operator on inputs. `settings` reads "name=value name=1,2".
Graph lone(const char* op, const Shapes& operands, const Shape& result, const QString& settings = {})
{
    GraphSketch sketch;
    Nodes inputs;
    for (const Shape& shape : operands)
        inputs.push_back(sketch.input(shape));
    std::vector<Attribute> attributes;
    for (const QString& setting : settings.split(u' ', Qt::SkipEmptyParts)) {
        AttributeValue::List items;
        for (const QString& item : setting.section(u'=', 1).split(u','))
            items.push_back({item});
        attributes.push_back({setting.section(u'=', 0, 0), {items}});
    }
    sketch.op(op, inputs, result, attributes);
    return sketch.finish();
}

/// 20 MACs with 20 parameters.
Index dense(GraphSketch& sketch, Index data)
{
    return sketch.op("nn.dense", {data, sketch.constant({5, 4})}, {5});
}

/// Each function calls the next twice, and the last is dense().
Graph doublingCalls(Index levels)
{
    GraphSketch sketch;
    for (Index level = 0; level < levels; ++level) {
        sketch.holder(NodeKind::Call, {level + 1}, {sketch.holder(NodeKind::Call, {level + 1}, {sketch.input()})});
        sketch.beginFunction(FunctionKind::Global);
    }
    dense(sketch, sketch.input());
    return sketch.finish();
}

} // namespace

class TestTotals : public QObject {
    Q_OBJECT

private slots:
    void aWeightPassedToAFunctionCountsForItsUser()
    {
        REQUIRE_CORPUS();
        const Graph graph = graphOfFile(sharedPath("corpus/relax/0.25/cnn_fuse_ops.json"));
        const Totals found = totals(graph);
        const auto first = std::ranges::find(graph.nodes, u"conv2d"_s, &Node::label);
        QCOMPARE(found.nodes.at(first - graph.nodes.begin()).parameters.value(), 8 * 3 * 3 * 3);
    }

    /// Each expected count is the product of the operator's loops; -1 is unknown.
    void countsOneOperator_data()
    {
        QTest::addColumn<Shapes>("operands");
        QTest::addColumn<Shape>("result");
        QTest::addColumn<QString>("settings");
        QTest::addColumn<int>("macs");
        const auto row = [](const char* op, const Shapes& operands, const Shape& result, int macs,
                            const char* settings = "") {
            static int number = 0;
            QTest::addRow("%s %d", op, ++number) << operands << result << settings << macs;
        };
        const int conv = 2 * 6 * 7 * 8 * (3 * 3 * 4);
        const char* nhwc = "data_layout=NHWC kernel_layout=HWIO out_layout=";
        row("nn.conv2d", {{2, 4, 8, 9}, {8, 4, 3, 3}}, {2, 8, 6, 7}, conv);
        row("relax.nn.conv2d", {{2, 8, 9, 4}, {3, 3, 4, 8}}, {2, 6, 7, 8}, conv, nhwc);
        row("nn.conv2d", {{2, 4, 8, 9}, {8, 2, 3, 3}}, {2, 8, 6, 7}, conv / 2, "groups=2");
        row("nn.conv2d", {{2, 8, 9, 4}, {3, 3, 4, 2}}, {2, 6, 7, 8}, conv / 4, "data_layout=NHWC kernel_layout=HWOI");
        row("nn.conv2d", {{-1, 4, 8, 9}, {8, 4, 3, 3}}, {-1, 8, 6, 7}, -1);
        row("nn.conv2d", {{2, 4, 8, 9}, {8, 4, 3, 3}}, {2, 8, 6, 7}, -1, "data_layout=NCW");
        row("nn.conv2d_transpose", {{2, 8, 6, 7}, {8, 4, 3, 3}}, {2, 4, 13, 15}, conv);
        row("nn.conv2d_transpose", {{2, 8, 6, 7}, {8, 2, 3, 3}}, {2, 4, 13, 15}, conv / 2, "groups=2");
        row("nn.contrib_conv2d_winograd_without_weight_transform", {{2, 4, 8, 9}, {4, 4, 4, 8}}, {2, 8, 6, 7}, conv,
            "data_layout=NCHW groups=1 kernel_size=3,3");
        row("nn.deformable_conv2d", {{2, 4, 8, 9}, {2, 18, 6, 7}, {8, 4, 3, 3}}, {2, 8, 6, 7}, conv);
        row("nn.conv2d_backward_weight", {{2, 8, 6, 7}, {2, 4, 8, 9}}, {8, 4, 3, 3}, conv, "grad_layout=NCHW");
        row("CONV2D", {{2, 8, 9, 4}, {8, 3, 3, 4}, {8}}, {2, 6, 7, 8}, conv);
        row("DEPTHWISE_CONV2D", {{2, 8, 9, 4}, {3, 3, 4, 2}, {8}}, {2, 6, 7, 8}, conv / 4);
        row("TRANSPOSE_CONV2D", {{2, 6, 7, 8}, {4, 3, 3, 8}, {4}}, {2, 13, 15, 4}, conv);
        row("Conv2D", {{2, 4, 8, 9}, {8, 4, 3, 3}}, {2, 8, 6, 7}, conv);
        row("Conv2D", {{2, 8, 9, 4}}, {2, 6, 7, 8}, conv, "kernel_size=3,3 data_layout_shape=2,8,9,4 groups=1");
        row("DepthwiseConv2D", {{2, 4, 8, 9}, {2, 4, 3, 3}}, {2, 8, 6, 7}, conv / 4);
        row("fused_nn_conv2d_add_12", {{2, 8, 6, 7}, {2, 4, 8, 9}, {8, 4, 3, 3}, {1, 8, 1, 1}}, {2, 8, 6, 7}, conv);
        row("fused_nn_relu_nn_conv2d_add_righ_726774034016763_", {{2, 4, 8, 9}, {8, 4, 3, 3}}, {2, 8, 6, 7}, conv);
        row("fused_nn_contrib_conv2d_NCHWc", {{2, 2, 8, 9, 2}, {2, 2, 3, 3, 2, 4}}, {2, 2, 6, 7, 4}, conv);
        row("fused_nn_conv2d", {{1, 1, 1, 64}, {1, 1, 64, 32}}, {1, 1, 1, 32}, -1);
        row("fused_add_nn_relu_3", {{4}}, {4}, 0);
        row("fused_add_acme_conv", {{4}}, {4}, -1);
        row("fused_add_multiply_726774034016763_", {{4}}, {4}, -1);
        row("fused_nn_dense_nn_dense", {{4, 4}, {4, 4}}, {4, 4}, -1);
        row("nn.dense", {{2, 3, 5}, {7, 5}}, {2, 3, 7}, 2 * 3 * 5 * 7);
        row("nn.batch_matmul", {{2, 5, 3}, {2, 7, 5}}, {2, 3, 7}, 2 * 3 * 5 * 7);
        row("relax.matmul", {{2, 3, 5}, {5, 7}}, {2, 3, 7}, 2 * 3 * 5 * 7);
        row("relax.matmul", {{5}, {2, 5, 7}}, {2, 7}, 2 * 5 * 7);
        row("relax.matmul", {{3, 5}, {5}}, {3}, 3 * 5);
        row("relax.matmul", {{1LL << 40, 1LL << 20}, {1LL << 20, 1LL << 20}}, {1LL << 40, 1LL << 20}, -1);
        row("MATMUL", {{2, 3, 5}, {2, 5, 7}}, {2, 3, 7}, 2 * 3 * 5 * 7);
        row("FULLY_CONNECTED", {{3, 5}, {7, 5}, {7}}, {3, 7}, 3 * 5 * 7);
        row("FC", {{3, 2, 1, 5}}, {3, 7}, 3 * 10 * 7);
        row("relax.nn.attention", {{2, 3, 4, 8}, {2, 5, 4, 8}, {2, 5, 4, 6}}, {2, 3, 4, 6}, 2 * 4 * 3 * 5 * (8 + 6));
        row("nn.relu", {{-1}}, {-1}, 0);
        row("einsum", {{4}}, {4}, -1);
        row("relax.call_dps_packed", {{4}}, {4}, -1);
        row("acme.conv", {{4}}, {4}, -1);
    }

    void countsOneOperator()
    {
        QFETCH(Shapes, operands);
        QFETCH(Shape, result);
        QFETCH(QString, settings);
        const QByteArray op = QByteArray(QTest::currentDataTag()).split(' ').first();
        const Total macs = totals(lone(op.constData(), operands, result, settings)).nodes.back().macs;
        QTEST(static_cast<int>(macs.value().value_or(-1)), "macs");
    }

    void everyBuiltInFormulaParses()
    {
        const OperatorRegistry& operators = builtInOperators();
        const auto listOf = [&](const QString& column, const QString& op) {
            return operators.map<QStringList>(column).get(op, {});
        };
        for (const QString& op : operators.names())
            QCOMPARE(failureOf([&] { MacFormula(listOf(u"macs"_s, op), listOf(u"mac_axes"_s, op)); }), QString());
    }

    void takesAUsersFormulas()
    {
        const QTemporaryDir folder;
        const QString path = folder.filePath(u"mine.json"_s);
        writeFile(path, R"json({"format_version": 1, "operators": [
            {"name": "acme.conv", "macs": ["1 if rank(x0) == 3", "y * (taps + 3 - 1) % 1000"]},
            {"name": "nn.relu", "macs": ["y"]}, {"name": "acme.odd", "macs": ["y *"]},
            {"name": "acme.plain", "category": "npu"}]})json");
        const auto operators = makeOperatorRegistry({path});
        const auto totalsFor = [&](const char* op) { return totals(lone(op, {{4}}, {5}, u"taps=3,2"_s), *operators); };
        QCOMPARE(totalsFor("acme.conv").model.macs.text(), u"40"_s);
        QCOMPARE(totalsFor("nn.relu").model.macs.text(), u"5"_s);
        QCOMPARE(totalsFor("acme.plain").model.macs.text(), u"unknown (1 node)"_s);
        QCOMPARE(totalsFor("acme.odd").model.macs.text(), u"unknown (1 node)"_s);
        QCOMPARE(linesOf(totalsFor("acme.odd").problems),
                 u"warning: the MAC formula of acme.odd: \"y *\" needs a name or a number at the end\n"_s);
        for (const char* broken : {"", "y y", "y * (x0", "y[", "y[c]", "y[-C]", "y if", "rank(2)", "y == 1"})
            QVERIFY2(!failureOf([&] { MacFormula({QString::fromLatin1(broken)}, {}); }).isEmpty(), broken);
    }

    void countsASharedWeightOnce()
    {
        GraphSketch sketch;
        const Index weight = sketch.input({4, 4});
        const Index first = sketch.op("nn.dense", {sketch.input(), weight});
        const Index second = sketch.op("nn.dense", {first, weight});
        const Index bias = sketch.constant();
        const Index sum = sketch.op("where", {second, bias, bias});
        sketch.output(sketch.op("acme.mystery", {sum}, {-1}));
        const Totals found = totals(sketch.finish());
        QCOMPARE(found.nodes[second].parameters.value(), 16);
        QCOMPARE(found.nodes[sum].parameterBytes.value(), 16);
        QCOMPARE(found.model.parameters.value(), 20);
        QCOMPARE(found.model.parameterBytes.value(), 80);
        QCOMPARE(found.model.resultBytes.text(), u"at least 48 (1 node unknown)"_s);
        QCOMPARE(found.model.macs, (Total{32, 1}));
    }

    void weightsThatTheFileDoesNotShowAreUnknown()
    {
        QVERIFY(!totals(lone("fused_nn_dense", {{1, 4}, {5, 4}}, {1, 5})).model.parameters.value());
        QVERIFY(!totals(lone("fused_nn_dense", {{1, 4}}, {1, 5})).model.parameters.value());
        QCOMPARE(totals(lone("fused_exp", {{4}}, {4})).model.parameters.value(), 0);
    }

    void callsCountThroughTheirBodies()
    {
        const Totals found = totals(doublingCalls(40));
        QCOMPARE(found.model.macs.value(), 20LL << 40);
        QCOMPARE(found.model.parameters.value(), 20);
        QVERIFY(!totals(doublingCalls(30'000)).model.macs.value());
    }

    void branchesAndRecursionAreUnknownWhereTheyMayMultiply()
    {
        GraphSketch sketch;
        const Index data = sketch.input();
        const Index heavy = sketch.beginFunction(FunctionKind::Region);
        dense(sketch, data);
        const Index light = sketch.beginFunction(FunctionKind::Region);
        sketch.op("exp", {data});
        sketch.beginFunction(FunctionKind::Global);
        dense(sketch, sketch.input());
        sketch.function = 0;
        const Index costly = sketch.holder(NodeKind::Control, {heavy}, {data});
        const Index free = sketch.holder(NodeKind::Control, {light}, {data});
        const Index recursive = sketch.holder(NodeKind::Call, {0}, {data});
        const Totals found = totals(sketch.finish());
        QVERIFY(!found.nodes[costly].macs.value());
        QCOMPARE(found.nodes[costly].parameters.value(), 20);
        QCOMPARE(found.nodes[free].macs.value(), 0);
        QVERIFY(!found.nodes[recursive].macs.value());
        QCOMPARE(found.model.macs.text(), u"unknown (2 nodes)"_s);
        QCOMPARE(found.model.parameters.value(), 20);
    }

    void fusingChangesNoCount()
    {
        const Total plain = totals(graphOfFile(fixturePath(u"ir/small_cnn_0.9.json"_s))).model.macs;
        QVERIFY(plain.value() > 0);
        QCOMPARE(totals(graphOfFile(fixturePath(u"ir/fused_0.6.json"_s))).model.macs, plain);
    }

    void wellKnownNetworksHaveTheirCounts()
    {
        REQUIRE_CORPUS();
        // ResNet-18: the stem, 13 plain and 3 strided 3x3 convolutions, 3 projections, and the classifier.
        const std::int64_t block = 56 * 56 * 64 * 64 * 9;
        const std::int64_t resNet18 = 112 * 112 * 64 * 147 + 13 * block + 3 * block / 2 + 3 * block / 18 + 512'000;
        QCOMPARE(corpusCosts(u"wild/quant_before.json"_s).macs.value(), resNet18);
        QCOMPARE(corpusCosts(u"wild/quant_after.json"_s).macs.value(), resNet18);
        // TVM's own also projects in the first stage.
        for (const char* name : {"tvm/0.6/nets/resnet18", "tvm/0.19/nets/resnet18", "wild/relaybench_nnvm"})
            QCOMPARE(corpusCosts(QString::fromLatin1(name) + u".json"_s).macs.value(), resNet18 + block / 9);
        QCOMPARE(corpusCosts(u"tvm/0.9/nets/vgg11.json"_s).parameters.value(), 132'863'336);
        // RoBERTa on 128 tokens: 12 layers of projections and attention, and the pooler.
        const std::int64_t square = 768 * 768;
        QCOMPARE(corpusCosts(u"wild/debugdump_roberta.json"_s).macs.value(),
                 12 * (128 * 12 * square + 2 * 128 * 128 * 768) + square);
        // From the shapes in its expected MLIR: a stem, two inverted bottlenecks and a classifier.
        for (const QString& release : {u"0.80"_s, u"1.0"_s})
            QCOMPARE(corpusCosts(u"tosa/%1/conv_net_f32.tosa"_s.arg(release)).macs.value(),
                     16 * 16 * (8 * 27 + 2 * (16 * 8 + 16 * 9 + 8 * 16)) + 10 * 8);
        QCOMPARE(corpusCosts(u"tbe/mat_mul_11610751099395310726_0.info"_s).macs.value(), 64 * 384 * 54);
        QCOMPARE(corpusCosts(u"tbe/te_fusion_conv2d_bias_add_tanh_10152000234328499440_0.info"_s).macs.value(),
                 8 * 32 * 32 * 128 * 64);
    }

    void formsOfOneNetworkAgree()
    {
        REQUIRE_CORPUS();
        const QList<QStringList> families{
            {u"relax/0.19/cnn.json"_s, u"relax/0.19/cnn_fuse_ops.json"_s, u"relax/0.25/cnn_fuse_tir.json"_s},
            {u"executor/resnet_O0.json"_s, u"executor/resnet_O3.json"_s},
            {u"marvell/resnet_narrow/source.json"_s, u"marvell/resnet_narrow/module.json"_s,
             u"marvell/resnet_narrow/tvmgen_mrvl_main_0.graph.json"_s,
             u"marvell/resnet_narrow/tvmgen_mrvl_main_0.backend.json"_s,
             u"marvell/resnet_narrow/tvmgen_mrvl_main_0-nodes.json"_s}};
        for (const QStringList& family : families) {
            const Total first = corpusCosts(family.first()).macs;
            QVERIFY2(first.value() > 0, qPrintable(family.first()));
            for (const QString& name : family.sliced(1))
                QVERIFY2(corpusCosts(name).macs == first, qPrintable(name));
        }
    }

    /// Its shapes do not belong to its nodes.
    void aGraphWithWrongShapesIsUnknown()
    {
        REQUIRE_CORPUS();
        QCOMPARE(corpusCosts(u"wild/relaybench_relay.json"_s).macs.text(), u"unknown (22 nodes)"_s);
    }
};

IRSCOPE_SUITE(TestTotals)
#include "tst_totals.moc"
