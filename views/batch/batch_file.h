#pragma once

#include "model/document/conversion.h"

#include <span>

namespace irscope {

/// One row of a batch. It holds no document, so a batch needs the memory of one file only.
struct BatchFile {
    enum class State {
        Unread,
        Ready,
        Skipped,
        Converted,
        Blocked, ///< its output exists, and was kept
        Failed,
    };
    struct Outcome {
        State state = State::Unread;
        Diagnostic cause;          ///< why it was skipped, was blocked or failed
        bool blamesOutput = false; ///< the cause's place is the output's path
        QString output;            ///< the file that was written, or an export's folder
        QString outputName;        ///< the same below the output folder
        QStringList written;       ///< every file
        QString made;              ///< "TVM Relay 0.19.0", or "4 files"
        std::vector<ChangeGroup> changes;
        std::vector<Diagnostic> notes;
        QString verdict;     ///< as verdictName() gives it; empty unless the result was run beside its source
        QString verdictText; ///< in one line
        bool isBlockedBySource = false; ///< the output that exists is the file itself
    };

    QString path;
    QString name;      ///< as much of the path as tells it from the others
    QString subfolder; ///< where its result goes below the output folder
    /// Found in a folder and not asked for by name, so it is no failure if it is no model.
    bool isFromFolder = false;
    QString format; ///< empty until it has been read
    QString version;
    QStringList companions; ///< the files that lie beside it and belong with it
    std::vector<const Conversion*> applicable;
    const Conversion* conversion = nullptr;
    Outcome outcome;

    /// Forgets the outcome. Null leaves the file out.
    void choose(const Conversion* chosen);
    /// Not a stray file that a folder held, such as an earlier report.
    bool mayBeModel() const { return !isFromFolder || !format.isEmpty() || outcome.state != State::Skipped; }
    qint64 changeCount() const;
    /// What was made, or why nothing was.
    QString resultText() const;
};

/// The settings of each conversion, by its id.
using BatchSettings = QMap<QString, ConversionSettings>;

/// "converted", "not replaced".
QString stateName(BatchFile::State state);
qint64 countIn(std::span<const BatchFile> files, BatchFile::State state);
/// "7 files: 5 converted, 1 failed, 1 skipped".
QString batchSummary(std::span<const BatchFile> files);
/// "Upgrade (to 0.9)", with the options that differ from their defaults. The conversion may be null.
QString conversionText(const Conversion* conversion, const BatchSettings& settings);

} // namespace irscope
