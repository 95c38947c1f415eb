// Where several core operators are one in ONNX. The earlier ones were lowered already, and become dead code.
#include "model/formats/onnx/export/rules.h"
#include "model/program/ops/pooling.h"

namespace irscope::onnx_export {
namespace {

bool isMadeBy(Binary::Kind kind, Expr tensor)
{
    const auto* op = producerAs<Binary>(tensor);
    return op && op->kind == kind;
}

/// Whether the site can take over the work of the operand's producer.
bool canAbsorb(const Site& site, Expr operand)
{
    return site.lowering().isOnlyUse(operand, site) && operand.shape() == site.type().shape;
}

Expr mergedInto(const Site& site, Expr principal, Expr fused)
{
    if (isPresent(fused))
        site.lowering().mergeInto(principal);
    return fused;
}

/// `site` multiplies, and `shift` is what is added to its result, if anything.
Expr scaledNormalization(const Site& site, Expr shift)
{
    for (const std::size_t side : {0, 1}) {
        const Expr x = site[side];
        if (const auto* normalize = producerAs<Normalize>(x); normalize && canAbsorb(site, x))
            return mergedInto(site, x, normalizationNode(site.producerOf(x), *normalize, site[1 - side], shift));
    }
    return {};
}

Expr layerWithBias(const Site& site, Expr x, Expr addend)
{
    if (!x.dtype().isFloat() || !canAbsorb(site, x))
        return {};
    if (isMadeBy(Binary::Multiply, x))
        return scaledNormalization(site.producerOf(x), addend);
    const auto* conv = x.dtype() == DType::Float64 ? nullptr : producerAs<Conv>(x);
    const auto* transposed = x.dtype() == DType::Float64 ? nullptr : producerAs<ConvTranspose>(x);
    const auto* product = x.rank() == 2 ? producerAs<MatMul>(x) : nullptr;
    const Expr bias = conv || transposed || product ? vectorAlong(addend, x, 1) : Expr();
    if (!isPresent(bias))
        return {};
    const Site layer = site.producerOf(x);
    return mergedInto(site, x,
                      conv         ? convWithBias(layer, *conv, bias)
                      : transposed ? convTransposeWithBias(layer, *transposed, bias)
                                   : gemmWithBias(layer, *product, bias));
}

Expr clipped(const Site& site, bool isMax)
{
    const DType dtype = site.dtype();
    if (!isMadeBy(isMax ? Binary::Min : Binary::Max, site[0]) || !canAbsorb(site, site[0]))
        return {};
    const Site inner = site.producerOf(site[0]);
    const Expr lowest = isMax ? site[1] : inner[1];
    const Expr highest = isMax ? inner[1] : site[1];
    const std::optional<double> low = site.numberIn(lowest);
    const std::optional<double> high = site.numberIn(highest);
    if (!low || !high || !(*low <= *high) || inner[0].shape() != site.type().shape)
        return {};
    Exprs inputs{inner[0], reshape(lowest, {}), reshape(highest, {})};
    const bool isWide = dtype.isInteger() && dtype.bits() >= 32 && !hasKernel("Clip", dtype);
    if (isWide && !std::ranges::all_of(Exprs{inner[0], lowest, highest}, [&](Expr x) {
            return site.boundsOf(x).fits(DType::Int32);
        }))
        return {};
    if (isWide && site.boundsOf(inner[0]).isWithin(*low, *high))
        return inner[0];
    for (Expr& input : inputs)
        input = isWide ? cast(input, DType::Int32) : input;
    return mergedInto(site, site[0], cast(addKernel("Clip", inputs, inputs[0].type()), dtype));
}

/// x / (bias + alpha * the mean of x * x over neighbouring channels) ^ beta.
Expr localResponseNorm(const Site& site)
{
    const Expr x = site[0];
    Expr term = site[1];
    const auto takeNumber = [&](Binary::Kind kind, double otherwise) {
        const auto number = isMadeBy(kind, term) ? site.numberIn(site.producerOf(term)[1]) : std::nullopt;
        term = number ? site.producerOf(term)[0] : term;
        return number.value_or(otherwise);
    };
    const auto skipReshape = [&] { term = producerAs<Reshape>(term) ? site.producerOf(term)[0] : term; };
    if (x.rank() != 4 || !hasKernel("LRN", x.dtype()) || term.shape() != x.shape())
        return {};
    const double beta = takeNumber(Binary::Power, 0);
    const double bias = takeNumber(Binary::Add, 0);
    const double alpha = takeNumber(Binary::Multiply, 1);
    skipReshape();
    const auto* pool = producerAs<Pool>(term);
    if (!pool || beta <= 0 || alpha <= 0
        || term.shape() != Shape{x.extent(0), 1, x.extent(1), x.extent(2) * x.extent(3)})
        return {};
    const std::int64_t size = pool->kernel[0];
    const auto isCentred = [](const WindowAxis& axis, std::int64_t kernel) {
        return axis.stride == 1 && axis.dilation == 1 && axis.before == axis.after && 2 * axis.before + 1 == kernel;
    };
    if (pool->isMax || !pool->countsPadding || pool->kernel[1] != 1
        || !std::ranges::equal(pool->window, pool->kernel, isCentred))
        return {};
    term = site.producerOf(term)[0];
    skipReshape();
    if (!isMadeBy(Binary::Multiply, term)
        || site.producerOf(term).operation().operands != std::vector{x.value(), x.value()})
        return {};
    return addNode("LRN", {x}, x.type(),
                   {intAttribute("size", size), floatAttribute("alpha", alpha), floatAttribute("beta", beta),
                    floatAttribute("bias", bias)});
}

} // namespace

Expr vectorAlong(Expr operand, Expr tensor, std::int64_t axis)
{
    Shape wanted(tensor.rank(), 1);
    wanted[axis] = tensor.extent(axis);
    if (operand.rank() > tensor.rank() || Shape(tensor.rank() - operand.rank(), 1) + operand.shape() != wanted)
        return {};
    return reshape(operand, {wanted[axis]});
}

Expr fusedBinary(const Site& site, Binary::Kind kind)
{
    switch (kind) {
    case Binary::Add: {
        const Expr fused = layerWithBias(site, site[0], site[1]);
        return isPresent(fused) ? fused : layerWithBias(site, site[1], site[0]);
    }
    case Binary::Multiply:
        return scaledNormalization(site, {});
    case Binary::Divide:
        return localResponseNorm(site);
    case Binary::Min:
    case Binary::Max:
        return clipped(site, kind == Binary::Max);
    default:
        return {};
    }
}

} // namespace irscope::onnx_export
