#pragma once

#include "model/formats/tbe/rules.h"
#include "model/program/lifting.h"
#include "model/registry/operator_registry.h"

namespace irscope::tbe {

/// Reads the registry's columns for the export, and runs the rule that they name.
class Mapping {
public:
    explicit Mapping(const OperatorRegistry& operators);

    bool has(const QString& op) const { return !m_targets.get(op, {}).isEmpty(); }
    /// Fills the plan's steps. Throws Failure to refuse.
    void apply(const QString& op, NodePlan& plan, const NodeMatcher::Context& context) const;

    /// The columns of liftings, in which a user's operator that has none borrows that of the built-in operator with
    /// the same `tbe_operator` and `tbe_rule`. Null if no operator needs to.
    std::unique_ptr<OperatorRegistry> borrowedLiftings() const;

private:
    QString ruleOf(const QString& op) const;
    bool isLifted(const QString& op) const;
    void takeZeros(const QString& op, NodeMatcher& node) const;

    const OperatorRegistry& m_operators;
    AttributeMap<QString> m_targets;
    AttributeMap<QString> m_ruleNames;
    QStringList m_liftingColumns;
    Rules m_rules;
};

} // namespace irscope::tbe
