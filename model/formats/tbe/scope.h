#pragma once

#include "model/formats/tbe/graph_plan.h"

#include <QHash>

namespace irscope::tbe {

/// The plans of one kernel, producers first. Each has steps.
using Scope = std::vector<Index>;

/// Finds the scopes that the user names by their nodes.
class ScopeFinder {
public:
    ScopeFinder(const LiftedSource& source, const GraphPlan& graphPlan, const OperatorRegistry& operators);

    /// One scope for each call of the nodes' function. Inputs, constants, tuples and their items among the ids are
    /// passed over, and a fused group stands for its operators. Throws Failure for an unknown id, a node without a
    /// kernel, and a scope that is disconnected or that a path leaves and re-enters.
    std::vector<Scope> find(const QStringList& ids, Progress& progress) const;

private:
    std::vector<Index> membersOf(const std::vector<Index>& chosen) const;
    bool changesNothing(const NodePlan& plan) const;
    void expectConnected(const Scope& scope) const;
    void expectConvex(const std::vector<Index>& members, Progress& progress) const;

    const Graph& m_graph;
    const program::Program& m_program;
    const GraphPlan& m_plan;
    const OperatorRegistry& m_operators;
    QHash<QString, Index> m_byId;
    IndexLists m_plansOf; ///< by node
};

/// Whether the scope is a chain of the kind that real files have.
bool isUsualScope(const Scope& scope, const GraphPlan& graphPlan);

/// For a single-operator kernel.
NodeRequest requestOf(const Step& step, const QString& name);
/// For a fusion kernel: one for each step. Throws Failure if two steps disagree on a tensor between them.
std::vector<NodeRequest> requestsOf(const Scope& scope, const LiftedSource& source, const GraphPlan& graphPlan);

/// Of an operator that no function of the program holds.
inline const QString kNeverCalled = u"nothing calls its function"_s;

} // namespace irscope::tbe
