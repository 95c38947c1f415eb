#include "model/program/ops/normalization.h"
#include "model/formats/tvm/relay/liftings.h"
#include "model/program/ops/pooling.h"

namespace irscope::relay {
namespace {

/// An operand with one number for each channel.
Expr channelVector(const Call& c, std::size_t position)
{
    return c.weight(position, [&] { return Type{c[0].dtype(), {c[0].extent(c.integer("axis"))}}; });
}

Exprs batchNorm(const Call& c)
{
    Exprs operands{c[0], channelVector(c, 1), channelVector(c, 2), channelVector(c, 3), channelVector(c, 4)};
    if (!c.flag("scale"))
        operands[1] = broadcast(like(operands[1], 1), operands[1].shape());
    if (!c.flag("center"))
        operands[2] = broadcast(like(operands[2], 0), operands[2].shape());
    return {c.builder().add(BatchNorm{c[0].axis(c.integer("axis")), c.real("epsilon")}, operands), operands[3],
            operands[4]};
}

/// Normalizes a view of the data over the axes, then scales and centres each channel.
Expr normalized(const Call& c, Expr view, Ints axes)
{
    Expr x = reshape(c.builder().add(Normalize{std::move(axes), c.real("epsilon")}, {view}), c[0].shape());
    const Expr gamma = channelVector(c, 1);
    const Expr beta = channelVector(c, 2);
    if (c.flag("scale"))
        x = x * alongAxis(gamma, x, c.integer("axis"), "gamma");
    return c.flag("center") ? x + alongAxis(beta, x, c.integer("axis"), "beta") : x;
}

Expr instanceNorm(const Call& c)
{
    Ints axes = axesBetween(1, c[0].rank());
    std::erase(axes, c[0].axis(c.integer("axis")));
    return normalized(c, c[0], axes);
}

/// As TVM computes it: over the axes from the channels on, whatever the layout.
Expr groupNorm(const Call& c)
{
    const std::int64_t axis = c[0].axis(c.integer("axis"));
    const Dim groups = c.integer("num_groups");
    const Shape& shape = c[0].shape();
    const Shape grouped =
        partOf(shape, 0, axis) + Shape{groups, floorDiv(shape[axis], groups)} + partOf(shape, axis + 1);
    return normalized(c, reshape(c[0], grouped), axesBetween(axis + 1, c[0].rank() + 1));
}

Expr localResponseNorm(const Call& c)
{
    const Expr x = c[0];
    const std::int64_t axis = x.axis(c.integer("axis"));
    const std::int64_t size = c.integer("size");
    if (size % 2 == 0)
        return c.typesOnly({x.type()}, u"TVM has no kernel for an even size"_s).front();
    const Expr squares = reshape(
        x * x, {productOf(partOf(x.shape(), 0, axis)), 1, x.extent(axis), productOf(partOf(x.shape(), axis + 1))});
    const Pool average{false, {size, 1}, {{1, 1, size / 2, size / 2}, {}}, false, true};
    const Expr base = reshape(c.builder().add(average, {squares}), x.shape()) * c.real("alpha") + c.real("bias");
    return x / binary(Binary::Power, base, like(x, c.real("beta")));
}

} // namespace

void addNormalizationLiftings(LiftingColumn& column)
{
    column.add("nn.batch_norm", batchNorm);
    column.add("nn.layer_norm", [](const Call& c) { return normalized(c, c[0], {c[0].axis(c.integer("axis"))}); });
    column.add("nn.instance_norm", instanceNorm);
    column.add("nn.group_norm", groupNorm);
    column.add("nn.lrn", localResponseNorm);
    column.add("nn.l2_normalize", [](const Call& c) {
        const Expr squares = sum(c[0] * c[0], c.has("axis") ? c.integers("axis") : axesBetween(0, c[0].rank()), true);
        return c[0] / unary(Unary::Sqrt, binary(Binary::Max, squares, like(squares, c.real("eps"))));
    });
}

} // namespace irscope::relay
