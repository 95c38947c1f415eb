#pragma once

#include "model/document/document.h"
#include "model/graph/graph.h"

namespace irscope {

/// A document with all that is derived from it. Immutable, so views and jobs can share it.
struct Snapshot {
    DocumentPtr document;
    std::shared_ptr<const OperatorRegistry> operators;
    Graph graph;
    /// What came up while opening and drawing it.
    std::vector<Diagnostic> notes;
    QMap<QString, qint64> operatorCounts;
    IndexLists referrersOf; ///< by record
    std::vector<Index> nodeOfRecord;

    /// "TVM Relay 0.6.0".
    QString formatAndVersion() const;
    /// The node that the record is, or is a part of, such as its attributes; kNone if there is none nearby.
    Index nodeHolding(Index record) const;
};

using SnapshotPtr = std::shared_ptr<const Snapshot>;

SnapshotPtr takeSnapshot(DocumentPtr document, std::shared_ptr<const OperatorRegistry> operators,
                         std::vector<Diagnostic> notes, Progress& progress);

} // namespace irscope
