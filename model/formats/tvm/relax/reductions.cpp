#include "model/formats/tvm/relax/liftings.h"
#include "model/formats/tvm/relay/liftings.h"
#include "model/program/ops/indexing.h"

namespace irscope::relax {
namespace {

Expr populationVariance(const Call& c)
{
    const Ints axes = c.has("axis") ? c.integers("axis") : axesBetween(0, c[0].rank());
    if (axes.empty() && c[0].rank() > 0)
        throw Unsupported(u"with an empty list of axes, TVM's kernel contradicts its type"_s);
    const Expr deviation = c[0] - mean(c[0], axes, true);
    return mean(deviation * deviation, axes, c.flag("keepdims"));
}

/// The data and the axis of an operator that takes one axis, or else the flattened data.
std::pair<Expr, std::int64_t> dataAndAxis(const Call& c)
{
    return c.has("axis") ? std::pair(c[0], c[0].axis(c.integer("axis"))) : std::pair(flatten(c[0]), std::int64_t{0});
}

/// Gives a result of dataAndAxis() the axes that keepdims asks for.
Expr withKeptAxes(const Call& c, Expr reduced)
{
    if (!c.flag("keepdims"))
        return reduced;
    return c.has("axis") ? insertAxes(reduced, c[0].axis(c.integer("axis"))) : insertAxes(reduced, 0, c[0].rank());
}

Expr positionOfExtreme(const Call& c, bool isMax)
{
    const auto [x, axis] = dataAndAxis(c);
    return withKeptAxes(c, c.builder().add(ArgReduce{axis, isMax}, {x}));
}

/// The lower of two middle elements. Along an axis, its position too.
Lifted median(const Call& c)
{
    const auto [x, axis] = dataAndAxis(c);
    Exprs parts = c.builder().addMany(TopK{axis, x.extent(axis), false}, {x});
    for (Expr& part : parts)
        part = withKeptAxes(c, pick(part, axis, floorDiv(x.extent(axis) - 1, 2)));
    return c.has("axis") ? Lifted(parts) : Lifted(parts.front());
}

/// Of the flattened data: sorted, or in the order in which they first occur. NaNs count as one.
Expr distinctElements(const RecordCall& c)
{
    if (c.size() > 5 || numberAt(c, 2) != 0 || numberAt(c, 3) != 0 || numberAt(c, 4) != 0)
        throw Unsupported(u"with an axis or further results, only its type is known"_s);
    const Expr x = flatten(c[0]);
    const Exprs sorted = c.builder().addMany(TopK{0, x.extent(0), false}, {x});
    const Expr position = iota(c.builder(), x.extent(0));
    const Expr previous = take(sorted[0], unary(Unary::Relu, position - 1), 0);
    const Expr isFirst =
        equal(position, like(position, 0)) | (notEqual(sorted[0], previous) & equal(previous, previous));
    const Expr sources = take(sorted[1], flatten(c.builder().add(NonZero(), {isFirst})), 0);
    if (numberAt(c, 1) != 0)
        return take(x, sources, 0);
    return take(x, c.builder().addMany(TopK{0, sources.extent(0), false}, {sources})[0], 0);
}

/// For each sample, the first class of its row at which the running sum exceeds it.
Expr multinomial(const Call& c)
{
    const Expr sums = take(c.builder().add(Scan{Combiner::Sum, c[0].axis(1)}, {c[0]}), flatten(c[2]), 0);
    const Expr passed = sum(cast(lessEqual(sums, cast(c[1], sums.dtype())), DType::Int64), {1}, true);
    return cast(binary(Binary::Min, passed, sizeOf(c.builder(), c[0].extent(1) - 1)), c.dtype("dtype"));
}

void addSorting(Column& column)
{
    for (const char* name : {"sort", "argsort"}) {
        column.add(name, [same = column.relay(name)](const Call& c) {
            return same(c, {{"is_ascend", !c.flag("descending")}, {"dtype", c.dtype("dtype", c[0].dtype()).name()}});
        });
    }
    column.add("topk", [same = column.relay("topk")](const Call& c) {
        const std::int64_t count = c.integer("k");
        return same(c, {{"k", mayReach(c[0].extent(c.integer("axis")), count) ? count : 0},
                        {"is_ascend", !c.flag("largest")},
                        {"dtype", c.dtype("dtype", c[0].dtype()).name()}});
    });
    column.add("bucketize", [search = column.relay("searchsorted")](const Call& c) {
        return search.on({c[1], c[0]}, c, {{"dtype", c.flag("out_int32") ? u"int32"_s : u"int64"_s}});
    });
    column.add("median", median);
    column.add("unique", distinctElements);
    column.add("multinomial_from_uniform", multinomial);
}

} // namespace

void addReductionLiftings(Column& column)
{
    for (const char* name : {"sum", "mean", "prod", "min", "max"})
        column.add(name, [same = column.relay(name)](const Call& c) { return same(c, {{"exclude", false}}); });
    column.add("variance", populationVariance);
    column.add("std", [](const Call& c) { return unary(Unary::Sqrt, populationVariance(c)); });
    column.add("argmax", [](const Call& c) { return positionOfExtreme(c, true); });
    column.add("argmin", [](const Call& c) { return positionOfExtreme(c, false); });
    column.addAsInRelay("cumsum cumprod collapse_sum_like");
    column.add("collapse_sum_to", [](const Call& c) { return relay::collapseSum(c[0], sizesAt(c, 1)); });
    column.add("nn.cross_entropy_with_logits", [same = column.relay("nn.cross_entropy_with_logits")](const Call& c) {
        return same.on({insertAxes(c[0], 0, c[0].rank() < 2), insertAxes(c[1], 0, c[1].rank() < 2)}, c);
    });
    column.add("nn.nll_loss", [same = column.relay("nn.nll_loss")](const Call& c) {
        return same.on({c[0], c[1], c.size() > 2 ? c[2] : broadcast(like(c[0], 1), {c[0].extent(c[0].rank() > 1)})}, c);
    });
    addSorting(column);
}

} // namespace irscope::relax
