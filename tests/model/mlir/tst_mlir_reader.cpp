#include "model/core/text.h"
#include "tests/fuzz/exercise.h"
#include "tests/model/mlir/mlir_support.h"
#include "tests/support/suite.h"

#include <QRegularExpression>

#include <random>

namespace irscope::test::mlir_reader {
namespace {

/// "op(operand, ...) -> type, ... {attributes}" for the first node of that operation.
QString described(const Graph& graph, const QString& op)
{
    const auto node = std::ranges::find(graph.nodes, op, &Node::op);
    if (node == graph.nodes.end())
        return "there is no " + op;
    QStringList operands;
    for (const Operand& operand : graph.operandsOf(*node))
        operands << (operand.value == kNone ? "?" : graph.values[operand.value].name);
    QStringList types;
    for (const Value& result : graph.resultsOf(*node))
        types << graph.typeText(&result);
    QStringList attributes;
    for (const Attribute& attribute : graph.attributesOf(*node))
        attributes << attribute.name + '=' + attribute.value.text();
    return QString("(%1) -> %2 {%3}").arg(operands.join(", "), types.join(", "), attributes.join("; "));
}

QByteArray inFunction(const QByteArray& body)
{
    return "func.func @main(%a: tensor<2xf32>) {\n  %first = tosa.abs %a : (tensor<2xf32>) -> tensor<2xf32>\n" + body
           + "\n  return\n}\n";
}

QByteArray withConstant(const QByteArray& elements, const QByteArray& type)
{
    return inFunction("  %c = arith.constant " + elements + " : " + type);
}

QString elementsIn(const Graph& graph)
{
    const auto value = std::ranges::find_if(graph.values, [](const Value& it) { return it.tensor != nullptr; });
    if (value == graph.values.end())
        return "no data";
    const std::vector<QString> elements = value->tensor->leadingValues(20);
    return QStringList(elements.begin(), elements.end()).join(' ');
}

QByteArray nestedRegions(int depth)
{
    return QByteArray("\"a.b\"() ({\n").repeated(depth) + QByteArray("}) : () -> ()\n").repeated(depth);
}

} // namespace

class TestMlirReader : public QObject {
    Q_OBJECT

private slots:
    void corpusFilesHaveTheirOperators()
    {
        REQUIRE_CORPUS();
        const QStringList paths = filesBelow(sharedPath("corpus/text/mlir"), "*.mlir");
        for (const QString& path : paths) {
            const QJsonObject expected = jsonFile(path + ".expect.json");
            const QJsonObject operators = expected["operators"].toObject();
            QMap<QString, qint64> counts;
            for (const QString& op : operators.keys())
                counts[op] = operators[op].toInt();
            const DocumentPtr document = documentAt(path);
            Progress progress;
            QCOMPARE(document->formatId(), expected["format"].toString());
            QCOMPARE(linesOf(document->structuralProblems(progress)), "");
            QCOMPARE(countsText(drawn(document).operatorCounts()), countsText(counts));
        }
        QCOMPARE(paths.size(), 13);
        const DocumentPtr old = documentAt(sharedPath("corpus/faults/files/old_func_syntax.mlir"));
        QCOMPARE(countsText(drawn(old).operatorCounts()), "tosa.abs 1");
        QCOMPARE(obstacleLines(lifted(old)), QStringList());
    }

    void dumpsOfLogsParseAndTheLogsAreNotClaimed()
    {
        REQUIRE_CORPUS();
        QList<qint64> totals;
        const QRegularExpression dump(R"(IR Dump[^\n]*\n(.*?\n\})\n)", QRegularExpression::DotMatchesEverythingOption);
        for (const QString name : {"mlir_passes.log", "llcompiler_debug.log"}) {
            for (const auto& match : dump.globalMatch(fileBytes(sharedPath("corpus/text/logs/" + name)))) {
                const DocumentPtr document = documentOf(match.captured(1).toUtf8());
                QCOMPARE(problemLines(document), "");
                const QList<qint64> counts = drawn(document).operatorCounts().values();
                totals << std::accumulate(counts.begin(), counts.end(), qint64{0});
            }
        }
        QCOMPARE(totals.size(), 14);
        QCOMPARE(totals.first(7), (QList<qint64>{67, 44, 44, 44, 44, 44, 44}));
        int others = 0;
        for (const QString folder : {"logs", "relay", "timing"}) {
            for (const QString& path : filesBelow(sharedPath("corpus/text/" + folder), "*")) {
                QVERIFY2(!mlirFormat().recognises(*Source::fromBytes(fileBytes(path))), qPrintable(path));
                others += !path.endsWith(".expect.json");
            }
        }
        QCOMPARE(others, 11 + 7 + filesBelow(sharedPath("corpus/text/relay"), "*.expect.json").size());
    }

