#pragma once

#include "model/analysis/snapshot.h"

namespace irscope {

using OperatorsPtr = std::shared_ptr<const OperatorRegistry>;

struct ReadFile {
    DocumentPtr document;
    std::vector<Diagnostic> notes;
    QString attached; ///< the path of the companion that the document holds, if it does
};

/// Reads the file, and attaches what belongs with it if that lies beside it. Throws Failure.
ReadFile readFile(const QString& path, Progress& progress);
/// The same, with its graph.
SnapshotPtr openFile(const QString& path, const OperatorsPtr& operators, Progress& progress);

} // namespace irscope
