#include "model/program/ops/movement.h"

#include "model/program/ops/strided.h"

#include <algorithm>

namespace irscope::program {
namespace {

/// Where a padded axis takes its element from; -1 for the fill.
std::int64_t paddedSource(Pad::Mode mode, std::int64_t position, std::int64_t length)
{
    if (position >= 0 && position < length)
        return position;
    if (mode == Pad::Fill || length == 0)
        return -1;
    if (mode == Pad::Edge || length == 1)
        return std::clamp<std::int64_t>(position, 0, length - 1);
    const std::int64_t period = mode == Pad::Reflect ? 2 * length - 2 : 2 * length;
    const std::int64_t phase = (position % period + period) % period;
    return phase < length ? phase : period - phase - (mode == Pad::Symmetric);
}

} // namespace

Type Reshape::resultTypes(const OperandTypes& in) const
{
    Type result{in[0].dtype, in.resolve(shape)};
    const Dim before = productOf(in[0].shape);
    const Dim after = productOf(result.shape);
    require(mayEqual(before, after), "%1 has %2 elements, and the shape %3 has %4", in[0], before, result.shape, after);
    return result;
}

Array Reshape::evaluate(Evaluation& run) const
{
    // The rule passes a shape whose product overflows, or that has two negative extents.
    if (run.in[0].size() == 0 || productOf(shapeOf(run.resultShape())).isUnknown()
        || std::ranges::any_of(run.resultShape(), [](std::int64_t extent) { return extent < 0; }))
        return run.newResult();
    return run.in[0].reshaped(run.resultShape());
}

Type Assume::resultTypes(const OperandTypes& in) const
{
    Type result{in[0].dtype, in.resolve(shape)};
    require(mayEqual(in[0].shape, result.shape), "%1 is declared as %2", in[0], result);
    return result;
}

Array Assume::evaluate(Evaluation& run) const
{
    return run.in[0];
}

Type Transpose::resultTypes(const OperandTypes& in) const
{
    require(std::ssize(permutation) == in[0].rank(), "%1 axes are given for %2", permutation.size(), in[0]);
    checkedAxes(permutation, in[0].rank());
    Type result{in[0].dtype, {}};
    result.shape.reserve(permutation.size());
    for (const std::int64_t axis : permutation)
        result.shape.push_back(in[0].shape[checkedAxis(axis, in[0].rank())]);
    return result;
}

Array Transpose::evaluate(Evaluation& run) const
{
    const Ints own = stridesOf(run.in[0].shape());
    Ints strides = permutation;
    for (std::int64_t& axis : strides)
        axis = own[checkedAxis(axis, std::ssize(own))];
    return stridedCopy(run.in[0], run.resultShape(), strides);
}

Type Broadcast::resultTypes(const OperandTypes& in) const
{
    Type result{in[0].dtype, in.resolve(shape)};
    const Shape& from = in[0].shape;
    const auto fits = [](const Dim& own, const Dim& wanted) { return mayEqual(own, 1) || mayEqual(own, wanted); };
    require(from.size() <= shape.size() && std::equal(from.rbegin(), from.rend(), result.shape.rbegin(), fits),
            "the shape %1 does not broadcast to %2", from, result.shape);
    return result;
}

Array Broadcast::evaluate(Evaluation& run) const
{
    return stridedCopy(run.in[0], run.resultShape(), broadcastStrides(run.in[0].shape(), run.resultShape()));
}

Type Slice::resultTypes(const OperandTypes& in) const
{
    require(std::ssize(axes) == in[0].rank(), "%1 axes are given for %2", axes.size(), in[0]);
    Type result{in[0].dtype, {}};
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
        const Dim size = result.shape.emplace_back(in.resolve(axes[axis].size));
        const Dim first = in.resolve(axes[axis].begin);
        const Dim step = in.resolve(axes[axis].step);
        if (size.number().value_or(0) <= 0 || !first.isStatic() || !step.isStatic())
            continue;
        for (const Dim& position : {first, first + (size - 1) * step}) {
            require(position.number() >= 0 && mayReach(in[0].shape[axis] - position, 1),
                    "the slice reaches position %1 on axis %2 of %3", position, axis, in[0]);
        }
    }
    return result;
}

Array Slice::evaluate(Evaluation& run) const
{
    const Ints shape = run.resultShape();
    Ints strides = stridesOf(run.in[0].shape());
    std::int64_t offset = 0;
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
        offset += shape[axis] > 0 ? run.sizeOf(axes[axis].begin) * strides[axis] : 0;
        strides[axis] *= shape[axis] > 1 ? run.sizeOf(axes[axis].step) : 0;
    }
    return stridedCopy(run.in[0], shape, strides, offset);
}

Type Pad::resultTypes(const OperandTypes& in) const
{
    require(std::ssize(before) == in[0].rank() && after.size() == before.size(),
            "%1 axes are padded, but the data is %2", before.size(), in[0]);
    require(mayEqual(productOf(in[1].shape), 1), "the value to pad with is %1, not one number", in[1]);
    Type result{in.commonDType(), in[0].shape};
    for (std::size_t axis = 0; axis < before.size(); ++axis)
        result.shape[axis] = result.shape[axis] + in.resolve(before[axis]) + in.resolve(after[axis]);
    return result;
}

Array Pad::evaluate(Evaluation& run) const
{
    const Ints shape = run.resultShape();
    Array result = run.in[0];
    for (std::int64_t axis = 0; axis < std::ssize(shape); ++axis) {
        if (before[axis] == 0 && after[axis] == 0)
            continue;
        Array sources(DType::Int64, {shape[axis]});
        const std::span positions(sources.mutableData<std::int64_t>(), shape[axis]);
        for (std::int64_t position = 0; position < shape[axis]; ++position)
            positions[position] = paddedSource(mode, run.sizeOf(position - before[axis]), result.shape()[axis]);
        result = gatherAlong(result, axis, positions, run.in[1]);
    }
    return result;
}

Type Concat::resultTypes(const OperandTypes& in) const
{
    Type result{in.commonDType(), in[0].shape};
    const std::int64_t joined = checkedAxis(axis, result.rank());
    for (std::size_t part = 1; part < in.size(); ++part) {
        require(in[part].rank() == result.rank(), "%1 and %2 differ in rank", in[0], in[part]);
        for (std::int64_t other = 0; other < result.rank(); ++other) {
            Dim& extent = result.shape[other];
            const Dim& own = in[part].shape[other];
            require(other == joined || mayEqual(extent, own), "%1 and %2 differ on axis %3", in[0], in[part], other);
            extent = other == joined ? extent + own : moreSpecific(extent, own);
        }
    }
    return result;
}

Array Concat::evaluate(Evaluation& run) const
{
    Array result = run.newResult();
    const std::int64_t outer = Lanes(result.shape(), checkedAxis(axis, std::ssize(result.shape()))).outer;
    withElementType(result.dtype(), [&]<typename T>(T) {
        T* out = result.mutableData<T>();
        for (std::int64_t block = 0; block < outer && result.size() > 0; ++block) {
            for (const Array& part : run.in)
                out = std::copy_n(part.data<T>() + block * (part.size() / outer), part.size() / outer, out);
        }
    });
    return result;
}

} // namespace irscope::program
