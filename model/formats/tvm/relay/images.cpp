#include "model/formats/tvm/relay/liftings.h"

#include <cmath>

namespace irscope::relay {
namespace {

Interpolation interpolationOf(const Call& c)
{
    using enum Interpolation;
    return c.choice<Interpolation>("method", {{"nearest_neighbor", Nearest},
                                              {"nearest", Nearest},
                                              {"linear", Linear},
                                              {"bilinear", Linear},
                                              {"trilinear", Linear},
                                              {"cubic", Cubic},
                                              {"bicubic", Cubic}});
}

Resize::Coordinates coordinatesOf(const Call& c)
{
    return c.choice<Resize::Coordinates>("coordinate_transformation_mode",
                                         {{"half_pixel", Resize::HalfPixel},
                                          {"align_corners", Resize::AlignCorners},
                                          {"asymmetric", Resize::Asymmetric},
                                          {"pytorch_half_pixel", Resize::PytorchHalfPixel},
                                          {"tf_half_pixel_for_nn", Resize::TfHalfPixelForNn},
                                          {"tf_crop_and_resize", Resize::TfCropAndResize}});
}

Resize::Rounding usualRounding(Resize::Coordinates coordinates)
{
    return coordinates == Resize::AlignCorners ? Resize::HalfAway : Resize::Floor;
}

Expr resize(const Call& c, const Shape& sizes, const std::function<std::vector<double>()>& region)
{
    const Resize op = resizeOf(c, sizes, region);
    return inChannelsFirst(c, c[0], sizes.size(),
                           [&](Expr x) { return resized(x, op, c.dtype("out_dtype", x.dtype())); });
}

Expr staticResize(const Call& c, std::size_t rank)
{
    const Ints sizes = c.integers("size");
    require(sizes.size() == rank, "size has %1 numbers for %2 axes", sizes.size(), rank);
    return resize(c, shapeOf(sizes), [&] { return c.reals("roi"); });
}

Dim scaledExtent(const Dim& extent, Expr scale)
{
    const Expr product =
        cast(sizeOf(scale.builder(), extent), DType::Float64) * cast(reshape(scale, {}), DType::Float64);
    return readSizes(cast(unary(Unary::RoundHalfEven, product), DType::Int64)).front();
}

Dim scaledExtent(Builder& builder, const Dim& extent, double scale)
{
    if (const std::optional<std::int64_t> size = extent.number())
        return truncated(std::nearbyint(static_cast<double>(*size) * scale));
    return scale == std::floor(scale) ? extent * truncated(scale)
                                      : scaledExtent(extent, scalar(builder, DType::Float64, scale));
}

/// The scales are the operands that follow the data, or else attributes.
Expr upsample(const Call& c, std::size_t rank)
{
    const auto coordinates = rank == 3                 ? coordinatesOf(c)
                             : c.flag("align_corners") ? Resize::AlignCorners
                                                       : Resize::Asymmetric;
    return inChannelsFirst(c, c[0], rank, [&](Expr x) {
        static constexpr std::array kScales{"scale_d", "scale_h", "scale_w"};
        Resize op{partOf(x.shape(), 2), interpolationOf(c), coordinates, usualRounding(coordinates), -0.5};
        for (std::size_t axis = 0; axis < rank; ++axis) {
            Dim& size = op.sizes[axis];
            size = c.size() > 1 ? scaledExtent(size, c[axis + 1])
                                : scaledExtent(c.builder(), size, c.real(kScales[3 - rank + axis]));
        }
        return resized(x, op, x.dtype());
    });
}

/// `count` numbers, evenly from 0 to 1. A single one is a half.
Expr fractions(Builder& builder, std::int64_t count, DType dtype)
{
    return count == 1 ? reals(builder, dtype, {0.5})
                      : cast(iota(builder, count), dtype) / static_cast<double>(count - 1);
}

Expr cropAndResize(const Call& c, Expr images)
{
    const Ints size = twoSizes(c, "crop_size");
    const Expr boxes = cast(c[1], DType::Float32);
    const Interpolation interpolation = interpolationOf(c);
    const Shape points{boxes.extent(0), size[0], size[1]};
    Exprs grid;
    Expr isOutside = scalar(c.builder(), DType::Bool, 0);
    for (const std::int64_t axis : {1, 0}) {
        const Expr start = slice(boxes, 1, {axis, 1});
        const Expr last = cast(sizeOf(c.builder(), images.extent(axis + 2) - 1), DType::Float32);
        Expr at =
            (start + (slice(boxes, 1, {axis + 2, 1}) - start) * fractions(c.builder(), size[axis], DType::Float32))
            * last;
        at = insertAxes(at, 2 - axis);
        isOutside = isOutside | less(at, like(at, 0)) | less(last, at);
        at = interpolation == Interpolation::Nearest ? unary(Unary::RoundHalfAway, at) : at;
        grid.push_back(broadcast(at * 2 / binary(Binary::Max, last, like(last, 1)) - 1, points));
    }
    const GridSample sample{interpolation, GridSample::Border, true};
    const Expr crops = c.builder().add(sample, {cast(take(images, c[2], 0), DType::Float32), stack(grid, -1)});
    return cast(select(insertAxes(isOutside, 1), like(crops, c.real("extrapolation_value")), crops),
                c.dtype("out_dtype", images.dtype()));
}

Expr gridSample(const Call& c)
{
    const auto padding = c.choice<GridSample::Padding>(
        "padding_mode",
        {{"zeros", GridSample::Zeros}, {"border", GridSample::Border}, {"reflection", GridSample::Reflection}});
    const GridSample sample{interpolationOf(c), padding, c.flag("align_corners")};
    return inChannelsFirst(c, c[0], c[0].rank() == 5 ? 3 : 2, [&](Expr x) {
        return c.builder().add(sample, {x, moveAxis(c[1], 1, -1)});
    });
}

} // namespace

Expr resized(Expr x, Resize resize, DType dtype, bool floorsWholeFactors)
{
    const bool isNearest = resize.interpolation == Interpolation::Nearest;
    if (!isNearest && x.dtype() != DType::Float64)
        x = cast(x, DType::Float32);
    // In two dimensions TVM floors on an axis that grows by a whole factor, whatever the rounding.
    if (floorsWholeFactors && isNearest && resize.sizes.size() == 2 && resize.coordinates == Resize::Asymmetric
        && resize.rounding != Resize::Floor) {
        Resize whole{partOf(x.shape(), 2), Interpolation::Nearest, Resize::Asymmetric};
        for (std::size_t axis = 0; axis < 2; ++axis) {
            if (floorDiv(resize.sizes[axis], whole.sizes[axis]) * whole.sizes[axis] == resize.sizes[axis])
                whole.sizes[axis] = resize.sizes[axis];
        }
        x = whole.sizes == partOf(x.shape(), 2) ? x : x.builder().add(whole, {x});
    }
    return cast(x.builder().add(std::move(resize), {x}), dtype);
}

Resize resizeOf(const Call& call, const Shape& sizes, const std::function<std::vector<double>()>& region)
{
    Resize op{sizes, interpolationOf(call), coordinatesOf(call)};
    op.rounding = call.choice<Resize::Rounding>("rounding_method", {{"", usualRounding(op.coordinates)},
                                                                    {"floor", Resize::Floor},
                                                                    {"ceil", Resize::Ceil},
                                                                    {"round", Resize::HalfAway},
                                                                    {"round_prefer_floor", Resize::HalfDown},
                                                                    {"round_prefer_ceil", Resize::HalfUp}});
    op.cubicAlpha = call.real("cubic_alpha");
    op.cubicExcludesOutside = call.flag("cubic_exclude");
    if (op.coordinates == Resize::TfCropAndResize) {
        op.region = region();
        op.extrapolation = call.real("extrapolation_value");
    }
    return op;
}

Expr affineGrid(Expr matrices, const Ints& sizes, bool alignsCorners)
{
    const auto rank = std::ssize(sizes);
    require(mayEqual(matrices.shape(), {matrices.extent(0), rank, rank + 1}), "%1 holds no matrices for %2 axes",
            matrices.type(), rank);
    const auto coefficient = [&](std::int64_t column) { return insertAxes(pick(matrices, 2, column), 2, rank); };
    Expr grid = coefficient(rank);
    for (std::int64_t column = 0; column < rank; ++column) {
        const std::int64_t size = sizes[rank - 1 - column];
        const Expr places =
            alignsCorners ? fractions(matrices.builder(), size, matrices.dtype())
                          : (cast(iota(matrices.builder(), size), matrices.dtype()) + 0.5) / static_cast<double>(size);
        const Expr coordinates = insertAxes(places * 2 - 1, 1, column);
        grid = grid + coefficient(column) * coordinates;
    }
    return grid;
}

Ints twoSizes(const Call& call, const char* name)
{
    Ints sizes = call.integers(name);
    require(sizes.size() == 2 && sizes[0] > 0 && sizes[1] > 0, "%1 must be two positive numbers", name);
    return sizes;
}

void addImageLiftings(LiftingColumn& column)
{
    column.add("image.resize1d", [](const Call& c) { return staticResize(c, 1); });
    column.add("image.resize2d", [](const Call& c) { return staticResize(c, 2); });
    column.add("image.resize3d", [](const Call& c) { return staticResize(c, 3); });
    column.add("dyn.image.resize2d", [](const Call& c) {
        return resize(c, readSizes(reshape(c[1], {2})), [&] { return constantReals(c[2], "the region"); });
    });
    column.add("nn.upsampling dyn.nn.upsampling", [](const Call& c) { return upsample(c, 2); });
    column.add("nn.upsampling3d dyn.nn.upsampling3d", [](const Call& c) { return upsample(c, 3); });
    column.add("image.crop_and_resize",
               [](const Call& c) { return inChannelsFirst(c, c[0], 2, [&](Expr x) { return cropAndResize(c, x); }); });
    column.add("image.affine_grid", [](const Call& c) { return affineGrid(c[0], twoSizes(c, "target_shape"), true); });
    column.add("image.grid_sample", gridSample);
}

} // namespace irscope::relay
