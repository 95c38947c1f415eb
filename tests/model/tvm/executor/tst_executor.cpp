#include "model/analysis/weight_check.h"
#include "model/core/json_tree.h"
#include "tests/model/tvm/json/ir_support.h"
#include "tests/support/json_documents.h"
#include "tests/support/suite.h"

#include <QDir>
#include <QRandomGenerator>
#include <QTemporaryDir>
#include <QTest>

#include <cmath>

using namespace irscope;
using namespace irscope::test;

namespace {

const QString kGraph = fixturePath(u"executor/multi_output.json"_s);
const QString kParams = fixturePath(u"executor/multi_output.params"_s);

QString expectedTypeText(const QJsonValue& expected)
{
    QStringList sizes;
    for (const QJsonValue size : expected["shape"_L1].toArray())
        sizes << QString::number(size.toInt());
    return expected["dtype"_L1].toString() + u'[' + sizes.join(u',') + u']';
}

void compareWeights(const Graph& graph, const QJsonObject& expected)
{
    QCOMPARE(std::ranges::count_if(graph.values, [](const Value& value) { return !!value.tensor; }), expected.size());
    for (const QString& name : expected.keys()) {
        const Node& node = graph.nodes.at(graph.findNode(name));
        QVERIFY(node.isWeight || node.kind == NodeKind::Constant);
        const Tensor& tensor = *graph.mainValue(node)->tensor;
        QCOMPARE(ValueType::of(tensor).text(), expectedTypeText(expected[name]));
        std::vector<double> values;
        for (const QString& text : tensor.leadingValues(tensor.elementCount()))
            values.push_back(text == "true"_L1 ? 1 : text.toDouble());
        QCOMPARE(std::ssize(values), tensor.elementCount());
        if (values.empty())
            continue;
        QCOMPARE(static_cast<float>(std::ranges::min(values)), static_cast<float>(expected[name]["min"_L1].toDouble()));
        QCOMPARE(static_cast<float>(std::ranges::max(values)), static_cast<float>(expected[name]["max"_L1].toDouble()));
    }
}

void compareWithExpectation(const QString& path, const QJsonObject& expected)
{
    const DocumentPtr document = openWithCompanions(path);
    QCOMPARE(document->formatId(), expected["format"_L1].toString());
    QVERIFY(!document->version());
    QCOMPARE(document->records().count(), static_cast<Index>(expected["records"_L1].toInt()));
    // Its author added a key that TVM's own runtime refuses.
    const int errors = path.endsWith("slicer_unet_slice.json"_L1) ? 1 : 0;
    QVERIFY2(problemLines(document).count("error: "_L1) == errors, qPrintable(problemLines(document)));
    QCOMPARE(writtenBytes(document), fileBytes(path));
    const Graph graph = drawn(document);
    QVERIFY(std::ranges::count(graph.operands, kNone, &Operand::value) == 0);
    if (expected.contains("weights"_L1))
        compareWeights(graph, expected["weights"_L1].toObject());
    if (!expected.contains("outputs"_L1))
        return;
    const std::vector<Index> outputs = graph.nodesOfKind(graph.entry, NodeKind::Output);
    QCOMPARE(std::ssize(outputs), expected["outputs"_L1].toArray().size());
    for (qsizetype output = 0; output < std::ssize(outputs); ++output)
        QCOMPARE(graph.typeText(graph.mainValue(graph.nodes[outputs[output]])),
                 expectedTypeText(expected["outputs"_L1][output]));
}

int compareFolder(const QString& folder)
{
    int compared = 0;
    for (const QString& path : filesBelow(folder, u"*.expect.json"_s)) {
        if (jsonFile(path)["format"_L1] == "tvm-ir"_L1)
            continue;
        compareWithExpectation(path.chopped(12), jsonFile(path));
        if (QTest::currentTestFailed())
            qWarning() << "in" << path;
        ++compared;
    }
    return compared;
}

/// A .params file of the tensors p0 and p1.
DocumentPtr paramsOf(const QByteArray& first, const QByteArray& second)
{
    const QByteArray model = fileBytes(fixturePath(u"executor/float8.params"_s));
    return documentOf(model.left(model.indexOf("\x3F\xA1\xB4\x96")) + first + second);
}

DocumentPtr wild(const QString& name)
{
    return openWithCompanions(sharedPath(u"corpus/wild/"_s + name));
}

QString attributeText(std::span<const Attribute> attributes, const QString& name)
{
    const AttributeValue* value = findAttribute(attributes, name);
    return value ? value->typeName() + u' ' + value->text() : QString();
}

/// Reads everything that a view could ask for.
void visitAll(const DocumentPtr& document)
{
    const Graph graph = drawn(document);
    for (const Operand& operand : graph.operands)
        QVERIFY(operand.value == kNone || operand.value < graph.values.size());
    for (const Value& value : graph.values)
        QVERIFY(!value.tensor || std::ssize(value.tensor->leadingValues(100)) <= 100);
    problemLines(document);
    QVERIFY(refersOnlyToItsOwn(document->records()));
}

} // namespace

