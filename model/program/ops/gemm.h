#pragma once

#include "model/core/progress.h"

#include <cstdint>

namespace irscope::program {

/// left[rows, depth] times right[depth, columns], all in row-major order.
struct Gemm {
    std::int64_t rows = 0;
    std::int64_t columns = 0;
    std::int64_t depth = 0;
    bool isRightTransposed = false;      ///< so it is [columns, depth]
    std::int64_t resultStride = columns; ///< from one row of the result to the next

    /// For the three types that arrays hold. Large products of floats come from oneDNN.
    template <typename T>
    void multiply(const T* left, const T* right, T* result, const Progress& progress) const;
};

} // namespace irscope::program
