#include "model/passes/editing.h"
#include "model/passes/layouts.h"
#include "model/passes/passes.h"
#include "model/program/ops/elementwise.h"
#include "model/program/ops/indexing.h"
#include "model/program/ops/linear.h"
#include "model/program/ops/movement.h"
#include "model/program/ops/normalization.h"
#include "model/program/ops/pooling.h"
#include "model/program/ops/reduction.h"
#include "model/program/ops/sampling.h"

#include <map>

namespace irscope::passes {
namespace {

using namespace program;

/// An operator for the operand of a transposition, and the transposition that its result then needs.
struct Sunk {
    std::shared_ptr<const Operator> op;
    Ints permutation;
};

Sunk beforeTransposition(const std::shared_ptr<const Operator>& op, const Ints& permutation)
{
    const auto moved = [&](std::int64_t axis) { return permutation[checkedAxis(axis, std::ssize(permutation))]; };
    const auto allMoved = [&](Ints axes) {
        std::ranges::transform(axes, axes.begin(), moved);
        std::ranges::sort(axes);
        return axes;
    };
    const auto without = [&](const Ints& axes) {
        Ints rest;
        for (const std::int64_t axis : permutation) {
            if (!std::ranges::binary_search(axes, axis))
                rest.push_back(axis - (std::ranges::lower_bound(axes, axis) - axes.begin()));
        }
        return rest;
    };
    const Ints inverse = inverseOf(permutation);
    if (const auto* concat = op->as<Concat>())
        return {operatorOf(Concat{moved(concat->axis)}), permutation};
    if (const auto* norm = op->as<BatchNorm>())
        return {operatorOf(BatchNorm{moved(norm->axis), norm->epsilon}), permutation};
    if (const auto* pad = op->as<Pad>())
        return {operatorOf(Pad{permuted(pad->before, inverse), permuted(pad->after, inverse), pad->mode}), permutation};
    if (const auto* slice = op->as<Slice>())
        return {operatorOf(Slice{permuted(slice->axes, inverse)}), permutation};
    if (const auto* assume = op->as<Assume>())
        return {operatorOf(Assume{permuted(assume->shape, inverse)}), permutation};
    if (const auto* softmax = op->as<Softmax>())
        return {operatorOf(Softmax{moved(softmax->axis), softmax->isLog}), permutation};
    if (const auto* normalize = op->as<Normalize>())
        return {operatorOf(Normalize{allMoved(normalize->axes), normalize->epsilon}), permutation};
    if (const auto* scan = op->as<Scan>())
        return {operatorOf(Scan{scan->combiner, moved(scan->axis), scan->isExclusive}), permutation};
    if (const auto* take = op->as<Take>())
        return {operatorOf(Take{moved(take->axis)}), permutation};
    if (const auto* search = op->as<ArgReduce>())
        return {operatorOf(ArgReduce{moved(search->axis), search->isMax, search->prefersLast}),
                without({moved(search->axis)})};
    if (const auto* reduce = op->as<Reduce>()) {
        const Ints axes = allMoved(reduce->axes);
        return {operatorOf(Reduce{reduce->combiner, axes, reduce->keepsAxes, reduce->isMean}),
                reduce->keepsAxes ? permutation : without(axes)};
    }
    return {op, permutation};
}

/// An operation that follows a transposition is copied before it, and itself becomes the transposition of that copy.
/// So the program is sound at each step, and the transpositions that are passed by are left as dead code.
class TransposeSinker {
public:
    TransposeSinker(Program& program, Progress& progress)
        : m_program(program)
        , m_progress(progress)
        , m_facts(program.values.size())
    {
    }

