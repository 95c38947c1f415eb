#include "model/passes/layouts.h"

#include "model/passes/editing.h"
#include "model/program/ops/elementwise.h"
#include "model/program/ops/indexing.h"
#include "model/program/ops/linear.h"
#include "model/program/ops/movement.h"
#include "model/program/ops/normalization.h"
#include "model/program/ops/pooling.h"
#include "model/program/ops/reduction.h"
#include "model/program/ops/sampling.h"

#include <algorithm>

namespace irscope::passes {

using namespace program;

Ints channelsLast(std::int64_t rank)
{
    Ints order = axesBetween(0, rank);
    std::rotate(order.begin() + 1, order.begin() + 2, order.end());
    return order;
}

Ints inverseOf(const Ints& permutation)
{
    Ints inverse(permutation.size());
    for (std::size_t axis = 0; axis < permutation.size(); ++axis)
        inverse[permutation[axis]] = static_cast<std::int64_t>(axis);
    return inverse;
}

std::optional<Ints> permutationOf(const Program& program, const Operation& operation)
{
    if (const auto* transpose = operation.op->as<Transpose>())
        return normalizedPermutation(transpose->permutation);
    if (!operation.op->as<Assume>())
        return std::nullopt;
    const Type& type = program.values[operation.operands[0]].type;
    return type == program.values[operation.results[0]].type ? std::optional(axesBetween(0, type.rank()))
                                                             : std::nullopt;
}

bool joinsOperands(const Operator& op)
{
    return isOneOf<Binary, Unary, Cast, Compare, Select, Bitcast, Rescale, Concat>(op);
}

bool takesAnyLayout(const Operator& op)
{
    return joinsOperands(op)
           || isOneOf<BatchNorm, Pad, Slice, Softmax, Normalize, Scan, Reduce, ArgReduce, Take, Assume>(op);
}

std::vector<Ints> channelsLastOrders(const Program& program, Progress& progress)
{
    constexpr std::int64_t kImageRank = 4;
    std::vector<Ints> orders(program.values.size());
    for (const Index index : program.entry().operations) {
        progress.poll();
        const Operation& operation = program.operations[index];
        if (operation.results.size() != 1 || program.values[operation.results[0]].type.rank() != kImageRank)
            continue;
        Ints& order = orders[operation.results[0]];
        const auto leader =
            std::ranges::find_if(operation.operands, [&](Index value) { return !orders[value].empty(); });
        const bool follows = leader != operation.operands.end();
        const auto* reduce = operation.op->as<Reduce>();
        const bool poolsGlobally = reduce && reduce->keepsAxes && reduce->axes == Ints{2, 3} && !follows;
        if (poolsGlobally || isOneOf<Conv, Pool, AdaptivePool>(*operation.op))
            order = channelsLast(kImageRank);
        else if (const std::optional<Ints> permutation = permutationOf(program, operation); permutation && follows)
            order = permuted(inverseOf(*permutation), orders[*leader]);
        else if (follows && (takesAnyLayout(*operation.op) || operation.op->as<Resize>()))
            order = orders[*leader];
    }
    return orders;
}

} // namespace irscope::passes