class TestExecutor : public QObject {
    Q_OBJECT

private slots:
    void fixturesMeetTheirExpectations() { QCOMPARE(compareFolder(fixturePath(u"executor"_s)), 3); }

    void corpusMeetsItsExpectations()
    {
        REQUIRE_CORPUS();
        QCOMPARE(compareFolder(sharedPath(u"corpus/executor"_s)), 7);
        QCOMPARE(compareFolder(sharedPath(u"corpus/wild"_s)), 15);
    }

    void kernelsHaveShortLabelsAndOutputsTheirOwnStorage()
    {
        const Graph graph = drawn(openWithCompanions(kGraph));
        const Node& topk = graph.nodes[5];
        QCOMPARE(topk.op, u"tvmgen_default_fused_topk"_s);
        QCOMPARE(topk.title(), u"topk"_s);
        const Value& indices = graph.resultsOf(topk)[1];
        QCOMPARE(graph.typeText(&indices), u"int32[2,3]"_s);
        const QJsonObject file = jsonFile(kGraph);
        const int entry = file["node_row_ptr"_L1][5].toInt() + 1;
        QCOMPARE(attributeText(indices.attributes.of(graph.attributes), u"storage_id"_s),
                 u"int64 %1"_s.arg(file["attrs"_L1]["storage_id"_L1][1][entry].toInt()));
        QCOMPARE(attributeText(graph.attributesOf(topk), u"hash"_s), u"string 5306163a03ce0599"_s);
    }

    void recordsFollowReferences()
    {
        const DocumentPtr document = openWithCompanions(kGraph);
        const Records& records = document->records();
        QCOMPARE(records.typeName(3), u"tvm_op"_s);
        std::vector<Index> byEntry;
        QStringList names;
        for (Index position = 0; position < records.entryCount(3); ++position) {
            names << records.entry(3, position).name;
            if (records.entry(3, position).target != kNone)
                byEntry.push_back(records.entry(3, position).target);
        }
        QVERIFY(names.contains(u"attrs.func_name"_s) && names.contains(u"inputs[2]"_s));
        std::vector<Index> targets;
        records.appendTargets(3, targets);
        QCOMPARE(targets, (std::vector<Index>{0, 1, 2}));
        QCOMPARE(byEntry, targets);
    }

