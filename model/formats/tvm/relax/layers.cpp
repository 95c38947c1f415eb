#include "model/formats/tvm/relax/liftings.h"
#include "model/formats/tvm/relay/liftings.h"
#include "model/program/ops/normalization.h"
#include "model/program/ops/suppression.h"

#include <algorithm>

namespace irscope::relax {
namespace {

Expr poolAsRelease(const RecordCall& c, std::size_t rank, bool isMax)
{
    const Pool op = relay::poolOf(c, rank, isMax);
    return relay::inChannelsFirst(c, c[0], rank, [&](Expr x) {
        Expr result = c.builder().add(op, {x});
        for (std::int64_t axis = 2; axis < x.rank() && op.isCeil; ++axis) {
            const Dim all = result.extent(axis);
            const Dim kept = minOf(all, maxOf(all - 1, op.window[axis - 2].startsBeforeEnd(x.extent(axis))));
            if (kept != all && hasChange(c, Change::CeilModeDropsWindowInPadding))
                result = slice(result, axis, {0, kept});
        }
        return result;
    });
}

/// A weight that has some axes of the data, shaped to broadcast with it.
Expr overAxes(Expr weight, Expr data, const Ints& axes)
{
    const Ints sorted = checkedAxes(axes, data.rank());
    Shape own;
    Shape spread(data.rank(), 1);
    for (const std::int64_t axis : sorted)
        own.push_back(spread[axis] = data.extent(axis));
    require(mayEqual(productOf(own), productOf(weight.shape())), "a weight is %1, and its axes of the data are %2",
            weight.type(), own);
    if (!mayEqual(own, weight.shape()))
        throw Unsupported(u"its axes are out of order, which TVM's kernel does not follow"_s);
    return reshape(weight, partOf(spread, sorted.empty() ? data.rank() : sorted.front()));
}

/// Gamma and beta always apply: TVM's kernels disregard `scale` and `center`.
Expr normalizedOver(const Call& c, Expr view, const Ints& axes, const Ints& weightAxes)
{
    const Normalize op{checkedAxes(axes, view.rank()), c.real("epsilon")};
    const Expr x = reshape(c.builder().add(op, {view}), c[0].shape());
    const Expr scaled = x * overAxes(c[1], x, weightAxes);
    return scaled + overAxes(c[2], x, weightAxes);
}

Expr normalizedGroups(const Call& c)
{
    const std::int64_t channels = c[0].axis(c.integer("channel_axis"));
    const Dim groups = c.integer("num_groups");
    const Shape& shape = c[0].shape();
    Ints axes{channels + 1};
    for (const std::int64_t axis : checkedAxes(c.integers("axes"), c[0].rank()))
        axes.push_back(axis < channels ? axis : axis + 1);
    const Shape grouped =
        partOf(shape, 0, channels) + Shape{groups, floorDiv(shape[channels], groups)} + partOf(shape, channels + 1);
    return normalizedOver(c, reshape(c[0], grouped), axes, {channels});
}

Expr rootMeanSquareNorm(const Call& c)
{
    if (c.size() > 2)
        throw Unsupported(u"with a bias, only its type is known"_s);
    const Ints axes = c.integers("axes");
    const Expr x = cast(c[0], DType::Float32);
    const Expr unit = x * unary(Unary::Rsqrt, mean(x * x, axes, true) + c.real("epsilon"));
    return cast(unit * overAxes(cast(c[1], DType::Float32), x, axes), c[0].dtype());
}

/// With the batch's own statistics, which also move the running ones.
Exprs trainingBatchNorm(const Call& c, const RelayOperator& inference)
{
    const std::int64_t axis = c[0].axis(c.integer("axis"));
    Ints others = axesBetween(0, c[0].rank());
    std::erase(others, axis);
    const Expr average = mean(c[0], others);
    const Expr deviation = c[0] - alongAxis(average, c[0], axis, "the mean");
    const Expr variance = mean(deviation * deviation, others);
    const double momentum = c.real("momentum");
    const auto moved = [&](Expr running, Expr own) {
        const Expr kept = running * (1 - momentum);
        return kept + own * momentum;
    };
    return {std::get<Exprs>(inference.on({c[0], c[1], c[2], average, variance}, c)).front(), moved(c[3], average),
            moved(c[4], variance)};
}

/// Queries, keys and values are [batch, position, head, element].
Expr attention(const Call& c)
{
    const auto byHead = [&](std::size_t operand) { return transpose(c[operand], {0, 2, 1, 3}); };
    const Expr queries = byHead(0);
    const Expr keys = byHead(1);
    if (c.has("window_size") || !mayEqual(queries.extent(1), keys.extent(1)))
        throw Unsupported(u"TVM has no kernel of its own for a sliding window or shared heads"_s);
    Expr scores = matmul(queries, keys, true);
    scores = c.has("scale") ? scores * c.real("scale")
                            : scores / unary(Unary::Sqrt, cast(sizeOf(c.builder(), queries.extent(3)), scores.dtype()));
    scores = c.size() > 3 ? scores + c[3] : scores;
    if (c.has("causal_mask")) {
        const Dim surplus = keys.extent(2) - queries.extent(2);
        const Dim reach = c.choice<Dim>("causal_mask", {{"TopLeft", 0}, {"BottomRight", maxOf(surplus, surplus * -1)}});
        const Expr query = positionsAlong(scores, 2);
        const Expr last = query + sizeOf(c.builder(), reach);
        const Expr isSeen = lessEqual(positionsAlong(scores, 3), last);
        scores = select(isSeen, scores, like(scores, -std::numeric_limits<double>::infinity()));
    }
    const Expr weights = c.builder().add(Softmax{3}, {scores});
    return transpose(matmul(weights, byHead(2)), {0, 2, 1, 3});
}

Expr resizeAsRelease(const RecordCall& c, std::size_t rank)
{
    const Shape sizes = sizesAt(c, 1);
    require(sizes.size() == rank, "the size has %1 numbers for %2 axes", sizes.size(), rank);
    Resize op = relay::resizeOf(c, sizes, [&] { return c.reals("roi"); });
    const bool rounds = op.interpolation == Interpolation::Nearest && op.rounding != Resize::Floor;
    if (rounds && op.rounding == Resize::HalfAway && hasChange(c, Change::TiesGoToEven))
        op.rounding = Resize::HalfEven;
    const bool floorsWholeFactors =
        rounds && op.coordinates == Resize::Asymmetric && !hasChange(c, Change::ResizeRoundsWholeFactors);
    return relay::inChannelsFirst(c, c[0], rank, [&](Expr x) {
        return relay::resized(x, op, c.dtype("out_dtype", x.dtype()), floorsWholeFactors);
    });
}

/// Unlike Relay's, it drops a box whose score is not positive, and lets a box of any class suppress.
Lifted suppressBoxes(const Call& c)
{
    if (c.has("soft_nms_sigma") && c.real("soft_nms_sigma") > 0)
        throw Unsupported(u"with soft_nms_sigma, only its type is known"_s);
    const Expr scores = pick(relay::boxesOf(c), 2, c.integer("score_index"));
    const Expr position = broadcast(positionsAlong(scores, 1), scores.shape());
    const Expr isValid = less(position, insertAxes(cast(c[1], DType::Int64), 1));
    const Expr keys = select(isValid, scores, like(scores, -std::numeric_limits<double>::infinity()));
    const Exprs sorted = c.builder().addMany(TopK{1, keys.extent(1)}, {keys});
    const Expr boxes = relay::rowsAt(c[0], sorted[1]);
    Expr isKept = less(like(keys, 0), sorted[0]);
    if (c.integer("top_k") > 0)
        isKept = isKept & less(position, like(position, c.real("top_k")));
    const bool hasClasses = c.integer("id_index") >= 0 && !c.flag("force_suppress");
    const Expr classes = hasClasses ? pick(boxes, 2, c.integer("id_index")) : broadcast(like(keys, 0), keys.shape());
    const Expr corners = slice(boxes, 2, {c.integer("coord_start"), 4});
    isKept =
        isKept & c.builder().add(SuppressOverlaps(), {corners, classes, isKept, like(keys, c.real("iou_threshold"))});
    if (c.integer("max_output_size") > 0) {
        const Expr earlier = c.builder().add(Scan{Combiner::Sum, 1, true}, {cast(isKept, DType::Int64)});
        isKept = isKept & less(earlier, like(earlier, c.real("max_output_size")));
    }
    if (c.flag("return_indices")) {
        return Exprs{relay::compacted(isKept, cast(relay::rowsAt(c[2], sorted[1]), DType::Int32)),
                     sum(cast(isKept, DType::Int32), {1}, true)};
    }
    return c.flag("invalid_to_bottom") ? relay::compacted(isKept, boxes) : relay::rowsOrMinusOne(isKept, boxes);
}

void addImages(Column& column)
{
    column.add("image.resize2d", [](const RecordCall& c) { return resizeAsRelease(c, 2); });
    column.add("image.resize3d", [](const RecordCall& c) { return resizeAsRelease(c, 3); });
    column.add("image.affine_grid", [](const Call& c) {
        const std::optional<Ints> sizes = sizesOf(sizesAt(c, 1));
        if (!sizes)
            throw Unsupported(u"TVM has no kernel for a symbolic size"_s);
        return relay::affineGrid(c[0], *sizes, !c.has("align_corners") || c.flag("align_corners"));
    });
    column.addAsInRelay("image.grid_sample vision.roi_pool");
    column.add("vision.roi_align", [same = column.relay("vision.roi_align")](const Call& c) {
        if (c.has("aligned") && c.flag("aligned"))
            throw Unsupported(u"when aligned, only its type is known"_s);
        return same(c);
    });
    column.add("vision.non_max_suppression", suppressBoxes);
    column.add("vision.get_valid_counts", [same = column.relay("vision.get_valid_counts")](const Call& c) {
        return same.on({c[0], like(c[0], c.real("score_threshold"))}, c);
    });
}

} // namespace

void addLayerLiftings(Column& column)
{
    column.addAsInRelay("nn.conv1d nn.conv2d nn.conv3d nn.conv1d_transpose nn.conv2d_transpose nn.conv3d_transpose "
                        "nn.adaptive_avg_pool1d nn.adaptive_avg_pool2d nn.adaptive_avg_pool3d");
    for (const std::size_t rank : {1, 2, 3}) {
        const QByteArray ending = "_pool" + QByteArray::number(static_cast<int>(rank)) + 'd';
        column.add(("nn.max" + ending).constData(), [=](const RecordCall& c) { return poolAsRelease(c, rank, true); });
        column.add(("nn.avg" + ending).constData(), [=](const RecordCall& c) { return poolAsRelease(c, rank, false); });
    }
    // Before 0.20 there is no attribute, and a plain build trains.
    column.add("nn.batch_norm", [inference = column.relay("nn.batch_norm")](const Call& c) {
        return !c.has("training") || c.flag("training") ? Lifted(trainingBatchNorm(c, inference)) : inference(c);
    });
    column.add("nn.layer_norm",
               [](const Call& c) { return normalizedOver(c, c[0], c.integers("axes"), c.integers("axes")); });
    column.add("nn.instance_norm",
               [](const Call& c) { return normalizedOver(c, c[0], c.integers("axes"), {c.integer("channel_axis")}); });
    column.add("nn.group_norm", normalizedGroups);
    column.add("nn.rms_norm", rootMeanSquareNorm);
    column.add("nn.attention nn.attention_bias", attention);
    addImages(column);
}

} // namespace irscope::relax
