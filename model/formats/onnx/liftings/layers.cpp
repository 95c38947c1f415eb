#include "model/formats/onnx/liftings/liftings.h"
#include "model/program/einsum.h"
#include "model/program/ops/linear.h"
#include "model/program/ops/pooling.h"

namespace irscope::onnx_liftings {
namespace {

enum class AutoPad { Explicit, Valid, SameUpper, SameLower };

AutoPad autoPadOf(const OnnxCall& c)
{
    using enum AutoPad;
    return c.choice<AutoPad>(
        "auto_pad",
        {{"NOTSET", Explicit}, {"", Explicit}, {"VALID", Valid}, {"SAME_UPPER", SameUpper}, {"SAME_LOWER", SameLower}});
}

Ints listPerAxis(const OnnxCall& c, const char* name, std::int64_t count, std::int64_t absent)
{
    Ints numbers = c.integers(name);
    require(numbers.empty() || std::ssize(numbers) == count, "%1 has %2 numbers, and must have %3", name,
            numbers.size(), count);
    numbers.resize(count, absent);
    return numbers;
}

/// With the explicit padding.
Window windowIn(const OnnxCall& c, Expr data)
{
    const std::int64_t rank = data.rank() - 2;
    require(rank > 0, "the data %1 has no spatial axis", data.type());
    const Ints strides = listPerAxis(c, "strides", rank, 1);
    const Ints dilations = listPerAxis(c, "dilations", rank, 1);
    const Ints pads = listPerAxis(c, "pads", 2 * rank, 0);
    const bool isPadded = autoPadOf(c) == AutoPad::Explicit;
    Window window(rank);
    for (std::int64_t axis = 0; axis < rank; ++axis)
        window[axis] = {strides[axis], dilations[axis], isPadded ? pads[axis] : 0, isPadded ? pads[rank + axis] : 0};
    requireWindow(window, data.type());
    return window;
}

std::int64_t paddingNumber(const Dim& padding)
{
    if (const std::optional<std::int64_t> number = padding.number())
        return *number;
    throw Unsupported(u"its padding depends on a size that is not set"_s);
}

/// The share of the padding that goes before the data.
std::int64_t paddingBefore(AutoPad mode, std::int64_t total)
{
    return mode == AutoPad::SameUpper ? total / 2 : total - total / 2;
}

Window paddedWindow(const OnnxCall& c, Expr data, const Shape& kernel)
{
    Window window = windowIn(c, data);
    require(kernel.size() == window.size(), "the kernel has %1 spatial axes, and the data %2", kernel.size(),
            window.size());
    const AutoPad mode = autoPadOf(c);
    for (std::size_t axis = 0; axis < window.size() && mode >= AutoPad::SameUpper; ++axis) {
        WindowAxis& steps = window[axis];
        const Dim& extent = data.shape()[axis + 2];
        const Dim reach = (ceilDiv(extent, steps.stride) - 1) * steps.stride + steps.span(kernel[axis]);
        const std::int64_t total = std::max<std::int64_t>(paddingNumber(reach - extent), 0);
        steps.before = paddingBefore(mode, total);
        steps.after = total - steps.before;
    }
    return window;
}

Shape kernelExtents(const OnnxCall& c, Expr kernel)
{
    require(kernel.rank() > 2, "the kernel %1 has no spatial axis", kernel.type());
    const Shape own = partOf(kernel.shape(), 2);
    Shape declared = shapeOf(c.integers("kernel_shape"));
    require(declared.empty() || mayEqual(declared, own), "kernel_shape is %1, and the kernel %2", declared,
            kernel.type());
    return declared.empty() ? own : declared;
}

std::optional<Expr> biasOf(const OnnxCall& c)
{
    return c.hasOperand(2) ? std::optional(widened(c[2])) : std::nullopt;
}

Expr withBias(Expr x, std::optional<Expr> bias)
{
    return bias ? x + alongAxis(*bias, x, 1, "the bias") : x;
}

Expr transposedConvolution(const OnnxCall& c)
{
    Window window = windowIn(c, c[0]);
    const std::int64_t rank = std::ssize(window);
    const Shape kernel = kernelExtents(c, c[1]);
    const Ints extras = listPerAxis(c, "output_padding", rank, 0);
    const Ints wanted = c.integers("output_shape");
    require(std::ssize(kernel) == rank
                && (wanted.empty() || std::ssize(wanted) == rank || std::ssize(wanted) == rank + 2),
            "the kernel or output_shape does not have the data's %1 spatial axes", rank);
    const AutoPad mode = autoPadOf(c);
    for (std::int64_t axis = 0; axis < rank; ++axis) {
        WindowAxis& steps = window[axis];
        const Dim& extent = c[0].extent(axis + 2);
        if (wanted.empty() && mode < AutoPad::SameUpper) {
            steps.after = paddingNumber(Dim(steps.after) - extras[axis]);
            continue;
        }
        steps.before = steps.after = 0;
        const Dim output = wanted.empty() ? extent * steps.stride : Dim(wanted[wanted.size() - rank + axis]);
        const Dim excess = steps.transposedExtent(extent, kernel[axis]) - output;
        steps.before = paddingBefore(mode, std::max<std::int64_t>(paddingNumber(excess + extras[axis]), 0));
        steps.after = paddingNumber(excess - steps.before);
    }
    const Expr result = c.builder().add(ConvTranspose{window, c.integer("group")}, {widened(c[0]), widened(c[1])});
    return cast(withBias(result, biasOf(c)), c[0].dtype());
}

Expr gemm(const OnnxCall& c)
{
    c.ignore("broadcast");
    require(c[0].rank() == 2 && c[1].rank() == 2, "%1 and %2 are not both matrices", c[0].type(), c[1].type());
    const auto scaled = [](Expr x, double factor) {
        return factor == 1 || x.dtype().isFloat() ? x * factor : cast(cast(x, DType::Float64) * factor, x.dtype());
    };
    const Expr left = widened(c.flag("transA") ? swapLastAxes(c[0]) : c[0]);
    Expr result = scaled(matmul(left, widened(c[1]), c.flag("transB")), c.real("alpha"));
    if (c.real("beta") != 0 && c.hasOperand(2))
        result = result + broadcast(scaled(widened(c[2]), c.real("beta")), result.shape());
    return cast(result, c[0].dtype());
}

Pool poolIn(const OnnxCall& c, bool isMax)
{
    const Ints kernel = c.integers("kernel_shape");
    const bool isCeil = c.flag("ceil_mode");
    return {isMax, kernel, paddedWindow(c, c[0], shapeOf(kernel)), isCeil && autoPadOf(c) == AutoPad::Explicit,
            c.flag("count_include_pad")};
}

/// ONNX drops a last window that rounding up would start behind the data.
Expr pooled(const Pool& pool, Expr x)
{
    Expr result = x.builder().add(pool, {x});
    for (std::int64_t axis = 2; axis < x.rank() && pool.isCeil; ++axis) {
        const Dim starts = pool.window[axis - 2].startsBeforeEnd(x.extent(axis));
        result = slice(result, axis, {0, minOf(result.extent(axis), maxOf(starts, result.extent(axis) - 1))});
    }
    return result;
}

/// The elements of each window of a pool, along a new last axis.
Expr poolWindows(const Pool& pool, Expr x, const Shape& result, double padding)
{
    for (std::int64_t axis = 2; axis < std::ssize(result); ++axis) {
        const WindowAxis& steps = pool.window[axis - 2];
        x = padAxis(x, axis, steps.before, steps.after + steps.stride, padding);
        x = moveAxis(windowsAlong(x, axis, result[axis], steps.stride, pool.kernel[axis - 2], steps.dilation), axis + 1,
                     -1);
    }
    return reshape(x, result + Shape{productOf(shapeOf(pool.kernel))});
}

Exprs maxPool(const OnnxCall& c)
{
    const Pool pool = poolIn(c, true);
    const bool isColumnMajor = c.flag("storage_order");
    const Expr values = pooled(pool, c[0]);
    if (c.resultCount() < 2)
        return {values};
    Shape stored = c[0].shape();
    Ints order = axesBetween(0, c[0].rank());
    if (isColumnMajor) {
        std::reverse(stored.begin() + 2, stored.end());
        std::reverse(order.begin() + 2, order.end());
    }
    const Expr positions = transpose(reshape(iota(c.builder(), productOf(stored)), stored), order);
    const std::int64_t last = values.rank();
    const Expr best =
        c.builder().add(ArgReduce{last}, {poolWindows(pool, cast(c[0], DType::Float64), values.shape(), -INFINITY)});
    const Expr indices = c.builder().add(GatherElements{last},
                                         {poolWindows(pool, positions, values.shape(), -1), insertAxes(best, last)});
    return {values, removeAxes(indices, {last})};
}

Expr lpNormOf(const OnnxCall& c, Expr x, const Ints& axes, bool keepsAxes)
{
    const Expr powers = binary(Binary::Power, unary(Unary::Abs, x), like(x, c.real("p")));
    return cast(binary(Binary::Power, sum(powers, axes, keepsAxes), like(x, 1 / c.real("p"))), c[0].dtype());
}

Expr lpPool(const OnnxCall& c)
{
    const Pool pool = poolIn(c, true);
    return lpNormOf(c, poolWindows(pool, widened(c[0]), pooled(pool, c[0]).shape(), 0), {-1}, false);
}

Ints spatialAxes(Expr data)
{
    require(data.rank() >= 2, "the data %1 has no channels", data.type());
    return axesBetween(2, data.rank());
}

} // namespace

Expr convolution(const OnnxCall& c, Expr data, Expr kernel, std::optional<Expr> bias)
{
    const Window window = paddedWindow(c, data, kernelExtents(c, kernel));
    return withBias(c.builder().add(Conv{window, c.integer("group")}, {data, kernel}), bias);
}

void addLayers(Column& column)
{
    column.add("Conv", [](const OnnxCall& c) {
        return cast(convolution(c, widened(c[0]), widened(c[1]), biasOf(c)), c[0].dtype());
    });
    column.add("ConvTranspose", transposedConvolution);
    column.add("Gemm", gemm);
    column.add("MatMul", [](const OnnxCall& c) { return matmul(c[0], c[1]); });
    column.add("Einsum", [](const OnnxCall& c) { return einsum(c.text("equation"), c.operandsFrom(0)); });
    column.add("MaxPool", maxPool);
    column.add("AveragePool", [](const OnnxCall& c) { return pooled(poolIn(c, false), c[0]); });
    column.add("LpPool", lpPool);
    column.add("GlobalAveragePool", [](const OnnxCall& c) { return mean(c[0], spatialAxes(c[0]), true); });
    column.add("GlobalMaxPool", [](const OnnxCall& c) { return reduce(Combiner::Max, c[0], spatialAxes(c[0]), true); });
    column.add("GlobalLpPool", [](const OnnxCall& c) { return lpNormOf(c, widened(c[0]), spatialAxes(c[0]), true); });
}

} // namespace irscope::onnx_liftings
