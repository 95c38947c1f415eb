#include "model/formats/tbe/kernel_summary.h"
#include "tests/model/tbe/tbe_support.h"
#include "tests/support/failures.h"
#include "tests/support/suite.h"

#include <QRandomGenerator>
#include <QStringEncoder>
#include <QTest>

using namespace irscope;
using namespace irscope::tbe;
using namespace irscope::test;

namespace {

QByteArray convolutionScope()
{
    const auto image = [](const QString& producer) {
        return TensorRequest{
            .dtype = u"float16"_s, .format = u"NC1HWC0"_s, .shape = {1, 20, 8, 8}, .producer = producer};
    };
    NodeRequest convolution =
        node(u"Conv2D"_s, u"net/conv"_s, {image(u"net/x"_s), tensor({20, 20, 1, 1}, u"w"_s)}, {image({})});
    convolution.attributes = {{u"groups"_s, {1}}};
    const NodeRequest sum = node(u"Add"_s, u"sum"_s, {image(u"net/conv"_s), image(u"net/x"_s)}, {image({})});
    return createKernel({.nodes = {convolution, sum}, .deviceId = 3}).json;
}

/// "role=producer" for each operand.
QString operandsText(const Graph& graph, const QString& id)
{
    QStringList parts;
    for (const Operand& operand : graph.operandsOf(graph.nodes.at(graph.findNode(id))))
        parts << operand.role + u'='
                     + (operand.value == kNone ? u"none"_s : graph.nodes[graph.values[operand.value].producer].id);
    return parts.join(u' ');
}

QString titlesOf(const Graph& graph, NodeKind kind)
{
    QStringList titles;
    for (const Index index : graph.nodesOfKind(0, kind))
        titles << graph.nodes[index].title();
    return titles.join(u' ');
}

KernelSummary summaryOf(const QByteArray& file)
{
    return summarizeKernel(*documentOf(file)).value_or(KernelSummary());
}

void useEverything(const DocumentPtr& document)
{
    drawn(document);
    checked(*document);
    summarizeKernel(*document);
    QVERIFY(refersOnlyToItsOwn(document->records()));
}

/// Replaces one value at any depth.
QJsonValue damaged(const QJsonValue& value, QRandomGenerator& random, int depth = 0)
{
    static const QJsonArray kJunk{QJsonValue(), -1,           1e300,         u"NULL"_s,
                                  true,         QJsonArray(), QJsonObject(), QJsonArray{QJsonArray{QJsonArray{1}}, 2}};
    QJsonArray list = value.toArray();
    QJsonObject object = value.toObject();
    if ((list.isEmpty() && object.isEmpty()) || (depth > 0 && random.bounded(5) == 0))
        return kJunk[random.bounded(kJunk.size())];
    if (value.isArray()) {
        const qsizetype position = random.bounded(list.size());
        list[position] = damaged(list[position], random, depth + 1);
        return list;
    }
    QString key = object.keys()[random.bounded(object.size())];
    for (const QString& rich : {u"op_list"_s, u"input_desc"_s, u"output_desc"_s}) {
        if (object.contains(rich) && random.bounded(3) > 0)
            key = rich;
    }
    object[key] = damaged(object[key], random, depth + 1);
    return object;
}

} // namespace

class TestTbeReader : public QObject {
    Q_OBJECT

    const QByteArray m_scope = convolutionScope();
    const QJsonObject m_bare = QJsonDocument::fromJson(m_scope)["job_content"_L1].toObject();

    QByteArray edited(const char* before, const char* after) const
    {
        return QByteArray(m_scope).replace(before, after);
    }

private slots:
    void everyRealKernelOpensAndVerifies()
    {
        REQUIRE_CORPUS();
        int kernels = 0;
        for (const QString& path : filesBelow(sharedPath(u"corpus/tbe"_s), u"*.info"_s)) {
            const QJsonObject expected = jsonFile(path + u".expect.json"_s);
            if (!expected["is_graph"_L1].toBool())
                continue;
            ++kernels;
            const DocumentPtr document = documentAt(path);
            QVERIFY2(isSound(*document), qPrintable(checked(*document)));
            const QString rule = expected["hash_rule"_L1].toString();
            QVERIFY(checked(*document).contains(rule == "legacy"_L1 ? u"legacy rule"_s : u"rule "_s + rule));
            QCOMPARE(summaryOf(fileBytes(path)).name, expected["name"_L1].toString());
            QCOMPARE(document->records().count(), expected["op_count"_L1].toInt(1));
            QCOMPARE(writtenBytes(document), fileBytes(path));

            const Graph graph = drawn(document);
            QCOMPARE(titlesOf(graph, NodeKind::Operator),
                     expected["op_types"_L1].toVariant().toStringList().join(u' '));
            int edges = 0;
            int absent = 0;
            for (const Index index : graph.nodesOfKind(0, NodeKind::Operator)) {
                const Node& each = graph.nodes[index];
                QVERIFY2(!builtInOperators().categoryOf(each.op).isEmpty(), qPrintable(each.op));
                for (const Operand& operand : graph.operandsOf(each))
                    ++(operand.value == kNone ? absent : edges);
            }
            QCOMPARE(edges, expected["edge_count"_L1].toInt(1));
            QCOMPARE(absent, expected["absent_input_count"_L1].toInt());

            const QByteArray changed = fileBytes(path).replace("ai_core", "ai_cpu");
            QVERIFY2(checked(*documentOf(changed)).contains(u"was edited"_s), qPrintable(path));
        }
        QCOMPARE(kernels, 30);
    }

