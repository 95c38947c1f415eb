#include "model/containers/log.h"

#include "model/containers/timeline.h"
#include "model/core/log_lines.h"
#include "model/core/text.h"

#include <QRegularExpression>

#include <algorithm>

namespace irscope::containers {
namespace {

constexpr std::size_t kHeadLength = 4096;

QString nameOfDump(const Dump& dump)
{
    const PassStep& step = dump.step;
    if (step.pass.isEmpty())
        return u"Dump at line %1"_s.arg(dump.firstLine);
    const QString when = step.when == PassStep::When::Before  ? u"Before "_s
                         : step.when == PassStep::When::After ? u"After "_s
                                                              : QString();
    return when + step.pass + (dump.hasPassFailed ? u" (failed)"_s : QString());
}

class Log : public Collection {
public:
    Log(SourcePtr source, std::vector<Dump> dumps, const Readers& readers)
        : m_source(std::move(source))
        , m_dumps(std::move(dumps))
        , m_readers(readers)
    {
        linkDumps(m_dumps, m_source->text());
        files << m_source->path();
        const QString stem = stemFor(m_source->path()) + u'-';
        modules.reserve(m_dumps.size());
        for (const Dump& dump : m_dumps) {
            // The last, unless the log ends in the middle of it.
            if (dump.isWhole)
                defaultModule = static_cast<Index>(modules.size());
            const bool isRelay = dump.language == Language::Relay;
            modules.push_back({nameOfDump(dump),
                               stem + QString::number(modules.size()) + (isRelay ? u".relay"_s : u".mlir"_s),
                               dump.firstLine, isRelay ? u"Relay text"_s : u"MLIR"_s, dump.step});
        }
    }

    Kind kind() const override { return Kind::Log; }

    OpenedModule open(Index module, bool /*attachesWeights*/, Progress& progress) const override
    {
        return read(module, cleanTextOf(m_source->text(), m_dumps.at(module)), progress);
    }

    OpenedModule openBeside(Index module, Index other, bool attachesWeights, Progress& progress) const override
    {
        const Dump& dump = m_dumps.at(module);
        const QString function = other < m_dumps.size() ? m_dumps[other].step.scope : QString();
        if (function.isEmpty() || !dump.step.scope.isEmpty())
            return open(module, attachesWeights, progress);
        QByteArray alone = functionAlone(viewOf(cleanTextOf(m_source->text(), dump)), function);
        if (alone.isEmpty())
            throw Failure(u"it has no function "_s + function);
        return read(module, std::move(alone), progress);
    }

private:
    OpenedModule read(Index module, QByteArray text, Progress& progress) const
    {
        const QString path = m_source->path() + u'/' + modules[module].fileName;
        return {m_readers.read(
            Source::fromContainer(std::move(text), path, {.linesBefore = m_dumps[module].firstLine - 1}), progress)};
    }

    SourcePtr m_source;
    std::vector<Dump> m_dumps;
    Readers m_readers;
};

/// Spares large JSON and binary files the search.
bool mayBeLog(const Source& source)
{
    static const QRegularExpression kJsonObject(uR"(^\s*\{\s*")"_s);
    const std::string_view head = source.text().substr(0, kHeadLength);
    const auto has = [&](std::string_view part) { return head.find(part) != std::string_view::npos; };
    // A log that two programs wrote to may have zero bytes too.
    if (has({"\0", 1}))
        return has("Running Pass: ") || has("IR Dump ");
    if (!QString::fromLatin1(head.data(), std::ssize(head)).contains(kJsonObject))
        return true;
    // A log may start with a line of JSON.
    const std::size_t last = source.text().find_last_not_of(" \t\r\n");
    const std::string_view firstLine = head.substr(0, head.find_first_of("\r\n"));
    return firstLine.ends_with('}') && firstLine.size() < std::min(head.size(), last);
}

/// Whether the dumps are to be taken out of the text, rather than the text be read whole.
bool standAmongOtherText(const ScannedLog& log, const Source& source, const Readers& readers)
{
    const Dump& first = log.dumps.front();
    if (log.passHeaders > 1 || (log.isDecorated && withoutIndent(first.prefix).size() == first.prefix.size()))
        return true;
    // MLIR allows any operation at the top of a file, and any number of modules.
    if (std::ranges::count(log.dumps, Language::Relay, &Dump::language) == 0)
        return (log.passHeaders > 0 && (log.otherLines > 0 || log.dumps.size() > 1)) || !readers.claimant(source);
    if (log.dumps.size() > 1)
        return true;
    // Where indentation has misled the search for its end, the rest is no other text.
    return log.otherLines > 0
           && (braceBalance(viewOf(cleanTextOf(source.text(), first))) == 0 || !readers.claimant(source));
}

std::vector<Diagnostic> notesOnUnread(const ScannedLog& log)
{
    std::vector<Diagnostic> notes;
    if (log.tir.count) {
        notes.push_back({Severity::Note, u"line %1"_s.arg(log.tir.firstLine),
                         counted(log.tir.count, u"function"_s) + u" in TIR's text format, which no tool reads back"_s,
                         kNone, u"save the module with tvm.ir.save_json where it was printed"_s});
    }
    if (log.script.count) {
        notes.push_back({Severity::Note, u"line %1"_s.arg(log.script.firstLine),
                         counted(log.script.count, u"dump"_s) + u" of TVMScript, which only TVM parses"_s, kNone,
                         u"save the module with tvm.ir.save_json where it was printed"_s});
    }
    return notes;
}

/// Unless it is a file of TIR or TVMScript, which the catalog names, or something that a format reads.
void refuseIfLog(const ScannedLog& log, const Source& source, const Readers& readers)
{
    const bool isPythonFile = log.script.count > 0 && source.text().find("import tvm") != std::string_view::npos;
    const bool holdsUnread = log.tir.count + log.script.count > 0;
    if (!log.passHeaders && !log.isDecorated && !(holdsUnread && log.otherLines > 0 && !isPythonFile))
        return;
    if (!holdsUnread && readers.claimant(source))
        return;
    const std::vector<Diagnostic> unread = notesOnUnread(log);
    const QString cause = u"this is a log without a module in Relay's or MLIR's text format"_s;
    throw NoModule(unread.empty()
                       ? cause
                       : cause + u": it has only "_s
                             + Diagnostic{.message = unread.back().message, .remedy = unread.back().remedy}.text());
}

} // namespace

CollectionPtr listLog(const SourcePtr& source, const Readers& readers, Progress& progress, const Limits& limits)
{
    if (!mayBeLog(*source))
        return nullptr;
    progress.beginStage(u"Looking for dumps"_s);
    ScannedLog scanned = scanLog(source->text(), limits.dumps, progress);
    if (scanned.dumps.empty()) {
        refuseIfLog(scanned, *source, readers);
        return nullptr;
    }
    if (!standAmongOtherText(scanned, *source, readers))
        return nullptr;
    auto log = std::make_shared<Log>(source, std::move(scanned.dumps), readers);
    log->notes = notesOnUnread(scanned);
    for (Diagnostic& note : log->notes)
        note.message.prepend(u"not listed: "_s);
    return log;
}

} // namespace irscope::containers