    void run()
    {
        const std::vector<Index> order = m_program.operationsIn(m_program.entry());
        for (auto index = order.rbegin(); index != order.rend(); ++index) {
            const Operation& operation = m_program.operations[*index];
            if (operation.op->as<Transpose>()
                || (operation.results.size() == 1 && m_facts[operation.results[0]].leadsToTranspose
                    && takesAnyLayout(*operation.op))) {
                for (const Index operand : operation.operands)
                    m_facts[operand].leadsToTranspose = true;
            }
        }
        for (const Index index : regionsOfEntry(m_program)) {
            Region& region = m_program.regions[index];
            m_transposed.clear();
            for (const Index operation : region.operations) {
                m_progress.poll();
                visit(operation);
            }
            region.operations = std::exchange(m_placed, {});
            replaceIn(region.results);
        }
    }

private:
    struct Facts {
        Index replacement = kNone;
        bool isConstant = false;
        bool isChannelsFirst = false; ///< a layer's result, or what was computed from one in its layout
        bool leadsToTranspose = false;
    };

    const Type& typeOf(Index value) const { return m_program.values[value].type; }

    void replaceIn(std::vector<Index>& values) const
    {
        for (Index& value : values)
            value = m_facts[value].replacement == kNone ? value : m_facts[value].replacement;
    }

    Index place(std::shared_ptr<const Operator> op, std::vector<Index> operands, Type type, Facts facts)
    {
        m_placed.push_back(static_cast<Index>(m_program.operations.size()));
        m_facts.push_back(facts);
        return appendOperation(m_program, std::move(op), std::move(operands), std::move(type), m_record);
    }

    /// Looks through a transposition that makes the value.
    std::pair<Index, Ints> joined(Index value, const Ints& permutation) const
    {
        const auto* earlier = producerAs<Transpose>(m_program, value);
        if (!earlier)
            return {value, permutation};
        return {operandOf(m_program, value), permuted(earlier->permutation, permutation)};
    }

    /// Looks through what only changes the value's shape.
    Index withSameElements(Index value) const
    {
        const auto* transpose = producerAs<Transpose>(m_program, value);
        if (transpose && movesOnlyUnitAxes(typeOf(operandOf(m_program, value)).shape, transpose->permutation))
            value = operandOf(m_program, value);
        return producerAs<Reshape>(m_program, value) ? operandOf(m_program, value) : value;
    }

    Index reshaped(Index value, const Shape& shape)
    {
        value = withSameElements(value);
        if (typeOf(value).shape == shape)
            return value;
        return place(operatorOf(Reshape{shape}), {value}, {typeOf(value).dtype, shape},
                     {.isConstant = m_facts[value].isConstant});
    }

    Shape shapeInRank(Index value, std::size_t rank) const
    {
        return Shape(rank - typeOf(value).shape.size(), 1) + typeOf(value).shape;
    }

    /// Whether transposed() adds no transposition that would have to be run.
    bool transposesFreely(Index value, const Ints& permutation) const
    {
        if (m_facts[value].isConstant || movesOnlyUnitAxes(shapeInRank(value, permutation.size()), permutation))
            return true;
        if (typeOf(value).shape.size() != permutation.size())
            return false;
        const std::pair<Index, Ints> key = joined(value, permutation);
        return std::ranges::is_sorted(key.second) || m_transposed.contains(key);
    }

    /// A value of a lower rank counts as broadcast.
    Index transposed(Index value, const Ints& permutation)
    {
        const Shape shape = shapeInRank(value, permutation.size());
        if (typeOf(value).shape.size() < shape.size() && productOf(shape) == 1)
            return value;
        if (typeOf(value).shape.size() == shape.size() && std::ranges::is_sorted(joined(value, permutation).second))
            return joined(value, permutation).first;
        if (movesOnlyUnitAxes(shape, permutation))
            return reshaped(value, permuted(shape, permutation));
        const std::pair<Index, Ints> key =
            joined(typeOf(value).shape.size() == shape.size() ? value : reshaped(value, shape), permutation);
        if (!m_transposed.contains(key)) {
            m_transposed[key] =
                place(operatorOf(Transpose{key.second}), {key.first},
                      {typeOf(value).dtype, permuted(shape, permutation)}, {.isConstant = m_facts[value].isConstant});
        }
        return m_transposed[key];
    }

