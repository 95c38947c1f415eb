#include "model/passes/passes.h"
#include "model/passes/regions.h"
#include "model/program/expressions.h"
#include "model/program/ops/creation.h"
#include "model/program/ops/linear.h"
#include "tests/support/suite.h"

#include <functional>

namespace irscope::passes {

using namespace irscope::program;

class RegionsTest : public QObject {
    Q_OBJECT

    /// An accelerator that takes every layer, and fuses nothing but a ReLU.
    struct PlainTarget : LayerTarget {
        bool isBorder(Index /*value*/) const override { return true; }
        QString refusal(const FusedLayer& /*layer*/) const override { return {}; }
        bool fuses(const FusedLayer& /*layer*/, FusedLayer::Part part, Index /*operation*/) const override
        {
            return part == FusedLayer::Activation;
        }
        bool converts(const Ints& /*permutation*/) const override { return false; }
        OwnLayer ownLayer(Index /*value*/) const override { return {}; }
    };

    Progress m_progress;

    static Program functionOf(const Ints& shape, const std::function<Expr(Expr)>& body)
    {
        Builder builder;
        const Index function = builder.addFunction("main", kNone);
        builder.beginNode(0, {});
        const Expr result = body(builder.addArgument({DType::Float32, shapeOf(shape)}));
        builder.endNode(builder.termOf(result));
        builder.setResults(function, {result.value()});
        Program made = std::move(builder).finish();
        removeDeadCode(made);
        return made;
    }

    static Expr layer(Expr x) { return matmul(x, broadcast(like(x, 2), {2, 2})); }
    static Expr onHost(Expr x) { return unary(Unary::Tanh, x); }

    /// The region of each layer, as digits.
    QString regionsOf(const std::function<Expr(Expr)>& body)
    {
        const Program made = functionOf({1, 2}, body);
        ConstantValues constants(made, {}, m_progress);
        const LayerMatches matches = matchLayers(made, constants, PlainTarget(), m_progress);
        QString digits;
        for (const Index region : formRegions(made, matches.layers, m_progress))
            digits += QString::number(region);
        return digits;
    }

private Q_SLOTS:
    void aRegionNeverWaitsForItself()
    {
        QCOMPARE(regionsOf([](Expr x) { return layer(unary(Unary::Relu, layer(x))); }), "00");
        QCOMPARE(regionsOf([](Expr x) { return layer(onHost(layer(x))); }), "01");
        QCOMPARE(regionsOf([](Expr x) {
                     const Expr first = layer(x);
                     return first + onHost(first);
                 }),
                 "01");
    }

    void aBranchThatTheHostDoesNotReadJoinsItsReader()
    {
        QCOMPARE(regionsOf([](Expr x) {
                     const Expr side = layer(x);
                     return side + onHost(layer(x));
                 }),
                 "101");
    }

    void channelsStayLastThroughWhatTakesAnyLayout()
    {
        std::vector<Index> values;
        const Program made = functionOf({1, 2, 3, 4}, [&](Expr x) {
            const Expr convolved = x.builder().add(Conv{Window(2)}, {x, broadcast(like(x, 1), {2, 2, 1, 1})});
            const Expr nhwc = transpose(onHost(convolved), {0, 2, 3, 1});
            const Expr reshaped = reshape(nhwc, {1, 2, 3, 4});
            values = {x.value(), convolved.value(), nhwc.value(), reshaped.value()};
            return reshaped;
        });
        const std::vector<Ints> orders = channelsLastOrders(made, m_progress);
        QVERIFY(orders[values[0]].empty() && orders[values[3]].empty());
        QCOMPARE(orders[values[1]], (Ints{0, 2, 3, 1}));
        QCOMPARE(orders[values[2]], (Ints{0, 1, 2, 3}));
    }

    void aConstantOfAnySizeIsComputedWhenItIsAskedFor()
    {
        Index weight = kNone;
        const Program made = functionOf({400, 300}, [&](Expr x) {
            const Expr counted = reshape(cast(iota(x.builder(), 120'000), DType::Float32), {400, 300});
            weight = (counted + counted).value();
            return x + Expr(x.builder(), weight);
        });
        ConstantValues constants(made, {}, m_progress);
        QVERIFY(constants.isConstant(weight) && !constants.isConstant(made.entry().results[0]));
        const Array transposed = constants.elementsOf({weight, {1, 0}});
        QCOMPARE(transposed.shape(), (Ints{300, 400}));
        QCOMPARE(transposed.realAt(1), 600.0);
        QCOMPARE(constants.elementsOf(weight).realAt(1), 2.0);
    }
};

IRSCOPE_SUITE(RegionsTest)

} // namespace irscope::passes

#include "tst_regions.moc"