    void aScopeIsDrawnWithItsFormats()
    {
        const DocumentPtr document = documentOf(m_scope);
        QCOMPARE(document->formatId(), u"tbe"_s);
        QCOMPARE(document->formatName(), u"MindSpore TBE fusion kernel"_s);
        const Graph graph = drawn(document);
        QCOMPARE(titlesOf(graph, NodeKind::Input), u"x w"_s);
        QCOMPARE(titlesOf(graph, NodeKind::Output), u"sum"_s);
        QCOMPARE(operandsText(graph, u"net/conv"_s), u"x=net/x filter=w bias=none offset_w=none"_s);
        QCOMPARE(graph.typeText(&graph.values[0]), u"float16[1,20,8,8] NC1HWC0[1,2,64,16]"_s);
        QCOMPARE(graph.typeText(&graph.values[1]), u"float32[20,20,1,1] NCHW"_s);
        QCOMPARE(findAttribute(graph.modelAttributes.of(graph.attributes), u"SocInfo.socVersion")->text(),
                 u"Ascend910A"_s);
        QCOMPARE(document->records().entry(6, 0).target, 5U);

        const KernelSummary row = summaryOf(m_scope);
        QCOMPARE(
            QStringList({row.operators, row.inputShapes, row.outputShapes, row.dtypes, row.formats, row.verdict})
                .join(u" | "_s),
            u"Conv2D, Add | [1,20,8,8], [20,20,1,1] | [1,20,8,8] | float16, float32 | NC1HWC0, NCHW | matches rule A"_s);
        QVERIFY(row.hashMatches);
    }

    void dynamicAndConstantInputsAreDrawn()
    {
        const NodeRequest concat = node(u"Concat"_s, u"c"_s, {tensor({1}), tensor({2})}, {tensor({3})});
        QCOMPARE(operandsText(drawn(documentOf(createKernel({{concat}}).json)), u"c"_s),
                 u"input_values[0]=input_values_dynamic_0 input_values[1]=input_values_dynamic_1"_s);

        const TensorRequest order{u"int64"_s, u"ND"_s, {2}, 1, AttributeValue::List{{1}, {0}}};
        const NodeRequest transpose = node(u"TransposeNOD"_s, u"t"_s, {tensor({2, 3}), order}, {tensor({3, 2})});
        const Graph graph = drawn(documentOf(createKernel({{transpose}}).json));
        QCOMPARE(titlesOf(graph, NodeKind::Constant), u"perm_0"_s);
        QCOMPARE(graph.values[1].tensor->leadingValues(9), std::vector({u"1"_s, u"0"_s}));
    }

    void stubsAndEchoesMakeNoNodes()
    {
        TensorRequest shared = tensor({2});
        shared.hasSeveralUsers = true;
        const NodeRequest split = node(u"Split"_s, u"s"_s, {tensor({4}, u"x"_s)}, {shared, tensor({2})});
        const NodeRequest sum = node(u"Add"_s, u"a"_s, {tensor({2}, u"s"_s), tensor({2}, u"s"_s, 1)}, {tensor({2})});
        const DocumentPtr document = documentOf(createKernel({{split, sum}}).json);
        QVERIFY(isSound(*document));
        const Graph graph = drawn(document);
        QCOMPARE(titlesOf(graph, NodeKind::Input), u"x"_s);
        QCOMPARE(titlesOf(graph, NodeKind::Output), u"s a"_s);
        QCOMPARE(graph.nodes[1].results.count, 2U);
    }