    void debugDumpHasItsTwinsProducersAndSaysThatItGuesses()
    {
        const DocumentPtr dump = openWithCompanions(fixturePath(u"executor/multi_output_debug_dump.json"_s));
        Progress progress;
        std::vector<Diagnostic> notes;
        const Graph guessed = dump->buildGraph(builtInOperators(), notes, progress);
        VERIFY_CONTAINS(linesOf(notes), "edges are guessed");
        const Graph twin = drawn(openWithCompanions(kGraph));
        QCOMPARE(guessed.operatorCounts(), twin.operatorCounts());
        const auto producer = [](const Graph& graph) {
            return [&](const Operand& operand) { return graph.values.at(operand.value).producer; };
        };
        QVERIFY(std::ranges::equal(guessed.operands, twin.operands, {}, producer(guessed), producer(twin)));
        QVERIFY(std::ranges::equal(guessed.operandsOf(guessed.nodes[6]), twin.operandsOf(twin.nodes[6]), {},
                                   &Operand::value, &Operand::value));
    }

    void symbolsHaveTypedSettings()
    {
        const DocumentPtr symbol = documentOf(jsonLiteral(
            "{'nodes': [{'op': 'null', 'name': 'd\u00e4ta <b>', 'inputs': []}, {'op': 'SliceChannel', 'name': 's', "
            "'param': {'a': '[5L, 5L]', 'b': '(0.5,2)', 'c': 'True', 'd': '1e-08', 'e': '(a, b)', 'f': '12e3',"
            "'g': '007'}, 'inputs': [[0, 0]]}], 'arg_nodes': [0], 'heads': [[1, 2]]}"));
        QCOMPARE(problemLines(symbol), QString());
        const Graph graph = drawn(symbol);
        QCOMPARE(graph.nodes[0].name, u"d\u00e4ta <b>"_s);
        QCOMPARE(graph.nodes[1].results.count, 3U);
        QStringList texts;
        for (const Attribute& attribute : graph.attributesOf(graph.nodes[1]))
            texts << attributeText({&attribute, 1}, attribute.name);
        QCOMPARE(texts.join(u'|'),
                 u"list of int64 [5, 5]|list [0.5, 2]|bool true|double 1e-08|string (a, b)|string 12e3|string 007"_s);
    }

    void dialectsAreToldApart()
    {
        REQUIRE_CORPUS();
        const QMap<QString, QString> dialects{{u"relaybench_relay.json"_s, u"TVM executor graph"_s},
                                              {u"relaybench_nnvm.json"_s, u"Compiled NNVM graph"_s},
                                              {u"nnvm_lenet.json"_s, u"NNVM symbol"_s},
                                              {u"mxnet_ssd_resnet50.json"_s, u"MXNet symbol"_s},
                                              {u"mxnet_deep3d.json"_s, u"MXNet symbol"_s},
                                              {u"debugdump_roberta.json"_s, u"TVM debug dump"_s},
                                              {u"slicer_relay_param_save.json"_s, u"TVM weights"_s}};
        for (const QString& name : dialects.keys())
            QCOMPARE(wild(name)->formatName(), dialects[name]);
        VERIFY_CONTAINS(problemLines(wild(u"slicer_unet_slice.json"_s)), "error: extra: ");
        const Graph lenet = drawn(wild(u"nnvm_lenet.json"_s));
        QCOMPARE(std::ranges::count(lenet.nodes, true, &Node::isWeight), 8);
        QCOMPARE(lenet.typeText(lenet.mainValue(lenet.nodes[1])), u"float32[20,1,5,5]"_s);
        const Graph roberta = drawn(wild(u"debugdump_roberta.json"_s));
        for (Index value = 0; value < roberta.values.size(); ++value)
            QVERIFY(!roberta.usersOf[value].empty());
    }

