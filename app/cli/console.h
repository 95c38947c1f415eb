#pragma once

#include "model/core/failure.h"
#include "model/core/progress.h"

#include <QJsonObject>

#include <span>
#include <thread>

namespace irscope {

/// One line on standard output. Whatever it holds, it cannot steer the terminal.
void printLine(const QString& line = {});
/// Rows with their columns lined up, indented by two.
void printTable(std::vector<QStringList> rows);
void printJson(const QJsonObject& object);
void flushOutput();
/// Whether everything printed has arrived, or its reader wanted no more. If not, it says why.
bool finishOutput();

/// "irscope: text" on standard error.
void complain(const QString& text);
/// "irscope: FILE: place: cause". A failure to write names the output instead.
void complain(const QString& path, const Failure& failure);
void printNotes(const QString& path, std::span<const Diagnostic> notes);

QJsonObject jsonOf(const Diagnostic& diagnostic);

/// While it lives, shows how far a long job is, if standard error is a terminal.
class ProgressLine {
public:
    explicit ProgressLine(const Progress& progress);

private:
    std::jthread m_painter;
};

} // namespace irscope
