#include "model/program/ops/indexing.h"
#include "model/formats/tvm/relay/liftings.h"

#include <algorithm>

namespace irscope::relay {
namespace {

Expr asIndices(Expr indices)
{
    require(indices.dtype().isInteger(), "the indices must be integers, not %1", indices.dtype());
    return cast(indices, DType::Int64);
}

Expr extentOf(Expr x, std::int64_t axis)
{
    return sizeOf(x.builder(), x.extent(axis));
}

Expr stridedSlice(const Call& c)
{
    const Expr x = c[0];
    const Ints begins = c.integers("begin");
    const Ints ends = c.integers("end");
    const bool isBySize = c.text("slice_mode") == u"size";
    const Ints strides = isBySize ? Ints() : c.integers("strides");
    const Ints axes = c.has("axes") ? c.integers("axes") : axesBetween(0, x.rank());
    constexpr std::int64_t kEnd = std::numeric_limits<std::int64_t>::max();
    Slice parts = wholeOf(x);
    for (std::size_t at = 0; at < axes.size(); ++at) {
        const Dim& extent = x.extent(axes[at]);
        const std::int64_t step = at < strides.size() ? strides[at] : 1;
        const Dim begin = at < begins.size() ? begins[at] : step > 0 ? 0 : kEnd;
        Dim end = step > 0 ? kEnd : -kEnd;
        if (at < ends.size() && !(isBySize && ends[at] < 0))
            end = isBySize ? begin + ends[at] : ends[at];
        parts.axes[x.axis(axes[at])] = pythonSlice(extent, begin, end, step);
    }
    return c.builder().add(std::move(parts), {x});
}

Expr dynamicStridedSlice(const Call& c)
{
    const std::int64_t count = c[1].extent(0).number().value_or(0);
    require(count <= c[0].rank(), "%1 axes are given for %2", count, c[0].type());
    const bool isBySize = c.text("slice_mode") == u"size";
    const Expr extents = sizes(c.builder(), partOf(c[0].shape(), 0, count));
    const Expr zero = like(extents, 0);
    // The strides may be fewer than the bounds.
    const Expr steps =
        isBySize ? broadcast(like(extents, 1), {count}) : padAxis(asIndices(c[3]), 0, 0, count - c[3].extent(0), 1);
    const Expr lowest = -cast(less(steps, zero), DType::Int64);
    const auto clamped = [&](Expr position) {
        return clamp(select(less(position, zero), position + extents, position), lowest, extents + lowest);
    };
    const Expr first = clamped(asIndices(c[1]));
    const Expr ends = asIndices(c[2]);
    const Expr last = clamped(isBySize ? select(less(ends, zero), extents, first + ends) : ends);
    const Shape lengths = readSizes(binary(Binary::Max, -binary(Binary::FloorDivide, first - last, steps), zero));
    const Shape begins = readSizes(first, true);
    const Shape strides = readSizes(steps, true);
    Slice parts = wholeOf(c[0]);
    for (std::int64_t axis = 0; axis < count; ++axis)
        parts.axes[axis] = {begins[axis], lengths[axis], strides[axis]};
    return c.builder().add(std::move(parts), {c[0]});
}

Expr sliceLike(const Call& c)
{
    Slice parts = wholeOf(c[0]);
    const Ints axes = c.integers("axes");
    for (const std::int64_t axis : axes.empty() ? axesBetween(0, std::min(c[0].rank(), c[1].rank())) : axes) {
        const std::int64_t own = c[0].axis(axis);
        parts.axes[own].size = c[1].extent(own);
    }
    return c.builder().add(std::move(parts), {c[0]});
}

Expr stridedSet(const Call& c)
{
    Expr values = c[1];
    Expr isSet = scalar(c.builder(), DType::Bool, 1);
    for (std::int64_t axis = 0; axis < c[0].rank(); ++axis) {
        const Expr extent = extentOf(c[0], axis);
        const Expr zero = like(extent, 0);
        const auto entry = [&](std::size_t list, Expr absent) {
            return c[list].extent(0).number() > axis ? pick(asIndices(c[list]), 0, axis) : absent;
        };
        const Expr step = entry(4, like(extent, 1));
        const Expr descends = less(step, zero);
        const auto bound = [&](Expr position) { return select(less(position, zero), position + extent, position); };
        const Expr begin =
            binary(Binary::Min, bound(entry(2, select(descends, extent, zero))), extent - cast(descends, DType::Int64));
        const Expr end = bound(entry(3, select(descends, -extent - 1, extent)));
        const Expr offset = iota(c.builder(), c[0].extent(axis)) - begin;
        const Expr source = offset / step;
        const Expr isHit = equal(source * step, offset) & lessEqual(zero, source)
                           & less(source, -binary(Binary::FloorDivide, begin - end, step));
        values = take(values, select(isHit, source, zero), axis);
        isSet = isSet & alongAxis(isHit, c[0], axis, "a position");
    }
    return select(isSet, values, c[0]);
}

Expr takeByMode(const Call& c)
{
    const Expr x = c.has("axis") ? c[0] : flatten(c[0]);
    const std::int64_t axis = x.axis(c.has("axis") ? c.integer("axis") : 0);
    Expr indices = asIndices(c[1]);
    if (c.text("mode") == u"clip")
        indices = clamp(indices, like(indices, 0), sizeOf(c.builder(), x.extent(axis) - 1));
    else if (c.text("mode") == u"wrap")
        indices = binary(Binary::FloorMod, indices, extentOf(x, axis));
    std::int64_t batchRank = c.has("axis") && c.has("batch_dims") ? c.integer("batch_dims") : 0;
    batchRank += batchRank < 0 ? indices.rank() : 0;
    if (batchRank == 0)
        return take(x, indices, axis);
    require(batchRank > 0 && batchRank <= axis, "batch_dims must not lie beyond the axis");
    Expr result = c.builder().add(GatherNd{batchRank}, {moveAxis(x, axis, batchRank), insertAxes(indices, -1)});
    for (std::int64_t between = 0; between < axis - batchRank; ++between)
        result = moveAxis(result, indices.rank() + between, batchRank + between);
    return result;
}

Expr gatherNd(const Call& c)
{
    Expr indices = c[1];
    if (c.has("index_rank") && !indices.extent(0).isStatic())
        indices = c.builder().add(Assume{Shape{c.integer("index_rank")} + partOf(indices.shape(), 1)}, {indices});
    // TVM also takes floats here, as MXNet does.
    const Expr coordinates = cast(moveAxis(indices, 0, -1), DType::Int64);
    return c.builder().add(GatherNd{c.has("batch_dims") ? c.integer("batch_dims") : 0}, {c[0], coordinates});
}

Expr scatterElements(const Call& c)
{
    if (c.text("reduction") == u"mean")
        return c.typesOnly({c[0].type()}, u"TVM's kernel for a mean gives none where indices repeat"_s).front();
    return c.builder().add(ScatterElements{c[0].axis(c.integer("axis")), combinerOf(c, "reduction")},
                           {c[0], c[1], c[2]});
}

Expr sparseToDense(const Call& c, const Shape& shape)
{
    const Expr indices = c[0].rank() < 2 ? insertAxes(flatten(c[0]), 1) : c[0];
    const Expr background = broadcast(cast(c[2], c[1].dtype()), shape);
    return c.builder().add(ScatterNd(), {background, indices, broadcast(c[1], {indices.extent(0)})});
}

Expr oneHot(const Call& c, const Dim& depth)
{
    const std::int64_t axis = c.integer("axis");
    const Expr indices = insertAxes(cast(c[0], DType::Int64), axis);
    const Expr classes = insertAxes(iota(c.builder(), depth), 1, indices.rank() - 1 - indices.axis(axis));
    return select(equal(indices, classes), cast(c[1], c.dtype("dtype")), cast(c[2], c.dtype("dtype")));
}

/// A vector with one length for each member of the batch.
Expr lengthsAlong(const Call& c, std::int64_t batchAxis)
{
    return alongAxis(cast(c[1], DType::Int64), c[0], batchAxis, "the list of lengths");
}

Expr reverseSequence(const Call& c)
{
    const std::int64_t axis = c[0].axis(c.integer("seq_axis"));
    const Expr lengths = binary(Binary::Min, lengthsAlong(c, c.integer("batch_axis")), extentOf(c[0], axis));
    const Expr position = positionsAlong(c[0], axis);
    const Expr source = select(less(position, lengths), lengths - position - 1, position);
    return c.builder().add(GatherElements{axis}, {c[0], broadcast(source, c[0].shape())});
}

Expr slidingWindow(const Call& c)
{
    const std::int64_t first = c[0].axis(c.integer("axis"));
    const Ints window = c.integers("window_shape");
    const Ints strides = c.integers("strides");
    require(std::ssize(window) == c[0].rank() - first && strides.size() == window.size(), "the window does not fit %1",
            c[0].type());
    Expr x = c[0];
    for (std::int64_t at = 0; at < std::ssize(window); ++at) {
        const Dim count = WindowAxis{strides[at]}.outputExtent(x.extent(first + at), window[at]);
        x = moveAxis(windowsAlong(x, first + at, count, strides[at], window[at]), first + at + 1, -1);
    }
    return x;
}

Expr unravelIndex(const Call& c)
{
    const Expr shape = cast(c[1], c[0].dtype());
    const Expr strides = reverse(c.builder().add(Scan{Combiner::Product, 0, true}, {reverse(shape, 0)}), 0);
    return binary(Binary::FloorMod, c[0] / insertAxes(strides, 1, c[0].rank()), insertAxes(shape, 1, c[0].rank()));
}

Expr matrixSetDiag(const Call& c)
{
    const double lowest = c.real("k1");
    const double highest = c.real("k2");
    const Expr row = positionsAlong(c[0], -2);
    const Expr column = positionsAlong(c[0], -1);
    const Expr offset = column - row;
    const Expr zero = like(offset, 0);
    Expr source = binary(Binary::Min, row, column);
    if (lowest != highest) {
        const Expr longest = extentOf(c[1], -1);
        const Expr length = binary(Binary::Min, extentOf(c[0], -2) + binary(Binary::Min, offset, zero),
                                   extentOf(c[0], -1) - binary(Binary::Max, offset, zero));
        const Expr isRightAligned = select(less(offset, zero), like(offset, c.real("sub_diag_right_align")),
                                           like(offset, c.real("super_diag_right_align")));
        source = source + (like(offset, highest) - offset) * longest + (longest - length) * isRightAligned;
    }
    const Expr isSet = lessEqual(like(offset, lowest), offset) & lessEqual(offset, like(offset, highest));
    const std::size_t batchRank = c[0].rank() - 2;
    const Expr diagonals =
        reshape(c[1], partOf(c[1].shape(), 0, batchRank) + Shape{productOf(partOf(c[1].shape(), batchRank))});
    return select(isSet, take(diagonals, select(isSet, source, zero), -1), c[0]);
}

} // namespace

Combiner combinerOf(const Call& call, const char* name)
{
    using enum Combiner;
    return call.choice<Combiner>(name,
                                 {{"update", Replace}, {"add", Sum}, {"mul", Product}, {"min", Min}, {"max", Max}});
}

Expr stackedIndices(Exprs indices)
{
    require(!indices.empty(), "there are no indices");
    Expr common = asIndices(indices.front());
    for (const Expr& index : indices)
        common = index.shape() == common.shape() ? common : common + asIndices(index);
    for (Expr& index : indices)
        index = broadcast(asIndices(index), common.shape());
    return stack(indices, -1);
}

void addIndexingLiftings(LiftingColumn& column)
{
    column.add("strided_slice", stridedSlice);
    column.add("dyn.strided_slice", dynamicStridedSlice);
    column.add("slice_like", sliceLike);
    column.add("strided_set", stridedSet);
    column.add("take", takeByMode);
    column.add("gather", [](const Call& c) {
        return c.builder().add(GatherElements{c[0].axis(c.integer("axis"))}, {c[0], c[1]});
    });
    column.add("gather_nd", gatherNd);
    column.add("adv_index", [](const Call& c) {
        const Exprs operands = c.tuple(0);
        const Expr coordinates = stackedIndices({operands.begin() + !operands.empty(), operands.end()});
        return c.builder().add(GatherNd(), {operands.front(), coordinates});
    });
    column.add("scatter_elements", scatterElements);
    column.add("scatter_nd", [](const Call& c) {
        return c.builder().add(ScatterNd{combinerOf(c, "mode")}, {c[0], moveAxis(c[1], 0, -1), c[2]});
    });
    column.add("sparse_to_dense", [](const Call& c) { return sparseToDense(c, shapeOf(c.integers("output_shape"))); });
    column.add("dyn.sparse_to_dense", [](const Call& c) { return sparseToDense(c, readSizes(c[3])); });
    column.add("invert_permutation", [](const Call& c) {
        return c.builder().add(ScatterElements(), {c[0], c[0], cast(iota(c.builder(), c[0].extent(0)), c[0].dtype())});
    });
    column.add("argwhere", [](const Call& c) { return cast(c.builder().add(NonZero(), {c[0]}), DType::Int32); });
    column.add("one_hot", [](const Call& c) { return oneHot(c, c.integer("depth")); });
    column.add("dyn.one_hot", [](const Call& c) { return oneHot(c, readSizes(reshape(c[3], {})).front()); });
    column.add("reverse_sequence", reverseSequence);
    column.add("sequence_mask", [](const Call& c) {
        const std::int64_t axis = c[0].axis(c.integer("axis"));
        return select(less(positionsAlong(c[0], axis), lengthsAlong(c, 1 - axis)), c[0],
                      like(c[0], c.real("mask_value")));
    });
    column.add("sliding_window", slidingWindow);
    column.add("unravel_index", unravelIndex);
    column.add("matrix_set_diag", matrixSetDiag);
    column.add("trilu", [](const Call& c) {
        const Expr row = positionsAlong(c[0], -2);
        const Expr diagonal = positionsAlong(c[0], -1) - cast(reshape(c[1], {}), DType::Int64);
        return select(c.flag("upper") ? lessEqual(row, diagonal) : lessEqual(diagonal, row), c[0], like(c[0], 0));
    });
}

} // namespace irscope::relay
