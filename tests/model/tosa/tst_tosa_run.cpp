#include "model/program/ops/control.h"
#include "tests/model/tosa/tosa_support.h"
#include "tests/support/programs.h"
#include "tests/support/suite.h"

#include <random>

using namespace irscope;
using namespace irscope::test;

namespace {

using program::Array;
using program::Arrays;

/// The file, and its module for each MLIR release that can express it.
QList<DocumentPtr> withImports(const DocumentPtr& file)
{
    QList<DocumentPtr> documents{file};
    for (const QString version : {"19", "22"})
        failureOf([&] { documents << imported(file, version).outputs.at(0).document; });
    return documents;
}

Arrays resultsOf(const program::Program& made, const Arrays& inputs)
{
    if (!made.problems.empty())
        throw Failure(linesOf(made.problems));
    Progress progress;
    return program::run(made, inputs, progress);
}

/// Empty if integers are equal, and floats within the corpus's tolerance of the largest magnitude.
QString departureOf(const Array& result, const Array& recorded)
{
    const Array actual = result.dtype() == DType::Int48 ? result.cast(DType::Int64) : result;
    if (!actual.dtype().isFloat() || actual.type() != recorded.type())
        return differenceOf(actual, recorded, 0);
    double largest = 0;
    for (std::int64_t at = 0; at < recorded.size(); ++at)
        largest = std::isfinite(recorded.realAt(at)) ? std::max(largest, std::abs(recorded.realAt(at))) : largest;
    const double tolerance = largest * (actual.dtype() == DType::Float16 ? 2e-3 : 2e-6);
    for (std::int64_t at = 0; at < recorded.size(); ++at) {
        if (!(std::abs(actual.realAt(at) - recorded.realAt(at)) <= tolerance)
            && actual.textAt(at) != recorded.textAt(at))
            return QString("element %1 is %2 instead of %3").arg(at).arg(actual.textAt(at), recorded.textAt(at));
    }
    return {};
}

QString departureFromRecorded(const DocumentPtr& document, const QMap<QString, Array>& recorded)
{
    program::Program made = lifted(document);
    program::ShapeOverrides unranked;
    Arrays inputs;
    for (const Index argument : made.entry().arguments) {
        const program::SsaValue& input = made.values[argument];
        if (!recorded.contains(input.name))
            return "there is no array for " + input.name;
        inputs.push_back(input.type.dtype == DType::Int48 ? recorded[input.name].cast(DType::Int48)
                                                          : recorded[input.name]);
        if (!input.type.isRanked)
            unranked.shapes[input.name] = inputs.back().shape();
    }
    const Arrays results = resultsOf(unranked.isEmpty() ? made : lifted(document, unranked), inputs);
    if (std::ssize(results) + std::ssize(inputs) != recorded.size())
        return "it has another number of inputs and results";
    for (std::size_t result = 0; result < results.size(); ++result) {
        const QString name = QString("output_%1").arg(result);
        if (const QString departure = departureOf(results[result], recorded[name]); !departure.isEmpty())
            return name + ": " + departure;
    }
    return {};
}

/// Arrays are written "1 2 | 3". An input's one open extent follows from its number of elements.
QString computed(const DocumentPtr& document, const QString& inputText, const program::ShapeOverrides& overrides = {})
{
    const program::Program made = lifted(document, overrides);
    Arrays inputs;
    for (const Index argument : made.entry().arguments) {
        std::vector<double> numbers;
        for (const QString& word : inputText.split('|').at(std::ssize(inputs)).split(' ', Qt::SkipEmptyParts))
            numbers.push_back(word.toDouble());
        const program::Type& type = made.values[argument].type;
        std::int64_t open = std::ssize(numbers);
        for (const program::Dim& extent : type.shape)
            open /= extent.number().value_or(1);
        program::Ints shape;
        for (const program::Dim& extent : type.shape)
            shape.push_back(extent.number().value_or(open));
        inputs.push_back(Array::ofReals(type.dtype, shape, numbers));
    }
    QStringList words;
    for (const Array& result : resultsOf(made, inputs)) {
        for (std::int64_t at = 0; at < result.size(); ++at)
            words << result.textAt(at).replace("-nan", "nan");
        words << "|";
    }
    return words.join(' ').chopped(2);
}

} // namespace

