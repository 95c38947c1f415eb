#pragma once

#include "model/program/program.h"

namespace irscope {

/// What numbers suit a value, to judge from how the program uses it.
struct Role {
    /// Where uses disagree, the later of these wins.
    enum Kind { Any, Bias, Scale, Kernel, Data, Domain, Position, Sizes };

    Kind kind = Any;
    /// A Position is a whole number below `high`. The default has a variance of 1.
    double low = -1.7320508075688772;
    double high = 1.7320508075688772;
    program::Ints sizes; ///< the very elements, for Sizes

    bool isWeight() const { return kind == Bias || kind == Scale || kind == Kernel; }
};

/// By value.
std::vector<Role> rolesIn(const program::Program& program);

/// Evenly spread over the role's range. The numbers follow from the seed and the name, on any machine.
program::Array seededArray(std::uint64_t seed, const QString& name, const program::Type& type, const Role& role);

} // namespace irscope