    void damageIsReportedAndStillDraws_data()
    {
        QTest::addColumn<QString>("path");
        QTest::addColumn<QByteArray>("value");
        QTest::addColumn<QString>("expected");
        const auto row = [](const char* path, const char* value, const char* expected) {
            QTest::addRow("%s=%s", path, value) << path << QByteArray(value) << expected;
        };
        row("nodes/4/inputs/0", "[99, 0, 0]", "input 0 refers to node 99, but the file has 11 nodes");
        row("nodes/5/inputs/0", "[4, 3, 0]", "refers to output 3 of node 4, which has 3 outputs");
        row("nodes/4/inputs/0", "[-1, 0]", "input 0 is [-1,0], not a reference");
        row("nodes/4/inputs/0", "[5, 0, 0]", "closes a cycle");
        row("nodes/4/inputs/0", "[4, 0, 0]", "closes a cycle");
        row("nodes/4/inputs/0", "[7, 0, 0]", "node 7, which runs later");
        row("nodes/4/attrs/num_outputs", "'2'", "num_outputs is");
        row("nodes/4/attrs/func_name", "", "the kernel has no func_name");
        row("nodes/4/attrs/flatten_data", "", "the kernel has no flatten_data, which the runtime requires");
        row("nodes/4/attrs/num_inputs", "", "the kernel has no num_inputs");
        row("nodes/4/attrs/flatten_data", "0", "flatten_data is 0, but the runtime reads only strings");
        row("nodes/0/inputs", "", "error: node 0 (features): it has no \"inputs\"");
        row("nodes/0/attrs", "{}", "error: node 0 (features): it has attrs without func_name");
        row("nodes/0/note", "'x'", "error: node 0 (features): the runtime refuses the key \"note\"");
        row("extra", "1", "error: extra: this top-level key");
        row("attrs/shape/0", "'list_int'", "error: attrs.shape: must be the tag \"list_shape\"");
        row("attrs/layout", "['list_str', []]", "error: attrs.layout: the runtime refuses an unknown key");
        row("attrs/storage_scope", "['list_str', [1]]", "the storage_scope of output 0 is 1");
        row("attrs/shape/1/5", "[2, '3']", "the shape of output 1 is");
        row("nodes/4", "null", "node 4: a node must be an object");
        row("heads/0", "[11, 0, 0]", "heads: head 0 refers to node 11");
        row("heads", "", "heads: is missing");
        row("arg_nodes/0", "3", "node 0 (features): it is an input that arg_nodes does not list");
        row("node_row_ptr", "[0]", "node_row_ptr: must list 12 whole numbers");
        row("node_row_ptr/11", "4000000000", "which cannot be right");
        row("attrs/dltype/1", "['float32']", "attrs.dltype: lists 1 item, but the nodes have 14 outputs");
        row("attrs/shape/1/5", "[2, 'x']", "the shape of output 1 is");
    }
    void damageIsReportedAndStillDraws()
    {
        QFETCH(QString, path);
        QFETCH(QByteArray, value);
        QFETCH(QString, expected);
        const DocumentPtr document = documentOf(withValueAt(jsonFile(kGraph), path, jsonLiteral(value)));
        VERIFY_CONTAINS(problemLines(document), expected);
        QVERIFY(drawn(document).nodes.size() >= 11);
    }

    void whatTheRuntimeStepsOverIsNoProblem()
    {
        QJsonValue graph = withValueAt(jsonFile(kGraph), u"metadata"_s, QJsonObject());
        graph = withValueAt(graph, u"nodes/4/control_deps"_s, QJsonArray());
        QCOMPARE(problemLines(documentOf(withValueAt(graph, u"attrs/count"_s, jsonLiteral("['size_t', 3]")))),
                 QString());
    }

    void anExtentIsShownHoweverItIsWrittenOrElseAWarning()
    {
        const QByteArray marked =
            QJsonDocument(withValueAt(jsonFile(kGraph), u"attrs/shape/1/0"_s, u"SHAPE"_s).toObject()).toJson();
        const auto shown = [&](const char* shape) {
            Progress progress;
            std::vector<Diagnostic> notes;
            const Graph graph = documentOf(QByteArray(marked).replace("\"SHAPE\"", shape))
                                    ->buildGraph(builtInOperators(), notes, progress);
            return linesOf(notes) + graph.typeText(&graph.values[0]);
        };
        QCOMPARE(shown(R"([1.0, "16", "2.0"])"), u"float32[1,16,2]"_s);
        VERIFY_CONTAINS(shown("[1.5, 16]"), "warning: node 0 (features): its type is missing or cannot be read");
    }

