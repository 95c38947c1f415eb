#pragma once

#include "model/analysis/snapshot.h"

namespace irscope {

/// The file's problems, worst first, and a note if an upgrade would mend them. An empty release is
/// the file's own. Throws Failure for a release that the format does not have.
std::vector<Diagnostic> checkFile(const Snapshot& snapshot, const QString& release, Progress& progress);

} // namespace irscope
