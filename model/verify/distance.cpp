#include "model/verify/distance.h"

#include "model/core/text.h"
#include "model/program/ops/strided.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace irscope {
namespace {

using program::Array;
using program::Ints;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr std::int64_t kMedianSample = 1001;
/// So many elements, or distinct values, are unlikely to agree by chance.
constexpr std::int64_t kMany = 16;
/// A float above it is taken for a quantity, although its tolerance may reach a whole number.
constexpr double kLargestClass = 100;
constexpr double kClearMargins = 500;

double defaultTolerance(DType dtype)
{
    if (!dtype.isFloat())
        return 0;
    if (dtype.bits() > 16)
        return dtype == DType::Float64 ? 1e-9 : 2e-5;
    return dtype == DType::Float16 ? 4e-3 : dtype == DType::BFloat16 ? 3e-2 : 0.125;
}

/// Calls `visit` with each position and the element there.
template <typename Visit>
void forEachReal(const Array& array, const Visit& visit)
{
    program::withElementType(array.dtype(), [&]<typename T>(T) {
        const T* elements = array.data<T>();
        const bool isWide = array.dtype() == DType::UInt64;
        for (std::int64_t at = 0, size = array.size(); at < size; ++at)
            visit(at, isWide ? array.realAt(at) : static_cast<double>(elements[at]));
    });
}

struct Magnitudes {
    double largest = 0;
    /// 1, but no more than the largest and no less than the median, which a mask's -1e9 does not move.
    double scale = 0;
};

Magnitudes magnitudesOf(const Array& array)
{
    double largest = 0;
    std::vector<double> sample;
    const std::int64_t step = array.size() / kMedianSample | 1;
    forEachReal(array, [&](std::int64_t at, double element) {
        if (element == 0 || !std::isfinite(element))
            return;
        largest = std::max(largest, std::abs(element));
        if (at % step == 0)
            sample.push_back(std::abs(element));
    });
    const auto median = sample.begin() + (std::ssize(sample) - 1) / 2;
    std::nth_element(sample.begin(), median, sample.end());
    return {largest, std::clamp(1.0, sample.empty() ? 0 : *median, largest)};
}

/// Exact, although the doubles of large integers are not.
double integerGap(std::int64_t left, std::int64_t right, DType dtype)
{
    const auto first = static_cast<std::uint64_t>(left);
    const auto second = static_cast<std::uint64_t>(right);
    return static_cast<double>((dtype == DType::UInt64 ? first < second : left < right) ? second - first
                                                                                        : first - second);
}

} // namespace

Distance distanceBetween(const Array& actual, const Array& reference, const Tolerance& tolerance)
{
    if (actual.dtype() != reference.dtype() || actual.shape() != reference.shape()) {
        return {.mismatch = u"%1 against %2"_s.arg(actual.type().text(), reference.type().text()),
                .largestAbsolute = kInfinity,
                .largestRelative = kInfinity,
                .cosine = 0,
                .scaled = kInfinity};
    }
    const DType dtype = actual.dtype();
    const Magnitudes magnitudes = magnitudesOf(reference);
    const double usual = defaultTolerance(dtype) * tolerance.slack;
    Distance distance{.count = actual.size(),
                      .absoluteTolerance = tolerance.absolute.value_or(usual * magnitudes.scale),
                      .relativeTolerance = tolerance.relative.value_or(usual)};
    const double unit = magnitudes.largest > 0 ? magnitudes.largest : 1;
    double product = 0;
    double actualSquares = 0;
    double referenceSquares = 0;
    forEachReal(reference, [&](std::int64_t at, double wanted) {
        const double found = actual.realAt(at);
        if (!std::isfinite(found) || !std::isfinite(wanted)) {
            if (found != wanted && !(std::isnan(found) && std::isnan(wanted))) {
                ++distance.differing;
                distance.largestAbsolute = distance.largestRelative = kInfinity;
            }
            return;
        }
        const double error =
            dtype.isFloat() ? std::abs(found - wanted)
                            : integerGap(actual.data<std::int64_t>()[at], reference.data<std::int64_t>()[at], dtype);
        product += found / unit * (wanted / unit);
        actualSquares += found / unit * (found / unit);
        referenceSquares += wanted / unit * (wanted / unit);
        if (error == 0)
            return;
        distance.differing += error > distance.absoluteTolerance + distance.relativeTolerance * std::abs(wanted);
        distance.largestAbsolute = std::max(distance.largestAbsolute, error);
        if (wanted != 0)
            distance.largestRelative = std::max(distance.largestRelative, error / std::abs(wanted));
    });
    const double norms = std::sqrt(actualSquares) * std::sqrt(referenceSquares);
    if (distance.largestAbsolute > 0)
        distance.cosine = norms > 0 && std::isfinite(norms) ? std::clamp(product / norms, -1.0, 1.0) : 0;
    distance.scaled = distance.largestAbsolute / unit;
    return distance;
}