    void onlyMlirIsClaimed()
    {
        const auto claims = [](const QByteArray& text) { return mlirFormat().recognises(*Source::fromBytes(text)); };
        const QByteArray dump = "// -----// IR Dump After CSE (cse) //----- //\nmodule {\n}\n";
        for (const QByteArray& text :
             QByteArrayList{"module {", "// RUN: opt\n\nmodule @m {", "#map = affine_map<(d0) -> (d0)>\nfunc @f(",
                            "\"builtin.module\"() ({", "util.func public @main(", "%0 = \"tf.Const\"()", dump,
                            "memref.global \"private\" constant @x : memref<2xf32>"})
            QVERIFY2(claims(text), text);
        for (const QByteArray& text :
             QByteArrayList{"", "// nothing", dump + dump, "module {\n}\n" + dump, "loading\nmodule {\n}",
                            "def @main(%x) { %x }", "v0.0.4\ndef @main() {}", "#[version = \"0.0.5\"]\ndef @main() {}",
                            "%0 = nn.relu(%x);\n%0", "fn (%x) { %x }", "@main = primfn(A: handle)", "module not found",
                            "{\"module\": 1}", "\"a.b\"", "#x = 1\nimport tvm", "func main() {"})
            QVERIFY2(!claims(text), text);
        VERIFY_CONTAINS(failureOf([] { documentOf(QByteArray("ML\xefR\x0d")); }), "mlir-opt FILE");
    }

    /// The generic file is mlir-opt's, so it says what the custom forms mean.
    void customFormsGiveTheGraphOfTheGenericForm()
    {
        const auto wiring = [](const Graph& graph) {
            QStringList lines;
            for (const Node& node : graph.nodes) {
                QString line =
                    graph.functions[node.function].name + ' ' + node.op + ' ' + QString::number(node.bodies.count);
                for (const Operand& operand : graph.operandsOf(node))
                    line += ' ' + QString::number(operand.value);
                for (const Value& result : graph.resultsOf(node))
                    line += ' ' + graph.typeText(&result) + (result.tensor ? result.tensor->bytes(0, 99).toHex() : "");
                lines << line;
            }
            return lines;
        };
        const DocumentPtr custom = mlirFixture("upstream_dialects.mlir");
        const DocumentPtr generic = mlirFixture("upstream_dialects.generic.mlir");
        QCOMPARE(problemLines(custom) + problemLines(generic), "");
        const Graph graph = drawn(custom);
        QCOMPARE(wiring(graph), wiring(drawn(generic)));
        QCOMPARE(graph.nodes.size(), 49U);
        QCOMPARE(graph.functions[graph.entry].name, "main");
        QCOMPARE(described(graph, "arith.cmpf"), "(%item, %zero) -> i1 {syntax=ogt, _, _}");
        QCOMPARE(described(graph, "scf.for"), "(%c0, %count, %c1, %zero, %zero) -> f32, f32 {}");
        QCOMPARE(graph.nodes[graph.findNode("twice")].label, "double");
        QCOMPARE(graph.typeText(graph.mainValue(graph.nodes[graph.findNode("q")])), "uint8[4]");
        QCOMPARE(graph.modelAttributes.of(graph.attributes).front().value.text(), "forms \"and\" // more");
    }

