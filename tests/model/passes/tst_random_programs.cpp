#include "model/catalog/routes.h"
#include "model/passes/passes.h"
#include "tests/model/passes/random_relay.h"
#include "tests/support/programs.h"
#include "tests/support/suite.h"

using namespace irscope;
using namespace irscope::test;

/// Each pass, and each export when it is read back, computes what a random network does.
class RandomProgramsTest : public QObject {
    Q_OBJECT

    using Rewrite = std::function<program::Program(const DocumentPtr&)>;

    static constexpr unsigned kNetworks = 100;
    static constexpr int kOperators = 12;

    static Rewrite byPass(void (*pass)(program::Program&, Progress&))
    {
        return [pass](const DocumentPtr& document) {
            Progress progress;
            program::Program made = lifted(document);
            pass(made, progress);
            return made;
        };
    }

    static Rewrite byExport(const QString& id, const ConversionSettings& settings = {})
    {
        return [=](const DocumentPtr& document) {
            Progress progress;
            const ConversionResult result =
                convert(*findConversion(id), document, settings, builtInOperators(), progress);
            return lifted(documentOf(writtenBytes(result.outputs.at(0).document)));
        };
    }

    static QMap<QString, Rewrite> rewrites()
    {
        return {{"sinking transposes", byPass(passes::sinkTransposes)},
                {"folding constants", byPass(passes::foldConstants)},
                {"removing dead code", byPass([](program::Program& made, Progress&) { passes::removeDeadCode(made); })},
                {"all passes",
                 byPass([](program::Program& made, Progress& progress) { made = passes::simplified(made, progress); })},
                {"ONNX", byExport("onnx")},
                {"TVM 0.19", byExport("upgrade", {{"to", "0.19"}})},
                {"TVM 0.26", byExport("upgrade", {{"to", "0.26"}})}};
    }

    static program::Array inputFor(const program::Program& made, unsigned seed)
    {
        std::mt19937 random(seed);
        const program::Type& type = made.values[made.entry().arguments.at(0)].type;
        std::vector<double> numbers(*productOf(type.shape).number());
        std::ranges::generate(numbers, [&] { return static_cast<double>(random() % 200) / 100 - 1; });
        return program::Array::ofReals(type.dtype, *sizesOf(type.shape), numbers);
    }

    static QString faultOf(const Rewrite& rewrite, const QString& text, unsigned seed)
    {
        Progress progress;
        const DocumentPtr document = documentOf(text.toUtf8());
        const program::Program source = lifted(document);
        const program::Program result = rewrite(document);
        const program::Array input = inputFor(source, seed);
        const program::Arrays expected = program::run(source, {input}, progress);
        const program::Arrays actual = program::run(result, {input}, progress);
        return linesOf(source.problems) + program::verify(result) + differenceOf(actual.at(0), expected.at(0), 1e-4)
               + differenceOf(actual.at(1), expected.at(1), 1e-4);
    }

private Q_SLOTS:
    void theResultsStay_data()
    {
        QTest::addColumn<QString>("name");
        for (const QString& name : rewrites().keys())
            QTest::newRow(qPrintable(name)) << name;
    }

    void theResultsStay()
    {
        QFETCH(const QString, name);
        const Rewrite rewrite = rewrites().value(name);
        const unsigned networks = kNetworks * std::max(1, qEnvironmentVariableIntValue("IRSCOPE_TRIALS"));
        for (unsigned seed = 0; seed < networks; ++seed) {
            const QString text = RandomRelay(seed, kOperators).text();
            QString fault;
            fault += failureOf([&] { fault = faultOf(rewrite, text, seed); });
            QVERIFY2(fault.isEmpty(), qPrintable(QString("seed %1: ").arg(seed) + fault + '\n' + text));
        }
    }
};

IRSCOPE_SUITE(RandomProgramsTest)
#include "tst_random_programs.moc"
