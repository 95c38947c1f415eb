#pragma once

#include "app/cli/command.h"

namespace irscope {

/// A file for a command that works on whatever can be drawn of it.
struct InspectedFile {
    SnapshotPtr snapshot;
    /// The snapshot's, and one warning if the file is damaged.
    std::vector<Diagnostic> notes;
};

/// Throws Failure.
InspectedFile inspect(ReadFile file, const Invocation& invocation);
/// Reads the file, and prints the notes. Throws Failure.
SnapshotPtr inspectAndWarn(const QString& path, const Invocation& invocation);
SnapshotPtr inspectAndWarn(const QString& path, ReadFile read, const Invocation& invocation);

/// Also throws Failure if the weights beside the file are broken, since it would compute something else without them.
ReadFile readWithWeights(const QString& path, const ReadOptions& options, Progress& progress);
/// The same with its graph. It prints the notes.
SnapshotPtr openWithWeights(const QString& path, const ReadOptions& options, const Invocation& invocation);

} // namespace irscope
