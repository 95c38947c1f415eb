#pragma once

#include "model/analysis/snapshot.h"

namespace irscope {

/// The registry must outlive the result.
std::shared_ptr<const LazyProgram> lazyProgramOf(const DocumentPtr& document, const OperatorRegistry& operators,
                                                 const program::ShapeOverrides& overrides);

/// Draws the document, with the types that its file leaves out. Throws Failure, also for overrides that cannot be
/// applied.
SnapshotPtr takeSnapshot(DocumentPtr document, std::shared_ptr<const OperatorRegistry> operators,
                         std::vector<Diagnostic> notes, Progress& progress,
                         const program::ShapeOverrides& overrides = {});
/// The snapshot itself unless sizes are set.
SnapshotPtr withoutOverrides(const SnapshotPtr& snapshot, Progress& progress);

} // namespace irscope
