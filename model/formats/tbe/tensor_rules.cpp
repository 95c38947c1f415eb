#include "model/formats/tbe/rules.h"
#include "model/program/ops/creation.h"
#include "model/program/ops/elementwise.h"
#include "model/program/ops/movement.h"
#include "model/program/ops/normalization.h"
#include "model/program/ops/reduction.h"

#include <algorithm>
#include <limits>

namespace irscope::tbe {
namespace {

/// TOSA computes some integers in a wider type, and bounds them before it casts them back.
bool takeSaturation(const NodeMatcher& node, Index& value)
{
    if (!node.madeBy<program::Cast>(value))
        return false;
    Index inner = node.operandOf(value);
    for (const program::Binary::Kind bound : {program::Binary::Max, program::Binary::Min}) {
        if (!node.isMadeBy<program::Binary>(inner, bound))
            return false;
        inner = node.operandOf(inner);
    }
    value = inner;
    return true;
}

/// One operation, whose operands go to the slots in order. Attributes are copied by name.
void direct(NodeMatcher& node)
{
    Index value = node.result();
    if (takeSaturation(node, value)) {
        if (node.isMadeBy<program::Binary>(value, program::Binary::Add))
            throw Failure(u"its result's zero point is not a constant zero"_s);
        node.addNote(Severity::Warning, u"it saturates a result that is out of range, which a kernel may not"_s);
    }
    const program::Operation* operation = node.producerOf(value);
    if (!operation)
        node.refuseOtherWork();
    Step& step = node.step();
    const OperatorSpec& op = *step.op;
    std::vector<Index> operands;
    for (std::int64_t position = 0; position < std::ssize(operation->operands); ++position) {
        if (std::ranges::count(node.zeroOperands, position) == 0)
            operands.push_back(operation->operands[position]);
    }
    // A reciprocal is lifted as one over its operand.
    if (operands.size() == 2 && op.inputs.size() == 1 && node.madeBy<program::Literal>(operands.front()))
        operands.erase(operands.begin());
    for (const Index operand : operands)
        step.inputs.push_back(node.input(operand));
    for (const Index result : node.plan.results)
        step.outputs.push_back(node.tensor(result));
    const bool needsAll = std::ranges::count(op.inputs, ParamType::Required, &Slot::paramType) == std::ssize(op.inputs);
    if (operands.empty() || (needsAll && operands.size() != op.inputs.size()))
        throw Failure(u"it has %1 where %2 takes %3"_s.arg(counted(std::ssize(operands), u"operand"_s), op.name)
                          .arg(op.inputs.size()));
    for (const AttributeSpec& spec : op.attributes) {
        if (const AttributeValue* given = node.spelled(spec.name))
            step.set(spec.name, *given);
    }
    if (op.inScope == OperatorSpec::InScope::ElementWise && step.attributes.empty())
        node.followNeighbours(node.outputShape().size());
}

void floatOnly(NodeMatcher& node)
{
    direct(node);
    if (!node.isFloat())
        throw Failure(u"%1 is for floats only"_s.arg(node.step().op->name));
}

void clamp(NodeMatcher& node)
{
    Index value = node.result();
    const DType dtype = DType::parse(node.tensor(value).graphDtype);
    const auto takeBound = [&](program::Binary::Kind kind, double absent) {
        if (!node.isMadeBy<program::Binary>(value, kind))
            return absent;
        const std::optional<double> bound = node.scalarOf(node.operandOf(value, 1));
        if (!bound)
            node.refuseOtherWork();
        value = node.operandOf(value);
        return *bound;
    };
    const double infinity = std::numeric_limits<double>::infinity();
    const double low =
        takeBound(program::Binary::Max, dtype.isFloat() ? -infinity : static_cast<double>(dtype.minimum()));
    const double high = takeBound(program::Binary::Min, dtype.isFloat() ? infinity : dtype.largest());
    node.setUnary(value);
    if (low != 0 || !(high == 6 || high >= dtype.largest()))
        throw Failure(u"its bounds are %1 and %2, and only ReLU and ReLU6 have a kernel"_s.arg(numberText(low),
                                                                                               numberText(high)));
    if (high == 6)
        node.step().op = findOperator(u"ReLU6"_s);
    node.followNeighbours(node.outputShape().size());
}

void cast(NodeMatcher& node)
{
    Index value = node.result();
    if (takeSaturation(node, value) && node.isMadeBy<program::Unary>(value, program::Unary::RoundHalfEven)) {
        node.addNote(Severity::Warning,
                     u"CAST rounds to the nearest integer and saturates, which a Cast kernel cannot be told to do"_s);
    } else {
        node.expect<program::Cast>(value);
        if (node.madeBy<program::Cast>(node.operandOf(value)))
            throw Failure(u"it reads its operand as unsigned"_s);
    }
    node.setUnary(node.operandOf(value));
    node.followNeighbours(node.inputShape().size());
    node.step().set(u"dst_type"_s, AttributeValue{castCode(node.step().outputs[0].graphDtype)});
}

/// For a node that is one operation of one operand, whose axes may be in any order.
template <typename Core>
const Core& startFollower(NodeMatcher& node)
{
    const auto& core = node.expect<Core>(node.result());
    node.setUnary(node.operandOf(node.result()));
    node.followNeighbours(node.inputShape().size());
    return core;
}

void softmax(NodeMatcher& node)
{
    const std::int64_t axis = startFollower<program::Softmax>(node).axis;
    const Shape fromEnd{axis - std::ssize(node.inputShape())};
    const bool countsFromEnd = !node.isReordered() && node.spelledIntegers(u"axis"_s) == fromEnd;
    node.step().set(u"axis"_s, countsFromEnd ? fromEnd : Shape{node.kernelAxis(axis)});
}

void concatenation(NodeMatcher& node)
{
    const std::int64_t axis = node.expect<program::Concat>(node.result()).axis;
    Step& step = node.step();
    for (const Index part : node.producerOf(node.result())->operands)
        step.inputs.push_back(node.input(part));
    step.outputs = {node.tensor(node.plan.results.front())};
    node.followNeighbours(node.outputShape().size());
    step.set(u"axis"_s, AttributeValue{node.kernelAxis(axis)});
}

void split(NodeMatcher& node)
{
    node.expect<program::Slice>(node.result());
    Step& step = node.step();
    step.inputs = {node.input(node.operandOf(node.result()))};
    for (const Index part : node.plan.results)
        step.outputs.push_back(node.tensor(part));
    const Shape size = node.outputShape();
    const std::int64_t axis = std::ranges::mismatch(size, node.inputShape()).in1 - size.begin();
    for (std::int64_t part = 0; part < std::ssize(step.outputs); ++part) {
        const PlannedTensor& output = step.outputs[part];
        if (output.request.shape != size || axis == std::ssize(size)
            || node.expect<program::Slice>(output.value).axes[axis].begin != part * size[axis])
            throw Failure(u"its parts are not equal"_s);
    }
    node.followNeighbours(size.size());
    step.set(u"axis"_s, AttributeValue{node.kernelAxis(axis)});
    step.set(u"output_num"_s, AttributeValue{std::int64_t{std::ssize(step.outputs)}});
}

void reduction(NodeMatcher& node)
{
    const auto& reduce = node.expect<program::Reduce>(node.result());
    node.setUnary(node.operandOf(node.result()));
    Shape axes = reduce.axes;
    const auto reduces = [&](std::int64_t axis) { return std::ranges::count(axes, axis) > 0; };
    // If channels remained beside a height or a width, reordering would change the result's axes.
    if (reduce.keepsAxes || reduces(3) || (reduces(1) && reduces(2)))
        node.followNeighbours(node.inputShape().size());
    std::ranges::transform(axes, axes.begin(), [&](std::int64_t axis) { return node.kernelAxis(axis); });
    std::ranges::sort(axes);
    node.step().set(u"axis"_s, axes);
    node.step().set(u"keep_dims"_s, AttributeValue{reduce.keepsAxes});
}

void transposition(NodeMatcher& node)
{
    node.expect<program::Transpose>(node.result());
    const PlannedTensor moved = node.input(node.result());
    node.setUnary(moved.value);
    node.step().addPermutation(moved.axes.empty() ? program::axesBetween(0, std::ssize(moved.graphShape)) : moved.axes);
}

void padding(NodeMatcher& node)
{
    const auto& pad = startFollower<program::Pad>(node);
    if (pad.mode != program::Pad::Fill)
        throw Failure(u"it does not pad with a constant"_s);
    if (node.scalarOf(node.operandOf(node.result(), 1)) != 0.0)
        throw Failure(u"the value that it pads with is not a constant zero"_s);
    const Shape before = node.inKernelOrder(staticShape(pad.before));
    const Shape after = node.inKernelOrder(staticShape(pad.after));
    AttributeValue::List pairs;
    for (std::size_t axis = 0; axis < before.size(); ++axis) {
        if (before[axis] < 0 || after[axis] < 0)
            throw Failure(u"its padding is negative"_s);
        pairs.push_back({Step::attributeList({before[axis], after[axis]})});
    }
    node.step().set(u"paddings"_s, AttributeValue{std::move(pairs)});
}

Shape sliceNumbers(const program::Slice& part, program::Dim program::Slice::Axis::*field)
{
    program::Shape numbers;
    for (const program::Slice::Axis& axis : part.axes)
        numbers.push_back(axis.*field);
    return staticShape(numbers);
}

void slice(NodeMatcher& node)
{
    const auto& part = startFollower<program::Slice>(node);
    if (std::ranges::any_of(part.axes, [](const program::Slice::Axis& axis) { return axis.step != 1; }))
        node.refuseOtherWork();
    node.step().set(u"begin"_s, node.inKernelOrder(sliceNumbers(part, &program::Slice::Axis::begin)));
    node.step().set(u"size"_s, node.outputShape());
}

/// Where the file ends the slice, counted from 0 and within the axis. Walking backwards, -1 is before its start.
std::int64_t spelledEnd(const NodeMatcher& node, std::int64_t axis, const Shape& extents, bool isBackwards)
{
    const Shape ends = node.spelledIntegers(u"end"_s);
    const Shape axes = node.spelledIntegers(u"axes"_s);
    const auto isIt = [&](std::int64_t listed) { return listed == axis || listed == axis - std::ssize(extents); };
    const std::int64_t at = axes.empty() ? axis : std::ranges::find_if(axes, isIt) - axes.begin();
    const std::int64_t extent = extents[axis];
    if (at >= std::ssize(ends))
        return isBackwards ? -1 : extent;
    const std::int64_t shift = isBackwards ? 1 : 0;
    return std::clamp(ends[at] < 0 ? ends[at] + extent : ends[at], -shift, extent - shift);
}

void stridedSlice(NodeMatcher& node)
{
    const auto& part = startFollower<program::Slice>(node);
    const Shape extents = node.step().inputs.front().graphShape;
    const Shape begin = sliceNumbers(part, &program::Slice::Axis::begin);
    const Shape sizes = sliceNumbers(part, &program::Slice::Axis::size);
    Shape strides = sliceNumbers(part, &program::Slice::Axis::step);
    Shape end(extents.size());
    for (std::int64_t axis = 0; axis < std::ssize(extents); ++axis) {
        const std::int64_t stride = strides[axis] = std::clamp(strides[axis], -extents[axis], extents[axis]);
        const std::int64_t direction = stride < 0 ? -1 : 1;
        const std::int64_t last = begin[axis] + (sizes[axis] - 1) * stride;
        // Any end up to one stride past the last element gives the same slice.
        const std::int64_t past = (spelledEnd(node, axis, extents, stride < 0) - last) * direction;
        end[axis] = last + (past >= 1 && past <= stride * direction ? past : 1) * direction;
        // The kernel counts a negative position from the back.
        if (end[axis] < 0)
            end[axis] -= extents[axis];
    }
    Step& step = node.step();
    step.set(u"begin"_s, node.inKernelOrder(begin));
    step.set(u"end"_s, node.inKernelOrder(end));
    step.set(u"strides"_s, node.inKernelOrder(strides));
    clearSliceMasks(step);
}

} // namespace

void clearSliceMasks(Step& step)
{
    for (const AttributeSpec& spec : step.op->attributes) {
        if (spec.name.endsWith("_mask"_L1))
            step.set(spec.name, AttributeValue{0});
    }
}

Rules tensorRules()
{
    return {{u"direct"_s, direct},   {u"float_only"_s, floatOnly}, {u"clamp"_s, clamp},
            {u"cast"_s, cast},       {u"softmax"_s, softmax},      {u"concatenation"_s, concatenation},
            {u"split"_s, split},     {u"reduction"_s, reduction},  {u"transposition"_s, transposition},
            {u"padding"_s, padding}, {u"slice"_s, slice},          {u"strided_slice"_s, stridedSlice}};
}

} // namespace irscope::tbe
