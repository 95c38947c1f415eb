#include "model/analysis/totals.h"
#include "model/verify/verification.h"
#include "tests/model/mlir/mlir_support.h"
#include "tests/model/tosa/tosa_support.h"
#include "tests/support/suite.h"

#include <QProcess>
#include <QRegularExpression>
#include <QStandardPaths>

namespace irscope::test::mlir_tosa {
namespace {

using program::Array;

/// Arrays are written "1 2 | 3".
QString resultsText(const DocumentPtr& document, const program::Arrays& inputs)
{
    const program::Program made = lifted(document);
    if (QString faults = linesOf(made.problems) + obstacleLines(made).join('\n'); !faults.isEmpty())
        return faults;
    Progress progress;
    QStringList words;
    for (const Array& result : program::run(made, inputs, progress)) {
        for (std::int64_t at = 0; at < result.size(); ++at)
            words << result.textAt(at);
        words << "|";
    }
    return words.join(' ').chopped(2);
}

/// A function of two floats, %a, whose body gives %r. T stands for their type.
DocumentPtr ofPair(QByteArray body, const QByteArray& others = {})
{
    body = "func.func @main(%a: T) -> T {\n" + body + "\nreturn %r : T\n}\n" + others;
    return documentOf(QString(body).replace(QRegularExpression("\\bT\\b"), "tensor<2xf32>").toUtf8());
}

QString ofMinusOneAndTwo(const DocumentPtr& document)
{
    return resultsText(document, {Array::ofReals(DType::Float32, {2}, std::vector{-1.0, 2.0})});
}

/// Empty if mlir-opt does not take it.
QByteArray printedBy(const QString& version, const QByteArray& text, const QStringList& options)
{
    QProcess process;
    process.start("mlir-opt-" + version, options);
    process.write(text);
    process.closeWriteChannel();
    return process.waitForFinished(120'000) && process.exitCode() == 0 ? process.readAllStandardOutput() : QByteArray();
}

} // namespace

class TestMlirTosa : public QObject {
    Q_OBJECT

private slots:
    /// Modules that agree with their file, those whose equal results say too little, and those that hold a CUSTOM.
    void everyImportReopensAndVerifies_data() { addFileSets({19, 4, 5}, {299, 13, 7}); }
    void everyImportReopensAndVerifies()
    {
        FETCH_FILE_SET();
        QStringList paths = tosaFiles(ofCorpus);
        for (const QString& recorded : filesBelow(tosaFolder(ofCorpus), "*.io.npz"))
            paths << modelBeside(recorded, "io.npz");
        paths.removeDuplicates();
        QList<int> seen{0, 0, 0};
        QStringList faults;
        Progress progress;
        for (const QString& path : paths) {
            const SnapshotPtr file = snapshotOf(documentAt(path));
            const bool holdsCustom = file->operatorCounts.contains("CUSTOM");
            VerifyOptions options;
            if (const QString recorded = path.chopped(4) + "io.npz"; QFileInfo::exists(recorded))
                options.run.inputs = readNumpyFile(*Source::fromFile(recorded, progress), progress);
            for (const QString version : {"19", "22"}) {
                DocumentPtr module;
                if (!failureOf([&] { module = imported(file->document, version).outputs.at(0).document; }).isEmpty())
                    continue;
                const DocumentPtr text = documentOf(writtenBytes(module));
                const Comparison comparison = compareInCommonRelease(file, snapshotOf(text), progress);
                const Verification result = verifyModels(comparison, liftDocument, options, progress);
                const bool agrees = result.verdict == Verification::Verdict::Agree;
                const bool isWeak = result.text.startsWith("cannot tell: the results agree, but output_");
                const bool isRight = holdsCustom ? result.text.count("TOSA does not say what") >= 2 : agrees || isWeak;
                const QString fault = problemLines(text) + mlirDifferences(comparison) + (isRight ? "" : result.text);
                if (!fault.isEmpty())
                    faults << path.section('/', -2) + " for " + version + ": " + fault.left(200);
                ++seen[holdsCustom ? 2 : isWeak];
            }
        }
        QVERIFY2(faults.isEmpty(), qPrintable(faults.join('\n')));
        QCOMPARE(seen, counts);
    }

