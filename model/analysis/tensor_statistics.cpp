#include "model/analysis/tensor_statistics.h"

#include "model/core/tensor_elements.h"
#include "model/core/text.h"

#include <algorithm>
#include <cmath>

namespace irscope {
namespace {

TensorStatistics::Histogram emptyHistogram(const TensorStatistics::Summary& summary, bool isFloat, int mostBins)
{
    const double span = summary.maximum - summary.minimum;
    if (!isFloat && span < mostBins)
        return {summary.minimum - 0.5, summary.maximum + 0.5, std::vector<std::int64_t>(std::llround(span) + 1)};
    return {summary.minimum, summary.maximum, std::vector<std::int64_t>(span > 0 ? mostBins : 1)};
}

void measureSpread(const Tensor& tensor, TensorStatistics::Summary& summary, TensorStatistics::Histogram& histogram,
                   Progress& progress)
{
    // A power of two loses no digit, and keeps the squares of the largest and the smallest doubles in range.
    const double largest = std::max(-summary.minimum, summary.maximum);
    const double scale = std::ldexp(1, -std::clamp(std::ilogb(largest), -1000, 1000));
    const double low = histogram.low * scale;
    const double width = histogram.high * scale - low;
    const auto bins = static_cast<double>(histogram.counts.size());
    double seen = 0;
    double mean = 0;
    double squares = 0;
    readNumbers(tensor, progress, [&](std::span<const double> numbers) {
        for (const double number : numbers) {
            if (!std::isfinite(number))
                continue;
            // Welford's method, which keeps a small spread around a large mean.
            const double scaled = number * scale;
            const double step = scaled - mean;
            mean += step / ++seen;
            squares += step * (scaled - mean);
            const double bin = width > 0 ? std::min((scaled - low) * bins / width, bins - 1) : 0;
            ++histogram.counts[static_cast<std::size_t>(bin)];
        }
    });
    summary.mean = mean / scale;
    summary.deviation = std::sqrt(squares / seen) / scale;
}

} // namespace

TensorStatistics rangeOf(const Tensor& tensor, Progress& progress)
{
    TensorStatistics statistics;
    double minimum = std::numeric_limits<double>::infinity();
    double maximum = -minimum;
    readNumbers(tensor, progress, [&](std::span<const double> numbers) {
        statistics.count += std::ssize(numbers);
        for (const double number : numbers) {
            if (!std::isfinite(number)) {
                ++(std::isnan(number) ? statistics.nans : statistics.infinities);
                continue;
            }
            statistics.zeros += number == 0 ? 1 : 0;
            minimum = std::min(minimum, number);
            maximum = std::max(maximum, number);
        }
    });
    if (minimum <= maximum)
        statistics.finite = {minimum, maximum};
    return statistics;
}

QString boundText(double bound, const Tensor& tensor)
{
    return QString::number(bound, 'g', ElementFormat::of(tensor.dtype).isFloat() ? 4 : 16);
}

TensorStatistics statisticsOf(const Tensor& tensor, Progress& progress, int mostBins)
{
    progress.beginStage(u"Finding the range"_s);
    TensorStatistics statistics = rangeOf(tensor, progress);
    if (!statistics.finite)
        return statistics;
    progress.beginStage(u"Measuring the spread"_s);
    statistics.histogram =
        emptyHistogram(*statistics.finite, ElementFormat::of(tensor.dtype).isFloat(), std::max(mostBins, 1));
    measureSpread(tensor, *statistics.finite, statistics.histogram, progress);
    return statistics;
}

} // namespace irscope
