#include "model/catalog/collections.h"
#include "model/catalog/common_release.h"
#include "model/catalog/routes.h"
#include "model/catalog/typed_graph.h"
#include "model/formats/tvm/text/scanner.h"
#include "model/formats/tvm/text/text_document.h"
#include "model/formats/tvm/upgrade/tvm_upgrade.h"
#include "tests/model/tvm/upgrade/upgrade_support.h"
#include "tests/support/programs.h"
#include "tests/support/suite.h"

#include <QTest>

namespace irscope::test {

class RelayTextTest : public QObject {
    Q_OBJECT

    static QByteArray fixture(const QString& name) { return fileBytes(fixturePath("relay_text/" + name)); }

    static QStringList inputsOf(const Graph& graph)
    {
        QStringList names;
        for (const Index node : graph.nodesOfKind(graph.entry, NodeKind::Input))
            names << graph.nodes[node].name;
        return names;
    }

    static void appendTensorTypes(const Graph& graph, Index type, QStringList& texts)
    {
        if (type == kNone || graph.types[type].kind != ValueType::Kind::Tuple)
            return texts.append(type == kNone ? "unknown" : graph.types[type].text());
        for (const Index field : graph.types[type].fields)
            appendTensorTypes(graph, field, texts);
    }

    static QStringList resultTypesOf(const Graph& graph)
    {
        QStringList texts;
        for (const Index node : graph.nodesOfKind(graph.entry, NodeKind::Output))
            appendTensorTypes(graph, graph.mainValue(graph.nodes[node])->type, texts);
        return texts;
    }

    static QString attributeOf(const Graph& graph, const QString& op, const QString& name)
    {
        const auto node = std::ranges::find(graph.nodes, op, &Node::op);
        const AttributeValue* value =
            node == graph.nodes.end() ? nullptr : findAttribute(graph.attributesOf(*node), name);
        return value ? value->text() : "absent";
    }

    static QString differencesOf(const DocumentPtr& one, const DocumentPtr& other)
    {
        Progress progress;
        const Comparison comparison = compareInCommonRelease(snapshotOf(one), snapshotOf(other), progress);
        QString text = comparison.diff->isEmpty() ? "" : "they differ";
        for (const PairDiff& pair : comparison.diff->changed) {
            for (const Difference& each : pair.differences)
                text += "; " + each.subject + ": " + each.before + " against " + each.after;
        }
        return text;
    }

    static DocumentPtr converted(const DocumentPtr& document, const ConversionSettings& settings = {},
                                 const Conversion& conversion = tvmUpgrade())
    {
        Progress progress;
        return convert(conversion, document, settings, builtInOperators(), progress).outputs.front().document;
    }

    static QString refusalOf(const DocumentPtr& document, const Conversion& conversion = tvmUpgrade())
    {
        return failureOf([&] { converted(document, {}, conversion); });
    }

