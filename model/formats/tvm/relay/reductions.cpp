#include "model/formats/tvm/relay/liftings.h"
#include "model/program/ops/indexing.h"

#include <algorithm>

namespace irscope::relay {
namespace {

Ints otherAxes(const Ints& axes, std::int64_t rank)
{
    Ints others = axesBetween(0, rank);
    std::erase_if(others, [&](std::int64_t axis) { return std::ranges::count(axes, axis) > 0; });
    return others;
}

Ints reducedAxes(const Call& c)
{
    if (!c.has("axis"))
        return axesBetween(0, c[0].rank());
    const Ints axes = checkedAxes(c.integers("axis"), c[0].rank());
    return c.flag("exclude") ? otherAxes(axes, c[0].rank()) : axes;
}

Expr reduction(const Call& c, Combiner combiner, bool isMean = false)
{
    if (c.has("axis") && c.integers("axis").empty() && !c.flag("exclude"))
        return c.typesOnly({c[0].type()}, u"with an empty list of axes, TVM's kernel contradicts its type"_s).front();
    return isMean ? mean(c[0], reducedAxes(c), c.flag("keepdims"))
                  : reduce(combiner, c[0], reducedAxes(c), c.flag("keepdims"));
}

/// Over several axes, the position is row-major in them.
Expr extremePosition(const Call& c, bool isMax)
{
    const Ints axes = reducedAxes(c);
    Ints order = otherAxes(axes, c[0].rank());
    const auto kept = std::ssize(order);
    order.insert(order.end(), axes.begin(), axes.end());
    Expr x = c[0];
    if (axes.size() != 1) {
        x = transpose(x, order);
        x = reshape(x, partOf(x.shape(), 0, kept) + Shape{productOf(partOf(x.shape(), kept))});
    }
    const ArgReduce search{axes.size() == 1 ? axes.front() : kept, isMax, c.flag("select_last_index")};
    const Expr positions = cast(c.builder().add(search, {x}), DType::Int32);
    Shape shape = c[0].shape();
    for (const std::int64_t axis : axes)
        shape[axis] = 1;
    return c.flag("keepdims") ? reshape(positions, shape) : positions;
}

Expr variance(const Call& c)
{
    const Ints axes = reducedAxes(c);
    Dim count = 1;
    for (const std::int64_t axis : axes)
        count = count * c[0].extent(axis);
    const Expr deviation = c[0] - c[1];
    return sum(deviation * deviation, axes, c.flag("keepdims"))
           / cast(sizeOf(c.builder(), count - c.flag("unbiased")), c[0].dtype());
}

Expr scan(const Call& c, Combiner combiner)
{
    const Expr x = cast(c.has("axis") ? c[0] : flatten(c[0]), c.dtype("dtype", c[0].dtype()));
    return c.builder().add(
        Scan{combiner, x.axis(c.has("axis") ? c.integer("axis") : 0), c.has("exclusive") && c.flag("exclusive")}, {x});
}

Exprs sorted(const Call& c, const Dim& count)
{
    return c.builder().addMany(TopK{c[0].axis(c.integer("axis")), count, !c.flag("is_ascend")}, {c[0]});
}

Lifted topK(const Call& c, const Dim& count)
{
    const Exprs parts = sorted(c, count);
    const Exprs both{parts[0], cast(parts[1], c.dtype("dtype"))};
    return c.choice<Lifted>("ret_type", {{"both", both}, {"values", both[0]}, {"indices", both[1]}});
}

Expr crossEntropy(Expr logProbabilities, Expr targets)
{
    const Expr batch = cast(sizeOf(targets.builder(), targets.extent(0)), targets.dtype());
    return -sum(logProbabilities * targets, axesBetween(0, targets.rank())) / batch;
}

Expr negativeLogLikelihood(const Call& c)
{
    const std::int64_t classAxis = c[0].rank() > 1 ? 1 : 0;
    const Expr isIgnored = equal(c[1], like(c[1], c.real("ignore_index")));
    const Expr targets = select(isIgnored, like(c[1], 0), c[1]);
    const Expr chosen = c.builder().add(GatherElements{classAxis}, {c[0], insertAxes(targets, classAxis)});
    const Expr weights = select(isIgnored, like(c[2], 0), take(c[2], targets, 0));
    const Expr losses = select(isIgnored, like(c[0], 0), -removeAxes(chosen, {classAxis}) * weights);
    const Ints all = axesBetween(0, losses.rank());
    if (c.text("reduction") == u"mean")
        return sum(losses, all) / sum(weights, all);
    return c.text("reduction") == u"sum" ? sum(losses, all) : losses;
}

} // namespace

Expr collapseSum(Expr x, const Shape& shape)
{
    const std::int64_t added = x.rank() - std::ssize(shape);
    require(mayEqual(broadcastShape(x.shape(), shape), x.shape()), "%1 does not collapse to %2", x.type(), shape);
    Ints axes = axesBetween(0, x.rank());
    std::erase_if(axes, [&](std::int64_t axis) { return axis >= added && shape[axis - added] != 1; });
    return reshape(sum(x, axes, true), shape);
}

void addReductionLiftings(LiftingColumn& column)
{
    column.add("sum", [](const Call& c) { return reduction(c, Combiner::Sum); });
    column.add("mean", [](const Call& c) { return reduction(c, Combiner::Sum, true); });
    column.add("prod", [](const Call& c) { return reduction(c, Combiner::Product); });
    column.add("min all", [](const Call& c) { return reduction(c, Combiner::Min); });
    column.add("max any", [](const Call& c) { return reduction(c, Combiner::Max); });
    column.add("argmax", [](const Call& c) { return extremePosition(c, true); });
    column.add("argmin", [](const Call& c) { return extremePosition(c, false); });
    column.add("variance", variance);
    column.add("cumsum", [](const Call& c) { return scan(c, Combiner::Sum); });
    column.add("cumprod", [](const Call& c) { return scan(c, Combiner::Product); });
    column.add("collapse_sum_like", [](const Call& c) { return collapseSum(c[0], c[1].shape()); });
    column.add("collapse_sum_to", [](const Call& c) { return collapseSum(c[0], shapeOf(c.integers("shape"))); });
    column.add("nn.cross_entropy", [](const Call& c) { return crossEntropy(unary(Unary::Log, c[0]), c[1]); });
    column.add("nn.cross_entropy_with_logits", [](const Call& c) { return crossEntropy(c[0], c[1]); });
    column.add("nn.nll_loss", negativeLogLikelihood);

    column.add("sort", [](const Call& c) { return sorted(c, c[0].extent(c.integer("axis")))[0]; });
    column.add("argsort",
               [](const Call& c) { return cast(sorted(c, c[0].extent(c.integer("axis")))[1], c.dtype("dtype")); });
    column.add("topk", [](const Call& c) {
        return topK(c, c.integer("k") < 1 ? c[0].extent(c.integer("axis")) : c.integer("k"));
    });
    column.add("dyn.topk", [](const Call& c) {
        const Expr count = cast(c[1], DType::Int64);
        const Expr all = sizeOf(c.builder(), c[0].extent(c.integer("axis")));
        return topK(c, readSizes(reshape(select(less(count, like(count, 1)), all, count), {})).front());
    });
    column.add("searchsorted", [](const Call& c) {
        const Expr sequence = insertAxes(c[0], -2, c[0].rank() > 1);
        const Expr values = insertAxes(c[1], -1);
        return sum(cast(c.flag("right") ? lessEqual(sequence, values) : less(sequence, values), c.dtype("dtype")),
                   {-1});
    });
    column.add("unique", [](const Call& c) {
        const Type positions{DType::Int32, c[0].shape()};
        Types types{c[0].type(), positions, positions, {DType::Int32, {1}}, positions};
        types.resize(c.flag("return_counts") ? 5 : 4);
        return c.typesOnly(types);
    });
}

} // namespace irscope::relay
