#include "model/formats/tosa/json_form.h"
#include "model/formats/tosa/tosa_document.h"
#include "tests/model/tosa/tosa_support.h"
#include "tests/support/suite.h"

#include <QFileInfo>
#include <QJsonArray>
#include <QJsonObject>
#include <QStringEncoder>

#include <random>

using namespace irscope;
using namespace irscope::test;

namespace {

QString dtypeOf(const QJsonValue& tensor)
{
    static const QMap<QString, QString> kIrregular{
        {"BF16", "bfloat16"}, {"FP8E4M3", "float8_e4m3fn"}, {"FP8E5M2", "float8_e5m2"}, {"SHAPE", "int64"}};
    const QString name = tensor["dtype"].toString();
    return kIrregular.value(name, name.toLower().replace("fp", "float"));
}

QString describe(const QJsonValue& tensor)
{
    QStringList extents;
    for (const QJsonValue extent : tensor["shape"].toArray())
        extents << (extent.toInt() < 0 ? "?" : QString::number(extent.toInt()));
    const QString type = tensor["shape"].isNull() ? dtypeOf(tensor) : dtypeOf(tensor) + '[' + extents.join(',') + ']';
    return tensor["name"].toString() + ' ' + (tensor["dtype"] == "SHAPE" ? "shape[1]" : type);
}

/// Everything that the graph says, a line a node.
QStringList dump(const Graph& graph)
{
    QStringList lines;
    for (const Node& node : graph.nodes) {
        QStringList parts{graph.functions[node.function].name, node.id, node.op};
        for (const Operand& operand : graph.operandsOf(node))
            parts << operand.role + '=' + graph.nodes[graph.values.at(operand.value).producer].id;
        for (const Attribute& attribute : graph.attributesOf(node))
            parts << attribute.name + '=' + attribute.value.text();
        for (const Value& value : graph.resultsOf(node))
            parts << graph.typeText(&value) << (value.tensor ? value.tensor->bytes(0, 1 << 30).toHex() : "");
        lines << parts.join(' ');
    }
    return lines;
}

bool sameValue(const QString& found, const QJsonValue& expected, bool isFloat)
{
    if (expected.isBool() || expected.isString())
        return found == expected.toVariant().toString();
    return isFloat ? static_cast<float>(found.toDouble()) == static_cast<float>(expected.toDouble())
                   : found == QString::number(expected.toInteger());
}

QStringList jsonBeside(const QString& binary)
{
    QStringList paths;
    for (const char* suffix : {"json", "sparse.json", "unquoted.json"}) {
        if (QFileInfo::exists(binary.chopped(4) + suffix))
            paths << binary.chopped(4) + suffix;
    }
    return paths;
}

DocumentPtr binaryOf(const QByteArray& json, tosa::Schema schema)
{
    Progress progress;
    return documentOf(tosa::encodeJson(viewOf(json), schema, progress));
}

struct Compared {
    int files = 0;
    int constants = 0;
    int attributes = 0;
    int twins = 0;
    int cutTwins = 0;
};

/// A variable goes by its source name.
QString drawnName(const Records& records, const QString& tensor)
{
    for (Index record = 0; record < records.count(); ++record) {
        for (Index position = 0; records.summary(record) == tensor && position < records.entryCount(record);
             ++position) {
            const RecordEntry entry = records.entry(record, position);
            if (entry.name == "variable_name" && !entry.text.isEmpty())
                return entry.text;
        }
    }
    return tensor;
}

void compareConstants(const Graph& graph, const Records& records, const QJsonObject& facts, Compared& compared)
{
    for (const QJsonValue constant : facts["constants"].toArray()) {
        const QString name = drawnName(records, constant["name"].toString());
        const auto found =
            std::ranges::find_if(graph.values, [&](const Value& value) { return value.tensor && value.name == name; });
        QVERIFY2(found != graph.values.end(), qPrintable(name));
        ++compared.constants;
        QCOMPARE(found->tensor->dtype, dtypeOf(constant));
        const bool isFloat = found->tensor->dtype.contains("float");
        const std::vector<QString> values = found->tensor->leadingValues(found->tensor->elementCount());
        const QJsonArray first = constant["first_values"].toArray();
        for (qsizetype position = 0; position < first.size(); ++position)
            QVERIFY2(sameValue(values.at(position), first[position], isFloat), qPrintable(found->name));
        QVERIFY2(values.empty() || sameValue(values.back(), constant["last_value"], isFloat), qPrintable(found->name));
    }
    for (const QJsonValue expected : facts["clamp_and_pad_attributes"].toArray()) {
        const auto node = std::ranges::find(graph.nodes, expected["output"].toString(), &Node::name);
        QVERIFY(node != graph.nodes.end());
        for (const auto& [name, value] : graph.attributesOf(*node)) {
            if (name == "padding")
                continue;
            QVERIFY2(!expected[name].isUndefined(), qPrintable(name));
            QVERIFY2(sameValue(value.text(), expected[name], value.typeName() == "float"), qPrintable(name));
            ++compared.attributes;
        }
    }
}

void compareFacts(const DocumentPtr& document, const QJsonObject& facts, Compared& compared)
{
    ++compared.files;
    QCOMPARE(document->formatId(), "tosa");
    QCOMPARE(document->version().value_or(""), facts["version_string"].toString());
    const Graph graph = drawn(document);
    QJsonObject histogram;
    const auto counts = graph.operatorCounts();
    for (auto it = counts.begin(); it != counts.end(); ++it)
        histogram[it.key()] = it.value();
    QCOMPARE(histogram, facts["operator_histogram"].toObject());

    QMap<QString, int> tables;
    for (Index record = 0; record < document->records().count(); ++record)
        ++tables[document->records().typeName(record)];
    const QMap<QString, QString> kTables{{"regions", "TosaRegion"},
                                         {"blocks", "TosaBasicBlock"},
                                         {"operators", "TosaOperator"},
                                         {"tensors", "TosaTensor"},
                                         {"shapes", "TosaShape"}};
    for (const QString& key : kTables.keys())
        QCOMPARE(tables[kTables[key]], facts["counts"][key].toInt());
    QCOMPARE(static_cast<int>(graph.functions.size()), facts["counts"]["blocks"].toInt());

    for (const auto& [key, kind] : {std::pair("inputs", NodeKind::Input), std::pair("outputs", NodeKind::Output)}) {
        QStringList found;
        QStringList expected;
        for (const Index index : graph.nodesOfKind(graph.entry, kind)) {
            const ValueType* type = graph.typeOf(graph.mainValue(graph.nodes[index]));
            found << graph.nodes[index].name + ' '
                         + (type->shape || type->dtype.isEmpty() ? type->text() : type->dtype);
        }
        for (const QJsonValue tensor : facts[key].toArray())
            expected << describe(tensor);
        QCOMPARE(found, expected);
    }
    compareConstants(graph, document->records(), facts, compared);
}

const QStringList kTwoTensors{"a FP32 [2]", "b FP32 [2]"};

} // namespace

