#pragma once

#include "model/passes/layouts.h"

namespace irscope::passes {

/// Folds constants on demand, whatever their size, for a target that stores its weights in a form of its own. A dry
/// run then pays for none of them.
class ConstantValues {
public:
    /// `assumed` are arguments that count as constant, although they have no elements.
    ConstantValues(const program::Program& program, std::span<const Index> assumed, Progress& progress);

    /// Whether the value is one of the entry function's own, and depends on no input.
    bool isConstant(Index value) const { return m_knowledge[value] != Knowledge::Variable; }
    /// Absent unless the value is a constant of one element.
    std::optional<double> scalarOf(Index value);
    /// A constant of a lower rank than its order counts as broadcast. Throws Failure.
    program::Array elementsOf(const TransposedValue& constant);
    program::Array elementsOf(Index value);

private:
    enum class Knowledge : std::uint8_t { Known, Assumed, Variable };

    const program::Program& m_program;
    Progress& m_progress;
    std::vector<Knowledge> m_knowledge;
    std::vector<Index> m_useCounts;
    QHash<Index, program::Array> m_arrays; ///< between calls, only those with several uses
};

} // namespace irscope::passes
