#include "model/formats/tvm/relay/liftings.h"
#include "model/program/ops/linear.h"
#include "model/program/ops/pooling.h"
#include "model/program/tensor_layout.h"

namespace irscope::relay {
namespace {

/// One number for each spatial axis, or one for all.
Ints perAxis(const Call& c, std::string_view name, std::size_t rank)
{
    Ints numbers = c.integers(name);
    if (numbers.size() == 1)
        numbers.resize(rank, Ints::value_type{numbers.front()});
    require(numbers.size() == rank, "%1 has %2 numbers for %3 axes", printable(name), numbers.size(), rank);
    return numbers;
}

Expr widened(const Call& c, Expr x)
{
    return cast(x, c.dtype("out_dtype", x.dtype()));
}

void requirePlainWeight(const Call& c)
{
    if (!c.text("auto_scheduler_rewritten_layout").isEmpty() || !c.integers("meta_schedule_original_shape").empty())
        throw Unsupported(u"a scheduler has rewritten its weight's layout"_s);
}

QString resultLayout(const Call& c, const QString& dataLayout)
{
    const QString layout = c.text("out_layout");
    return layout.isEmpty() ? dataLayout : layout;
}

/// The kernel in the core operator's layout. Without a type, it takes the one that the attributes imply.
Expr kernelOf(const Call& c, std::size_t rank, const char* leading, const std::function<Shape()>& channels)
{
    requirePlainWeight(c);
    const QString layout = c.text("kernel_layout");
    const QString plain = withSpatialAxes(leading, rank);
    const Expr stored = c.weight(1, [&] {
        if (!c.has("channels") || !c.has("kernel_size") || layout.size() != plain.size())
            throw MissingType();
        const Shape extents = channels() + shapeOf(perAxis(c, "kernel_size", rank));
        Type type{c[0].dtype(), {}};
        for (const QChar axis : layout)
            type.shape.push_back(plain.contains(axis) ? extents[plain.indexOf(axis)] : 1);
        return type;
    });
    const Expr kernel = changeLayout(stored, layout, plain);
    const Shape size = c.has("kernel_size") ? shapeOf(perAxis(c, "kernel_size", rank)) : partOf(kernel.shape(), 2);
    require(mayEqual(size, partOf(kernel.shape(), 2)), "kernel_size is %1, and the kernel is %2", size, stored.type());
    return kernel;
}

Expr convolutionResult(const Call& c, Expr result, std::size_t rank)
{
    require(!c.has("channels") || mayEqual(c.integer("channels"), result.extent(1)),
            "channels is %1, and the kernel gives %2", c.text("channels"), result.extent(1));
    return changeLayout(result, withSpatialAxes("NC", rank), resultLayout(c, c.text("data_layout")));
}

/// For a convolution whose kernel is in a form of its own, or that samples at offsets.
Expr convolutionType(const Call& c, std::size_t rank)
{
    const QString layout = c.text("data_layout");
    const Expr data = changeLayout(c[0], layout, withSpatialAxes("NC", rank));
    const Window window = windowOf(c, rank);
    requireWindow(window, data.type());
    const Expr kernel = c[c.size() - 1];
    const Shape size = c.has("kernel_size") ? shapeOf(perAxis(c, "kernel_size", rank)) : partOf(kernel.shape(), 2);
    require(size.size() == rank, "the kernel is %1, and must have rank %2", kernel.type(), rank + 2);
    Type type{c.dtype("out_dtype", data.dtype()),
              {data.extent(0), c.has("channels") ? c.integer("channels") : kernel.extent(0)}};
    for (std::size_t axis = 0; axis < rank; ++axis)
        type.shape.push_back(window[axis].outputExtent(data.shape()[axis + 2], size[axis]));
    return changeLayout(c.typesOnly({type}).front(), withSpatialAxes("NC", rank), resultLayout(c, layout));
}

Expr adaptivePool(const Call& c, std::size_t rank, bool isMax, bool isGlobal)
{
    return inChannelsFirst(c, c[0], rank, [&](Expr x) {
        Shape sizes = isGlobal ? Shape(rank, 1) : partOf(x.shape(), 2);
        if (!isGlobal && !c.integers("output_size").empty())
            sizes = shapeOf(perAxis(c, "output_size", rank));
        return c.builder().add(AdaptivePool{isMax, sizes}, {x});
    });
}

/// The weight of a dense layer or a matrix product, which `units` may give its type.
Expr denseWeight(const Call& c, const Dim& inputs, bool isTransposed)
{
    requirePlainWeight(c);
    return c.weight(1, [&] {
        const Dim units = c.has("units") ? c.integer("units") : throw MissingType();
        return Type{c[0].dtype(), isTransposed ? Shape{units, inputs} : Shape{inputs, units}};
    });
}

Expr withUnits(const Call& c, Expr result)
{
    require(!c.has("units") || mayEqual(c.integer("units"), result.extent(-1)), "units is %1, and the weight gives %2",
            c.text("units"), result.extent(-1));
    return result;
}

Expr morphologicalDilation(const Call& c)
{
    const Window window = windowOf(c, 2, "dilations");
    Expr x = changeLayout(c[0], c.text("data_layout"), u"NCHW"_s);
    requireWindow(window, x.type());
    const Expr kernel = changeLayout(c[1], c.text("kernel_layout"), u"IHW"_s);
    for (const std::int64_t axis : {1, 0}) {
        const WindowAxis& steps = window[axis];
        const Dim& size = kernel.extent(axis + 1);
        x = windowsAlong(padAxis(x, axis + 2, steps.before, steps.after), axis + 2,
                         steps.outputExtent(x.extent(axis + 2), size), steps.stride, size, steps.dilation);
    }
    const Expr sums = widened(c, x) + cast(insertAxes(insertAxes(kernel, 2), 1), c.dtype("out_dtype", x.dtype()));
    return changeLayout(reduce(Combiner::Max, sums, {3, 5}), u"NCHW"_s, c.text("data_layout"));
}

Expr correlation(const Call& c)
{
    const std::int64_t size = c.integer("kernel_size");
    const std::int64_t reach = c.integer("max_displacement");
    const std::int64_t step = c.integer("stride2");
    const Ints padding = c.integers("padding");
    require(step > 0 && reach >= 0 && size > 0 && !padding.empty() && c[0].rank() == 4, "its attributes do not fit %1",
            c[0].type());
    const Dim shifts = Dim(reach / step) * 2 + 1;
    Expr first = c[0];
    Expr second = c[1];
    for (const std::int64_t axis : {3, 2}) {
        const Dim before = padding[(axis - 2) % padding.size()];
        const Dim after = padding[axis % padding.size()];
        first = padAxis(first, axis, before, after);
        const Dim length = first.extent(axis) - Dim(reach) * 2;
        first = insertAxes(slice(first, axis, {reach, length}), axis);
        second = padAxis(second, axis, before - reach % step, after);
        second = windowsAlong(second, axis, shifts, step, length);
    }
    Expr costs = mean(c.flag("is_multiply") ? first * second : unary(Unary::Abs, first - second), {1});
    costs = reshape(moveAxis(costs, 3, 2), {costs.extent(0), shifts * shifts, costs.extent(2), costs.extent(4)});
    return c.builder().add(Pool{false, {size, size}, Window(2, {c.integer("stride1")})}, {costs});
}

} // namespace

Window windowOf(const Call& call, std::size_t rank, std::string_view dilation)
{
    const Ints strides = perAxis(call, "strides", rank);
    const Ints dilations = perAxis(call, dilation, rank);
    const Ints padding = call.integers("padding");
    require(padding.size() == 1 || padding.size() == rank || padding.size() == 2 * rank,
            "padding has %1 numbers for %2 axes", padding.size(), rank);
    Window window(rank);
    for (std::size_t axis = 0; axis < rank; ++axis)
        window[axis] = {strides[axis], dilations[axis], padding[axis % padding.size()],
                        padding[(rank + axis) % padding.size()]};
    return window;
}

Expr inChannelsFirst(const Call& call, Expr data, std::size_t rank, const std::function<Expr(Expr)>& function)
{
    const QString layout = call.text("layout");
    const QString plain = withSpatialAxes("NC", rank);
    return changeLayout(function(changeLayout(data, layout, plain)), plain, resultLayout(call, layout));
}

Expr convolution(const Call& call, Expr data, std::size_t rank, const KernelFilter& filter)
{
    data = changeLayout(data, call.text("data_layout"), withSpatialAxes("NC", rank));
    const std::int64_t groups = call.integer("groups");
    Expr kernel = kernelOf(call, rank, "OI", [&] {
        return Shape{call.integer("channels"), floorDiv(data.extent(1), groups)};
    });
    // A depthwise kernel may also be [channels, multiplier, ...].
    if (groups > 1 && data.extent(1) == groups && kernel.extent(0) == groups)
        kernel = reshape(kernel, Shape{kernel.extent(1) * groups, 1} + partOf(kernel.shape(), 2));
    kernel = cast(kernel, data.dtype());
    const Conv conv{windowOf(call, rank), groups};
    return convolutionResult(call, call.builder().add(conv, {data, filter ? filter(kernel) : kernel}), rank);
}

Expr transposedConvolution(const Call& call, Expr data, std::size_t rank, const KernelFilter& filter)
{
    data = changeLayout(data, call.text("data_layout"), withSpatialAxes("NC", rank));
    ConvTranspose conv{windowOf(call, rank), call.integer("groups")};
    const Ints extra = perAxis(call, "output_padding", rank);
    for (std::size_t axis = 0; axis < rank; ++axis)
        conv.window[axis].after = plus(conv.window[axis].after, times<std::int64_t>(extra[axis], -1));
    const auto channels = [&] { return Shape{data.extent(1), floorDiv(call.integer("channels"), conv.groups)}; };
    const Expr kernel = cast(kernelOf(call, rank, "IO", channels), data.dtype());
    return convolutionResult(call, call.builder().add(conv, {data, filter ? filter(kernel) : kernel}), rank);
}

Pool poolOf(const Call& call, std::size_t rank, bool isMax)
{
    return {isMax, perAxis(call, "pool_size", rank), windowOf(call, rank), call.flag("ceil_mode"),
            !isMax && call.flag("count_include_pad")};
}

Expr pool(const Call& call, Expr data, std::size_t rank, bool isMax)
{
    const Pool op = poolOf(call, rank, isMax);
    return inChannelsFirst(call, data, rank, [&](Expr x) { return call.builder().add(op, {x}); });
}

Expr dense(const Call& call, Expr data, Expr weight)
{
    require(weight.rank() >= 2, "the weight is %1, and must be a matrix", weight.type());
    return withUnits(call, matmul(data, cast(weight, data.dtype()), true));
}

Expr batchMatmul(const Call& call, Expr left, Expr right)
{
    requirePlainWeight(call);
    require(left.rank() == 3 && right.rank() == 3, "the operands are %1 and %2, and must have rank 3", left.type(),
            right.type());
    return matmul(call.flag("transpose_a") ? swapLastAxes(left) : left, cast(right, left.dtype()),
                  call.flag("transpose_b"));
}

void addLayerLiftings(LiftingColumn& column)
{
    for (const std::size_t rank : {1, 2, 3}) {
        const auto named = [&](const char* pattern) {
            return QByteArray(pattern).replace('#', static_cast<char>('0' + rank));
        };
        column.add(named("nn.conv#d"), [=](const Call& c) { return convolution(c, widened(c, c[0]), rank); });
        column.add(named("nn.conv#d_transpose"),
                   [=](const Call& c) { return transposedConvolution(c, widened(c, c[0]), rank); });
        column.add(named("nn.max_pool#d"), [=](const Call& c) { return pool(c, c[0], rank, true); });
        column.add(named("nn.avg_pool#d"), [=](const Call& c) { return pool(c, c[0], rank, false); });
        column.add(named("nn.adaptive_max_pool#d"), [=](const Call& c) { return adaptivePool(c, rank, true, false); });
        column.add(named("nn.adaptive_avg_pool#d"), [=](const Call& c) { return adaptivePool(c, rank, false, false); });
    }
    column.add("nn.contrib_conv2d_NCHWc nn.contrib_depthwise_conv2d_NCHWc",
               [](const Call& c) { return convolution(c, widened(c, c[0]), 2); });
    column.add("nn.deformable_conv2d nn.contrib_conv2d_winograd_without_weight_transform "
               "nn.contrib_conv2d_gemm_without_weight_transform",
               [](const Call& c) { return convolutionType(c, 2); });
    column.add("nn.contrib_conv3d_winograd_without_weight_transform",
               [](const Call& c) { return convolutionType(c, 3); });
    column.add("nn.global_max_pool2d", [](const Call& c) { return adaptivePool(c, 2, true, true); });
    column.add("nn.global_avg_pool2d", [](const Call& c) { return adaptivePool(c, 2, false, true); });
    column.add("image.dilation2d", morphologicalDilation);
    column.add("nn.correlation", correlation);

    column.add("nn.dense",
               [](const Call& c) { return dense(c, widened(c, c[0]), denseWeight(c, c[0].extent(-1), true)); });
    column.add("nn.contrib_dense_pack", [](const Call& c) {
        return dense(c, widened(c, c[0]), changeLayout(c[1], c.text("weight_layout"), u"NC"_s));
    });
    column.add("nn.matmul", [](const Call& c) {
        const Expr left = widened(c, c.flag("transpose_a") ? swapLastAxes(c[0]) : c[0]);
        const bool isTransposed = c.flag("transpose_b");
        return withUnits(c,
                         matmul(left, cast(denseWeight(c, left.extent(-1), isTransposed), left.dtype()), isTransposed));
    });
    column.add("nn.batch_matmul", [](const Call& c) { return batchMatmul(c, widened(c, c[0]), c[1]); });
    column.add("nn.bias_add", [](const Call& c) {
        const std::int64_t axis = c.integer("axis");
        return c[0]
               + alongAxis(c.weight(1,
                                    [&] {
                                        return Type{c[0].dtype(), {c[0].extent(axis)}};
                                    }),
                           c[0], axis, "the bias");
    });
}

} // namespace irscope::relay
