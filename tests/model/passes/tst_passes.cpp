#include "model/passes/constants.h"
#include "model/passes/passes.h"
#include "model/program/expressions.h"
#include "model/program/ops/creation.h"
#include "model/program/ops/indexing.h"
#include "model/program/ops/linear.h"
#include "model/program/ops/normalization.h"
#include "tests/support/programs.h"
#include "tests/support/suite.h"

#include <random>

namespace irscope::passes {

using namespace irscope::program;
using namespace irscope::test;

class PassesTest : public QObject {
    Q_OBJECT

    std::mt19937 m_random{1};
    Progress m_progress;

    Array randomArray(const Ints& shape, DType dtype = DType::Float32)
    {
        Ints numbers(Array(dtype, shape).size());
        std::ranges::generate(numbers, [&] { return static_cast<std::int64_t>(m_random() % 7) - 3; });
        return Array::ofIntegers(dtype, shape, numbers);
    }

    Expr weight(Builder& builder, const Ints& shape, DType dtype = DType::Float32)
    {
        return builder.add(Constant{std::make_shared<const Tensor>(randomArray(shape, dtype).toTensor())});
    }

    /// Of NHWC data with an HWIO kernel.
    Expr convolved(Expr x)
    {
        const Expr kernel = transpose(weight(x.builder(), {3, 3, *x.extent(3).number(), 3}), {3, 2, 0, 1});
        return moveAxis(x.builder().add(Conv{Window(2, {1, 1, 1, 1})}, {moveAxis(x, 3, 1), kernel}), 1, 3);
    }

    Expr afterAnyOperator(Expr x, Expr earlier)
    {
        Builder& builder = x.builder();
        const std::int64_t axis = static_cast<std::int64_t>(m_random() % 4);
        const std::int64_t length = *x.extent(axis).number();
        const Expr vector = weight(builder, {length});
        switch (m_random() % 12) {
        case 0:
            return x + alongAxis(vector, x, axis, "");
        case 1:
            return x.shape() == earlier.shape() ? earlier - x : unary(Unary::Relu, x);
        case 2:
            return concat({x, -x}, axis);
        case 3:
            return slice(padAxis(x, axis, 2, 1, 5), axis, {1, length});
        case 4:
            return builder.add(Softmax{axis - 4}, {x});
        case 5:
            return x * mean(x, {1, 2}, true);
        case 6:
            return builder.add(BatchNorm{axis, 1}, {x, vector, vector, vector, vector * vector});
        case 7:
            return builder.add(Normalize{{1, 3}, 1}, {x});
        case 8:
            return builder.add(Scan{Combiner::Max, axis}, {x});
        case 9:
            return take(x, sizes(builder, {length - 1, 0}), axis);
        case 10:
            return take(weight(builder, {2}), cast(less(x, like(x, 0.25)), DType::Int64), 0);
        default:
            return x + weight(builder, *sizesOf(x.shape()));
        }
    }

    static Program programOf(const Type& input, const std::function<Exprs(Expr)>& body)
    {
        Builder builder;
        const Index main = builder.addFunction("main", kNone);
        std::vector<Index> results;
        for (const Expr& result : body(builder.addArgument(input, "x")))
            results.push_back(result.value());
        builder.setResults(main, results);
        return std::move(builder).finish();
    }

    static QStringList operatorsOf(const Program& made)
    {
        QStringList names;
        for (const Index operation : made.operationsIn(made.entry()))
            names << made.operations[operation].op->name();
        return names;
    }

    QString differenceBetween(const Program& before, const Program& after, const Array& input)
    {
        QString differences = verify(after);
        const Arrays expected = run(before, {input}, m_progress);
        const Arrays actual = run(after, {input}, m_progress);
        for (std::size_t result = 0; result < expected.size(); ++result)
            differences += differenceOf(actual.at(result), expected[result], 1e-5);
        return differences;
    }

private Q_SLOTS:
    void channelsLastNetworksKeepTransposesAtTheirBordersOnly()
    {
        for (int trial = 0; trial < 60; ++trial) {
            const Array input = randomArray({2, 4, 5, 3});
            const Program before = programOf(input.type(), [&](Expr x) {
                for (int layer = 0; layer < 2; ++layer) {
                    const Expr earlier = x;
                    x = afterAnyOperator(afterAnyOperator(convolved(x), earlier), earlier);
                }
                return Exprs{x};
            });
            const Program after = simplified(before, m_progress);
            QCOMPARE(differenceBetween(before, after, input), QString());
            QCOMPARE(operatorsOf(after).count("transpose"), 2);
        }
    }

