#include "model/formats/tosa/liftings/liftings.h"
#include "model/program/ops/creation.h"
#include "model/program/ops/indexing.h"

#include <algorithm>

namespace irscope::tosa {
namespace {

/// One for each axis of the input, or two. MLIR's -1, for a number that it does not know, cannot be computed with.
Shape perAxis(const TosaCall& c, const char* field, std::int64_t items = 1, std::int64_t least = 0)
{
    Shape extents = c.extents(field);
    require(std::ssize(extents) == items * c[0].rank(), "%1 does not suit the input %2", field, c[0].type());
    for (const Dim& extent : extents) {
        if (!mayReach(extent, least))
            throw Unsupported(u"its %1 holds %2"_s.arg(qt(field), extent.text()));
    }
    return extents;
}

Expr reshaped(const TosaCall& c)
{
    Shape shape = c.extents("new_shape");
    if (const auto open = std::ranges::find(shape, Dim(-1)); open != shape.end()) {
        *open = 1;
        *open = floorDiv(productOf(c[0].shape()), productOf(shape));
    }
    return reshape(c[0], shape);
}

Expr padded(const TosaCall& c)
{
    const Shape padding = perAxis(c, "padding", 2);
    Pad pad;
    for (std::size_t axis = 0; axis < padding.size() / 2; ++axis) {
        pad.before.push_back(padding[2 * axis]);
        pad.after.push_back(padding[2 * axis + 1]);
    }
    const DType dtype = c[0].dtype();
    const char* stored = dtype.isFloat() ? "pad_const_fp" : "pad_const_int";
    return c.builder().add(
        pad, {c[0], c.has(stored) ? like(c[0], nearestIn(dtype, c.real(stored))) : reshape(c.tensor("pad_const"), {})});
}

/// A size of -1 reaches to the end.
Expr sliced(const TosaCall& c)
{
    const Shape start = perAxis(c, "start");
    const Shape size = perAxis(c, "size", 1, -1);
    Slice part = wholeOf(c[0]);
    for (std::size_t axis = 0; axis < start.size(); ++axis)
        part.axes[axis] = {start[axis], size[axis] == -1 ? c[0].shape()[axis] - start[axis] : size[axis]};
    return c.builder().add(part, {c[0]});
}

Expr tiled(const TosaCall& c)
{
    const Shape multiples = perAxis(c, "multiples");
    Shape single;
    Shape repeated;
    Shape merged;
    for (std::size_t axis = 0; axis < multiples.size(); ++axis) {
        const Dim& extent = c[0].shape()[axis];
        single = single + Shape{1, extent};
        repeated = repeated + Shape{multiples[axis], extent};
        merged.push_back(multiples[axis] * extent);
    }
    return reshape(broadcast(reshape(c[0], single), repeated), merged);
}

/// MLIR 19 has the permutation as a constant operand.
Expr transposed(const TosaCall& c)
{
    if (c.has("perms"))
        return transpose(c[0], c.integers("perms"));
    const std::vector<double> axes = constantReals(c[1], "the permutation");
    return transpose(c[0], Ints(axes.begin(), axes.end()));
}

Expr constant(const TosaCall& c)
{
    if (isBlockScaled(c.resultDType()))
        throw Unsupported(u"irscope does not know how constants of %1 are packed"_s.arg(tosaName(c.resultDType())));
    return c.builder().add(Constant{c.op().value});
}

} // namespace

void addMovementLiftings(Liftings& liftings)
{
    liftings.add("CONST CONST_SHAPE", constant);
    liftings.add("IDENTITY VARIABLE_READ VARIABLE_WRITE", [](const TosaCall& c) { return c.term(0); });
    liftings.add("RESHAPE", reshaped);
    liftings.add("PAD", padded);
    liftings.add("SLICE", sliced);
    liftings.add("TILE", tiled);
    liftings.add("TRANSPOSE", transposed);
    liftings.add("REVERSE",
                 [](const TosaCall& c) { return c[0].rank() == 0 ? c[0] : reverse(c[0], c.integer("axis")); });
    liftings.add("CONCAT CONCAT_SHAPE", [](const TosaCall& c) {
        Exprs parts(c.size());
        for (std::size_t part = 0; part < parts.size(); ++part)
            parts[part] = c[part];
        return concat(parts, c.op().integer("axis"));
    });
    liftings.add("GATHER", [](const TosaCall& c) {
        return c.builder().add(GatherNd{1}, {c[0], insertAxes(c[1], -1)});
    });
    liftings.add("SCATTER", [](const TosaCall& c) {
        return c.builder().add(ScatterElements{1}, {c[0], broadcast(insertAxes(c[1], -1), c[2].shape()), c[2]});
    });
    liftings.add("DIM", [](const TosaCall& c) { return sizes(c.builder(), {c[0].extent(c.integer("axis"))}); });
    liftings.add("SLICE_SHAPE", [](const TosaCall& c) {
        const auto count = static_cast<std::int64_t>(constantReals(c[2], "its size").at(0));
        return take(c[0], iota(c.builder(), count) + wide(c[1]), 0);
    });
}

} // namespace irscope::tosa
