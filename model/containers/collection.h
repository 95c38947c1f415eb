#pragma once

#include "model/document/document.h"

/// Files that hold several modules: archives, logs and tuning databases.
namespace irscope::containers {

enum class Kind { Archive, Log, Database };

/// "archive", "log" or "database".
QString kindName(Kind kind);

/// Where a dump stands among a log's passes.
struct PassStep {
    enum class When { Unsaid, Before, After };
    enum class Change {
        Unknown, ///< there is nothing to compare it with
        None,
        Changed,
        ByOuterPass, ///< it differs from its baseline, but a pass that runs around its own did that
    };

    QString pass;  ///< empty if the log does not name it
    QString flag;  ///< the pass as mlir-opt spells it
    QString scope; ///< the function that is dumped; empty for a whole module
    When when = When::Unsaid;
    int depth = 0; ///< the passes that run around it
    /// The dump that shows the program as it was before this one's pass.
    Index baseline = kNone;
    Change change = Change::Unknown;
};

struct Tuning {
    qint64 records = 0;
    std::optional<double> bestSeconds;
};

/// What is known of a module without opening it.
struct Module {
    QString name;
    QString fileName; ///< to save it under
    qint64 line = 0;  ///< where it starts in a log or a database, from 1
    QString detail;   ///< a member's format, or a workload's release
    PassStep step;
    std::optional<Tuning> tuning; ///< absent without a file of records
};

struct OpenedModule {
    DocumentPtr document;
    std::vector<Diagnostic> notes;
    /// What is attached to it, and that member's path.
    DocumentPtr weights;
    QString weightsPath;
};

/// Lists modules, at least one, and opens each on demand. Immutable, so any thread may use it.
class Collection {
public:
    virtual ~Collection() = default;

    virtual Kind kind() const = 0;
    /// Throws Failure.
    virtual OpenedModule open(Index module, bool attachesWeights, Progress& progress) const = 0;
    /// As much of a module as the other shows too: of a whole one, only the function that the other is a dump of.
    virtual OpenedModule openBeside(Index module, Index /*other*/, bool attachesWeights, Progress& progress) const
    {
        return open(module, attachesWeights, progress);
    }

    std::vector<Module> modules;
    Index defaultModule = 0;
    std::vector<Diagnostic> notes; ///< none worse than a note
    /// What it was read from, which no module may be saved over.
    QStringList files;
};

using CollectionPtr = std::shared_ptr<const Collection>;
using SourcePtr = std::shared_ptr<const Source>;

/// What the catalog lends to the containers.
struct Readers {
    /// Null if no format takes the source. Throws Failure if it is broken before its format shows.
    const Format* (*formatOf)(const Source& source) = nullptr;
    DocumentPtr (*read)(const SourcePtr& source, Progress& progress) = nullptr;

    /// Null also where formatOf() throws.
    const Format* claimant(const Source& source) const;
};

/// A sound archive, log or table of records, in which there is nothing to open.
class NoModule : public Failure {
public:
    using Failure::Failure;
};

struct Limits {
    qint64 unpackedBytes = Source::kMaxBytes;
    qint64 members = 20'000;
    qint64 dumps = 1'000'000;
};

/// Null if the source is no container. Throws Failure.
CollectionPtr listModules(const SourcePtr& source, const Readers& readers, Progress& progress,
                          const Limits& limits = {});

/// The start of a name for the files that the modules at the path are saved as.
QString stemFor(const QString& path);

} // namespace irscope::containers
