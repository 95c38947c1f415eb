#pragma once

#include "model/program/operator.h"

namespace irscope::program {

struct Softmax {
    std::int64_t axis = 0;
    bool isLog = false;

    static constexpr auto kName = "softmax";
    Type resultTypes(const OperandTypes& in) const;
    Array evaluate(Evaluation& run) const;
};

/// (x - mean) / sqrt(variance + epsilon), with the statistics of x itself over the axes.
struct Normalize {
    Ints axes;
    double epsilon = 0;

    static constexpr auto kName = "normalize";
    Type resultTypes(const OperandTypes& in) const;
    Array evaluate(Evaluation& run) const;
};

/// (x, gamma, beta, mean, variance), the last four being vectors along the axis.
struct BatchNorm {
    std::int64_t axis = 1;
    double epsilon = 0;

    static constexpr auto kName = "batch_norm";
    Type resultTypes(const OperandTypes& in) const;
    Array evaluate(Evaluation& run) const;
};

} // namespace irscope::program
