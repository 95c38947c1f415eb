#include "model/analysis/totals.h"
#include "model/formats/onnx/onnx_document.h"
#include "tests/model/verify/verify_support.h"

#include <QDir>
#include <QTemporaryDir>

// The tests do not link ONNX themselves, so they lack the definitions that its package adds.
#define ONNX_ML 1
#define ONNX_NAMESPACE onnx
#include <onnx/onnx_pb.h>

namespace irscope::test::onnx_reader {

using namespace running;

QString onnxPath(const QString& name)
{
    return fixturePath("onnx/" + name);
}

DocumentPtr opened(const QString& path)
{
    Progress progress;
    return readDocument(Source::fromFile(path, progress), progress);
}

/// With the first occurrence of some bytes changed.
DocumentPtr edited(const QString& name, const QByteArray& from, const QByteArray& to)
{
    QByteArray bytes = fileBytes(onnxPath(name));
    if (!bytes.contains(from) || from.size() != to.size())
        throw Failure("the edit does not fit");
    return documentOf(bytes.replace(bytes.indexOf(from), from.size(), to));
}

const Node& nodeWithId(const Graph& graph, const QString& id)
{
    return graph.nodes.at(graph.findNode(id));
}

QString typeAt(const SnapshotPtr& model, const QString& id)
{
    return model->graph.typeText(model->graph.mainValue(nodeWithId(model->graph, id)));
}

QString macsOfModel(const SnapshotPtr& model)
{
    Progress progress;
    const Total macs = totalsOf(*model, progress).model.macs;
    return macs.unknownNodes ? "unknown" : (macs.symbolic + macs.known).text();
}

QStringList changesBetween(const SnapshotPtr& before, const SnapshotPtr& after)
{
    Progress progress;
    const Comparison comparison = compare(before, after, progress);
    QStringList lines;
    for (const Index node : comparison.diff->removed)
        lines << "- " + before->graph.nodes[node].id;
    for (const Index node : comparison.diff->added)
        lines << "+ " + after->graph.nodes[node].id;
    for (const PairDiff& pair : comparison.diff->changed) {
        for (const Difference& difference : pair.differences)
            lines << before->graph.nodes[pair.before].id + ' ' + after->graph.nodes[pair.after].id + ' '
                         + difference.subject;
    }
    return lines;
}

QStringList saveInto(const QTemporaryDir& folder, const SourceDocument& document, const QString& name)
{
    Progress progress;
    QStringList names;
    for (const DocumentFile& each : document.filesAs(name, progress)) {
        QBuffer buffer;
        buffer.open(QIODevice::WriteOnly);
        each.write(buffer);
        writeFile(folder.filePath(each.name), buffer.data());
        names << each.name;
    }
    return names;
}

QString entriesOf(const Records& records)
{
    QString lines;
    for (Index record = 0; record < records.count(); ++record) {
        for (Index position = 0; position < records.entryCount(record); ++position) {
            const RecordEntry entry = records.entry(record, position);
            lines += records.typeName(record) + '.' + entry.name + " = " + entry.text + '\n';
        }
    }
    return lines;
}

class OnnxReaderTest : public QObject {
    Q_OBJECT

private slots:
    void drawsWithTypesWeightsAndTotals()
    {
        const SnapshotPtr model = snapshotOf(documentOf(fileBytes(onnxPath("run/cnn.onnx")), "model.bin"));
        QCOMPARE(model->document->formatId(), "onnx");
        QCOMPARE(model->formatAndVersion(), "ONNX opset 13");
        QCOMPARE(model->operatorCounts,
                 (QMap<QString, qint64>{{"Conv", 1}, {"Flatten", 1}, {"Gemm", 1}, {"MaxPool", 1}, {"Relu", 1}}));
        const Graph& graph = model->graph;
        QCOMPARE(std::ranges::count(graph.nodes, true, &Node::isWeight), 4);
        QCOMPARE(graph.operandsOf(nodeWithId(graph, "conv"))[1].role, "W");
        QCOMPARE(findAttribute(graph.attributesOf(nodeWithId(graph, "conv")), u"pads")->text(), "[1, 1, 1, 1]");
        QCOMPARE(typeAt(model, "pool"), "float32[1,4,3,3]");
        QCOMPARE(macsOfModel(model), QString::number(4 * 6 * 6 * 27 + 360));
        QCOMPARE(problemLines(model->document), "");
        const QString entries = entriesOf(model->document->records());
        for (const char* line :
             {"ModelProto.opset_import[0] = domain: \"\" version: 13\n", "NodeProto.op_type = Conv\n",
              "TensorProto.dims = [10, 36]\n", "TensorProto.raw_data = 1,440 bytes\n"})
            QVERIFY2(entries.contains(line), line);
    }