class TestTosaRun : public QObject {
    Q_OBJECT

private slots:
    /// Files, and their modules.
    void resultsAreTheRecordedOnes_data() { addFileSets({7, 13}, {146, 276}); }
    void resultsAreTheRecordedOnes()
    {
        FETCH_FILE_SET();
        QList<int> compared{0, 0};
        QStringList faults;
        for (const QString& path : filesBelow(tosaFolder(ofCorpus), "*.io.npz")) {
            const QMap<QString, Array> recorded = arraysIn(path);
            for (const DocumentPtr& document : withImports(documentAt(modelBeside(path, "io.npz")))) {
                QString fault;
                const QString failure = failureOf([&] { fault = departureFromRecorded(document, recorded); });
                if (!(fault + failure).isEmpty())
                    faults << QFileInfo(path).fileName() + ", " + document->formatName() + ": " + fault + failure;
                ++compared[document->dialect() == Dialect::Mlir];
            }
        }
        QVERIFY2(faults.isEmpty(), qPrintable(faults.join('\n')));
        QCOMPARE(compared, counts);
    }

    /// Files without recorded results, those of them that hold a CUSTOM, and modules that were compared with their
    /// file.
    void theOtherFilesRunAsTheirModulesDo_data() { addFileSets({9, 3, 10}, {24, 4, 36}); }
    void theOtherFilesRunAsTheirModulesDo()
    {
        FETCH_FILE_SET();
        QList<int> seen{0, 0, 0};
        std::mt19937 random(2);
        for (const QString& path : tosaFiles(ofCorpus)) {
            if (QFileInfo::exists(path.chopped(4) + "io.npz"))
                continue;
            ++seen[0];
            const QList<DocumentPtr> documents = withImports(documentAt(path));
            const program::Program file = lifted(documents.first());
            if (path.contains("every_operator")) {
                for (const DocumentPtr& document : documents) {
                    const program::Program made = lifted(document);
                    QCOMPARE(linesOf(made.problems) + obstacleLines(made).join('\n').section(" what ", 0, 0),
                             "CUSTOM: TOSA does not say");
                    QCOMPARE(program::obstaclesIn(made).size(), 1U);
                }
                ++seen[1];
                continue;
            }
            Arrays inputs;
            for (const Index argument : file.entry().arguments) {
                const program::Type& type = file.values[argument].type;
                std::vector<double> numbers(productOf(type.shape).number().value_or(0));
                std::ranges::generate(numbers, [&] { return static_cast<double>(random() % 800) / 100 - 4; });
                inputs.push_back(Array::ofReals(type.dtype, sizesOf(type.shape).value_or(program::Ints()), numbers));
            }
            const Arrays expected = resultsOf(file, inputs);
            for (const DocumentPtr& module : documents.mid(1)) {
                const Arrays results = resultsOf(lifted(module), inputs);
                QCOMPARE(results.size(), expected.size());
                for (std::size_t result = 0; result < results.size(); ++result)
                    QCOMPARE(path + differenceOf(results[result], expected[result], 0), path);
                ++seen[2];
            }
        }
        QCOMPARE(seen, counts);
    }

