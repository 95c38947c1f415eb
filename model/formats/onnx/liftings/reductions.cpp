#include "model/formats/onnx/liftings/liftings.h"
#include "model/program/ops/normalization.h"

namespace irscope::onnx_liftings {
namespace {

/// It keeps the axes.
using Reducer = Expr (*)(Expr x, const Ints& axes);

Expr logSumExp(Expr x, const Ints& axes)
{
    x = cast(x, DType::Float64);
    const Expr largest = reduce(Combiner::Max, x, axes, true);
    const Expr shift = select(less(unary(Unary::Abs, largest), like(x, INFINITY)), largest, like(x, 0));
    return unary(Unary::Log, sum(unary(Unary::Exp, x - shift), axes, true)) + shift;
}

const QMap<QString, Reducer>& reducers()
{
    static const QMap<QString, Reducer> all{
        {u"ReduceSum"_s, [](Expr x, const Ints& axes) { return sum(x, axes, true); }},
        {u"ReduceMean"_s, [](Expr x, const Ints& axes) { return mean(x, axes, true); }},
        {u"ReduceProd"_s, [](Expr x, const Ints& axes) { return reduce(Combiner::Product, x, axes, true); }},
        {u"ReduceMin"_s, [](Expr x, const Ints& axes) { return reduce(Combiner::Min, x, axes, true); }},
        {u"ReduceMax"_s, [](Expr x, const Ints& axes) { return reduce(Combiner::Max, x, axes, true); }},
        {u"ReduceL1"_s, [](Expr x, const Ints& axes) { return sum(unary(Unary::Abs, x), axes, true); }},
        {u"ReduceL2"_s, [](Expr x, const Ints& axes) { return unary(Unary::Sqrt, sum(x * x, axes, true)); }},
        {u"ReduceSumSquare"_s, [](Expr x, const Ints& axes) { return sum(x * x, axes, true); }},
        {u"ReduceLogSum"_s, [](Expr x, const Ints& axes) { return unary(Unary::Log, sum(x, axes, true)); }},
        {u"ReduceLogSumExp"_s, logSumExp},
    };
    return all;
}

/// For axes that only a run will tell. Each axis becomes two, one to keep and one to reduce, of which one has extent 1.
Expr reduceByTensor(Reducer reducer, Expr x, Expr axes)
{
    const Expr extents = sizes(x.builder(), x.shape());
    const Expr isKept = equal(axisMask(axes, x.rank()), like(axes, 0));
    const Shape kept = readSizes(select(isKept, extents, like(extents, 1)));
    const Shape reduced = readSizes(select(isKept, like(extents, 1), extents));
    Shape paired;
    Ints seconds;
    for (std::int64_t axis = 0; axis < x.rank(); ++axis) {
        paired.insert(paired.end(), {kept[axis], reduced[axis]});
        seconds.push_back(2 * axis + 1);
    }
    return reshape(reducer(reshape(x, paired), seconds), kept);
}

Expr reduction(const OnnxCall& c)
{
    const Reducer reducer = reducers()[c.name()];
    const Expr x = widened(c[0]);
    const bool keepsAxes = c.flag("keepdims");
    const bool mayDoNothing = c.flag("noop_with_empty_axes");
    const std::optional<Expr> given = listOperand(c, "axes", 1);
    std::optional<Ints> axes = given ? constantIntegers(c, *given) : Ints();
    if (!axes) {
        lengthOf(given.value()); // an empty list would mean all axes
        const Expr result = cast(reduceByTensor(reducer, x, given.value()), c[0].dtype());
        return keepsAxes ? result : squeezed(c, result, given.value());
    }
    if (axes->empty() && !mayDoNothing)
        axes = axesBetween(0, x.rank());
    const Expr result = cast(reducer(x, *axes), c[0].dtype());
    return keepsAxes ? result : removeAxes(result, checkedAxes(*axes, x.rank()));
}

Expr argReduction(const OnnxCall& c, bool isMax)
{
    const std::int64_t axis = c[0].axis(c.integer("axis"));
    const Expr positions = c.builder().add(ArgReduce{axis, isMax, c.flag("select_last_index")}, {c[0]});
    return insertAxes(positions, axis, c.flag("keepdims"));
}

Exprs topK(const OnnxCall& c)
{
    c.ignore("sorted"); // any order will do where it is 0
    const Dim count = c.has("k") ? Dim(c.integer("k")) : sizeIn(c, c[1]);
    return c.builder().addMany(TopK{c[0].axis(c.integer("axis")), count, c.flag("largest", true)}, {c[0]});
}

Expr cumulativeSum(const OnnxCall& c)
{
    const auto along = [&](Expr x, std::int64_t axis) {
        const auto turned = [&](Expr it) { return c.flag("reverse") ? reverse(it, axis) : it; };
        return turned(c.builder().add(Scan{Combiner::Sum, axis, c.flag("exclusive")}, {turned(x)}));
    };
    const Expr axis = reshape(asList(c[1]), {1});
    if (const std::optional<Ints> known = constantIntegers(c, axis))
        return along(c[0], c[0].axis(known->front()));
    const Expr extents = sizes(c.builder(), c[0].shape());
    const auto productsBefore = [&](Expr list) { return c.builder().add(Scan{Combiner::Product, 0, true}, {list}); };
    const Expr parts = stack({productsBefore(extents), extents, reverse(productsBefore(reverse(extents, 0)), 0)}, 1);
    return reshape(along(reshape(c[0], readSizes(take(parts, axis, 0))), 1), c[0].shape());
}

/// Before opset 13, these work on all axes from `axis` on as on one.
Expr alongSoftmaxAxis(const OnnxCall& c, Expr (*apply)(Expr x, std::int64_t axis))
{
    const Shape& shape = c[0].shape();
    const std::int64_t axis = c[0].axis(c.integer("axis"));
    if (c.version() >= 13)
        return apply(c[0], axis);
    return reshape(apply(reshape(c[0], partOf(shape, 0, axis) + Shape{productOf(partOf(shape, axis))}), axis), shape);
}

Expr softmaxAlong(Expr x, std::int64_t axis)
{
    return x.builder().add(Softmax{axis}, {x});
}

Expr logSoftmaxAlong(Expr x, std::int64_t axis)
{
    return x.builder().add(Softmax{axis, true}, {x});
}

Expr hardmaxAlong(Expr x, std::int64_t axis)
{
    return cast(equal(insertAxes(x.builder().add(ArgReduce{axis}, {x}), axis), positionsAlong(x, axis)), x.dtype());
}

Expr negativeLogLikelihood(const OnnxCall& c, Expr logProbabilities)
{
    const Expr x = widened(logProbabilities);
    Expr targets = cast(c[1], DType::Int64);
    Expr counts = filled(c.builder(), DType::Bool, targets.shape(), 1);
    if (c.has("ignore_index"))
        counts = notEqual(targets, sizeOf(c.builder(), c.integer("ignore_index")));
    targets = select(counts, targets, like(targets, 0));
    const Expr weights = select(counts, c.hasOperand(2) ? take(widened(c[2]), targets, 0) : like(x, 1), like(x, 0));
    const Expr picked = removeAxes(c.builder().add(GatherElements{1}, {x, insertAxes(targets, 1)}), {1});
    Expr losses = select(counts, -picked * weights, like(x, 0));
    const Ints all = axesBetween(0, losses.rank());
    if (c.text("reduction") != u"none") {
        const bool isMean = c.choice<bool>("reduction", {{"mean", true}, {"sum", false}});
        losses = isMean ? sum(losses, all) / sum(weights, all) : sum(losses, all);
    }
    return cast(losses, logProbabilities.dtype());
}

} // namespace

void addReductions(Column& column)
{
    column.add(qPrintable(reducers().keys().join(u' ')), reduction);
    column.add("ArgMax", [](const OnnxCall& c) { return argReduction(c, true); });
    column.add("ArgMin", [](const OnnxCall& c) { return argReduction(c, false); });
    column.add("TopK", topK);
    column.add("CumSum", cumulativeSum);
    column.add("Softmax", [](const OnnxCall& c) { return alongSoftmaxAxis(c, softmaxAlong); });
    column.add("LogSoftmax", [](const OnnxCall& c) { return alongSoftmaxAxis(c, logSoftmaxAlong); });
    column.add("Hardmax", [](const OnnxCall& c) { return alongSoftmaxAxis(c, hardmaxAlong); });
    column.add("NegativeLogLikelihoodLoss", [](const OnnxCall& c) { return negativeLogLikelihood(c, c[0]); });
    column.add("SoftmaxCrossEntropyLoss", [](const OnnxCall& c) {
        const Expr logProbabilities = logSoftmaxAlong(c[0], 1);
        return Exprs{negativeLogLikelihood(c, logProbabilities), logProbabilities};
    });
}

} // namespace irscope::onnx_liftings