    void drawsSubgraphsFunctionsAndSparseWeights()
    {
        const SnapshotPtr model = snapshotAt(onnxPath("run/control.onnx"));
        const Graph& graph = model->graph;
        QStringList names;
        for (const Function& function : graph.functions)
            names << function.name;
        QCOMPARE(names, QStringList({"main", "grow", "yes", "no", "step", "Dense"}));
        QCOMPARE(graph.functions[graph.bodiesOf(nodeWithId(graph, "If_0"))[0]].name, "yes");
        QCOMPARE(graph.capturesOf[graph.findFunction("grow")].size(), 2);
        QCOMPARE(nodeWithId(graph, "Dense_0").kind, NodeKind::Call);
        QCOMPARE(typeAt(model, "sparse"), "float32[3,2]");
        QCOMPARE(macsOfModel(model), QString::number(3 * 2 * 4 + 3 * 4 * 5));
    }

    void symbolicSizesPassThroughShapeArithmetic()
    {
        const DocumentPtr document = opened(onnxPath("run/attention.onnx"));
        const SnapshotPtr model = snapshotOf(document);
        QCOMPARE(typeAt(model, "heads"), "float32[batch,seq,2,2]");
        QCOMPARE(typeAt(model, "mask"), "bool[batch,1,seq,seq]");
        QCOMPARE(typeAt(model, "rows"), "float32[batch * seq,4]");
        QCOMPARE(typeAt(snapshotOf(document, {{}, {{"seq", 7}}}), "scores"), "float32[batch,2,7,7]");
        QCOMPARE(typeAt(snapshotOf(document, {{{"tokens", {3, 5}}}}), "rows"), "float32[15,4]");
        QCOMPARE(failureOf([&] { lifted(document, {{}, {{"length", 7}}}); }), "the model has no size named \"length\"");
    }

    void recurrentLayersCountTheirProducts()
    {
        const SnapshotPtr model = snapshotOf(opened(onnxPath("run/recurrent.onnx")), {{{"x", {4, 2, 3}}}});
        // For each step and sample, one for each element of W and R: gates and directions, by 2 by (3 + 2).
        QCOMPARE(macsOfModel(model), QString::number(4 * 2 * (8 + 4 + 6 + 6 + 1) * 2 * 5));
    }

    void runsToTheResultsOfOnnxRuntime()
    {
        const QStringList paths = filesBelow(onnxPath("run"), "*.onnx");
        QCOMPARE(paths.size(), 8);
        QStringList faults;
        for (const QString& path : paths) {
            const QString recorded = path.chopped(4) + "io.npz";
            const DocumentPtr document = opened(path);
            // Once with the sizes still symbolic, and once as the product runs it.
            if (const QString fault = differenceFromRecorded(lifted(document), recorded, 1e-5); !fault.isEmpty())
                faults << path + ": " + fault;
            else if (const Verification result = verified(snapshotOf(document), arraysAt(recorded));
                     result.verdict != Verdict::Agree)
                faults << path + ": " + result.text;
        }
        QVERIFY2(faults.isEmpty(), qPrintable(faults.join('\n')));
    }