    void aWrongNumberInTheTextIsFound()
    {
        const DocumentPtr file = documentAt(fixturePath("tosa/quant_net_i8_every_result_0.80.json"));
        const DocumentPtr module = imported(file, "19").outputs.at(0).document;
        QCOMPARE(mlirDifferences(module, documentOf(writtenBytes(module))), "");
        QString text = writtenBytes(module);
        const QRegularExpressionMatch point = QRegularExpression("conv_quant<input_zp = (-?\\d+)").match(text);
        text.replace(point.capturedStart(1), point.capturedLength(1), "77");
        Progress progress;
        const Comparison comparison =
            compareInCommonRelease(snapshotOf(file), snapshotOf(documentOf(text.toUtf8())), progress);
        QCOMPARE(comparison.diff->changed.size(), 1U);
        VERIFY_CONTAINS(mlirDifferences(comparison), "tosa.conv2d quantization_info");
        const Verification result = verifyModels(comparison, liftDocument, {}, progress);
        QVERIFY2(result.verdict == Verification::Verdict::Differ, qPrintable(result.text));
        const Index changed = comparison.diff->changed.front().before;
        const Graph own = drawn(file);
        QCOMPARE(own.nodes.at(own.findNode(comparison.before->graph.nodes[changed].id)).op, "CONV2D");
        VERIFY_CONTAINS(result.text, comparison.before->graph.nodes[changed].id);
    }

    /// As mlir-opt prints them: in custom form, and in generic form with locations and hexadecimal constants.
    void whatMlirOptPrintsIsTheSameModule()
    {
        if (QStandardPaths::findExecutable("mlir-opt-19").isEmpty()
            || QStandardPaths::findExecutable("mlir-opt-22").isEmpty())
            QSKIP("mlir-opt 19 and 22 are not both installed");
        const QStringList generic{"--mlir-print-op-generic", "--mlir-print-debuginfo",
                                  "--mlir-print-elementsattrs-with-hex-if-larger=1"};
        const QList<std::tuple<QString, QString, bool>> files{
            {"every_operator_1.0.expected", "22", true},   {"const_dtypes_1.0.expected", "22", true},
            {"control_flow_0.80.expected-22", "22", true}, {"variables_0.80.expected-22", "22", true},
            {"shape_ops_1.1.expected", "22", true},        {"const_dtypes_0.80.expected", "19", true},
            {"variables_0.80.expected", "19", true},       {"clamp_pad_dtypes_0.80.expected", "19", true},
            {"every_operator_0.80.expected", "19", false}}; // 19 prints a cond_if that it cannot read
        for (const auto& [name, version, hasCustomForm] : files) {
            const QByteArray text = tosaFixture(name + ".mlir");
            for (const QStringList& options :
                 hasCustomForm ? std::vector<QStringList>{generic, {}} : std::vector(1, generic)) {
                const DocumentPtr printed = documentOf(printedBy(version, text, options));
                const QString fault = problemLines(printed) + mlirDifferences(documentOf(text), printed);
                QVERIFY2(fault.isEmpty(), qPrintable(name + ' ' + options.value(0) + ": " + fault));
                QCOMPARE(obstacleLines(lifted(printed)), obstacleLines(lifted(documentOf(text))));
            }
        }
    }

    void theFirstFormsRun()
    {
        const program::Arrays inputs{Array::ofReals(DType::Float32, {2, 2}, std::vector{1.0, 2.0, -3.0, 4.0}),
                                     Array::ofIntegers(DType::Int8, {2}, program::Ints{5, 6})};
        // The product is [[2, -1, 8], [-1, 3, 6]].
        QCOMPARE(resultsText(mlirFixture("old_tosa.mlir"), inputs), "2 0 0 3 6 6 | -7 5 6 -7");
    }

    void callsAreInlinedAndRecursionIsRefused()
    {
        const QByteArray twice =
            "func.func private @f(%x: T) -> T {\n%y = tosa.add %x, %x : (T, T) -> T\nreturn %y : T\n}";
        QCOMPARE(ofMinusOneAndTwo(ofPair("%b = call @f(%a) : (T) -> T\n%r = call @f(%b) : (T) -> T", twice)), "-4 8");
        VERIFY_CONTAINS(ofMinusOneAndTwo(ofPair("%r = call @main(%a) : (T) -> T")), "func.call: it calls itself");
    }

    void whatIsNotUnderstoodIsRefusedByName()
    {
        const auto addTo = [](const QByteArray& elements) {
            return ofMinusOneAndTwo(ofPair("%c = \"tosa.const\"() {values = " + elements
                                           + " : T} : () -> T\n%r = tosa.add %a, %c : (T, T) -> T"));
        };
        QCOMPARE(addTo("dense<0.5>"), "-0.5 2.5");
        QCOMPARE(addTo("dense_resource<__elided__>"), "tosa.const: its data is elided");
        QCOMPARE(addTo("dense_resource<w>"), "tosa.const: its data is a resource that the text does not hold");
        QCOMPARE(ofMinusOneAndTwo(ofPair("%b = math.exp %a : T\n%r = tosa.abs %b : (T) -> T")),
                 "math.exp: irscope does not know what it computes");
        QCOMPARE(ofMinusOneAndTwo(ofPair("%r = tosa.swish %a : (T) -> T")),
                 "tosa.swish: irscope does not know what it computes");
        VERIFY_CONTAINS(ofMinusOneAndTwo(ofPair("%r = tosa.abs %a twice : (T) -> T")), "does not know its form");
    }

