#pragma once

#include "model/analysis/snapshot.h"

namespace irscope {

/// A document's drawing, with the types that its file leaves out.
struct TypedGraph {
    Graph graph;
    /// Null for a dialect without one. Lifted only if the graph needed it.
    std::shared_ptr<const LazyProgram> program;
    /// Why types are missing that should have been inferred.
    std::vector<Diagnostic> typeGaps;
};

/// For these two, the registry must outlive the result.
std::shared_ptr<const LazyProgram> lazyProgramOf(const DocumentPtr& document, const OperatorRegistry& operators,
                                                 const program::ShapeOverrides& overrides);
/// Throws Failure, also for overrides that cannot be applied.
TypedGraph buildTypedGraph(const DocumentPtr& document, const OperatorRegistry& operators,
                           const program::ShapeOverrides& overrides, std::vector<Diagnostic>& notes,
                           Progress& progress);

/// Throws Failure, as buildTypedGraph() does.
SnapshotPtr takeSnapshot(DocumentPtr document, std::shared_ptr<const OperatorRegistry> operators,
                         std::vector<Diagnostic> notes, Progress& progress,
                         const program::ShapeOverrides& overrides = {});
/// The snapshot itself unless sizes are set.
SnapshotPtr withoutOverrides(const SnapshotPtr& snapshot, Progress& progress);

} // namespace irscope
