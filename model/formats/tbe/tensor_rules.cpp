#include "model/core/dtype.h"
#include "model/core/failure.h"
#include "model/formats/tbe/rules.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

namespace irscope::tbe {
namespace {

Shape allAxes(const NodeLowering& node)
{
    Shape axes(node.inputShape().size());
    std::iota(axes.begin(), axes.end(), 0);
    return axes;
}

/// Operands go to the slots in order, and attributes are copied by name.
void direct(NodeLowering& node)
{
    const OperatorSpec& op = *node.plan.op;
    if (std::ranges::count(op.inputs, ParamType::Required, &Slot::paramType) == std::ssize(op.inputs))
        node.expectInputs(op.inputs.size());
    for (const AttributeSpec& spec : op.attributes) {
        if (const AttributeValue* value = node.attribute(spec.name))
            node.set(spec.name, *value);
    }
    if (op.inScope == OperatorSpec::InScope::ElementWise && node.plan.attributes.empty())
        node.followNeighbours(node.outputShape().size());
}

void floatOnly(NodeLowering& node)
{
    if (!node.isFloat())
        throw Failure(u"%1 is for floats only"_s.arg(node.plan.op->name));
    direct(node);
}

/// Infinity for a dtype whose range is not known.
double largestValue(const QString& dtype)
{
    const DType type = DType::parse(dtype);
    return type.isKnown() ? type.largest() : std::numeric_limits<double>::infinity();
}

void clamp(NodeLowering& node)
{
    // Relay, TOSA from 1.0, and TOSA before it, which has both pairs whatever the dtype.
    const QString pattern = node.attribute(u"a_min"_s)     ? u"a_%1"_s
                            : node.attribute(u"min_val"_s) ? u"%1_val"_s
                            : node.isFloat()               ? u"%1_fp"_s
                                                           : u"%1_int"_s;
    const double low = node.number(pattern.arg(u"min"_s));
    const double high = node.number(pattern.arg(u"max"_s));
    if (low != 0 || !(high == 6 || high >= largestValue(node.plan.inputs[0].graphDtype)))
        throw Failure(u"its bounds are %1 and %2, and only ReLU and ReLU6 have a kernel"_s.arg(numberText(low),
                                                                                               numberText(high)));
    if (high == 6)
        node.plan.op = findOperator(u"ReLU6"_s);
    direct(node);
}

void cast(NodeLowering& node)
{
    node.expectInputs(1);
    node.plan.keepsDtypes = true;
    node.followNeighbours(node.inputShape().size());
    node.set(u"dst_type"_s, AttributeValue{castCode(node.plan.outputs[0].graphDtype)});
}

void tosaCast(NodeLowering& node)
{
    cast(node);
    if (node.flag(u"input_unsigned"_s))
        throw Failure(u"it reads its operand as unsigned"_s);
    if (node.isFloat() && DType::parse(node.plan.outputs[0].graphDtype).isInteger())
        node.plan.caveat =
            u"CAST rounds to the nearest integer and saturates, which a Cast kernel cannot be told to do"_s;
}

std::int64_t followWithAxis(NodeLowering& node)
{
    const std::int64_t axis = node.axisSetting();
    node.followNeighbours(node.inputShape().size());
    return node.kernelAxis(axis);
}

void softmax(NodeLowering& node)
{
    node.expectInputs(1);
    node.set(u"axis"_s, Shape{followWithAxis(node)});
}

void concatenation(NodeLowering& node)
{
    node.set(u"axis"_s, AttributeValue{node.checkedAxis(followWithAxis(node))});
}

void split(NodeLowering& node)
{
    node.expectInputs(1);
    for (const PlannedTensor& part : node.plan.outputs) {
        if (part.request.shape != node.outputShape())
            throw Failure(u"its parts are not equal"_s);
    }
    const std::int64_t axis = node.checkedAxis(followWithAxis(node));
    Shape whole = node.outputShape();
    if (axis < std::ssize(whole))
        whole[axis] *= std::ssize(node.plan.outputs);
    if (whole != node.inputShape())
        throw Failure(u"its parts do not add up to its operand"_s);
    node.set(u"axis"_s, AttributeValue{axis});
    node.set(u"output_num"_s, AttributeValue{std::int64_t{std::ssize(node.plan.outputs)}});
}

void finishReduction(NodeLowering& node, const Shape& given, bool excludes, bool keepsDimensions)
{
    node.expectInputs(1);
    std::vector<bool> isReduced(node.inputShape().size(), excludes);
    for (const std::int64_t axis : given)
        isReduced[node.checkedAxis(axis)] = !excludes;
    Shape axes;
    Shape result;
    for (const std::int64_t axis : allAxes(node)) {
        if (isReduced[axis])
            axes.push_back(axis);
        if (!isReduced[axis] || keepsDimensions)
            result.push_back(isReduced[axis] ? 1 : node.inputShape()[axis]);
    }
    if (axes.empty())
        throw Failure(u"it reduces no axis"_s);
    node.expectOutputShape(result);
    // If channels remained beside a height or a width, reordering would change the result's axes.
    if (isReduced.size() == 4 && (keepsDimensions || isReduced[3] || (isReduced[1] && isReduced[2])))
        node.followNeighbours(4);
    std::ranges::transform(axes, axes.begin(), [&](std::int64_t axis) { return node.kernelAxis(axis); });
    std::ranges::sort(axes);
    node.set(u"axis"_s, axes);
    node.set(u"keep_dims"_s, AttributeValue{keepsDimensions});
}

void relayReduction(NodeLowering& node)
{
    // An empty list means all axes in late releases and none in early ones, where the result's shape then disagrees.
    const Shape axes = node.takeIntegers(u"axis"_s).value_or(Shape());
    finishReduction(node, axes, axes.empty() || node.flag(u"exclude"_s), node.flag(u"keepdims"_s));
}

void tosaReduction(NodeLowering& node)
{
    finishReduction(node, {node.axisSetting()}, false, true);
}

void transposition(NodeLowering& node)
{
    const Shape all = allAxes(node);
    Shape order = node.takeIntegers(u"perms"_s).value_or(node.takeIntegers(u"axes"_s).value_or(Shape()));
    node.expectInputs(1);
    if (order.empty())
        order.assign(all.rbegin(), all.rend());
    Shape result;
    for (std::int64_t& axis : order) {
        axis = node.checkedAxis(axis);
        result.push_back(node.inputShape()[axis]);
    }
    if (all.empty() || !std::ranges::is_permutation(order, all))
        throw Failure(u"its axes are no order of the operand's"_s);
    node.expectOutputShape(result);
    node.plan.inputs.push_back(extraTensor(u"int32"_s, {std::ssize(order)}));
    node.plan.inputs.back().request.constant = NodeLowering::listOf(order);
}

void padding(NodeLowering& node)
{
    if (node.text(u"pad_mode"_s, u"constant"_s) != "constant"_L1)
        throw Failure(u"it does not pad with a constant"_s);
    node.takeZero(node.isFloat() ? u"pad_const_fp"_s : u"pad_const_int"_s);
    Shape result = node.inputShape();
    const Shape widths =
        node.takeSizes(node.attribute(u"pad_width"_s) ? u"pad_width"_s : u"padding"_s, 2 * result.size(), 0);
    node.expectInputs(1);
    for (const std::int64_t axis : allAxes(node))
        result[axis] += widths[2 * axis] + widths[2 * axis + 1];
    node.expectOutputShape(result);
    node.followNeighbours(result.size());
    AttributeValue::List pairs;
    for (const std::int64_t axis : node.inKernelOrder(allAxes(node)))
        pairs.push_back({NodeLowering::listOf({widths[2 * axis], widths[2 * axis + 1]})});
    node.set(u"paddings"_s, AttributeValue{std::move(pairs)});
}

void slice(NodeLowering& node)
{
    const std::size_t rank = node.inputShape().size();
    const Shape start = node.takeSizes(u"start"_s, rank, 0);
    Shape size = node.takeSizes(u"size"_s, rank, -1);
    node.expectInputs(1);
    for (std::size_t axis = 0; axis < rank; ++axis) {
        const std::int64_t rest = node.inputShape()[axis] - start[axis];
        size[axis] = size[axis] < 0 ? rest : size[axis];
        if (size[axis] > rest)
            throw Failure(u"it reaches past the end of its operand"_s);
    }
    node.expectOutputShape(size);
    node.followNeighbours(rank);
    node.set(u"begin"_s, node.inKernelOrder(start));
    node.set(u"size"_s, node.inKernelOrder(size));
}

/// A position of a slice, counted from 0 and within the axis. Walking backwards, -1 is before its start.
std::int64_t boundedPosition(std::int64_t position, std::int64_t extent, bool isBackwards)
{
    const std::int64_t shift = isBackwards ? 1 : 0;
    return std::clamp(position < 0 ? position + extent : position, -shift, extent - shift);
}

void stridedSlice(NodeLowering& node)
{
    node.expectInputs(1);
    const Shape begins = node.takeIntegers(u"begin"_s).value_or(Shape());
    const Shape ends = node.takeIntegers(u"end"_s).value_or(Shape());
    const Shape steps = node.takeIntegers(u"strides"_s).value_or(Shape());
    const Shape axes = node.takeIntegers(u"axes"_s).value_or(allAxes(node));
    const bool endsAreSizes = node.text(u"slice_mode"_s) == "size"_L1;

    const Shape extents = node.inputShape();
    Shape begin(extents.size(), 0);
    Shape end = extents;
    Shape strides(extents.size(), 1);
    Shape result = extents;
    for (std::size_t at = 0; at < axes.size(); ++at) {
        const std::int64_t axis = node.checkedAxis(axes[at]);
        const std::int64_t extent = extents[axis];
        const std::int64_t step = at < steps.size() && !endsAreSizes ? std::clamp(steps[at], -extent, extent) : 1;
        if (step == 0)
            throw Failure(u"a stride is zero"_s);
        const bool isBackwards = step < 0;
        begin[axis] = boundedPosition(at < begins.size() ? begins[at] : isBackwards ? extent : 0, extent, isBackwards);
        if (at >= ends.size() || (endsAreSizes && ends[at] < 0))
            end[axis] = isBackwards ? -1 : extent;
        else if (endsAreSizes)
            end[axis] = begin[axis] + std::min(ends[at], extent - begin[axis]);
        else
            end[axis] = boundedPosition(ends[at], extent, isBackwards);
        strides[axis] = step;
        result[axis] = (end[axis] - begin[axis] + step + (isBackwards ? 1 : -1)) / step;
        // The kernel counts a negative position from the back.
        if (end[axis] < 0)
            end[axis] -= extent;
    }
    node.expectOutputShape(result);
    node.followNeighbours(extents.size());
    node.set(u"begin"_s, node.inKernelOrder(begin));
    node.set(u"end"_s, node.inKernelOrder(end));
    node.set(u"strides"_s, node.inKernelOrder(strides));
    for (const AttributeSpec& spec : node.plan.op->attributes) {
        if (spec.name.endsWith("_mask"_L1))
            node.set(spec.name, AttributeValue{0});
    }
}

} // namespace

Rules tensorRules()
{
    return {{u"direct"_s, direct},
            {u"float_only"_s, floatOnly},
            {u"clamp"_s, clamp},
            {u"cast"_s, cast},
            {u"tosa_cast"_s, tosaCast},
            {u"softmax"_s, softmax},
            {u"concatenation"_s, concatenation},
            {u"split"_s, split},
            {u"relay_reduction"_s, relayReduction},
            {u"tosa_reduction"_s, tosaReduction},
            {u"transposition"_s, transposition},
            {u"padding"_s, padding},
            {u"slice"_s, slice},
            {u"strided_slice"_s, stridedSlice}};
}

} // namespace irscope::tbe
