#include "model/formats/onnx/liftings/liftings.h"
#include "model/program/ops/sampling.h"
#include "model/program/ops/suppression.h"

namespace irscope::onnx_liftings {
namespace {

Expr gridSample(const OnnxCall& c)
{
    using enum Interpolation;
    const GridSample sample{
        c.choice<Interpolation>(
            "mode",
            {{"nearest", Nearest}, {"linear", Linear}, {"bilinear", Linear}, {"cubic", Cubic}, {"bicubic", Cubic}}),
        c.choice<GridSample::Padding>(
            "padding_mode",
            {{"zeros", GridSample::Zeros}, {"border", GridSample::Border}, {"reflection", GridSample::Reflection}}),
        c.flag("align_corners")};
    return c.builder().add(sample, {c[0], c[1]});
}

Expr roiAlign(const OnnxCall& c)
{
    if (!c.choice<bool>("mode", {{"avg", true}, {"max", false}}))
        throw Unsupported(u"its mode max takes the largest weighted corner, which irscope does not compute"_s);
    const bool isHalfPixel =
        c.version() >= 16
        && c.choice<bool>("coordinate_transformation_mode", {{"half_pixel", true}, {"output_half_pixel", false}});
    const RoiAlign align{.height = c.integer("output_height"),
                         .width = c.integer("output_width"),
                         .scale = c.real("spatial_scale"),
                         .samples = c.integer("sampling_ratio"),
                         .isHalfPixel = isHalfPixel};
    const Expr boxes = widened(c[1]);
    return c.builder().add(align, {c[0], concat({insertAxes(cast(c[2], boxes.dtype()), 1), boxes}, 1)});
}

Expr nonMaxSuppression(const OnnxCall& c)
{
    Builder& builder = c.builder();
    const Shape& shape = c[1].shape(); // batch, classes, boxes
    require(shape.size() == 3 && mayEqual(c[0].shape(), {shape[0], shape[2], 4}),
            "%1 are not the boxes of the scores %2", c[0].type(), c[1].type());
    const auto setting = [&](std::size_t position, DType dtype) {
        return c.hasOperand(position) ? reshape(c[position], {}) : scalar(builder, dtype, 0);
    };
    Expr corners = c[0];
    if (c.flag("center_point_box")) {
        const Expr centres = slice(corners, 2, {0, 2});
        const Expr halves = slice(corners, 2, {2, 2}) / 2;
        corners = concat({centres - halves, centres + halves}, 2);
    }
    const Exprs sorted = builder.addMany(TopK{2, shape[2]}, {c[1]});
    const Expr ordered = builder.add(GatherNd{1}, {corners, insertAxes(sorted[1], 3)});
    const Expr isCandidate =
        c.hasOperand(4) ? less(reshape(c[4], {}), sorted[0]) : filled(builder, DType::Bool, shape, 1);
    // An overlap must exceed ONNX's threshold, and so reach the next float.
    const Expr bits = builder.add(Bitcast{DType::Int32}, {unary(Unary::Abs, setting(3, DType::Float32))});
    const Shape lists{shape[0] * shape[1], shape[2]};
    const Expr survives = builder.add(SuppressOverlaps(),
                                      {reshape(ordered, lists + Shape{4}), filled(builder, DType::Int64, lists, 0),
                                       reshape(isCandidate, lists), builder.add(Bitcast{DType::Float32}, {bits + 1})});
    const Expr isKept = reshape(survives, shape) & isCandidate;
    const Expr places = builder.add(Scan{Combiner::Sum, 2}, {cast(isKept, DType::Int64)});
    const Expr chosen = builder.add(NonZero(), {isKept & lessEqual(places, setting(2, DType::Int64))});
    return concat({slice(chosen, 1, {0, 2}), insertAxes(builder.add(GatherNd(), {sorted[1], chosen}), 1)}, 1);
}

} // namespace

void addImages(Column& column)
{
    column.add("GridSample", gridSample);
    column.add("RoiAlign", roiAlign);
    column.add("NonMaxSuppression", nonMaxSuppression);
}

} // namespace irscope::onnx_liftings
