#include "model/formats/tvm/relay/liftings.h"
#include "model/program/ops/indexing.h"
#include "model/program/ops/suppression.h"

namespace irscope::relay {
namespace {

Expr roiAlign(const Call& c, Expr images)
{
    const Ints size = twoSizes(c, "pooled_size");
    const bool isMax = c.choice<bool>("mode", {{"avg", false}, {"max", true}});
    return c.builder().add(RoiAlign{size[0], size[1], c.real("spatial_scale"), c.integer("sample_ratio"), isMax},
                           {images, c[1]});
}

Exprs validCounts(const Call& c)
{
    const Expr boxes = boxesOf(c);
    Expr isValid = less(cast(reshape(c[1], {}), boxes.dtype()), pick(boxes, 2, c.integer("score_index")));
    if (c.integer("id_index") >= 0)
        isValid = isValid & lessEqual(like(boxes, 0), pick(boxes, 2, c.integer("id_index")));
    const Expr positions = broadcast(cast(positionsAlong(isValid, 1), DType::Int32), isValid.shape());
    return {sum(cast(isValid, DType::Int32), {1}), compacted(isValid, boxes), compacted(isValid, positions)};
}

/// (boxes, how many are valid, their indices, the most to keep, the threshold). A threshold of 0 keeps all as they are.
Lifted suppressNonMaxima(const Call& c)
{
    const Expr givenScores = pick(boxesOf(c), 2, c.integer("score_index"));
    const Expr zero = like(givenScores, 0);
    const Expr position = broadcast(positionsAlong(givenScores, 1), givenScores.shape());
    const Expr isValid = less(position, insertAxes(cast(c[1], DType::Int64), 1));
    const Expr threshold = cast(reshape(c[4], {}), zero.dtype());
    const Expr isOff = lessEqual(threshold, zero);
    const Expr keys = select(isValid, givenScores, like(zero, -std::numeric_limits<double>::infinity()));
    const Expr order = select(isOff, position, c.builder().addMany(TopK{1, keys.extent(1)}, {keys})[1]);
    const Expr boxes = rowsAt(c[0], order);

    const Expr isAmongBest =
        c.integer("top_k") > 0 ? isValid & less(position, like(position, c.real("top_k"))) : isValid;
    const Expr competes = isAmongBest & less(zero, rowsAt(givenScores, order));
    const Expr noClasses = broadcast(zero, keys.shape());
    const Expr classes = c.integer("id_index") >= 0 ? pick(boxes, 2, c.integer("id_index")) : noClasses;
    const Expr survives = c.builder().add(SuppressOverlaps(), {slice(boxes, 2, {c.integer("coord_start"), 4}),
                                                               c.flag("force_suppress") ? noClasses : classes,
                                                               competes & lessEqual(zero, classes), threshold});
    const Expr most = cast(reshape(c[3], {}), DType::Int64);
    const Expr earlier = c.builder().add(Scan{Combiner::Sum, 1, true}, {cast(competes & survives, DType::Int64)});
    const Expr hasRoom = less(most, like(most, 0)) | less(earlier, most);
    const Expr isKept = select(isOff, isValid, select(competes, survives, isAmongBest) & hasRoom);
    if (c.flag("return_indices")) {
        const Expr indices = cast(rowsAt(c[2], order), DType::Int32);
        const Expr isListed = isKept & lessEqual(like(indices, 0), indices);
        return Exprs{compacted(isListed, indices), sum(cast(isListed, DType::Int32), {1}, true)};
    }
    return c.flag("invalid_to_bottom") ? compacted(isKept & lessEqual(zero, pick(boxes, 2, 0)), boxes)
                                       : rowsOrMinusOne(isKept, boxes);
}

/// Darknet's reorg, which reads its input as if it had another shape.
Expr yoloReorg(const Call& c)
{
    const Dim stride = c.integer("stride");
    require(c[0].rank() == 4, "the data is %1, and must have rank 4", c[0].type());
    const Shape& in = c[0].shape();
    const Expr blocks = reshape(c[0], {in[0], floorDiv(in[1], stride * stride), in[2], stride, in[3], stride});
    return reshape(transpose(blocks, {0, 3, 5, 1, 2, 4}),
                   {in[0], in[1] * stride * stride, floorDiv(in[2], stride), floorDiv(in[3], stride)});
}

} // namespace

Expr rowsAt(Expr rows, Expr order)
{
    return rows.builder().add(GatherElements{1},
                              {rows, broadcast(insertAxes(order, 2, rows.rank() - 2), rows.shape())});
}

Expr rowsOrMinusOne(Expr isKept, Expr rows)
{
    return select(insertAxes(isKept, 2, rows.rank() - 2), rows, like(rows, -1));
}

Expr compacted(Expr isKept, Expr rows)
{
    const Exprs sorted = rows.builder().addMany(TopK{1, rows.extent(1)}, {cast(isKept, DType::Int32)});
    return rowsOrMinusOne(cast(sorted[0], DType::Bool), rowsAt(rows, sorted[1]));
}

Expr boxesOf(const Call& c)
{
    require(c[0].rank() == 3, "the boxes are %1, and must have rank 3", c[0].type());
    return c[0];
}

void addDetectionLiftings(LiftingColumn& column)
{
    column.add("vision.roi_align",
               [](const Call& c) { return inChannelsFirst(c, c[0], 2, [&](Expr x) { return roiAlign(c, x); }); });
    column.add("vision.roi_pool", [](const Call& c) {
        return inChannelsFirst(c, c[0], 2, [&](Expr x) {
            return c.typesOnly({{x.dtype(), Shape{c[1].extent(0), x.extent(1)} + shapeOf(twoSizes(c, "pooled_size"))}})
                .front();
        });
    });
    column.add("vision.get_valid_counts", validCounts);
    column.add("vision.yolo_reorg", yoloReorg);
    column.add("vision.non_max_suppression", suppressNonMaxima);
    column.add("vision.multibox_prior", [](const Call& c) {
        const auto anchors = std::ssize(c.reals("sizes")) + std::ssize(c.reals("ratios")) - 1;
        return c.typesOnly({{c[0].dtype(), {1, c[0].extent(2) * c[0].extent(3) * anchors, 4}}}).front();
    });
    column.add("vision.multibox_transform_loc", [](const Call& c) {
        return c.typesOnly({{c[0].dtype(), {c[0].extent(0), c[2].extent(1), 6}}, {DType::Int32, {c[0].extent(0)}}});
    });
    column.add("vision.proposal", [](const Call& c) {
        return c.typesOnly({{c[0].dtype(), {c[0].extent(0) * c.integer("rpn_post_nms_top_n"), 5}}}).front();
    });
}

} // namespace irscope::relay
