#include "model/formats/tvm/relax/liftings.h"
#include "model/formats/tvm/relay/liftings.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace irscope::relax {
namespace {

Expr expandDims(const Call& c)
{
    const Ints axes = c.integers("axis");
    Shape shape = c[0].shape();
    for (const std::int64_t axis : checkedAxes(axes, c[0].rank() + std::ssize(axes)))
        shape.insert(shape.begin() + axis, 1);
    return reshape(c[0], shape);
}

/// Unlike Relay's, it clamps the indices, lets the last section be shorter, and gives a single part bare.
Lifted splitIntoParts(const Call& c)
{
    const std::int64_t axis = c.integer("axis");
    const Dim& extent = c[0].extent(axis);
    Shape cuts{0};
    const bool hasIndices = std::holds_alternative<AttributeValue::List>(c.attribute("indices_or_sections").value);
    if (hasIndices) {
        for (const std::int64_t index : c.integers("indices_or_sections"))
            cuts.push_back(minOf(std::max<std::int64_t>(index, 0), extent));
    } else {
        const std::int64_t count = relay::sectionCount(c);
        for (std::int64_t section = 1; section < count; ++section)
            cuts.push_back(ceilDiv(extent, count) * section);
    }
    cuts.push_back(extent);
    Exprs parts(cuts.size() - 1);
    for (std::size_t part = 0; part < parts.size(); ++part) {
        const Dim length = cuts[part + 1] - cuts[part];
        parts[part] = slice(c[0], axis, {cuts[part], hasIndices ? maxOf(length, 0) : length});
    }
    return parts.size() == 1 ? Lifted(parts.front()) : Lifted(parts);
}

Expr concatenate(const Call& c)
{
    Exprs parts = c.tuple(0);
    if (c.has("axis"))
        return concat(parts, c.integer("axis"));
    std::ranges::transform(parts, parts.begin(), flatten);
    return concat(parts, 0);
}

Expr wrappedAround(Expr x, const Ints& widths)
{
    require(std::ssize(widths) == 2 * x.rank(), "there are %1 widths for the axes of %2", widths.size(), x.type());
    for (std::int64_t axis = 0; axis < x.rank(); ++axis) {
        if (widths[2 * axis] == 0 && widths[2 * axis + 1] == 0)
            continue;
        const Expr position = iota(x.builder(), x.extent(axis) + widths[2 * axis] + widths[2 * axis + 1]);
        const Expr shifted = position - static_cast<double>(widths[2 * axis]);
        x = take(x, binary(Binary::FloorMod, shifted, sizeOf(x.builder(), x.extent(axis))), axis);
    }
    return x;
}

/// TVM fills for a mode that it does not know.
Expr padWithMode(const RecordCall& c)
{
    const QString mode = c.text("pad_mode");
    const auto holds = [&](const char16_t* name) { return mode == name && hasChange(c, Change::PadModeHolds); };
    if (holds(u"circular"))
        return wrappedAround(c[0], c.integers("pad_width"));
    return relay::padded(c[0], shapeOf(c.integers("pad_width")),
                         holds(u"reflect")     ? Pad::Reflect
                         : holds(u"replicate") ? Pad::Edge
                                               : Pad::Fill,
                         c.size() > 1 ? reshape(c[1], {}) : like(c[0], c.real("pad_value")));
}

Expr evenlySpaced(const RecordCall& c)
{
    Builder& builder = c.builder();
    const DType dtype = c.dtype("dtype");
    const auto isInteger = [&](Index term) { return builder.program().terms[term].as<Dim>() != nullptr; };
    const std::optional<double> step = numberAt(c, 2);
    if (!step)
        throw Unsupported(u"its step is not constant"_s);
    require(*step != 0, "the step is 0");
    if (std::ranges::all_of(c.terms(), isInteger)) {
        const int sign = *step < 0 ? -1 : 1;
        const Dim count = maxOf(ceilDiv((sizeAt(c, 1) - sizeAt(c, 0)) * sign, sizeAt(c, 2) * sign), 0);
        const Expr offsets = iota(builder, count) * *step;
        return cast(sizeAt(c, 0) == 0 ? offsets : offsets + sizeOf(builder, sizeAt(c, 0)), dtype);
    }
    const std::optional<double> start = numberAt(c, 0);
    const std::optional<double> end = numberAt(c, 1);
    if (!start || !end || !dtype.isFloat())
        throw Unsupported(u"it mixes reals with integers or symbols"_s);
    const std::int64_t count = std::max<std::int64_t>(truncated(std::ceil((*end - *start) / *step)), 0);
    return cast(cast(iota(builder, count), DType::Float64) * *step + *start, dtype);
}

Expr eye(Builder& builder, const Shape& shape, const Dim& diagonal, DType dtype)
{
    require(shape.size() == 2, "%1 is no matrix", shape);
    const Expr rows = insertAxes(iota(builder, shape[0]), 1);
    const Expr hits = rows + sizeOf(builder, diagonal);
    return cast(equal(hits, iota(builder, shape[1])), dtype);
}

Expr hammingWindow(const RecordCall& c)
{
    const Dim length = sizeAt(c, 0);
    const std::optional<double> alpha = numberAt(c, 2);
    const std::optional<double> beta = numberAt(c, 3);
    if (!length.isStatic() || !alpha || !beta)
        throw Unsupported(u"its size or a coefficient is not constant"_s);
    if (length == 1)
        return reals(c.builder(), c.dtype("dtype"), {1});
    const double period = numberAt(c, 0).value_or(0) - (sizeAt(c, 1) == 0 ? 1 : 0);
    const Expr angles = cast(iota(c.builder(), length), DType::Float64) * (2 * std::numbers::pi / period);
    return cast(unary(Unary::Cos, angles) * -*beta + *alpha, c.dtype("dtype"));
}

void addCreation(Column& column)
{
    for (const double value : {0, 1}) {
        column.add(value == 0 ? "zeros" : "ones", [=](const Call& c) {
            return broadcast(scalar(c.builder(), c.dtype("dtype"), value), sizesAt(c, 0));
        });
        column.add(value == 0 ? "zeros_like" : "ones_like", [=](const Call& c) {
            return broadcast(scalar(c.builder(), c.dtype("dtype", c[0].dtype()), value), c[0].shape());
        });
    }
    column.add("full",
               [](const Call& c) { return relay::filled(c[1], c.dtype("dtype", c[1].dtype()), sizesAt(c, 0)); });
    column.add("full_like",
               [](const Call& c) { return relay::filled(c[1], c.dtype("dtype", c[0].dtype()), c[0].shape()); });
    column.add("arange", evenlySpaced);
    column.add("eye", [](const Call& c) {
        return eye(c.builder(), {sizeAt(c, 0), sizeAt(c, 1)}, sizeAt(c, 2), c.dtype("dtype"));
    });
    column.add("eye_like", [](const Call& c) {
        return eye(c.builder(), c[0].shape(), sizeAt(c, 1), c.dtype("dtype", c[0].dtype()));
    });
    column.add("hamming_window", hammingWindow);
    column.add("meshgrid", [same = column.relay("meshgrid")](const Call& c) {
        if (c.text("indexing") == u"xy")
            throw Unsupported(u"with xy indexing, TVM's kernel contradicts its type"_s);
        return same(c);
    });
}

void addShapeValues(Column& column)
{
    column.add("shape_of", [](const Call& c) { return c.builder().addTerm({c[0].shape()}); });
    column.add("size", [](const Call& c) { return sizeOf(c.builder(), productOf(c[0].shape())); });
    column.add("shape_to_tensor", [](const Call& c) { return sizes(c.builder(), sizesAt(c, 0)); });
    column.add("tensor_to_shape", [](const Call& c) { return c.builder().addTerm({readSizes(c[0])}); });
}

} // namespace

