#pragma once

#include "model/graph/graph.h"

#include <QHash>
#include <QStringList>

namespace irscope {

/// An operator's columns `macs` and `mac_axes`, parsed. docs/analysis.md describes their language.
class MacFormula {
public:
    /// Throws Failure.
    MacFormula(const QStringList& alternatives, const QStringList& axes);

    /// Whether it is a plain 0, as for an operator that is no convolution or matrix product.
    bool isZero() const { return m_isZero; }
    /// The value of the first alternative that applies, with `x0` as the operand at `firstOperand`.
    std::optional<std::int64_t> evaluate(const Graph& graph, const Node& node, Index firstOperand = 0) const;

private:
    enum class Action {
        Number,
        Whole,
        Item,
        Axis,
        Rank,
        Has,
        Add,
        Subtract,
        Multiply,
        Divide,
        Remainder,
        Equal,
        AtMost
    };
    struct Step {
        Action action = Action::Number;
        QString name;            ///< "x0", "y" or an attribute
        std::int64_t number = 0; ///< a literal, a position or an axis's letter
    };
    /// In postfix order. It leaves the value, then one truth for each condition.
    using Program = std::vector<Step>;
    class Parser;
    class Evaluator;

    std::vector<Program> m_alternatives;
    QHash<QString, QStringList> m_layoutSources;
    bool m_isZero = false;
};

/// The product of a tensor type's extents, if all are numbers and it fits.
std::optional<std::int64_t> elementCountOf(const ValueType* type);

} // namespace irscope
