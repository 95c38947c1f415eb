#include "model/formats/tvm/relax/liftings.h"
#include "model/program/ops/indexing.h"

#include <algorithm>

namespace irscope::relax {
namespace {

constexpr int kDeepestIndex = 8;

/// One expression of an index map, for every element of the data.
struct MappedIndex {
    Expr positions;
    Dim largest;
};

MappedIndex mappedIndex(Expr x, const IrView& view, std::span<const Index> variables, Index expression, int depth)
{
    if (const std::optional<std::int64_t> number = view.integer(expression); number >= 0)
        return {sizeOf(x.builder(), *number), *number};
    if (const auto axis = std::ranges::find(variables, expression) - variables.begin(); axis < x.rank())
        return {positionsAlong(x, axis), x.extent(axis) - 1};
    const std::string_view type = view.typeName(expression);
    const Index second = view.child(expression, "b");
    const std::int64_t divisor = view.integer(second).value_or(0);
    if (depth < kDeepestIndex && second != kNone) {
        const MappedIndex a = mappedIndex(x, view, variables, view.child(expression, "a"), depth + 1);
        const MappedIndex b = mappedIndex(x, view, variables, second, depth + 1);
        if (type == "tir.Add")
            return {a.positions + b.positions, a.largest + b.largest};
        if (type == "tir.Mul")
            return {a.positions * b.positions, a.largest * b.largest};
        if (type == "tir.FloorDiv" && divisor > 0)
            return {a.positions / b.positions, floorDiv(a.largest, divisor)};
        // A block that is longer than its axis has no one extent: it may be padded or not.
        if (type == "tir.FloorMod" && divisor > 0 && mayReach(a.largest, divisor - 1))
            return {binary(Binary::FloorMod, a.positions, b.positions), divisor - 1};
    }
    throw Unsupported(u"its index map does more than permute, split and merge axes"_s);
}

} // namespace

Expr mapIndices(Expr x, const IrView& view, Index indexMap, double padding)
{
    const std::span<const Index> variables = view.list(indexMap, "initial_indices");
    const std::span<const Index> results = view.list(indexMap, "final_indices");
    require(std::ssize(variables) == x.rank(), "the index map takes %1 axes, and the data is %2", variables.size(),
            x.type());
    if (std::ssize(results) > Builder::kHighestRank)
        throw Unsupported(u"its result has more than %1 axes"_s.arg(Builder::kHighestRank));
    if (std::ranges::is_permutation(variables, results)) {
        Ints permutation(results.size());
        std::ranges::transform(results, permutation.begin(),
                               [&](Index result) { return std::ranges::find(variables, result) - variables.begin(); });
        return transpose(x, permutation);
    }
    Shape shape;
    Exprs coordinates;
    for (const Index result : results) {
        const MappedIndex index = mappedIndex(x, view, variables, result, 0);
        shape.push_back(index.largest + 1);
        coordinates.push_back(broadcast(index.positions, x.shape()));
    }
    return x.builder().add(ScatterNd(), {broadcast(like(x, padding), shape), stack(coordinates, -1), x});
}

} // namespace irscope::relax
