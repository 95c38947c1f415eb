#pragma once

#include "model/analysis/snapshot.h"

namespace irscope {

/// The file's problems and notes, worst first. An empty release is the file's own. Throws Failure for a release that
/// the format does not have.
std::vector<Diagnostic> checkFile(const Snapshot& snapshot, const QString& release, Progress& progress);

} // namespace irscope
