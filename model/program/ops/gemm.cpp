#include "model/program/ops/gemm.h"

#include "model/program/ops/arithmetic.h"

#include <algorithm>

namespace irscope::program {

template <typename T>
void Gemm::multiply(const T* left, const T* right, T* result, const Progress& progress) const
{
    std::fill_n(result, rows * columns, 0);
    for (std::int64_t row = 0; row < rows && columns > 0; ++row, left += depth, result += columns) {
        progress.poll();
        for (std::int64_t inner = 0; inner < depth; ++inner) {
            const T* factors = right + (isRightTransposed ? inner : inner * columns);
            const std::int64_t step = isRightTransposed ? depth : 1;
            for (std::int64_t column = 0; column < columns; ++column)
                result[column] = plus(result[column], times(left[inner], factors[column * step]));
        }
    }
}

template void Gemm::multiply(const float*, const float*, float*, const Progress&) const;
template void Gemm::multiply(const double*, const double*, double*, const Progress&) const;
template void Gemm::multiply(const std::int64_t*, const std::int64_t*, std::int64_t*, const Progress&) const;

} // namespace irscope::program
