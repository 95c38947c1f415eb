#include "model/core/failure.h"
#include "model/formats/tbe/rules.h"
#include "model/program/ops/window.h"

#include <algorithm>

namespace irscope::tbe {
namespace {

/// Pairs are height and width. The padding is top, bottom, left, right.
struct Window {
    Shape size;
    Shape stride;
    Shape dilation{1, 1};
    Shape padding;

    program::WindowAxis along(std::size_t axis) const
    {
        return {stride[axis], dilation[axis], padding[2 * axis], padding[2 * axis + 1]};
    }
};

Shape nchwList(const Shape& pair)
{
    return {1, 1, pair[0], pair[1]};
}

/// Relay has one value for all sides, one for each axis, or top, left, bottom, right.
Shape relayPadding(NodeLowering& node)
{
    const std::size_t count = node.takeIntegers(u"padding"_s).value_or(Shape()).size();
    const Shape sides = node.takeSizes(u"padding"_s, count == 1 || count == 2 ? count : 4, 0);
    return {sides[0], sides[2 % count], sides[1 % count], sides[3 % count]};
}

void useRelayLayout(NodeLowering& node, const QString& attribute)
{
    const QString layout = node.text(attribute, u"NCHW"_s);
    if (layout != "NCHW"_L1 && layout != "NHWC"_L1)
        throw Failure(u"its layout is %1, not NCHW or NHWC"_s.arg(printable(layout)));
    if (node.text(u"out_layout"_s, layout) != layout)
        throw Failure(u"it changes the layout"_s);
    node.expectRank(0, 4);
    if (layout == "NHWC"_L1)
        node.setChannelsLast();
}

void expectWindowResult(const NodeLowering& node, const Window& window, std::int64_t channels)
{
    Shape shape{node.inputShape()[0], channels};
    for (const std::size_t axis : {0, 1})
        shape.push_back(maxOf(window.along(axis).outputExtent(node.inputShape()[2 + axis], window.size[axis]), 0)
                            .number()
                            .value_or(0));
    node.expectOutputShape(shape);
}

void expectBias(const NodeLowering& node, std::size_t position, std::int64_t channels)
{
    if (node.inputShape(position) != Shape{channels})
        throw Failure(u"operand %1 does not have one value for each channel"_s.arg(position));
}

/// The data must already be NCHW, and the filter OIHW.
void finishConvolution(NodeLowering& node, Window window, std::int64_t groups)
{
    TensorRequest& filter = node.plan.inputs[1].request;
    if (filter.shape[1] * groups != node.inputShape()[1] || filter.shape[0] % groups != 0)
        throw Failure(u"its filter does not fit the channels of its data"_s);
    filter.groups = groups;
    window.size = {filter.shape[2], filter.shape[3]};
    expectWindowResult(node, window, filter.shape[0]);
    if (node.plan.inputs.size() > 2) {
        if (node.inputShape(2) == Shape{1} && filter.shape[0] > 1) {
            node.plan.inputs[2].request.shape = {filter.shape[0]};
            node.plan.caveat = u"the kernel needs the bias's one value repeated for each channel"_s;
        }
        expectBias(node, 2, filter.shape[0]);
    }
    node.set(u"stride"_s, nchwList(window.stride));
    node.set(u"pad_list"_s, window.padding);
    node.set(u"dilation"_s, nchwList(window.dilation));
    node.set(u"groups"_s, AttributeValue{groups});
    node.set(u"format"_s, {u"NCHW"_s});
}

/// [C, M, H, W] becomes [C·M, 1, H, W].
void mergeChannelMultiplier(PlannedTensor& filter)
{
    Shape& shape = filter.request.shape;
    shape[0] *= std::exchange(shape[1], 1);
}

void relayConvolution(NodeLowering& node)
{
    node.expectInputs(2);
    node.expectRank(1, 4);
    useRelayLayout(node, u"data_layout"_s);
    const QString layout = node.text(u"kernel_layout"_s, u"OIHW"_s);
    Shape axes;
    for (const QChar letter : u"OIHW"_s)
        axes.push_back(layout.indexOf(letter));
    if (layout.size() != 4 || std::ranges::count(axes, -1) > 0)
        throw Failure(u"its kernel layout is %1, which is no order of OIHW"_s.arg(printable(layout)));
    reorder(node.plan.inputs[1], axes);
    const std::int64_t groups = node.takeSizes(u"groups"_s, 1, 1).front();
    if (groups > 1 && groups == node.inputShape()[1] && groups == node.inputShape(1)[0])
        mergeChannelMultiplier(node.plan.inputs[1]);
    finishConvolution(node,
                      {.stride = node.takeSizes(u"strides"_s, 2, 1),
                       .dilation = node.takeSizes(u"dilation"_s, 2, 1),
                       .padding = relayPadding(node)},
                      groups);
}

Window startTosaConvolution(NodeLowering& node, const Shape& filterAxes)
{
    node.expectInputs(3);
    node.expectRank(1, 4);
    node.setChannelsLast();
    reorder(node.plan.inputs[1], filterAxes);
    return {.stride = node.takeSizes(u"stride"_s, 2, 1),
            .dilation = node.takeSizes(u"dilation"_s, 2, 1),
            .padding = node.takeSizes(u"pad"_s, 4, 0)};
}

void tosaConvolution(NodeLowering& node)
{
    finishConvolution(node, startTosaConvolution(node, kChannelsLast), 1);
}

void tosaDepthwiseConvolution(NodeLowering& node)
{
    const Window window = startTosaConvolution(node, {2, 3, 0, 1});
    const std::int64_t channels = node.inputShape(1)[0];
    mergeChannelMultiplier(node.plan.inputs[1]);
    finishConvolution(node, window, channels);
}

/// What pad_mode SAME pads: enough for ceil(extent / stride) windows, with the odd element at the end.
Shape samePadding(const Shape& data, const Window& window)
{
    Shape padding;
    for (const std::size_t axis : {0, 1}) {
        const std::int64_t extent = data[2 + axis];
        const program::WindowAxis steps{window.stride[axis]};
        const program::Dim covered = steps.transposedExtent(steps.startsBeforeEnd(extent), window.size[axis]);
        const std::int64_t total = maxOf(covered - extent, 0).number().value_or(0);
        padding.insert(padding.end(), {total / 2, total - total / 2});
    }
    return padding;
}

void finishPool(NodeLowering& node, const Window& window)
{
    node.expectInputs(1);
    const bool isPadded = window.padding != Shape(4, 0);
    if (isPadded && window.padding != samePadding(node.inputShape(), window))
        throw Failure(u"its padding is neither none nor that of SAME"_s);
    if (isPadded && node.flag(u"count_include_pad"_s))
        throw Failure(u"it counts its padding in the mean"_s);
    const std::int64_t channels = node.inputShape()[1];
    expectWindowResult(node, window, channels);
    node.set(u"kernel_size"_s, nchwList(window.size));
    node.set(u"strides"_s, nchwList(window.stride));
    node.set(u"pad_mode"_s, {isPadded ? u"SAME"_s : u"VALID"_s});
    node.set(u"format"_s, {u"NCHW"_s});
    // On the device, a mean is a depthwise convolution with a constant filter.
    if (node.plan.op->inputs.size() > 1) {
        PlannedTensor filter =
            extraTensor(node.plan.inputs[0].graphDtype, {channels, 1, window.size[0], window.size[1]});
        filter.request.groups = channels;
        node.plan.ascendInput = std::move(filter);
    }
}

void relayPool(NodeLowering& node)
{
    useRelayLayout(node, u"layout"_s);
    if (node.flag(u"ceil_mode"_s))
        throw Failure(u"it rounds the size of its result up (ceil_mode)"_s);
    if (node.takeIntegers(u"dilation"_s).value_or(Shape{1, 1}) != Shape{1, 1})
        throw Failure(u"its window is dilated"_s);
    finishPool(node, {.size = node.takeSizes(u"pool_size"_s, 2, 1),
                      .stride = node.takeSizes(u"strides"_s, 2, 1),
                      .padding = relayPadding(node)});
}

void tosaPool(NodeLowering& node)
{
    node.setChannelsLast();
    finishPool(node, {.size = node.takeSizes(u"kernel"_s, 2, 1),
                      .stride = node.takeSizes(u"stride"_s, 2, 1),
                      .padding = node.takeSizes(u"pad"_s, 4, 0)});
}

void finishProduct(NodeLowering& node, std::size_t rank, bool transposesFirst, bool transposesSecond)
{
    node.expectRank(0, rank);
    node.expectRank(1, rank);
    const auto matrixOf = [&](std::size_t position, bool isTransposed) {
        Shape shape = node.inputShape(position);
        if (isTransposed)
            std::swap(shape[rank - 2], shape[rank - 1]);
        return shape;
    };
    Shape result = matrixOf(0, transposesFirst);
    const Shape second = matrixOf(1, transposesSecond);
    if (rank > 2 && result[0] != second[0])
        throw Failure(u"it broadcasts over the batch"_s);
    if (std::exchange(result.back(), second.back()) != second[rank - 2])
        throw Failure(u"its matrices do not fit each other"_s);
    node.expectOutputShape(result);
    node.expectInputs(std::min<std::size_t>(node.plan.inputs.size(), 3));
    if (node.plan.inputs.size() == 3)
        expectBias(node, 2, result.back());
    node.set(u"transpose_x1"_s, AttributeValue{transposesFirst});
    node.set(u"transpose_x2"_s, AttributeValue{transposesSecond});
}

/// For an operator whose operands after the first have one value for each channel.
void useChannelAxis(NodeLowering& node)
{
    const std::int64_t axis = node.checkedAxis(node.axisSetting());
    node.expectOutputShape(node.inputShape());
    if (axis == 3 && node.inputShape().size() == 4)
        node.setChannelsLast();
    else if (axis != 1)
        throw Failure(u"its axis is not the channel axis"_s);
    for (std::size_t position = 1; position < node.plan.inputs.size(); ++position)
        expectBias(node, position, node.inputShape()[1]);
}

void bias(NodeLowering& node)
{
    node.expectInputs(2);
    useChannelAxis(node);
    node.set(u"format"_s, {u"NCHW"_s});
}

void startNormalization(NodeLowering& node, std::size_t inputCount)
{
    node.expectInputs(inputCount);
    if (!node.flag(u"center"_s, true) || !node.flag(u"scale"_s, true))
        node.plan.caveat =
            u"the kernel applies the gamma or beta that the node ignores, so it needs ones for that gamma "
            "and zeros for that beta"_s;
    node.set(u"epsilon"_s, AttributeValue{node.number(u"epsilon"_s)});
}

void batchNorm(NodeLowering& node)
{
    startNormalization(node, 5);
    std::vector<PlannedTensor>& outputs = node.plan.outputs;
    if (std::any_of(outputs.begin() + 1, outputs.end(), [&](const PlannedTensor& it) { return node.isUsed(it); }))
        throw Failure(u"its mean or variance is used, and the kernel gives only the first result"_s);
    outputs.resize(1);
    useChannelAxis(node);
}

void layerNorm(NodeLowering& node)
{
    startNormalization(node, 3);
    const std::int64_t axis = node.checkedAxis(node.axisSetting());
    if (axis != std::ssize(node.inputShape()) - 1)
        throw Failure(u"its axis is not the last"_s);
    node.expectOutputShape(node.inputShape());
    Shape statistics = node.inputShape();
    statistics.back() = 1;
    node.plan.outputs.resize(3, extraTensor(node.plan.outputs[0].graphDtype, statistics));
    node.set(u"begin_norm_axis"_s, AttributeValue{axis});
    node.set(u"begin_params_axis"_s, AttributeValue{axis});
}

void relayProduct(NodeLowering& node, std::size_t rank, bool transposesByDefault)
{
    finishProduct(node, rank, node.flag(u"transpose_a"_s), node.flag(u"transpose_b"_s, transposesByDefault));
}

} // namespace

Rules layerRules()
{
    return {{u"relay_convolution"_s, relayConvolution},
            {u"tosa_convolution"_s, tosaConvolution},
            {u"tosa_depthwise_convolution"_s, tosaDepthwiseConvolution},
            {u"relay_pool"_s, relayPool},
            {u"tosa_pool"_s, tosaPool},
            {u"dense"_s, [](NodeLowering& node) { finishProduct(node, 2, false, true); }},
            {u"matrix_product"_s, [](NodeLowering& node) { relayProduct(node, 2, false); }},
            // Until TVM 0.7 nn.batch_matmul had no flags, and always transposed its second operand.
            {u"relay_batch_product"_s, [](NodeLowering& node) { relayProduct(node, 3, true); }},
            {u"tosa_batch_product"_s, [](NodeLowering& node) { finishProduct(node, 3, false, false); }},
            {u"bias"_s, bias},
            {u"batch_norm"_s, batchNorm},
            {u"layer_norm"_s, layerNorm}};
}

} // namespace irscope::tbe