    void earlyFloat8CodesAreToldFromLaterOnes()
    {
        const auto weightsOf = [](const DocumentPtr& document) {
            QStringList dtypes;
            for (const Value& value : drawn(document).values) {
                if (value.tensor)
                    dtypes << value.tensor->dtype;
            }
            return dtypes.join(u' ');
        };
        const DocumentPtr both = openWithCompanions(fixturePath(u"executor/float8.json"_s));
        QCOMPARE(weightsOf(both), u"e4m3_float8 e5m2_float8"_s);
        QCOMPARE(problemLines(both), QString());
        QCOMPARE(weightsOf(openWithCompanions(fixturePath(u"executor/float8.params"_s))), u"e4m3_float8 e5m2_float8"_s);

        const auto codeSix = [](const std::vector<quint8>& elements) { return tvmTensorBytes(6, {4}, elements); };
        const QByteArray zerosAndOnes = codeSix({0, 1, 1, 0});
        const QByteArray other = tvmTensorBytes<float>(2, {4}, {1, 2, 3, 4});
        QCOMPARE(weightsOf(paramsOf(zerosAndOnes, other)), u"bool float32"_s);
        QCOMPARE(weightsOf(paramsOf(codeSix({0, 0x38, 1, 0}), other)), u"e4m3_float8 float32"_s);
        QCOMPARE(weightsOf(paramsOf(zerosAndOnes, QByteArray(zerosAndOnes).replace(28, 2, "\1\1"))),
                 u"e4m3_float8 bool"_s);
        QCOMPARE(weightsOf(paramsOf(tvmTensorBytes<quint8>(7, {1}, {9}), tvmTensorBytes<quint8>(10, {1}, {9}))),
                 u"float8_e3m4 float8_e4m3fn"_s);
        for (const QString& dtype : {u"e4m3_float8"_s, u"float8_e4m3fn"_s, u"bool"_s}) {
            const QJsonValue graph = withValueAt(jsonFile(fixturePath(u"executor/float8.json"_s)), u"attrs/dltype/1"_s,
                                                 QJsonArray{dtype, u"float32"_s, u"float32"_s});
            const DocumentPtr told = documentOf(graph)->withCompanion(paramsOf(zerosAndOnes, other));
            QCOMPARE(weightsOf(told), dtype + u" float32"_s);
            QCOMPARE(problemLines(told), QString());
        }
    }

    void aWeightWithNanIsNamed()
    {
        Progress progress;
        const DocumentPtr weights =
            paramsOf(tvmTensorBytes<float>(2, {4}, {1, 2, std::numeric_limits<float>::infinity(), 4}),
                     tvmTensorBytes<float>(2, {4}, {1, std::nanf(""), 3, 4}));
        QCOMPARE(linesOf(weightsWithNan(drawn(weights), progress)),
                 u"note: p1: the weight holds NaN in 1 of its 4 elements\n"_s);
        const DocumentPtr graph = documentAt(fixturePath(u"executor/float8.json"_s))->withCompanion(weights);
        VERIFY_CONTAINS(linesOf(weightsWithNan(drawn(graph), progress)),
                        "note: p1 (operand of tvmgen_default_fused_cast");
        QVERIFY(!problemLines(graph).contains("NaN"_L1)); // which runs whenever the window opens a file
    }

    void anyValueAnywhereIsSurvived()
    {
        const QJsonArray values =
            jsonLiteral("[null, -1, 2147483647, 1e30, 'p0', [], {}, [[3, 2000000000]]]").toArray();
        QRandomGenerator random(1);
        for (const QString& file : {kGraph, fixturePath(u"executor/multi_output_debug_dump.json"_s)}) {
            const QJsonObject whole = jsonFile(file);
            for (const QString& path : pathsIn(whole)) {
                const QJsonValue damaged = withValueAt(whole, path, values[random.bounded(values.size())]);
                QCOMPARE(failureOf([&] { visitAll(documentOf(damaged)); }).isEmpty(), damaged["nodes"_L1].isArray());
            }
        }
    }