    void unknownDialectsAreDrawnAndNamed()
    {
        const DocumentPtr document = mlirFixture("other_dialects.mlir");
        QCOMPARE(problemLines(document), "");
        Progress progress;
        std::vector<Diagnostic> notes;
        const Graph graph = document->buildGraph(builtInOperators(), notes, progress);
        QCOMPARE(described(graph, "stablehlo.convolution"),
                 "(%image, %filter) -> float32[1,2,2,1] {dim_numbers=[b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f]; "
                 "window={stride = [2, 2]}; batch_group_count=1}");
        QCOMPARE(described(graph, "stablehlo.maximum"), "(%a, %b) -> float32[] {}");
        QCOMPARE(described(graph, "stablehlo.while"), "(%1) -> float32[] {}");
        QCOMPARE(described(graph, "stablehlo.exponential"), "(%iterArg) -> float32[] {}");
        QCOMPARE(described(graph, "torch.aten.sort"), "(%1, %int1, %none) -> float16[1,?], int64[1,?] {}");
        QCOMPARE(described(graph, "onnx.Gemm"), "(%x, %0, %1) -> float32[…] {alpha=1; transB=1}");
        QCOMPARE(described(graph, "load"), "(%buffer, %i) -> f32 {}");
        QCOMPARE(described(graph, "store"), "(%1, %buffer, %i) ->  {}");
        VERIFY_CONTAINS(described(graph, "torch.vtensor.literal"), "data=missing");
        VERIFY_CONTAINS(linesOf(notes), "24 operations (stablehlo, torch, onnx, affine");
        VERIFY_CONTAINS(linesOf(notes), "lacks the data of 1 constant");
        VERIFY_CONTAINS(obstacleLines(lifted(document)).join('\n'), "stablehlo.convolution: irscope does not know");
    }

    void constantsKeepTheirElements_data()
    {
        QTest::addColumn<QByteArray>("text");
        QTest::addColumn<QString>("elements");
        const auto row = [](const char* elements, const char* type, const char* expected, const char* after = "") {
            QTest::addRow("%s %s", elements, type) << withConstant(elements, type) + after << expected;
        };
        row("dense<[[1.5, -2.0e-01], [0x7F800000, -0.0]]>", "tensor<2x2xf32>", "1.5 -0.2 inf -0");
        row("dense<\"0x003C00C0\">", "tensor<2xf16>", "1 -2");
        row("dense<\"0x0000803F\">", "tensor<3xf32>", "1 1 1");
        row("dense<[255, -128]>", "tensor<2xi8>", "-1 -128");
        row("dense<-3>", "tensor<3xi4>", "-3 -3 -3");
        row("dense<\"0x0F0708\">", "tensor<3xi4>", "-1 7 -8");
        row("dense<\"0x0501\">", "tensor<9xi1>", "true false true false false false false false true");
        row("dense<\"0x010001\">", "tensor<3xi1>", "true false true");
        row("dense<[-140737488355328]>", "tensor<1xi48>", "-140737488355328");
        row("dense<18446744073709551615>", "tensor<ui64>", "18446744073709551615");
        row("dense<>", "tensor<0xf32>", "");
        row("dense_resource<w>", "tensor<2xi16>", "1 -1",
            "{-# dialect_resources: {builtin: {w: \"0x020000000100FFFF\"}} #-}");
        row("dense_resource<w>", "tensor<2xi32>", "no data");
        row("dense_resource<__elided__>", "tensor<2xf32>", "no data");
        row("opaque<\"elided_large_const\", \"0xDEADBEEF\">", "tensor<1xf32>", "no data");
        row("dense<(1.0, 2.0)>", "tensor<complex<f32>>", "no data");
        row("dense<1.0>", "tensor<1000000x1000000xf32>", "no data");
    }
    void constantsKeepTheirElements()
    {
        QFETCH(const QByteArray, text);
        const DocumentPtr document = documentOf(text);
        QCOMPARE(problemLines(document), "");
        QTEST(elementsIn(drawn(document)), "elements");
    }

