#include "model/passes/constant_values.h"
#include "model/program/expressions.h"
#include "model/program/memory_limit.h"
#include "model/program/ops/indexing.h"
#include "model/program/ops/pooling.h"
#include "model/program/ops/sampling.h"
#include "tests/model/verify/verify_support.h"

#include <future>

namespace irscope::program {

using namespace irscope::test;
using namespace irscope::test::running;

class MemoryLimitTest : public QObject {
    Q_OBJECT

    template <typename Core>
    static QString failureWithin(double bytes, Core core, const Array& operand)
    {
        const MemoryLimit limit(bytes);
        SymbolValues none;
        Progress progress;
        return failureOf([&] { evaluate(CoreOperator(std::move(core)), Arrays{operand}, none, progress); });
    }

private Q_SLOTS:
    void countsWhatIsHeldAtOnce()
    {
        Array kept;
        {
            const MemoryLimit limit(10'000);
            kept = Array(DType::Float32, {1500});
            QCOMPARE(failureOf([] { Array(DType::Int8, {500}); }), "");
            QCOMPARE(failureOf([] { Array(DType::Int8, {600}); }),
                     "the run would need 10.8 kB of memory, and there are 10.0 kB");
            std::async(std::launch::async, [&] { kept = {}; }).get();
            kept = Array(DType::Float32, {2500});
        }
        QCOMPARE(Array(DType::Float32, {5000}).size(), 5000);
    }

    void refusesSizesThatDependOnTheData_data()
    {
        QTest::addColumn<QString>("body");
        QTest::newRow("broadcast") << "dyn.broadcast_to(1f, %n, dtype=\"float32\")";
        QTest::newRow("tile") << "dyn.tile(%n, %n)";
        QTest::newRow("full") << "dyn.full(1f, %n, dtype=\"float32\")";
        QTest::newRow("one-hot") << "dyn.one_hot(%n, 1f, 0f, squeeze(%n), dtype=\"float32\")";
    }

    void refusesSizesThatDependOnTheData()
    {
        QFETCH(const QString, body);
        const SnapshotPtr model = snapshotOf(
            documentOf(("#[version = \"0.0.5\"]\ndef @main(%n: Tensor[(1), int64]) {\n" + body + "\n}\n").toUtf8()));
        const auto optionsFor = [](double size) {
            return RunOptions{.inputs = {{"n", vectorOf({size}, DType::Int64)}}, .memoryLimit = 1e6};
        };
        QCOMPARE(ran(model, optionsFor(1000)).outputs.at(0).array.size(), 1000);
        const QString refusal = "MB of memory, and there are 1.0 MB";
        VERIFY_CONTAINS(failureOf([&] { ran(model, optionsFor(1e7)); }), refusal);
        VERIFY_CONTAINS(verified(model, model, {optionsFor(1e7)}).text, refusal);
        VERIFY_CONTAINS(verified(model, {{"output_0", vectorOf({1})}}, {optionsFor(1e7)}).text, refusal);
    }

    /// Each result would fit, and the table behind it does not.
    void countsAKernelsTables()
    {
        const Array row = filledWith(1, {1, 1, 2000});
        QCOMPARE(failureWithin(1e6, Pool{.kernel = {2}, .window = Window(1)}, row), "");
        VERIFY_CONTAINS(failureWithin(1e6, Pool{.kernel = {1000}, .window = Window(1)}, row), "of memory");
        QCOMPARE(failureWithin(1e6, Resize{.sizes = {1000}}, row), "");
        VERIFY_CONTAINS(failureWithin(1e6, Resize{.sizes = {100'000}}, row), "of memory");
    }

    void countsCoordinatesAsTheyAreFound()
    {
        QCOMPARE(failureWithin(1e5, NonZero(), filledWith(0, {100, 100})), "");
        VERIFY_CONTAINS(failureWithin(1e5, NonZero(), filledWith(1, {100, 100})), "of memory");
    }

    void foldingAnswersToTheSystem()
    {
        Builder builder;
        const Index main = builder.addFunction("main", kNone);
        const Index huge = broadcast(scalar(builder, DType::Float32, 1), {1'000'000, 100'000'000}).value();
        builder.setResults(main, {huge});
        const Program made = std::move(builder).finish();
        Progress progress;
        VERIFY_CONTAINS(failureOf([&] { passes::ConstantValues(made, {}, progress).elementsOf(huge); }),
                        "a constant cannot be computed: a tensor would need 400.0 TB of memory");
    }
};

IRSCOPE_SUITE(MemoryLimitTest)

} // namespace irscope::program

#include "tst_memory_limit.moc"
