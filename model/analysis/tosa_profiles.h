#pragma once

#include "model/core/progress.h"
#include "model/graph/graph.h"

namespace irscope {

class OperatorRegistry;

/// The nodes that ask for one thing.
struct ProfileNeed {
    QString name; ///< "PRO-INT", "EXT-INT16", or the operator that no profile has
    Index firstNode = kNone;
    std::int64_t nodeCount = 0;
};

/// What an implementation of TOSA 1.0 must offer to run a model.
struct ProfileNeeds {
    std::vector<ProfileNeed> profiles; ///< empty if either will do
    std::vector<ProfileNeed> extensions;
    /// By operator: those that no profile or extension has with their types.
    std::vector<ProfileNeed> outside;
};

/// By the registry's columns `tosa_types` and `tosa_options`. Absent for a graph without TOSA's operators.
std::optional<ProfileNeeds> profileNeedsOf(const Graph& graph, const OperatorRegistry& operators, Progress& progress);

QStringList namesOfNeeds(const std::vector<ProfileNeed>& needs);

} // namespace irscope