    void illFormedOperationsAreErrors()
    {
        const QList<std::pair<QByteArray, QString>> rows{
            {"%r = tosa.reverse %a : (T) -> T", "line 2, column 1: tosa.reverse: the attribute axis is missing"},
            {"%r = tosa.reverse %a {axis = \"x\"} : (T) -> T", "axis cannot be"},
            {"%r = tosa.reverse %a {axis = 3 : i32} : (T) -> T", "axis is out of range"},
            {"%r = tosa.add %a : (T) -> T", "no release of TOSA gives it 1 operand"},
            {"%r = tosa.maximum %a, %a {nan_mode = SKIP} : (T, T) -> T", "nan_mode cannot be"},
            {"%r = tosa.clamp %a {min_val = 0 : i32, max_val = 1 : i32} : (T) -> T", "of the input's element type"},
            // In 64 bits, these lengths would add up to 2.
            {"%s = tosa.dim %a {axis = 0 : i32} : (T) -> !tosa.shape<6148914691236517206>\n"
             "%t = tosa.concat_shape %s, %s, %s : (!tosa.shape<6148914691236517206>, "
             "!tosa.shape<6148914691236517206>, !tosa.shape<6148914691236517206>) -> !tosa.shape<2>\n"
             "%r = tosa.abs %a : (T) -> T",
             "the result must be as long as all operands"},
            {"%r = \"tosa.while_loop\"(%a) : (T) -> T", "it must have two regions"},
            {"%r = \"tosa.const\"() {value = dense<1> : tensor<2xi32>} : () -> T", "its data is int32[2]"}};
        for (const auto& [body, cause] : rows) {
            VERIFY_CONTAINS(problemLines(ofPair(body)), cause);
            VERIFY_CONTAINS(ofMinusOneAndTwo(ofPair(body)), "error: ");
        }
    }

    void aHugeSplatIsCountedWithoutBeingWrittenOut()
    {
        QByteArray text = "func.func @f(%a: tensor<1x1x100000xf32>) {\n%w = arith.constant dense<1.0> : W\n"
                          "%r = tosa.matmul %a, %w : (tensor<1x1x100000xf32>, W) -> tensor<1x1x100000xf32>\nreturn\n}";
        const program::Program made = lifted(documentOf(text.replace("W", "tensor<1x100000x100000xf32>")));
        QCOMPARE(obstacleLines(made), QStringList());
        QCOMPARE(totalMacs(made).text(), "10000000000");
    }

    /// The sums are those of the layers in the papers' tables: 300 M for MobileNetV2, 41 M for MobileNet at 0.25.
    void realNetworksLiftWhole()
    {
        REQUIRE_CORPUS();
        const QList<std::pair<QString, qint64>> networks{{"emitc_mobilenet_v2", 300'774'272},
                                                         {"iree_mobilenet_v1_quantized", 41'030'528},
                                                         {"soda_mlp", 8 * 16 * 12},
                                                         {"tinycompiler_conv", 25 * 9},
                                                         {"torq_softmax", 0},
                                                         {"torq_pad", 0},
                                                         {"buddy_transpose", 0}};
        Progress progress;
        for (const auto& [name, macs] : networks) {
            const DocumentPtr document = documentAt(sharedPath("corpus/text/mlir/" + name + ".mlir"));
            QCOMPARE(problemLines(document), "");
            QCOMPARE(obstacleLines(lifted(document)), QStringList());
            QCOMPARE(totalsOf(*snapshotOf(document), progress).model.macs.text(), Total{macs}.text());
        }
        const DocumentPtr open = documentAt(sharedPath("corpus/text/mlir/mlonmcu_toycar.mlir"));
        const qint64 ofOneRow = 2 * 640 * 128 + 6 * 128 * 128 + 2 * 128 * 8;
        QCOMPARE(totalMacs(lifted(open, {.shapes = {{"arg0", {3, 640}}}})).text(), QString::number(3 * ofOneRow));
    }
};

IRSCOPE_SUITE(TestMlirTosa)

} // namespace irscope::test::mlir_tosa

#include "tst_mlir_tosa.moc"
