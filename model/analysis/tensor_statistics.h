#pragma once

#include "model/core/progress.h"
#include "model/core/tensor.h"

#include <optional>

namespace irscope {

struct TensorStatistics {
    /// Of the finite elements. An integer above 2^53 is rounded.
    struct Summary {
        double minimum = 0;
        double maximum = 0;
        double mean = 0;
        double deviation = 0; ///< of the population, as NumPy's std()
    };
    /// Bins of equal width from `low` to `high`. Integers that span few values get a bin each.
    struct Histogram {
        double low = 0;
        double high = 0;
        std::vector<std::int64_t> counts;
    };

    std::int64_t count = 0;
    std::int64_t zeros = 0;
    std::int64_t nans = 0;
    std::int64_t infinities = 0;
    std::optional<Summary> finite; ///< absent, and the histogram empty, if no element is finite
    Histogram histogram;
};

/// Reads the tensor twice, in chunks. Throws Failure if its elements cannot be decoded or are not all there.
TensorStatistics statisticsOf(const Tensor& tensor, Progress& progress, int mostBins = 64);
/// Reads it once, and leaves out the mean, the deviation and the histogram.
TensorStatistics rangeOf(const Tensor& tensor, Progress& progress);

/// A minimum or maximum of the tensor: an integer whole, a float with four digits.
QString boundText(double bound, const Tensor& tensor);

} // namespace irscope
