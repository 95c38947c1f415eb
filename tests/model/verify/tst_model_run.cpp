#include "model/program/expressions.h"
#include "model/verify/memory.h"
#include "model/verify/seeding.h"
#include "tests/model/verify/verify_support.h"

#include <QTemporaryDir>

using namespace irscope;
using namespace irscope::test;
using namespace irscope::test::running;

class TestModelRun : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void givesTheRecordedResultsAndEachNodesValue()
    {
        for (const QString name : {"residual_cnn", "fused_cnn", "dynamic_batch", "if_branches", "onnx_mlp_mixer"}) {
            const SnapshotPtr model = snapshotAt(netPath(name + ".json"));
            const std::vector<NamedArray> recorded = arraysAt(netPath(name + ".io.npz"));
            const RunResult run = ran(model, {recorded}, {.arrays = true});
            QCOMPARE(linesOf(run.notes), "");
            QCOMPARE(differenceOf(arrayNamed(run.outputs, "output_0"), arrayNamed(recorded, "output_0"), 1e-5), "");
            const Index output = model->graph.nodesOfKind(model->graph.entry, NodeKind::Output).at(0);
            QCOMPARE(run.summaries[output].at(0).firstElements.at(0), run.outputs[0].array.textAt(0));
            for (const Index node : model->graph.nodesOf[model->graph.entry]) {
                if (const Node& each = model->graph.nodes[node];
                    each.kind == NodeKind::Operator && run.summaries[node].size() == 1)
                    QCOMPARE(arrayNamed(run.arrays, each.id).size(), run.summaries[node][0].statistics.count);
                else
                    QVERIFY2(!run.summaries[node].empty() || each.kind != NodeKind::Call, qPrintable(each.id));
            }
        }
    }

    void summarizesAndFindsTheFirstNaN()
    {
        const RecordEditor editor(netPath("residual_cnn.json"));
        const SnapshotPtr model = snapshotOf(editor);
        const RunResult run = ran(model, {{{"block1_bn1_var", vectorOf({1, -3, 2, 4})}}}, {.arrays = true});
        const ValueSummary& variance = run.summaries[model->graph.findNode("block1_bn1_var")].at(0);
        QCOMPARE(variance.firstElements, (QStringList{"1", "-3", "2", "4"}));
        QVERIFY(variance.magnitude() == 4 && variance.statistics.finite && variance.statistics.finite->mean == 1);
        const Node& blamed = model->graph.nodes.at(run.firstNonFinite);
        QCOMPARE(model->graph.nodes[model->graph.values[model->graph.operandsOf(blamed)[4].value].producer].id,
                 "block1_bn1_var");
        QCOMPARE(run.summaries[run.firstNonFinite].at(0).statistics.nans, 7 * 9);
        QCOMPARE(arrayNamed(run.arrays, blamed.id + ".2").size(), 4);
        VERIFY_CONTAINS(linesOf(run.notes), "warning: the first NaN or infinity is at " + blamed.id);
        QCOMPARE(ran(model).firstNonFinite, kNone);
    }

    void namesAllThatCannotRun()
    {
        RecordEditor editor(netPath("residual_cnn.json"));
        for (const Index call : editor.callsOf("add"))
            editor.setOperator(call, "acme.fuse");
        editor.setOperator(editor.callsOf("nn.softmax").at(0), "acme.vote");
        editor.setAttribute(editor.callsOf("nn.conv2d").front(), "groups", "2");
        const QString refusal = failureOf([&] { ran(snapshotOf(editor)); });
        for (const char* part : {"it cannot run", "acme.fuse (at ", "acme.vote (at "})
            VERIFY_CONTAINS(refusal, part);
        VERIFY_CONTAINS(failureOf([&] { ran(snapshotAt(fixturePath("relay/ill-typed/conv2d_channels.json"))); }),
                        "ill typed");
        VERIFY_CONTAINS(failureOf([&] { ran(snapshotAt(fixturePath("damaged/missing_fields.json"))); }),
                        "it cannot run: record");
        VERIFY_CONTAINS(failureOf([&] { ran(snapshotAt(fixturePath("ir/recursion_0.9.json"))); }), "recursive");
    }

    void namesEachWrongInputWithBothTypes()
    {
        const SnapshotPtr model = snapshotAt(netPath("residual_cnn.json"));
        QCOMPARE(failureOf([&] {
                     ran(model, {{{"data", filledWith(0, {1, 3})}, {"fc_bias", filledWith(0, {5}, DType::Float64)}}});
                 }),
                 "the input data is float32[1,3], and the model takes float32[1,3,14,18]; "
                 "the input fc_bias is float64[5], and the model takes float32[5]");
        QCOMPARE(ran(model, {{{{}, filledWith(1, {1, 3, 14, 18})}}}).inputs.at(0).origin, UsedInput::Origin::Given);
        VERIFY_CONTAINS(failureOf([&] {
                            ran(snapshotAt(netPath("if_branches.json")), {{{{}, filledWith(1, {2, 6})}}});
                        }),
                        "any of data, flag");
        VERIFY_CONTAINS(linesOf(ran(model, {{{"image", filledWith(1, {1})}}}).notes),
                        "warning: none of the given arrays (image)");
    }

    void saysWhichSizeItChose()
    {
        const DocumentPtr document = openWithCompanions(netPath("dynamic_batch.json"));
        const RunResult run = ran(snapshotOf(document));
        QCOMPARE(run.outputs.at(0).array.type().text(), "float32[2,4]");
        VERIFY_CONTAINS(linesOf(run.notes), "sizes that nothing sets are taken as 2, so data is [2,2,");
        program::Ints shape = program::sizesOf(run.inputs.at(0).type.shape).value_or(program::Ints(1));
        shape[0] = 5;
        const RunResult set = ran(snapshotOf(document, {{{"data", shape}}}));
        QCOMPARE(set.outputs.at(0).array.type().text(), "float32[5,4]");
        QCOMPARE(linesOf(set.notes), "note: filled from seed 0: data\n");
    }

    void takesSizesThatTheBodyAssumes()
    {
        REQUIRE_CORPUS();
        QCOMPARE(ran(snapshotAt(sharedPath("corpus/relax/0.19/control_flow.json"))).inputs.at(1).type.text(),
                 "float32[2,8]");
    }

    void refusesWhatWouldNotFitInMemory()
    {
        const DocumentPtr document = openWithCompanions(netPath("residual_cnn.json"));
        const RunOptions tight{.memoryLimit = workingBytes(lifted(document)) + 1};
        QCOMPARE(ran(snapshotOf(document), tight).outputs.size(), 1U);
        VERIFY_CONTAINS(failureOf([&] { ran(snapshotOf(document), tight, {.arrays = true}); }),
                        " kB of memory, and there are");
        VERIFY_CONTAINS(failureOf([&] {
                            ran(snapshotOf(document, {{{"data", {10'000'000'000, 3, 14, 18}}}}));
                        }),
                        " TB of memory");
    }

    void readsTheSystemsMemoryLimits()
    {
        const QTemporaryDir root;
        const auto put = [&](const QString& path, const QByteArray& text) {
            QDir().mkpath(QFileInfo(root.path() + path).path());
            writeFile(root.path() + path, text);
        };
        put("/proc/meminfo", "MemTotal: 9000 kB\nMemAvailable:    4000 kB\n");
        put("/proc/self/status", "VmRSS:\t 100 kB\n");
        QCOMPARE(availableMemory(root.path()), 4000 * 1024);
        put("/proc/self/cgroup", "4:memory:/job\n0::/user/job\n");
        put("/sys/fs/cgroup/user/job/memory.max", "max\n");
        put("/sys/fs/cgroup/user/memory.max", "2000000\n");
        QCOMPARE(availableMemory(root.path()), 2'000'000 - 102'400);
        put("/sys/fs/cgroup/memory/memory.limit_in_bytes", "1000000\n");
        QCOMPARE(availableMemory(root.path()), 1'000'000 - 102'400);
    }

    void seedsByNameAndSeedAlone()
    {
        // From SplitMix64 and FNV-1a in Python's integers.
        const program::Type type{DType::Float32, {3}};
        QCOMPARE(differenceOf(seededArray(7, "größe", type, {}), vectorOf({-0.594298542, 1.29888201, 0.589148641}), 0),
                 "");
        QCOMPARE(
            differenceOf(seededArray(7, "größe", {DType::Int8, {3}}, {}), vectorOf({-109, -3, -106}, DType::Int8), 0),
            "");
        const auto dataOf = [](const QString& name, std::uint64_t seed) {
            return arrayNamed(ran(snapshotAt(netPath(name)), {.seed = seed}, {.arrays = true}).arrays, "data")
                .textAt(3);
        };
        QCOMPARE(dataOf("residual_cnn.json", 1), dataOf("if_branches.json", 1));
        QVERIFY(dataOf("residual_cnn.json", 1) != dataOf("residual_cnn.json", 2));
    }

    void findsRolesThroughReshapesAndCasts()
    {
        using namespace program;
        Builder builder;
        const Index entry = builder.addFunction("main", kNone);
        const auto input = [&](DType dtype) { return builder.addArgument({dtype, {20, 30}}); };
        const Expr table = builder.addArgument({DType::Float32, {3, 30}});
        const Expr indices = input(DType::UInt8);
        const Expr variance = input(DType::Float16);
        const Expr divisor = input(DType::Int32);
        const Expr kernel = input(DType::Float32);
        builder.beginNode(kNone, {});
        const Expr rows = take(table, cast(flatten(swapLastAxes(indices)), DType::Int64), 0);
        builder.setResults(entry, {matmul(rows, swapLastAxes(kernel)).value(),
                                   unary(Unary::Rsqrt, cast(flatten(variance), DType::Float32) + 1e-5).value(),
                                   (like(divisor, 1) / divisor).value()});
        const Program made = std::move(builder).finish();
        const std::vector<Role> roles = rolesIn(made);
        const auto rangeOf = [&](Expr argument) {
            const Array array = seededArray(0, "x", made.values[argument.value()].type, roles[argument.value()]);
            return summaryOf(array).statistics.finite.value_or(TensorStatistics::Summary());
        };
        QVERIFY(rangeOf(indices).minimum == 0 && rangeOf(indices).maximum == 2);
        QVERIFY(rangeOf(variance).minimum > 0);
        QVERIFY(rangeOf(divisor).minimum > 0);
        QVERIFY(rangeOf(table).minimum < -1);
        QVERIFY(std::abs(rangeOf(kernel).deviation * std::sqrt(30) - 1) < 0.1);
    }

    void seededNetworksNeitherDieNorSaturate_data()
    {
        QTest::addColumn<int>("side");
        for (const char* name : {"mlp", "dqn", "lstm", "dcgan", "small_cnn"})
            QTest::newRow(name) << 0;
        for (const char* name : {"resnet18", "resnet50", "mobilenet", "squeezenet"})
            QTest::newRow(name) << 48;
    }
    void seededNetworksNeitherDieNorSaturate()
    {
        REQUIRE_CORPUS();
        QFETCH(int, side);
        const QString path = sharedPath(QString("corpus/tvm/0.19/nets/%1.json").arg(QTest::currentDataTag()));
        program::ShapeOverrides smaller;
        if (side)
            smaller.shapes.insert("data", {1, 3, side, side});
        const SnapshotPtr model = snapshotOf(openWithCompanions(path), smaller);
        const RunResult run = ran(model, {}, {.summaries = false, .arrays = true});
        QCOMPARE(run.firstNonFinite, kNone);
        int layers = 0;
        for (const Node& node : model->graph.nodes) {
            if (!node.op.startsWith("nn.conv") && node.op != "nn.dense")
                continue;
            if (node.id == "dense_1" && path.endsWith("lstm.json")) // of the first state, which is zeros
                continue;
            const double spread = summaryOf(arrayNamed(run.arrays, node.id))
                                      .statistics.finite.value_or(TensorStatistics::Summary())
                                      .deviation;
            QVERIFY2(spread > 0.02 && spread < 8, qPrintable(node.id + " " + QString::number(spread)));
            ++layers;
        }
        QVERIFY(layers >= 3);
    }

    void canBeCancelled()
    {
        const SnapshotPtr model = snapshotAt(netPath("residual_cnn.json"));
        Progress progress;
        const LiftFunction cancelling = [&](auto&&... arguments) {
            program::Program made = liftDocument(arguments...);
            progress.cancel();
            return made;
        };
        QVERIFY_THROWS_EXCEPTION(Cancelled, runModel(model, cancelling, {}, {}, progress));
    }
};

IRSCOPE_SUITE(TestModelRun)
#include "tst_model_run.moc"