    void aNewerOpsetDrawsAndIsNeitherBlamedNorRun()
    {
        const SnapshotPtr model = snapshotAt(onnxPath("future.onnx"));
        QCOMPARE(typeAt(model, "x"), "float8_e4m3fn[2]");
        QCOMPARE(typeAt(model, "crumbs"), "int2[3]");
        QCOMPARE(model->graph.mainValue(nodeWithId(model->graph, "nibbles"))->tensor->leadingValues(9),
                 (std::vector<QString>{"1", "-2", "0"}));
        QCOMPARE(problemLines(model->document),
                 "note: opset 99 is newer than 25, the newest that irscope knows, so the operators are not checked\n");
        const QString refusal = failureOf([&] { ran(model); });
        QVERIFY2(refusal.contains("Identity (at Identity_0): opset 99 is newer than 25"), qPrintable(refusal));
        QCOMPARE(
            problemLines(opened(onnxPath("run/resize.onnx"))),
            "note: the checker of ONNX 1.12.0 cannot judge IR version 9, so only irscope's own checks were made\n");
    }

    void damageIsNamed_data()
    {
        QTest::addColumn<QByteArray>("from");
        QTest::addColumn<QByteArray>("to");
        QTest::addColumn<QString>("cause");
        const auto row = [](const char* from, const char* to, const char* cause) {
            QTest::newRow(to) << QByteArray(from) << QByteArray(to) << cause;
        };
        row("conv.bias", "conv.bogs", "nothing gives its input \"conv.bogs\"");
        row("Relu", "Rely", "opset 13 has no such operator");
        row("pads", "pods", "it has no attribute \"pods\" in opset 13");
        row("\x08\x0a\x08\x24", "\x08\x0b\x08\x24",
            "the tensor holds 1,440 bytes, but float32[11,36] takes 1,584 bytes");
    }

    void damageIsNamed()
    {
        QFETCH(QByteArray, from);
        QFETCH(QByteArray, to);
        QFETCH(QString, cause);
        const SnapshotPtr model = snapshotOf(edited("run/cnn.onnx", from, to));
        QCOMPARE(model->operatorCounts.size(), 5);
        const QString problems = problemLines(model->document);
        QVERIFY2(problems.startsWith("error: ") && problems.contains(cause) && problems.count('\n') == 1,
                 qPrintable(problems));
        const QString refusal = failureOf([&] { ran(model); });
        QVERIFY2(refusal.contains(cause), qPrintable(refusal));
    }

    void aFlagOfAnotherNumberIsRefused()
    {
        const QString refusal =
            failureOf([] { ran(snapshotOf(edited("run/cnn.onnx", "transB\x18\x01", "transB\x18\x02"))); });
        QVERIFY2(refusal.contains("transB is 2, and must be 0 or 1"), qPrintable(refusal));
    }

    void everyTruncationIsRefusedOrReported()
    {
        const QByteArray whole = fileBytes(onnxPath("run/cnn.onnx"));
        QVERIFY(failureOf([&] { documentOf(whole.left(900)); }).startsWith("byte 2: the file is cut short"));
        for (qsizetype length = 5; length < whole.size();
             length += length < 20 || length > whole.size() - 20 ? 1 : 97) {
            QString problems;
            const QString refusal = failureOf([&] { problems = problemLines(documentOf(whole.left(length))); });
            QVERIFY2(!refusal.isEmpty() || problems.startsWith("error"), qPrintable(QString::number(length)));
        }
    }

    void claimsNoOtherFile()
    {
        const Format format = onnx_format::onnxFormat();
        int claimed = 0;
        for (const QString& path : filesBelow(fixturePath({}), "*")) {
            const bool isClaimed = format.recognises(*Source::fromBytes(fileBytes(path)));
            QVERIFY2(isClaimed == path.endsWith(".onnx") || path.contains("/findings/"), qPrintable(path));
            claimed += isClaimed;
        }
        QVERIFY(claimed >= 11);
        // A TensorProto, and a message of another kind that also starts with a version.
        for (const char* bytes : {"\x08\x02\x10\x01\x42\x01x", "\x08\x04\x12\x02\x08\x01", ":\x01\n"})
            QVERIFY(!format.recognises(*Source::fromBytes(bytes)));
    }

