#include "model/program/ops/normalization.h"

#include "model/program/memory_limit.h"
#include "model/program/ops/reduction.h"
#include "model/program/ops/strided.h"

#include <algorithm>

namespace irscope::program {

Type Softmax::resultTypes(const OperandTypes& in) const
{
    checkedAxis(axis, in[0].rank());
    return in[0];
}

Array Softmax::evaluate(Evaluation& run) const
{
    const Array x = run.in[0].cast(DType::Float64);
    const Lanes lanes(x.shape(), checkedAxis(axis, std::ssize(x.shape())));
    Array result(DType::Float64, x.shape());
    for (std::int64_t lane = 0; lane < lanes.count() && lanes.length > 0; ++lane) {
        const double* in = x.data<double>() + lanes.at(lane, 0);
        double* out = result.mutableData<double>() + lanes.at(lane, 0);
        const std::int64_t end = lanes.length * lanes.inner;
        double largest = in[0];
        for (std::int64_t at = 0; at < end; at += lanes.inner)
            largest = std::max(largest, in[at]);
        double sum = 0;
        for (std::int64_t at = 0; at < end; at += lanes.inner)
            sum += out[at] = std::exp(in[at] - largest);
        for (std::int64_t at = 0; at < end; at += lanes.inner)
            out[at] = isLog ? in[at] - largest - std::log(sum) : out[at] / sum;
    }
    return result.cast(run.in[0].dtype());
}

Type Normalize::resultTypes(const OperandTypes& in) const
{
    checkedAxes(axes, in[0].rank());
    return in[0];
}

Array Normalize::evaluate(Evaluation& run) const
{
    if (run.in[0].size() == 0)
        return run.in[0];
    const Array x = run.in[0].cast(DType::Float64);
    const auto* in = x.data<double>();
    const auto forEachElement = [&](const auto& visit) {
        forEachStretch(x.shape(), {reducedStrides(x.shape(), axes)}, [&](const Stretch& stretch) {
            for (std::int64_t element = 0; element < stretch.count; ++element)
                visit(stretch.first + element, stretch.at(0, element));
        });
    };
    std::int64_t groups = x.size();
    for (const std::int64_t axis : checkedAxes(axes, std::ssize(x.shape())))
        groups /= x.shape()[axis];
    const double count = static_cast<double>(x.size()) / static_cast<double>(groups);
    Scratch<double> means(groups);
    Scratch<double> variances(groups);
    Array result(DType::Float64, x.shape());
    auto* out = result.mutableData<double>();
    forEachElement([&](std::int64_t at, std::int64_t group) { means[group] += in[at]; });
    forEachElement([&](std::int64_t at, std::int64_t group) {
        out[at] = in[at] - means[group] / count;
        variances[group] += out[at] * out[at] / count;
    });
    forEachElement([&](std::int64_t at, std::int64_t group) { out[at] /= std::sqrt(variances[group] + epsilon); });
    return result.cast(run.in[0].dtype());
}

Type BatchNorm::resultTypes(const OperandTypes& in) const
{
    if (!in[0].dtype.isFloat())
        throw Unsupported(u"it normalizes %1, and only floats are understood"_s.arg(in[0].dtype.name()));
    const Dim& channels = in[0].shape[checkedAxis(axis, in[0].rank())];
    std::size_t position = 0;
    for (const char* name : {"gamma", "beta", "the mean", "the variance"}) {
        const Type& vector = in[++position];
        require(mayEqual(vector.shape, {channels}), "%1 is %2, and axis %3 of the data has %4 elements", name, vector,
                axis, channels);
    }
    return in[0];
}

Array BatchNorm::evaluate(Evaluation& run) const
{
    Array result = run.newResult();
    const Lanes lanes(result.shape(), checkedAxis(axis, std::ssize(result.shape())));
    withElementType(result.dtype(), [&]<typename T>(T) {
        Scratch<T> scales(lanes.length);
        Scratch<T> shifts(lanes.length);
        for (std::int64_t channel = 0; channel < lanes.length; ++channel) {
            const double scale = run.in[1].realAt(channel) / std::sqrt(run.in[4].realAt(channel) + epsilon);
            scales[channel] = static_cast<T>(scale);
            shifts[channel] = static_cast<T>(run.in[2].realAt(channel) - run.in[3].realAt(channel) * scale);
        }
        const T* in = run.in[0].data<T>();
        T* out = result.mutableData<T>();
        for (std::int64_t row = 0; row < lanes.outer * lanes.length && lanes.inner > 0; ++row) {
            const T scale = scales[row % lanes.length];
            const T shift = shifts[row % lanes.length];
            for (std::int64_t at = row * lanes.inner; at < (row + 1) * lanes.inner; ++at)
                out[at] = in[at] * scale + shift;
        }
    });
    result.narrow();
    return result;
}

} // namespace irscope::program
