#include "model/formats/tbe/rules.h"
#include "model/program/ops/pooling.h"

#include <algorithm>
#include <array>
#include <limits>

namespace irscope::tbe {
namespace {

/// Above it, MindSpore's avgpool_fusion.cc gives an average no filter.
constexpr std::int64_t kLargestFilterStride = 63;

/// The windows of a pool along its height or its width.
struct PoolAxis {
    std::int64_t extent = 0;
    std::int64_t size = 0;
    std::int64_t stride = 1;
    std::int64_t before = 0; ///< padding
    std::int64_t count = 0;

    /// How far the last window reaches past the data.
    std::int64_t after() const { return std::max<std::int64_t>((count - 1) * stride + size - before - extent, 0); }
    bool isValid() const { return before == 0 && after() == 0; }
    /// SAME has ceil(extent / stride) windows, and the odd element of its padding at the end.
    bool isSame() const
    {
        const std::int64_t padding = std::max<std::int64_t>((count - 1) * stride + size - extent, 0);
        return count == (extent + stride - 1) / stride && before == padding / 2;
    }
    /// Of the windows that SAME has at stride 1, those that are the first and the last of these.
    std::int64_t firstAmongAll() const { return (size - 1) / 2 - before; }
    std::int64_t lastAmongAll() const { return firstAmongAll() + (count - 1) * stride; }
    bool isAmongAll() const { return firstAmongAll() >= 0 && lastAmongAll() < extent; }
    bool hasDataInEachWindow() const { return before < size && after() < size; }
};

using PoolAxes = std::array<PoolAxis, 2>;

/// On the device a mean is a depthwise convolution, as MindSpore's avgpool_fusion.cc makes it.
void addMeanFilter(NodeMatcher& node, const PoolAxes& axes, bool isPadded)
{
    if (!node.isOnDevice() || axes[1].count == 1 || std::max(axes[0].stride, axes[1].stride) > kLargestFilterStride)
        return;
    const QString dtype = node.step().inputs.front().graphDtype;
    const std::int64_t channels = node.inputShape()[1];
    node.step().inputs.push_back(plainTensor(dtype, {channels, 1, axes[0].size, axes[1].size}));
    node.step().inputs.back().request.groups = channels;
    if (!isPadded) {
        node.addNote(Severity::Note, u"AvgPool takes a filter that the graph does not have: fill it with 1/%1"_s.arg(
                                         axes[0].size * axes[1].size));
        return;
    }
    const Shape sums = node.outputShape();
    node.addStep(u"Mul"_s, sums).inputs.push_back(plainTensor(dtype, {1, channels, sums[2], sums[3]}));
    node.addNote(Severity::Note, u"AvgPool and Mul take constants that the graph does not have: a filter of ones, and "
                                 "for each window 1 over the number of elements that it has inside the data"_s);
}

void setPoolWindows(NodeMatcher& node, const PoolAxes& axes, bool isMax, bool isPadded)
{
    Step& step = node.step();
    step.set(u"kernel_size"_s, Shape{1, 1, axes[0].size, axes[1].size});
    step.set(u"strides"_s, Shape{1, 1, axes[0].stride, axes[1].stride});
    step.set(u"pad_mode"_s, {isPadded ? u"SAME"_s : u"VALID"_s});
    step.set(u"format"_s, {u"NCHW"_s});
    if (!isMax)
        addMeanFilter(node, axes, isPadded);
}

void padThenPool(NodeMatcher& node, const PoolAxes& axes, bool isMax)
{
    const QString pool = std::exchange(node.step().op, findOperator(u"Pad"_s))->name;
    Shape padded = node.inputShape();
    AttributeValue::List widths(2, {Step::attributeList({0, 0})});
    for (const std::size_t axis : {0, 1}) {
        padded[2 + axis] += axes[axis].before + axes[axis].after();
        widths.push_back({Step::attributeList({axes[axis].before, axes[axis].after()})});
    }
    node.step().set(u"paddings"_s, AttributeValue{std::move(widths)});
    node.addStep(pool, padded);
    setPoolWindows(node, axes, isMax, false);
    node.addNote(Severity::Note, isMax ? u"its padding is not that of SAME, so a Pad comes first, whose zeros change "
                                         "no maximum after a ReLU"_s
                                       : u"it counts its padding in the mean, so a Pad comes first"_s);
}

void poolThenPick(NodeMatcher& node, const PoolAxes& axes, bool isMax)
{
    const Shape whole = node.inputShape();
    const PlannedTensor result = node.step().outputs.front();
    node.step().outputs.front() = plainTensor(result.graphDtype, whole);
    PoolAxes everywhere = axes;
    for (PoolAxis& axis : everywhere)
        axis = {axis.extent, axis.size, 1, (axis.size - 1) / 2, axis.extent};
    setPoolWindows(node, everywhere, isMax, true);

    Step& pick = node.addStep(u"StridedSlice"_s, whole);
    pick.outputs = {result};
    pick.set(u"begin"_s, Shape{0, 0, axes[0].firstAmongAll(), axes[1].firstAmongAll()});
    pick.set(u"end"_s, Shape{whole[0], whole[1], axes[0].lastAmongAll() + 1, axes[1].lastAmongAll() + 1});
    pick.set(u"strides"_s, Shape{1, 1, axes[0].stride, axes[1].stride});
    clearSliceMasks(pick);
    node.addNote(Severity::Note,
                 u"its padding is not that of SAME, so it pools at stride 1, and a StridedSlice picks its windows"_s);
}

void windowedPool(NodeMatcher& node, const program::Pool& pool)
{
    constexpr std::int64_t kLargest = std::numeric_limits<std::int32_t>::max();
    PoolAxes axes;
    bool countsOnlyPadding = true;
    for (const std::size_t axis : {0, 1}) {
        const program::WindowAxis& steps = pool.window[axis];
        if (steps.dilation != 1 && pool.kernel[axis] > 1)
            throw Failure(u"its window is dilated"_s);
        if (std::min(steps.before, steps.after) < 0
            || std::max({steps.before, steps.after, steps.stride, pool.kernel[axis]}) > kLargest)
            throw Failure(u"its window has a number below 0 or above 2^31 - 1"_s);
        axes[axis] = {node.inputShape()[2 + axis], pool.kernel[axis], steps.stride, steps.before,
                      node.outputShape()[2 + axis]};
        // What a last window has past the padding is never counted.
        countsOnlyPadding = countsOnlyPadding && axes[axis].after() <= steps.after;
    }
    const auto holdsForBoth = [&](bool (PoolAxis::*test)() const) { return std::ranges::all_of(axes, test); };
    const auto isPadded = [](const program::WindowAxis& steps) { return steps.before > 0 || steps.after > 0; };
    const bool countsPadding = pool.countsPadding && std::ranges::any_of(pool.window, isPadded);
    const bool mayPadWithZeros = countsPadding ? countsOnlyPadding
                                               : pool.isMax && holdsForBoth(&PoolAxis::hasDataInEachWindow)
                                                     && node.isNeverNegative(node.step().inputs.front().value);
    if (holdsForBoth(&PoolAxis::isValid))
        setPoolWindows(node, axes, pool.isMax, false);
    else if (!countsPadding && holdsForBoth(&PoolAxis::isSame))
        setPoolWindows(node, axes, pool.isMax, true);
    else if (mayPadWithZeros)
        padThenPool(node, axes, pool.isMax);
    else if (countsPadding)
        throw Failure(u"it counts its padding in the mean, and its last window reaches past that"_s);
    else if (holdsForBoth(&PoolAxis::isAmongAll))
        poolThenPick(node, axes, pool.isMax);
    else
        throw Failure(u"its padding is more than half of its window"_s);
}

void adaptivePool(NodeMatcher& node, bool isMax)
{
    const Shape whole = node.inputShape();
    const Shape result = node.outputShape();
    if (result[2] == 1 && result[3] == 1) {
        node.step().op = findOperator(isMax ? u"ReduceMax"_s : u"ReduceMean"_s);
        node.step().set(u"axis"_s, Shape{2, 3});
        node.step().set(u"keep_dims"_s, AttributeValue{true});
        return;
    }
    if (whole[2] % result[2] != 0 || whole[3] % result[3] != 0)
        throw Failure(u"the size of its result does not divide that of its data"_s);
    const Shape size{whole[2] / result[2], whole[3] / result[3]};
    windowedPool(node, {isMax, size, {{size[0]}, {size[1]}}});
}

void pooling(NodeMatcher& node)
{
    Index value = node.result();
    node.step().outputs = {node.outputBefore(value)};
    const auto* adaptive = node.madeBy<program::AdaptivePool>(value);
    const program::Pool* pool = adaptive ? nullptr : &node.expect<program::Pool>(value);
    node.step().inputs = {node.input(node.operandOf(value))};
    node.expectRank(0, 4);
    noteDataLayout(node);
    if (adaptive)
        adaptivePool(node, adaptive->isMax);
    else
        windowedPool(node, *pool);
}

} // namespace

Rules poolRules()
{
    return {{u"pool"_s, pooling}, {u"adaptive_pool"_s, pooling}, {u"global_pool"_s, pooling}};
}

} // namespace irscope::tbe