class TestTosaReader : public QObject {
    Q_OBJECT

private slots:
    /// Binaries, their constants, their attributes of CLAMP and PAD, and JSON twins that are whole and that are not.
    void filesMeetTheirFacts_data() { addFileSets({11, 100, 73, 5, 1}, {164, 535, 431, 163, 6}); }
    void filesMeetTheirFacts()
    {
        FETCH_FILE_SET();
        Compared compared;
        for (const QString& path : tosaFiles(ofCorpus)) {
            const DocumentPtr binary = documentAt(path);
            const QJsonObject facts = jsonFile(path.chopped(4) + "expect.json");
            compareFacts(binary, facts, compared);
            QVERIFY2(!QTest::currentTestFailed(), qPrintable(path));
            if (path.endsWith("real_add_f32.tosa") && binary->version()->startsWith('1'))
                VERIFY_CONTAINS(problemLines(binary), "warning: tensor \"TosaInput_0\": the element types cannot be");
            else
                QCOMPARE(problemsOf(binary), "");
            for (const QString& json : jsonBeside(path)) {
                const DocumentPtr twin = documentAt(json);
                QCOMPARE(twin->version(), binary->version());
                if (problemLines(twin).contains("error: TABLE")) {
                    VERIFY_CONTAINS(failureOf([&] { imported(twin); }), "lost the second half of its table");
                    ++compared.cutTwins;
                    continue;
                }
                QCOMPARE(problemsOf(twin), "");
                QCOMPARE(dump(drawn(twin)), dump(drawn(binary)));
                ++compared.twins;
            }
        }
        QCOMPARE(
            (QList<int>{compared.files, compared.constants, compared.attributes, compared.twins, compared.cutTwins}),
            counts);
    }

