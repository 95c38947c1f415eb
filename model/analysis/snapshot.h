#pragma once

#include "model/analysis/lazy_program.h"
#include "model/document/document.h"
#include "model/graph/graph.h"
#include "model/program/shape_overrides.h"

namespace irscope {

/// A document with all that is derived from it. Immutable, so views and jobs can share it.
struct Snapshot {
    DocumentPtr document;
    std::shared_ptr<const OperatorRegistry> operators;
    Graph graph;
    /// What came up while opening and drawing it.
    std::vector<Diagnostic> notes;
    /// The sizes that the user has set. The graph and the program follow them, and the document does not.
    program::ShapeOverrides overrides;
    /// Null for a dialect that has none.
    std::shared_ptr<const LazyProgram> program;
    /// Why types are missing that should have been inferred.
    std::vector<Diagnostic> typeGaps;
    bool hasInferredTypes = false;
    QMap<QString, qint64> operatorCounts;
    IndexLists referrersOf; ///< by record
    std::vector<Index> nodeOfRecord;

    /// "TVM Relay 0.6.0".
    QString formatAndVersion() const;
    /// The node that the record is, or is a part of, such as its attributes; kNone if there is none nearby.
    Index nodeHolding(Index record) const;
};

using SnapshotPtr = std::shared_ptr<const Snapshot>;

/// Marks the graph's weights, and derives the members that follow `hasInferredTypes`.
void completeSnapshot(Snapshot& snapshot, Progress& progress);

/// Puts the node's id before the place of each problem whose record is a node.
void placeAtNodes(std::span<Diagnostic> problems, const Graph& graph);

} // namespace irscope