    void externalDataIsReadAndSaved()
    {
        const DocumentPtr document = opened(onnxPath("external.onnx"));
        const SnapshotPtr inside = snapshotAt(onnxPath("run/cnn.onnx"));
        QCOMPARE(problemLines(document), "");
        QCOMPARE(changesBetween(inside, snapshotOf(document)), QStringList());
        const QTemporaryDir folder;
        QCOMPARE(saveInto(folder, *document, "copy.onnx"), QStringList({"copy.onnx", "copy.onnx.data"}));
        const DocumentPtr copy = opened(folder.filePath("copy.onnx"));
        VERIFY_VERDICT(verified(snapshotOf(copy), arraysAt(onnxPath("run/cnn.io.npz"))), Verdict::Agree);
        QVERIFY(entriesOf(copy->records()).contains(QRegularExpression("NodeProto.field 9 = .*newer than libonnx")));
        QCOMPARE(saveInto(folder, *inside->document, "same.onnx"), QStringList("same.onnx"));
        QCOMPARE(fileBytes(folder.filePath("same.onnx")), fileBytes(onnxPath("run/cnn.onnx")));
    }

    void aMadeModelPastTheLimitHasExternalData()
    {
        const DocumentPtr document = opened(onnxPath("run/cnn.onnx"));
        const auto& read = static_cast<const onnx_format::OnnxDocument&>(*document);
        const auto made = [&](std::int64_t largestFile) {
            const auto message = std::make_shared<onnx::ModelProto>(read.model());
            message->mutable_graph()->clear_initializer();
            std::vector<onnx_format::HeldInitializer> held;
            for (const onnx::TensorProto& initializer : read.model().graph().initializer()) {
                const std::shared_ptr<const Tensor> tensor = read.tensorOf(initializer);
                if (tensor->shape.size() == 1)
                    held.push_back({initializer.name(), *tensor});
                else
                    held.push_back({initializer.name(), {tensor->dtype, tensor->shape}, [tensor] { return *tensor; }});
            }
            return std::make_shared<const onnx_format::OnnxDocument>(message, held, largestFile);
        };
        const QTemporaryDir folder;
        QCOMPARE(saveInto(folder, *made(3000), "one.onnx"), QStringList("one.onnx"));
        QCOMPARE(fileBytes(folder.filePath("one.onnx")), fileBytes(onnxPath("run/cnn.onnx")));
        QCOMPARE(saveInto(folder, *made(2000), "two.onnx"), QStringList({"two.onnx", "two.onnx.data"}));
        QCOMPARE(fileBytes(folder.filePath("two.onnx.data")).size(), 10 * 36 * 4);
        for (const DocumentPtr& each : {DocumentPtr(made(2000)), opened(folder.filePath("two.onnx"))}) {
            QCOMPARE(problemLines(each), "");
            VERIFY_VERDICT(verified(snapshotOf(each), arraysAt(onnxPath("run/cnn.io.npz"))), Verdict::Agree);
        }
    }

    void externalDataMustBeInsideTheFolder_data()
    {
        QTest::addColumn<QByteArray>("location");
        QTest::addColumn<QString>("cause");
        QTest::newRow("missing") << QByteArray("external.data") << "it is missing";
        QTest::newRow("above") << QByteArray("../above.data") << "it lies outside the model's folder";
        QTest::newRow("absolute") << QByteArray("/nowhere.data") << "it lies outside the model's folder";
        QTest::newRow("linked") << QByteArray("a-symlink.bin") << "it lies outside the model's folder";
        QTest::newRow("short") << QByteArray("sub/short.bin") << "it ends too early, after 3 bytes";
    }