    /// The permutation of an operand that is a layer's transposed result. Null if there is none.
    const Ints* pendingIn(std::span<const Index> operands, std::int64_t rank) const
    {
        for (const Index operand : operands) {
            const auto* transpose = producerAs<Transpose>(m_program, operand);
            if (transpose && typeOf(operand).rank() == rank && m_facts[operandOf(m_program, operand)].isChannelsFirst)
                return &transpose->permutation;
        }
        return nullptr;
    }

    void sink(Operation& operation)
    {
        const Index result = operation.results[0];
        // Looking indices up in a table is element-wise.
        const bool isLookup = operation.op->as<Take>() && typeOf(operation.operands[0]).rank() == 1;
        const bool joins = joinsOperands(*operation.op);
        const std::span<const Index> data =
            std::span(operation.operands).subspan(isLookup, joins ? operation.operands.size() : 1);
        const Ints* pending = pendingIn(data, typeOf(joins ? result : data[0]).rank());
        if (!pending || !takesAnyLayout(*operation.op)
            || (operation.op->as<Take>() && !isLookup && typeOf(operation.operands[1]).rank() != 1))
            return;
        const Ints inverse = inverseOf(*pending);
        if (!m_facts[result].leadsToTranspose
            && !std::ranges::all_of(data, [&](Index value) { return transposesFreely(value, inverse); }))
            return;
        Sunk sunk = isLookup ? Sunk{operation.op, *pending} : beforeTransposition(operation.op, *pending);
        std::vector<Index> operands = operation.operands;
        for (Index& operand : std::span(operands).subspan(isLookup, data.size()))
            operand = transposed(operand, inverse);
        const Type type{typeOf(result).dtype, permuted(typeOf(result).shape, inverseOf(sunk.permutation))};
        operation.operands = {place(std::move(sunk.op), std::move(operands), type, {.isChannelsFirst = true})};
        operation.op = operatorOf(Transpose{std::move(sunk.permutation)});
    }

    /// Gives the value that takes the place of the operation's result, or kNone.
    Index join(Operation& operation)
    {
        const Index result = operation.results[0];
        if (const auto* transpose = operation.op->as<Transpose>()) {
            const std::pair<Index, Ints> key =
                joined(operation.operands[0], normalizedPermutation(transpose->permutation));
            if (std::ranges::is_sorted(key.second))
                return key.first;
            if (const auto [known, isNew] = m_transposed.emplace(key, result); !isNew)
                return known->second;
            operation.operands = {key.first};
            operation.op = operatorOf(Transpose{key.second});
        } else if (operation.op->as<Reshape>()) {
            operation.operands = {withSameElements(operation.operands[0])};
            if (typeOf(operation.operands[0]) == typeOf(result))
                return operation.operands[0];
        }
        return kNone;
    }

    void visit(Index index)
    {
        Operation& operation = m_program.operations[index];
        replaceIn(operation.operands);
        m_record = operation.record;
        if (operation.results.size() == 1 && operation.regions.empty()) {
            const Index result = operation.results[0];
            m_facts[result].isConstant =
                std::ranges::all_of(operation.operands, [&](Index value) { return m_facts[value].isConstant; });
            m_facts[result].isChannelsFirst =
                isOneOf<Conv, ConvTranspose, Pool, AdaptivePool, Resize, GridSample, RoiAlign>(*operation.op);
            if (!operation.operands.empty())
                sink(operation);
            const Index replacement = join(operation);
            m_facts[result].replacement = replacement;
            if (replacement != kNone)
                return;
        }
        m_placed.push_back(index);
    }

    Program& m_program;
    Progress& m_progress;
    std::vector<Facts> m_facts; ///< by value
    std::vector<Index> m_placed;
    std::map<std::pair<Index, Ints>, Index> m_transposed; ///< in the present region
    Index m_record = kNone;
};

} // namespace

void sinkTransposes(Program& program, Progress& progress)
{
    TransposeSinker(program, progress).run();
}

} // namespace irscope::passes