    static QByteArray withBody(const QByteArray& body)
    {
        return "def @main(%x: Tensor[(2, 3), float32]) {\n" + body + "\n}\n";
    }

private Q_SLOTS:
    void readsEveryForm_data()
    {
        QTest::addColumn<QByteArray>("text");
        QTest::addColumn<QString>("operators");
        QTest::addColumn<QString>("inputs");
        const auto row = [](const char* name, const QByteArray& text, const char* operators, const char* inputs = "x") {
            QTest::newRow(name) << text << operators << inputs;
        };
        row("names", fixture("small_net.relay"),
            "multiply 1, nn.batch_flatten 1, nn.conv2d 1, nn.dense 1, nn.max_pool2d 1, nn.relu 1, nn.softmax 1",
            "input:0|layer1.0.conv.weight|onnx::Gemm_7");
        row("0.5", fixture("old_0.5.txt"), "add 1, multiply 1", "x|n");
        row("0.6", fixture("old_0.6.txt"), "contrib.adaptive_avg_pool2d 1, image.resize 1, nn.pad 1");
        row("lowered", fixture("lowered.txt"), "call_lowered 1");
        row("free variable", fixture("free_var.txt"), "nn.relu 1", "a");
        row("data types", fixture("data_types.relay"), "");
        row("recursion", fixture("recursion.relay"), "add 1, equal 1, subtract 1", "n");
        row("references", fixture("references.relay"), "add 1");
        row("old references", "v0.0.4\nfn (%x) { let %r = ref(%x); %0 = (%r := exp(%r^)); %0; %r^ }", "exp 1");
        row("odd names", "fn (%a/b;c:0: int32, %dense 1 (x): int32, %größe:int32) { %a/b;c:0 + %dense 1 (x)-%größe }",
            "add 1, subtract 1", "a/b;c:0|dense 1 (x)|größe");
        row("field of a name", "fn (%t: (int32, int32), %t.1: float32) { (exp(%t.1), abs(%t.0)) }", "abs 1, exp 1",
            "t|t.1");
        row("infix", "fn (%x: int32) { if (%x*2 >= -1) { -%x } else if (%x != 0) { %x / 2 } else { 0 } }",
            "divide 1, greater_equal 1, multiply 1, negative 1, not_equal 1");
        row("comments", "// a\n/* b /* c */ */\n" + withBody("exp(%x) /* ty=nonsense[ */ // d"), "exp 1");
        row("fork", withBody("my.op(%x, size=3, mode=\"a)b\", axes=[1, None])"), "my.op 1");
        row("shadowing", withBody("let %x = exp(%x); let %x = log(%x); %x"), "exp 1, log 1");
        row("named late", withBody("%0 = fn (%i) { %loop(exp(%i)) };\nlet %loop = %0;\n%loop(%x)"), "exp 1");
        row("nested let", withBody("%1 = (\nlet %a = let %b = exp(%x);\n%0 = log(%b);\nabs(%0);\n%a\n);\n(%1, %1)"),
            "abs 1, exp 1, log 1");
        row("shared by branches", withBody("if (True) { %0 = exp(%x); log(%0) } else { abs(%0) }"),
            "abs 1, exp 1, log 1");
        row("prelude", "fn [A](%x: List[A]) { match? (%x) { Cons(%h, _) => Cons(exp(%h), Nil), } }", "exp 1");
        row("constructor as a value", "type t { c(Tensor[(?), int8]), }\n" + withBody("@map(c(Tensor[(?), int8]), %x)"),
            "");
        row("bound twice", withBody("(fn (%p) { exp(%p) }(%x), fn (%p-malformed-ir) { log(%p) }(%x))"), "exp 1, log 1");
        row("symbolic", "fn (%x: Tensor[(meta[tir.SizeVar][0], n, ?, 3i64), float32]) { exp(%x) }", "exp 1");
    }
    void readsEveryForm()
    {
        QFETCH(QByteArray, text);
        const DocumentPtr document = documentOf(text);
        QCOMPARE(document->formatId(), "relay-text");
        const SnapshotPtr snapshot = snapshotOf(document);
        QTEST(countsText(snapshot->graph.operatorCounts()), "operators");
        QTEST(inputsOf(snapshot->graph).join('|'), "inputs");
        for (const Diagnostic& note : snapshot->notes)
            QVERIFY2(note.severity == Severity::Note || note.message.contains("is missing"), qPrintable(note.text()));
        QCOMPARE(writtenBytes(document), text);
    }

    void literalsKeepTheirTypes()
    {
        const Graph graph = drawn(documentOf(
            "fn () { (1, 3000000000, -2i16, 7i64, 5 /* ty=int64 */, 1e-05f, 0.1f64, 1.5f16, -inff, True) }"_qba));
        QStringList constants;
        for (const Value& value : graph.values) {
            if (value.tensor)
                constants << value.tensor->dtype + ' ' + value.tensor->leadingValues(1).at(0);
        }
        QCOMPARE(constants.join(", "), "int32 1, int64 3000000000, int16 -2, int64 7, int64 5, float32 1e-05, "
                                       "float64 0.1, float16 1.5, float32 -inf, bool true");
    }

