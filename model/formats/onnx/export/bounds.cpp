#include "model/formats/onnx/export/bounds.h"

#include "model/program/ops/creation.h"
#include "model/program/ops/indexing.h"
#include "model/program/ops/linear.h"

#include <cmath>

namespace irscope::onnx_export {
namespace {

constexpr double kEndless = std::numeric_limits<double>::infinity();
constexpr Bounds kUnbounded{-kEndless, kEndless};
/// No axis is taken to be longer.
constexpr Bounds kPositions{0, std::numeric_limits<std::int32_t>::max()};

Bounds hullOf(const Bounds& one, const Bounds& other)
{
    return {std::min(one.low, other.low), std::max(one.high, other.high)};
}

Bounds boundsOfProduct(const Bounds& left, const Bounds& right)
{
    const auto [low, high] =
        std::minmax({left.low * right.low, left.low * right.high, left.high * right.low, left.high * right.high});
    return {low, high};
}

/// Of a sum of at most so many terms.
Bounds boundsOfSum(const Bounds& term, const Dim& count)
{
    const std::optional<std::int64_t> number = count.number();
    return number ? boundsOfProduct(term, {0, static_cast<double>(*number)}) : kUnbounded;
}

Bounds boundsOfBinary(Binary::Kind kind, const Bounds& left, const Bounds& right)
{
    switch (kind) {
    case Binary::Add:
        return {left.low + right.low, left.high + right.high};
    case Binary::Subtract:
        return {left.low - right.high, left.high - right.low};
    case Binary::Multiply:
        return boundsOfProduct(left, right);
    case Binary::Divide:
    case Binary::FloorDivide:
        return right.low > 0 ? hullOf(left, {}) : kUnbounded;
    case Binary::FloorMod:
        return right.low > 0 ? Bounds{0, right.high - 1} : kUnbounded;
    case Binary::Min:
        return {std::min(left.low, right.low), std::min(left.high, right.high)};
    case Binary::Max:
        return {std::max(left.low, right.low), std::max(left.high, right.high)};
    case Binary::And:
        return right.low >= 0 ? Bounds{0, right.high} : kUnbounded;
    default:
        return kUnbounded;
    }
}

/// A double does not hold a large integer exactly.
Bounds withRoundingMargin(const Bounds& bounds)
{
    const auto margin = [](double end) { return std::abs(end) < 0x1p52 ? 0 : std::abs(end) * 0x1p-40; };
    return {bounds.low - margin(bounds.low), bounds.high + margin(bounds.high)};
}

} // namespace

Bounds Bounds::of(DType dtype)
{
    return dtype.isFloat() ? kUnbounded : Bounds{static_cast<double>(dtype.minimum()), dtype.largest()};
}

bool Bounds::fits(DType dtype) const
{
    // The largest 64-bit integers round up, to what no longer fits.
    const Bounds own = of(dtype);
    return isWithin(own.low, dtype.bits() == 64 ? std::nextafter(own.high, 0) : own.high);
}

Bounds BoundsAnalysis::of(Index value) const
{
    const auto known = m_bounds.constFind(value);
    return known == m_bounds.cend() ? Bounds::of(m_program.values[value].type.dtype) : *known;
}

/// As if the result's dtype had no end.
Bounds BoundsAnalysis::unwrapped(const Operation& operation) const
{
    const Operator& op = *operation.op;
    const auto in = [&](std::size_t position) { return of(operation.operands[position]); };
    const auto shapeAt = [&](std::size_t position) {
        return m_program.values[operation.operands[position]].type.shape;
    };
    if (passes::isConstant(op)) {
        const Array elements = m_folder.elementsOf(operation.results[0]);
        Bounds bounds = elements.size() == 0 ? kUnbounded : Bounds{kEndless, -kEndless};
        for (std::int64_t at = 0; at < elements.size(); ++at)
            bounds = hullOf(bounds, {elements.realAt(at), elements.realAt(at)});
        return bounds;
    }
    if (const auto* arithmetic = op.as<Binary>())
        return boundsOfBinary(arithmetic->kind, in(0), in(1));
    if (op.as<Cast>() || op.as<Reshape>() || op.as<Transpose>() || op.as<Broadcast>() || op.as<Slice>() || op.as<Take>()
        || op.as<Assume>() || op.as<GatherElements>())
        return in(0);
    if (op.as<Select>() || op.as<Concat>() || op.as<Pad>()) {
        Bounds bounds = of(operation.operands.back());
        for (std::size_t position = op.as<Select>() ? 1 : 0; position < operation.operands.size(); ++position)
            bounds = hullOf(bounds, in(position));
        return bounds;
    }
    if (op.as<Iota>() || op.as<ArgReduce>())
        return kPositions;
    if (op.as<MatMul>())
        return boundsOfSum(boundsOfProduct(in(0), in(1)), shapeAt(0).back());
    if (op.as<Conv>())
        return boundsOfSum(boundsOfProduct(in(0), in(1)), productOf(partOf(shapeAt(1), 1)));
    if (const Bounds product = op.as<Rescale>() ? boundsOfProduct(in(0), in(1)) : kUnbounded;
        product.isWithin(-0x1p62, 0x1p62) && in(2).isWithin(1, 62)) {
        const double unit = std::exp2(in(2).low);
        return {std::floor(std::min(product.low, 0.0) / unit) - 1, std::ceil(std::max(product.high, 0.0) / unit) + 1};
    }
    return kUnbounded;
}

void BoundsAnalysis::add(const Operation& operation)
{
    const DType dtype = operation.results.size() == 1 ? m_program.values[operation.results[0]].type.dtype : DType();
    if (!dtype.isInteger())
        return;
    if (const Bounds bounds = withRoundingMargin(unwrapped(operation)); bounds.fits(dtype))
        m_bounds.insert(operation.results[0], bounds);
}

} // namespace irscope::onnx_export
