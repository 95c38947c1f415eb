#pragma once

#include "model/core/index.h"

#include <QString>

#include <exception>

namespace irscope {

enum class Severity { Note, Warning, Error };

/// Something to tell the user about a file. Whoever shows it adds the file's name.
struct Diagnostic {
    Severity severity = Severity::Error;
    QString place;        ///< "line 3, column 7", "record 12 (relay.Call)", or empty for the whole file
    QString message;      ///< the cause, as a lower-case clause without a full stop
    Index record = kNone; ///< where the window can jump to
    QString remedy;       ///< what would mend it, if that is known

    /// "place: message (remedy)", leaving out what is empty.
    QString text() const;
};

QString severityName(Severity severity);
/// Null if none is an error.
const Diagnostic* firstError(std::span<const Diagnostic> problems);
std::vector<Diagnostic> errorsAmong(std::vector<Diagnostic> problems);

/// Thrown when a file cannot be read, converted or written.
class Failure : public std::exception {
public:
    Failure(const QString& place, const QString& cause, Index record = kNone);
    explicit Failure(const QString& cause);

    const Diagnostic& diagnostic() const { return m_diagnostic; }
    const char* what() const noexcept override { return m_what.constData(); }

private:
    Diagnostic m_diagnostic;
    QByteArray m_what;
};

} // namespace irscope
