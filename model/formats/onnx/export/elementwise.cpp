#include "model/formats/onnx/data_types.h"
#include "model/formats/onnx/export/rules.h"

#include <cmath>

namespace irscope::onnx_export {
namespace {

/// By Unary::Kind. Null where ONNX has no such operator.
constexpr const char* kUnaryTypes[]{"Abs",   "Neg",     "Not",  "Relu",  "Sign",  "Ceil",  "Floor", nullptr,
                                    nullptr, "Round",   "Exp",  "Log",   nullptr, nullptr, "Sqrt",  nullptr,
                                    "Erf",   "Sigmoid", "Sin",  "Cos",   "Tan",   "Asin",  "Acos",  "Atan",
                                    "Sinh",  "Cosh",    "Tanh", "Asinh", "Acosh", "Atanh"};
static_assert(std::size(kUnaryTypes) == Unary::Atanh + 1);

Expr applied(const char* type, Expr x)
{
    return addKernel(type, {x}, x.type());
}

Expr flooredMagnitude(Expr x, double offset)
{
    return applied("Sign", x) * unary(Unary::Floor, unary(Unary::Abs, x) + offset);
}

/// Whole powers of the base give whole numbers, which a quotient of logarithms can miss.
Expr logarithmTo(double base, Expr x)
{
    const Expr quotient = unary(Unary::Log, x) / std::log(base);
    const Expr whole = unary(Unary::RoundHalfEven, quotient);
    return select(equal(binary(Binary::Power, like(x, base), whole), x), whole, quotient);
}

/// For float64, of which the runtime has few functions. It has no value for the others.
Expr byIdentity(Unary::Kind kind, Expr x)
{
    const auto of = [&](Unary::Kind other) { return unary(other, x); };
    switch (kind) {
    case Unary::Cos: {
        const Expr half = unary(Unary::Sin, x / 2);
        return like(x, 1) - half * half * 2;
    }
    case Unary::Tan:
        return of(Unary::Sin) / of(Unary::Cos);
    case Unary::Cosh:
        return (of(Unary::Exp) + unary(Unary::Exp, -x)) / 2;
    case Unary::Sinh:
        return of(Unary::Tanh) * of(Unary::Cosh);
    default:
        return {};
    }
}

Expr lowerIntegerUnary(const Site& site, Unary::Kind kind)
{
    const Expr x = site[0];
    const DType dtype = x.dtype();
    const bool isSigned = dtype.isInteger() && !dtype.isUnsigned();
    if (kind == Unary::Not)
        return dtype == DType::Bool ? applied("Not", x) : like(x, -1) - x;
    if (kind > Unary::RoundHalfEven)
        return site.computedIn(DType::Float64);
    if (kind > Unary::Sign || (!isSigned && (kind == Unary::Abs || kind == Unary::Relu)))
        return x;
    if (dtype.bits() > 32 && kind == Unary::Relu)
        return binary(Binary::Max, x, like(x, 0));
    if (dtype.bits() > 32 && kind == Unary::Sign)
        return cast(less(like(x, 0), x), dtype) - cast(less(x, like(x, 0)), dtype);
    return applied(kUnaryTypes[kind], x);
}

Expr lowerUnary(const Site& site, const Unary& op)
{
    const Expr x = site[0];
    const DType dtype = x.dtype();
    if (!dtype.isFloat())
        return lowerIntegerUnary(site, op.kind);
    const char* type = kUnaryTypes[op.kind];
    if (!type && atLeastFloat32(dtype) != dtype)
        return site.computedIn(DType::Float32);
    switch (op.kind) {
    case Unary::Sign: // ONNX's keeps NaN
        return select(notEqual(x, x), like(x, 0), applied("Sign", x));
    case Unary::Trunc:
        return flooredMagnitude(x, 0);
    case Unary::RoundHalfAway: // adding a full half would round up the number just below it
        return flooredMagnitude(x, dtype == DType::Float64 ? std::nextafter(0.5, 0.0) : std::nextafter(0.5F, 0.0F));
    case Unary::Log2:
        return logarithmTo(2, x);
    case Unary::Log10:
        return logarithmTo(10, x);
    case Unary::Rsqrt:
        return applied("Reciprocal", unary(Unary::Sqrt, x));
    default:
        const Expr composed = dtype == DType::Float64 ? byIdentity(op.kind, x) : Expr();
        return isPresent(composed) ? composed : applied(type, x);
    }
}

Expr lowerExtremum(const Site& site, bool isMax)
{
    const char* type = isMax ? "Max" : "Min";
    if (site.dtype().isFloat() || site.dtype().bits() < 32 || hasKernel(type, site.dtype()))
        return addKernel(type, site.operands(), site.type());
    return select(less(site[0], site[1]), site[isMax], site[!isMax]);
}

Expr lowerPRelu(const Site& site)
{
    const Expr x = site[0];
    if (!hasKernel("PRelu", x.dtype()) || x.shape() != site.type().shape)
        return select(less(x, like(x, 0)), x * site[1], x);
    if (const std::optional<double> slope = site.numberIn(site[1]))
        return addNode("LeakyRelu", {x}, x.type(), {floatAttribute("alpha", *slope)});
    return addNode("PRelu", site.operands(), x.type());
}

Expr lowerBoolean(const Site& site, Binary::Kind kind)
{
    if (kind == Binary::And || kind == Binary::Min)
        return addNode("And", site.operands(), site.type());
    if (kind == Binary::Or || kind == Binary::Max)
        return addNode("Or", site.operands(), site.type());
    return kind == Binary::Xor ? addNode("Xor", site.operands(), site.type()) : site.computedIn(DType::Int32);
}

Expr lowerBinary(const Site& site, const Binary& op)
{
    const DType dtype = site.dtype();
    if (dtype == DType::Bool)
        return lowerBoolean(site, op.kind);
    if (carrierOf(dtype) != dtype)
        return site.computedIn(DType::Int64);
    if (const Expr fused = fusedBinary(site, op.kind); isPresent(fused))
        return fused;
    if (op.kind <= Binary::Multiply)
        return addKernel(op.kind == Binary::Add        ? "Add"
                         : op.kind == Binary::Subtract ? "Sub"
                                                       : "Mul",
                         site.operands(), site.type());
    if (op.kind == Binary::Min || op.kind == Binary::Max)
        return lowerExtremum(site, op.kind == Binary::Max);
    if (op.kind == Binary::PRelu)
        return lowerPRelu(site);
    if (!dtype.isFloat())
        return lowerIntegerBinary(site, op.kind);
    if (op.kind == Binary::Divide || op.kind == Binary::Power)
        return addKernel(op.kind == Binary::Divide ? "Div" : "Pow", site.operands(), site.type());
    if (op.kind == Binary::Remainder)
        return addKernel("Mod", site.operands(), site.type(), {intAttribute("fmod", 1)});
    if (atLeastFloat32(dtype) != dtype)
        return site.computedIn(DType::Float32);
    const Expr quotient = unary(Unary::Floor, site[0] / site[1]);
    return op.kind == Binary::FloorDivide ? quotient : site[0] - quotient * site[1];
}

Expr lowerCompare(const Site& site, const Compare& op)
{
    if (op.kind == Compare::Equal)
        return addKernel("Equal", site.operands(), site.type());
    if (op.kind == Compare::NotEqual) {
        const bool testsNan = site[0].value() == site[1].value() && site[0].dtype().isFloat();
        return testsNan ? addKernel("IsNaN", {site[0]}, site.type()) : unary(Unary::Not, equal(site[0], site[1]));
    }
    if (site[0].dtype() == DType::Bool)
        return site.computedIn(DType::UInt8);
    return addKernel(op.kind == Compare::Less ? "Less" : "LessOrEqual", site.operands(), site.type());
}

Expr lowerSelect(const Site& site, const Select& /*op*/)
{
    return addKernel("Where", site.operands(), site.type(), {}, 0b110);
}

Expr lowerCast(const Site& site, const Cast& op)
{
    Expr x = site[0];
    if (producerAs<Cast>(x) && x.dtype().isInteger() && site.boundsOf(site.producerOf(x)[0]).fits(x.dtype()))
        x = site.producerOf(x)[0]; // that cast changes no number
    const DType carrier = carrierOf(op.dtype);
    if (carrier != op.dtype && !site.boundsOf(x).fits(op.dtype)) {
        const auto lowest = static_cast<double>(op.dtype.minimum());
        x = cast(x, DType::Int64) - lowest;
        x = binary(Binary::FloorMod, x, like(x, std::exp2(op.dtype.bits()))) + lowest;
    }
    if (carrierOf(x.dtype()) == carrier)
        return x;
    return addNode("Cast", {x}, site.type(), {intAttribute("to", onnx_format::dataTypeOf(carrier))});
}

Expr lowerBitcast(const Site& site, const Bitcast& op)
{
    if (site[0].dtype() != op.dtype && !(site[0].dtype().isInteger() && op.dtype.isInteger()))
        throw Unsupported(u"ONNX cannot read the bits of %1 as %2"_s.arg(site[0].dtype().name(), op.dtype.name()));
    return cast(site[0], op.dtype);
}

} // namespace

DType atLeastFloat32(DType dtype)
{
    return dtype.isFloat() && dtype != DType::Float64 ? DType(DType::Float32) : dtype;
}

void addElementwiseRules(Rules& rules)
{
    rules.add(lowerUnary);
    rules.add(lowerBinary);
    rules.add(lowerCompare);
    rules.add(lowerSelect);
    rules.add(lowerCast);
    rules.add(lowerBitcast);
}

} // namespace irscope::onnx_export
