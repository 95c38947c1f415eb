#include "model/formats/tvm/relay/liftings.h"
#include "model/program/ops/creation.h"
#include "model/program/tensor_layout.h"

#include <algorithm>

namespace irscope::relay {
namespace {

constexpr std::int64_t kMostSections = 100'000;

/// Reads reshape's codes: 0 copies an extent, -1 is inferred, -2 copies the rest, -3 merges two and -4 splits one.
Shape decodedShape(const Shape& source, const Ints& codes, bool allowsZero)
{
    Shape shape;
    std::size_t cursor = 0;
    std::optional<std::size_t> inferred;
    const auto next = [&] {
        require(cursor < source.size(), "the new shape copies more extents than %1 has", source);
        return source[cursor++];
    };
    for (std::size_t at = 0; at < codes.size(); ++at) {
        if (codes[at] == 0 && !allowsZero) {
            shape.push_back(next());
        } else if (codes[at] == -2) {
            shape = shape + partOf(source, std::exchange(cursor, source.size()));
        } else if (codes[at] == -3) {
            shape.push_back(next() * next());
        } else if (codes[at] == -4) {
            require(at + 2 < codes.size(), "-4 must be followed by two extents");
            const Dim whole = next();
            const std::int64_t outer = codes[++at];
            const std::int64_t inner = codes[++at];
            shape = shape
                    + Shape{outer == -1 ? floorDiv(whole, inner) : outer, inner == -1 ? floorDiv(whole, outer) : inner};
        } else {
            require(codes[at] != -1 || !inferred, "only one extent may be -1");
            inferred = codes[at] == -1 ? shape.size() : inferred;
            shape.emplace_back(codes[at] == -1 ? 1 : codes[at]);
            ++cursor;
        }
    }
    if (inferred) {
        const Dim known = productOf(shape);
        shape[*inferred] = known == 0 ? 0 : floorDiv(productOf(source), known);
        require(mayEqual(known * shape[*inferred], productOf(source)), "%1 does not divide the %2 elements of %3",
                known, productOf(source), source);
    }
    return shape;
}

template <typename List>
List backwards(const List& list)
{
    return {list.rbegin(), list.rend()};
}

Expr dynamicReshape(const Call& c)
{
    Expr shape = cast(c[1], DType::Int64);
    if (!c.flag("allowzero")) {
        Shape copied = c[0].shape();
        copied.resize(std::clamp<std::int64_t>(shape.extent(0).number().value_or(0), 0, Builder::kHighestRank), 1);
        shape = select(equal(shape, like(shape, 0)), sizes(c.builder(), copied), shape);
    }
    const Expr isInferred = equal(shape, like(shape, -1));
    const Expr known = reduce(Combiner::Product, select(isInferred, like(shape, 1), shape), {0});
    return reshape(c[0], readSizes(select(isInferred, sizeOf(c.builder(), productOf(c[0].shape())) / known, shape)));
}

Expr reshapeLike(const Call& c)
{
    const auto bound = [&](const char* name, Expr x) {
        const std::int64_t position = c.has(name) ? c.integer(name) : x.rank();
        return position == x.rank() ? position : x.axis(position);
    };
    return reshape(c[0], partOf(c[0].shape(), 0, bound("lhs_begin", c[0]))
                             + partOf(c[1].shape(), bound("rhs_begin", c[1]), bound("rhs_end", c[1]))
                             + partOf(c[0].shape(), bound("lhs_end", c[0])));
}

Expr squeeze(const Call& c)
{
    if (c.has("axis"))
        return removeAxes(c[0], c.integers("axis"));
    if (!sizesOf(c[0].shape()))
        throw Unsupported(u"which extents are 1 is not known"_s);
    Shape shape = c[0].shape();
    std::erase(shape, 1);
    return reshape(c[0], shape);
}

Expr dynamicSqueeze(const Call& c)
{
    const Expr rank = sizeOf(c.builder(), c[0].rank());
    const Expr axes = binary(Binary::FloorMod, cast(flatten(c[1]), DType::Int64), rank);
    const Expr goes = reduce(Combiner::Max, equal(insertAxes(iota(c.builder(), c[0].rank()), 1), axes), {1});
    const Expr kept = c.builder().addMany(TopK{0, c[0].rank() - axes.extent(0), false}, {cast(goes, DType::Int32)})[1];
    return reshape(c[0], readSizes(take(sizes(c.builder(), c[0].shape()), kept, 0)));
}

Expr dynamicExpandDims(const Call& c)
{
    const double added = c.real("num_newaxis");
    const Expr axis = binary(Binary::FloorMod, cast(c[1], DType::Int64), sizeOf(c.builder(), c[0].rank() + 1));
    const Expr position = iota(c.builder(), Dim(c[0].rank()) + c.integer("num_newaxis"));
    const Expr source =
        select(less(position, axis), position, select(less(position, axis + added), like(axis, -1), position - added));
    return reshape(c[0], readSizes(take(sizes(c.builder(), c[0].shape() + Shape{1}), source, 0)));
}

Exprs split(const Call& c)
{
    const std::int64_t axis = c.integer("axis");
    const Dim& extent = c[0].extent(axis);
    Shape ends;
    if (std::holds_alternative<AttributeValue::List>(c.attribute("indices_or_sections").value)) {
        ends = shapeOf(c.integers("indices_or_sections")) + Shape{extent};
    } else {
        const std::int64_t count = sectionCount(c);
        require(mayEqual(floorDiv(extent, count) * count, extent), "%1 sections do not divide the extent %2", count,
                extent);
        for (std::int64_t section = 1; section <= count; ++section)
            ends.push_back(floorDiv(extent, count) * section);
    }
    Exprs parts(ends.size());
    for (std::size_t part = 0; part < ends.size(); ++part) {
        const Dim begin = part ? ends[part - 1] : 0;
        parts[part] = slice(c[0], axis, {begin, ends[part] - begin});
    }
    return parts;
}

Expr tile(Expr x, Shape repeats)
{
    x = insertAxes(x, 0, std::max<std::int64_t>(std::ssize(repeats) - x.rank(), 0));
    repeats.insert(repeats.begin(), x.rank() - repeats.size(), 1);
    Shape spaced;
    Shape repeated;
    Shape merged(repeats.size());
    for (std::int64_t axis = 0; axis < x.rank(); ++axis) {
        spaced.insert(spaced.end(), {1, x.extent(axis)});
        repeated.insert(repeated.end(), {repeats[axis], x.extent(axis)});
        merged[axis] = repeats[axis] * x.extent(axis);
    }
    return reshape(broadcast(reshape(x, spaced), repeated), merged);
}

/// TVM leaves every extent of a dynamic operator open, also those that it could know.
Expr withOpenExtents(Expr x)
{
    return x.builder().add(Assume{Shape(x.rank(), Dim::unknown())}, {x});
}

/// Replaces an axis and the next by one.
Expr mergeWithNext(Expr x, std::int64_t axis)
{
    return reshape(x, partOf(x.shape(), 0, axis) + Shape{x.extent(axis) * x.extent(axis + 1)}
                          + partOf(x.shape(), axis + 2));
}

Expr repeat(const Call& c)
{
    const std::int64_t axis = c[0].axis(c.integer("axis"));
    const Expr spaced = insertAxes(c[0], axis + 1);
    Shape shape = spaced.shape();
    shape[axis + 1] = c.integer("repeats");
    return mergeWithNext(broadcast(spaced, shape), axis);
}

Expr dilate(const Call& c)
{
    const Ints strides = c.integers("strides");
    require(std::ssize(strides) == c[0].rank(), "%1 strides are given for %2", strides.size(), c[0].type());
    Expr x = c[0];
    for (std::int64_t axis = 0; axis < x.rank(); ++axis) {
        const Dim gap = Dim(strides[axis]) - 1;
        x = mergeWithNext(padAxis(insertAxes(x, axis + 1), axis + 1, 0, gap, c.real("dilation_value")), axis);
        x = slice(x, axis, {0, x.extent(axis) - gap});
    }
    return x;
}

Expr padByCall(const Call& c, const Shape& widths, Expr value)
{
    return padded(
        c[0], widths,
        c.choice<Pad::Mode>("pad_mode", {{"constant", Pad::Fill}, {"edge", Pad::Edge}, {"reflect", Pad::Reflect}}),
        value);
}

Expr depthToSpace(const Call& c, Expr x)
{
    const Dim block = c.integer("block_size");
    const Shape& in = x.shape();
    const Dim channels = floorDiv(in[1], block * block);
    const Expr blocks = c.text("mode") == u"DCR"
                            ? transpose(reshape(x, {in[0], block, block, channels, in[2], in[3]}), {0, 3, 4, 1, 5, 2})
                            : transpose(reshape(x, {in[0], channels, block, block, in[2], in[3]}), {0, 1, 4, 2, 5, 3});
    return reshape(blocks, {in[0], channels, in[2] * block, in[3] * block});
}

Expr spaceToDepth(const Call& c, Expr x)
{
    const Dim block = c.integer("block_size");
    const Shape& in = x.shape();
    const Dim height = floorDiv(in[2], block);
    const Dim width = floorDiv(in[3], block);
    x = slice(slice(x, 2, {0, height * block}), 3, {0, width * block});
    x = transpose(reshape(x, {in[0], in[1], height, block, width, block}), {0, 3, 5, 1, 2, 4});
    return reshape(x, {in[0], in[1] * block * block, height, width});
}

/// The blocks of the spatial axes, and a list that has two numbers for each.
std::pair<Shape, Shape> blocksAndPairs(const Call& c, const char* pairs)
{
    std::pair lists{shapeOf(c.integers("block_shape")), shapeOf(c.integers(pairs))};
    require(lists.second.size() == 2 * lists.first.size() && std::ssize(lists.first) < c[0].rank(),
            "block_shape and %1 do not fit %2", pairs, c[0].type());
    return lists;
}

Expr spaceToBatch(const Call& c)
{
    const auto [blocks, widths] = blocksAndPairs(c, "paddings");
    Expr x = padded(c[0], Shape(2) + widths + Shape(2 * (c[0].rank() - 1) - widths.size()), Pad::Fill,
                    like(c[0], c.real("pad_value")));
    for (std::int64_t axis = std::ssize(blocks); axis > 0; --axis) {
        const Shape parts{floorDiv(x.extent(axis), blocks[axis - 1]), blocks[axis - 1]};
        x = mergeWithNext(
            moveAxis(reshape(x, partOf(x.shape(), 0, axis) + parts + partOf(x.shape(), axis + 1)), axis + 1, 0), 0);
    }
    return x;
}

Expr batchToSpace(const Call& c)
{
    const auto [blocks, crops] = blocksAndPairs(c, "crops");
    Expr x = c[0];
    for (std::int64_t axis = 1; axis <= std::ssize(blocks); ++axis) {
        const Shape parts{blocks[axis - 1], floorDiv(x.extent(0), blocks[axis - 1])};
        x = mergeWithNext(moveAxis(reshape(x, parts + partOf(x.shape(), 1)), 0, axis + 1), axis);
        x = slice(x, axis, {crops[2 * axis - 2], x.extent(axis) - crops[2 * axis - 2] - crops[2 * axis - 1]});
    }
    return x;
}

Expr arange(const Call& c)
{
    const Program& program = c.builder().program();
    const auto isConstant = [&](std::size_t operand) {
        const Index producer = program.values[c[operand].value()].producer;
        return producer != kNone && program.operations[producer].op->as<Constant>();
    };
    const auto real = [&](std::size_t operand) { return cast(reshape(c[operand], {}), DType::Float64); };
    const Expr steps =
        clamp(unary(Unary::Ceil, (real(1) - real(0)) / real(2)), 0, std::numeric_limits<double>::infinity());
    const Dim count = isConstant(0) && isConstant(1) && isConstant(2)
                          ? truncated(constantReals(steps, "a bound").front())
                          : readSizes(cast(steps, DType::Int64)).front();
    const DType dtype = c[0].dtype();
    return cast(reshape(c[0], {}) + cast(iota(c.builder(), count), dtype) * cast(reshape(c[2], {}), dtype),
                c.dtype("dtype"));
}

Exprs meshgrid(const Call& c)
{
    Exprs grids = c.tuple(0);
    Ints axes = axesBetween(0, std::ssize(grids));
    if (c.text("indexing") == u"xy" && axes.size() > 1)
        std::swap(axes[0], axes[1]);
    Shape shape(axes.size());
    for (std::size_t grid = 0; grid < grids.size(); ++grid)
        shape[axes[grid]] = productOf(grids[grid].shape());
    for (std::size_t grid = 0; grid < grids.size(); ++grid)
        grids[grid] = broadcast(insertAxes(flatten(grids[grid]), 1, std::ssize(shape) - 1 - axes[grid]), shape);
    return grids;
}

void addCreation(LiftingColumn& column)
{
    const auto number = [](const Call& c, double value) { return scalar(c.builder(), c.dtype("dtype"), value); };
    column.add("zeros", [=](const Call& c) { return broadcast(number(c, 0), shapeOf(c.integers("shape"))); });
    column.add("ones", [=](const Call& c) { return broadcast(number(c, 1), shapeOf(c.integers("shape"))); });
    column.add("dyn.zeros", [=](const Call& c) { return broadcast(number(c, 0), readSizes(c[0])); });
    column.add("dyn.ones", [=](const Call& c) { return broadcast(number(c, 1), readSizes(c[0])); });
    column.add("zeros_like", [](const Call& c) { return broadcast(like(c[0], 0), c[0].shape()); });
    column.add("ones_like", [](const Call& c) { return broadcast(like(c[0], 1), c[0].shape()); });
    column.add("full", [](const Call& c) {
        return filled(c[0], c.dtype("dtype", c[0].dtype()), shapeOf(c.integers("shape")));
    });
    column.add("dyn.full", [](const Call& c) { return filled(c[0], c.dtype("dtype", c[0].dtype()), readSizes(c[1])); });
    column.add("full_like", [](const Call& c) { return filled(c[1], c[0].dtype(), c[0].shape()); });
    column.add("arange", arange);
    column.add("meshgrid", meshgrid);
    column.add("shape_of vm.shape_of",
               [](const Call& c) { return cast(sizes(c.builder(), c[0].shape()), c.dtype("dtype")); });
    column.add("ndarray_size",
               [](const Call& c) { return cast(sizeOf(c.builder(), productOf(c[0].shape())), c.dtype("dtype")); });
}

} // namespace

Expr padded(Expr x, const Shape& widths, Pad::Mode mode, Expr value)
{
    require(std::ssize(widths) == 2 * x.rank(), "there are %1 pairs of widths for the %2 axes of %3", widths.size() / 2,
            x.rank(), x.type());
    Pad pad{.mode = mode};
    for (std::size_t width = 0; width < widths.size(); ++width)
        (width % 2 ? pad.after : pad.before).push_back(widths[width]);
    return x.builder().add(std::move(pad), {x, cast(value, x.dtype())});
}

Expr filled(Expr value, DType dtype, Shape shape)
{
    return broadcast(cast(reshape(value, {}), dtype), std::move(shape));
}

std::int64_t sectionCount(const Call& call)
{
    const std::int64_t count = call.integer("indices_or_sections");
    require(count > 0, "there must be at least one section");
    if (count > kMostSections)
        throw Unsupported(u"it makes more than %1 sections"_s.arg(kMostSections));
    return count;
}

void addShapeLiftings(LiftingColumn& column)
{
    addCreation(column);
    column.add("reshape", [](const Call& c) {
        return reshape(c[0], decodedShape(c[0].shape(), c.integers("newshape"), c.flag("allowzero")));
    });
    column.add("contrib_reverse_reshape", [](const Call& c) {
        return reshape(c[0],
                       backwards(decodedShape(backwards(c[0].shape()), backwards(c.integers("newshape")), false)));
    });
    column.add("dyn.reshape", dynamicReshape);
    column.add("reshape_like", reshapeLike);
    column.add("nn.batch_flatten", [](const Call& c) {
        return reshape(c[0], {c[0].extent(0), productOf(partOf(c[0].shape(), 1))});
    });
    column.add("squeeze", squeeze);
    column.add("dyn.squeeze", dynamicSqueeze);
    column.add("expand_dims",
               [](const Call& c) { return insertAxes(c[0], c.integer("axis"), c.integer("num_newaxis")); });
    column.add("dyn.expand_dims", dynamicExpandDims);
    column.add("transpose", [](const Call& c) {
        const Ints axes = c.integers("axes");
        return transpose(c[0], axes.empty() ? backwards(axesBetween(0, c[0].rank())) : axes);
    });
    column.add("layout_transform",
               [](const Call& c) { return changeLayout(c[0], c.text("src_layout"), c.text("dst_layout")); });
    column.add("broadcast_to", [](const Call& c) { return broadcast(c[0], shapeOf(c.integers("shape"))); });
    column.add("dyn.broadcast_to", [](const Call& c) { return broadcast(c[0], readSizes(c[1])); });
    column.add("broadcast_to_like", [](const Call& c) { return broadcast(c[0], c[1].shape()); });
    column.add("concatenate", [](const Call& c) { return concat(c.tuple(0), c.integer("axis")); });
    column.add("stack", [](const Call& c) { return stack(c.tuple(0), c.integer("axis")); });
    column.add("split", split);
    column.add("tile", [](const Call& c) { return tile(c[0], shapeOf(c.integers("reps"))); });
    column.add("dyn.tile", [](const Call& c) { return withOpenExtents(tile(c[0], readSizes(c[1]))); });
    column.add("repeat", repeat);
    column.add("reverse", [](const Call& c) { return reverse(c[0], c.integer("axis")); });
    column.add("nn.pad", [](const Call& c) { return padByCall(c, shapeOf(c.integers("pad_width")), c[1]); });
    column.add("dyn.nn.pad", [](const Call& c) { return padByCall(c, readSizes(c[1], true), c[2]); });
    column.add("nn.mirror_pad", [](const Call& c) {
        const auto mode = c.choice<Pad::Mode>("mode", {{"SYMMETRIC", Pad::Symmetric}, {"REFLECT", Pad::Reflect}});
        return padded(c[0], shapeOf(c.integers("pad_width")), mode, like(c[0], 0));
    });
    column.add("nn.dilate", dilate);
    column.add("nn.depth_to_space",
               [](const Call& c) { return inChannelsFirst(c, c[0], 2, [&](Expr x) { return depthToSpace(c, x); }); });
    column.add("nn.space_to_depth",
               [](const Call& c) { return inChannelsFirst(c, c[0], 2, [&](Expr x) { return spaceToDepth(c, x); }); });
    column.add("nn.space_to_batch_nd", spaceToBatch);
    column.add("nn.batch_to_space_nd", batchToSpace);
}

} // namespace irscope::relay
