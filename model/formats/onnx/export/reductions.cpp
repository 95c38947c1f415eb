#include "model/formats/onnx/export/rules.h"
#include "model/program/ops/indexing.h"

namespace irscope::onnx_export {
namespace {

/// In the same order, and of a dtype that the runtime can search.
Expr orderKeysOf(Expr x)
{
    return x.dtype() == DType::UInt64 ? cast(x + 0x1p63, DType::Int64) : x;
}

Expr extremumByPosition(Expr x, const Ints& axes, bool isMax)
{
    for (const std::int64_t axis : axes)
        x = x.builder().add(GatherElements{axis}, {x, insertAxes(x.builder().add(ArgReduce{axis, isMax}, {x}), axis)});
    return x;
}

Expr lowerReduce(const Site& site, const Reduce& op)
{
    const Expr x = site[0];
    const DType dtype = x.dtype();
    const Ints axes = checkedAxes(op.axes, x.rank());
    const NodeAttribute keeps = intAttribute("keepdims", op.keepsAxes);
    if (axes.empty())
        return x;
    if (op.isMean && !dtype.isFloat()) {
        const Dim count = maxOf(productOf(passes::permuted(x.shape(), axes)), 1);
        return cast(cast(sum(x, axes, op.keepsAxes), DType::Int64) / sizeOf(site.builder(), count), dtype);
    }
    if (op.combiner == Combiner::Sum && !op.isMean)
        return addKernel("ReduceSum", {x, sizes(site.builder(), shapeOf(axes))}, site.type(), {keeps}, 0b1);
    if (op.isMean || op.combiner == Combiner::Product)
        return addKernel(op.isMean ? "ReduceMean" : "ReduceProd", {x}, site.type(), {{"axes", axes}, keeps});
    const bool isMax = op.combiner == Combiner::Max;
    const char* type = isMax ? "ReduceMax" : "ReduceMin";
    if (dtype.isInteger() && dtype.bits() >= 32 && !hasKernel(type, dtype)) {
        return site.boundsOf(x).fits(DType::Int32) ? site.computedIn(DType::Int32)
                                                   : reshape(extremumByPosition(x, axes, isMax), site.type().shape);
    }
    const Expr extremum = addKernel(type, {x}, site.type(), {{"axes", axes}, keeps});
    if (!dtype.isFloat() || site.lowering().nanRule() == NanRule::Open)
        return extremum;
    return select(reduce(Combiner::Max, notEqual(x, x), axes, op.keepsAxes), like(x, NAN), extremum);
}

Expr lowerArgReduce(const Site& site, const ArgReduce& op)
{
    NodeAttributes attributes{intAttribute("axis", op.axis), intAttribute("keepdims", 0)};
    if (op.prefersLast)
        attributes.push_back(intAttribute("select_last_index", 1));
    return addKernel(op.isMax ? "ArgMax" : "ArgMin", {orderKeysOf(site[0])}, site.type(), std::move(attributes));
}

Expr lowerScan(const Site& site, const Scan& op)
{
    Expr x = site[0];
    if (op.combiner == Combiner::Sum) {
        return addKernel("CumSum", {x, sizeOf(site.builder(), op.axis)}, site.type(),
                         {intAttribute("exclusive", op.isExclusive)}, 0b1);
    }
    const std::int64_t length = x.extent(op.axis).number().value_or(-1);
    if (length < 0 || (op.isExclusive && op.combiner != Combiner::Product))
        throw Unsupported(u"ONNX has only running sums, and another scan needs an axis of a fixed length"_s);
    const Binary::Kind kind = op.combiner == Combiner::Product ? Binary::Multiply
                              : op.combiner == Combiner::Min   ? Binary::Min
                                                               : Binary::Max;
    x = cast(x, atLeastFloat32(x.dtype()));
    x = op.isExclusive ? padAxis(x, op.axis, 1, -1, 1) : x;
    // After each step, an element has taken in twice as many of those before it.
    for (std::int64_t reach = 1; reach < length; reach *= 2) {
        const Expr later = slice(x, op.axis, {reach, length - reach});
        const Expr joined = binary(kind, slice(x, op.axis, {0, length - reach}), later);
        x = concat({slice(x, op.axis, {0, reach}), joined}, op.axis);
    }
    return cast(x, site.dtype());
}

Exprs lowerTopK(const Site& site, const TopK& op)
{
    const Expr keys = orderKeysOf(site[0]);
    const DType dtype = kernelDType("TopK", keys.dtype());
    const Exprs sorted = addNodes("TopK", {cast(keys, dtype), sizes(site.builder(), {op.count})},
                                  {{dtype, site.type().shape}, site.type(1)},
                                  {intAttribute("axis", op.axis), intAttribute("largest", op.isDescending)});
    const Expr values = cast(sorted[0], site.dtype());
    return {site.dtype() == DType::UInt64 ? values + 0x1p63 : values, sorted[1]};
}

Expr lowerSoftmax(const Site& site, const Softmax& op)
{
    if (!site.dtype().isFloat())
        return site.computedIn(DType::Float64);
    return addKernel(op.isLog ? "LogSoftmax" : "Softmax", {site[0]}, site.type(), {intAttribute("axis", op.axis)});
}

Expr lowerNormalize(const Site& site, const Normalize& op)
{
    if (const Expr node = normalizationNode(site, op, {}, {}); isPresent(node))
        return node;
    const Expr x = cast(site[0], site.dtype().isFloat() ? atLeastFloat32(site.dtype()) : DType::Float64);
    const Expr centred = x - mean(x, op.axes, true);
    return cast(centred / unary(Unary::Sqrt, mean(centred * centred, op.axes, true) + op.epsilon), site.dtype());
}

Expr lowerBatchNorm(const Site& site, const BatchNorm& op)
{
    Exprs inputs = site.operands();
    const DType dtype = std::ranges::count(inputs, site.dtype(), &Expr::dtype) == std::ssize(inputs)
                            ? site.dtype()
                            : atLeastFloat32(site.dtype());
    for (Expr& input : inputs)
        input = cast(input, dtype);
    // An attribute has only the digits of a float32.
    const bool isPrecise = dtype == DType::Float64;
    inputs[4] = isPrecise ? inputs[4] + op.epsilon : inputs[4];
    const std::int64_t axis = site[0].rank() == 1 ? 1 : site[0].axis(op.axis);
    inputs[0] = moveAxis(insertAxes(inputs[0], 0, site[0].rank() == 1), axis, 1);
    const Expr result = addKernel("BatchNormalization", inputs, inputs[0].type(),
                                  {floatAttribute("epsilon", isPrecise ? 0 : op.epsilon)});
    return cast(reshape(moveAxis(result, 1, axis), site.type().shape), site.dtype());
}

} // namespace

Expr normalizationNode(const Site& site, const Normalize& normalize, Expr scale, Expr shift)
{
    const Expr x = site[0];
    const Ints axes = checkedAxes(normalize.axes, x.rank());
    if (!x.dtype().isFloat() || x.dtype() == DType::Float64 || axes.empty() || axes != axesBetween(axes[0], x.rank()))
        return {};
    const NodeAttribute epsilon = floatAttribute("epsilon", normalize.epsilon);
    if (axes[0] == 2 && (isPresent(scale) || x.rank() > 3)) {
        const auto perChannel = [&](Expr given, double usual) {
            return isPresent(given) ? vectorAlong(given, x, 1) : broadcast(like(x, usual), {x.extent(1)});
        };
        const Exprs inputs{x, perChannel(scale, 1), perChannel(shift, 0)};
        if (std::ranges::all_of(inputs, isPresent))
            return addKernel("InstanceNormalization", inputs, x.type(), {epsilon});
    }
    const Shape normalized = partOf(x.shape(), axes[0]);
    const auto fits = [&](Expr given) {
        return !isPresent(given)
               || (given.rank() <= x.rank()
                   && Shape(x.rank() - given.rank(), 1) + given.shape() == Shape(axes[0], 1) + normalized);
    };
    if (!fits(scale) || !fits(shift))
        return {};
    return addKernel("LayerNormalization",
                     {x, isPresent(scale) ? reshape(scale, normalized) : broadcast(like(x, 1), normalized),
                      isPresent(shift) ? reshape(shift, normalized) : shift},
                     x.type(), {intAttribute("axis", axes[0] - x.rank()), epsilon});
}

void addReductionRules(Rules& rules)
{
    rules.add(lowerReduce);
    rules.add(lowerArgReduce);
    rules.add(lowerScan);
    rules.add(lowerTopK);
    rules.add(lowerSoftmax);
    rules.add(lowerNormalize);
    rules.add(lowerBatchNorm);
}

} // namespace irscope::onnx_export
