#pragma once

#include "model/program/program.h"

// What a pass needs to read and edit a finished program.
namespace irscope::passes {

template <typename Core>
std::shared_ptr<const program::Operator> operatorOf(Core core)
{
    return std::make_shared<const program::CoreOperator<Core>>(std::move(core));
}

/// The attributes of the value's producer, or null if that is no such operator.
template <typename Core>
const Core* producerAs(const program::Program& program, Index value)
{
    const Index producer = program.values[value].producer;
    return producer == kNone ? nullptr : program.operations[producer].op->template as<Core>();
}

/// An operand of the value's producer, which it must have.
inline Index operandOf(const program::Program& program, Index value, std::size_t position = 0)
{
    return program.operations[program.values[value].producer].operands[position];
}

/// The entry function and the regions inside it, each after the one around it.
std::vector<Index> regionsOfEntry(const program::Program& program);
/// By value: how often the entry function has it as an operand or a result.
std::vector<Index> useCounts(const program::Program& program);

/// Adds an operation with one result, and gives that. The caller puts the operation into a region.
Index appendOperation(program::Program& program, std::shared_ptr<const program::Operator> op,
                      std::vector<Index> operands, program::Type resultType, Index record);

/// With no negative axis.
program::Ints normalizedPermutation(program::Ints permutation);
/// The result's item i is items[permutation[i]].
template <typename Item>
std::vector<Item> permuted(const std::vector<Item>& items, const program::Ints& permutation)
{
    std::vector<Item> result;
    result.reserve(permutation.size());
    for (const std::int64_t axis : permutation)
        result.push_back(items[axis]);
    return result;
}
/// Whether the transposition leaves the elements in their order, so that it is a reshape.
bool movesOnlyUnitAxes(const program::Shape& shape, const program::Ints& permutation);

} // namespace irscope::passes
