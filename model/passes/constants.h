#pragma once

#include "model/program/program.h"

namespace irscope::passes {

/// A stored tensor, transposed and then reshaped. Its elements move only when they are asked for, so that a writer
/// holds one such weight at a time.
struct PermutedConstant {
    std::shared_ptr<const Tensor> stored;
    program::Ints permutation;
    program::Ints shape;

    /// Throws Failure if the stored tensor is damaged.
    Tensor toTensor() const;

    static constexpr auto kName = "permuted_constant";
    program::Type resultTypes(const program::OperandTypes& in) const;
    program::Array evaluate(program::Evaluation& run) const;
};

/// Whether it is a Constant, a PermutedConstant or a Literal.
bool isConstant(const program::Operator& op);
/// The elements of one of those. Throws Failure.
Tensor tensorOf(const program::Operator& op);

/// Turns operations into constants, one at a time and each after its operands. A reshaped or transposed weight keeps
/// its name and its record, and is not copied. Anything else is computed only if it is small and does not grow much.
/// A weight is never widened, since a target may have an operator for the narrow one.
class ConstantFolder {
public:
    ConstantFolder(program::Program& program, Progress& progress)
        : m_program(program)
        , m_progress(progress)
    {
    }

    /// Whether the operation is a constant afterwards.
    bool fold(Index operation);
    /// Null unless the value is a small constant.
    program::Array elementsOf(Index value) const;

private:
    std::shared_ptr<const program::Operator> viewFor(const program::Operation& operation) const;
    std::shared_ptr<const program::Operator> literalFor(const program::Operation& operation);
    /// "bias/folded", or "bias" if the elements are still those.
    void nameAfterWeight(const program::Operation& operation, const program::Array& result);

    program::Program& m_program;
    Progress& m_progress;
    std::int64_t m_elementsComputed = 0;
};

} // namespace irscope::passes
