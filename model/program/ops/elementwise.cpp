#include "model/program/ops/elementwise.h"

#include "model/program/ops/arithmetic.h"
#include "model/program/ops/strided.h"

#include <algorithm>

namespace irscope::program {
namespace {

Shape broadcastOperands(const OperandTypes& in, std::size_t count)
{
    Shape shape = broadcastShape(in[0].shape, in[1].shape);
    return count == 2 ? shape : broadcastShape(shape, in[2].shape);
}

template <typename In, typename Out, typename Function>
void mapPairs(const Evaluation& run, Array& result, const Function& function)
{
    forEachBroadcast(result.shape(), run.in, [&](const Stretch& stretch) {
        const In* left = run.in[0].data<In>();
        const In* right = run.in[1].data<In>();
        Out* out = result.mutableData<Out>() + stretch.first;
        const Stretch own = stretch; // which the results cannot alias
        for (std::int64_t element = 0; element < own.count; ++element)
            out[element] = function(left[own.at(0, element)], right[own.at(1, element)]);
    });
}

double applyUnary(Unary::Kind kind, double x)
{
    switch (kind) {
        // clang-format off
    case Unary::Abs: return std::abs(x);
    case Unary::Negate: return -x;
    case Unary::Sign: return (x > 0) - (x < 0);
    case Unary::Ceil: return std::ceil(x);
    case Unary::Floor: return std::floor(x);
    case Unary::Trunc: return std::trunc(x);
    case Unary::RoundHalfAway: return std::round(x);
    case Unary::RoundHalfEven: return std::nearbyint(x);
    case Unary::Exp: return std::exp(x);
    case Unary::Log: return std::log(x);
    case Unary::Log2: return std::log2(x);
    case Unary::Log10: return std::log10(x);
    case Unary::Sqrt: return std::sqrt(x);
    case Unary::Rsqrt: return 1 / std::sqrt(x);
    case Unary::Erf: return std::erf(x);
    case Unary::Sigmoid: return 1 / (1 + std::exp(-x));
    case Unary::Sin: return std::sin(x);
    case Unary::Cos: return std::cos(x);
    case Unary::Tan: return std::tan(x);
    case Unary::Asin: return std::asin(x);
    case Unary::Acos: return std::acos(x);
    case Unary::Atan: return std::atan(x);
    case Unary::Sinh: return std::sinh(x);
    case Unary::Cosh: return std::cosh(x);
    case Unary::Tanh: return std::tanh(x);
    case Unary::Asinh: return std::asinh(x);
    case Unary::Acosh: return std::acosh(x);
    case Unary::Atanh: return std::atanh(x);
    default: return x;
        // clang-format on
    }
}

std::int64_t applyUnary(Unary::Kind kind, std::int64_t x, DType dtype)
{
    const bool isNegative = isLess<std::int64_t>(x, 0, dtype);
    switch (kind) {
    case Unary::Abs:
    case Unary::Negate:
        return isNegative || kind == Unary::Negate ? times<std::int64_t>(x, -1) : x;
    case Unary::Not:
        return dtype == DType::Bool ? !x : ~x;
    case Unary::Sign:
        return isNegative ? -1 : x != 0;
    default:
        return kind <= Unary::RoundHalfEven ? x : truncated(applyUnary(kind, dtype.realOf(x)));
    }
}

std::int64_t integerPower(std::int64_t base, std::int64_t exponent)
{
    if (exponent < 0 && base != 1 && base != -1)
        return 0;
    std::int64_t power = 1;
    for (auto bits = static_cast<std::uint64_t>(exponent); bits; bits /= 2, base = times(base, base))
        power = bits % 2 ? times(power, base) : power;
    return power;
}

std::int64_t integerDivision(Binary::Kind kind, std::int64_t left, std::int64_t right, DType dtype)
{
    const bool wantsQuotient = kind == Binary::Divide || kind == Binary::FloorDivide;
    if (right == 0)
        return 0;
    if (dtype == DType::UInt64) {
        const auto dividend = static_cast<std::uint64_t>(left);
        return static_cast<std::int64_t>(wantsQuotient ? dividend / right : dividend % right);
    }
    if (right == -1) // the lowest integer would overflow
        return wantsQuotient ? times(left, right) : 0;
    const bool floors = (kind == Binary::FloorDivide || kind == Binary::FloorMod) && left % right && (left ^ right) < 0;
    return wantsQuotient ? left / right - floors : left % right + floors * right;
}

std::int64_t applyBinary(Binary::Kind kind, std::int64_t left, std::int64_t right, DType dtype)
{
    const auto bits = static_cast<std::uint64_t>(left);
    const auto shift = static_cast<std::uint64_t>(right);
    switch (kind) {
    case Binary::Power:
        return integerPower(left, right);
    case Binary::And:
        return left & right;
    case Binary::Or:
        return left | right;
    case Binary::Xor:
        return left ^ right;
    case Binary::ShiftLeft:
        return shift < 64 ? static_cast<std::int64_t>(bits << shift) : 0;
    case Binary::ShiftRight:
        if (dtype.isUnsigned())
            return shift < 64 ? static_cast<std::int64_t>(bits >> shift) : 0;
        return left >> std::min<std::uint64_t>(shift, 63);
    default:
        return integerDivision(kind, left, right, dtype);
    }
}

template <typename T>
T applyBinary(Binary::Kind kind, T left, T right, DType /*dtype*/)
{
    switch (kind) {
    case Binary::FloorDivide:
        return std::floor(left / right);
    case Binary::Remainder:
        return std::fmod(left, right);
    case Binary::FloorMod:
        return left - std::floor(left / right) * right;
    case Binary::Power:
        return std::pow(left, right);
    default:
        return left / right;
    }
}

std::int64_t rescaled(Rescale::Rounding rounding, std::int64_t x, std::int64_t multiplier, std::int64_t shift)
{
    const std::int64_t product = times(x, multiplier);
    if (shift <= 0)
        return applyBinary(Binary::ShiftLeft, product, times<std::int64_t>(shift, -1), DType::Int64);
    if (shift > 63)
        return 0;
    const std::int64_t half = (std::int64_t{1} << (shift - 1)) - (rounding == Rescale::HalfAway && product < 0);
    return plus(product, half) >> shift;
}

} // namespace

Type Unary::resultTypes(const OperandTypes& in) const
{
    require(kind != Not || !in[0].dtype.isFloat(), "the operand must hold integers or booleans, not %1", in[0].dtype);
    return in[0];
}

Array Unary::evaluate(Evaluation& run) const
{
    Array result = run.newResult();
    const DType dtype = result.dtype();
    withElementType(dtype, [&]<typename T>(T) {
        const auto map = [&](auto function) {
            std::transform(run.in[0].data<T>(), run.in[0].data<T>() + result.size(), result.mutableData<T>(), function);
        };
        if (kind == Relu && !dtype.isUnsigned())
            map([](T x) { return std::max<T>(x, 0); });
        else if constexpr (std::is_integral_v<T>)
            map([&](T x) { return applyUnary(kind, x, dtype); });
        else
            map([&](T x) { return static_cast<T>(applyUnary(kind, x)); });
    });
    result.narrow();
    return result;
}

Type Binary::resultTypes(const OperandTypes& in) const
{
    const DType dtype = in.commonDType();
    require(kind < And || !dtype.isFloat(), "the operands must hold integers or booleans, not %1", dtype);
    return {dtype, broadcastOperands(in, 2)};
}

Array Binary::evaluate(Evaluation& run) const
{
    Array result = run.newResult();
    const DType dtype = result.dtype();
    withElementType(dtype, [&]<typename T>(T) {
        const auto map = [&](auto function) { mapPairs<T, T>(run, result, function); };
        switch (kind) {
        case Add:
            return map([](T left, T right) { return plus(left, right); });
        case Subtract:
            return map([](T left, T right) { return plus(left, times<T>(right, -1)); });
        case Multiply:
            return map([](T left, T right) { return times(left, right); });
        case Min:
            return map([dtype](T left, T right) { return smaller(left, right, dtype); });
        case Max:
            return map([dtype](T left, T right) { return larger(left, right, dtype); });
        case PRelu:
            return map([dtype](T x, T slope) { return isLess<T>(x, 0, dtype) ? times(x, slope) : x; });
        default:
            return map([&](T left, T right) { return applyBinary(kind, left, right, dtype); });
        }
    });
    result.narrow();
    return result;
}

Type Compare::resultTypes(const OperandTypes& in) const
{
    in.commonDType();
    return {DType::Bool, broadcastOperands(in, 2)};
}

Array Compare::evaluate(Evaluation& run) const
{
    Array result = run.newResult();
    const DType dtype = run.in[0].dtype();
    withElementType(dtype, [&]<typename T>(T) {
        mapPairs<T, std::int64_t>(run, result, [&](T left, T right) {
            if (left == right)
                return kind == Equal || kind == LessEqual;
            return kind == NotEqual || (kind != Equal && isLess(left, right, dtype));
        });
    });
    return result;
}

Type Select::resultTypes(const OperandTypes& in) const
{
    require(in[0].dtype == DType::Bool, "the condition must hold booleans, not %1", in[0].dtype);
    return {in.commonDType(1), broadcastOperands(in, 3)};
}

Array Select::evaluate(Evaluation& run) const
{
    Array result = run.newResult();
    withElementType(result.dtype(), [&]<typename T>(T) {
        forEachBroadcast(result.shape(), run.in, [&](const Stretch& stretch) {
            for (std::int64_t element = 0; element < stretch.count; ++element) {
                const std::size_t chosen = run.in[0].data<std::int64_t>()[stretch.at(0, element)] ? 1 : 2;
                result.mutableData<T>()[stretch.first + element] =
                    run.in[chosen].data<T>()[stretch.at(chosen, element)];
            }
        });
    });
    return result;
}

Type Cast::resultTypes(const OperandTypes& in) const
{
    return {dtype, in[0].shape};
}

Array Cast::evaluate(Evaluation& run) const
{
    return run.in[0].cast(dtype);
}

Type Bitcast::resultTypes(const OperandTypes& in) const
{
    require(dtype.bits() == in[0].dtype.bits(), "%1 and %2 differ in width", in[0].dtype, dtype);
    return {dtype, in[0].shape};
}

Array Bitcast::evaluate(Evaluation& run) const
{
    Tensor encoded = run.in[0].toTensor();
    encoded.dtype = dtype.name();
    Progress unwatched;
    return Array::of(encoded, unwatched);
}

Type Rescale::resultTypes(const OperandTypes& in) const
{
    require(in.commonDType() == DType::Int64, "the operands must be int64");
    return {DType::Int64, broadcastOperands(in, 3)};
}

Array Rescale::evaluate(Evaluation& run) const
{
    Array result = run.newResult();
    forEachBroadcast(result.shape(), run.in, [&](const Stretch& stretch) {
        for (std::int64_t element = 0; element < stretch.count; ++element) {
            const auto operand = [&](std::size_t it) {
                return run.in[it].data<std::int64_t>()[stretch.at(it, element)];
            };
            result.mutableData<std::int64_t>()[stretch.first + element] =
                rescaled(rounding, operand(0), operand(1), operand(2));
        }
    });
    return result;
}

} // namespace irscope::program