    void savedFormsReadAlike()
    {
        const QByteArray wrapped = QJsonDocument(QJsonArray{QString::fromUtf8(fileBytes(kGraph))}).toJson().trimmed();
        const auto expected = drawn(openWithCompanions(kGraph)).operatorCounts();
        QCOMPARE(drawn(documentOf("\xEF\xBB\xBF" + fileBytes(kGraph))).operatorCounts(), expected);
        QCOMPARE(drawn(documentOf(wrapped.mid(1).chopped(1))).operatorCounts(), expected);
        VERIFY_CONTAINS(failureOf([] { documentOf(fileBytes(kGraph).left(900)); }), "line 1, column");
    }

    void bothParsersReadAlike_data()
    {
        QTest::addColumn<QByteArray>("text");
        QTest::newRow("a graph") << fileBytes(kGraph);
        QTest::newRow("a key twice") << QByteArray(R"({"b": 1, "a": 2, "b": [3], "": {"c": 4, "c": null}})");
        QTest::newRow("numbers") << QByteArray("[2.0, 2.5, 1e3, 1e30, -9223372036854775808, 18446744073709551615]");
        QTest::newRow("a number of 30 digits") << QByteArray("[123456789012345678901234567890, true]");
        QTest::newRow("a raw tab") << QByteArray("[\"a\tb\", \"\\u00e9\\u0000\\ud83d\\ude00\", \"\\\\ud800\"]");
        QTest::newRow("the deepest nesting") << QByteArray(1024, '[') + QByteArray(1024, ']');
        QTest::newRow("deeper nesting") << QByteArray(1025, '[') + QByteArray(1025, ']');
        QTest::newRow("cut short") << fileBytes(kGraph).left(900);
        QTest::newRow("a last comma") << QByteArray("{\"a\": [1,\n]}");
        QTest::newRow("not a number") << QByteArray("[NaN]");
        QTest::newRow("not UTF-8") << QByteArray("[\"\xFF\"]");
        QTest::newRow("text behind the end") << QByteArray("{} {}");
    }

    void bothParsersReadAlike()
    {
        QFETCH(QByteArray, text);
        const auto source = Source::fromBytes(text);
        const QString refusal = failureOf([&] { source->json(); });
        QCOMPARE(failureOf([&] { source->jsonTree(); }), refusal);
        if (refusal.isEmpty())
            QVERIFY(source->jsonTree().root().toValue() == QJsonValue::fromVariant(source->json().toVariant()));
    }

    void halfACharacterInANameIsReplaced()
    {
        const Graph graph = drawn(documentOf(QByteArray(R"({"heads": [], "nodes": [{"name": "a\ud800b"}]})")));
        QCOMPARE(graph.nodes[0].name, u"a\uFFFDb"_s);
    }

    void nodesShareOnlyWhatIsEqual()
    {
        const Graph graph = drawn(documentOf(jsonLiteral(R"({'heads': [], 'nodes': [
            {'op': 'tvm_op', 'name': 'f_0', 'attrs': {'func_name': 'f', 'a': '1', 'b': '23'}},
            {'op': 'tvm_op', 'name': 'x', 'attrs': {'func_name': 'f', 'a': '12', 'b': '3'}},
            {'op': 'tvm_op', 'name': 'x', 'attrs': {'func_name': 'f', 'a': '1', 'b': '23'}, 'param': {'b': '4'}},
            {'op': 'tvm_op', 'name': 'fused_a', 'attrs': {'func_name': '__nop'}},
            {'op': 'tvm_op', 'name': 'fused_b', 'attrs': {'func_name': '__nop'}}],
            'attrs': {'shape': ['list_shape', [[1, 2], [12], [1, 2], [], [1, 2]]],
                      'dltype': ['list_str', ['int8', 'int8', 'bool', 'int8', 'int8']]}})")));
        QStringList lines;
        for (const Node& node : graph.nodes) {
            const AttributeValue* b = findAttribute(graph.attributesOf(node), u"b");
            lines << QStringList{node.id, node.title(), b ? b->text() : u"-"_s, graph.typeText(graph.mainValue(node))}
                         .join(u' ');
        }
        QCOMPARE(lines, (QStringList{u"f_0 f 23 int8[1,2]"_s, u"f_1 f 3 int8[12]"_s, u"f_2 f 4 bool[1,2]"_s,
                                     u"fused_a a - int8[]"_s, u"fused_b b - int8[1,2]"_s}));
    }

