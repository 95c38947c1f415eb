#pragma once

#include "model/program/type.h"

#include <QStringList>

#include <map>

namespace irscope {
class OperatorRegistry;
}

namespace irscope::marvell {

/// A layer as the conditions see it, with its feature maps in NHWC.
struct Candidate {
    program::Types data; ///< the operands that are no weights
    std::optional<program::Type> weight;
    program::Type result;
    std::int64_t groups = 1;
    std::int64_t axis = -1;    ///< of a concatenation
    program::Ints permutation; ///< of a transposition
};

/// One operator's marvell_* columns; docs/marvell.md explains them.
struct Support {
    QString wording;
    QStringList conditions;
    QString part;
    QStringList fuses;
    QStringList traits;
    bool isElementWise = false;
};

class SupportRules {
public:
    explicit SupportRules(const OperatorRegistry& operators)
        : m_operators(operators)
    {
    }

    const Support& of(const QString& op) const;
    /// Why the candidate is no layer by the operator's conditions, or empty. Throws Failure for a condition that does
    /// not exist.
    QString unmetCondition(const QString& op, const Candidate& candidate) const;

private:
    const OperatorRegistry& m_operators;
    mutable std::map<QString, Support> m_known;
};

} // namespace irscope::marvell
