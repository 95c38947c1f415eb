#include "app/cli/console.h"

#include "app/actions/save.h"
#include "model/core/text.h"

#include <QJsonDocument>

#include <cerrno>
#include <condition_variable>
#include <cstdio>
#include <system_error>

#ifdef Q_OS_WIN
#include <io.h>
#else
#include <unistd.h>
#endif

namespace irscope {
namespace {

using namespace std::chrono_literals;

/// One long name must not push every other row's columns aside.
constexpr qsizetype kWidestAlignedCell = 40;

std::mutex terminalMutex;
qsizetype progressWidth = 0;
int firstOutputError = 0;

void noteOutputResult(bool hasSucceeded)
{
    if (!hasSucceeded && !firstOutputError)
        firstOutputError = errno;
}

void showProgress(const QString& text)
{
    if (progressWidth || !text.isEmpty())
        std::fprintf(stderr, "\r%*s\r%s", static_cast<int>(progressWidth), "", qUtf8Printable(text));
    progressWidth = text.size();
}

void write(std::FILE* stream, const QByteArray& bytes)
{
    const std::scoped_lock lock(terminalMutex);
    showProgress({});
    if (stream == stderr)
        noteOutputResult(std::fflush(stdout) == 0);
    const auto size = static_cast<std::size_t>(bytes.size());
    const bool isWritten = std::fwrite(bytes.constData(), 1, size, stream) == size;
    if (stream == stdout)
        noteOutputResult(isWritten && !std::ferror(stdout));
}

} // namespace

void printLine(const QString& line)
{
    write(stdout, printable(line).toUtf8() + '\n');
}

void printTable(std::vector<QStringList> rows)
{
    std::vector<qsizetype> widths;
    for (QStringList& row : rows) {
        for (QString& cell : row)
            cell = printable(cell);
        widths.resize(std::max<std::size_t>(widths.size(), row.size()));
        for (qsizetype column = 0; column < row.size(); ++column)
            widths[column] = std::max(widths[column], std::min(row[column].size(), kWidestAlignedCell));
    }
    for (const QStringList& row : rows) {
        QString line;
        for (qsizetype column = 0; column < row.size(); ++column)
            line += u"  "_s + (column + 1 < row.size() ? row[column].leftJustified(widths[column]) : row[column]);
        printLine(line);
    }
}

void printJson(const QJsonObject& object)
{
    write(stdout, QJsonDocument(object).toJson());
}

void flushOutput()
{
    const std::scoped_lock lock(terminalMutex);
    noteOutputResult(std::fflush(stdout) == 0);
}

bool finishOutput()
{
    flushOutput();
    if (!firstOutputError || firstOutputError == EPIPE)
        return true;
    complain(u"cannot write to standard output: "_s
             + QString::fromStdString(std::generic_category().message(firstOutputError)));
    return false;
}

void complain(const QString& text)
{
    write(stderr, "irscope: " + printable(text).toUtf8() + '\n');
}

void complain(const QString& path, const Failure& failure)
{
    const bool namesItsFile = dynamic_cast<const OutputFailure*>(&failure) != nullptr;
    complain((namesItsFile ? QString() : path + u": "_s) + failure.diagnostic().text());
}

void printNotes(const QString& path, std::span<const Diagnostic> notes)
{
    for (const Diagnostic& note : notes)
        complain(u"%1: %2: %3"_s.arg(path, severityName(note.severity), note.text()));
}

QJsonObject jsonOf(const Diagnostic& diagnostic)
{
    const auto orNull = [](const QString& text) { return text.isEmpty() ? QJsonValue() : QJsonValue(text); };
    return {{u"severity"_s, severityName(diagnostic.severity)},
            {u"place"_s, orNull(diagnostic.place)},
            {u"message"_s, diagnostic.message},
            {u"record"_s, diagnostic.record == kNone ? QJsonValue() : QJsonValue(qint64{diagnostic.record})},
            {u"remedy"_s, orNull(diagnostic.remedy)}};
}

ProgressLine::ProgressLine(const Progress& progress)
{
    if (!isatty(fileno(stderr)))
        return;
    m_painter = std::jthread([&progress](const std::stop_token& stop) {
        std::condition_variable_any sleeper;
        std::unique_lock lock(terminalMutex);
        for (auto pause = 500ms; !sleeper.wait_for(lock, stop, pause, [&] { return stop.stop_requested(); });
             pause = 100ms) {
            const Progress::State state = progress.state();
            showProgress(printable(state.stage) + (state.percent < 0 ? u"…"_s : u" %1%"_s.arg(state.percent)));
        }
        showProgress({});
    });
}

} // namespace irscope
