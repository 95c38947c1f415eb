#include "model/formats/tbe/node_matcher.h"

#include "model/formats/tbe/attribute_types.h"
#include "model/program/ops/control.h"
#include "model/program/ops/creation.h"
#include "model/program/ops/elementwise.h"
#include "model/program/ops/movement.h"

#include <algorithm>
#include <limits>

namespace irscope::tbe {
namespace {

/// Keeps the arithmetic of the rules within 64 bits.
constexpr std::int64_t kLargestSize = std::numeric_limits<std::int32_t>::max();
constexpr int kLongestWayToScalar = 16;

Shape countedFromZero(Shape axes)
{
    const std::int64_t rank = std::ssize(axes);
    for (std::int64_t& axis : axes)
        axis = program::checkedAxis(axis, rank);
    return axes;
}

} // namespace

Shape staticShape(const program::Shape& shape)
{
    const std::optional<Shape> sizes = program::sizesOf(shape);
    if (!sizes)
        throw Failure(u"a shape is not known"_s);
    return *sizes;
}

bool isDeviceFloat(const PlannedTensor& tensor)
{
    return tensor.graphDtype == "float32"_L1 || tensor.graphDtype == "float16"_L1;
}

NodeMatcher::NodeMatcher(NodePlan& target, const OperatorSpec& op, const Context& context)
    : plan(target)
    , m_context(context)
{
    if (plan.results.empty())
        throw Failure(u"it gives no tensor"_s);
    plan.steps = {{.op = &op}};
}

Index NodeMatcher::unchecked(Index value) const
{
    return madeBy<program::Assume>(value) ? operandOf(value) : value;
}

const program::Operation* NodeMatcher::producerOf(Index value) const
{
    const Index producer = m_context.program.values[value].producer;
    return producer != kNone && plan.holds(producer) ? &m_context.program.operations[producer] : nullptr;
}

Index NodeMatcher::beforeCasts(Index value) const
{
    while (madeBy<program::Cast>(value))
        value = operandOf(value);
    return value;
}

std::optional<double> NodeMatcher::scalarOf(Index value) const
{
    const program::Program& lifted = m_context.program;
    for (int distance = 0; distance < kLongestWayToScalar; ++distance) {
        const program::SsaValue& facts = lifted.values[value];
        if (facts.producer == kNone || program::productOf(facts.type.shape) != 1)
            break;
        const program::Operation& operation = lifted.operations[facts.producer];
        const program::Operator& op = *operation.op;
        if (op.as<program::Literal>() || op.as<program::Constant>()) {
            program::SymbolValues none;
            Progress unwatched;
            return program::evaluate(op, {}, none, unwatched).front().realAt(0);
        }
        if (!op.as<program::Reshape>() && !op.as<program::Cast>() && !op.as<program::Assume>())
            break;
        value = operation.operands.front();
    }
    return std::nullopt;
}

bool NodeMatcher::isNeverNegative(Index value) const
{
    const Index producer = m_context.program.values[value].producer;
    if (producer == kNone)
        return false;
    const program::Operation& operation = m_context.program.operations[producer];
    if (const auto* unary = operation.op->as<program::Unary>())
        return unary->kind == program::Unary::Relu;
    const auto* binary = operation.op->as<program::Binary>();
    return binary && binary->kind == program::Binary::Max && scalarOf(operation.operands[1]) == 0.0;
}

void NodeMatcher::refuseOtherWork() const
{
    for (Index offset = 0; offset < plan.operations.count; ++offset) {
        const program::Operation& operation = m_context.program.operations[plan.operations.first + offset];
        if (const auto* opaque = operation.op->as<program::Opaque>())
            throw Failure(opaque->reason.isEmpty() ? u"the type of one of its tensors is neither stored nor inferred"_s
                                                   : opaque->reason);
        if (operation.op->as<program::Rescale>())
            throw Failure(u"it shifts and rounds integers, which a kernel cannot be told to do"_s);
        if (operation.op->as<program::Compare>() && operation.operands[0] == operation.operands[1])
            throw Failure(u"it ignores NaN, which a kernel cannot be told to do"_s);
    }
    throw Failure(u"it computes more than %1 does"_s.arg(plan.steps.front().op->name));
}

PlannedTensor NodeMatcher::tensor(Index value) const
{
    const program::Type& type = m_context.program.values[value].type;
    if (!type.isKnown())
        throw Failure(u"the type of one of its tensors is neither stored nor inferred"_s);
    const Shape shape = staticShape(type.shape);
    if (std::ranges::any_of(shape, [](std::int64_t extent) { return extent < 1 || extent > kLargestSize; }))
        throw Failure(u"a tensor is empty, or has an extent above 2^31 - 1"_s);
    return plainTensor(type.dtype.name(), shape, value);
}

PlannedTensor NodeMatcher::input(Index value) const
{
    const Shape seen = tensor(value).request.shape;
    Shape axes;
    for (; producerOf(value); value = operandOf(value)) {
        if (const auto* transpose = madeBy<program::Transpose>(value)) {
            const Shape order = countedFromZero(transpose->permutation);
            axes = axes.empty() ? order : inOrder(order, axes);
        } else if (isMadeBy<program::Binary>(value, program::Binary::Subtract)) {
            if (scalarOf(operandOf(value, 1)) != 0.0)
                throw Failure(u"an operand's zero point is not a constant zero"_s);
        } else if (!madeBy<program::Cast>(value) && !(madeBy<program::Reshape>(value) && axes.empty())) {
            refuseOtherWork();
        }
    }
    PlannedTensor operand = tensor(value);
    reorder(operand, axes);
    operand.request.shape = seen;
    operand.request.format = defaultFormat(seen);
    return operand;
}

PlannedTensor NodeMatcher::outputBefore(Index& value) const
{
    Shape axes;
    for (; madeBy<program::Transpose>(value) || madeBy<program::Cast>(value); value = operandOf(value)) {
        if (const auto* transpose = madeBy<program::Transpose>(value)) {
            const Shape order = countedFromZero(transpose->permutation);
            axes = axes.empty() ? order : inOrder(order, axes);
        }
    }
    if (madeBy<program::Reshape>(value) && !axes.empty())
        throw Failure(u"its layout splits an axis into blocks"_s);
    PlannedTensor output = tensor(plan.results.front());
    reorder(output, inverseOrder(axes));
    return output;
}

void NodeMatcher::setUnary(Index operand)
{
    step().inputs = {input(operand)};
    step().outputs = {tensor(plan.results.front())};
}

Step& NodeMatcher::addStep(const QString& op, const Shape& between)
{
    PlannedTensor& written = step().outputs.front();
    const PlannedTensor link = plainTensor(written.graphDtype, between, m_context.nextValue++);
    Step next{.op = findOperator(op), .inputs = {link}, .outputs = {std::exchange(written, link)}};
    return plan.steps.emplace_back(std::move(next));
}

void NodeMatcher::expectRank(std::size_t position, std::size_t rank) const
{
    if (inputShape(position).size() != rank)
        throw Failure(u"%1 needs rank %2 for operand %3"_s.arg(plan.steps.back().op->name).arg(rank).arg(position));
}

bool NodeMatcher::isFloat() const
{
    return DType::parse(plan.steps.front().inputs.front().graphDtype).isFloat();
}

bool NodeMatcher::isOnDevice() const
{
    return m_context.usesAscendPreset && isDeviceFloat(plan.steps.front().inputs.front());
}

const AttributeValue* NodeMatcher::spelled(const QString& name) const
{
    const AttributeValue* value = findAttribute(m_context.spelling, name);
    return value && !value->isNull() ? value : nullptr;
}

Shape NodeMatcher::spelledIntegers(const QString& name) const
{
    Shape numbers;
    const AttributeValue* value = spelled(name);
    if (const std::optional<AttributeValue> list = value ? asAttributeType(*value, u"list_int64"_s) : std::nullopt) {
        for (const AttributeValue& item : std::get<AttributeValue::List>(list->value))
            numbers.push_back(std::get<std::int64_t>(item.value));
    }
    return numbers;
}

void NodeMatcher::followNeighbours(std::size_t rank)
{
    if (rank != 4)
        return;
    plan.layoutRule = NodePlan::LayoutRule::Follows;
    m_isReordered = m_context.amongChannelsLast;
    if (!m_isReordered)
        return;
    for (PlannedTensor& operand : step().inputs) {
        const Shape& shape = operand.request.shape;
        const bool isScalar = std::ranges::count(shape, 1) == std::ssize(shape);
        if (!operand.axes.empty())
            refuseOtherWork();
        if (shape.size() == 4 || (shape.size() < 4 && !isScalar))
            reorder(operand, kChannelsLast);
    }
    for (PlannedTensor& output : step().outputs) {
        if (output.request.shape.size() == 4)
            reorder(output, kChannelsLast);
    }
}

std::int64_t NodeMatcher::kernelAxis(std::int64_t axis) const
{
    return m_isReordered ? inverseOrder(kChannelsLast)[axis] : axis;
}

Shape NodeMatcher::inKernelOrder(const Shape& values) const
{
    return m_isReordered ? inOrder(values, kChannelsLast) : values;
}

} // namespace irscope::tbe
