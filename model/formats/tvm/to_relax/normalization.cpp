#include "model/program/ops/normalization.h"
#include "model/formats/tvm/to_relax/translation.h"
#include "model/program/ops/movement.h"

namespace irscope::to_relax {
namespace {

void requireFloats(DType dtype)
{
    if (!dtype.isFloat())
        refuse(u"normalizes only floats"_s);
}

Index writeSoftmax(const Step& step, const Softmax& op)
{
    requireFloats(step.out().dtype(step[0]));
    return step.out().apply(op.isLog ? "nn.log_softmax" : "nn.softmax", {step[0]}, {"Softmax", {{"axis", op.axis}}});
}

Index writeBatchNorm(const Step& step, const BatchNorm& op)
{
    Emitter& out = step.out();
    Emitter::Values arguments = step.operands();
    const Type data = out.type(step[0]);
    requireFloats(data.dtype);
    const std::int64_t axis = checkedAxis(op.axis, data.rank());
    for (Index& vector : std::span(arguments).subspan(1))
        vector = out.conform(out.astype(vector, data.dtype), {data.shape[axis]});
    const Index whole = out.apply(
        "nn.batch_norm", arguments,
        {"BatchNorm",
         {{"axis", axis}, {"epsilon", op.epsilon}, {"center", 1}, {"scale", 1}, {"momentum", 0.1}, {"training", 0}}});
    const Index result = out.nextItem(whole, data);
    out.at(whole).fields.insert(out.at(whole).fields.end(), {arguments[3], arguments[4]});
    return result;
}

Index lessMean(Emitter& out, Index x, const Ints& axes)
{
    return out.binary(Binary::Subtract, x, out.reduce("mean", x, axes, true));
}

Index writeNormalize(const Step& step, const Normalize& op)
{
    if (const Index whole = wholeNormalization(step); whole != kNone)
        return whole;
    Emitter& out = step.out();
    requireFloats(out.dtype(step[0]));
    const Index deviation = lessMean(out, step[0], op.axes);
    const Index variance = out.reduce("mean", out.apply("square", {deviation}), op.axes, true);
    const Index spread = out.apply("sqrt", {out.binary(Binary::Add, variance, out.like(variance, op.epsilon))});
    return out.binary(Binary::Divide, deviation, spread);
}

/// The channel axis if the view splits it into groups, and the axes are all that follow the groups. Otherwise -1.
std::int64_t groupedAxis(const Shape& view, const Shape& whole, const Ints& axes)
{
    const std::int64_t axis = axes.front() - 1;
    const bool isGrouped =
        axis >= 0 && view.size() == whole.size() + 1 && view[axis].isStatic()
        && axes == axesBetween(axis + 1, std::ssize(view))
        && whole == partOf(view, 0, axis) + Shape{view[axis] * view[axis + 1]} + partOf(view, axis + 2);
    return isGrouped ? axis : -1;
}

} // namespace

Index wholeNormalization(const Step& last)
{
    // Backwards: plus beta, times gamma, out of the view of groups.
    std::optional<Step> step = last;
    std::array<Index, 2> weights{kNone, kNone};
    std::int64_t channels = -1;
    for (const int weight : {1, 0}) {
        const Binary* op = step->as<Binary>();
        if (!op || op->kind != (weight ? Binary::Add : Binary::Multiply))
            continue;
        const std::optional<Step> earlier = step->producer(0);
        const auto vector = earlier ? step->vectorAlong(1) : std::nullopt;
        if (!earlier || !vector || (channels >= 0 && channels != vector->second))
            return kNone;
        std::tie(weights[weight], channels) = *vector;
        step = earlier;
    }
    const bool isReshaped = step->as<Reshape>() != nullptr;
    step = isReshaped ? step->producer(0) : step;
    const Normalize* op = step ? step->as<Normalize>() : nullptr;
    if (!step || !op || op->axes.empty())
        return kNone;

    Emitter& out = last.out();
    const Index x = (*step)[0];
    const Type result = last.result();
    const Ints axes = checkedAxes(op->axes, out.rank(x));
    const auto call = [&](std::string_view name, Index data, const Ints& weightAxes, Attributes attributes) {
        Shape extents(weightAxes.size());
        std::ranges::transform(weightAxes, extents.begin(), [&](std::int64_t axis) { return result.shape[axis]; });
        for (const int weight : {0, 1})
            weights[weight] =
                weights[weight] == kNone ? out.filled(result.dtype, extents, weight == 0) : weights[weight];
        attributes.fields.insert(attributes.fields.end(), {{"epsilon", op->epsilon}, {"center", 1}, {"scale", 1}});
        return out.call(name, {data, weights[0], weights[1]}, result, std::move(attributes));
    };
    if (!isReshaped && out.shape(x) != result.shape)
        return kNone;
    if (!isReshaped && (channels < 0 || axes == Ints{channels})) {
        const bool hasKernel = result.dtype == DType::Float32 || result.dtype == DType::Float16;
        return hasKernel ? call("nn.layer_norm", x, axes, {"LayerNorm", {{"axes", axes}}}) : kNone;
    }
    const std::int64_t axis = isReshaped ? groupedAxis(out.shape(x), result.shape, axes) : channels;
    Ints others = axesBetween(isReshaped ? axis + 1 : 1, result.rank());
    std::erase(others, axis);
    if (result.dtype != DType::Float32 || axis < 0 || (channels >= 0 && channels != axis)
        || (!isReshaped && (others != axes || axis == 0)))
        return kNone;
    out.explain("Relax takes this variance as a difference of squares, which fails for a large mean. So the mean is "
                "subtracted first.");
    const Index centred = out.reshape(lessMean(out, x, axes), result.shape);
    Attributes attributes{isReshaped ? "GroupNorm" : "InstanceNorm", {{"channel_axis", axis}, {"axes", others}}};
    if (isReshaped)
        attributes.fields.emplace_back("num_groups", out.shape(x)[axis].number().value_or(1));
    return call(isReshaped ? "nn.group_norm" : "nn.instance_norm", centred, {axis}, std::move(attributes));
}

std::vector<OperatorWriter> normalizationWriters()
{
    return {writerOf<Softmax, writeSoftmax>(), writerOf<BatchNorm, writeBatchNorm>(),
            writerOf<Normalize, writeNormalize>()};
}

} // namespace irscope::to_relax
