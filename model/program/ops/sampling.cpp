#include "model/program/ops/sampling.h"

#include "model/program/ops/strided.h"
#include "model/program/ops/taps.h"

#include <algorithm>
#include <cmath>

namespace irscope::program {
namespace {

/// Further than any tensor reaches, and near enough to step from.
constexpr double kFarthest = 0x1p50;
constexpr double kMostSamples = 1 << 12;

/// The elements around a coordinate. They may lie outside the data.
Taps tapsAround(double coordinate, Interpolation interpolation, double alpha = -0.75)
{
    const double floor = std::floor(coordinate);
    const std::int64_t first = truncated(std::clamp(floor, -kFarthest, kFarthest));
    const double t = coordinate - floor;
    if (interpolation == Interpolation::Nearest)
        return {{first + (std::nearbyint(coordinate) > floor)}};
    if (interpolation == Interpolation::Linear)
        return {{first, 1 - t}, {first + 1, t}};
    const auto near = [&](double x) { return ((alpha + 2) * x - (alpha + 3)) * x * x + 1; };
    const auto far = [&](double x) { return ((x - 5) * x + 8) * x * alpha - 4 * alpha; };
    return {{first - 1, far(1 + t)}, {first, near(t)}, {first + 1, near(1 - t)}, {first + 2, far(2 - t)}};
}

void clampTaps(Taps& taps, std::int64_t length)
{
    for (Tap& tap : taps)
        tap.position = std::clamp<std::int64_t>(tap.position, 0, length - 1);
}

void dropTapsOutside(Taps& taps, std::int64_t length)
{
    std::erase_if(taps, [&](const Tap& tap) { return tap.position < 0 || tap.position >= length; });
}

/// The taps in row-major order of one more axis.
Taps outerProduct(const Taps& outer, const Taps& inner, std::int64_t innerLength)
{
    Taps taps;
    taps.reserve(outer.size() * inner.size());
    for (const Tap& one : outer) {
        for (const Tap& other : inner)
            taps.push_back({one.position * innerLength + other.position, one.weight * other.weight});
    }
    return taps;
}

double sumOfTaps(const double* image, const Taps& taps)
{
    double sum = 0;
    for (const Tap& tap : taps)
        sum += image[tap.position] * tap.weight;
    return sum;
}

float sourceCoordinate(const Resize& resize, std::size_t axis, float output, float length, float size)
{
    switch (resize.coordinates) {
    case Resize::AlignCorners:
        return size > 1 ? (length - 1) / (size - 1) * output : 0;
    case Resize::Asymmetric:
        return length / size * output;
    case Resize::TfHalfPixelForNn:
        return (output + 0.5F) * (length / size);
    case Resize::TfCropAndResize: {
        const auto start = static_cast<float>(resize.region[axis]);
        const auto end = static_cast<float>(resize.region[resize.sizes.size() + axis]);
        return size > 1 ? start * (length - 1) + output * (end - start) * (length - 1) / (size - 1)
                        : 0.5F * (start + end) * (length - 1);
    }
    default:
        return size > 1 || resize.coordinates == Resize::HalfPixel ? (output + 0.5F) * (length / size) - 0.5F : 0;
    }
}

float nearestCoordinate(Resize::Rounding rounding, float coordinate)
{
    constexpr float kSlack = 1e-5F; // for a whole number that the division missed
    switch (rounding) {
    case Resize::Floor:
        return std::floor(coordinate + kSlack);
    case Resize::Ceil:
        return std::ceil(coordinate - kSlack);
    case Resize::HalfAway:
        return std::round(coordinate);
    case Resize::HalfEven:
        return std::nearbyint(coordinate);
    case Resize::HalfDown:
        return std::ceil(coordinate - 0.5F);
    default:
        return std::floor(coordinate + 0.5F);
    }
}

Taps resizeTaps(const Resize& resize, float coordinate, std::int64_t length)
{
    const bool isNearest = resize.interpolation == Interpolation::Nearest;
    Taps taps = tapsAround(isNearest ? nearestCoordinate(resize.rounding, coordinate) : coordinate,
                           resize.interpolation, resize.cubicAlpha);
    if (resize.interpolation == Interpolation::Cubic && resize.cubicExcludesOutside) {
        dropTapsOutside(taps, length);
        double sum = 0;
        for (const Tap& tap : taps)
            sum += tap.weight;
        for (Tap& tap : taps)
            tap.weight /= sum;
    }
    clampTaps(taps, length);
    return taps;
}

/// Brings a coordinate from outside the data to where the padding takes it from.
double paddedCoordinate(const GridSample& sample, double coordinate, double length)
{
    if (sample.padding == GridSample::Zeros)
        return coordinate;
    const double start = sample.alignsCorners ? 0 : -0.5;
    const double span = sample.alignsCorners ? length - 1 : length;
    if (sample.padding == GridSample::Reflection && span > 0)
        coordinate = start + span - std::abs(std::fmod(std::abs(coordinate - start), 2 * span) - span);
    return std::clamp(coordinate, 0.0, length - 1);
}

Taps gridTaps(const GridSample& sample, double normalized, std::int64_t extent)
{
    const auto length = static_cast<double>(extent);
    const double coordinate =
        sample.alignsCorners ? (normalized + 1) * (length - 1) / 2 : (normalized + 1) * length / 2 - 0.5;
    const bool isCubic = sample.interpolation == Interpolation::Cubic;
    Taps taps = tapsAround(isCubic ? coordinate : paddedCoordinate(sample, coordinate, length), sample.interpolation);
    for (Tap& tap : std::span(taps).first(isCubic ? taps.size() : 0))
        tap.position = truncated(paddedCoordinate(sample, static_cast<double>(tap.position), length));
    dropTapsOutside(taps, extent);
    return taps;
}

/// The taps of each sample in one bin along one side of a box.
Scratch<Taps> binSamples(const RoiAlign& align, double from, double to, std::int64_t bin, std::int64_t bins,
                         std::int64_t extent)
{
    const float size = static_cast<float>(to * align.scale) - static_cast<float>(from * align.scale);
    const double binSize = (align.isHalfPixel ? size : std::max(size, 1.0F)) / static_cast<float>(bins);
    const double start = from * align.scale - (align.isHalfPixel ? 0.5 : 0);
    const double count = align.samples > 0 ? static_cast<double>(align.samples) : std::ceil(binSize);
    if (!(count <= kMostSamples))
        throw Failure(u"a box is too large, or is not a number"_s);
    Scratch<Taps> samples(static_cast<std::size_t>(std::max(count, 0.0)));
    for (std::size_t sample = 0; sample < samples.size(); ++sample) {
        const double at = start + (static_cast<double>(bin) + (static_cast<double>(sample) + 0.5) / count) * binSize;
        if (at >= -1 && at <= static_cast<double>(extent))
            samples[sample] = tapsAround(at, Interpolation::Linear);
        clampTaps(samples[sample], extent);
    }
    return samples;
}

void requireImage(const Type& data, std::size_t spatialRank)
{
    require(data.shape.size() == spatialRank + 2, "the data is %1, and must have rank %2", data, spatialRank + 2);
    require(mayReach(productOf(partOf(data.shape, 2)), 1), "the data %1 is empty", data);
}

} // namespace

Type Resize::resultTypes(const OperandTypes& in) const
{
    requireImage(in[0], sizes.size());
    require(coordinates != TfCropAndResize || region.size() == 2 * sizes.size(), "the region must have %1 numbers",
            2 * sizes.size());
    require(interpolation == Interpolation::Nearest || in[0].dtype.isFloat(), "only floats can be interpolated");
    return {in[0].dtype, partOf(in[0].shape, 0, 2) + in.resolve(sizes)};
}

Array Resize::evaluate(Evaluation& run) const
{
    if (Array empty = run.newResult(); empty.size() == 0)
        return empty;
    Array result = run.in[0];
    std::vector<Scratch<std::int64_t>> inside(sizes.size());
    for (std::size_t axis = sizes.size(); axis-- > 0;) {
        const std::int64_t length = result.shape()[axis + 2];
        Scratch<Taps> taps(run.sizeOf(sizes[axis]));
        for (std::int64_t output = 0; output < std::ssize(taps); ++output) {
            const float coordinate = sourceCoordinate(*this, axis, static_cast<float>(output),
                                                      static_cast<float>(length), static_cast<float>(taps.size()));
            taps[output] = resizeTaps(*this, coordinate, length);
            inside[axis].push_back(coordinate < 0 || coordinate > static_cast<float>(length - 1) ? -1 : output);
        }
        result = applyTaps(result, static_cast<std::int64_t>(axis) + 2, taps);
    }
    result.narrow();
    for (std::int64_t axis = 0; axis < std::ssize(inside) && coordinates == TfCropAndResize; ++axis)
        result = gatherAlong(result, axis + 2, inside[axis], Array::ofReals(result.dtype(), {}, {&extrapolation, 1}));
    return result;
}

Type GridSample::resultTypes(const OperandTypes& in) const
{
    const Shape& grid = in[1].shape;
    require(grid.size() >= 3 && grid.size() <= 5 && mayEqual(grid.back(), in[1].rank() - 2), "%1 is no grid", in[1]);
    requireImage(in[0], grid.size() - 2);
    require(mayEqual(in[0].shape[0], grid[0]), "the data %1 and the grid %2 differ in their batch", in[0], in[1]);
    return {in[0].dtype, partOf(in[0].shape, 0, 2) + partOf(grid, 1, grid.size() - 1)};
}

Array GridSample::evaluate(Evaluation& run) const
{
    const Array data = run.in[0].cast(DType::Float64);
    Array result(DType::Float64, run.resultShape());
    const Lanes from(data.shape(), 1);
    const Lanes to(result.shape(), 1);
    const std::int64_t rank = run.in[1].shape().back();
    for (std::int64_t point = 0; point < to.count(); ++point) {
        Taps taps{{}};
        for (std::int64_t axis = 0; axis < rank; ++axis) {
            const std::int64_t extent = data.shape()[axis + 2];
            taps = outerProduct(taps, gridTaps(*this, run.in[1].realAt((point + 1) * rank - 1 - axis), extent), extent);
        }
        for (std::int64_t channel = 0; channel < to.length; ++channel) {
            const double* image = data.data<double>() + (point / to.inner * from.length + channel) * from.inner;
            result.mutableData<double>()[to.at(point, channel)] = sumOfTaps(image, taps);
        }
    }
    return result.cast(run.in[0].dtype());
}

Type RoiAlign::resultTypes(const OperandTypes& in) const
{
    requireImage(in[0], 2);
    require(mayEqual(in[1].shape, {Dim::unknown(), 5}), "the boxes are %1, and must have five columns", in[1]);
    return {in[0].dtype, {in[1].shape[0], in[0].shape[1], height, width}};
}

Array RoiAlign::evaluate(Evaluation& run) const
{
    const Array data = run.in[0].cast(DType::Float64);
    const Ints& shape = data.shape();
    Array result(DType::Float64, run.resultShape());
    const Lanes bins(result.shape(), 1);
    for (std::int64_t bin = 0; bin < bins.count(); ++bin) {
        run.progress.poll();
        const auto box = [&](int column) { return run.in[1].realAt(bin / bins.inner * 5 + column); };
        const std::int64_t image = truncated(box(0));
        if (image < 0 || image >= shape[0])
            throw Failure(u"a box names image %1 of %2"_s.arg(image).arg(shape[0]));
        const Scratch<Taps> rows = binSamples(*this, box(2), box(4), bin / width % height, height, shape[2]);
        const Scratch<Taps> columns = binSamples(*this, box(1), box(3), bin % width, width, shape[3]);
        Scratch<double> totals(shape[1], isMax ? -std::numeric_limits<double>::infinity() : 0);
        for (std::size_t sample = 0; sample < rows.size() * columns.size(); ++sample) {
            const Taps taps = outerProduct(rows[sample / columns.size()], columns[sample % columns.size()], shape[3]);
            for (std::int64_t channel = 0; channel < shape[1]; ++channel) {
                const double value =
                    sumOfTaps(data.data<double>() + (image * shape[1] + channel) * shape[2] * shape[3], taps);
                totals[channel] = isMax ? std::max(totals[channel], value) : totals[channel] + value;
            }
        }
        for (std::int64_t channel = 0; channel < shape[1]; ++channel)
            result.mutableData<double>()[bins.at(bin, channel)] =
                totals[channel]
                / static_cast<double>(isMax ? 1 : std::max<std::size_t>(rows.size() * columns.size(), 1));
    }
    return result.cast(run.in[0].dtype());
}

} // namespace irscope::program
