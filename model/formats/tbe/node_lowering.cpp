#include "model/formats/tbe/node_lowering.h"

#include "model/core/dtype.h"
#include "model/core/failure.h"
#include "model/formats/tbe/attribute_types.h"

#include <algorithm>
#include <limits>

namespace irscope::tbe {
namespace {

/// Keeps the arithmetic of the rules within 64 bits.
constexpr std::int64_t kLargestSize = std::numeric_limits<std::int32_t>::max();
constexpr std::int64_t kLongestSetting = 1024;

PlannedTensor plannedTensor(const GraphTensor& source)
{
    const ValueType* type = source.type;
    if (source.node == kNone)
        throw Failure(u"an operand is missing"_s);
    if (!type || (type->kind == ValueType::Kind::Tensor && type->dtype.isEmpty()))
        throw Failure(u"the type of one of its tensors is neither stored nor inferred"_s);
    if (type->kind != ValueType::Kind::Tensor)
        throw Failure(u"it works on a value that is no tensor"_s);
    if (!type->shape || std::ranges::any_of(*type->shape, [](const Extent& extent) { return extent.size < 0; }))
        throw Failure(u"a shape is not known"_s);
    Shape shape;
    for (const Extent& extent : *type->shape) {
        if (extent.size == 0 || extent.size > kLargestSize)
            throw Failure(u"a tensor is empty, or has an extent above 2^31 - 1"_s);
        shape.push_back(extent.size);
    }
    const DType dtype = DType::parse(type->dtype);
    PlannedTensor tensor = extraTensor(dtype.isKnown() ? dtype.name() : type->dtype, shape);
    tensor.source = source;
    return tensor;
}

Shape permuted(const Shape& values, const Shape& axes)
{
    Shape result;
    for (const std::int64_t axis : axes)
        result.push_back(values[axis]);
    return result;
}

bool appendIntegers(const AttributeValue& value, Shape& values)
{
    if (const auto* list = std::get_if<AttributeValue::List>(&value.value))
        return std::ranges::all_of(*list, [&](const AttributeValue& item) { return appendIntegers(item, values); });
    const std::optional<AttributeValue> number = asAttributeType(value, u"int64"_s);
    if (number)
        values.push_back(std::get<std::int64_t>(number->value));
    return number.has_value();
}

[[noreturn]] void refuseSetting(const QString& name)
{
    throw Failure(u"its %1 is missing or not valid"_s.arg(name));
}

} // namespace

void reorder(PlannedTensor& tensor, const Shape& axes)
{
    if (std::ranges::is_sorted(axes))
        return;
    // Broadcasting aligns the last axes, so a shorter shape gains leading ones first.
    Shape& shape = tensor.request.shape;
    shape.insert(shape.begin(), axes.size() - shape.size(), 1);
    shape = permuted(shape, axes);
    tensor.axes = axes;
    tensor.request.format = defaultFormat(shape);
}

PlannedTensor extraTensor(const QString& dtype, const Shape& shape)
{
    return {.graphDtype = dtype, .request = {.dtype = dtype, .format = defaultFormat(shape), .shape = shape}};
}

NodeLowering::NodeLowering(const Dataflow& flow, Index node, const OperatorSpec& op, const QStringList& roles,
                           bool amongChannelsLast)
    : plan{.op = &op}
    , m_flow(flow)
    , m_node(flow.graph().nodes[node])
    , m_amongChannelsLast(amongChannelsLast)
{
    qsizetype position = 0;
    for (const Operand& operand : flow.graph().operandsOf(m_node)) {
        for (const GraphTensor& tensor : flow.tensorsOf(operand.value)) {
            m_roles << (operand.role.isEmpty() ? roles.value(position) : operand.role).toLower();
            // TOSA's shape values are no tensors. A rule takes them as attributes, or refuses.
            const bool isShape = position > 0 && tensor.type && tensor.type->kind == ValueType::Kind::Other;
            plan.inputs.push_back(isShape ? PlannedTensor{.source = tensor} : plannedTensor(tensor));
        }
        ++position;
    }
    for (const GraphTensor& tensor : flow.outputsOf(node)) {
        plan.outputs.push_back(plannedTensor(tensor));
        plan.outputs.back().request.hasSeveralUsers = flow.useCount(tensor) > 1;
    }
    if (plan.inputs.empty() || plan.outputs.empty())
        throw Failure(u"it has no operand or no result"_s);
}

const AttributeValue* NodeLowering::attribute(const QString& name) const
{
    const AttributeValue* value = findAttribute(m_flow.graph().attributesOf(m_node), name);
    return value && !value->isNull() ? value : nullptr;
}

QString NodeLowering::text(const QString& name, const QString& fallback) const
{
    const AttributeValue* value = attribute(name);
    return value && !value->text().isEmpty() ? value->text() : fallback;
}

double NodeLowering::number(const QString& name) const
{
    const auto asDouble = [&]<typename T>(const T& value) -> double {
        if constexpr (std::is_arithmetic_v<T>)
            return static_cast<double>(value);
        else
            refuseSetting(name);
    };
    const AttributeValue* value = attribute(name);
    if (!value)
        refuseSetting(name);
    return std::visit(asDouble, value->value);
}

bool NodeLowering::flag(const QString& name, bool fallback) const
{
    return attribute(name) ? number(name) != 0 : fallback;
}

const Tensor* NodeLowering::takeConstant(const QString& role)
{
    // The first operand is always data. TOSA writes a_zp as an attribute and A_zp as an operand.
    const qsizetype position = m_roles.indexOf(role.toLower(), 1);
    if (position < 0)
        return nullptr;
    const Node& producer = m_flow.graph().nodes[plan.inputs[position].source.node];
    const Tensor* tensor =
        producer.kind == NodeKind::Constant ? m_flow.graph().mainValue(producer)->tensor.get() : nullptr;
    if (!tensor || tensor->byteCount == 0)
        throw Failure(u"its %1 is not a constant"_s.arg(role));
    if (tensor->elementCount() < 0 || tensor->elementCount() > kLongestSetting)
        refuseSetting(role);
    plan.inputs.erase(plan.inputs.begin() + position);
    m_roles.removeAt(position);
    return tensor;
}

std::optional<Shape> NodeLowering::takeIntegers(const QString& name)
{
    Shape values;
    if (const Tensor* constant = takeConstant(name)) {
        for (const QString& element : constant->leadingValues(constant->elementCount())) {
            if (const auto value = parseNumber<std::int64_t>(element.toStdString()))
                values.push_back(*value);
        }
        if (std::ssize(values) != constant->elementCount())
            refuseSetting(name);
        return values;
    }
    const AttributeValue* value = attribute(name);
    if (value && !appendIntegers(*value, values))
        refuseSetting(name);
    return value ? std::optional(values) : std::nullopt;
}

Shape NodeLowering::takeSizes(const QString& name, std::size_t count, std::int64_t least)
{
    Shape sizes = takeIntegers(name).value_or(Shape());
    if (sizes.size() != count)
        refuseSetting(name);
    if (std::ranges::any_of(sizes, [&](std::int64_t size) { return size < least || size > kLargestSize; }))
        throw Failure(u"its %1 has a value below %2 or above 2^31 - 1"_s.arg(name).arg(least));
    return sizes;
}

void NodeLowering::takeZero(const QString& name)
{
    bool isZero = true;
    if (const Tensor* constant = takeConstant(name)) {
        const std::size_t width = elementBytes(constant->dtype);
        const QByteArray bytes = constant->bytes(0, width ? width * constant->elementCount() : constant->byteCount);
        isZero = !bytes.isEmpty() && bytes.count('\0') == bytes.size();
    } else if (attribute(name)) {
        isZero = number(name) == 0;
    }
    if (!isZero)
        throw Failure(u"its %1 is not zero"_s.arg(name));
}

void NodeLowering::expectInputs(std::size_t count) const
{
    if (plan.inputs.size() != count)
        throw Failure(
            u"it has %1 where %2 takes %3"_s.arg(counted(std::ssize(plan.inputs), u"operand"_s), plan.op->name)
                .arg(count));
}

const Shape& NodeLowering::inputShape(std::size_t position) const
{
    if (position >= plan.inputs.size())
        throw Failure(u"an operand is missing"_s);
    return plan.inputs[position].request.shape;
}

void NodeLowering::expectRank(std::size_t position, std::size_t rank) const
{
    if (inputShape(position).size() != rank)
        throw Failure(u"%1 needs rank %2 for operand %3"_s.arg(plan.op->name).arg(rank).arg(position));
}

void NodeLowering::expectOutputShape(const Shape& shape) const
{
    if (plan.outputs.size() != 1 || outputShape() != shape)
        throw Failure(u"%1 would give the shape %2, and the graph has %3"_s.arg(plan.op->name, shapeText(shape),
                                                                                shapeText(outputShape())));
}

bool NodeLowering::isFloat() const
{
    return DType::parse(plan.inputs.front().graphDtype).isFloat();
}

std::int64_t NodeLowering::checkedAxis(std::int64_t axis) const
{
    const std::int64_t rank = std::ssize(inputShape());
    if (axis < -rank || axis >= rank)
        refuseSetting(u"axis"_s);
    return axis < 0 ? axis + rank : axis;
}

std::int64_t NodeLowering::axisSetting()
{
    const std::int64_t axis = takeSizes(u"axis"_s, 1, -std::ssize(inputShape())).front();
    checkedAxis(axis);
    return axis;
}

void NodeLowering::setChannelsLast()
{
    if (inputShape().size() != 4 || outputShape().size() != 4)
        throw Failure(u"%1 needs data of rank 4"_s.arg(plan.op->name));
    plan.layoutRule = NodePlan::LayoutRule::ChannelsLast;
    reorder(plan.inputs.front(), kChannelsLast);
    reorder(plan.outputs.front(), kChannelsLast);
}

void NodeLowering::followNeighbours(std::size_t rank)
{
    if (rank != 4)
        return;
    plan.layoutRule = NodePlan::LayoutRule::Follows;
    m_isReordered = m_amongChannelsLast;
    if (!m_isReordered)
        return;
    for (PlannedTensor& input : plan.inputs) {
        const Shape& shape = input.request.shape;
        const bool isScalar = std::ranges::count(shape, 1) == std::ssize(shape);
        if (shape.size() == 4 || (shape.size() < 4 && !isScalar))
            reorder(input, kChannelsLast);
    }
    for (PlannedTensor& output : plan.outputs) {
        if (output.request.shape.size() == 4)
            reorder(output, kChannelsLast);
    }
}

std::int64_t NodeLowering::kernelAxis(std::int64_t axis) const
{
    return m_isReordered ? std::ranges::find(kChannelsLast, checkedAxis(axis)) - kChannelsLast.begin() : axis;
}

Shape NodeLowering::inKernelOrder(const Shape& values) const
{
    return m_isReordered ? permuted(values, kChannelsLast) : values;
}

AttributeValue::List NodeLowering::listOf(const Shape& values)
{
    AttributeValue::List list;
    for (const std::int64_t value : values)
        list.push_back({value});
    return list;
}

} // namespace irscope::tbe