    /// What no recorded result shows. The expected numbers follow from the specification's pseudo-code.
    void operatorsFollowTheSpecification_data()
    {
        QTest::addColumn<QByteArray>("file");
        QTest::addColumn<QString>("inputs");
        QTest::addColumn<QString>("results");
        const auto row = [](const char* name, const QString& version, const QString& ends, const QStringList& tensors,
                            const QStringList& ops, const QString& inputs, const QString& results) {
            QTest::newRow(name) << model(version, {block("main", ends, tensors, ops)}) << inputs << results;
        };
        row("integer bilinear", "0.80", "a > b", {"a INT8 [1,2,2,1]", "b INT32 [1,3,3,1]"},
            {"RESIZE a > b" + with("Resize", "scale: [2,1,2,1], offset: [0,0], border: [0,0], mode: BILINEAR")},
            "10 20 30 -40", "40 60 80 80 20 -40 120 -20 -160");
        row("nearest", "0.80", "a > b", {"a INT8 [1,1,3,1]", "b INT8 [1,1,6,1]"},
            {"RESIZE a > b" + with("Resize", "scale: [1,1,4,2], offset: [0,-1], border: [0,1], mode: NEAREST")},
            "1 2 3", "1 1 2 2 3 3");
        row("BF16", "0.80", "a > e r c p", {"a BF16 [2]", "e BF16 [2]", "r BF16 [2]", "c BF16 [2]", "p BF16 [3]"},
            {"EXP a > e", "RECIPROCAL a > r",
             "CLAMP a > c" + with("Clamp", "min_fp: [0,0,0,0], max_fp: [205,204,204,61]"),
             "PAD a > p" + with("Pad", "padding: [1,0], pad_const_fp: [205,204,204,61]")},
            "1 -3", "2.71875 0.049804688 | 1 -0.33398438 | 0.100097656 0 | 0.100097656 1 -3");
        row("a wider accumulator", "0.80", "a w > b", {"a BF16 [1,1,2]", "w BF16 [1,2,1]", "b FP32 [1,1,1]"},
            {"MATMUL a w > b" + with("MatMul", "")}, "256 1 | 1 1", "257");
        row("zero points of a product", "0.80", "a w > b", {"a INT8 [1,1,2]", "w INT8 [1,2,1]", "b INT32 [1,1,1]"},
            {"MATMUL a w > b" + with("MatMul", "a_zp: -128, b_zp: 2")}, "127 0 | 4 -128", "-16130");
        row("repeated indices", "0.80", "a i u > b",
            {"a FP16 [1,3,1]", "i INT32 [1,2]", "u FP16 [1,2,1]", "b FP16 [1,3,1]"}, {"SCATTER a i u > b"},
            "1 2 3 | 1 1 | 5 7", "1 7 3");
        row("casts", "1.0", "a > b c", {"a FP32 [5]", "b INT8 [5]", "c FP8E4M3 [5]"}, {"CAST a > b", "CAST a > c"},
            "0.3 1.5 -2.5 300 -300", "0 2 -2 127 -128 | 0.3125 1.5 -2.5 288 -288");
        row("an integer average", "0.80", "a > b", {"a INT8 [1,2,2,1]", "b INT8 [1,2,2,1]"},
            {"AVG_POOL2D a > b"
             + with("Pool", "kernel: [1,2], stride: [1,1], pad: [0,0,1,0], input_zp: 10, output_zp: 126")},
            "11 13 9 8", "127 127 125 124");
        const QString quarter = "multiplier: [1073741824], shift: [32], scale32: true, double_round: ";
        row("double rounding", "0.80", "a > b c", {"a INT32 [4]", "b INT8 [4]", "c INT8 [4]"},
            {"RESCALE a > b" + with("Rescale", quarter + "false"), "RESCALE a > c" + with("Rescale", quarter + "true")},
            "1 -2 -1 999", "0 0 0 127 | 1 -1 0 127");
        row("unsigned results", "0.80", "a > b", {"a INT8 [3]", "b UINT8 [3]"},
            {"RESCALE a > b" + with("Rescale", "multiplier: [16384], shift: [13], output_zp: 128")}, "-100 3 100",
            "0 134 255");
        row("bits", "0.80", "a s > z r", {"a INT32 [4]", "s INT32 [1]", "z INT32 [4]", "r INT32 [4]"},
            {"CLZ a > z", "LOGICAL_RIGHT_SHIFT a s > r"}, "0 1 -1 65536 | 4", "32 31 0 15 | 0 0 268435455 4096");
        row("negation", "0.80", "a > b", {"a INT8 [2]", "b INT8 [2]"},
            {"NEGATE a > b" + with("Negate", "input1_zp: 5, output_zp: 1")}, "-128 7", "127 -1");
        row("to the end", "0.80", "a > b", {"a INT8 [-1]", "b INT8 [-1]"},
            {"SLICE a > b" + with("Slice", "start: [1], size: [-1]")}, "1 2 3", "2 3");

        for (const QString mode : {"PROPAGATE", "IGNORE"}) {
            const QString nan = "nan_mode: " + mode;
            row(qPrintable(mode), "1.0", "a k > m r i p c",
                {"a FP32 [1,2,3,1]", "k FP32 [1,1,1,1]", "m FP32 [1,2,3,1]", "r FP32 [1,2,1,1]", "i INT32 [1,2,1]",
                 "p FP32 [1,2,1,1]", "c FP32 [1,2,3,1]"},
                {"MAXIMUM a k > m" + with("Maximum", nan), "REDUCE_MIN a > r" + with("ReduceMin", "axis: 2, " + nan),
                 "ARGMAX a > i" + with("ArgMax", "axis: 2, " + nan),
                 "MAX_POOL2D a > p" + with("MaxPool2d", "kernel: [1,3], stride: [1,1], pad: [0,0,0,0], " + nan),
                 "CLAMP a > c" + with("Clamp", "min_val: [0,0,0,0], max_val: [0,0,0,64], " + nan)},
                "1 nan 3 nan nan nan | 2",
                mode == "IGNORE" ? "2 2 3 2 2 2 | 1 nan | 2 0 | 3 nan | 1 0 2 0 0 0"
                                 : "2 nan 3 nan nan nan | nan nan | 1 0 | nan nan | 1 nan 2 nan nan nan");
        }

        QStringList tensors{"a INT8 [-1,2]", "n SHAPE [1]",   "m SHAPE [1]",
                            "s SHAPE [2]",   "b INT8 [2,-1]", "all SHAPE [11]"};
        QStringList ops{"DIM a > n", "DIM a > m" + with("Dim", "axis: 1"), "CONCAT_SHAPE m n > s", "RESHAPE a s > b"};
        const QStringList arithmetic{"ADD",      "SUB",       "MUL",  "MAX",       "MIN",       "MOD",
                                     "DIV_CEIL", "DIV_FLOOR", "EXP2", "LOG2_CEIL", "LOG2_FLOOR"};
        for (const QString& op : arithmetic) {
            tensors << op + " SHAPE [1]";
            ops << op + (op.contains('2') ? "_SHAPE n > " : "_SHAPE n m > ") + op;
        }
        row("shapes of a run", "1.1", "a > b all", tensors, ops << "CONCAT_SHAPE " + arithmetic.join(' ') + " > all",
            "0 1 2 3 4 5 6 7 8 9", "0 1 2 3 4 5 6 7 8 9 | 7 3 10 5 2 1 3 2 32 3 2");
    }
    void operatorsFollowTheSpecification()
    {
        QFETCH(const QByteArray, file);
        QFETCH(const QString, inputs);
        QFETCH(const QString, results);
        const QList<DocumentPtr> documents = withImports(documentOf(file));
        QVERIFY(documents.size() > 1);
        for (const DocumentPtr& document : documents)
            QCOMPARE(computed(document, inputs), results);
    }

