#include "model/formats/onnx/export/rules.h"
#include "model/program/ops/creation.h"
#include "model/program/ops/indexing.h"

namespace irscope::onnx_export {
namespace {

Expr integersIn(Builder& builder, const Ints& numbers)
{
    return sizes(builder, shapeOf(numbers));
}

Expr lowerIota(const Site& site, const Iota& op)
{
    Builder& builder = site.builder();
    return addNode("Range", {sizeOf(builder, 0), sizeOf(builder, op.length), sizeOf(builder, 1)}, site.type());
}

Expr lowerSizes(const Site& site, const Sizes& op)
{
    Exprs parts;
    for (auto first = op.extents.begin(); first != op.extents.end();) {
        const auto last = std::find_if_not(first, op.extents.end(), std::mem_fn(&Dim::isStatic));
        parts.push_back(first == last ? site.lowering().sizeScope().tensorFor(site.builder(), *first)
                                      : sizes(site.builder(), Shape(first, last)));
        first = first == last ? last + 1 : last;
    }
    return concat(parts, 0);
}

Exprs lowerReadSizes(const Site& site, const ReadSizes& op)
{
    for (std::int64_t position = 0; position < std::ssize(op.symbols); ++position)
        site.lowering().sizeScope().setToElement(op.symbols[position], site[0], position);
    return {};
}

Expr lowerAssume(const Site& site, const Assume& op)
{
    for (std::int64_t axis = 0; axis < site[0].rank(); ++axis) {
        if (op.shape[axis] != site[0].extent(axis))
            site.lowering().sizeScope().setToAxis(op.shape[axis], site[0], axis);
    }
    return site[0];
}

/// ONNX's constant form of a shape, in which 0 copies an extent and -1 takes what is left. Absent if it has none.
std::optional<Ints> constantShape(const Shape& from, const Shape& to)
{
    const auto symbolic = std::ssize(to) - std::ranges::count_if(to, &Dim::isStatic);
    Ints numbers;
    for (std::size_t axis = 0; axis < to.size(); ++axis) {
        const bool isCopied = axis < from.size() && from[axis] == to[axis];
        // Beside an extent that may be 0, nothing would say what is left.
        if (to[axis] == 0 || (!to[axis].isStatic() && !isCopied && symbolic > 1))
            return std::nullopt;
        numbers.push_back(to[axis].number().value_or(isCopied ? 0 : -1));
    }
    return numbers;
}

Expr reshapedTo(const Site& site, const Shape& shape)
{
    const Expr x = producerAs<Reshape>(site[0]) ? site.producerOf(site[0])[0] : site[0];
    const Shape& from = x.shape();
    if (from == shape)
        return x;
    if (shape.size() == 2 && from.size() > 2 && shape[0] == from[0] && shape[1] == productOf(partOf(from, 1)))
        return addNode("Flatten", {x}, site.type());
    const bool grows = shape.size() > from.size();
    if (const Ints axes = grows ? unitAxesBeyond(shape, from) : unitAxesBeyond(from, shape); !axes.empty())
        return addNode(grows ? "Unsqueeze" : "Squeeze", {x, integersIn(site.builder(), axes)}, site.type());
    if (const std::optional<Ints> numbers = constantShape(from, shape))
        return addNode("Reshape", {x, integersIn(site.builder(), *numbers)}, site.type());
    return addNode("Reshape", {x, sizes(site.builder(), shape)}, site.type(), {intAttribute("allowzero", 1)});
}

Expr lowerReshape(const Site& site, const Reshape& op)
{
    return reshapedTo(site, op.shape);
}

Expr lowerTranspose(const Site& site, const Transpose& op)
{
    if (sizesOf(site.type().shape) && passes::movesOnlyUnitAxes(site[0].shape(), op.permutation))
        return reshapedTo(site, site.type().shape);
    return addNode("Transpose", {site[0]}, site.type(), {{"perm", passes::normalizedPermutation(op.permutation)}});
}

Expr lowerBroadcast(const Site& site, const Broadcast& op)
{
    return addKernel("Expand", {site[0], sizes(site.builder(), op.shape)}, site.type(), {}, 0b1);
}

Expr lowerSlice(const Site& site, const Slice& op)
{
    constexpr std::int64_t kToTheEnd = std::numeric_limits<std::int64_t>::max();
    Builder& builder = site.builder();
    Expr x = site[0];
    Shape starts;
    Shape ends;
    Shape steps;
    Ints axes;
    for (std::int64_t axis = 0; axis < x.rank(); ++axis) {
        const auto& [begin, size, stride] = op.axes[axis];
        const Dim extent = x.extent(axis);
        const Dim step = size == 0 || size == 1 ? 1 : stride;
        const bool isForward = step.number() > 0;
        if (begin == 0 && size == extent && step == 1)
            continue;
        if (step == -1 && size == extent) {
            starts.emplace_back(-1);
            ends.emplace_back(-kToTheEnd);
        } else if (isForward || (step.isStatic() && step != 0 && size.isStatic())) {
            // Going backwards, only a position that counts from the end can lie before the first element.
            const Dim end = begin + size * step;
            starts.push_back(begin);
            ends.push_back(!isForward ? end - extent : end == extent && !end.isStatic() ? kToTheEnd : end);
        } else {
            x = take(x, iota(builder, size) * sizeOf(builder, step) + sizeOf(builder, begin), axis);
            continue;
        }
        steps.push_back(step);
        axes.push_back(axis);
    }
    if (axes.empty())
        return x;
    const Expr strides = steps == Shape(steps.size(), 1) ? Expr() : sizes(builder, steps);
    return addNode("Slice", {x, sizes(builder, starts), sizes(builder, ends), integersIn(builder, axes), strides},
                   site.type());
}

/// By any width.
Expr mirroredAlong(Expr x, std::int64_t axis, const Dim& before, const Dim& after, bool repeatsEdge)
{
    Builder& builder = x.builder();
    const Dim& length = x.extent(axis);
    const Expr period = sizeOf(builder, maxOf(2 * length - (repeatsEdge ? 0 : 2), 1));
    const Expr phase =
        binary(Binary::FloorMod, iota(builder, length + before + after) - sizeOf(builder, before), period);
    return take(x, select(less(phase, sizeOf(builder, length)), phase, period - phase - (repeatsEdge ? 1 : 0)), axis);
}

Expr lowerPad(const Site& site, const Pad& op)
{
    Builder& builder = site.builder();
    Expr x = site[0];
    const Shape widths = op.before + op.after;
    if (!std::ranges::all_of(widths, &Dim::isNeverNegative)) {
        Pad outwards = op;
        Slice kept;
        for (std::size_t axis = 0; axis < op.before.size(); ++axis) {
            outwards.before[axis] = maxOf(op.before[axis], 0);
            outwards.after[axis] = maxOf(op.after[axis], 0);
            kept.axes.push_back({outwards.before[axis] - op.before[axis], site.type().shape[axis]});
        }
        if (!std::ranges::all_of(outwards.before + outwards.after, &Dim::isNeverNegative))
            throw Unsupported(u"it needs a size whose formula is too long"_s);
        return builder.add(std::move(kept), {builder.add(std::move(outwards), site.operands())});
    }
    if (widths == Shape(widths.size(), 0))
        return x;
    bool mirrorsOnce = op.mode == Pad::Reflect;
    for (std::size_t side = 0; side < widths.size(); ++side)
        mirrorsOnce = mirrorsOnce && (widths[side] == 0 || mayReach(x.shape()[side % x.rank()] - widths[side], 1));
    if (op.mode == Pad::Edge || mirrorsOnce)
        return addKernel("Pad", {x, sizes(builder, widths)}, site.type(), {{"mode", mirrorsOnce ? "reflect" : "edge"}},
                         0b1);
    if (op.mode != Pad::Fill) {
        for (std::int64_t axis = 0; axis < x.rank(); ++axis) {
            if (op.before[axis] != 0 || op.after[axis] != 0)
                x = mirroredAlong(x, axis, op.before[axis], op.after[axis], op.mode == Pad::Symmetric);
        }
        return x;
    }
    Expr fill = reshape(site[1], {});
    // The runtime merges a Pad of zeros into the pool after it, whose own padding does not count. -0 it leaves alone.
    if (site.lowering().isPooled(site.operation().results[0]) && site.numberIn(site[1]) == 0
        && (x.dtype().isFloat() || site.boundsOf(x).isWithin(-0x1p53, 0x1p53))) {
        x = cast(x, x.dtype().isFloat() ? x.dtype() : x.dtype().bits() <= 16 ? DType::Float32 : DType::Float64);
        fill = like(x, -0.0);
    }
    return cast(addKernel("Pad", {x, sizes(builder, widths), fill}, {x.dtype(), site.type().shape}, {}, 0b101),
                site.dtype());
}

Expr lowerConcat(const Site& site, const Concat& op)
{
    if (site.operation().operands.size() == 1)
        return site[0];
    return addNode("Concat", site.operands(), site.type(), {intAttribute("axis", op.axis)});
}

Expr asIndices(Expr indices)
{
    return indices.dtype() == DType::Int32 ? indices : cast(indices, DType::Int64);
}

Expr lowerTake(const Site& site, const Take& op)
{
    return addNode("Gather", {site[0], asIndices(site[1])}, site.type(), {intAttribute("axis", op.axis)});
}

Expr lowerGatherElements(const Site& site, const GatherElements& op)
{
    return addNode("GatherElements", {site[0], asIndices(site[1])}, site.type(), {intAttribute("axis", op.axis)});
}

Expr lowerGatherNd(const Site& site, const GatherNd& op)
{
    return addNode("GatherND", {site[0], cast(site[1], DType::Int64)}, site.type(),
                   {intAttribute("batch_dims", op.batchRank)});
}

Expr scatteredBy(const char* type, const Site& site, Expr indices, Combiner combiner, NodeAttributes attributes)
{
    if (combiner == Combiner::Replace)
        return addNode(type, {site[0], indices, site[2]}, site.type(), std::move(attributes));
    if (combiner != Combiner::Sum && combiner != Combiner::Product)
        throw Unsupported(u"opset %1 cannot scatter a minimum or a maximum"_s.arg(kOpset));
    attributes.push_back({"reduction", combiner == Combiner::Sum ? "add" : "mul"});
    return addKernel(type, {site[0], indices, site[2]}, site.type(), std::move(attributes), 0b101);
}

Expr lowerScatterElements(const Site& site, const ScatterElements& op)
{
    return scatteredBy("ScatterElements", site, asIndices(site[1]), op.combiner, {intAttribute("axis", op.axis)});
}

Expr lowerScatterNd(const Site& site, const ScatterNd& op)
{
    return scatteredBy("ScatterND", site, cast(site[1], DType::Int64), op.combiner, {});
}

Expr lowerNonZero(const Site& site, const NonZero& /*op*/)
{
    const Shape& shape = site.type().shape;
    if (site[0].rank() == 0)
        throw Unsupported(u"runtimes disagree on the coordinates of a scalar"_s);
    return swapLastAxes(addNode("NonZero", {cast(site[0], DType::Bool)}, {DType::Int64, {shape[1], shape[0]}}));
}

} // namespace

void addMovementRules(Rules& rules)
{
    rules.add(lowerIota);
    rules.add(lowerSizes);
    rules.add(lowerReadSizes);
    rules.add(lowerAssume);
    rules.add(lowerReshape);
    rules.add(lowerTranspose);
    rules.add(lowerBroadcast);
    rules.add(lowerSlice);
    rules.add(lowerPad);
    rules.add(lowerConcat);
    rules.add(lowerTake);
    rules.add(lowerGatherElements);
    rules.add(lowerGatherNd);
    rules.add(lowerScatterElements);
    rules.add(lowerScatterNd);
    rules.add(lowerNonZero);
}

} // namespace irscope::onnx_export