    void aBinaryMadeOfCutJsonIsRefusedToo()
    {
        const DocumentPtr file = binaryOf(tosaFixture("quant_net_i8_0.70.json"), tosa::Schema::Before1);
        VERIFY_CONTAINS(failureOf([&] { imported(file); }), "use the original .tosa file");
    }

    void aDraftsTypesNeedAConstantToConfirmThem()
    {
        const auto problems = [](const QString& version, const QString& constant) {
            const QString main = block("main", "a > b", {"a FP16 [2]", "b FP16 [2]", "k " + constant},
                                       {"ABS a > b" + with("Abs", ""), "CONST > k"});
            return problemLines(binaryOf(model(version, {main}), tosa::Schema::From1));
        };
        // With its padding, one FP16 is also one FP32, which had that number.
        const QString padded = "FP16 [1] data: [0,60,0,0,0,0,0,0]";
        VERIFY_CONTAINS(
            problems("1.0d", padded),
            "warning: tensor \"a\": the element types cannot be confirmed: this reads as FP16, but is FP32");
        VERIFY_CONTAINS(problems("1.1d", "BOOL [2] data: [0,1]"), "cannot be confirmed");
        QCOMPARE(problems("1.0d", "FP16 [2] data: [0,60,0,60]"), "");
        QCOMPARE(problems("1.0", padded), "");
    }

    void newerVersionsOpenWithAWarning()
    {
        for (const QString version : {"1.2d", "2.0", "2026.5"}) {
            const auto file = [&](const QString& op) { return model(version, {block("main", "a > b", kPair, {op})}); };
            for (const DocumentPtr& opened :
                 {documentOf(file("COS a > b")), binaryOf(file("COS a > b"), tosa::Schema::From1)}) {
                const QString warning = "warning: version: TOSA " + opened->version().value_or("")
                                        + " is newer than irscope knows, so the file is read as TOSA 1.1\n";
                QCOMPARE(problemLines(opened), warning);
                QCOMPARE(linesOf(imported(opened).notes), warning);
            }
            const QString failure = failureOf([&] { documentOf(file("MUL a a > b")); });
            VERIFY_CONTAINS(failure, "is newer than irscope knows, and the file does not read as TOSA 1.1");
            QVERIFY(!failure.contains("older"));
        }
    }

    void legacyLayoutsAreRefusedByName()
    {
        REQUIRE_CORPUS();
        const QMap<QString, QString> kCauses{
            {"real_conv2d_i8_0.100.0d.tosa", "0.100.0d is not supported"},
            {"real_conv2d_i8_0.41d.tosa", "older layout without regions"},
            {"real_conv2d_i8_1.0.0d_rc0.tosa", "1.0.0d file has an older draft layout"},
            {"real_conv2d_i8_1.1.0d_2025_01.tosa", "1.1.0d file has an older draft layout"},
            {"real_lstm_1.0.0d_rc0.tosa", "1.0.0d file has an older draft layout"},
            {"real_select_i8_1.1.0d_2024_06.json", "1.1.0d file has an older draft layout"}};
        for (const QString& name : kCauses.keys()) {
            const QString failure = failureOf([&] { documentAt(sharedPath("corpus/tosa/legacy/" + name)); });
            VERIFY_CONTAINS(failure, kCauses[name]);
            VERIFY_CONTAINS(failure, "0.60, 0.70, 0.80, 0.90, 1.0, 1.1");
        }
        const DocumentPtr doubtful = documentAt(sharedPath("corpus/tosa/legacy/real_add_f32_1.0.0d_2025_01.tosa"));
        VERIFY_CONTAINS(linesOf(imported(doubtful).notes), "cannot be confirmed: this reads as FP16, but is FP32");
        const DocumentPtr opened = documentAt(sharedPath("corpus/tosa/legacy/real_variable_add_empty_version.tosa"));
        QCOMPARE(opened->version().value_or(""), "0.60.0");
        QCOMPARE(problemsOf(opened), "");
        QCOMPARE(drawn(opened).operatorCounts(), (QMap<QString, qint64>{{"ADD", 1}, {"IDENTITY", 2}}));
        QCOMPARE(dump(drawn(opened)).filter(" variable "), QStringList{"main variable_0 variable float32[] c3f54840"});
    }

