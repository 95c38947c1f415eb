#pragma once

#include "model/analysis/mac_formula.h"
#include "model/core/failure.h"

#include <QSet>

#include <map>

namespace irscope {

class OperatorRegistry;

/// The multiply-accumulates of single operators and compiled kernels, by the registry's formulas. The built-in ones
/// serve what has no typed program.
class MacCounter {
public:
    explicit MacCounter(const OperatorRegistry& operators);

    struct Count {
        std::optional<std::int64_t> macs;
        bool isKernel = false;
        /// A convolution or matrix product, which has at least two factors.
        bool multiplies = false;
        /// By a formula from the user's operator file, which wins over the program's count.
        bool isUsers = false;
    };

    /// For a node that is an operator, an executor's kernel, or the call of a kernel function.
    Count count(const Graph& graph, const Node& node);
    /// Whether the registry knows the count, whatever function a node of this operator refers to.
    bool hasFormula(const QString& op);
    /// The formulas met so far that do not parse.
    const std::vector<Diagnostic>& problems() const { return m_problems; }

private:
    /// Null if the count is not known.
    const MacFormula* formulaOf(Index entry);
    const MacFormula* formulaOfKernel(const QString& name);
    /// The longest operator that the text starts with, or kNone. Takes it off the text.
    Index takeOperator(QStringView& text) const;
    void indexSpellings();

    const OperatorRegistry& m_operators;
    std::map<Index, std::optional<MacFormula>> m_formulas;
    QSet<const MacFormula*> m_usersFormulas;
    QHash<QString, const MacFormula*> m_kernels;
    QHash<QString, Index> m_bySpelling;
    std::vector<Diagnostic> m_problems;
};

} // namespace irscope
