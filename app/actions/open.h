#pragma once

#include "model/catalog/typed_graph.h"

namespace irscope {

using OperatorsPtr = std::shared_ptr<const OperatorRegistry>;

/// What the user adds to a model.
struct ReadOptions {
    QString paramsPath; ///< weights to attach, in place of any that lie beside the file
    program::ShapeOverrides overrides;
};

struct ReadFile {
    DocumentPtr document;
    std::vector<Diagnostic> notes;
    QString attached;                  ///< the path of the companion that the document holds, if it does
    program::ShapeOverrides overrides; ///< for takeSnapshot() or liftDocument() to apply
};

/// Reads the file, and attaches what belongs with it if that lies beside it. Throws Failure.
ReadFile readFile(const QString& path, Progress& progress, const ReadOptions& options = {});
/// The same, with its graph.
SnapshotPtr openFile(const QString& path, const OperatorsPtr& operators, Progress& progress,
                     const ReadOptions& options = {});

} // namespace irscope
