#include "model/program/ops/gemm.h"

#include "model/program/errors.h"
#include "model/program/ops/arithmetic.h"

#include <oneapi/dnnl/dnnl.h>

#include <algorithm>

namespace irscope::program {
namespace {

/// oneDNN takes a tenth of a second to generate its kernels, which a small model would not earn back.
constexpr double kLeastLibraryMacs = 1 << 17;
/// A product is split so that it can be cancelled.
constexpr std::int64_t kMostMacsPerCall = std::int64_t{1} << 32;

void multiplyInLibrary(const Gemm& gemm, const float* left, const float* right, float* result, const Progress& progress)
{
    const std::int64_t step = std::max<std::int64_t>(kMostMacsPerCall / (gemm.columns * gemm.depth), 1);
    for (std::int64_t row = 0; row < gemm.rows; row += step) {
        progress.poll();
        const dnnl_status_t status = dnnl_sgemm(
            'N', gemm.isRightTransposed ? 'T' : 'N', std::min(step, gemm.rows - row), gemm.columns, gemm.depth, 1,
            left + row * gemm.depth, gemm.depth, right, gemm.isRightTransposed ? gemm.depth : gemm.columns, 0,
            result + row * gemm.resultStride, gemm.resultStride);
        if (status != dnnl_success)
            throw Failure(u"oneDNN could not multiply two matrices: status %1"_s.arg(status));
    }
}

} // namespace

template <typename T>
void Gemm::multiply(const T* left, const T* right, T* result, const Progress& progress) const
{
    if constexpr (std::is_same_v<T, float>) {
        if (static_cast<double>(rows) * static_cast<double>(columns * depth) >= kLeastLibraryMacs)
            return multiplyInLibrary(*this, left, right, result, progress);
    }
    const std::int64_t count = columns;
    const std::int64_t step = isRightTransposed ? depth : 1;
    for (std::int64_t row = 0; row < rows && count > 0; ++row, left += depth) {
        progress.poll();
        T* sums = result + row * resultStride;
        std::fill_n(sums, count, 0);
        for (std::int64_t inner = 0; inner < depth; ++inner) {
            const T factor = left[inner];
            const T* others = right + (isRightTransposed ? inner : inner * count);
            for (std::int64_t column = 0; column < count; ++column)
                sums[column] = plus(sums[column], times(factor, others[column * step]));
        }
    }
}

template void Gemm::multiply(const float*, const float*, float*, const Progress&) const;
template void Gemm::multiply(const double*, const double*, double*, const Progress&) const;
template void Gemm::multiply(const std::int64_t*, const std::int64_t*, std::int64_t*, const Progress&) const;

} // namespace irscope::program
