#include "model/program/ops/pooling.h"
#include "model/formats/onnx/export/rules.h"

namespace irscope::onnx_export {
namespace {

/// In which the elements of an average are summed.
DType summingDType(DType dtype)
{
    return dtype.isFloat() ? atLeastFloat32(dtype) : DType::Int64;
}

/// A vector along an axis, shaped to broadcast with the tensor. More axes of it follow that one.
Expr spreadAlong(Expr numbers, Expr tensor, std::int64_t axis)
{
    return insertAxes(numbers, numbers.rank(), tensor.rank() - axis - numbers.rank());
}

/// For what ONNX's pools cannot do: most integers, windows that hold no element, and some ways to count.
Expr pooledByWindows(const Site& site, const Pool& op)
{
    const DType dtype = op.isMax ? site.dtype() : summingDType(site.dtype());
    const double lowest = dtype.isFloat() ? -dtype.largest() : static_cast<double>(dtype.minimum());
    Expr x = cast(site[0], dtype);
    Expr divisor = like(x, 1);
    for (std::int64_t axis = 2; axis < x.rank(); ++axis) {
        const WindowAxis& steps = op.window[axis - 2];
        const std::int64_t size = op.kernel[axis - 2];
        const Dim& count = site.type().shape[axis];
        const Dim extent = x.extent(axis);
        const Dim overhang = op.isCeil ? maxOf((count - 1) * steps.stride - steps.travel(extent, size), 0) : 0;
        const auto pooled = [&](Expr data, std::int64_t along, double padding, double beyond) {
            data = padAxis(padAxis(data, along, steps.before, steps.after, padding), along, 0, overhang, beyond);
            return reduce(op.isMax ? Combiner::Max : Combiner::Sum,
                          windowsAlong(data, along, count, steps.stride, size, steps.dilation), {along + 1});
        };
        if (!op.isMax) {
            const Expr counts = pooled(broadcast(like(x, 1), {extent}), 0, op.countsPadding, 0);
            divisor = divisor * spreadAlong(binary(Binary::Max, counts, like(x, 1)), x, axis);
        }
        x = op.isMax ? pooled(x, axis, lowest, lowest) : pooled(x, axis, 0, 0);
    }
    return cast(op.isMax ? x : x / divisor, site.dtype());
}

Expr lowerPool(const Site& site, const Pool& op)
{
    const Expr x = site[0];
    bool isExpressible = op.window.size() <= 3;
    bool overhangs = false;
    bool isDilated = false;
    for (std::size_t axis = 0; axis < op.window.size(); ++axis) {
        const WindowAxis& steps = op.window[axis];
        const std::int64_t size = op.kernel[axis];
        const Dim& extent = x.shape()[axis + 2];
        const Dim count = steps.outputExtent(extent, size, op.isCeil);
        if (steps.before < 0 || steps.after < 0)
            throw Unsupported(u"its padding is negative"_s);
        isExpressible = isExpressible && steps.before < size && steps.after < size;
        isDilated = isDilated || steps.dilation > 1;
        if (op.isCeil && count != steps.outputExtent(extent, size)) {
            overhangs = true;
            // ONNX drops a last window that starts behind the input.
            isExpressible = isExpressible
                            && ((steps.span(size) - steps.after - steps.stride).isNeverNegative()
                                || (steps.startsBeforeEnd(extent) - count).isNeverNegative());
        }
    }
    DType dtype = x.dtype();
    if (!op.isMax) {
        isExpressible = isExpressible && dtype.isFloat() && dtype != DType::Float64 && !isDilated
                        && !(overhangs && op.countsPadding);
    } else if (!dtype.isFloat() && !hasKernel("MaxPool", dtype)) {
        isExpressible = isExpressible && !isDilated && site.boundsOf(x).isWithin(-0x1p53, 0x1p53);
        dtype = site.boundsOf(x).isWithin(-0x1p24, 0x1p24) ? DType::Float32 : DType::Float64;
    } else if (dtype == DType::BFloat16) {
        isExpressible = isExpressible && !isDilated; // an empty window's lowest float32 would round to infinity
    }
    if (!isExpressible)
        return pooledByWindows(site, op);
    NodeAttributes attributes = attributesOf(op.window);
    attributes.push_back({"kernel_shape", op.kernel});
    if (overhangs)
        attributes.push_back(intAttribute("ceil_mode", 1));
    if (!op.isMax && op.countsPadding)
        attributes.push_back(intAttribute("count_include_pad", 1));
    return cast(addKernel(op.isMax ? "MaxPool" : "AveragePool", {cast(x, dtype)}, {dtype, site.type().shape},
                          std::move(attributes)),
                site.dtype());
}

/// The windows differ in length, so each is taken as long as the longest, and the surplus is masked.
Expr pooledByRanges(const Site& site, const AdaptivePool& op)
{
    Builder& builder = site.builder();
    Expr x = cast(site[0], op.isMax ? site.dtype() : summingDType(site.dtype()));
    Expr divisor = like(x, 1);
    for (std::int64_t axis = 2; axis < x.rank(); ++axis) {
        const Dim& count = op.sizes[axis - 2];
        const Dim extent = x.extent(axis);
        const Expr outputs = insertAxes(iota(builder, count), 1);
        const Expr starts = outputs * sizeOf(builder, extent) / sizeOf(builder, count);
        const Expr ends =
            ((outputs + 1) * sizeOf(builder, extent) + sizeOf(builder, count - 1)) / sizeOf(builder, count);
        const Expr positions = starts + iota(builder, count == 1 ? extent : ceilDiv(extent, count) + 1);
        const Expr isInside = less(positions, ends);
        const Expr windows = take(x, select(isInside, positions, starts), axis);
        if (op.isMax) {
            x = reduce(Combiner::Max, windows, {axis + 1});
            continue;
        }
        x = sum(select(spreadAlong(isInside, windows, axis), windows, like(x, 0)), {axis + 1});
        divisor = divisor * spreadAlong(cast(flatten(ends - starts), x.dtype()), x, axis);
    }
    return cast(op.isMax ? x : x / divisor, site.dtype());
}

Expr lowerAdaptivePool(const Site& site, const AdaptivePool& op)
{
    const Expr x = site[0];
    if (op.sizes == Shape(op.sizes.size(), 1)) {
        if (const char* type = op.isMax ? "GlobalMaxPool" : "GlobalAveragePool"; hasKernel(type, x.dtype()))
            return addNode(type, {x}, site.type());
        const Ints axes = axesBetween(2, x.rank());
        return op.isMax ? reduce(Combiner::Max, x, axes, true)
                        : cast(mean(cast(x, summingDType(x.dtype())), axes, true), x.dtype());
    }
    if (op.sizes == partOf(x.shape(), 2))
        return x;
    Pool even{op.isMax};
    for (std::size_t axis = 0; axis < op.sizes.size(); ++axis) {
        const std::int64_t size = floorDiv(x.shape()[axis + 2], op.sizes[axis]).number().value_or(0);
        if (size == 0 || op.sizes[axis] * size != x.shape()[axis + 2])
            return pooledByRanges(site, op);
        even.kernel.push_back(size);
        even.window.push_back({size});
    }
    return site.builder().add(std::move(even), {x});
}

} // namespace

void addPoolingRules(Rules& rules)
{
    rules.add(lowerPool);
    rules.add(lowerAdaptivePool);
}

} // namespace irscope::onnx_export
