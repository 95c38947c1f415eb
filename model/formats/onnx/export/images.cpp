#include "model/formats/onnx/export/rules.h"
#include "model/program/ops/sampling.h"

#include <cmath>

namespace irscope::onnx_export {
namespace {

/// By Resize::Coordinates and Resize::Rounding. Null where the runtime has none that does the same.
constexpr const char* kCoordinateModes[]{"half_pixel",         "align_corners", "asymmetric",
                                         "pytorch_half_pixel", nullptr,         nullptr};
constexpr const char* kNearestModes[]{"floor", "ceil", "round_prefer_ceil", "round_prefer_floor", "round_prefer_ceil",
                                      nullptr};

Expr realOf(Builder& builder, const Dim& extent)
{
    return cast(sizeOf(builder, extent), DType::Float32);
}

/// Where each output of a spatial axis lies in the input, step for step as Resize computes it.
Expr sourceCoordinates(Expr x, const Resize& op, std::size_t axis)
{
    Builder& builder = x.builder();
    const Expr length = realOf(builder, x.shape()[axis + 2]);
    const Expr size = realOf(builder, op.sizes[axis]);
    const Expr output = cast(iota(builder, op.sizes[axis]), DType::Float32);
    const auto unlessSingle = [&](Expr several, Expr single) {
        return select(less(like(size, 1), size), several, single);
    };
    switch (op.coordinates) {
    case Resize::AlignCorners:
        return unlessSingle((length - 1) / (size - 1) * output, like(size, 0));
    case Resize::Asymmetric:
        return length / size * output;
    case Resize::TfHalfPixelForNn:
        return (output + 0.5) * (length / size);
    case Resize::TfCropAndResize: {
        const Expr start = like(size, op.region[axis]);
        const Expr end = like(size, op.region[op.sizes.size() + axis]);
        return unlessSingle(start * (length - 1) + output * (end - start) * (length - 1) / (size - 1),
                            (start + end) * 0.5 * (length - 1));
    }
    default:
        const Expr centres = (output + 0.5) * (length / size) - 0.5;
        return op.coordinates == Resize::HalfPixel ? centres : unlessSingle(centres, like(size, 0));
    }
}

Expr positionsWithin(Expr coordinates, const Dim& length)
{
    return cast(clamp(coordinates, like(coordinates, 0), realOf(coordinates.builder(), length - 1)), DType::Int64);
}

Expr nearestPositions(Expr coordinates, Resize::Rounding rounding, const Dim& length)
{
    // By Resize::Rounding: what is added, and how that is then rounded.
    static constexpr std::pair<double, Unary::Kind> kSteps[]{{1e-5, Unary::Floor},      {-1e-5, Unary::Ceil},
                                                             {0, Unary::RoundHalfAway}, {-0.5, Unary::Ceil},
                                                             {0.5, Unary::Floor},       {0, Unary::RoundHalfEven}};
    return positionsWithin(unary(kSteps[rounding].second, coordinates + kSteps[rounding].first), length);
}

/// As ONNX defines it, in the arithmetic of `Real`.
template <typename Real>
std::int64_t onnxNearest(const Resize& op, std::int64_t output, std::int64_t length, std::int64_t size)
{
    const auto at = static_cast<Real>(output);
    const Real scale = static_cast<Real>(size) / static_cast<Real>(length);
    const Real half = 0.5;
    Real coordinate = op.coordinates == Resize::Asymmetric ? at / scale : (at + half) / scale - half;
    if (size == 1 && op.coordinates != Resize::HalfPixel)
        coordinate = 0;
    else if (op.coordinates == Resize::AlignCorners)
        coordinate = at * static_cast<Real>(length - 1) / static_cast<Real>(size - 1);
    const Real nearest = op.rounding == Resize::Floor      ? std::floor(coordinate)
                         : op.rounding == Resize::Ceil     ? std::ceil(coordinate)
                         : op.rounding == Resize::HalfDown ? std::ceil(coordinate - half)
                                                           : std::floor(coordinate + half);
    return std::clamp<std::int64_t>(static_cast<std::int64_t>(nearest), 0, length - 1);
}

/// Whether ONNX's Resize in the modes of `written` picks the elements that `op` does, however a runtime rounds.
bool picksTheSame(Expr x, const Resize& op, const Resize& written)
{
    if (!kCoordinateModes[written.coordinates] || !kNearestModes[written.rounding]
        || op.coordinates == Resize::TfCropAndResize)
        return false;
    for (std::size_t axis = 0; axis < op.sizes.size(); ++axis) {
        const Dim& extent = x.shape()[axis + 2];
        const Array positions =
            x.builder().constantOf(nearestPositions(sourceCoordinates(x, op, axis), op.rounding, extent));
        const std::int64_t length = extent.number().value_or(0);
        if (positions.isNull() || length == 0)
            return false;
        for (std::int64_t output = 0; output < positions.size(); ++output) {
            const std::int64_t position = positions.data<std::int64_t>()[output];
            if (onnxNearest<float>(written, output, length, positions.size()) != position
                || onnxNearest<double>(written, output, length, positions.size()) != position)
                return false;
        }
    }
    return true;
}

/// One for each axis. Empty unless all are whole numbers.
std::vector<double> wholeScales(Expr x, const Resize& op)
{
    std::vector<double> scales{1, 1};
    for (std::size_t axis = 0; axis < op.sizes.size(); ++axis) {
        const std::int64_t scale = floorDiv(op.sizes[axis], x.shape()[axis + 2]).number().value_or(0);
        if (scale <= 0 || x.shape()[axis + 2] * scale != op.sizes[axis])
            return {};
        scales.push_back(static_cast<double>(scale));
    }
    return scales;
}

Expr resizeNode(const Site& site, const Resize& op)
{
    NodeAttributes attributes{{"coordinate_transformation_mode", kCoordinateModes[op.coordinates]}};
    if (op.interpolation == Interpolation::Nearest) {
        attributes.insert(attributes.end(), {{"mode", "nearest"}, {"nearest_mode", kNearestModes[op.rounding]}});
    } else if (op.interpolation == Interpolation::Linear) {
        attributes.push_back({"mode", "linear"});
    } else {
        attributes.insert(attributes.end(), {{"mode", "cubic"},
                                             floatAttribute("cubic_coeff_a", op.cubicAlpha),
                                             intAttribute("exclude_outside", op.cubicExcludesOutside)});
    }
    const std::vector<double> scales = wholeScales(site[0], op);
    const Exprs inputs = scales.empty()
                             ? Exprs{site[0], {}, {}, sizes(site.builder(), partOf(site[0].shape(), 0, 2) + op.sizes)}
                             : Exprs{site[0], {}, reals(site.builder(), DType::Float32, scales)};
    return addNode("Resize", inputs, site.type(), std::move(attributes));
}

Expr interpolatedAlong(Expr x, std::int64_t axis, Expr coordinates, const Resize& op)
{
    const Dim length = x.extent(axis);
    const Expr first = unary(Unary::Floor, coordinates);
    const Expr fraction = cast(coordinates, x.dtype()) - cast(first, x.dtype());
    const bool isCubic = op.interpolation == Interpolation::Cubic;
    const double alpha = op.cubicAlpha;
    const auto shaped = [&](Expr vector) { return insertAxes(vector, 1, x.rank() - 1 - axis); };
    Expr total;
    Expr weights = like(x, 0);
    for (int tap = isCubic ? -1 : 0; tap <= (isCubic ? 2 : 1); ++tap) {
        const Expr position = first + tap;
        const Expr distance = unary(Unary::Abs, fraction - tap);
        Expr weight = !isCubic               ? like(x, 1) - distance
                      : tap == 0 || tap == 1 ? (distance * (alpha + 2) - (alpha + 3)) * distance * distance + 1
                                             : ((distance - 5) * distance + 8) * distance * alpha - 4 * alpha;
        if (isCubic && op.cubicExcludesOutside)
            weight = weight * cast(equal(cast(positionsWithin(position, length), DType::Float32), position), x.dtype());
        const Expr share = take(x, positionsWithin(position, length), axis) * shaped(weight);
        total = isPresent(total) ? total + share : share;
        weights = weights + weight;
    }
    return isCubic && op.cubicExcludesOutside ? total / shaped(weights) : total;
}

/// By gathering, one axis at a time.
Expr resizedByPositions(const Site& site, const Resize& op)
{
    const bool isNearest = op.interpolation == Interpolation::Nearest;
    Expr x = cast(site[0], isNearest ? site.dtype() : atLeastFloat32(site.dtype()));
    Expr isOutside = scalar(site.builder(), DType::Bool, 0);
    for (std::int64_t axis = x.rank(); axis-- > 2;) {
        const Dim& length = site[0].extent(axis);
        const Expr coordinates = sourceCoordinates(site[0], op, axis - 2);
        x = isNearest ? take(x, nearestPositions(coordinates, op.rounding, length), axis)
                      : interpolatedAlong(x, axis, coordinates, op);
        const Expr strays =
            less(coordinates, like(coordinates, 0)) | less(realOf(site.builder(), length - 1), coordinates);
        isOutside = isOutside | insertAxes(strays, 1, x.rank() - 1 - axis);
    }
    x = cast(x, site.dtype());
    return op.coordinates == Resize::TfCropAndResize ? select(isOutside, like(x, op.extrapolation), x) : x;
}

Expr lowerResize(const Site& site, const Resize& op)
{
    const Expr x = site[0];
    if (!hasKernel("Resize", x.dtype()))
        return x.dtype() == DType::BFloat16 ? site.computedIn(DType::Float32) : resizedByPositions(site, op);
    if (op.interpolation != Interpolation::Nearest) {
        const bool hasRank = op.interpolation == Interpolation::Linear ? op.sizes.size() <= 3 : op.sizes.size() == 2;
        return hasRank && kCoordinateModes[op.coordinates] ? resizeNode(site, op) : resizedByPositions(site, op);
    }
    const Resize repeating{op.sizes, Interpolation::Nearest, Resize::Asymmetric, Resize::Floor};
    const bool repeats =
        op.coordinates == Resize::Asymmetric && op.rounding == Resize::Floor && !wholeScales(x, op).empty();
    if (repeats || picksTheSame(x, op, op))
        return resizeNode(site, op);
    return picksTheSame(x, op, repeating) ? resizeNode(site, repeating) : resizedByPositions(site, op);
}

Expr lowerGridSample(const Site& site, const GridSample& op)
{
    static constexpr const char* kModes[]{"nearest", "bilinear", "bicubic"};
    static constexpr const char* kPaddings[]{"zeros", "border", "reflection"};
    if (site[0].rank() != 4)
        throw Unsupported(u"opset %1 samples a grid only in two dimensions"_s.arg(kOpset));
    return addKernel("GridSample", {site[0], cast(site[1], kernelDType("GridSample", site.dtype()))}, site.type(),
                     {{"mode", kModes[static_cast<int>(op.interpolation)]},
                      {"padding_mode", kPaddings[op.padding]},
                      intAttribute("align_corners", op.alignsCorners)});
}

Expr lowerRoiAlign(const Site& site, const RoiAlign& op)
{
    if (op.isMax)
        throw Unsupported(u"ONNX's RoiAlign takes its maximum before it interpolates"_s);
    const Expr corners = cast(slice(site[1], 1, {1, 4}), kernelDType("RoiAlign", site.dtype()));
    return addKernel("RoiAlign", {site[0], corners, cast(pick(site[1], 1, 0), DType::Int64)}, site.type(),
                     {{"coordinate_transformation_mode", "output_half_pixel"},
                      intAttribute("output_height", op.height),
                      intAttribute("output_width", op.width),
                      intAttribute("sampling_ratio", std::max<std::int64_t>(op.samples, 0)),
                      floatAttribute("spatial_scale", op.scale)},
                     0b11);
}

} // namespace

void addImageRules(Rules& rules)
{
    rules.add(lowerResize);
    rules.add(lowerGridSample);
    rules.add(lowerRoiAlign);
}

} // namespace irscope::onnx_export
