#include "model/passes/editing.h"

namespace irscope::passes {

using namespace program;

std::vector<Index> regionsOfEntry(const Program& program)
{
    program.entry(); // which refuses a program without a function
    std::vector<Index> regions{program.functions.front()};
    for (std::size_t next = 0; next < regions.size(); ++next) {
        for (const Index operation : program.regions[regions[next]].operations)
            std::ranges::copy(program.operations[operation].regions, std::back_inserter(regions));
    }
    return regions;
}

std::vector<Index> useCounts(const Program& program)
{
    std::vector<Index> counts(program.values.size());
    for (const Index region : regionsOfEntry(program)) {
        for (const Index value : program.regions[region].results)
            ++counts[value];
        for (const Index operation : program.regions[region].operations) {
            for (const Index value : program.operations[operation].operands)
                ++counts[value];
        }
    }
    return counts;
}

Index appendOperation(Program& program, std::shared_ptr<const Operator> op, std::vector<Index> operands,
                      Type resultType, Index record)
{
    const auto result = static_cast<Index>(program.values.size());
    program.values.push_back({std::move(resultType), static_cast<Index>(program.operations.size())});
    program.operations.push_back({std::move(op), std::move(operands), {result}, {}, record});
    return result;
}

Ints normalizedPermutation(Ints permutation)
{
    for (std::int64_t& axis : permutation)
        axis = checkedAxis(axis, std::ssize(permutation));
    return permutation;
}

bool movesOnlyUnitAxes(const Shape& shape, const Ints& permutation)
{
    Ints moved = normalizedPermutation(permutation);
    std::erase_if(moved, [&](std::int64_t axis) { return shape[axis] == 1; });
    return std::ranges::is_sorted(moved);
}

} // namespace irscope::passes
