#include "model/formats/tvm/to_relax/emitter.h"

#include "model/program/dim_parts.h"
#include "model/program/ops/reduction.h"

#include <algorithm>
#include <cmath>

namespace irscope::to_relax {
namespace {

/// Enough for a shift for each channel.
constexpr std::int64_t kLongestKnownVector = 1 << 16;

bool isSmall(const Type& type)
{
    const std::int64_t count = productOf(type.shape).number().value_or(kLongestKnownVector + 1);
    const auto longAxes = std::ranges::count_if(type.shape, [](const Dim& extent) { return extent != 1; });
    return count == 1 || (!type.dtype.isFloat() && count <= (longAxes > 1 ? 128 : kLongestKnownVector));
}

std::string_view nameOf(Binary::Kind kind, DType dtype)
{
    static constexpr std::string_view kNames[]{
        "add",     "subtract", "multiply", "divide",      "floor_divide", "mod",         "floor_mod",  "power",
        "minimum", "maximum",  "",         "bitwise_and", "bitwise_or",   "bitwise_xor", "left_shift", "right_shift"};
    if (kind == Binary::Power && !dtype.isFloat())
        refuse(u"has no power of integers"_s);
    if (dtype != DType::Bool)
        return kNames[kind];
    if (kind == Binary::And || kind == Binary::Min || kind == Binary::Multiply)
        return "logical_and";
    if (kind != Binary::Or && kind != Binary::Max && kind != Binary::Xor)
        refuse(u"has no arithmetic on booleans"_s);
    return kind == Binary::Xor ? "logical_xor" : "logical_or";
}

} // namespace

void refuse(const QString& whatItLacks)
{
    throw Unsupported(u"TVM 0.26 "_s + whatItLacks);
}

void Emitter::beginOperation(Index operation)
{
    m_operation = operation;
    m_note = nullptr;
}

Index Emitter::enterScope(Index scope)
{
    ++m_block;
    return std::exchange(m_scope, scope);
}

void Emitter::leaveScope(Index outer, Index result)
{
    std::erase_if(m_joints, [&](const Joint& joint) { return joint.scope == m_scope; });
    m_function.scopes[m_scope].result = result;
    enterScope(outer);
}

Index Emitter::add(Expression expression)
{
    const auto index = static_cast<Index>(m_function.expressions.size());
    expression.scope = m_scope;
    expression.block = expression.kind == Expression::If ? m_block++ : m_block;
    expression.operation = m_operation;
    expression.note = m_note;
    if (expression.isBound())
        m_function.scopes[m_scope].bindings.push_back(index);
    m_function.expressions.push_back(std::move(expression));
    return index;
}

Index Emitter::call(std::string_view op, Values arguments, Type result, Attributes attributes)
{
    return add(
        {.type = std::move(result), .arguments = std::move(arguments), .op = op, .attributes = std::move(attributes)});
}

Index Emitter::apply(std::string_view op, Values arguments, Attributes attributes)
{
    Type result = type(arguments.front());
    return call(op, std::move(arguments), std::move(result), std::move(attributes));
}

Index Emitter::tuple(const Values& fields)
{
    return add({.kind = Expression::Tuple, .holds = Expression::Fields, .fields = fields, .arguments = fields});
}

Index Emitter::nextItem(Index tuple, Type field)
{
    Expression& whole = at(tuple);
    whole.holds = Expression::Fields;
    whole.fields.push_back(add({.kind = Expression::Item,
                                .type = std::move(field),
                                .arguments = {tuple},
                                .position = static_cast<Index>(whole.fields.size())}));
    return whole.fields.back();
}

Index Emitter::shapeLiteral(Shape extents)
{
    return add({.kind = Expression::ShapeLiteral, .holds = Expression::Sizes, .type = {{}, std::move(extents)}});
}

Index Emitter::integerLiteral(const Dim& number)
{
    return add({.kind = Expression::Integer, .type = {{}, {number}}});
}

Index Emitter::realLiteral(double number)
{
    return add({.kind = Expression::Real, .real = number});
}

Index Emitter::constant(std::shared_ptr<const Tensor> tensor)
{
    Type own{DType::parse(tensor->dtype), shapeOf(tensor->shape)};
    return add({.kind = Expression::Constant, .type = std::move(own), .tensor = std::move(tensor)});
}

Index Emitter::constant(const Array& array)
{
    return constant(std::make_shared<const Tensor>(array.toTensor()));
}

Index Emitter::scalar(DType dtype, double number)
{
    return constant(Array::ofReals(dtype, {}, {&number, 1}));
}

Array Emitter::known(Index x)
{
    Progress unwatched;
    return at(x).kind == Expression::Constant && isSmall(type(x)) ? Array::of(*at(x).tensor, unwatched) : Array();
}

std::optional<double> Emitter::knownNumber(Index x)
{
    if (at(x).kind != Expression::Constant || at(x).tensor->elementCount() != 1)
        return std::nullopt;
    const double number = known(x).realAt(0);
    return dtype(x).isFloat() || std::abs(number) < 0x1p53 ? std::optional(number) : std::nullopt;
}

Index Emitter::folded(const Operator& op, const Values& operands, const Type& result)
{
    const auto isKnown = [&](Index x) { return at(x).kind == Expression::Constant && isSmall(type(x)); };
    if (operands.empty() || !std::ranges::all_of(operands, isKnown) || !isSmall(result))
        return kNone;
    Arrays arrays(operands.size());
    std::ranges::transform(operands, arrays.begin(), [&](Index x) { return known(x); });
    try {
        SymbolValues none;
        Progress unwatched;
        return constant(evaluate(op, arrays, none, unwatched).front());
    } catch (const Failure&) {
        return kNone; // such as for a symbol among its attributes
    }
}

bool Emitter::isDefined(const Dim& extent) const
{
    if (extent.isStatic())
        return true;
    if (const QString symbol = extent.symbolName(); !symbol.isEmpty())
        return m_symbols.contains(symbol);
    const DimParts parts = partsOf(extent);
    return parts.kind != DimParts::Leaf && isDefined(parts.left) && isDefined(parts.right);
}

void Emitter::define(const Shape& extents)
{
    for (const Dim& extent : extents) {
        if (const QString symbol = extent.symbolName(); !symbol.isEmpty())
            m_symbols.insert(symbol);
    }
}

Index Emitter::match(Index x, Shape extents)
{
    const qsizetype before = m_symbols.size();
    define(extents);
    return add({.kind = Expression::Match,
                .holds = at(x).holds,
                .definesSymbols = m_symbols.size() > before,
                .type = {dtype(x), std::move(extents)},
                .arguments = {x}});
}

void Emitter::readSizes(Index vector, const Shape& symbols)
{
    const Index read = call("tensor_to_shape", {vector}, {{}, symbols});
    at(read).holds = Expression::Sizes;
    match(read, symbols);
}

Dim Emitter::jointExtent(const Dim& one, const Dim& other)
{
    Shape parts{one, other};
    for (const Joint& joint : m_joints) {
        const auto covers = [&](const Dim& it) {
            return joint.extent == it || std::ranges::count(joint.parts, it) > 0;
        };
        if (covers(one) && covers(other))
            return joint.extent;
        if (joint.extent == one || joint.extent == other)
            parts = parts + joint.parts;
    }
    Dim extent = newSymbol();
    match(shapeLiteral({maxOf(one, other) * minOf(minOf(one, other), 1)}), {extent});
    m_joints.push_back({extent, std::move(parts), m_scope});
    return extent;
}

/// In Relay a symbolic extent broadcasts if it turns out to be 1. In Relax only the number 1 does.
Index Emitter::stretch(Index x, const Shape& extents, std::int64_t trailingAxes)
{
    const std::int64_t own = rank(x) - trailingAxes;
    for (std::int64_t axis = 0; axis < own; ++axis) {
        const Dim& wanted = extents[extents.size() - own + axis];
        if (shape(x)[axis] == 1 || shape(x)[axis] == wanted)
            continue;
        explain(
            "In Relay a symbolic size broadcasts if it is 1 at run time. In Relax it does not, so take repeats it.");
        x = take(x, arange(wanted), axis, "clip");
    }
    return x;
}

Shape Emitter::broadcastTogether(Values& operands, std::int64_t trailingAxes)
{
    Shape common;
    for (const Index x : operands) {
        const std::int64_t own = rank(x) - trailingAxes;
        common.insert(common.begin(), std::max<std::int64_t>(own - std::ssize(common), 0), 1);
        for (std::int64_t axis = 0; axis < own; ++axis) {
            Dim& extent = common[common.size() - own + axis];
            const Dim& other = shape(x)[axis];
            if (other == 1 || other == extent)
                continue;
            if (extent == 1 || other.isStatic())
                extent = other;
            else if (!extent.isStatic())
                extent = jointExtent(extent, other);
        }
    }
    for (Index& x : operands)
        x = stretch(x, common, trailingAxes);
    return common;
}

Index Emitter::filled(DType dtype, const Shape& extents, bool withOnes)
{
    return call(withOnes ? "ones" : "zeros", {shapeLiteral(extents)}, {dtype, extents},
                {"Init", {{"dtype", dtype.name().toStdString()}}});
}

Index Emitter::broadcast(Index x, const Shape& extents)
{
    const double number = knownNumber(x).value_or(-1);
    if (shape(x) != extents && dtype(x) != DType::Bool && (number == 1 || (number == 0 && !std::signbit(number))))
        return filled(dtype(x), extents, number == 1);
    x = stretch(x, extents, 0);
    return shape(x) == extents ? x : call("broadcast_to", {x, shapeLiteral(extents)}, {dtype(x), extents});
}

Index Emitter::binary(Binary::Kind kind, Index left, Index right)
{
    const bool keepsLeftAtZero = kind == Binary::Add || kind == Binary::Subtract || kind >= Binary::Or;
    if (keepsLeftAtZero && dtype(left).isInteger() && rank(right) <= rank(left) && knownNumber(right) == 0)
        return left;
    Values operands{left, right};
    Type result{dtype(left), broadcastTogether(operands)};
    if (const Index value = folded(CoreOperator<Binary>({kind}), operands, result); value != kNone)
        return value;
    if (kind >= Binary::Divide && kind <= Binary::FloorMod && knownNumber(right) == 0 && !dtype(left).isFloat())
        refuse(u"does not build a division by zero"_s);
    return call(nameOf(kind, dtype(left)), std::move(operands), std::move(result));
}

Index Emitter::compare(std::string_view op, Index left, Index right)
{
    Values operands{left, right};
    Type result{DType::Bool, broadcastTogether(operands)};
    return call(op, std::move(operands), std::move(result));
}

Index Emitter::where(Index condition, Index ifTrue, Index ifFalse)
{
    Values operands{condition, ifTrue, ifFalse};
    Type result{dtype(ifTrue), broadcastTogether(operands)};
    return call("where", std::move(operands), std::move(result));
}

Index Emitter::astype(Index x, DType to)
{
    if (dtype(x) == to)
        return x;
    Type result{to, shape(x)};
    // 0.26 casts a scalar constant through NumPy, which does not wrap.
    if (const Index value = folded(CoreOperator<Cast>({to}), {x}, result); value != kNone)
        return value;
    return call("astype", {x}, std::move(result), {"Astype", {{"dtype", to.name().toStdString()}}});
}

Index Emitter::arange(const Dim& length)
{
    return call("arange", {integerLiteral(0), integerLiteral(length), integerLiteral(1)}, {DType::Int64, {length}},
                {"Init", {{"dtype", "int64"}}});
}

Index Emitter::sizes(const Shape& extents)
{
    if (const std::optional<Ints> numbers = sizesOf(extents))
        return constant(Array::ofIntegers(DType::Int64, {std::ssize(extents)}, *numbers));
    return call("shape_to_tensor", {shapeLiteral(extents)}, {DType::Int64, {std::ssize(extents)}});
}

const Expression* Emitter::ownCall(Index x, std::string_view op)
{
    // Operations of one source node follow each other, and one that is left without a user goes.
    return at(x).op == op && at(x).operation + 1 >= m_operation ? &at(x) : nullptr;
}

Index Emitter::reshape(Index x, const Shape& extents)
{
    if (const Expression* earlier = ownCall(x, "reshape"))
        x = earlier->arguments.front();
    if (shape(x) == extents)
        return x;
    if (const Array array = known(x); !array.isNull() && sizesOf(extents))
        return constant(array.reshaped(sizesOf(extents).value_or(Ints())));
    return call("reshape", {x, shapeLiteral(extents)}, {dtype(x), extents});
}

Index Emitter::permute(Index x, Ints axes)
{
    for (std::int64_t& axis : axes)
        axis = checkedAxis(axis, rank(x));
    if (const Expression* earlier = ownCall(x, "permute_dims")) {
        for (std::int64_t& axis : axes)
            axis = std::get<Ints>(earlier->attributes.fields.front().second)[axis];
        x = earlier->arguments.front();
    }
    if (std::ranges::is_sorted(axes))
        return x;
    Type result = type(x);
    std::ranges::transform(axes, result.shape.begin(), [&](std::int64_t axis) { return shape(x)[axis]; });
    return call("permute_dims", {x}, std::move(result), {"PermuteDims", {{"axes", std::move(axes)}}});
}

Index Emitter::take(Index x, Index indices, std::int64_t axis, const char* mode)
{
    return call("take", {x, indices},
                {dtype(x), partOf(shape(x), 0, axis) + shape(indices) + partOf(shape(x), axis + 1)},
                {"Take", {{"axis", axis}, {"mode", mode}}});
}

Index Emitter::slice(Index x, std::int64_t axis, const Dim& begin, const Dim& count)
{
    if (begin == 0 && count == shape(x)[axis])
        return x;
    Type result = type(x);
    result.shape[axis] = count;
    const auto list = [&](const Dim& number) { return tuple({integerLiteral(number)}); };
    return call("strided_slice", {x, list(axis), list(begin), list(begin + count)}, std::move(result),
                {"StridedSlice", {{"assume_inbound", 1}}});
}

Index Emitter::concat(const Values& parts, std::int64_t axis)
{
    Type result = type(parts.front());
    for (const Index part : parts)
        std::ranges::transform(result.shape, shape(part), result.shape.begin(), moreSpecific);
    Values kept;
    Dim length;
    for (const Index part : parts) {
        result.shape[axis] = shape(part)[axis];
        length = length + result.shape[axis];
        if (result.shape[axis] != 0)
            kept.push_back(conform(part, result.shape));
    }
    result.shape[axis] = length;
    if (kept.size() < 2)
        return kept.empty() ? parts.front() : kept.front();
    return call("concat", {tuple(kept)}, std::move(result), {"Concat", {{"axis", axis}}});
}

Index Emitter::pad(Index x, Ints widths, const char* mode, double value)
{
    if (std::ranges::count(widths, 0) == std::ssize(widths))
        return x;
    Type result = type(x);
    for (std::size_t width = 0; width < widths.size(); ++width)
        result.shape[width / 2] = result.shape[width / 2] + widths[width];
    return call("nn.pad", {x}, std::move(result),
                {"Pad", {{"pad_width", std::move(widths)}, {"pad_value", value}, {"pad_mode", mode}}});
}

Index Emitter::reduce(std::string_view op, Index x, const Ints& axes, bool keepsAxes)
{
    if (axes.empty())
        return x;
    const Type* operand = &type(x);
    return call(op, {x}, Reduce{.axes = axes, .keepsAxes = keepsAxes}.resultTypes(OperandTypes({&operand, 1})),
                {"Statistical", {{"axis", axes}, {"keepdims", keepsAxes ? 1 : 0}}});
}

} // namespace irscope::to_relax
