#pragma once

#include "model/analysis/snapshot.h"

namespace irscope {

/// For comparing with MLIR text: a TOSA file, or the module imported from one, with the graph that its own MLIR text
/// has. Nodes keep their names and records, and the document and the program are the given ones. Any other snapshot,
/// and a file that cannot be imported, stays as it is.
SnapshotPtr drawnAsMlirText(const SnapshotPtr& snapshot, const SourceDocument& other, Progress& progress);

} // namespace irscope