    void claimsOnlyRelay_data()
    {
        QTest::addColumn<QByteArray>("text");
        QTest::newRow("log") << "[10:00:00] starting\n" + withBody("%x");
        QTest::newRow("two dumps") << withBody("%x") + "done\n" + withBody("%x");
        QTest::newRow("two functions") << "fn (%x) {\n  %x\n}\nfn (%y) {\n  %y\n}\n"_qba;
        QTest::newRow("TIR") << "#[version = \"0.0.5\"]\nprimfn(P_1: handle) -> ()\n"_qba;
        QTest::newRow("TIR module") << "#[version = \"0.0.5\"]\n@main = primfn(P_1: handle) -> ()\n"_qba;
        QTest::newRow("TVMScript") << "# from tvm.script import tir as T\n@T.prim_func\ndef main(a: T.handle):\n"_qba;
        QTest::newRow("MLIR") << "func.func @main(%arg0: f32) {\n}\n"_qba;
        QTest::newRow("MLIR operation") << "%0 = \"tosa.abs\"(%arg0) : (tensor<f32>) -> tensor<f32>\n"_qba;
        QTest::newRow("Rust") << "fn main() {}\n"_qba;
        QTest::newRow("GraphQL") << "type Query {\n  name: String\n}\n"_qba;
        QTest::newRow("empty") << QByteArray();
    }
    void claimsOnlyRelay()
    {
        QFETCH(QByteArray, text);
        QVERIFY(!relayTextFormat().recognises(*Source::fromBytes(text)));
    }

