#pragma once

#include "model/catalog/typed_graph.h"
#include "model/containers/collection.h"

namespace irscope {

using OperatorsPtr = std::shared_ptr<const OperatorRegistry>;

/// Which module to read of a file that holds several.
struct ModuleRequest {
    std::optional<Index> wanted;       ///< absent for the file's default
    containers::CollectionPtr listed;  ///< the file's modules, if they are at hand
    Index comparedWith = kNone;        ///< another of the file's modules; see Collection::openBeside()
    bool isOptional = false;           ///< a file that is one model is read whatever is wanted
    bool takesAny = false;             ///< another module stands in for a default that cannot be read
    bool saysWhich = true;             ///< a note names the default
    bool skipsArchivesAndLogs = false; ///< they are an UnknownFormat
};

/// The window lists the modules itself.
inline const ModuleRequest kModuleForWindow{.takesAny = true, .saysWhich = false};

/// Where a document is one of a file's modules.
struct ModuleOrigin {
    QString path;
    containers::CollectionPtr collection; ///< null for a file that is one model
    Index module = 0;
    DocumentPtr weights; ///< the member that is attached to it

    /// The container, which the module must never replace.
    QStringList files() const { return collection ? QStringList{path} + collection->files : QStringList(); }
};

/// What the user adds to a model.
struct ReadOptions {
    QString paramsPath; ///< weights to attach, in place of any that lie beside the file
    program::ShapeOverrides overrides;
    ModuleRequest modules;
    QString release;                  ///< whose defaults a Relay text is read with; empty for the likeliest
    bool upgradesFromRelease = false; ///< and so it serves for other files too
};

struct ReadFile {
    DocumentPtr document;
    std::vector<Diagnostic> notes;
    QString attached;                  ///< the path of the companion that the document holds, if it does
    program::ShapeOverrides overrides; ///< for takeSnapshot() or liftDocument() to apply
    ModuleOrigin origin;
};

/// Reads the file, or one module of it or of a folder, and attaches what belongs with it if that lies beside it.
/// Throws Failure.
ReadFile readFile(const QString& path, Progress& progress, const ReadOptions& options = {});
/// The same, with its graph.
SnapshotPtr openFile(const QString& path, const OperatorsPtr& operators, Progress& progress,
                     const ReadOptions& options = {});

} // namespace irscope
