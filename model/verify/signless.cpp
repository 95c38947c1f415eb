#include "model/verify/signless.h"

#include "model/program/ops/elementwise.h"

#include <algorithm>

namespace irscope {
namespace {

bool isNarrowAndSigned(DType dtype)
{
    return dtype == DType::Int8 || dtype == DType::Int16;
}

/// The positions in a list of the entry's values where only the other program has no sign, each with its dtype there.
std::vector<std::pair<std::size_t, DType>> unsignedTwins(const program::Program& other, const program::Program& program,
                                                         std::vector<Index> program::Region::*list)
{
    std::vector<std::pair<std::size_t, DType>> twins;
    const std::vector<Index>& values = program.entry().*list;
    const std::vector<Index>& others = other.entry().*list;
    for (std::size_t position = 0; position < std::min(values.size(), others.size()); ++position) {
        const DType theirs = other.values[others[position]].type.dtype;
        const DType own = program.values[values[position]].type.dtype;
        if (theirs.isUnsigned() && isNarrowAndSigned(own) && own.bits() == theirs.bits())
            twins.emplace_back(position, theirs);
    }
    return twins;
}

} // namespace

bool mayHideUnsigned(const program::Program& program)
{
    const auto may = [&](Index value) { return isNarrowAndSigned(program.values[value].type.dtype); };
    return std::ranges::any_of(program.entry().arguments, may) || std::ranges::any_of(program.entry().results, may);
}

program::Program withSignsOf(const program::Program& other, program::Program program)
{
    program::Region& entry = program.regions[program.functions.front()];
    const auto addTwin = [&](Index value, DType dtype) {
        program.values.push_back(program.values[value]);
        program.values.back().type.dtype = dtype;
        return static_cast<Index>(program.values.size() - 1);
    };
    const auto addCast = [&](Index from, Index to) {
        const program::Cast cast{program.values[to].type.dtype};
        program.operations.push_back(
            {std::make_shared<const program::CoreOperator<program::Cast>>(cast), {from}, {to}});
        return program.values[to].producer = static_cast<Index>(program.operations.size() - 1);
    };
    for (const auto& [position, dtype] : unsignedTwins(other, program, &program::Region::arguments)) {
        const Index own = std::exchange(entry.arguments[position], addTwin(entry.arguments[position], dtype));
        entry.operations.insert(entry.operations.begin(), addCast(entry.arguments[position], own));
    }
    for (const auto& [position, dtype] : unsignedTwins(other, program, &program::Region::results)) {
        const Index own = std::exchange(entry.results[position], addTwin(entry.results[position], dtype));
        entry.operations.push_back(addCast(own, entry.results[position]));
    }
    return program;
}

} // namespace irscope