    void editsAreErrors()
    {
        const QByteArray content = edited("float32", "float64");
        QVERIFY(
            checked(*documentOf(content)).startsWith(u"error: fusion_op_name: the hash in te_fusion_conv2d_add_"_s));
        QCOMPARE(summaryOf(content).verdict, u"edited"_s);
        for (const QByteArray& renamed : {edited("\"deviceId\": \"3\"", "\"deviceId\": \"4\""),
                                          edited("te_fusion_conv2d_add", "te_fusion_conv2d_mul"),
                                          edited("\"op_name\": \"te", "\"op_name\": \"my")}) {
            QVERIFY(checked(*documentOf(renamed)).contains(u"error: "_s));
            QCOMPARE(summaryOf(renamed).verdict, u"wrong name"_s);
            QVERIFY(!summaryOf(renamed).hashMatches);
        }
        QByteArray rewired = m_scope;
        rewired.replace(rewired.lastIndexOf("net/conv"), 8, "nowhere");
        QVERIFY(
            checked(*documentOf(rewired)).endsWith(u"error: op_list[6] (Add): no entry gives the input \"nowhere\""_s));
        QVERIFY(isSound(*documentOf(edited("net/conv", "other/name"))));
    }

    void anExtentIsShownHoweverItIsWrittenOrElseAWarning()
    {
        const auto withShape = [&](const char* shape) {
            return documentOf(QJsonDocument(m_bare).toJson(QJsonDocument::Compact).replace("[1,20,8,8]", shape));
        };
        for (const char* shape : {"[1.0,20,8,8]", R"([1,"20",8,8])"}) {
            const Graph graph = drawn(withShape(shape));
            QCOMPARE(graph.typeText(&graph.values[0]), u"float16[1,20,8,8] NC1HWC0[1,2,64,16]"_s);
            VERIFY_CONTAINS(checked(*withShape(shape)), "has an extent written as text or with a point");
        }
        Progress progress;
        std::vector<Diagnostic> notes;
        withShape("[1.5,20,8,8]")->buildGraph(builtInOperators(), notes, progress);
        QCOMPARE(linesOf(notes),
                 u"warning: net/x: an ori_shape is missing or cannot be read, so its tensor has no shape\n"_s);
    }

    void filesAsPeopleSaveThemVerify()
    {
        const QByteArray utf16 =
            QStringEncoder(QStringEncoder::Utf16LE, QStringEncoder::Flag::WriteBom)(QString(m_scope));
        const QByteArray oneString = QJsonDocument(QJsonArray{QString(m_scope)}).toJson(QJsonDocument::Compact);
        for (const QByteArray& file :
             {QByteArray("\xEF\xBB\xBF" + edited("\n", "\r\n")), utf16, oneString.mid(1).chopped(1),
              QJsonDocument(m_bare).toJson(QJsonDocument::Compact)})
            QVERIFY(isSound(*documentOf(file)));
    }

    void brokenFilesAreRefusedWithTheirPlace()
    {
        const auto refusal = [](const QByteArray& file) { return failureOf([&] { documentOf(file); }); };
        QVERIFY(refusal(m_scope.left(2000)).startsWith(u"line "_s));
        QCOMPARE(refusal(R"({"SocInfo": {}, "op_list": 3})"), u"op_list: must be a list of entries"_s);
        QVERIFY(refusal(R"({"SocInfo": {}, "op_list": )" + QByteArray(500, '[') + QByteArray(500, ']') + '}')
                    .contains(u"nested deeper"_s));
        QVERIFY(refusal(R"({"op_list": ["a", "b"]})").contains(u"format that irscope reads"_s));
    }

    void neighboursSayWhatTheyAre()
    {
        const auto refusal = [](const QByteArray& file) { return failureOf([&] { documentOf(file); }); };
        QVERIFY(refusal(R"({"job_content": {"SocInfo": {}}, "job_type": "Finalize"})").contains(u"holds no kernel"_s));
        QVERIFY(refusal(R"({"op_desc": [], "output_desc": [], "process": "aicore"})").contains(u"AKG"_s));
        REQUIRE_CORPUS();
        QVERIFY(refusal(fileBytes(sharedPath(u"corpus/tbe/Initialize.info"_s))).contains(u"Initialize job"_s));
        QVERIFY(refusal(fileBytes(sharedPath(u"corpus/tbe/mul_8376186899690133914_0.json"_s)))
                    .contains(u"compiler's result"_s));
    }

    void damagedKernelsStillOpen()
    {
        QRandomGenerator random(6);
        int opened = 0;
        for (int round = 0; round < 400; ++round) {
            const QByteArray file = QJsonDocument(damaged(m_bare, random).toObject()).toJson(QJsonDocument::Compact);
            opened += failureOf([&] { useEverything(documentOf(file)); }).isEmpty();
        }
        QCOMPARE_GT(opened, 300);
    }
};

IRSCOPE_SUITE(TestTbeReader)
#include "tst_tbe_reader.moc"