namespace {

/// Both ways where the shape leaves it open.
program::Arrays everyChannelMove(const Array& array, const Ints& shape)
{
    program::Arrays moved;
    if (array.shape().size() != 4)
        return moved;
    const Ints strides = program::stridesOf(array.shape());
    for (const Ints& axes : {Ints{0, 2, 3, 1}, Ints{0, 3, 1, 2}}) {
        const auto permuted = [&](const Ints& of) { return Ints{of[0], of[axes[1]], of[axes[2]], of[axes[3]]}; };
        if (permuted(array.shape()) == shape)
            moved.push_back(program::stridedCopy(array, shape, permuted(strides)));
    }
    return moved;
}

} // namespace

Array withChannelsMoved(const Array& array, const Ints& shape)
{
    const program::Arrays moved = everyChannelMove(array, shape);
    return moved.empty() ? Array() : moved.front();
}

Distance distanceInAnyLayout(const Array& actual, const Array& reference, const Tolerance& tolerance)
{
    Distance best = distanceBetween(actual, reference, tolerance);
    if (best.agrees() || actual.dtype() != reference.dtype())
        return best;
    for (const Array& moved : everyChannelMove(reference, actual.shape())) {
        const Distance other = distanceBetween(actual, moved, tolerance);
        if (other.agrees() || !best.mismatch.isEmpty()) {
            best = other;
            best.isTransposed = true;
        }
    }
    return best;
}

bool isFeatureless(const Array& array)
{
    std::int64_t finite = 0;
    double first = 0;
    bool varies = false;
    forEachReal(array, [&](std::int64_t, double element) {
        if (!std::isfinite(element))
            return;
        first = finite++ == 0 ? element : first;
        varies = varies || element != first;
    });
    return finite == 0 || (!varies && array.size() > 1);
}

Sensitivity sensitivityOf(const Array& value, const Array& probe)
{
    if (isFeatureless(value))
        return Sensitivity::None;
    const bool isComparable = !probe.isNull() && probe.shape() == value.shape();
    const double share = defaultTolerance(value.dtype());
    const double scale = magnitudesOf(value).scale;
    std::int64_t moved = 0;
    std::int64_t graded = 0; // moved, and neither saturated nor a class
    bool isAnyClear = false; // as the one that a ReLU has left
    std::set<double> distinct;
    forEachReal(value, [&](std::int64_t at, double element) {
        const double margin = 2 * share * (scale + std::abs(element));
        if (!std::isfinite(element) || (isComparable && std::abs(element - probe.realAt(at)) <= margin))
            return;
        ++moved;
        const bool isLarge = value.dtype().isFloat() && std::abs(element) > kLargestClass;
        const double fraction = std::abs(isLarge ? element : element - std::round(element));
        graded += fraction > margin;
        isAnyClear = isAnyClear || fraction > kClearMargins * margin;
        if (std::ssize(distinct) < kMany && std::abs(element) > margin)
            distinct.insert(element);
    });
    if (4 * (std::ssize(distinct) < kMany ? graded : moved) >= value.size())
        return Sensitivity::Full;
    return moved >= kMany || isAnyClear ? Sensitivity::Broad : moved > 0 ? Sensitivity::Narrow : Sensitivity::None;
}

} // namespace irscope
