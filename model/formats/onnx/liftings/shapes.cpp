#include "model/formats/onnx/liftings/liftings.h"
#include "model/program/ops/creation.h"

namespace irscope::onnx_liftings {
namespace {

Expr requiredList(const OnnxCall& c, std::string_view attribute, std::size_t position)
{
    const std::optional<Expr> list = listOperand(c, attribute, position);
    return list ? *list : c[position];
}

Expr constant(const OnnxCall& c)
{
    Builder& builder = c.builder();
    if (c.has("value_float"))
        return scalar(builder, DType::Float32, c.real("value_float"));
    if (c.has("value_floats"))
        return reals(builder, DType::Float32, c.reals("value_floats"));
    if (c.has("value_int"))
        return sizeOf(builder, c.integer("value_int"));
    if (c.has("value_ints"))
        return sizes(builder, shapeOf(c.integers("value_ints")));
    return constantFrom(builder, c.attribute(c.has("sparse_value") ? "sparse_value" : "value"));
}

Expr shapeOfOperand(const OnnxCall& c)
{
    const std::int64_t rank = c[0].rank();
    const auto position = [&](const char* name, std::int64_t absent) {
        const std::int64_t given = c.integerOr(name, absent);
        return std::clamp<std::int64_t>(given < 0 ? given + rank : given, 0, rank);
    };
    const std::int64_t first = position("start", 0);
    return sizes(c.builder(), partOf(c[0].shape(), first, std::max(first, position("end", rank))));
}

/// Resolves 0 and -1 while it runs.
Expr reshapeByTensor(Expr x, Expr target, bool copiesZeros)
{
    Builder& builder = x.builder();
    if (copiesZeros) {
        Shape own = x.shape();
        own.resize(lengthOf(target));
        target = select(equal(target, like(target, 0)), sizes(builder, own), target);
    }
    const Expr isOpen = equal(target, like(target, -1));
    const Expr others = reduce(Combiner::Product, select(isOpen, like(target, 1), target), {0});
    return select(isOpen, sizeOf(builder, productOf(x.shape())) / others, target);
}

Expr reshapeOperand(const OnnxCall& c)
{
    const Expr x = c[0];
    const Expr target = requiredList(c, "shape", 1);
    const bool copiesZeros = !c.flag("allowzero");
    require(lengthOf(target) <= Builder::kHighestRank, "the shape has %1 axes", lengthOf(target));
    Shape shape = c.knownElements(target).value_or(Shape(lengthOf(target), Dim::unknown()));
    if (std::ranges::any_of(shape, &Dim::isUnknown)) {
        const Shape read = readSizes(reshapeByTensor(x, target, copiesZeros));
        for (std::size_t axis = 0; axis < shape.size(); ++axis)
            shape[axis] = shape[axis].number() > 0 ? shape[axis] : read[axis];
        return reshape(x, shape);
    }
    for (std::int64_t axis = 0; axis < std::ssize(shape) && copiesZeros; ++axis)
        shape[axis] = shape[axis] == 0 ? x.extent(axis) : shape[axis];
    if (const auto open = std::ranges::find(shape, Dim(-1)); open != shape.end()) {
        *open = 1;
        require(productOf(shape) != 0, "the extent for -1 is not determined, since another is 0");
        *open = floorDiv(productOf(x.shape()), productOf(shape));
        if (open->isUnknown())
            *open = readSizes(reshapeByTensor(x, target, copiesZeros))[open - shape.begin()];
    }
    return reshape(x, shape);
}

Expr flattenOperand(const OnnxCall& c)
{
    const Shape& shape = c[0].shape();
    const std::int64_t axis = c.integer("axis") == c[0].rank() ? c[0].rank() : c[0].axis(c.integer("axis"));
    return reshape(c[0], {productOf(partOf(shape, 0, axis)), productOf(partOf(shape, axis))});
}

Expr squeeze(const OnnxCall& c)
{
    if (const std::optional<Expr> axes = listOperand(c, "axes", 1); axes && lengthOf(*axes) > 0)
        return squeezed(c, c[0], *axes);
    Shape shape = c[0].shape();
    if (!sizesOf(shape))
        throw Unsupported(u"its rank depends on which extents of %1 are 1"_s.arg(c[0].type().text()));
    std::erase(shape, Dim(1));
    return reshape(c[0], shape);
}

Expr unsqueeze(const OnnxCall& c)
{
    const Expr axes = requiredList(c, "axes", 1);
    const std::int64_t rank = c[0].rank() + lengthOf(axes);
    require(rank <= Builder::kHighestRank, "the result would have %1 axes", rank);
    if (const std::optional<Ints> known = constantIntegers(c, axes)) {
        Shape shape = c[0].shape();
        for (const std::int64_t axis : checkedAxes(*known, rank))
            shape.insert(shape.begin() + axis, 1);
        return reshape(c[0], shape);
    }
    const Expr isOld = equal(axisMask(axes, rank), like(axes, 0));
    const Expr oldAxes = c.builder().add(Scan{Combiner::Sum, 0, true}, {cast(isOld, DType::Int64)});
    const Expr extents = take(sizes(c.builder(), c[0].shape() + Shape{1}), oldAxes, 0);
    return reshape(c[0], readSizes(select(isOld, extents, like(extents, 1))));
}

Expr transposeOperand(const OnnxCall& c)
{
    Ints reversed = axesBetween(0, c[0].rank());
    std::ranges::reverse(reversed);
    return transpose(c[0], c.has("perm") ? c.integers("perm") : reversed);
}

Expr expand(const OnnxCall& c)
{
    const Shape wanted = sizesIn(c, asList(c[1]));
    const Shape shape = broadcastShape(c[0].shape(), wanted);
    if (std::ranges::none_of(shape, &Dim::isUnknown))
        return broadcast(c[0], shape);
    // Either of two symbolic extents may be the 1, which a selection works out while it runs.
    return select(filled(c.builder(), DType::Bool, wanted, 1), c[0], c[0]);
}

Expr tile(const OnnxCall& c)
{
    if (c.version() < 6)
        throw Unsupported(u"irscope does not run Tile before opset 6"_s);
    const Shape repeats = sizesIn(c, asList(c[1]));
    require(std::ssize(repeats) == c[0].rank(), "%1 repeats are given for %2", repeats.size(), c[0].type());
    Shape spaced;
    Shape repeated;
    Shape merged;
    for (std::int64_t axis = 0; axis < c[0].rank(); ++axis) {
        const Dim& extent = c[0].extent(axis);
        spaced.insert(spaced.end(), {1, extent});
        repeated.insert(repeated.end(), {repeats[axis], extent});
        merged.push_back(repeats[axis] * extent);
    }
    return reshape(broadcast(reshape(c[0], spaced), repeated), merged);
}

Exprs split(const OnnxCall& c)
{
    const std::int64_t axis = c[0].axis(c.integerOr("axis", 0));
    const Dim& extent = c[0].extent(axis);
    const auto count = static_cast<std::int64_t>(c.resultCount());
    require(count > 0 && c.integerOr("num_outputs", count) == count, "num_outputs is not its number of outputs");
    Shape lengths;
    if (const std::optional<Expr> given = listOperand(c, "split", 1); given && lengthOf(*given) > 0) {
        lengths = sizesIn(c, *given);
    } else {
        lengths.assign(count, c.has("num_outputs") ? ceilDiv(extent, count) : floorDiv(extent, count));
        if (c.has("num_outputs"))
            lengths.back() = extent - lengths.back() * (count - 1);
    }
    const Dim total = std::accumulate(lengths.begin(), lengths.end(), Dim());
    require(std::ssize(lengths) == count && mayEqual(total, extent), "%1 elements cannot be split into %2 parts of %3",
            extent, count, lengths);
    Shape shape = c[0].shape();
    shape[axis] = total;
    const Expr x = total == extent ? c[0] : c.builder().add(Assume{shape}, {c[0]});
    Exprs parts;
    Dim begin;
    for (const Dim& length : lengths) {
        parts.push_back(slice(x, axis, {begin, length}));
        begin = begin + length;
    }
    return parts;
}

/// For bounds whose signs only a run will tell.
std::vector<Slice::Axis> slicesByTensors(const OnnxCall& c, Expr extents, Expr starts, Expr ends, Expr steps)
{
    const Expr zero = like(steps, 0);
    steps = refusedWhere(equal(steps, zero), steps, "a step is 0");
    const Expr isBackwards = cast(less(steps, zero), DType::Int64);
    const auto inside = [&](Expr position, Expr lowest) {
        position = select(less(position, zero), position + extents, position);
        return binary(Binary::Min, binary(Binary::Max, position, lowest), extents - isBackwards);
    };
    const Expr first = inside(starts, zero);
    const Expr counts = unary(Unary::Relu, -binary(Binary::FloorDivide, first - inside(ends, -isBackwards), steps));
    const Shape begins = sizesIn(c, first, true);
    const Shape lengths = sizesIn(c, counts);
    const Shape strides = sizesIn(c, steps, true);
    std::vector<Slice::Axis> parts(begins.size());
    for (std::size_t part = 0; part < parts.size(); ++part)
        parts[part] = {begins[part], lengths[part], strides[part]};
    return parts;
}

Expr sliceOperand(const OnnxCall& c)
{
    Builder& builder = c.builder();
    const Expr x = c[0];
    const Expr starts = requiredList(c, "starts", 1);
    const Expr ends = requiredList(c, "ends", 2);
    const std::int64_t count = lengthOf(starts);
    require(count <= x.rank(), "%1 axes are given for %2", count, x.type());
    const std::optional<Expr> givenAxes = listOperand(c, "axes", 3);
    const Expr steps = c.hasOperand(4) ? asList(c[4]) : sizes(builder, Shape(count, 1));
    require(lengthOf(ends) == count && lengthOf(steps) == count && lengthOf(givenAxes.value_or(starts)) == count,
            "the starts, ends, axes and steps differ in length");
    const std::optional<Ints> axes = givenAxes ? constantIntegers(c, *givenAxes) : axesBetween(0, count);
    if (!axes) {
        const Expr extents = sizes(builder, x.shape());
        const auto onAllAxes = [&](Expr values, const Dim& absent) {
            return placedAt(givenAxes.value(), values, sizes(builder, Shape(x.rank(), absent)));
        };
        return builder.add(Slice{slicesByTensors(c, extents, onAllAxes(starts, 0),
                                                 onAllAxes(ends, DType(DType::Int64).maximum()), onAllAxes(steps, 1))},
                           {x});
    }
    checkedAxes(*axes, x.rank());
    Shape extents;
    for (const std::int64_t axis : *axes)
        extents.push_back(x.extent(axis));
    const Shape begins = c.knownElements(starts).value();
    const Shape limits = c.knownElements(ends).value();
    const std::optional<Ints> strides = constantIntegers(c, steps);
    const auto hasKnownSign = [](const Dim& bound) {
        return bound.isStatic() || (!bound.isUnknown() && bound.isNeverNegative());
    };
    std::vector<Slice::Axis> parts;
    for (std::int64_t part = 0; part < count && strides; ++part) {
        // Unlike Python, ONNX goes backwards from the first element if it is told to start before that.
        const bool mayStartBefore = (*strides)[part] < 0 && begins[part].number().value_or(0) < -1
                                    && (begins[part] + extents[part]).number().value_or(-1) < 0;
        if (hasKnownSign(begins[part]) && hasKnownSign(limits[part]) && !mayStartBefore)
            parts.push_back(pythonSlice(extents[part], begins[part], limits[part], (*strides)[part]));
    }
    if (std::ssize(parts) < count)
        parts = slicesByTensors(c, sizes(builder, extents), starts, ends, steps);
    Slice whole = wholeOf(x);
    for (std::int64_t part = 0; part < count; ++part)
        whole.axes[x.axis((*axes)[part])] = parts[part];
    return builder.add(std::move(whole), {x});
}

Expr pad(const OnnxCall& c)
{
    Expr x = c[0];
    const std::int64_t rank = x.rank();
    Expr pads = requiredList(c, c.version() == 1 ? "paddings" : "pads", 1);
    if (c.hasOperand(3)) {
        const Expr axes = asList(c[3]);
        const Expr ofStarts = select(less(axes, like(axes, 0)), axes + static_cast<double>(rank), axes);
        pads = placedAt(concat({ofStarts, ofStarts + static_cast<double>(rank)}, 0), pads,
                        sizes(c.builder(), Shape(2 * rank)));
    }
    const Shape widths = sizesIn(c, pads, true);
    require(std::ssize(widths) == 2 * rank, "%1 widths are given for %2", widths.size(), x.type());
    const Expr value = c.hasOperand(2) ? c[2] : like(x, c.has("value") ? c.real("value") : 0);
    if (c.text("mode") != u"wrap" || c.version() < 19) {
        const auto mode =
            c.choice<Pad::Mode>("mode", {{"constant", Pad::Fill}, {"edge", Pad::Edge}, {"reflect", Pad::Reflect}});
        return c.builder().add(Pad{partOf(widths, 0, rank), partOf(widths, rank), mode}, {x, value});
    }
    for (std::int64_t axis = 0; axis < rank; ++axis) {
        const Expr positions =
            iota(c.builder(), x.extent(axis) + widths[axis] + widths[rank + axis]) - sizeOf(c.builder(), widths[axis]);
        x = take(x, binary(Binary::FloorMod, positions, sizeOf(c.builder(), x.extent(axis))), axis);
    }
    return x;
}

Dim rangeLength(const OnnxCall& c, Expr start, Expr limit, Expr delta)
{
    if (start.dtype().isFloat()) {
        const Expr steps = cast(limit - start, DType::Float64) / cast(delta, DType::Float64);
        return sizeIn(c, unary(Unary::Relu, unary(Unary::Ceil, steps)));
    }
    const Expr distance = asList(limit) - asList(start);
    const std::int64_t step = c.knownElements(delta).value().front().number().value_or(0);
    const Dim length = step > 0 ? maxOf(ceilDiv(c.knownElements(distance).value().front(), step), 0) : Dim::unknown();
    return length.isUnknown() ? sizeIn(c, unary(Unary::Relu, -binary(Binary::FloorDivide, -distance, asList(delta))))
                              : length;
}

Expr range(const OnnxCall& c)
{
    const Expr start = reshape(c[0], {});
    const Expr delta = reshape(c[2], {});
    require(start.dtype() == delta.dtype(), "the start is %1, and the step %2", start.dtype(), delta.dtype());
    return start + cast(iota(c.builder(), rangeLength(c, start, reshape(c[1], {}), delta)), start.dtype()) * delta;
}

/// For each element of the last two axes, its column less its row.
Expr diagonalNumbers(Expr x)
{
    return positionsAlong(x, -1) - positionsAlong(x, -2);
}

Expr triangle(const OnnxCall& c)
{
    const Expr diagonals = diagonalNumbers(c[0]);
    const Expr limit = c.hasOperand(1) ? reshape(c[1], {}) : like(diagonals, 0);
    return select(c.flag("upper") ? lessEqual(limit, diagonals) : lessEqual(diagonals, limit), c[0], like(c[0], 0));
}

Expr depthToSpace(const OnnxCall& c)
{
    const std::int64_t block = c.integer("blocksize");
    require(c[0].rank() == 4 && block > 0, "it takes images, and a positive block size");
    const Shape& in = c[0].shape();
    const Dim depth = floorDiv(in[1], Dim(block) * block);
    const bool isDepthFirst = !c.has("mode") || c.choice<bool>("mode", {{"DCR", true}, {"CRD", false}});
    const Expr blocks = isDepthFirst
                            ? transpose(reshape(c[0], {in[0], block, block, depth, in[2], in[3]}), {0, 3, 4, 1, 5, 2})
                            : transpose(reshape(c[0], {in[0], depth, block, block, in[2], in[3]}), {0, 1, 4, 2, 5, 3});
    return reshape(blocks, {in[0], depth, in[2] * block, in[3] * block});
}

Expr spaceToDepth(const OnnxCall& c)
{
    const std::int64_t block = c.integer("blocksize");
    require(c[0].rank() == 4 && block > 0, "it takes images, and a positive block size");
    const Shape& in = c[0].shape();
    const Dim height = floorDiv(in[2], block);
    const Dim width = floorDiv(in[3], block);
    const Expr blocks = transpose(reshape(c[0], {in[0], in[1], height, block, width, block}), {0, 3, 5, 1, 2, 4});
    return reshape(blocks, {in[0], in[1] * block * block, height, width});
}

} // namespace

void addShapes(Column& column)
{
    column.add("Constant", constant);
    column.add("ConstantOfShape", [](const OnnxCall& c) {
        const Expr value =
            c.has("value") ? constantFrom(c.builder(), c.attribute("value")) : scalar(c.builder(), DType::Float32, 0);
        return broadcast(reshape(value, {}), sizesIn(c, asList(c[0])));
    });
    column.add("Range", range);
    column.add("EyeLike", [](const OnnxCall& c) {
        require(c[0].rank() == 2, "%1 is no matrix", c[0].type());
        const Expr ones = equal(diagonalNumbers(c[0]), sizeOf(c.builder(), c.integer("k")));
        return cast(ones, c.has("dtype") ? dtypeIn(c, "dtype") : c[0].dtype());
    });
    column.add("Trilu", triangle);
    column.add("Identity", [](const OnnxCall& c) { return c[0]; });
    column.add("Shape", shapeOfOperand);
    column.add("Size", [](const OnnxCall& c) { return sizeOf(c.builder(), productOf(c[0].shape())); });
    column.add("Reshape", reshapeOperand);
    column.add("Flatten", flattenOperand);
    column.add("Squeeze", squeeze);
    column.add("Unsqueeze", unsqueeze);
    column.add("Transpose", transposeOperand);
    column.add("Expand", expand);
    column.add("Tile", tile);
    column.add("Concat", [](const OnnxCall& c) { return concat(c.operandsFrom(0), c.integerOr("axis", 1)); });
    column.add("Split", split);
    column.add("Slice", sliceOperand);
    column.add("Pad", pad);
    column.add("DepthToSpace", depthToSpace);
    column.add("SpaceToDepth", spaceToDepth);
}

} // namespace irscope::onnx_liftings