    void aDeepChainNeedsNoStack()
    {
        constexpr int kDepth = 100'000;
        // Last node first, so that the search for cycles walks the whole chain at once.
        QByteArray text = "{'arg_nodes': [100000], 'heads': [[0, 0]], 'nodes': [";
        for (int node = 1; node <= kDepth; ++node)
            text += "{'op': 'relu', 'name': '', 'inputs': [[" + QByteArray::number(node) + ", 0]]},";
        const DocumentPtr chain = documentOf(text.append("{'op': 'null', 'name': 'x'}]}").replace('\'', '"'));
        QCOMPARE(drawn(chain).operatorCounts().value(u"relu"_s), kDepth);
    }

    void weightsThatDoNotFitAreListed()
    {
        QJsonValue graph = withValueAt(jsonFile(kGraph), u"nodes/1/name"_s, u"renamed"_s);
        graph = withValueAt(graph, u"attrs/shape/1/2"_s, QJsonArray{24});
        const DocumentPtr weights = openWithCompanions(kParams);
        const DocumentPtr both = documentOf(graph)->withCompanion(weights);
        VERIFY_CONTAINS(problemLines(both), "(p0): the graph has no input of this name");
        VERIFY_CONTAINS(problemLines(both), "(p1): it is float32[1,24], but the graph expects float32[24]");
        QCOMPARE(problemLines(both).count(u"warning: multi_output.params, "_s), 2);
        const Graph attached = drawn(both);
        QCOMPARE(std::ranges::count(attached.nodes, true, &Node::isWeight), 3);
        QVERIFY(!both->withCompanion(both));
    }

    void weightsAreFoundUnderTheirUsualNames()
    {
        const QList<std::pair<QString, QString>> pairs{
            {u"deploy_graph.json"_s, u"deploy_param.params"_s},
            {u"executor-config/graph/default.graph"_s, u"parameters/default.params"_s}};
        for (const auto& [graph, weights] : pairs) {
            const QTemporaryDir folder;
            QDir(folder.path()).mkpath(u"executor-config/graph"_s);
            QDir(folder.path()).mkpath(u"parameters"_s);
            writeFile(folder.filePath(graph), fileBytes(kGraph));
            writeFile(folder.filePath(weights), fileBytes(kParams));
            QVERIFY(drawn(openWithCompanions(folder.filePath(graph))).nodes[1].isWeight);
        }
    }

    void damagedWeightsAreReportedAndNeverOverread()
    {
        const QByteArray whole = fileBytes(fixturePath(u"executor/mixed_dtypes.params"_s));
        for (qsizetype size = 8; size < whole.size(); ++size)
            QVERIFY(!failureOf([&] { documentOf(whole.left(size)); }).isEmpty());
        for (qsizetype at = 8; at < whole.size(); ++at)
            failureOf([&] { visitAll(documentOf(QByteArray(whole).replace(at, 1, "\xFF"))); });
        QByteArray wider = fileBytes(kParams);
        ++wider[wider.indexOf("\x3F\xA1\xB4\x96") + 32];
        VERIFY_CONTAINS(problemLines(documentOf(wider)), "the tensor states");
        VERIFY_CONTAINS(problemLines(documentOf(whole + "xy")), "goes on for 2 bytes");
    }

