#pragma once

#include "model/program/program.h"

// A layout is an order of a value's axes. Choosing one changes no operation, so every value stays what the source
// made it, and a target can tell its user which of them a tensor stands for.
namespace irscope::passes {

/// A tensor whose axis i is the value's axis order[i].
struct TransposedValue {
    Index value = kNone;
    program::Ints order;

    auto operator<=>(const TransposedValue&) const = default;
};

/// From NCHW to NHWC, or from OIHW to OHWI, for any rank from 2 on.
program::Ints channelsLast(std::int64_t rank);
program::Ints inverseOf(const program::Ints& permutation);
/// Absent unless the operation is a transposition, or hands its operand on as it is.
std::optional<program::Ints> permutationOf(const program::Program& program, const program::Operation& operation);

template <typename... Cores>
bool isOneOf(const program::Operator& op)
{
    return (op.as<Cores>() || ...);
}

/// Whether all its operands have the result's layout.
bool joinsOperands(const program::Operator& op);
/// Whether it can work on transposed data, with other axes among its attributes.
bool takesAnyLayout(const program::Operator& op);

/// By value of the entry function: the order that puts the channels last, for the result of a two-dimensional
/// convolution or pool, and for what follows one through operators that take any layout. Otherwise empty.
std::vector<program::Ints> channelsLastOrders(const program::Program& program, Progress& progress);

} // namespace irscope::passes