    void invalidTextSaysWhereAndKeepsWhatCameBefore_data()
    {
        QTest::addColumn<QByteArray>("text");
        QTest::addColumn<QString>("problem");
        const auto row = [](const QByteArray& text, const char* problem) { QTest::newRow(problem) << text << problem; };
        row(inFunction("  %b = \"x.y\"(%a : (f32) -> f32"), "line 3, column 17: expected ')', but found ':'");
        row(inFunction("  %b = \"x.y\"(%a) : () -> f32"), "line 3, column 20: the operation has 1 operand, but");
        row(inFunction("  \"x.y\"() {a = \"open} : () -> ()"), "line 3, column 16: this string is not closed");
        row(inFunction("  \"x.y\"() {a = 1 b = 2} : () -> ()"), "line 3, column 18: expected ',' or '}'");
        row(inFunction("  %b = x.y %a : tensor<2x>"), "line 3, column 26: expected a type");
        row(inFunction("  x.y %nothing"), "line 3, column 7: %nothing is not defined");
        row(inFunction("  x.y %first#1"), "line 3, column 7: %first#1 is not defined");
        row(inFunction("  %b = x.y %b : f32"), "line 3, column 12: %b is not defined");
        row(inFunction("  x.y %b\n  %b = x.y : f32"), "line 3, column 7: %b is used before it is defined");
        row(inFunction("  %a = x.y : f32"), "line 3, column 3: %a is defined twice");
        row(inFunction("  \"x.y\"(%a) : (tensor<3xf32>) -> ()"),
            "column 9: %a is defined as tensor<2xf32>, but used as");
        row(inFunction("  %b:4000000000 = x.y"), "line 3, column 5: this is no possible number of results");
        row(inFunction("").chopped(2), "line 4, column 9: the text ends where '}' should follow");
        row(inFunction("") + "Segmentation fault", "line 6, column 1: expected an operation, but found 'Segmentation'");
        row(inFunction("").replace("return", "return %a : tensor<2xf32>"), "line 4, column 3: this does not return");
        row(inFunction("").replace("return", ""), "line 1, column 1: a block of this function ends without");
        row(withConstant("dense<[1.0]>", "tensor<2xf32>"), "line 3, column 33: the constant's lists do not have");
        row(withConstant("dense<[[1], 2]>", "tensor<2x1xi8>"), "line 3, column 35: the constant's lists do not have");
        row(withConstant("dense<256>", "tensor<2xi8>"), "line 3, column 29: '256' is no value of int8");
        row(withConstant("dense<\"0x0102\">", "tensor<3xi8>"), "the constant holds 2 bytes, but its type has 3");
        row(withConstant("dense<\"0x01ZZ\">", "tensor<2xi8>"), "not 0x and pairs of hexadecimal digits");
        row(inFunction("  x.y {a = " + QByteArray(100'000, '[')),
            "line 3, column 268: brackets are nested more than 256");
        row(inFunction(nestedRegions(100'000)), "line 258, column 10: regions are nested more than 256 deep");
    }
    void invalidTextSaysWhereAndKeepsWhatCameBefore()
    {
        QFETCH(const QByteArray, text);
        QFETCH(const QString, problem);
        const DocumentPtr document = documentOf(text);
        VERIFY_CONTAINS(problemLines(document), problem);
        QCOMPARE(described(drawn(document), "tosa.abs"), "(%a) -> float32[2] {}");
        VERIFY_CONTAINS(failureOf([&] { lifted(document); }), problem);
    }

    void aPartAfterAnInvalidOneIsRead()
    {
        const DocumentPtr document = documentOf(inFunction("") + "x.y ;\n// -----\n" + inFunction(""));
        QCOMPARE(drawn(document).operatorCounts().value("tosa.abs"), 2);
        VERIFY_CONTAINS(problemLines(document), "found ';'");
    }

    void placesCountTheLinesOfAContainer()
    {
        Progress progress;
        const auto source = Source::fromContainer(inFunction("  x.y %b"), "log", {.linesBefore = 100});
        VERIFY_CONTAINS(problemLines(mlirFormat().read(source, progress)), "line 103, column 7");
        VERIFY_CONTAINS(failureOf([] { documentOf(QByteArray("module {\n  ???")); }),
                        "line 2, column 3: expected an op");
    }

    void aLongChainAndTheDeepestNestingOpen()
    {
        QByteArray chain = "func.func @main(%0: f32) {\n";
        for (int link = 0; link < 20'000; ++link)
            chain += '%' + QByteArray::number(link + 1) + " = a.b %" + QByteArray::number(link) + " : f32\n";
        QCOMPARE(drawn(documentOf(chain + "return }")).operatorCounts().value("a.b"), 20'000);
        const DocumentPtr deep = documentOf(nestedRegions(256));
        QCOMPARE(problemLines(deep), "");
        QCOMPARE(drawn(deep).operatorCounts().value("a.b"), 256);
    }

    void textIsReadAndSavedAsPeopleSaveIt()
    {
        for (const QString name : {"upstream_dialects.mlir", "other_dialects.mlir"}) {
            const QByteArray clean = fileBytes(fixturePath("mlir/" + name));
            const QByteArray saved = "\xEF\xBB\xBF" + QByteArray(clean).replace("\n", "\r\n");
            const DocumentPtr document = documentOf(saved, "model.json");
            QCOMPARE(problemLines(document), "");
            QCOMPARE(mlirDifferences(documentOf(clean), document), "");
            QCOMPARE(document->listing().value_or(Listing()).text,
                     documentOf(clean)->listing().value_or(Listing()).text);
            QCOMPARE(writtenBytes(document), saved);
        }
    }

    void aChangeInACustomFormIsADifference()
    {
        const QByteArray text = fileBytes(fixturePath("mlir/upstream_dialects.mlir"));
        QCOMPARE(mlirDifferences(documentOf(text), documentOf(QByteArray(text).replace("ogt", "olt"))),
                 "arith.cmpf syntax: ogt, _, _ => olt, _, _");
        QCOMPARE(mlirDifferences(documentOf(text), documentOf(QByteArray(text).replace("%twice", "%7"))), "");
    }

    void eachLineOfTheListingHasItsRecord()
    {
        const DocumentPtr document = mlirFixture("upstream_dialects.mlir");
        const Listing listing = document->listing().value_or(Listing());
        const QStringList lines = listing.text.chopped(1).split('\n');
        QCOMPARE(std::ssize(listing.recordOfLine), lines.size());
        const auto recordAt = [&](const QString& part) {
            const Index record = listing.recordOfLine.at(lines.indexOf(lines.filter(part).value(0)));
            const Records& records = document->records();
            return record == kNone ? "none"
                                   : records.typeName(record) + ' ' + records.summary(record).section(' ', 0, 0);
        };
        QCOMPARE(recordAt("%count: index"), "argument %count");
        QCOMPARE(recordAt("outs(%empty"), "linalg.generic %product");
        QCOMPARE(recordAt("arith.mulf"), "arith.mulf %p");
        QCOMPARE(recordAt("} -> !matrix"), "linalg.generic %product");
        QCOMPARE(recordAt("} else {"), "scf.if %next");
        QCOMPARE(recordAt("module @inner"), "none");
        QCOMPARE(recordAt("dialect_resources"), "none");

        const QByteArray large = withConstant("dense<\"0x" + QByteArray(8000, '0') + "\">", "tensor<1000xf32>");
        VERIFY_CONTAINS(documentOf(large)->listing().value_or(Listing()).text, "00000…> : tensor<1000xf32>\n");
    }

    void damagedTextsBreakNoPromise()
    {
        std::mt19937 random(17);
        Exercise exercise;
        int tried = 0;
        for (const QString name : {"mlir/upstream_dialects.mlir", "mlir/other_dialects.mlir", "mlir/old_tosa.mlir",
                                   "tosa/control_flow_0.80.expected.mlir", "tosa/variables_0.80.expected-22.mlir"}) {
            const QByteArray whole = fileBytes(fixturePath(name));
            const auto anywhere = [&] { return static_cast<qsizetype>(random() % whole.size()); };
            for (int round = 0; round < 12; ++round, tried += 3) {
                exercise.run(whole.left(anywhere()));
                exercise.run(QByteArray(whole).remove(anywhere(), 1 + round % 9));
                const QByteArray piece = whole.mid(anywhere(), 1 + round);
                exercise.run(QByteArray(whole).insert(anywhere(), piece));
            }
        }
        QCOMPARE(tried, 180);
    }
};

IRSCOPE_SUITE(TestMlirReader)

} // namespace irscope::test::mlir_reader

#include "tst_mlir_reader.moc"
