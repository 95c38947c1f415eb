#include "model/program/ops/movement.h"
#include "model/formats/tvm/to_relax/translation.h"
#include "model/program/ops/indexing.h"

#include <algorithm>

namespace irscope::to_relax {
namespace {

/// Relay's tile and repeat each put new axes beside the data's, broadcast along those, and merge the pairs.
Index repetition(const Step& merging, bool isTile)
{
    const std::optional<Step> broadcasting = merging.producer<Broadcast>(0);
    const std::optional<Step> spacing = broadcasting ? broadcasting->producer<Reshape>(0) : std::nullopt;
    if (!broadcasting || !spacing)
        return kNone;
    Emitter& out = merging.out();
    const Shape spaced = spacing->result().shape;
    const Shape repeated = broadcasting->result().shape;
    Shape counts;
    for (std::size_t axis = 0; axis < repeated.size(); axis += 2)
        counts.push_back(repeated[axis]);
    const std::int64_t axis = std::ranges::mismatch(spaced, repeated).in1 - spaced.begin();
    const std::optional<Ints> repeats = sizesOf(isTile ? counts : partOf(repeated, axis, axis + 1));
    if (!repeats || repeats->empty() || std::ranges::min(*repeats) < 1)
        return kNone;
    if (isTile)
        return out.call("tile", {(*spacing)[0]}, merging.result(), {"Tile", {{"repeats", *repeats}}});
    return out.call("repeat", {(*spacing)[0]}, merging.result(),
                    {"Repeat", {{"repeats", repeats->front()}, {"axis", axis - 1}}});
}

Index writeReshape(const Step& step, const Reshape& /*op*/)
{
    if (const Index whole = wholeNormalization(step); whole != kNone)
        return whole;
    Emitter& out = step.out();
    const Type result = step.result();
    const Shape& given = out.shape(step[0]);
    const std::string_view source = step.sourceName();
    if (const Index whole = source == "tile" || source == "repeat" ? repetition(step, source == "tile") : kNone;
        whole != kNone)
        return whole;
    if (const Ints axes = source == "expand_dims" ? unitAxesBeyond(result.shape, given) : Ints(); !axes.empty())
        return out.call("expand_dims", {step[0]}, result, {"ExpandDims", {{"axis", axes}}});
    if (const Ints axes = source == "squeeze" ? unitAxesBeyond(given, result.shape) : Ints(); !axes.empty())
        return out.call("squeeze", {step[0]}, result, {"Squeeze", {{"axis", axes}}});
    return out.reshape(step[0], result.shape);
}

Index writeTranspose(const Step& step, const Transpose& op)
{
    const Index layer = layerInOwnLayout(step);
    return layer == kNone ? step.out().permute(step[0], op.permutation) : layer;
}

Index writeBroadcast(const Step& step, const Broadcast& op)
{
    return step.out().broadcast(step[0], step.sizes(op.shape));
}

/// `count` positions from `begin` on.
Index positions(Emitter& out, const Dim& begin, const Dim& count, const Dim& stride = 1)
{
    const Index steps = out.arange(count);
    const Index offsets = stride == 1 ? steps : out.binary(Binary::Multiply, steps, out.size(stride));
    return out.binary(Binary::Add, offsets, out.size(begin));
}

Index writeSlice(const Step& step, const Slice& op)
{
    Emitter& out = step.out();
    Index x = step[0];
    std::array<Emitter::Values, 4> lists; // axes, begins, ends and strides
    Shape counts(op.axes.size());
    for (std::int64_t axis = 0; axis < std::ssize(counts); ++axis) {
        const Dim extent = out.shape(x)[axis];
        const Dim count = counts[axis] = step.size(op.axes[axis].size);
        const Dim begin = count == 0 ? 0 : step.size(op.axes[axis].begin);
        const Dim stride = count == 0 || count == 1 ? 1 : step.size(op.axes[axis].step);
        if (count == extent && (stride == 1 || stride == -1)) {
            x = stride == 1 ? x : out.apply("flip", {x}, {"Flip", {{"axis", axis}}});
        } else if (sizesOf({extent, begin, count, stride})) {
            const Dim end = count == 0 ? 0 : begin + (count - 1) * stride + (mayReach(stride, 0) ? 1 : -1);
            const std::array<Dim, 4> bounds{axis, begin, end == -1 ? end - extent : end, stride};
            for (std::size_t list = 0; list < lists.size(); ++list)
                lists[list].push_back(out.integerLiteral(bounds[list]));
        } else if (stride == 1) {
            x = out.slice(x, axis, begin, count);
        } else {
            x = out.take(x, positions(out, begin, count, stride), axis, "clip");
        }
    }
    if (lists.front().empty())
        return x;
    return out.call("strided_slice",
                    {x, out.tuple(lists[0]), out.tuple(lists[1]), out.tuple(lists[2]), out.tuple(lists[3])},
                    {out.dtype(x), counts}, {"StridedSlice", {{"assume_inbound", 0}}});
}

/// For what nn.pad lacks: a symmetric mode, and widths or a value that are not constant.
Index padByTaking(Emitter& out, Index x, std::int64_t axis, const Dim& before, const Dim& after, Pad::Mode mode,
                  Index value)
{
    const Dim extent = out.shape(x)[axis];
    const Dim length = extent + before + after;
    const Index at = positions(out, before * -1, length);
    if (mode == Pad::Fill || mode == Pad::Edge) {
        x = out.take(x, at, axis, "clip");
        if (mode == Pad::Edge)
            return x;
        const Index isPastStart = out.compare("greater_equal", at, out.size(0));
        const Index isInside = out.binary(Binary::And, isPastStart, out.compare("less", at, out.size(extent)));
        return out.where(out.reshape(isInside, Shape{length} + Shape(out.rank(x) - 1 - axis, 1)), x, value);
    }
    const Dim period = mode == Pad::Symmetric ? extent * 2 : maxOf(extent * 2 - 2, 1);
    const Index phase = out.binary(Binary::FloorMod, at, out.size(period));
    const Index mirrored = out.binary(Binary::Subtract, out.size(period - (mode == Pad::Symmetric ? 1 : 0)), phase);
    return out.take(x, out.binary(Binary::Min, phase, mirrored), axis, "clip");
}

Index writePad(const Step& step, const Pad& op)
{
    Emitter& out = step.out();
    Index x = step[0];
    Shape widths;
    bool reflectsOnce = true;
    for (std::size_t axis = 0; axis < op.before.size(); ++axis) {
        for (const Dim& width : {step.size(op.before[axis]), step.size(op.after[axis])}) {
            widths.push_back(width);
            reflectsOnce = reflectsOnce && mayReach(out.shape(x)[axis] - width, 1);
        }
    }
    const std::optional<Ints> numbers = sizesOf(widths);
    const std::optional<double> value = op.mode == Pad::Fill ? out.knownNumber(step[1]) : 0;
    if (numbers && value && op.mode != Pad::Symmetric && (op.mode != Pad::Reflect || reflectsOnce)) {
        if (op.mode == Pad::Edge)
            out.explain("Relax calls the mode edge replicate, and pads with zeros for a mode that it does not know.");
        constexpr const char* kModes[]{"constant", "replicate", "reflect"};
        return out.pad(x, *numbers, kModes[op.mode], *value);
    }
    const Index filler = out.reshape(step[1], {});
    for (std::int64_t axis = 0; axis < out.rank(x); ++axis) {
        if (widths[2 * axis] != 0 || widths[2 * axis + 1] != 0)
            x = padByTaking(out, x, axis, widths[2 * axis], widths[2 * axis + 1], op.mode, filler);
    }
    return x;
}

Index writeConcat(const Step& step, const Concat& op)
{
    Emitter& out = step.out();
    Emitter::Values parts = step.operands();
    const std::int64_t axis = checkedAxis(op.axis, out.rank(parts.front()));
    const auto hasFirstShape = [&](Index part) { return out.shape(part) == out.shape(step[0]); };
    if (step.sourceName() != "stack" || out.rank(step[0]) < 2 || !std::ranges::all_of(parts, hasFirstShape))
        return out.concat(parts, axis);
    for (std::size_t part = 0; part < parts.size(); ++part)
        parts[part] = step.producer(part).value_or(step)[0];
    return out.call("stack", {out.tuple(parts)}, step.result(), {"Stack", {{"axis", axis}}});
}

Index writeTake(const Step& step, const Take& op)
{
    Emitter& out = step.out();
    const std::int64_t axis = checkedAxis(op.axis, out.rank(step[0]));
    if (step.sourceName() != "take")
        return out.take(step[0], step[1], axis, "wrap");
    // Relay's take bounds its indices by its mode, and Relax's has the same modes.
    const char* mode = "fast";
    Step user = step;
    std::size_t operand = 1;
    while (const std::optional<Step> bound = user.producer<Binary>(operand)) {
        mode = bound->as<Binary>()->kind == Binary::FloorMod ? "wrap" : "clip";
        user = *bound;
        operand = 0;
    }
    const std::optional<Step> widening = user.producer<Cast>(operand);
    const bool isInt32 = widening && out.dtype((*widening)[0]) == DType::Int32;
    return out.take(step[0], isInt32 ? (*widening)[0] : user[operand], axis, mode);
}

Index signedIndices(Emitter& out, Index indices)
{
    return out.dtype(indices) == DType::Int32 ? indices : out.astype(indices, DType::Int64);
}

Index writeGatherElements(const Step& step, const GatherElements& op)
{
    Emitter& out = step.out();
    if (productOf(step.result().shape) == 0)
        return out.filled(out.dtype(step[0]), step.result().shape, false);
    return out.call("gather_elements", {step[0], signedIndices(out, step[1])}, step.result(),
                    {"GatherElements", {{"axis", op.axis}}});
}

Index writeGatherNd(const Step& step, const GatherNd& op)
{
    return step.out().call("gather_nd", {step[0], step.out().astype(step[1], DType::Int64)}, step.result(),
                           {"GatherND", {{"batch_dims", op.batchRank}}});
}

const char* reductionName(const Step& step, Combiner combiner)
{
    if (combiner != Combiner::Replace && step.out().dtype(step[0]) == DType::Bool)
        refuse(u"has no arithmetic on booleans"_s);
    constexpr const char* kNames[]{"add", "mul", "min", "max", "update"};
    return kNames[static_cast<int>(combiner)];
}

Index writeScatterElements(const Step& step, const ScatterElements& op)
{
    Emitter& out = step.out();
    return out.apply("scatter_elements",
                     {step[0], signedIndices(out, step[1]), out.conform(step[2], out.shape(step[1]))},
                     {"ScatterElements", {{"axis", op.axis}, {"reduction", reductionName(step, op.combiner)}}});
}

Index writeScatterNd(const Step& step, const ScatterNd& op)
{
    Emitter& out = step.out();
    const Shape& indices = out.shape(step[1]);
    const Shape updates =
        partOf(indices, 0, indices.size() - 1) + partOf(out.shape(step[0]), indices.back().number().value_or(0));
    return out.apply("scatter_nd", {step[0], signedIndices(out, step[1]), out.conform(step[2], updates)},
                     {"ScatterND", {{"reduction", reductionName(step, op.combiner)}}});
}

Index writeNonZero(const Step& step, const NonZero& /*op*/)
{
    Emitter& out = step.out();
    if (out.rank(step[0]) == 0)
        refuse(u"gives a scalar one coordinate in nonzero, and Relay gives it none"_s);
    const Shape shape{out.rank(step[0]), step.result().shape.front()};
    return out.permute(out.match(out.call("nonzero", {step[0]}, {DType::Int64, shape}), shape), {1, 0});
}

} // namespace

std::vector<OperatorWriter> movementWriters()
{
    return {writerOf<Reshape, writeReshape>(),
            writerOf<Transpose, writeTranspose>(),
            writerOf<Broadcast, writeBroadcast>(),
            writerOf<Slice, writeSlice>(),
            writerOf<Pad, writePad>(),
            writerOf<Concat, writeConcat>(),
            writerOf<Take, writeTake>(),
            writerOf<GatherElements, writeGatherElements>(),
            writerOf<GatherNd, writeGatherNd>(),
            writerOf<ScatterElements, writeScatterElements>(),
            writerOf<ScatterNd, writeScatterNd>(),
            writerOf<NonZero, writeNonZero>()};
}

} // namespace irscope::to_relax
