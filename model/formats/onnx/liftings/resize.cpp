#include "model/formats/onnx/liftings/liftings.h"

// The core resize takes its scale from the sizes, and only resizes spatial axes. ONNX's takes any scale for any axis,
// even while it runs, so here each axis is a Take of computed positions. Coordinates are float32, in ONNX Runtime's
// order of operations, since the nearest element depends on it.
namespace irscope::onnx_liftings {
namespace {

enum class Filter { Nearest, Linear, Cubic };
enum class Mapping { HalfPixel, HalfPixelSymmetric, PytorchHalfPixel, AlignCorners, Asymmetric, TfHalfPixel, Crop };
enum class Nearest { HalfDown, HalfUp, Floor, Ceil, Legacy };

struct ResizeSettings {
    Filter filter = Filter::Nearest;
    Mapping mapping = Mapping::Asymmetric;
    Nearest nearest = Nearest::Legacy;
    double cubicAlpha = 0;
    double extrapolation = 0;
    bool excludesOutside = false;
    bool antialiases = false;
};

struct ResizedAxis {
    std::int64_t axis = 0;
    Dim size;
    Expr scale;
    Expr exactSize; ///< before it is rounded down
    Expr start;     ///< of the region to crop
    Expr end;
};

ResizeSettings resizeSettingsOf(const OnnxCall& c)
{
    using enum Mapping;
    const auto filter = c.choice<Filter>("mode", {{"nearest", Filter::Nearest},
                                                  {"linear", Filter::Linear},
                                                  {"bilinear", Filter::Linear},
                                                  {"cubic", Filter::Cubic}});
    if (c.version() < 11)
        return {filter};
    return {filter,
            c.choice<Mapping>("coordinate_transformation_mode", {{"half_pixel", HalfPixel},
                                                                 {"half_pixel_symmetric", HalfPixelSymmetric},
                                                                 {"pytorch_half_pixel", PytorchHalfPixel},
                                                                 {"align_corners", AlignCorners},
                                                                 {"asymmetric", Asymmetric},
                                                                 {"tf_half_pixel_for_nn", TfHalfPixel},
                                                                 {"tf_crop_and_resize", Crop}}),
            c.choice<Nearest>("nearest_mode", {{"round_prefer_floor", Nearest::HalfDown},
                                               {"round_prefer_ceil", Nearest::HalfUp},
                                               {"floor", Nearest::Floor},
                                               {"ceil", Nearest::Ceil}}),
            c.real("cubic_coeff_a"),
            c.real("extrapolation_value"),
            c.flag("exclude_outside"),
            c.flag("antialias")};
}

Expr floatSize(Builder& builder, const Dim& extent)
{
    return cast(sizeOf(builder, extent), DType::Float32);
}

/// Where each output lies in the input.
Expr sourceCoordinates(Mapping mapping, const ResizedAxis& to, Expr length)
{
    const Expr outputs = cast(iota(length.builder(), to.size), DType::Float32);
    const Expr size = floatSize(length.builder(), to.size);
    const Expr isLong = less(like(size, 1), size);
    const Expr centres = (outputs + 0.5) / to.scale;
    switch (mapping) {
    case Mapping::HalfPixel:
        return centres - 0.5;
    case Mapping::HalfPixelSymmetric:
        return length / 2 * (like(size, 1) - size / (to.scale * length)) + centres - 0.5;
    case Mapping::PytorchHalfPixel:
        return select(isLong, centres - 0.5, like(size, 0));
    case Mapping::AlignCorners:
        return select(isLong, outputs * (length - 1) / (to.exactSize - 1), like(size, 0));
    case Mapping::TfHalfPixel:
        return select(equal(to.scale, like(size, 1)), outputs, centres);
    case Mapping::Crop:
        return select(isLong,
                      to.start * (length - 1) + outputs * (to.end - to.start) * (length - 1) / (to.exactSize - 1),
                      broadcast((to.start + to.end) * (length - 1) * 0.5, outputs.shape()));
    default:
        return outputs / to.scale;
    }
}

Expr nearestPositions(Nearest rule, Expr coordinates, Expr scale)
{
    if (rule == Nearest::Legacy)
        return select(less(scale, like(scale, 1)), unary(Unary::Ceil, coordinates), unary(Unary::Floor, coordinates));
    const double shift = rule == Nearest::HalfDown ? -0.5 : rule == Nearest::HalfUp ? 0.5 : 0;
    const bool roundsUp = rule == Nearest::HalfDown || rule == Nearest::Ceil;
    return unary(roundsUp ? Unary::Ceil : Unary::Floor, cast(coordinates, DType::Float64) + shift);
}

Expr filterWeights(const ResizeSettings& settings, Expr distances)
{
    const Expr one = like(distances, 1);
    if (settings.filter == Filter::Linear)
        return unary(Unary::Relu, one - distances);
    const double alpha = settings.cubicAlpha;
    const Expr near = (distances * (alpha + 2) - (alpha + 3)) * distances * distances + 1;
    const Expr far = (((distances - 5) * distances + 8) * distances - 4) * alpha;
    return select(less(distances, one), near, select(less(distances, one + 1), far, like(one, 0)));
}

Expr liesWithin(Expr coordinates, Expr length)
{
    return lessEqual(like(coordinates, 0), coordinates) & lessEqual(coordinates, cast(length - 1, coordinates.dtype()));
}

Expr resizeAlong(const OnnxCall& c, const ResizeSettings& settings, Expr x, const ResizedAxis& to)
{
    Builder& builder = c.builder();
    const Expr length = floatSize(builder, x.extent(to.axis));
    const Expr coordinates = sourceCoordinates(settings.mapping, to, length);
    const std::int64_t axesAfter = x.rank() - 1 - to.axis;
    const auto elementsAt = [&](Expr positions) {
        const Expr last = sizeOf(builder, x.extent(to.axis) - 1);
        return take(x, clamp(cast(positions, DType::Int64), like(last, 0), last), to.axis);
    };
    if (settings.filter == Filter::Nearest)
        return elementsAt(nearestPositions(settings.nearest, coordinates, to.scale));
    // Against aliasing, the filter is stretched by as much as the axis shrinks.
    const Expr one = scalar(builder, DType::Float64, 1);
    const Expr density = settings.antialiases ? binary(Binary::Min, cast(to.scale, DType::Float64), one) : one;
    const Expr radius = unary(Unary::Ceil, like(one, settings.filter == Filter::Linear ? 1 : 2) / density);
    const Expr centres = insertAxes(cast(coordinates, DType::Float64), 1);
    const Expr taps =
        unary(Unary::Floor, centres) + cast(iota(builder, sizeIn(c, radius * 2)), DType::Float64) - radius + 1;
    Expr weights = filterWeights(settings, unary(Unary::Abs, taps - centres) * density);
    if (settings.excludesOutside)
        weights = select(liesWithin(taps, length), weights, like(one, 0));
    weights = cast(weights / sum(weights, {1}, true), x.dtype());
    return sum(elementsAt(taps) * insertAxes(weights, 2, axesAfter), {to.axis + 1});
}

/// Cropping fills what lies outside on any axis, so it comes after all interpolation.
Expr withExtrapolation(const ResizeSettings& settings, Expr resized, const ResizedAxis& to, const Dim& extent)
{
    const Expr length = floatSize(resized.builder(), extent);
    const Expr isInside = liesWithin(sourceCoordinates(settings.mapping, to, length), length);
    return select(insertAxes(isInside, 1, resized.rank() - 1 - to.axis), resized,
                  like(resized, settings.extrapolation));
}

std::optional<double> constantNumber(Expr number)
{
    const Array known = number.builder().constantOf(number);
    return known.isNull() ? std::nullopt : std::optional(known.realAt(0));
}

ResizedAxis scaledAxis(const OnnxCall& c, std::int64_t axis, Expr scale, bool rounds)
{
    const Dim& extent = c[0].extent(axis);
    const Expr exact = scale * floatSize(c.builder(), extent);
    const double factor = constantNumber(scale).value_or(0.5);
    require(factor > 0, "a scale is %1", factor);
    if (factor == std::floor(factor))
        return {axis, extent * truncated(factor), scale, exact};
    return {axis, sizeIn(c, rounds ? exact + 0.5 : exact), scale, exact};
}

std::optional<Expr> scalesOf(const OnnxCall& c)
{
    if (c.has("height_scale"))
        return reals(c.builder(), DType::Float32, {1, 1, c.real("height_scale"), c.real("width_scale")});
    if (c.has("scales"))
        return reals(c.builder(), DType::Float32, c.reals("scales"));
    const std::size_t position = c.version() < 11 ? 1 : 2;
    return c.hasOperand(position) && lengthOf(c[position]) > 0
               ? std::optional(cast(flatten(c[position]), DType::Float32))
               : std::nullopt;
}

std::vector<ResizedAxis> resizedAxes(const OnnxCall& c)
{
    Builder& builder = c.builder();
    const Ints axes = c.has("axes") ? c.integers("axes") : axesBetween(0, c[0].rank());
    checkedAxes(axes, c[0].rank());
    const QString policy = c.text("keep_aspect_ratio_policy");
    const std::optional<Expr> scales = scalesOf(c);
    const std::int64_t count = lengthOf(scales ? *scales : c[3]);
    require(count == std::ssize(axes), "%1 scales or sizes are given for %2 axes", count, axes.size());
    const Shape wanted = scales ? Shape() : sizesIn(c, asList(c[3]));
    std::vector<ResizedAxis> all;
    for (std::int64_t position = 0; position < count; ++position) {
        const std::int64_t axis = c[0].axis(axes[position]);
        if (scales) {
            all.push_back(scaledAxis(c, axis, pick(*scales, 0, position), false));
        } else {
            const Expr size = floatSize(builder, wanted[position]);
            const bool isKept = wanted[position] == c[0].extent(axis);
            all.push_back(
                {axis, wanted[position], isKept ? like(size, 1) : size / floatSize(builder, c[0].extent(axis)), size});
        }
    }
    if (scales || policy.isEmpty() || policy == u"stretch" || all.empty())
        return all;
    const auto kind =
        c.choice<Binary::Kind>("keep_aspect_ratio_policy", {{"not_larger", Binary::Min}, {"not_smaller", Binary::Max}});
    Expr common = all.front().scale;
    for (const ResizedAxis& each : all)
        common = binary(kind, common, each.scale);
    for (ResizedAxis& each : all)
        each = scaledAxis(c, each.axis, common, true);
    return all;
}

Expr resize(const OnnxCall& c)
{
    const ResizeSettings settings = resizeSettingsOf(c);
    if (settings.filter != Filter::Nearest && !c[0].dtype().isFloat())
        throw Unsupported(u"ONNX does not say how interpolated integers are rounded"_s);
    std::vector<ResizedAxis> axes = resizedAxes(c);
    const bool crops = settings.mapping == Mapping::Crop;
    Expr x = widened(c[0]);
    for (std::int64_t position = 0; position < std::ssize(axes); ++position) {
        ResizedAxis& to = axes[position];
        bool isKept = constantNumber(to.scale) == 1;
        if (crops) {
            const Expr region = reshape(cast(c[1], DType::Float32), {2 * std::ssize(axes)});
            to.start = pick(region, 0, position);
            to.end = pick(region, 0, std::ssize(axes) + position);
            isKept = isKept && constantNumber(to.start) == 0 && constantNumber(to.end) == 1;
        }
        x = isKept ? x : resizeAlong(c, settings, x, to);
    }
    for (const ResizedAxis& to : std::span(axes).first(crops ? axes.size() : 0))
        x = withExtrapolation(settings, x, to, c[0].extent(to.axis));
    return cast(x, c[0].dtype());
}

} // namespace

void addResize(Column& column)
{
    column.add("Resize Upsample", resize);
}

} // namespace irscope::onnx_liftings
