#include "model/program/expressions.h"
#include "model/program/ops/linear.h"
#include "tests/support/programs.h"
#include "tests/support/suite.h"

#include <QFloat16>

#include <bit>
#include <random>

namespace irscope::program {

using namespace irscope::test;

class ProgramTest : public QObject {
    Q_OBJECT

    static Array smallIntegers(DType dtype, const Ints& shape, std::mt19937& random)
    {
        Ints numbers(Array(dtype, shape).size());
        std::ranges::generate(numbers, [&] { return static_cast<std::int64_t>(random() % 9) - 4; });
        return Array::ofIntegers(dtype, shape, numbers);
    }

    static Arrays resultsOf(const Arrays& inputs, const std::function<Exprs(const Exprs&)>& body)
    {
        Builder builder;
        const Index main = builder.addFunction("main", kNone);
        Exprs arguments;
        for (const Array& input : inputs)
            arguments.push_back(builder.addArgument(input.type()));
        std::vector<Index> results;
        for (const Expr& result : body(arguments))
            results.push_back(result.value());
        builder.setResults(main, results);
        Progress progress;
        return run(std::move(builder).finish(), inputs, progress);
    }

private Q_SLOTS:
    void halfFloatsAreQts()
    {
        const DType half = DType::Float16;
        for (std::uint32_t bits = 0; bits < 0x10000; ++bits) {
            const float expected = std::bit_cast<qfloat16>(static_cast<quint16>(bits));
            QVERIFY(std::isnan(expected) ? std::isnan(half.realOf(bits)) : half.realOf(bits) == expected);
            QVERIFY(std::isnan(expected) || half.bitsOf(expected) == bits);
        }
    }

    void floatsRoundToEven()
    {
        QCOMPARE(DType(DType::Float16).rounded(2049), 2048.0);
        QCOMPARE(DType(DType::Float16).rounded(2051), 2052.0);
        QCOMPARE(DType(DType::Float16).rounded(65519), 65504.0);
        QCOMPARE(DType(DType::Float16).rounded(-65520), -qInf());
        QCOMPARE(DType(DType::Float16).bitsOf(0x1p-25), 0U);
        QCOMPARE(DType(DType::BFloat16).rounded(257), 256.0);
        QCOMPARE(DType::parse(u"e4m3_float8").largest(), 448.0);
        QVERIFY(std::isnan(DType(DType::Float8E4M3Fn).rounded(480)));
        QCOMPARE(DType(DType::Float8E5M2).largest(), 57344.0);
        QCOMPARE(DType(DType::Int48).minimum(), -(std::int64_t{1} << 47));
        QVERIFY(!DType::parse(u"float32x4").isKnown() && !DType::parse(u"").isKnown());
    }

    void extentsSimplify()
    {
        const Dim n = Dim::symbol("n");
        QCOMPARE(((n + 1) * (n - 1)).text(), "n * n - 1");
        QCOMPARE(floorDiv(n * 12 + 8, 4).text(), "3 * n + 2");
        QCOMPARE(floorDiv((n + 1) * 6, n + 1).text(), "6");
        QCOMPARE(WindowAxis({2, 1, 1, 1}).outputExtent(n, 3).text(), "floordiv(n + 1, 2)");
        QCOMPARE(maxOf(n, 0).text(), "n");
        QCOMPARE((n * Dim::anonymous(0)).text(), "?");
        QVERIFY(mayEqual(n, 3) && !mayEqual(n, n + 1));
        QVERIFY((Dim(std::int64_t{1} << 62) * 2).isUnknown() && floorDiv(n, 0).isUnknown());
    }

    void formulasHaveTheValuesOfTheirNumbers()
    {
        std::mt19937 random(1);
        int compared = 0;
        for (int trial = 0; trial < 400; ++trial) {
            const SymbolValues values{{"a", random() % 20}, {"b", random() % 20}};
            std::vector<std::pair<Dim, double>> made{{Dim::symbol("a"), values["a"]}, {Dim::symbol("b"), values["b"]}};
            for (const int number : {-3, 2, 4})
                made.emplace_back(number, number);
            for (int step = 0; step < 6; ++step) {
                const auto [left, x] = made[random() % made.size()];
                const auto [right, y] = made[random() % made.size()];
                const std::pair<Dim, double> choices[]{{left + right, x + y},
                                                       {left - right, x - y},
                                                       {left * right, x * y},
                                                       {minOf(left, right), std::min(x, y)},
                                                       {maxOf(left, right), std::max(x, y)},
                                                       {floorDiv(left, right), std::floor(x / y)}};
                const auto& [formula, number] = made.emplace_back(choices[random() % (y == 0 ? 5 : 6)]);
                QVERIFY2(formula.evaluated(values) == static_cast<std::int64_t>(number), qPrintable(formula.text()));
                compared += !formula.isStatic();
            }
        }
        QVERIFY(compared > 1000);
    }