    void draftsThatDoNotFitAreRefused()
    {
        const auto file = [](const QString& version) {
            return model(version, {block("main", "a > b", kTwoTensors, {"MUL a a > b"})});
        };
        VERIFY_CONTAINS(failureOf([&] { documentOf(file("1.0d")); }), "older draft layout");
        VERIFY_CONTAINS(problemsOf(documentOf(file("1.0"))), "has 2 operands, but takes 3");
        VERIFY_CONTAINS(failureOf([&] { documentOf(file("0.50")); }), "TOSA 0.50.0 is not supported");
        VERIFY_CONTAINS(failureOf([&] { documentOf(QByteArray("{version: {}, blocks: []}")); }),
                        "older layout without regions");
    }

    void checkReports_data()
    {
        QTest::addColumn<QStringList>("blocks");
        QTest::addColumn<QString>("problem");
        const auto row = [](const char* problem, const QStringList& tensors, const QStringList& ops,
                            const QStringList& more = {}) {
            QTest::newRow(problem) << QStringList{block("main", "a > b", tensors, ops)} + more << problem;
        };
        const QString branch = "COND_IF a a > b" + with("CondIf", "then_branch: 't', else_branch: 't'");
        row("ABS \"b\": uses the undefined name \"x\"", kTwoTensors, {"ABS x > b"});
        row("block \"main\": uses the undefined name \"b\"", kTwoTensors, {});
        row("has 1 operand, but takes 2", kTwoTensors, {"ADD a > b"});
        row("has 0 results, but takes 1", kTwoTensors, {"ABS a > b", "ABS a >"});
        row("holds 3 bytes, but 2 elements of FP32 take 8", {kTwoTensors[0], "b FP32 [2] data: [1,2,3]"},
            {"CONST > b"});
        row("holds 8 bytes, but 1 element", {kTwoTensors[0], "b INT8 [1] data: [1,0,0,1,0,0,0,0]"}, {"CONST > b"});
        row("BF16 cannot represent", {kTwoTensors[0], "b BF16 [1] data: [1,0,0,64]"}, {"CONST > b"});
        row("has no value", kTwoTensors, {"CONST > b"});
        row("defines \"a\" a second time", {"a INT8 [1] data: [1]", "b INT8 [1]"}, {"CONST > a", "ABS a > b"});
        row("defines \"b\" a second time", kTwoTensors, {"ABS a > b", "EXP a > b"});
        row("not among the block's tensors", {kTwoTensors[0]}, {"ABS a > b"});
        row("depends on its own result", kTwoTensors + QStringList{"c FP32 [2]"}, {"ABS c > b", "ABS b > c"});
        row("another operator's attribute table", kTwoTensors, {"ABS a > b" + with("Axis", "")});
        row("is no operator of TOSA 0.80", kTwoTensors, {"RESERVED a > b"});
        row("is neither a region nor a block", kTwoTensors, {branch});
        row("contains this operator", kTwoTensors, {branch}, {block("t", "a > b", kPair, {branch})});
        row("has 2 inputs, but needs 1", kTwoTensors, {branch}, {block("t", "a b > b", kPair, {})});
        row("is used by no operator", kTwoTensors, {"ABS a > b"}, {block("t", "a > a", kPair, {})});
    }
    void checkReports()
    {
        QFETCH(const QStringList, blocks);
        QFETCH(const QString, problem);
        const DocumentPtr document = documentOf(model("0.80", blocks));
        VERIFY_CONTAINS(problemsOf(document), problem);
        QVERIFY(!drawn(document).nodes.empty());
    }

    void regionsCaptureOuterValues()
    {
        const Graph graph = drawn(documentOf(tosaFixture("control_flow_0.80.tosa")));
        const auto loop = std::ranges::find(graph.nodes, "WHILE_LOOP", &Node::op);
        QCOMPARE(loop->kind, NodeKind::Control);
        QCOMPARE(graph.bodiesOf(*loop).size(), 2U);
        const Index condition = graph.bodiesOf(*loop)[0];
        QCOMPARE(graph.functions[condition].kind, FunctionKind::Region);
        QCOMPARE(graph.capturesOf[condition].size(), 1U);
        QCOMPARE(graph.values[graph.capturesOf[condition][0]].producer, graph.nodesOfKind(0, NodeKind::Input)[1]);
        QCOMPARE(graph.capturesOf[graph.bodiesOf(*loop)[1]].size(), 2U);
    }

