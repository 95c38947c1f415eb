#include "model/program/ops/indexing.h"
#include "model/formats/tvm/relax/liftings.h"
#include "model/formats/tvm/relay/liftings.h"

namespace irscope::relax {
namespace {

/// For pythonSlice(). A symbolic bound counts from the end too, whenever it turns out negative.
Dim fromTheStart(const Dim& bound, const Dim& extent, std::int64_t step)
{
    if (bound.isStatic() || bound.isNeverNegative())
        return bound;
    return maxOf(bound + extent * minOf(maxOf(bound * -1, 0), 1), step < 0 ? -1 : 0);
}

Expr sliceByBounds(const Call& c)
{
    // Before 0.17 the lists were attributes.
    const auto list = [&](std::size_t position, const char* name) {
        return c.size() == 1 ? shapeOf(c.integers(name)) : position < c.size() ? sizesAt(c, position) : Shape();
    };
    const std::optional<Ints> axes = sizesOf(list(1, "axes"));
    const Shape begins = list(2, "begin");
    const Shape ends = list(3, "end");
    std::optional<Ints> strides = sizesOf(list(4, "strides"));
    if (!axes || !strides)
        throw Unsupported(u"an axis or a stride is not constant"_s);
    require(begins.size() == axes->size() && ends.size() == axes->size(), "%1 axes need as many bounds", axes->size());
    strides->resize(axes->size(), 1);
    const bool isInside = c.has("assume_inbound") && c.flag("assume_inbound");
    Slice parts = wholeOf(c[0]);
    for (std::size_t at = 0; at < axes->size(); ++at) {
        const Dim& extent = c[0].extent((*axes)[at]);
        const std::int64_t step = (*strides)[at];
        const Dim& begin = begins[at];
        const Dim& end = ends[at];
        // A promise that the bounds lie inside keeps a symbolic length free of minima and maxima.
        const bool isPlain = isInside && step > 0 && !end.isStatic() && mayReach(begin, 0);
        parts.axes[c[0].axis((*axes)[at])] =
            isPlain ? Slice::Axis{begin, ceilDiv(end - begin, step), step}
                    : pythonSlice(extent, fromTheStart(begin, extent, step), fromTheStart(end, extent, step), step);
    }
    return c.builder().add(std::move(parts), {c[0]});
}

Expr sliceScatter(const Call& c)
{
    const std::int64_t axis = c[0].axis(c.integer("axis"));
    const Dim start = sizeAt(c, 2);
    if (!mayReach(start, 0) || !mayReach(sizeAt(c, 3), 0))
        throw Unsupported(u"TVM's kernel does not count a negative bound from the end"_s);
    const Expr first = sizeOf(c.builder(), start);
    const Expr steps = positionsAlong(c[1], axis);
    const Expr offsets = steps * sizeOf(c.builder(), sizeAt(c, 4));
    return c.builder().add(ScatterElements{axis}, {c[0], broadcast(first + offsets, c[1].shape()), c[1]});
}

Expr indexPut(const Call& c)
{
    const bool isTuple = c.builder().program().terms[c.term(1)].as<Term::Tuple>() != nullptr;
    const Expr coordinates = relay::stackedIndices(isTuple ? c.tuple(1) : Exprs{c[1]});
    const Shape shape = partOf(coordinates.shape(), 0, coordinates.rank() - 1);
    if (coordinates.extent(-1) != c[0].rank() || !mayEqual(productOf(shape), productOf(c[2].shape())))
        throw Unsupported(u"TVM's kernel needs an index for every axis, and a value for every index"_s);
    const ScatterNd scatter{c.flag("accumulate") ? Combiner::Sum : Combiner::Replace};
    return c.builder().add(scatter, {c[0], coordinates, reshape(c[2], shape)});
}

} // namespace

void addIndexingLiftings(Column& column)
{
    column.add("strided_slice", sliceByBounds);
    column.addAlias("dynamic_strided_slice", "dyn.strided_slice");
    column.add("take", [same = column.relay("take")](const RecordCall& c) {
        if (c.text("mode") == u"nan")
            throw Unsupported(u"in the mode nan, only its type is known"_s);
        return same.on({c[0], tensorAt(c, 1)}, c);
    });
    column.addAlias("gather_elements", "gather");
    column.add("gather_nd", [](const Call& c) {
        return c.builder().add(GatherNd{c.integer("batch_dims")}, {c[0], c[1]});
    });
    column.add("index_tensor", [](const Call& c) {
        return c.builder().add(GatherNd(), {c[0], relay::stackedIndices(c.tuple(1))});
    });
    column.add("index_put", indexPut);
    column.addAsInRelay("scatter_elements reverse_sequence");
    column.add("scatter_nd", [](const Call& c) {
        return c.builder().add(ScatterNd{relay::combinerOf(c, "reduction")}, {c[0], c[1], c[2]});
    });
    column.add("slice_scatter", sliceScatter);
    column.add("nonzero", [](const Call& c) {
        return swapLastAxes(c.builder().add(NonZero(), {insertAxes(c[0], 0, c[0].rank() == 0)}));
    });
    column.add("one_hot", [same = column.relay("one_hot")](const RecordCall& c) {
        const Expr on = tensorAt(c, 1);
        return same.on({c[0], on, tensorAt(c, 2)}, c, {{"dtype", on.dtype().name()}});
    });
    for (const bool isUpper : {false, true}) {
        column.add(isUpper ? "triu" : "tril", [isUpper, trilu = column.relay("trilu")](const RecordCall& c) {
            return trilu.on({c[0], c.size() > 1 ? tensorAt(c, 1) : sizeOf(c.builder(), c.integer("k"))}, c,
                            {{"upper", isUpper}});
        });
    }
}

} // namespace irscope::relax