    /// Floats go through the library, and in blocks of patches. Integers take the plain loop, which TVM's results test.
    void largeProductsEqualPlainOnes()
    {
        std::mt19937 random(2);
        const Arrays inputs{smallIntegers(DType::Float32, {1, 32, 90, 90}, random),
                            smallIntegers(DType::Float32, {2, 32, 3, 3}, random),
                            smallIntegers(DType::Float32, {70, 50}, random),
                            smallIntegers(DType::Float32, {50, 50}, random)};
        const Arrays results = resultsOf(inputs, [](const Exprs& x) {
            Exprs both;
            for (const DType dtype : {DType::Float32, DType::Int32}) {
                both.push_back(
                    x[0].builder().add(Conv{Window(2, {1, 1, 1, 1})}, {cast(x[0], dtype), cast(x[1], dtype)}));
                for (const bool isTransposed : {false, true})
                    both.push_back(matmul(cast(x[2], dtype), cast(x[3], dtype), isTransposed));
            }
            return both;
        });
        for (std::size_t result = 0; result < 3; ++result)
            QCOMPARE(differenceOf(results[result].cast(DType::Int32), results[result + 3], 0), "");
        // The last block's last element, by the definition.
        double corner = 0;
        for (std::int64_t channel = 0; channel < 32; ++channel) {
            for (const int at : {0, 1, 3, 4})
                corner += inputs[0].realAt(channel * 8100 + (88 + at / 3) * 90 + 88 + at % 3)
                          * inputs[1].realAt(288 + channel * 9 + at);
        }
        QCOMPARE(results[0].realAt(results[0].size() - 1), corner);
    }

    void aLoopRunsUntilItsConditionFails()
    {
        const Arrays results = resultsOf({Array::ofIntegers(DType::Int32, {}, Ints{10})}, [](const Exprs& x) {
            Builder& builder = x[0].builder();
            const Index main = builder.region();
            const Exprs initial{like(x[0], 0), like(x[0], 0)};
            const Index condition = builder.addRegion(kNone);
            const Expr counter = builder.addArgument(x[0].type());
            builder.addArgument(x[0].type());
            builder.setResults(condition, {less(counter, x[0]).value()});
            const Index body = builder.addRegion(kNone);
            const Expr step = builder.addArgument(x[0].type()) + 1;
            builder.setResults(body, {step.value(), (builder.addArgument(x[0].type()) + step).value()});
            builder.setRegion(main);
            return builder.addWhile(initial, condition, body);
        });
        QCOMPARE(results[1].textAt(0), "55");
    }

    void aValueThatTwoBranchesShareMovesOutOfThem()
    {
        Builder builder;
        const Index main = builder.addFunction("main", kNone);
        const Expr condition = builder.addArgument({DType::Bool, {}});
        const Expr x = builder.addArgument({DType::Int32, {}});
        const Index first = builder.addRegion(kNone);
        builder.beginNode(1, {});
        const Expr shared = x * x;
        builder.setResults(first, {shared.value()});
        const Index second = builder.addRegion(kNone);
        builder.beginNode(2, {});
        builder.setResults(second, {(-shared).value()});
        builder.setRegion(main);
        builder.setResults(main, {builder.addIf(condition, first, second).front().value()});
        Program made = std::move(builder).finish();
        QCOMPARE(verify(made), "");
        QCOMPARE(made.regions[second].operations.size(), 1U);
        Progress progress;
        const Arrays inputs{Array::ofIntegers(DType::Bool, {}, Ints{0}), Array::ofIntegers(DType::Int32, {}, Ints{3})};
        QCOMPARE(run(made, inputs, progress).front().textAt(0), "-9");

        made.regions[first].operations = {made.regions[main].operations.front()};
        made.regions[main].operations.erase(made.regions[main].operations.begin());
        VERIFY_CONTAINS(verify(made), "outside its scope");
    }

    void valuesAreFreedAfterTheirLastUse()
    {
        Builder builder;
        const Index main = builder.addFunction("main", kNone);
        Expr x = builder.addArgument({DType::Float32, {1000}});
        for (int layer = 0; layer < 50; ++layer)
            x = -x;
        builder.setResults(main, {x.value()});
        QCOMPARE(peakBytes(std::move(builder).finish()), 8000.0);
    }

    void whatOnlyARunCanTellIsCheckedThen()
    {
        Builder builder;
        const Index main = builder.addFunction("main", kNone);
        const Expr x = builder.addArgument({DType::Int32, {Dim::unknown()}}, "x");
        const Expr indices = builder.addArgument({DType::Int32, {3}}, "indices");
        builder.setResults(main, {(x + take(x, indices, 0)).value()});
        const Program made = std::move(builder).finish();
        const auto failureFor = [&](const Ints& data, const Ints& positions) {
            Progress progress;
            const auto vectorOf = [](const Ints& numbers) {
                return Array::ofIntegers(DType::Int32, {std::ssize(numbers)}, numbers);
            };
            return failureOf([&] { run(made, {vectorOf(data), vectorOf(positions)}, progress); });
        };
        QCOMPARE(failureFor({1, 2, 3}, {0, -1, 2}), "");
        QCOMPARE(failureFor({1, 2, 3}, {0, 3, 2}), "index 3 is outside an axis of length 3");
        QCOMPARE(failureFor({1, 2}, {0, 1, 1}), "the shapes [2] and [3] do not broadcast");
        QCOMPARE(failureFor({1, 2}, {0}), "the input indices is int32[1], and the model takes int32[3]");
        VERIFY_CONTAINS(failureOf([] { Array(DType::Float32, {1LL << 40, 1LL << 40}); }), "cannot be held");
    }
};

IRSCOPE_SUITE(ProgramTest)

} // namespace irscope::program

#include "tst_program.moc"
