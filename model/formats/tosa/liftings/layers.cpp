#include "model/formats/tosa/liftings/liftings.h"
#include "model/program/ops/linear.h"
#include "model/program/ops/pooling.h"

#include <cmath>
#include <numbers>

namespace irscope::tosa {
namespace {

Expr channelsFirst(Expr x)
{
    return moveAxis(x, -1, 1);
}

Expr channelsLast(Expr x)
{
    return moveAxis(x, 1, -1);
}

/// `product` gets the input and the weight without their zero points, in the accumulator's type.
Expr withBias(const TosaCall& c, const std::function<Expr(Expr input, Expr weight)>& product)
{
    const DType result = c.resultDType();
    const DType accumulator =
        c.has("acc_type") ? dtypeNamed(c.text("acc_type")) : impliedAccumulator(c[0].dtype(), result);
    const Expr input = withoutZeroPoint(c, c[0], "input_zp", accumulator);
    const Expr total = cast(product(input, withoutZeroPoint(c, c[1], "weight_zp", accumulator)), result);
    return total + cast(c[2], result);
}

Expr convolved(const TosaCall& c)
{
    return withBias(c, [&](Expr input, Expr weight) {
        const Conv conv{windowOf(c.op(), c.op().is("CONV3D") ? 3 : 2)};
        return channelsLast(c.builder().add(conv, {channelsFirst(input), channelsFirst(weight)}));
    });
}

/// The weight is [height, width, channels, multiplier].
Expr convolvedDepthwise(const TosaCall& c)
{
    return withBias(c, [&](Expr input, Expr weight) {
        const std::optional<std::int64_t> groups = moreSpecific(input.extent(3), weight.extent(2)).number();
        if (!groups)
            throw Unsupported(u"its number of channels is not known"_s);
        const Expr kernel = reshape(transpose(weight, {2, 3, 0, 1}),
                                    {weight.extent(3) * *groups, 1, weight.extent(0), weight.extent(1)});
        return channelsLast(c.builder().add(Conv{windowOf(c.op(), 2), *groups}, {channelsFirst(input), kernel}));
    });
}

Expr convolvedTransposed(const TosaCall& c)
{
    return withBias(c, [&](Expr input, Expr weight) {
        return channelsLast(
            c.builder().add(ConvTranspose{windowOf(c.op(), 2)}, {channelsFirst(input), moveAxis(weight, -1, 0)}));
    });
}

Expr pooled(const TosaCall& c, Expr x, bool isMax, bool countsPadding = false)
{
    const Pool pool{isMax, c.integers("kernel"), windowOf(c.op(), 2), false, countsPadding};
    return channelsLast(c.builder().add(pool, {channelsFirst(x)}));
}

/// Integers are not divided by their count, but multiplied by a reciprocal of 31 bits.
Expr averaged(const TosaCall& c)
{
    if (c[0].dtype().isFloat())
        return cast(pooled(c, cast(c[0], DType::Float32), false), c.resultDType());
    const Expr area = sizeOf(c.builder(), productOf(shapeOf(c.integers("kernel"))));
    const auto total = [&](Expr x) { return pooled(c, x * area, false, true); };
    const Expr x = withoutZeroPoint(c, c[0], "input_zp", DType::Int64);
    const Expr count = total(broadcast(like(x, 1), {1, x.extent(1), x.extent(2), 1}));
    const Expr bits = bitLength(count - 1);
    const Expr reciprocal = binary(Binary::ShiftLeft, like(x, 0x1p30 + 1), bits) / count;
    return requantized(c, c.builder().add(Rescale(), {total(x), reciprocal, bits + 30}));
}

/// A minimum or a maximum with the call's rule for NaN. `fold` reduces or pools, and propagates NaN.
Expr extremum(const TosaCall& c, bool isMax, const std::function<Expr(Expr)>& fold)
{
    const Expr x = c[0];
    if (!x.dtype().isFloat() || !c.ignoresNan())
        return fold(x);
    // In float32, since an 8-bit float may have no infinity. Only NaNs alone give NaN.
    const Expr numbers = cast(x, DType::Float32);
    const Expr worst = like(numbers, isMax ? -INFINITY : INFINITY);
    const Expr hasNumber = equal(fold(select(isNan(x), worst, like(numbers, 0))), like(numbers, 0));
    return cast(select(hasNumber, fold(select(isNan(x), worst, numbers)), like(numbers, NAN)), x.dtype());
}

/// A scalar counts as having the axis.
Expr reduced(const TosaCall& c, Combiner combiner, Expr x)
{
    return x.rank() == 0 ? x : reduce(combiner, x, {c.integer("axis")}, true);
}

Expr reducedToExtremum(const TosaCall& c, Combiner combiner)
{
    return extremum(c, combiner == Combiner::Max, [&](Expr x) { return reduced(c, combiner, x); });
}

/// The first position that holds the extremum, be that NaN.
Expr positionOfExtremum(const TosaCall& c, Combiner combiner)
{
    ArgReduce search{c.integer("axis"), combiner == Combiner::Max};
    Expr x = c[0];
    if (x.dtype().isFloat()) {
        const Expr best = reducedToExtremum(c, combiner);
        x = equal(x, best) | (isNan(x) & isNan(best));
        search.isMax = true;
    }
    return cast(c.builder().add(search, {x}), c.resultDType());
}

/// The discrete transform of a real and an imaginary part along the last axis, which then changes places with the one
/// before it.
Exprs transformedRows(const Exprs& parts, const Dim& frequencies, double sign)
{
    Builder& builder = parts[0].builder();
    const Expr length = sizeOf(builder, parts[0].extent(-1));
    const Expr turns = binary(Binary::Remainder,
                              insertAxes(iota(builder, frequencies), 1) * iota(builder, parts[0].extent(-1)), length);
    const Expr angles = cast(turns, DType::Float64) * (sign * 2 * std::numbers::pi) / cast(length, DType::Float64);
    const Expr cosines = unary(Unary::Cos, angles);
    const Expr sines = unary(Unary::Sin, angles);
    const auto times = [&](Expr basis, std::size_t part) { return matmul(basis, parts[part], true); };
    if (parts.size() == 1)
        return {times(cosines, 0), times(sines, 0)};
    return {times(cosines, 0) - times(sines, 1), times(sines, 0) + times(cosines, 1)};
}

/// The inverse is not divided by the size. Of a real input, the columns that mirror others are left out.
Exprs fourierTransformed(const TosaCall& c)
{
    const bool isReal = c.size() == 1;
    const double sign = c.op().flag("inverse") ? 1 : -1;
    Exprs parts{cast(c[0], DType::Float64)};
    if (!isReal)
        parts.push_back(cast(c[1], DType::Float64));
    parts = transformedRows(parts, isReal ? floorDiv(c[0].extent(2), 2) + 1 : c[0].extent(2), sign);
    parts = transformedRows(parts, c[0].extent(1), sign);
    return {cast(parts[0], c.resultDType()), cast(parts[1], c.resultDType())};
}

/// The weights of integers are not divided by the scale's numerator, so the result is that many times as large.
Expr resizedAlong(Expr x, std::int64_t axis, const ResizeAxis& steps, bool isBilinear)
{
    Builder& builder = x.builder();
    const Expr unit = sizeOf(builder, steps.numerator);
    const Expr position = iota(builder, steps.outputExtent(x.extent(axis))) * sizeOf(builder, steps.denominator)
                          + sizeOf(builder, steps.offset);
    const Expr first = binary(Binary::FloorDivide, position, unit);
    const Expr rest = position - first * unit;
    const auto at = [&](Expr index) {
        return take(x, clamp(index, like(index, 0), sizeOf(builder, x.extent(axis) - 1)), axis);
    };
    if (!isBilinear)
        return at(first + wide(lessEqual(unit, rest * 2)));
    const auto weighted = [&](Expr index, Expr share) {
        const Expr weight = x.dtype().isFloat() ? cast(share, x.dtype()) / cast(unit, x.dtype()) : share;
        return at(index) * insertAxes(weight, 1, x.rank() - 1 - axis);
    };
    const Expr lower = weighted(first, unit - rest);
    return lower + weighted(first + 1, rest);
}

Expr resized(const TosaCall& c)
{
    const Shape scale = c.extents("scale");
    const Shape offset = c.extents("offset");
    const Shape border = c.extents("border");
    const bool isBilinear = c.choice<bool>("mode", {{"NEAREST", false}, {"BILINEAR", true}});
    Expr x = isBilinear ? cast(c[0], c[0].dtype().isFloat() ? DType::Float32 : DType::Int64) : c[0];
    for (std::int64_t axis = 0; axis < 2; ++axis)
        x = resizedAlong(x, axis + 1, {scale[2 * axis], scale[2 * axis + 1], offset[axis], border[axis]}, isBilinear);
    return cast(x, c.resultDType());
}

} // namespace

void addLayerLiftings(Liftings& liftings)
{
    liftings.add("CONV2D CONV3D", convolved);
    liftings.add("DEPTHWISE_CONV2D", convolvedDepthwise);
    liftings.add("TRANSPOSE_CONV2D", convolvedTransposed);
    liftings.add("FULLY_CONNECTED", [](const TosaCall& c) {
        return withBias(c, [](Expr input, Expr weight) { return matmul(input, weight, true); });
    });
    liftings.add("MATMUL", [](const TosaCall& c) {
        const Expr left = withoutZeroPoint(c, c[0], "a_zp", c.resultDType());
        return matmul(left, withoutZeroPoint(c, c[1], "b_zp", c.resultDType()));
    });
    liftings.add("AVG_POOL2D", averaged);
    liftings.add("MAX_POOL2D",
                 [](const TosaCall& c) { return extremum(c, true, [&](Expr x) { return pooled(c, x, true); }); });
    liftings.add("FFT2D RFFT2D", fourierTransformed);
    liftings.add("RESIZE", resized);

    liftings.add("REDUCE_SUM", [](const TosaCall& c) { return reduced(c, Combiner::Sum, c[0]); });
    liftings.add("REDUCE_PRODUCT", [](const TosaCall& c) { return reduced(c, Combiner::Product, c[0]); });
    liftings.add("REDUCE_MAX REDUCE_ANY", [](const TosaCall& c) { return reducedToExtremum(c, Combiner::Max); });
    liftings.add("REDUCE_MIN REDUCE_ALL", [](const TosaCall& c) { return reducedToExtremum(c, Combiner::Min); });
    liftings.add("ARGMAX", [](const TosaCall& c) { return positionOfExtremum(c, Combiner::Max); });
    liftings.add("ARGMIN", [](const TosaCall& c) { return positionOfExtremum(c, Combiner::Min); });
}

} // namespace irscope::tosa
