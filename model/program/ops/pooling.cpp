#include "model/program/ops/pooling.h"

#include "model/program/ops/strided.h"
#include "model/program/ops/taps.h"

#include <algorithm>

namespace irscope::program {
namespace {

/// Fills in the taps of one output on one spatial axis, and gives what its average is divided by.
using WindowReader = std::function<std::int64_t(std::size_t axis, std::int64_t output, Taps& taps)>;

Array pooled(const Evaluation& run, bool isMax, const WindowReader& readWindow)
{
    if (Array empty = run.newResult(); empty.size() == 0)
        return empty;
    const Ints shape = run.resultShape();
    Array result = run.in[0];
    Scratch<double> divisors{1};
    for (std::size_t axis = 0; axis + 2 < shape.size(); ++axis) {
        Scratch<Taps> taps(shape[axis + 2]);
        Scratch<double> products(divisors.size() * taps.size());
        for (std::size_t output = 0; output < taps.size(); ++output) {
            const std::int64_t count = readWindow(axis, static_cast<std::int64_t>(output), taps[output]);
            for (std::size_t earlier = 0; earlier < divisors.size(); ++earlier)
                products[earlier * taps.size() + output] =
                    divisors[earlier] * static_cast<double>(std::max<std::int64_t>(count, 1));
        }
        divisors = std::move(products);
        result = applyTaps(result, static_cast<std::int64_t>(axis) + 2, taps, isMax);
    }
    withElementType(result.dtype(), [&]<typename T>(T) {
        for (std::int64_t element = 0; element < result.size() && !isMax; ++element)
            result.mutableData<T>()[element] /= static_cast<T>(std::min(divisors[element % divisors.size()], 0x1p62));
    });
    result.narrow();
    return result;
}

/// The elements of a window that lie from `first` up to `last` in the input, as a range of them.
std::pair<std::int64_t, std::int64_t> elementsWithin(const WindowAxis& axis, std::int64_t kernel, std::int64_t output,
                                                     std::int64_t first, std::int64_t last)
{
    const auto firstAtOrAfter = [&](std::int64_t position) {
        const Dim element = ceilDiv(position - axis.inputPosition(output, 0), axis.dilation);
        return std::clamp<std::int64_t>(element.number().value_or(0), 0, kernel);
    };
    return {firstAtOrAfter(first), firstAtOrAfter(last)};
}

} // namespace

Type Pool::resultTypes(const OperandTypes& in) const
{
    requireWindow(window, in[0]);
    require(!window.empty() && kernel.size() == window.size(), "the window must have %1 extents", window.size());
    Type result = in[0];
    for (std::size_t axis = 0; axis < window.size(); ++axis) {
        require(kernel[axis] > 0, "the window's extents must be positive");
        result.shape[axis + 2] = window[axis].outputExtent(result.shape[axis + 2], kernel[axis], isCeil);
    }
    return result;
}

Array Pool::evaluate(Evaluation& run) const
{
    return pooled(run, isMax, [&](std::size_t axis, std::int64_t output, Taps& taps) {
        const WindowAxis& steps = window[axis];
        const std::int64_t length = run.in[0].shape()[axis + 2];
        const auto inside = elementsWithin(steps, kernel[axis], output, 0, length);
        for (std::int64_t element = inside.first; element < inside.second; ++element)
            taps.push_back({steps.inputPosition(output, element)});
        const auto padded = elementsWithin(steps, kernel[axis], output, -steps.before, length + steps.after);
        return countsPadding ? padded.second - padded.first : inside.second - inside.first;
    });
}

Type AdaptivePool::resultTypes(const OperandTypes& in) const
{
    require(!sizes.empty() && in[0].rank() == std::ssize(sizes) + 2, "the data is %1, and must have rank %2", in[0],
            sizes.size() + 2);
    return {in[0].dtype, partOf(in[0].shape, 0, 2) + in.resolve(sizes)};
}

Array AdaptivePool::evaluate(Evaluation& run) const
{
    return pooled(run, isMax, [&](std::size_t axis, std::int64_t output, Taps& taps) {
        const Dim length = run.in[0].shape()[axis + 2];
        const std::int64_t last = run.sizeOf(ceilDiv((output + 1) * length, run.sizeOf(sizes[axis])));
        for (std::int64_t at = run.sizeOf(floorDiv(output * length, run.sizeOf(sizes[axis]))); at < last; ++at)
            taps.push_back({at});
        return std::ssize(taps);
    });
}

} // namespace irscope::program