    void variablesPassThroughBranchesAndLoops()
    {
        const QString total = "v INT32 [] variable: true, data: [100,0,0,0]";
        const QString unset = "u INT32 [] variable: true";
        const QString one = "one INT32 [] data: [1,0,0,0]";
        // for (i = a; i > 1; --i) if (i > u) v += i;
        const DocumentPtr file = documentOf(model(
            "0.80",
            {block("main", "a > v", {"a INT32 []", "b INT32 []", total, unset, one},
                   {"CONST > one", "WHILE_LOOP a > b" + with("WhileLoop", "cond_branch: 'test', body_branch: 'body'")}),
             block("test", "i > c", {"i INT32 []", "c BOOL []"}, {"GREATER i one > c"}),
             block("body", "i > j", {"i INT32 []", "j INT32 []", "c BOOL []"},
                   {"GREATER i u > c", "COND_IF c >" + with("CondIf", "then_branch: 'add', else_branch: 'skip'"),
                    "SUB i one > j"}),
             block("add", ">", {total}, {"ADD v i > v"}), block("skip", ">", {}, {})}));
        const QList<DocumentPtr> documents = withImports(file);
        QCOMPARE(documents.size(), 3);
        for (const DocumentPtr& document : documents) {
            QCOMPARE(computed(document, "5 | 3"), "109");
            QCOMPARE(computed(document, "1 | 0"), "100");
            const program::Program made = lifted(document);
            QCOMPARE(made.values[made.entry().arguments.at(1)].name, "u");
        }
    }