    void saysWhereATextIsInvalid_data()
    {
        QTest::addColumn<QByteArray>("text");
        QTest::addColumn<QString>("error");
        QTest::addColumn<QString>("operators");
        const auto row = [](const char* name, const QByteArray& rest, const char* error, const char* more = "") {
            QTest::newRow(name) << "def @main(%x: float32) {\n%0 = exp(%x);\n" + rest << error
                                << QString("exp 1") + more;
        };
        row("undefined", "log(%7)\n}", "line 3, column 5: %7 is not defined");
        row("misspelt", "add(%0, %y)\n}", "line 3, column 9: %y is not defined", "");
        row("cut", "%1 = log(%0);\n%2 = abs(%1", "line 4, column 12: the text ends where", ", log 1");
        row("cut in a function", "%1 = fn (%p) {\n%2 = log(%p);\n", "line 4, column 14: the text ends", ", log 1");
        row("no comma", "add(%0 %x)\n}", "line 3, column 8: expected \",\" or \")\", but found \"%x\"");
        row("string", "cast(%0, dtype=\"int8)\n}", "line 3, column 16: this string has no closing quote");
        row("comment", "/* %0\n}", "line 3, column 1: this comment never ends");
        row("number", "add(%0, 70000i16)\n}", "line 3, column 9: 70000 is no value of int16");
        row("twice", "sum(%0, axis=[0], axis=[1])\n}", "line 3, column 19: the attribute axis is given twice");
        row("stray brace", "%0\n}\nlog(%0)\n}", "line 5, column 1: expected \"def\"");
        row("metadata", "%0\n}\n#[metadata]\n{\n \"root\": 1,\n \"nodes\": [}\n}", "line 8, column");
        row("nesting", QByteArray(100'000, '('), "the text nests deeper than the limit of 500 levels");
        row("nested type", "let %y: " + QByteArray(100'000, '('), "the limit of 500 levels");
        row("nested list", "sum(%0, axis=" + QByteArray(100'000, '['), "the limit of 500 levels");
    }
    void saysWhereATextIsInvalid()
    {
        QFETCH(QByteArray, text);
        QFETCH(QString, error);
        QFETCH(QString, operators);
        const DocumentPtr document = documentOf(text);
        const SnapshotPtr snapshot = snapshotOf(document);
        VERIFY_CONTAINS(linesOf(snapshot->notes), error);
        VERIFY_CONTAINS(countsText(snapshot->graph.operatorCounts()), operators);
        VERIFY_CONTAINS(problemLines(document), error);
        VERIFY_CONTAINS(refusalOf(document), error);
        VERIFY_CONTAINS(refusalOf(document, *findConversion("tbe")), error);
    }

    void countsLinesAsItsContainerDoes()
    {
        Progress progress;
        const auto source = Source::fromContainer(withBody("exp(%1)"), "build.log", {.linesBefore = 40});
        const DocumentPtr document = relayTextFormat().read(source, progress);
        VERIFY_CONTAINS(problemLines(document), "line 42, column 5: %1 is not defined");
        QCOMPARE(document->fileSuffix(), "relay");
    }

    void aMissingConstantKeepsItsTypeAndStopsConversions()
    {
        const DocumentPtr document = documentOf(fixture("constant_without_metadata.relay"));
        const SnapshotPtr snapshot = snapshotOf(document);
        const Graph& graph = snapshot->graph;
        const Node& constant = *std::ranges::find(graph.nodes, NodeKind::Constant, &Node::kind);
        QCOMPARE(graph.typeText(graph.mainValue(constant)), "float32[2,4]");
        QCOMPARE(findAttribute(graph.attributesOf(constant), u"data")->text(), "missing");
        QCOMPARE(resultTypesOf(graph), QStringList{"float32[1,2]"});
        const QString cause = "line 3, column 21: the data of meta[relay.Constant][0] is missing";
        VERIFY_CONTAINS(refusalOf(document), cause);
        VERIFY_CONTAINS(refusalOf(document, *findConversion("tbe")), cause);
        QCOMPARE(obstacleLines(lifted(document)), QStringList{"a constant: its data is missing"});
    }

    void attributesThatNoReleaseHasAreShownAndNotRun_data()
    {
        QTest::addColumn<QByteArray>("call");
        QTest::addColumn<QString>("cause");
        QTest::newRow("unknown") << "nn.softmax(%x, beta=2)"_qba
                                 << "nn.softmax has no attribute beta";
        QTest::newRow("kind") << "nn.softmax(%x, axis=[1])"_qba
                              << "cannot take this kind of value for axis";
        QTest::newRow("absent") << "cast(%x)"_qba
                                << "cast lacks its attribute dtype";
        QTest::newRow("value") << "split(%x, indices_or_sections=meta[runtime.BoxInt][0])"_qba
                               << "meta[runtime.BoxInt][0] in indices_or_sections";
        QTest::newRow("all") << "cumsum(%x, meta[relay.attrs.ScanopAttrs][0])"_qba
                             << "the attributes of cumsum are";
    }
    void attributesThatNoReleaseHasAreShownAndNotRun()
    {
        QFETCH(QByteArray, call);
        QFETCH(QString, cause);
        const DocumentPtr document = documentOf(withBody(call));
        VERIFY_CONTAINS(refusalOf(document), cause);
        QCOMPARE(obstacleLines(lifted(document)).size(), 1);
        QCOMPARE(drawn(document).operatorCounts().size(), 1);
    }

    void aForksOperatorKeepsItsAttributes()
    {
        const DocumentPtr document = documentOf(withBody("my.op(%x, size=1, mode=\"a\\\"b\", axes=[1, 2], none=None)"));
        const Graph graph = drawn(document);
        QCOMPARE(attributeOf(graph, "my.op", "size"), "1");
        QCOMPARE(attributeOf(graph, "my.op", "mode"), "a\"b");
        QCOMPARE(attributeOf(graph, "my.op", "axes"), "[1, 2]");
        QCOMPARE(attributeOf(graph, "my.op", "none"), "null");
        VERIFY_CONTAINS(problemLines(document), "line 2, column 1: TVM 0.19 does not have the operator my.op");
        VERIFY_CONTAINS(refusalOf(document), "my.op");
    }

    void choosesTheReleaseFromTheEvidence_data()
    {
        QTest::addColumn<QByteArray>("text");
        QTest::addColumn<QString>("version");
        const QByteArray pad = "nn.pad(%x, pad_width=[[1, 1], [0, 0]])";
        const QByteArray product =
            "fn (%a: Tensor[(1, 2, 3), float32], %b: Tensor[(1, B), float32]) { nn.batch_matmul(%a, %b) }";
        QTest::newRow("nothing") << withBody("exp(%x)") << "0.19 (assumed)";
        QTest::newRow("header") << "v0.0.4\n" + withBody("exp(%x)") << "0.7 (assumed)";
        QTest::newRow("attribute") << fixture("old_0.6.txt") << "0.6 (assumed)";
        QTest::newRow("arguments") << withBody(pad) << "0.7 (assumed)";
        QTest::newRow("between") << withBody("cumsum(" + pad + ", axis=0)") << "0.8.dev0 (assumed)";
        QTest::newRow("transposed") << QByteArray(product).replace("B", "4, 3") << "0.7 (assumed)";
        QTest::newRow("plain") << QByteArray(product).replace("B", "3, 4") << "0.19 (assumed)";
        QTest::newRow("metadata") << fixture("split_indices.relay") << "0.19.0";
    }
    void choosesTheReleaseFromTheEvidence()
    {
        QFETCH(QByteArray, text);
        const DocumentPtr document = documentOf(text);
        QTEST(document->version().value_or(QString()), "version");
        const SnapshotPtr snapshot = snapshotOf(document);
        VERIFY_CONTAINS(linesOf(snapshot->notes), "note: the attributes that the text omits are assumed");
        QVERIFY2(!linesOf(snapshot->notes).contains("warning"), qPrintable(linesOf(snapshot->notes)));
        QCOMPARE(linesOf(snapshot->typeGaps), "");
        QCOMPARE(differencesOf(document, documentOf(writtenBytes(converted(document)))), "");
    }

    void theUserSettlesWhatTheTextLeavesOpen()
    {
        const DocumentPtr square = documentOf("fn (%a: Tensor[(1, 3, 3), float32]) { nn.batch_matmul(%a, %a) }"_qba);
        VERIFY_CONTAINS(linesOf(snapshotOf(square)->notes), "warning: nn.batch_matmul without attributes");
        QCOMPARE(attributeOf(drawn(converted(square)), "nn.batch_matmul", "transpose_b"), "false");
        QCOMPARE(attributeOf(drawn(converted(square, {{"from", "0.7"}})), "nn.batch_matmul", "transpose_b"), "true");
        QCOMPARE(converted(square, {{"to", "0.9"}})->version(), "0.9.0");
        VERIFY_CONTAINS(failureOf([&] { converted(square, {{"to", "0.7"}}); }), "cannot be taken down");
    }

    void textsOfTwoReleasesCompareWithoutTheirConstants()
    {
        const QByteArray text = withBody("reshape(add(%x, meta[relay.Constant][0]), newshape=[6])");
        QCOMPARE(differencesOf(documentOf("v0.0.4\n" + text), documentOf(text)), "");
        VERIFY_CONTAINS(
            differencesOf(documentOf("v0.0.4\n" + text), documentOf(QByteArray(text).replace("[6]", "[-1]"))),
            "newshape");
    }

    void equalsAndRunsAsItsJson()
    {
        for (const QString name : {"arange_f32", "split_indices"}) {
            const DocumentPtr text = documentOf(fixture(name + ".relay"));
            QCOMPARE(differencesOf(text, documentOf(fixture(name + ".json"))), "");
            QCOMPARE(differenceFromRecorded(lifted(text), fixturePath("relay_text/" + name + ".io.npz"), 1e-5), "");
        }
        QCOMPARE(
            differencesOf(documentOf(fixture("references.relay")), documentAt(fixturePath("ir/references_0.19.json"))),
            "");
    }

    void anUpgradeGivesJsonThatEachReleaseLoads()
    {
        ReferenceCheck reference;
        for (const QString name : {"small_net.relay", "data_types.relay", "recursion.relay", "references.relay"}) {
            for (const QString release : {"0.7", "0.9", "0.19"}) {
                const DocumentPtr json = converted(documentOf(fixture(name)), {{"from", "0.6"}, {"to", release}});
                QCOMPARE(json->formatId() + ' ' + json->fileSuffix(), "tvm-ir json");
                reference.add(name + " old " + release, writtenBytes(json), release);
                reference.add(name + ' ' + release,
                              writtenBytes(converted(documentOf(fixture(name)), {{"to", release}})), release);
            }
        }
        QCOMPARE(reference.faults(), "");
        QCOMPARE(converted(converted(documentOf(fixture("old_0.6.txt")), {{"to", "0.9"}}))->fileSuffix(), "json");
        VERIFY_CONTAINS(refusalOf(documentOf(fixture("lowered.txt"))), "Target(…), meta[Executor][0]");
    }

    void readsAsPeopleSaveIt()
    {
        for (const QString name : {"small_net.relay", "split_indices.relay", "old_0.5.txt"}) {
            const QByteArray clean = fixture(name);
            const DocumentPtr saved =
                documentOf("\xef\xbb\xbf" + QByteArray(clean).replace("\n", "\r\n"), "model.json");
            QCOMPARE(differencesOf(saved, documentOf(clean)), "");
            QCOMPARE(linesOf(snapshotOf(saved)->notes), linesOf(snapshotOf(documentOf(clean))->notes));
            QVERIFY(!saved->listing()->text.contains('\r'));
        }
        VERIFY_CONTAINS(failureOf([] { documentOf(fixture("small_net.relay").replace('\n', '\r')); }),
                        "carriage return");
    }

    void listsEachLineWithItsNode()
    {
        const SnapshotPtr snapshot = snapshotOf(documentOf(fixture("small_net.relay")));
        const Listing listing = *snapshot->document->listing();
        QStringList nodes;
        for (const Index record : listing.recordOfLine) {
            const Index node = record == kNone ? kNone : snapshot->nodeOfRecord[record];
            nodes << (node == kNone ? "" : snapshot->graph.nodes[node].title());
        }
        QCOMPARE(nodes.size(), listing.text.count('\n') + 1);
        nodes.removeAll("");
        QCOMPARE(nodes.join('|'),
                 "input:0|layer1.0.conv.weight|onnx::Gemm_7|nn.conv2d|p0|multiply|nn.relu|multiply + relu|"
                 "nn.max_pool2d|nn.batch_flatten|nn.dense|nn.softmax");

        const QByteArray padded =
            fixture("split_indices.relay").replace("\"root\"", QByteArray(5000, ' ') + "\"root\"");
        const QString elided = documentOf(padded)->listing()->text;
        VERIFY_CONTAINS(elided, "bytes of JSON are not shown");
        QVERIFY(elided.size() < 400);
    }

    void aLongChainDoesNotRecurse()
    {
        constexpr int kLength = 30'000;
        QByteArray body = "let %v0 = %x;\n";
        for (int link = 0; link < kLength; ++link)
            body += "let %v" + QByteArray::number(link + 1) + " = exp(%v" + QByteArray::number(link) + ");\n";
        QCOMPARE(countsText(drawn(documentOf(withBody(body + "%x"))).operatorCounts()), "exp 30000");
        const int depth = relay_text::kDeepestNesting - 1;
        QCOMPARE(countsText(drawn(documentOf(withBody("exp("_qba.repeated(depth) + "%x" + QByteArray(depth, ')'))))
                                .operatorCounts()),
                 "exp 499");
    }

    void aCutTextIsNeverTakenForWhole()
    {
        for (const QString name : {"small_net.relay", "data_types.relay"}) {
            const QByteArray whole = fixture(name).trimmed();
            for (qsizetype size = whole.indexOf("def @") + 5; size < whole.size(); size += 3) {
                const QString refusal = failureOf([&] { converted(documentOf(whole.first(size))); });
                QVERIFY2(refusal.startsWith("line "), qPrintable(refusal + whole.first(size)));
            }
        }
    }

    void realTextsMeetTheirExpectations()
    {
        REQUIRE_CORPUS();
        const QStringList expectations = filesBelow(sharedPath("corpus/text/relay"), "*.expect.json");
        QCOMPARE(expectations.size(), 38);
        int withResults = 0;
        QStringList invalid;
        QStringList illTyped;
        for (const QString& path : expectations) {
            const QJsonObject expected = jsonFile(path);
            const QString name = QFileInfo(path).fileName().section(".expect", 0, 0);
            const SnapshotPtr snapshot = snapshotOf(documentAt(path.section(".expect", 0, 0)));
            const Graph& graph = snapshot->graph;
            QCOMPARE(snapshot->document->formatId(), expected["format"].toString());
            QCOMPARE(inputsOf(graph), expected["inputs"].toVariant().toStringList());
            if (linesOf(snapshot->notes).contains("expected "))
                invalid << name;
            QStringList counts;
            for (const QString& op : expected["operators"].toObject().keys())
                counts << op + ' ' + QString::number(expected["operators"][op].toInt());
            QCOMPARE(name + ": " + countsText(graph.operatorCounts()), name + ": " + counts.join(", "));
            if (linesOf(snapshot->typeGaps).contains("error: "))
                illTyped << name;
            QStringList results;
            for (const QJsonValue output : expected["outputs"].toArray()) {
                const QString shape = output["shape"].toVariant().toStringList().join(',').replace("-1", "?");
                results << output["dtype"].toString() + (shape.isEmpty() ? "" : '[' + shape + ']');
            }
            if (!results.isEmpty())
                QCOMPARE(name + resultTypesOf(graph).join(' '), name + results.join(' '));
            withResults += !results.isEmpty();
        }
        QCOMPARE(invalid, QStringList{"modelsplit_broken.txt"});
        // The first compares a float32 with an int32. The others' printer left the suffix off int64 scalars.
        QCOMPARE(illTyped.join(' '), "calyx_if.relay flexmatch_bert.relay torch_maskrcnn_lists.txt");
        QCOMPARE(withResults, 25);
    }

    void everyDumpOfARealLogIsValid()
    {
        REQUIRE_CORPUS();
        Progress progress;
        int logs = 0;
        for (const QString& path : filesBelow(sharedPath("corpus/text/logs"), "*.expect.json")) {
            const QJsonObject expected = jsonFile(path);
            if (expected["holds"] != "relay-text")
                continue;
            ++logs;
            const auto log = readCollection(Source::fromFile(path.section(".expect", 0, 0), progress), progress);
            QCOMPARE(std::ssize(log->modules), expected["modules"].toInt());
            for (Index dump = 0; dump < log->modules.size(); ++dump) {
                // An invalid text has no remarks, and a valid one says at least what it assumes.
                const DocumentPtr document = log->open(dump, false, progress).document;
                QVERIFY2(!relay_text::remarksOn(*document).empty(), qPrintable(path + problemLines(document)));
            }
        }
        QCOMPARE(logs, 9);
    }

    void printedTextsEqualTheirTwinsAndGiveTheRecordedResults()
    {
        REQUIRE_CORPUS();
        const QStringList texts = filesBelow(sharedPath("corpus/relay"), "*.relay");
        QCOMPARE(texts.size(), 88);
        QStringList faults;
        int runs = 0;
        for (const QString& path : texts) {
            const QString stem = path.chopped(6);
            const QString name = QFileInfo(stem).fileName();
            const QString twin = QFileInfo::exists(stem + ".json")
                                     ? stem + ".json"
                                     : sharedPath("corpus/tvm/0.19/nets/" + name + ".json");
            const DocumentPtr text = openWithCompanions(path);
            QString fault = differencesOf(text, openWithCompanions(twin));
            fault += refusalOf(text);
            if (QFileInfo::exists(stem + ".io.npz") && obstacleLines(lifted(openWithCompanions(twin))).isEmpty()) {
                fault += differenceFromRecorded(lifted(text), stem + ".io.npz", 1e-4);
                ++runs;
            }
            if (!fault.isEmpty())
                faults << name + ": " + fault.left(200);
        }
        QVERIFY2(faults.isEmpty(), qPrintable(faults.join('\n')));
        QCOMPARE(runs, 82);
    }
};

IRSCOPE_SUITE(RelayTextTest)

} // namespace irscope::test

#include "tst_relay_text.moc"
