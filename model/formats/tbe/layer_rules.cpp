#include "model/formats/tbe/rules.h"
#include "model/program/ops/elementwise.h"
#include "model/program/ops/linear.h"
#include "model/program/ops/movement.h"
#include "model/program/ops/normalization.h"

#include <algorithm>

namespace irscope::tbe {
namespace {

/// If the node makes the value by that operator, gives its second operand and moves the value to its first.
Index takeSecondOperand(const NodeMatcher& node, Index& value, program::Binary::Kind kind)
{
    if (!node.isMadeBy<program::Binary>(value, kind))
        return kNone;
    const Index second = node.operandOf(value, 1);
    value = node.operandOf(value);
    return second;
}

/// An operand with one value for each channel, without the axes that it has gained to be broadcast.
PlannedTensor vectorOperand(const NodeMatcher& node, Index value)
{
    return node.tensor(node.input(value).value);
}

void addBiasInput(NodeMatcher& node, Index bias, std::int64_t channels)
{
    if (bias == kNone)
        return;
    PlannedTensor vector = node.input(bias);
    if (vector.request.shape == Shape{1} && channels > 1) {
        vector = plainTensor(vector.graphDtype, {channels});
        node.addNote(Severity::Warning, u"the kernel needs the bias's one value repeated for each channel"_s);
    }
    if (vector.request.shape != Shape{channels})
        throw Failure(u"its bias does not have one value for each channel"_s);
    node.step().inputs.push_back(std::move(vector));
}

void convolution(NodeMatcher& node)
{
    Index value = node.result();
    const Index bias = takeSecondOperand(node, value, program::Binary::Add);
    Step& step = node.step();
    step.outputs = {node.outputBefore(value)};
    const auto& conv = node.expect<program::Conv>(value);
    step.inputs = {node.input(node.operandOf(value)), node.input(node.operandOf(value, 1))};
    node.expectRank(0, 4);
    noteDataLayout(node);
    const std::int64_t channels = node.outputShape()[1];
    addBiasInput(node, bias, channels);

    const program::WindowAxis& rows = conv.window[0];
    const program::WindowAxis& columns = conv.window[1];
    step.set(u"stride"_s, Shape{1, 1, rows.stride, columns.stride});
    step.set(u"pad_list"_s, Shape{rows.before, rows.after, columns.before, columns.after});
    step.set(u"dilation"_s, Shape{1, 1, rows.dilation, columns.dilation});
    step.set(u"format"_s, {u"NCHW"_s});
    if (std::min({rows.before, rows.after, columns.before, columns.after}) < 0)
        throw Failure(u"its padding is negative"_s);

    TensorRequest& filter = step.inputs[1].request;
    // MindSpore's conv2d_unify_mindir.cc: one filter for each channel is an operator of its own, with [1, C, H, W].
    if (node.isOnDevice() && conv.groups > 1 && conv.groups == channels && conv.groups == node.inputShape()[1]) {
        step.op = findOperator(u"DepthwiseConv2dNative"_s);
        std::swap(filter.shape[0], filter.shape[1]);
        return;
    }
    filter.groups = conv.groups;
    step.set(u"groups"_s, AttributeValue{conv.groups});
}

void matrixProduct(NodeMatcher& node, std::size_t rank)
{
    Index value = node.result();
    const Index bias = takeSecondOperand(node, value, program::Binary::Add);
    value = node.beforeCasts(value);
    if (node.madeBy<program::Reshape>(value))
        throw Failure(u"an operand is a vector, not a matrix"_s);
    const bool transposesSecond = node.expect<program::MatMul>(value).isRightTransposed;
    const PlannedTensor first = node.input(node.operandOf(value));
    Step& step = node.step();
    step.inputs = {node.tensor(first.value), node.input(node.operandOf(value, 1))};
    step.outputs = {node.tensor(node.plan.results.front())};
    node.expectRank(0, rank);
    node.expectRank(1, rank);
    const bool transposesFirst = first.axes == (rank == 2 ? Shape{1, 0} : Shape{0, 2, 1});
    if (!transposesFirst && !first.isArrangedLike(step.inputs.front()))
        node.refuseOtherWork();
    if (rank > 2 && node.inputShape(0)[0] != node.inputShape(1)[0])
        throw Failure(u"it broadcasts over the batch"_s);
    addBiasInput(node, bias, node.outputShape().back());
    step.set(u"transpose_x1"_s, AttributeValue{transposesFirst});
    step.set(u"transpose_x2"_s, AttributeValue{transposesSecond});
}

/// For an operator whose operands after the first have one value for each channel.
void useChannelAxis(NodeMatcher& node, std::int64_t axis)
{
    if (axis == 3 && node.inputShape().size() == 4) {
        reorder(node.step().inputs.front(), kChannelsLast);
        reorder(node.step().outputs.front(), kChannelsLast);
        noteDataLayout(node);
    } else if (axis != 1) {
        throw Failure(u"its axis is not the channel axis"_s);
    }
}

void biasAddition(NodeMatcher& node)
{
    Index data = node.result();
    const Index bias = takeSecondOperand(node, data, program::Binary::Add);
    if (bias == kNone)
        node.refuseOtherWork();
    node.setUnary(data);
    node.step().inputs.push_back(vectorOperand(node, bias));
    node.expectRank(1, 1);
    useChannelAxis(node, std::ssize(node.inputShape()) - std::ssize(node.tensor(bias).request.shape));
    node.step().set(u"format"_s, {u"NCHW"_s});
}

/// `value` is kNone, or one that the node fills in, if it ignores that gamma or beta.
void addScaleOrOffset(NodeMatcher& node, Index value, std::int64_t channels)
{
    Step& step = node.step();
    if (value != kNone && !node.madeBy<program::Broadcast>(value)) {
        step.inputs.push_back(vectorOperand(node, value));
        return;
    }
    step.inputs.push_back(plainTensor(step.inputs.front().graphDtype, {channels}));
    node.addNote(Severity::Warning, u"the kernel applies the gamma or beta that the node ignores, so it needs ones for "
                                    "that gamma and zeros for that beta"_s);
}

void batchNorm(NodeMatcher& node)
{
    const Index value = node.result();
    const auto& norm = node.expect<program::BatchNorm>(value);
    node.setUnary(node.operandOf(value));
    useChannelAxis(node, norm.axis);
    for (const std::size_t position : {1, 2, 3, 4})
        addScaleOrOffset(node, node.operandOf(value, position), node.inputShape()[1]);
    node.step().set(u"epsilon"_s, AttributeValue{norm.epsilon});
}

void layerNorm(NodeMatcher& node)
{
    Index value = node.result();
    const Index beta = takeSecondOperand(node, value, program::Binary::Add);
    const Index gamma = takeSecondOperand(node, value, program::Binary::Multiply);
    const auto& norm = node.expect<program::Normalize>(value);
    node.setUnary(node.operandOf(value));
    Shape statistics = node.inputShape();
    const std::int64_t axis = std::ssize(statistics) - 1;
    if (norm.axes != Shape{axis})
        throw Failure(u"its axis is not the last"_s);
    const std::int64_t channels = std::exchange(statistics.back(), 1);
    addScaleOrOffset(node, gamma, channels);
    addScaleOrOffset(node, beta, channels);
    Step& step = node.step();
    step.outputs.resize(3, plainTensor(step.outputs[0].graphDtype, statistics));
    step.set(u"epsilon"_s, AttributeValue{norm.epsilon});
    step.set(u"begin_norm_axis"_s, AttributeValue{axis});
    step.set(u"begin_params_axis"_s, AttributeValue{axis});
}

} // namespace

Rules layerRules()
{
    const Rule product = [](NodeMatcher& node) { matrixProduct(node, 2); };
    const Rule batchProduct = [](NodeMatcher& node) { matrixProduct(node, 3); };
    return {{u"convolution"_s, convolution},    {u"dense"_s, product},     {u"matrix_product"_s, product},
            {u"batch_product"_s, batchProduct}, {u"bias"_s, biasAddition}, {u"batch_norm"_s, batchNorm},
            {u"layer_norm"_s, layerNorm}};
}

} // namespace irscope::tbe
