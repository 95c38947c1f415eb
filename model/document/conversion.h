#pragma once

#include "model/document/document.h"

#include <QMap>

namespace irscope {

namespace program {
struct Program;
}

enum class ChangeKind {
    Renamed,   ///< the same thing under another name
    Rewritten, ///< the same meaning in another form
    Filled,    ///< a value that the source did not have
    Dropped,   ///< something that the result no longer has
};

/// Changes that one step made for one reason.
struct ChangeGroup {
    QString step;   ///< "0.6 → 0.7". A step's groups are neighbours.
    QString reason; ///< a sentence
    ChangeKind kind = ChangeKind::Rewritten;
    Index count = 0;
    /// Without it the file would load and compute something else, or not compile. Shown first.
    bool keepsMeaning = false;
};

struct Change {
    QString subject; ///< "relay.Call.virtual_device_"
    QString before;  ///< empty if absent
    QString after;   ///< empty if absent
    Index sourceRecord = kNone;
    Index resultRecord = kNone; ///< in the output that the list belongs to
};

/// What a conversion did. There can be millions of changes, so their text is made on demand.
class ChangeList {
public:
    virtual ~ChangeList() = default;
    virtual const std::vector<ChangeGroup>& groups() const = 0;
    virtual Change change(Index group, Index position) const = 0;
};

/// 0 for null.
qint64 changeCount(const ChangeList* changes);
/// "renamed", "rewritten", "filled in" or "dropped".
QString changeKindName(ChangeKind kind);

struct ConversionOutput {
    QString fileName; ///< without a folder; empty when the output replaces the source
    DocumentPtr document;
    std::shared_ptr<const ChangeList> changes; ///< may be null
};

struct ConversionResult {
    std::vector<ConversionOutput> outputs;
    std::vector<Diagnostic> notes; ///< warnings and notes; an error is thrown instead
};

/// One choice that a conversion offers: a flag on the command line, and a row in its dialog.
struct ConversionOption {
    struct Choice {
        QString value;
        QString label;
    };
    QString flag; ///< "to" for --to
    QString label;
    QString help;
    std::vector<Choice> choices; ///< empty for free text
    QString defaultValue;
    bool isSwitch = false; ///< takes no value; "true" when set
};

/// By flag. A flag that is absent has its default.
using ConversionSettings = QMap<QString, QString>;

/// What a document computes, with the drawing that names its parts. The entry function is well typed, and has no
/// opaque operation unless the conversion takes those.
struct LiftedSource {
    const SourceDocument& document;
    const Graph& graph;
    const program::Program& program;
};

/// The way to one target. The catalog's routes say from which dialects, and its convert() checks the input and then
/// runs it, so every document that comes here is of such a dialect. Stateless, so any thread may call it.
class Conversion {
public:
    virtual ~Conversion() = default;
    virtual QString id() const = 0;
    /// For the toolbar: "Upgrade".
    virtual QString title() const = 0;
    /// One sentence on what it does.
    virtual QString description() const = 0;
    /// Whether its one output takes the source's place in the window, rather than being exported.
    virtual bool replacesSource() const = 0;
    /// Why it cannot take the document although its dialect suits, or empty. Quick: the toolbar asks.
    virtual QString unsupportedReason(const SourceDocument& /*document*/) const { return {}; }
    /// Quick too. The choices may depend on the document, which is null for --help, and on `chosen`.
    virtual std::vector<ConversionOption> options(const SourceDocument* document,
                                                  const ConversionSettings& chosen) const = 0;
    /// For a document that has passed its route's check. Touches no file.
    /// Throws Failure to refuse, also for a setting that is not valid.
    virtual ConversionResult run(const DocumentPtr& document, const ConversionSettings& settings,
                                 const OperatorRegistry& operators, Progress& progress) const;

    /// Whether the result is the input's whole program, written anew by writeProgram(). Such a result is verified by
    /// default. Quick.
    virtual bool writesProgram(const SourceDocument& /*document*/, const ConversionSettings& /*settings*/) const
    {
        return false;
    }
    /// Whether writeProgram() has a place for the operations that cannot be lifted, such as the host.
    virtual bool takesOpaqueOperations() const { return false; }
    /// What to lift the source with, or null if `operators` serves.
    virtual std::unique_ptr<OperatorRegistry> ownLiftings(const OperatorRegistry& operators) const;
    /// In the place of run(), on a route that reads types and wherever writesProgram().
    /// Throws Failure, which names every operator that the target cannot express.
    virtual ConversionResult writeProgram(const LiftedSource& source, const ConversionSettings& settings,
                                          const OperatorRegistry& operators, Progress& progress) const;
};

} // namespace irscope