    void whatCannotRunSaysWhy()
    {
        const DocumentPtr file =
            documentOf(model("1.1", {block("main", "a any > d e",
                                           {"a FP32 [2]", "any FP32 [] is_unranked: true", "b FP32 [2]", "c FP32 [2]",
                                            "d FP32 [2]", "e FP32 [] is_unranked: true", "k FP4E2M1 [2] data: [1]"},
                                           {"CUSTOM a > b" + with("Custom", "operator_name: 'gelu'"),
                                            "ROW_GATHER b > c", "ABS c > d", "ABS any > e", "CONST > k"})}));
        const program::Program made = lifted(file);
        QCOMPARE(obstacleLines(made).join('\n'),
                 "CUSTOM: TOSA does not say what \"gelu\" computes\n"
                 "ROW_GATHER: irscope does not know what this operator of the 1.1 draft computes\n"
                 "ABS: the input \"any\" has no rank, so its shape must be given\n"
                 "CONST: irscope does not know how constants of FP4E2M1 are packed");
        QCOMPARE(made.values[made.entry().results.at(0)].type.text(), "float32[2]");
    }

    void faultsAreNamed()
    {
        const auto file = [](const QString& op) {
            return documentOf(model("0.80", {block("main", "a > b", {"a INT8 [2]", "b INT8 [3]"}, {op})}));
        };
        const program::Program made = lifted(file("ABS a > b"));
        QCOMPARE(linesOf(made.problems), problemLines(file("ABS a > b")));
        VERIFY_CONTAINS(obstacleLines(made).join('\n'), "ABS: the result should be tensor<2xi8>");
        VERIFY_CONTAINS(failureOf([&] { lifted(file("ABS x > b")); }), "uses the undefined name");
        VERIFY_CONTAINS(failureOf([&] { lifted(file("ABS a > b"), {{{"x", {1}}}}); }), "no input named \"x\"");
        VERIFY_CONTAINS(failureOf([&] { lifted(file("ABS a > b"), {{}, {{"n", 1}}}); }), "no size named \"n\"");
    }

    void anotherBatchSizeCarriesThrough()
    {
        const DocumentPtr file = documentOf(
            model("0.80", {block("main", "a w k > b", {"a FP32 [1,2]", "w FP32 [1,2]", "k FP32 [1]", "b FP32 [1,1]"},
                                 {"FULLY_CONNECTED a w k > b" + with("FullyConnected", "")})}));
        const program::ShapeOverrides three{{{"a", {3, 2}}}};
        QCOMPARE(computed(file, "1 2 3 4 5 6 | 10 1 | 0.5", three), "12.5 34.5 56.5");
        const program::Program made = lifted(file, three);
        program::Dim macs;
        for (const program::Operation& operation : made.operations)
            macs = macs + made.macsOf(operation);
        QCOMPARE(macs.text(), "6");
        VERIFY_CONTAINS(linesOf(lifted(file, {{{"a", {3, 5}}}}).problems),
                        "error: FULLY_CONNECTED \"b\": the product sums");
    }

    void sharedBlocksCannotExplode()
    {
        const DocumentPtr file = exponentiallySharedBlocks();
        VERIFY_CONTAINS(failureOf([&] { lifted(file); }), "the program is too large");
    }

    void damagedBuffersFailCleanly()
    {
        std::mt19937 random(13);
        int sound = 0;
        for (const char* name : {"every_operator_0.90.tosa", "every_operator_1.0.tosa", "control_flow_0.80.tosa"}) {
            for (int round = 0; round < 60; ++round) {
                QByteArray bytes = tosaFixture(name);
                bytes[random() % (bytes.size() / 4) * 4] = static_cast<char>(random() % 16);
                const QString failure = failureOf([&] { lifted(documentOf(bytes)); });
                QVERIFY2(!failure.contains("not sound"), qPrintable(failure));
                sound += failure.isEmpty();
            }
        }
        QVERIFY(sound > 20 && sound < 170);
    }
};

IRSCOPE_SUITE(TestTosaRun)
#include "tst_tosa_run.moc"
