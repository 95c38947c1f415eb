#include "tests/model/tvm/json/ir_support.h"
#include "tests/model/tvm/json/made_programs.h"
#include "tests/support/programs.h"
#include "tests/support/suite.h"

using namespace irscope;
using namespace irscope::test;

class RelayLiftingTest : public QObject {
    Q_OBJECT

    static int typedVariable(Program& file, const QByteArray& name, const QByteArray& dtype, const QList<int>& shape)
    {
        QList<int> extents;
        for (const int extent : shape)
            extents << file.add("IntImm", {{"value", extent}});
        const QByteArray list = QByteArray::number(file.list(extents));
        const int type =
            file.raw("relay.TensorType", "\"attrs\":{\"dtype\":\"" + dtype + "\",\"shape\":\"" + list + "\"}");
        return file.add("relay.Var",
                        {{"vid", file.add("relay.Id", {{"name_hint", file.string(name)}})}, {"type_annotation", type}});
    }

    static QString resultTypes(const program::Program& made)
    {
        QStringList types;
        for (const Index result : made.entry().results)
            types << made.values[result].type.text();
        return types.join(' ');
    }

    static program::Array scalarOf(DType dtype, std::int64_t number)
    {
        return program::Array::ofIntegers(dtype, {}, {&number, 1});
    }

private Q_SLOTS:
    void anUnknownOperatorStopsOnlyWhatFollowsIt()
    {
        Program file;
        const int x = typedVariable(file, "x", "float32", {2});
        const int after = file.call("exp", {file.call("vendor.magic", {x})});
        const int both = file.add("relay.Tuple",
                                  {{"fields", file.list({file.call("vendor.other", {after}), file.call("exp", {x})})}});
        const program::Program made = lifted(documentOf(file.bytes(file.function({x}, both))));
        QCOMPARE(resultTypes(made), "? float32[2]");
        VERIFY_CONTAINS(linesOf(made.problems), "type inference stops here, at vendor.magic: irscope does not know");
        QCOMPARE(std::ranges::count(made.problems, Severity::Note, &Diagnostic::severity), 2);
        QCOMPARE(program::obstaclesIn(made).size(), 2U);
    }

    void storedTypesCarryOnPastAForksOperatorInAnOldFile()
    {
        const program::Program made =
            lifted(documentOf(edited(irFixture("small_cnn_0.9"), "\"nn.relu\"", "\"vendor.relu\"")));
        QCOMPARE(linesOf(made.problems), "");
        QCOMPARE(resultTypes(made), resultTypes(lifted(documentOf(irFixture("small_cnn_0.9")))));
        QVERIFY(!program::obstaclesIn(made).empty());
    }

    void attributesThatNoReleaseHasAreNotGuessedAt()
    {
        const QByteArray bytes = fileBytes(fixturePath("relay/run/take_wrap.json"));
        const program::Program made = lifted(documentOf(edited(bytes, "relay.attrs.TakeAttrs", "vendor.TakeAttrs")));
        VERIFY_CONTAINS(linesOf(made.problems), "take: its attributes are a fork's");
    }

    void aWeightWithoutATypeGetsTheOneThatItsLayerImplies()
    {
        Program file;
        const int x = typedVariable(file, "x", "float32", {2, 5});
        const int weight = file.variable("w");
        const QByteArray units = QByteArray::number(file.add("IntImm", {{"value", 3}}));
        const int attributes =
            file.raw("relay.attrs.DenseAttrs", "\"attrs\":{\"out_dtype\":\"\",\"units\":\"" + units + "\"}");
        const int dense =
            file.add("relay.Call",
                     {{"op", file.leaf("Op", "nn.dense")}, {"args", file.list({x, weight})}, {"attrs", attributes}});
        const program::Program made = lifted(documentOf(file.bytes(file.function({x, weight}, dense))));
        QCOMPARE(made.values[made.entry().arguments[1]].type.text(), "float32[3,5]");
        QCOMPARE(made.macsOf(made.operations.back()).text(), "30");
    }

    void aNewBatchSizeReachesIntoFusedFunctions()
    {
        const DocumentPtr fused = openWithCompanions(fixturePath("relay/run/fused_cnn.json"));
        const program::Program own = lifted(fused);
        const program::SsaValue& input = own.values[own.entry().arguments.front()];
        program::Ints shape = program::sizesOf(input.type.shape).value_or(program::Ints{0});
        shape.front() = 7;
        const program::Program batched = lifted(fused, {{{input.name, shape}}});
        QCOMPARE(linesOf(batched.problems), "");
        VERIFY_CONTAINS(resultTypes(batched), "[7,");
        VERIFY_CONTAINS(failureOf([&] {
                            lifted(fused, {{{"typo", shape}}});
                        }),
                        "no input named typo; it has " + input.name);
        VERIFY_CONTAINS(failureOf([&] { lifted(fused, {.dims = {{"n", 1}}}); }), "no symbolic size named n");
    }

    void nothingRecursesToTheDepthOfTheGraph()
    {
        constexpr int kDepth = 10'000;
        Program file;
        const int flag = typedVariable(file, "flag", "bool", {});
        const int x = typedVariable(file, "x", "int32", {});
        int ladder = x;
        int chain = x;
        for (int level = 0; level < kDepth; ++level) {
            ladder = file.add("relay.If",
                              {{"cond", flag}, {"true_branch", x}, {"false_branch", file.call("add", {ladder, x})}});
            const int parameter = file.variable("p");
            chain = file.call(file.function({parameter}, file.call("add", {parameter, chain})), {x});
        }
        const program::Program made =
            lifted(documentOf(file.bytes(file.function({flag, x}, file.call("add", {ladder, chain})))));
        Progress progress;
        const program::Arrays results =
            program::run(made, {scalarOf(DType::Bool, 0), scalarOf(DType::Int32, 1)}, progress);
        QCOMPARE(results.front().realAt(0), 2.0 * (kDepth + 1));
    }

    void aFunctionMeansTheSameAtEachCall()
    {
        Program file;
        const int x = typedVariable(file, "x", "int32", {});
        const int parameter = file.variable("p");
        const int square = file.function({parameter}, file.call("multiply", {parameter, parameter}));
        const program::Program made =
            lifted(documentOf(file.bytes(file.function({x}, file.call(square, {file.call(square, {x})})))));
        Progress progress;
        QCOMPARE(program::run(made, {scalarOf(DType::Int32, 3)}, progress).front().textAt(0), "81");
    }

    void damageNeverCrashesLiftingOrRunning()
    {
        QRandomGenerator random(5);
        int refused = 0;
        int lifts = 0;
        for (const QString& path : filesBelow(fixturePath("relay/run"), "*.io.npz")) {
            const QByteArray bytes = fileBytes(path.chopped(7) + ".json");
            for (int trial = 0; trial < 15; ++trial, ++lifts) {
                const QString failure = failureOf(
                    [&] { differenceFromRecorded(lifted(documentOf(withOneFault(bytes, random))), path, 0); });
                QVERIFY2(!failure.contains("not sound"), qPrintable(path + ": " + failure));
                refused += !failure.isEmpty();
            }
        }
        QCOMPARE(lifts, 20 * 15);
        QVERIFY(refused > 0 && refused < lifts);
    }
};

IRSCOPE_SUITE(RelayLiftingTest)
#include "tst_relay_lifting.moc"
