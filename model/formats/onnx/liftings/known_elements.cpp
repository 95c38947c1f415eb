#include "model/formats/onnx/liftings/known_elements.h"

#include "model/formats/onnx/liftings/liftings.h"
#include "model/program/ops/creation.h"

namespace irscope::onnx_liftings {
namespace {

constexpr std::int64_t kMostKnownElements = 1024;

/// -1 unless it is a small tensor of integers or booleans.
std::int64_t followedCount(const Type& type)
{
    if (!type.isKnown() || type.dtype.isFloat())
        return -1;
    const std::int64_t count = productOf(type.shape).number().value_or(-1);
    return count <= kMostKnownElements ? count : -1;
}

Dim binaryOfSizes(Binary::Kind kind, const Dim& left, const Dim& right)
{
    switch (kind) {
    case Binary::Add:
        return left + right;
    case Binary::Subtract:
        return left - right;
    case Binary::Multiply:
        return left * right;
    case Binary::Divide:
        return left.isNeverNegative() && right.isNeverNegative() ? floorDiv(left, right) : Dim::unknown();
    case Binary::FloorMod:
        return right.number() > 0 ? left - floorDiv(left, right) * right : Dim::unknown();
    case Binary::Min:
        return minOf(left, right);
    case Binary::Max:
        return maxOf(left, right);
    default:
        return Dim::unknown();
    }
}

Dim comparisonOfSizes(Compare::Kind kind, const Dim& left, const Dim& right)
{
    const auto exceeds = [](const Dim& one, const Dim& other) {
        const Dim margin = one - other - 1;
        return !margin.isUnknown() && margin.isNeverNegative();
    };
    if (left == right)
        return kind == Compare::Equal || kind == Compare::LessEqual;
    if (exceeds(left, right))
        return kind == Compare::NotEqual;
    return exceeds(right, left) ? Dim(kind != Compare::Equal) : Dim::unknown();
}

} // namespace

std::optional<Shape> KnownElements::of(Expr tensor)
{
    const Program& program = m_builder.program();
    for (; m_followed < program.operations.size(); ++m_followed) {
        const Operation& operation = program.operations[m_followed];
        if (const auto* extents = operation.op->as<Sizes>()) {
            m_found.insert(operation.results.front(), extents->extents);
        } else if (std::ranges::any_of(operation.operands, [&](Index value) { return m_found.contains(value); })) {
            if (std::optional<Shape> elements = resultOf(operation))
                m_found.insert(operation.results.front(), *std::move(elements));
        }
    }
    return find(tensor.value());
}

std::optional<Shape> KnownElements::find(Index value) const
{
    if (m_found.contains(value))
        return m_found[value];
    const Expr tensor(m_builder, value);
    const std::int64_t count = followedCount(tensor.type());
    if (count < 0)
        return std::nullopt;
    const Array constant = m_builder.constantOf(tensor);
    if (constant.isNull())
        return Shape(count, Dim::unknown());
    return Shape(constant.data<std::int64_t>(), constant.data<std::int64_t>() + count);
}

std::optional<Shape> KnownElements::resultOf(const Operation& operation) const
{
    const Program& program = m_builder.program();
    if (operation.results.size() != 1 || !operation.regions.empty())
        return std::nullopt;
    const Type& type = program.values[operation.results.front()].type;
    const std::int64_t count = followedCount(type);
    const Operator& op = *operation.op;
    const bool holdsSizes = type.dtype == DType::Int64 || type.dtype == DType::Int32;
    if (count < 0 || !(holdsSizes || op.as<Compare>()))
        return std::nullopt;
    std::vector<Shape> in;
    bool areVectors = type.rank() <= 1;
    for (const Index operand : operation.operands) {
        std::optional<Shape> elements = find(operand);
        if (!elements)
            return std::nullopt;
        in.push_back(*std::move(elements));
        areVectors = areVectors && program.values[operand].type.rank() <= 1;
    }
    if (op.as<Reshape>() || op.as<Assume>() || op.as<Cast>())
        return in[0];
    if (!areVectors)
        return std::nullopt;
    if (op.as<Concat>())
        return std::accumulate(in.begin(), in.end(), Shape(),
                               [](Shape all, const Shape& part) { return std::move(all) + part; });
    if (const auto* reduction = op.as<Reduce>())
        return reduction->combiner == Combiner::Product ? std::optional(Shape{productOf(in[0])}) : std::nullopt;

    const auto elementAt = [&](const Dim& position) {
        const std::int64_t length = std::ssize(in[0]);
        const std::int64_t at = position.number().value_or(length);
        return at >= -length && at < length ? in[0][at < 0 ? at + length : at] : Dim::unknown();
    };
    Shape result(count, Dim::unknown());
    for (std::int64_t at = 0; at < count; ++at) {
        const auto own = [&](std::size_t operand) { return in[operand][in[operand].size() == 1 ? 0 : at]; };
        if (op.as<Take>())
            result[at] = elementAt(own(1));
        else if (const auto* part = op.as<Slice>(); part && part->axes.size() == 1)
            result[at] = elementAt(part->axes[0].begin + part->axes[0].step * at);
        else if (op.as<Broadcast>())
            result[at] = own(0);
        else if (const auto* arithmetic = op.as<Binary>())
            result[at] = binaryOfSizes(arithmetic->kind, own(0), own(1));
        else if (const auto* comparison = op.as<Compare>())
            result[at] = comparisonOfSizes(comparison->kind, own(0), own(1));
        else if (op.as<Select>() && own(0).isStatic())
            result[at] = own(own(0) == 0 ? 2 : 1);
    }
    return result;
}

} // namespace irscope::onnx_liftings