    void externalDataMustBeInsideTheFolder()
    {
        QFETCH(QByteArray, location);
        QFETCH(QString, cause);
        const QTemporaryDir folder;
        QVERIFY(QDir(folder.path()).mkpath("model/sub"));
        writeFile(folder.filePath("above.data"), fileBytes(onnxPath("external.data")));
        writeFile(folder.filePath("model/sub/short.bin"), "abc");
        QVERIFY(QFile::link(folder.filePath("above.data"), folder.filePath("model/a-symlink.bin")));
        writeFile(folder.filePath("model/m.onnx"),
                  fileBytes(onnxPath("external.onnx")).replace("external.data", location));
        const SnapshotPtr model = snapshotOf(opened(folder.filePath("model/m.onnx")));
        const QString message = QString("the external data \"%1\" cannot be read: %2").arg(location, cause);
        QCOMPARE(problemLines(model->document), "error: tensor \"conv.weight\": " + message + '\n');
        QCOMPARE(typeAt(model, "pool"), "float32[1,4,3,3]");
        QCOMPARE(macsOfModel(model), "4248");
        QVERIFY(failureOf([&] { ran(model); }).contains(message));
        QVERIFY(failureOf([&] { saveInto(folder, *model->document, "copy.onnx"); }).contains(message));
    }

    void aTvmModelMatchesItsOnnxFile()
    {
        const SnapshotPtr tvm = snapshotAt(onnxPath("onnx_resnet.json"));
        const SnapshotPtr original = snapshotAt(onnxPath("resnet.onnx"));
        const SnapshotPtr withoutWeights = snapshotOf(opened(onnxPath("onnx_resnet.json")));
        QCOMPARE(changesBetween(tvm, original), QStringList());
        QCOMPARE(changesBetween(original, tvm), QStringList());
        for (const auto& [a, b] :
             {std::pair(tvm, original), std::pair(original, tvm), std::pair(withoutWeights, original)}) {
            const Verification result = verified(a, b);
            VERIFY_VERDICT(result, Verdict::Agree);
            QVERIFY(std::ranges::all_of(result.nodes, [](const auto& node) { return node.distance.agrees(); }));
        }
    }

    void whatAnImporterExpandedDoesNotUnsettleTheRest()
    {
        const SnapshotPtr tvm = snapshotAt(netPath("onnx_mlp_mixer.json"));
        const SnapshotPtr original = snapshotAt(onnxPath("mixer.onnx"));
        Progress progress;
        const Comparison comparison = compare(tvm, original, progress);
        QStringList partners;
        for (const char* id : {"dense_0", "sigmoid_0", "dense_1", "dense_2", "dense_3", "dense_4"}) {
            const Index partner = comparison.diff->afterOfNode.at(tvm->graph.findNode(id));
            partners << (partner == kNone ? "none" : original->graph.nodes[partner].id);
        }
        QCOMPARE(partners,
                 QStringList({"token.fc1", "Sigmoid_0", "token.fc2", "channel.fc1", "channel.fc2", "Gemm_0"}));
        VERIFY_VERDICT(verified(tvm, original), Verdict::Agree);
        VERIFY_VERDICT(verified(original, tvm), Verdict::Agree);
    }

    void aChangeAcrossDialectsIsFoundAtItsLayer()
    {
        const SnapshotPtr tvm = snapshotAt(onnxPath("onnx_resnet.json"));
        const SnapshotPtr shifted =
            snapshotOf(edited("resnet.onnx", "pads@\x01@\x01@\x01@\x01", QByteArray("pads@\x02@\x01@\x00@\x01", 12)));
        QCOMPARE(changesBetween(tvm, shifted), QStringList("conv2d_0 conv1 padding"));
        const Verification result = verified(tvm, shifted);
        VERIFY_VERDICT(result, Verdict::Differ);
        QCOMPARE(result.firstDivergence.value().idB, "conv1");
    }

    void everyOperatorIsDescribed()
    {
        const QStringList names = jsonResource(":/onnx/operators.json")["operators"].toObject().keys();
        QCOMPARE(names.size(), 198);
        for (const QString& name : names) {
            QVERIFY2(!builtInOperators().map<QString>(column::kDescription).get(name, {}).isEmpty(), qPrintable(name));
            QVERIFY2(!builtInOperators().categoryOf(name).isEmpty(), qPrintable(name));
        }
    }
};

IRSCOPE_SUITE(OnnxReaderTest)

} // namespace irscope::test::onnx_reader

#include "tst_onnx_reader.moc"
