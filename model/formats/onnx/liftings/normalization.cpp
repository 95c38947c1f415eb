#include "model/program/ops/normalization.h"
#include "model/formats/onnx/liftings/liftings.h"

namespace irscope::onnx_liftings {
namespace {

Expr normalized(Expr x, Ints axes, double epsilon)
{
    return x.builder().add(Normalize{std::move(axes), epsilon}, {x});
}

Expr varianceOf(Expr x, const Ints& axes, bool keepsAxes)
{
    const Expr deviations = x - mean(x, axes, true);
    return mean(deviations * deviations, axes, keepsAxes);
}

/// With operands 1 and 2, which are vectors along the second axis.
Expr scaledByChannel(const OnnxCall& c, Expr x)
{
    return x * alongAxis(cast(c[1], x.dtype()), x, 1, "the scale") + alongAxis(cast(c[2], x.dtype()), x, 1, "the bias");
}

Exprs batchNormalization(const OnnxCall& c)
{
    c.ignore("is_test"); // the number of outputs says the same
    const Expr x = widened(c[0]);
    const double epsilon = c.real("epsilon");
    const double momentum = c.real("momentum");
    Exprs in = c.operandsFrom(0);
    for (Expr& operand : in)
        operand = cast(operand, x.dtype());
    if (!c.flag("spatial", true) && in[1].rank() > 1)
        return {cast((x - in[3]) / unary(Unary::Sqrt, in[4] + epsilon) * in[1] + in[2], c[0].dtype())};
    if (!c.flag("training_mode"))
        return {cast(c.builder().add(BatchNorm{1, epsilon}, in), c[0].dtype())};
    Ints axes = axesBetween(0, x.rank());
    std::erase(axes, 1);
    return {cast(scaledByChannel(c, normalized(x, axes, epsilon)), c[0].dtype()),
            cast(in[3] * momentum + mean(x, axes) * (1 - momentum), c[3].dtype()),
            cast(in[4] * momentum + varianceOf(x, axes, false) * (1 - momentum), c[4].dtype())};
}

Ints axesFromAttribute(const OnnxCall& c)
{
    return axesBetween(c[0].axis(c.integer("axis")), c[0].rank());
}

Exprs layerNormalization(const OnnxCall& c)
{
    const Expr x = widened(c[0]);
    const Ints axes = axesFromAttribute(c);
    const DType stash = dtypeIn(c, "stash_type");
    const Expr scaled = normalized(x, axes, c.real("epsilon")) * widened(c[1]);
    const Expr result = cast(c.hasOperand(2) ? scaled + widened(c[2]) : scaled, c[0].dtype());
    if (c.resultCount() < 2)
        return {result};
    return {result, cast(mean(x, axes, true), stash),
            cast(unary(Unary::Rsqrt, varianceOf(x, axes, true) + c.real("epsilon")), stash)};
}

Expr groupNormalization(const OnnxCall& c)
{
    c.ignore("stash_type");
    const Expr x = widened(c[0]);
    const std::int64_t groups = c.integer("num_groups");
    require(groups > 0 && x.extent(1).number().value_or(0) % groups == 0, "%1 channels are not %2 groups", x.extent(1),
            groups);
    const Shape grouped{x.extent(0), groups, floorDiv(productOf(partOf(x.shape(), 1)), groups)};
    const Expr plain = normalized(reshape(x, grouped), {2}, c.real("epsilon"));
    // The first version scales by group, and the second by channel.
    const Expr result = c.version() < 21 ? reshape(scaledByChannel(c, plain), x.shape())
                                         : scaledByChannel(c, reshape(plain, x.shape()));
    return cast(result, c[0].dtype());
}

Expr rmsNormalization(const OnnxCall& c)
{
    c.ignore("stash_type");
    const Expr x = widened(c[0]);
    const Expr plain = x / unary(Unary::Sqrt, mean(x * x, axesFromAttribute(c), true) + c.real("epsilon"));
    return cast(plain, c[1].dtype()) * c[1];
}

Expr lpNormalization(const OnnxCall& c)
{
    const Expr x = widened(c[0]);
    const Ints axes{c.integer("axis")};
    require(c.integer("p") == 1 || c.integer("p") == 2, "p must be 1 or 2");
    const Expr norm =
        c.integer("p") == 1 ? sum(unary(Unary::Abs, x), axes, true) : unary(Unary::Sqrt, sum(x * x, axes, true));
    return refusedWhere(equal(norm, like(x, 0)), cast(x / norm, c[0].dtype()),
                        "a norm is 0, for which ONNX's tests give NaN and runtimes 0");
}

Expr localResponseNormalization(const OnnxCall& c)
{
    const Expr x = widened(c[0]);
    const std::int64_t size = c.integer("size");
    require(size > 0, "the size must be positive");
    const Expr windows = windowsAlong(padAxis(x * x, 1, (size - 1) / 2, size / 2), 1, x.extent(1), 1, size);
    const Expr base = mean(windows, {2}) * c.real("alpha") + c.real("bias");
    return cast(x / binary(Binary::Power, base, like(x, c.real("beta"))), c[0].dtype());
}

Exprs dropout(const OnnxCall& c)
{
    c.ignore("seed");
    Builder& builder = c.builder();
    const Expr trains = c.hasOperand(2) ? c[2] : scalar(builder, DType::Bool, !c.flag("is_test", true));
    const Expr ratio = c.hasOperand(1) ? c[1] : scalar(builder, DType::Float32, c.has("ratio") ? c.real("ratio") : 0.5);
    const Expr result =
        refusedWhere(trains & notEqual(ratio, like(ratio, 0)), c[0], "in training mode its result is random");
    if (c.resultCount() < 2)
        return {result};
    return {result, filled(builder, c.version() < 10 ? c[0].dtype() : DType(DType::Bool), c[0].shape(), 1)};
}

} // namespace

void addNormalization(Column& column)
{
    column.add("BatchNormalization", batchNormalization);
    column.add("InstanceNormalization", [](const OnnxCall& c) {
        const Expr plain = normalized(widened(c[0]), axesBetween(c[0].axis(2), c[0].rank()), c.real("epsilon"));
        return cast(scaledByChannel(c, plain), c[0].dtype());
    });
    column.add("LayerNormalization", layerNormalization);
    column.add("GroupNormalization", groupNormalization);
    column.add("RMSNormalization", rmsNormalization);
    column.add("LpNormalization", lpNormalization);
    column.add("MeanVarianceNormalization", [](const OnnxCall& c) {
        const Expr x = widened(c[0]);
        const Ints axes = c.integers("axes").empty() ? axesBetween(0, x.rank()) : c.integers("axes");
        return cast((x - mean(x, axes, true)) / (unary(Unary::Sqrt, varianceOf(x, axes, true)) + 1e-9), c[0].dtype());
    });
    column.add("LRN", localResponseNormalization);
    column.add("Dropout", dropout);
}

} // namespace irscope::onnx_liftings
