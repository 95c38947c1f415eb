#include "model/program/ops/reduction.h"

#include "model/program/memory_limit.h"
#include "model/program/ops/strided.h"

#include <algorithm>
#include <numeric>

namespace irscope::program {
namespace {

template <typename T>
bool sortsBefore(T left, T right, DType dtype)
{
    return isLess(left, right, dtype) || (std::isnan(right) && !std::isnan(left));
}

/// No template, so that the sort is compiled once.
void sortStably(std::span<std::int64_t> order, const std::function<bool(std::int64_t, std::int64_t)>& comesFirst)
{
    std::stable_sort(order.begin(), order.end(),
                     [&](std::int64_t one, std::int64_t other) { return comesFirst(one, other); });
}

Lanes lanesOf(const Array& x, std::int64_t axis)
{
    return {x.shape(), checkedAxis(axis, std::ssize(x.shape()))};
}

} // namespace

Ints reducedStrides(Ints shape, const Ints& axes)
{
    for (const std::int64_t axis : checkedAxes(axes, std::ssize(shape)))
        shape[axis] = 1;
    return broadcastStrides(shape, shape);
}

Type Reduce::resultTypes(const OperandTypes& in) const
{
    const Ints reduced = checkedAxes(axes, in[0].rank());
    Type result{in[0].dtype, {}};
    for (std::int64_t axis = 0; axis < in[0].rank(); ++axis) {
        if (const bool stays = !std::ranges::binary_search(reduced, axis); stays || keepsAxes)
            result.shape.push_back(stays ? in[0].shape[axis] : 1);
    }
    return result;
}

Array Reduce::evaluate(Evaluation& run) const
{
    const Array& x = run.in[0];
    const DType dtype = x.dtype();
    Array totals(dtype.isFloat() ? DType::Float64 : dtype, run.resultShape());
    withElementType(dtype, [&]<typename T>(T) {
        using Total = std::conditional_t<std::is_integral_v<T>, T, double>;
        const std::span out(totals.mutableData<Total>(), totals.size());
        std::ranges::fill(out, identityOf<Total>(combiner, dtype));
        forEachStretch(x.shape(), {reducedStrides(x.shape(), axes)}, [&](const Stretch& stretch) {
            for (std::int64_t element = 0; element < stretch.count; ++element) {
                Total& total = out[stretch.at(0, element)];
                total = combined<Total>(combiner, total, x.data<T>()[stretch.first + element], dtype);
            }
        });
        totals.narrow();
        for (Total& total : out.first(isMean && (x.size() > 0 || dtype.isFloat()) ? out.size() : 0)) {
            const std::int64_t count = x.size() / totals.size();
            total /= static_cast<Total>(count);
        }
    });
    return totals.cast(dtype);
}

Type ArgReduce::resultTypes(const OperandTypes& in) const
{
    require(mayReach(in[0].shape[checkedAxis(axis, in[0].rank())], 1), "axis %1 of %2 is empty", axis, in[0]);
    return {DType::Int64, Reduce{.axes = {axis}}.resultTypes(in).shape};
}

Array ArgReduce::evaluate(Evaluation& run) const
{
    const Array& x = run.in[0];
    const Lanes lanes = lanesOf(x, axis);
    Array result = run.newResult();
    withElementType(x.dtype(), [&]<typename T>(T) {
        for (std::int64_t lane = 0; lane < lanes.count(); ++lane) {
            std::int64_t best = 0;
            for (std::int64_t element = 1; element < lanes.length; ++element) {
                const T own = x.data<T>()[lanes.at(lane, element)];
                const T known = x.data<T>()[lanes.at(lane, best)];
                if (own == known ? prefersLast : isLess(isMax ? known : own, isMax ? own : known, x.dtype()))
                    best = element;
            }
            result.mutableData<std::int64_t>()[lane] = best;
        }
    });
    return result;
}

Type Scan::resultTypes(const OperandTypes& in) const
{
    checkedAxis(axis, in[0].rank());
    return in[0];
}

Array Scan::evaluate(Evaluation& run) const
{
    const Lanes lanes = lanesOf(run.in[0], axis);
    Array result = run.newResult();
    withElementType(result.dtype(), [&]<typename T>(T) {
        for (std::int64_t lane = 0; lane < lanes.count() && lanes.length > 0; ++lane) {
            T total = identityOf<T>(combiner, result.dtype());
            for (std::int64_t element = 0; element < lanes.length; ++element) {
                const std::int64_t position = lanes.at(lane, element);
                const T before =
                    std::exchange(total, combined(combiner, total, run.in[0].data<T>()[position], result.dtype()));
                result.mutableData<T>()[position] = isExclusive ? before : total;
            }
        }
    });
    result.narrow();
    return result;
}

Types TopK::resultTypes(const OperandTypes& in) const
{
    Shape shape = in[0].shape;
    Dim& extent = shape[checkedAxis(axis, in[0].rank())];
    require(mayReach(extent - in.resolve(count), 0), "axis %1 of %2 has fewer than %3 elements", axis, in[0], count);
    extent = in.resolve(count);
    return {{in[0].dtype, shape}, {DType::Int64, shape}};
}

Arrays TopK::evaluate(Evaluation& run) const
{
    const Array& x = run.in[0];
    const Lanes lanes = lanesOf(x, axis);
    const std::int64_t kept = run.sizeOf(count);
    Arrays results{run.newResult(0), run.newResult(1)};
    withElementType(x.dtype(), [&]<typename T>(T) {
        for (std::int64_t lane = 0; lane < lanes.count() && kept > 0; ++lane) {
            const auto valueAt = [&](std::int64_t element) { return x.data<T>()[lanes.at(lane, element)]; };
            Scratch<std::int64_t> order(lanes.length);
            std::iota(order.begin(), order.end(), std::int64_t{0});
            sortStably(order, [&](std::int64_t one, std::int64_t other) {
                return sortsBefore(valueAt(isDescending ? other : one), valueAt(isDescending ? one : other), x.dtype());
            });
            for (std::int64_t element = 0; element < kept; ++element) {
                results[0].mutableData<T>()[lanes.at(lane, element, kept)] = valueAt(order[element]);
                results[1].mutableData<std::int64_t>()[lanes.at(lane, element, kept)] = order[element];
            }
        }
    });
    return results;
}

} // namespace irscope::program
