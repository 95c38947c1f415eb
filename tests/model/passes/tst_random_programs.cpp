#include "model/catalog/routes.h"
#include "model/passes/passes.h"
#include "tests/model/marvell/marvell_files.h"
#include "tests/model/passes/random_relay.h"
#include "tests/model/passes/random_tosa.h"
#include "tests/model/tbe/launched_model.h"
#include "tests/support/suite.h"

using namespace irscope;
using namespace irscope::test;

/// Each pass, and each export when it is read back, computes what a random network does. The Marvell export is the
/// way through the passes for an accelerator: choosing layouts, matching layers, forming regions and joining them.
class RandomProgramsTest : public QObject {
    Q_OBJECT

    using Rewrite = std::function<program::Program(const DocumentPtr&)>;
    /// Gives how many tensors it compared. Throws Failure for one that differs.
    using Check = std::function<int(const DocumentPtr&)>;

    static constexpr int kNetworks = 30;
    static constexpr int kSteps = 10;

    static program::Array inputFor(const program::Program& made)
    {
        const program::Type& type = made.values[made.entry().arguments.at(0)].type;
        std::vector<double> numbers(*productOf(type.shape).number());
        for (std::size_t at = 0; at < numbers.size(); ++at)
            numbers[at] = std::sin(static_cast<double>(at * at + 1)) * (type.dtype.isFloat() ? 1 : 127);
        return program::Array::ofReals(type.dtype, *sizesOf(type.shape), numbers);
    }

    static Check sameResults(const Rewrite& rewrite)
    {
        return [rewrite](const DocumentPtr& document) {
            Progress progress;
            const program::Program source = lifted(document);
            const program::Program result = rewrite(document);
            const program::Arrays expected = program::run(source, {inputFor(source)}, progress);
            const program::Arrays actual = program::run(result, {inputFor(source)}, progress);
            const QString fault = linesOf(source.problems) + program::verify(result)
                                  + differenceOf(actual.at(0), expected.at(0), 1e-4)
                                  + differenceOf(actual.at(1), expected.at(1), 1e-4);
            if (!fault.isEmpty())
                throw Failure(fault);
            return 2;
        };
    }

    static Check ofPass(void (*pass)(program::Program&, Progress&))
    {
        return sameResults([pass](const DocumentPtr& document) {
            Progress progress;
            program::Program made = lifted(document);
            pass(made, progress);
            return made;
        });
    }

    static DocumentPtr readBack(const DocumentPtr& document, const QString& id, const ConversionSettings& settings)
    {
        return documentOf(writtenBytes(convertedTo(id, document, settings).outputs.at(0).document));
    }

    static Check ofExport(const QString& id, const ConversionSettings& settings = {})
    {
        return sameResults([=](const DocumentPtr& document) { return lifted(readBack(document, id, settings)); });
    }

    /// Another dialect spells the same layers otherwise.
    static Check ofMarvellAfter(const QString& id, const ConversionSettings& settings = {})
    {
        return sameResults(
            [=](const DocumentPtr& document) { return MarvellFiles(readBack(document, id, settings)).joined(); });
    }

    static QMap<QString, Check> checks()
    {
        return {{"sinking transposes", ofPass(passes::sinkTransposes)},
                {"folding constants", ofPass(passes::foldConstants)},
                {"removing dead code", ofPass([](program::Program& made, Progress&) { passes::removeDeadCode(made); })},
                {"those three",
                 ofPass([](program::Program& made, Progress& progress) { made = passes::simplified(made, progress); })},
                {"ONNX", ofExport("onnx")},
                {"TVM 0.19", ofExport("upgrade", {{"to", "0.19"}})},
                {"TVM 0.26", ofExport("upgrade", {{"to", "0.26"}})},
                {"MLIR 19", ofExport("mlir", {{"mlir-version", "19"}})},
                {"MLIR 22", ofExport("mlir", {{"mlir-version", "22"}})},
                {"Marvell", sameResults([](const DocumentPtr& document) { return MarvellFiles(document).joined(); })},
                {"ONNX, then Marvell", ofMarvellAfter("onnx")},
                {"TVM 0.26, then Marvell", ofMarvellAfter("upgrade", {{"to", "0.26"}})},
                {"TBE", [](const DocumentPtr& document) { return tbe_kernels::resultsComparedIn(document); }}};
    }

    /// The part of a refusal that leaves a network out, and how many of a hundred must remain.
    static std::pair<QString, int> allowanceFor(const QString& name)
    {
        if (name.endsWith("Marvell"))
            return {"there is no region to export", 40};
        return name == "TBE" ? std::pair<QString, int>{"no node has a kernel", 90} : std::pair<QString, int>{{}, 100};
    }

private Q_SLOTS:
    void theResultsStay_data()
    {
        QTest::addColumn<bool>("isTosa");
        QTest::addColumn<QString>("name");
        for (const QString& name : checks().keys()) {
            if (!name.startsWith("MLIR"))
                QTest::addRow("Relay, %s", qPrintable(name)) << false << name;
            if (!name.startsWith("TVM"))
                QTest::addRow("TOSA, %s", qPrintable(name)) << true << name;
        }
    }

    void theResultsStay()
    {
        QFETCH(const bool, isTosa);
        QFETCH(const QString, name);
        const Check check = checks().value(name);
        const auto [refusal, share] = allowanceFor(name);
        const int networks = kNetworks * std::max(1, qEnvironmentVariableIntValue("IRSCOPE_TRIALS"));
        // Neither accelerator takes quantized layers.
        const bool isQuantizable = refusal.isEmpty();
        int compared = 0;
        int tensors = 0;
        for (int seed = 0; seed < networks; ++seed) {
            const QString text =
                isTosa ? RandomTosa(seed, kSteps, isQuantizable && seed % 2).text() : RandomRelay(seed, kSteps).text();
            const QString fault = failureOf([&] {
                tensors += check(documentOf(text.toUtf8()));
                ++compared;
            });
            QVERIFY2(fault.isEmpty() || (!refusal.isEmpty() && fault.contains(refusal)),
                     qPrintable(QString("seed %1: ").arg(seed) + fault + '\n' + text));
        }
        QVERIFY2(compared * 100 >= networks * share && tensors >= 2 * compared,
                 qPrintable(QString("%1 tensors of %2 networks were compared").arg(tensors).arg(compared)));
    }
};

IRSCOPE_SUITE(RandomProgramsTest)
#include "tst_random_programs.moc"
