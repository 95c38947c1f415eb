#pragma once

#include "model/core/failure.h"
#include "model/core/progress.h"
#include "model/core/source.h"
#include "model/document/dialect.h"

#include <QStringList>

#include <functional>
#include <memory>
#include <optional>
#include <vector>

class QIODevice;

namespace irscope {

struct ConversionResult;
struct Graph;
class OperatorRegistry;

struct RecordEntry {
    QString name;         ///< a field's name, or "[3]" for an item
    QString text;         ///< the value as stored; shortened if very long
    Index target = kNone; ///< the record that it refers to, if it does and that exists
};

/// A file's raw table, in terms that the views can show without knowing the format.
class Records {
public:
    virtual ~Records() = default;
    virtual Index count() const = 0;
    virtual QString typeName(Index record) const = 0;
    /// A few words that tell the record from others of its type, such as a name or a value.
    virtual QString summary(Index record) const = 0;
    /// Entries are fetched one by one, since a list may have 100,000.
    virtual Index entryCount(Index record) const = 0;
    virtual RecordEntry entry(Index record, Index position) const = 0;
    /// Appends the targets of the record's entries. Called for every record, so it makes no text.
    virtual void appendTargets(Index record, std::vector<Index>& targets) const = 0;
};

/// A document's text as it is shown beside the graph, with large constants elided.
struct Listing {
    QString text;
    std::vector<Index> recordOfLine; ///< the Node::record of each line's node, or kNone
};

/// One of the files that a document is saved as. It refers to the document until it is written.
struct DocumentFile {
    QString name;                          ///< without a folder
    std::function<void(QIODevice&)> write; ///< throws Failure
};

/// A file as it was read, whole, or as a conversion made it. Immutable, so any thread may use it.
class SourceDocument {
public:
    virtual ~SourceDocument() = default;

    /// As `info --json` prints it: "tvm-ir".
    virtual QString formatId() const = 0;
    /// For people, with the dialect: "TVM Relay", "MXNet symbol".
    virtual QString formatName() const = 0;
    /// Quick.
    virtual Dialect dialect() const = 0;
    virtual std::optional<QString> version() const = 0;
    virtual const Records& records() const = 0;

    /// Draws what can be drawn even of a damaged file. `notes` takes what a user should know about
    /// the drawing and check() does not say, such as edges that had to be guessed.
    virtual Graph buildGraph(const OperatorRegistry& operators, std::vector<Diagnostic>& notes,
                             Progress& progress) const = 0;
    /// The file's problems. Errors are why `release`, or the file's own if empty, would not load it.
    /// Throws Failure for a release that the format does not have.
    virtual std::vector<Diagnostic> check(const QString& release, Progress& progress) const = 0;
    /// Errors are damage: what no compiler of any release wrote, and the reader passed over. What only keeps one
    /// release from loading the file, such as an operator that it lacks, is left to check().
    virtual std::vector<Diagnostic> structuralProblems(Progress& /*progress*/) const { return {}; }
    /// The releases that check() takes, oldest first.
    virtual QStringList checkableReleases() const { return {}; }
    /// Throws Failure.
    virtual void write(QIODevice& device, Progress& progress) const = 0;
    /// What saving it under that name writes: its own file, and then any that this refers to, such as external data.
    virtual std::vector<DocumentFile> filesAs(const QString& fileName, Progress& progress) const;
    /// The extension for what write() gives, without a dot. Empty keeps that of the source's file.
    virtual QString fileSuffix() const { return {}; }
    /// Only a document that is text for people has one. Slow, so not for the GUI thread.
    virtual std::optional<Listing> listing() const { return {}; }

    /// Whether importFrom() takes the other document. Quick.
    virtual bool canImport(const SourceDocument& /*other*/) const { return false; }
    /// Imports the other document into this one. The one output replaces this document, and its
    /// changes say what differs. Empty unless canImport(). Throws Failure to refuse.
    virtual std::optional<ConversionResult> importFrom(const std::shared_ptr<const SourceDocument>& other,
                                                       const OperatorRegistry& operators, Progress& progress) const;

    /// Files that belong with this one if they exist, such as its weights.
    virtual QStringList companionPaths() const { return {}; }
    /// This document with the other's content attached, or null if the two do not go together.
    virtual std::shared_ptr<const SourceDocument>
    withCompanion(const std::shared_ptr<const SourceDocument>& /*companion*/) const
    {
        return nullptr;
    }
};

using DocumentPtr = std::shared_ptr<const SourceDocument>;

struct Format {
    QString id;
    QString name;
    QStringList filePatterns; ///< for dialogs only; content decides
    /// May throw Failure when the content is broken before its format shows.
    bool (*recognises)(const Source& source) = nullptr;
    /// Throws Failure.
    DocumentPtr (*read)(const std::shared_ptr<const Source>& source, Progress& progress) = nullptr;
};

/// Throws Failure.
void writeAll(QIODevice& device, std::string_view bytes);
/// What `write` would put in a file.
QByteArray bytesWritten(const std::function<void(QIODevice&)>& write);

} // namespace irscope