void addShapeLiftings(Column& column)
{
    addCreation(column);
    addShapeValues(column);
    column.add("reshape", [](const Call& c) { return reshape(c[0], sizesAt(c, 1)); });
    column.add("broadcast_to", [](const Call& c) { return broadcast(c[0], sizesAt(c, 1)); });
    column.add("flatten", [](const Call& c) { return flatten(c[0]); });
    column.addAsInRelay("nn.batch_flatten");
    column.add("expand_dims", expandDims);
    column.add("squeeze", [same = column.relay("squeeze")](const Call& c) {
        Ints axes = c.integers("axis");
        // Later releases pass over an axis that is longer than 1, and earlier ones cannot save such a call.
        std::erase_if(axes, [&](std::int64_t axis) { return !mayEqual(c[0].extent(axis), 1); });
        return c.has("axis") ? Lifted(removeAxes(c[0], axes)) : same(c);
    });
    column.addAlias("permute_dims", "transpose");
    column.add("layout_transform", [](const RecordCall& c) {
        const Index padding = c.view().child(c.attributes(), "pad_value");
        const Index number = c.view().form(padding) == Form::Number ? padding : c.view().child(padding, "value");
        const std::optional<double> value = padding == kNone ? 0 : parseNumber<double>(c.view().numberText(number));
        if (!value)
            throw Unsupported(u"its pad_value is not constant"_s);
        return mapIndices(c[0], c.view(), c.view().child(c.attributes(), "index_map"), *value);
    });
    column.add("concat", concatenate);
    column.add("stack", [](const Call& c) { return stack(c.tuple(0), c.has("axis") ? c.integer("axis") : 0); });
    column.add("split", splitIntoParts);
    column.add("tile", [same = column.relay("tile")](const Call& c) {
        return same(c, {{"reps", c.attribute("repeats").value}});
    });
    column.add("repeat", [same = column.relay("repeat")](const Call& c) {
        return c.has("axis") ? same(c) : same.on({flatten(c[0])}, c, {{"axis", 0}});
    });
    column.addAlias("flip", "reverse");
    column.add("nn.pad", padWithMode);
    column.add("nn.pixel_shuffle", [shuffle = column.relay("nn.depth_to_space")](const Call& c) {
        const std::size_t channels = c[0].axis(-3);
        const Shape batch = partOf(c[0].shape(), 0, channels);
        const Expr images = reshape(c[0], Shape{productOf(batch)} + partOf(c[0].shape(), channels));
        const Expr larger = std::get<Expr>(shuffle.on(
            {images}, c, {{"block_size", c.integer("upscale_factor")}, {"layout", u"NCHW"_s}, {"mode", u"CRD"_s}}));
        return reshape(larger, batch + partOf(larger.shape(), 1));
    });
}

} // namespace irscope::relax