    void relatedFilesAreNamed()
    {
        const QList<std::pair<QByteArray, QString>> files{
            {"", u"empty"_s},
            {"version https://git-lfs.github.com/spec/v1\n", u"Git LFS"_s},
            {QByteArray("\x12\x01").leftJustified(40, '\0'), u"MXNet's own"_s},
            {"\177ELF\x02", u"compiled code"_s},
            {QByteArray("\x1c\0\0\0TFL3", 8), u"TensorFlow Lite"_s},
            {"import tvm\n@I.ir_module\nclass Module:", u"TVMScript"_s},
            {"{\"input\": [\"llvm\"]}\n{\"input\": [\"llvm\"]}", u"AutoTVM"_s},
            {"{\"i\": [[\"key\"]]}\n{\"i\": [[\"key\"]]}", u"auto-scheduler"_s},
            {"{\"memory\": {}, \"model_name\": \"default\"}", u"Model Library Format"_s},
            {"{\"nodes\": [{\"id\": 1}]}", u"JSON, but not a format that irscope reads"_s},
            {"```json\n{\"nodes\": []}\n```", u"Markdown fence"_s},
            {"{\"nodes\": [],\n}", u"line 2, column 1: not valid JSON: a comma"_s},
            {"hello", u"TVM executor graph"_s}};
        for (const auto& file : files)
            VERIFY_CONTAINS(failureOf([&] { documentOf(file.first); }), file.second);
    }

    void corpusMetadataIsNamed()
    {
        REQUIRE_CORPUS();
        for (const QString& name : {u"match_mlf_metadata.json"_s, u"snu_mlf_metadata.json"_s})
            VERIFY_CONTAINS(failureOf([&] { wild(name); }), "Model Library Format");
    }

    /// Large enough for every step that can use a second thread.
    void aLargeGraphIsReadWhole()
    {
        constexpr Index kKernels = 30'000;
        QByteArrayList nodes{R"({"op": "null", "name": "data", "inputs": []})"};
        QByteArrayList shapes{"[0]"};
        for (Index kernel = 1; kernel <= kKernels; ++kernel) {
            nodes << uR"({"op": "tvm_op", "name": "k%1", "inputs": [[%2, 0, 0], [0, 0, 0]],%4"attrs":
                {"func_name": "f%3", "num_inputs": "2", "num_outputs": "1", "flatten_data": "0", "tag": "t%3"}})"_s
                         .arg(kernel)
                         .arg(kernel - 1)
                         .arg(kernel % 7)
                         .arg(QString(40, u' '))
                         .toUtf8();
            shapes << '[' + QByteArray::number(kernel % 5) + ']';
        }
        const Graph graph = drawn(documentOf(R"({"nodes": [)" + nodes.join(',')
                                             + R"(], "arg_nodes": [0], "heads": [[1, 0, 0]], "attrs": {"shape":
            ["list_shape", [)" + shapes.join(',')
                                             + R"(]], "dltype": ["list_str", [)"
                                             + QByteArrayList(shapes.size(), R"("int8")").join(',') + "]]}}"));
        QCOMPARE(graph.nodes.size(), kKernels + 2);
        QVERIFY(graph.usersOf[0].size() >= kKernels);
        for (Index kernel = 1; kernel <= kKernels; ++kernel) {
            const Node& node = graph.nodes[kernel];
            QCOMPARE(node.id, u"k%1"_s.arg(kernel));
            QCOMPARE(findAttribute(graph.attributesOf(node), u"tag")->text(), u"t%1"_s.arg(kernel % 7));
            QCOMPARE(graph.values[graph.operandsOf(node).front().value].producer, kernel - 1);
            QCOMPARE(graph.typeOf(graph.mainValue(node))->text(), u"int8[%1]"_s.arg(kernel % 5));
        }
    }
};

IRSCOPE_SUITE(TestExecutor)
#include "tst_executor.moc"