    void jsonAsPeopleSaveIt()
    {
        const QByteArray clean = tosaFixture("control_flow_0.80.json");
        const QByteArray sorted = QJsonDocument::fromJson(clean).toJson();
        const QString text = QString::fromUtf8(clean);
        QStringEncoder encoder(QStringEncoder::Utf16LE, QStringEncoder::Flag::WriteBom);
        const QByteArray utf16 = encoder(text);
        const QByteArray oneString = QJsonDocument(QJsonArray{text}).toJson(QJsonDocument::Compact).mid(1).chopped(1);
        for (const QByteArray& saved :
             QList<QByteArray>{sorted, QByteArray(sorted).replace("\n", "\r\n"), "\xEF\xBB\xBF" + clean, utf16,
                               oneString, "// version: {\n/* \" */" + clean})
            QCOMPARE(dump(drawn(documentOf(saved))), dump(drawn(documentOf(clean))));

        const QString late = "CUSTOM a > b; attribute: {identifier: \"f\"}, attribute_type: 21,";
        QByteArray old = model("0.70", {block("main", "a > b", kTwoTensors, {late})});
        old.replace("op: CUSTOM,", "").replace("attribute_type", "op: CUSTOM, attribute_type");
        VERIFY_CONTAINS(dump(drawn(documentOf(old))).join(' '), "operator_name=f");
        VERIFY_CONTAINS(failureOf([&] { documentOf(QByteArray(sorted).replace("\"tensors\"", "\"tensor\"")); }),
                        "line ");
        VERIFY_CONTAINS(failureOf([&] { documentOf(clean.left(900)); }), "not valid TOSA JSON");
    }

    void otherFilesAreLeftAlone()
    {
        for (const char* text : {"", "{", "{\"", "{a:", "[]", "TOSA", "{/*", "{nodes: [], version: {}, regions: []}",
                                 "{version: 1, regions: []}"})
            QVERIFY2(!tosaFormat().recognises(*Source::fromBytes(text)), text);
    }

    void recordsShowEveryTable()
    {
        const DocumentPtr document = documentOf(tosaFixture("every_operator_1.0.tosa"));
        const Records& records = document->records();
        std::vector<Index> fromEntries;
        std::vector<Index> targets;
        for (Index record = 0; record < records.count(); ++record) {
            records.appendTargets(record, targets);
            for (Index position = 0; position < records.entryCount(record); ++position) {
                if (const Index target = records.entry(record, position).target; target != kNone)
                    fromEntries.push_back(target);
            }
        }
        QCOMPARE(fromEntries, targets);
        QCOMPARE(targets.size(), records.count() - 1);
        int operators = 0;
        for (const Node& node : drawn(document).nodes) {
            if (!node.isFileOperator)
                continue;
            ++operators;
            QCOMPARE(records.entry(node.record, 0).text, node.op);
            QVERIFY2(!builtInOperators().categoryOf(node.op).isEmpty(), qPrintable(node.op));
        }
        QCOMPARE(
            operators,
            jsonFile(fixturePath("tosa/every_operator_1.0.expect.json"))["counts"].toObject()["operators"].toInt());
    }

    void longChainsInReverseOrder()
    {
        constexpr int kLength = 100000;
        QStringList tensors{"t0 FP32 [1]"};
        QStringList ops;
        for (int link = kLength; link > 0; --link) {
            tensors << QString("t%1 FP32 [1]").arg(link);
            ops << QString("ABS t%1 > t%2").arg(link - 1).arg(link);
        }
        const Graph graph = drawn(documentOf(model("0.80", {block("main", "t0 >", tensors, ops)})));
        QCOMPARE(graph.nodes[1].name, "t1");
        QCOMPARE(graph.nodes.back().name, QString("t%1").arg(kLength));
    }

    void damagedBuffersFailCleanly()
    {
        std::mt19937 random(5);
        int refused = 0;
        for (const char* name : {"control_flow_0.80.tosa", "every_operator_1.0.tosa", "variables_0.80.tosa"}) {
            const QByteArray clean = tosaFixture(name);
            VERIFY_CONTAINS(failureOf([&] { documentOf(clean.left(clean.size() / 2)); }), "cut short");
            for (int round = 0; round < 300; ++round) {
                QByteArray bytes = clean;
                bytes[random() % bytes.size()] = static_cast<char>(random());
                refused += !failureOf([&] { drawn(documentOf(bytes)); }).isEmpty();
            }
        }
        QVERIFY(refused > 100 && refused < 800);
    }
};

IRSCOPE_SUITE(TestTosaReader)
#include "tst_tosa_reader.moc"