    void reductionsLeaveTheOtherAxesInOrder()
    {
        const Array input = randomArray({2, 4, 5, 3});
        const Program before = programOf(input.type(), [&](Expr x) {
            x = convolved(x);
            Exprs results{sum(x, {1, 2}), sum(x, {0, 2})};
            for (std::int64_t axis = 0; axis < 4; ++axis)
                results.insert(results.end(), {sum(x, {axis}), x.builder().add(ArgReduce{axis}, {x})});
            return results;
        });
        QCOMPARE(differenceBetween(before, simplified(before, m_progress), input), QString());
    }

    void weightsAreNeitherCopiedNorWidened()
    {
        const auto stored = std::make_shared<const Tensor>(randomArray({300, 400}, DType::Int8).toTensor());
        const Program before = programOf({DType::Int8, {1}}, [&](Expr x) {
            const Expr matrix = x.builder().add(Constant{stored});
            x.builder().program().values[matrix.value()].name = "kernel";
            return Exprs{flatten(swapLastAxes(matrix)), cast(weight(x.builder(), {2, 2}, DType::Int8), DType::Int32)};
        });
        const Program after = simplified(before, m_progress);
        QCOMPARE(operatorsOf(after), (QStringList{"permuted_constant", "constant", "cast"}));
        const SsaValue& result = after.values[after.entry().results[0]];
        QCOMPARE(result.name, "kernel");
        QCOMPARE(after.operations[result.producer].op->as<PermutedConstant>()->stored, stored);
        QCOMPARE(differenceBetween(before, after, randomArray({1}, DType::Int8)), QString());
    }

    void smallArithmeticIsFoldedAndNothingGrows()
    {
        const Program before = programOf({DType::Float32, {1}}, [&](Expr x) {
            return Exprs{x + (like(x, 2) * 3 - 1), broadcast(like(x, 1), {100, 100})};
        });
        const Program after = simplified(before, m_progress);
        QCOMPARE(operatorsOf(after), (QStringList{"literal", "binary", "literal", "broadcast"}));
        QCOMPARE(differenceBetween(before, after, randomArray({1})), QString());
    }

    void aConstantConditionLeavesItsBranch()
    {
        for (const bool holds : {false, true}) {
            const Program before = programOf({DType::Float32, {3}}, [&](Expr x) {
                Builder& builder = x.builder();
                const Index outer = builder.region();
                const Expr condition = less(like(x, 0), like(x, holds));
                const Index first = builder.addRegion(kNone);
                builder.setResults(first, {concat({x, x}, 0).value()});
                const Index second = builder.addRegion(kNone);
                builder.setResults(second, {(-x).value()});
                builder.setRegion(outer);
                return builder.addIf(condition, first, second);
            });
            const Program after = simplified(before, m_progress);
            QCOMPARE(operatorsOf(after), (QStringList{holds ? "concat" : "unary", "assume"}));
            QCOMPARE(differenceBetween(before, after, randomArray({3})), QString());
        }
    }

    void whatGivesASizeItsValueIsNoDeadCode()
    {
        const Program before = programOf({DType::Float32, {6}}, [&](Expr x) {
            unary(Unary::Exp, x);
            return Exprs{iota(x.builder(), x.builder().add(NonZero(), {x}).extent(0))};
        });
        const Program after = simplified(before, m_progress);
        QCOMPARE(operatorsOf(after), (QStringList{"nonzero", "iota"}));
        QCOMPARE(differenceBetween(before, after, randomArray({6})), QString());
    }
};

IRSCOPE_SUITE(PassesTest)

} // namespace irscope::passes

#include "tst_passes.moc"
