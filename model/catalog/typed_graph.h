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

/// The registry must outlive the result. Throws Failure, also for overrides that cannot be applied.
TypedGraph buildTypedGraph(const DocumentPtr& document, const OperatorRegistry& operators,
                           const program::ShapeOverrides& overrides, std::vector<Diagnostic>& notes,
                           Progress& progress);

/// Throws Failure, as buildTypedGraph() does.
SnapshotPtr takeSnapshot(DocumentPtr document, std::shared_ptr<const OperatorRegistry> operators,
                         std::vector<Diagnostic> notes, Progress& progress,
                         const program::ShapeOverrides& overrides = {});

} // namespace irscope
