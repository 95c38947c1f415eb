#include "app/cli/timings_flag.h"

#include "app/actions/timings.h"
#include "app/cli/console.h"
#include "model/core/text.h"

#include <QJsonArray>

namespace irscope {
namespace {

constexpr std::size_t kMostTimesPrinted = 40;
constexpr qsizetype kMostUnmatchedNamed = 5;

void nameUnmatchedRows(const TimedGraph& timed)
{
    QStringList names;
    for (const TimedEntry& entry : timed.entries) {
        if (entry.node == kNone && names.size() <= kMostUnmatchedNamed && !names.contains(timed.nameOf(entry)))
            names << timed.nameOf(entry);
    }
    if (names.size() > kMostUnmatchedNamed)
        names.back() = u"…"_s;
    if (!names.isEmpty()) {
        const Diagnostic note{
            Severity::Note,
            {},
            u"%1 without a node: %2"_s.arg(counted(timed.unmatchedRows, u"row"_s), elided(names.join(u", "_s), 400))};
        printNotes(timed.path, {&note, 1});
    }
}

} // namespace

Flag timingsFlag()
{
    return {u"timings"_s, u"FILE"_s,
            u"Colour the nodes by their times in this debug executor's trace or table, or profiler's report."_s, true};
}

TimedGraphPtr timingsFor(const SnapshotPtr& snapshot, const Invocation& invocation)
{
    const QString name = timingsFlag().name;
    if (!invocation.flags.contains(name))
        return nullptr;
    const QString path = invocation.flags.value(name);
    if (path.isEmpty() || invocation.allValues.value(name).size() > 1)
        throw UsageError(u"--timings takes one file"_s);
    TimingsPtr timings;
    try {
        timings = readTimingsFile(path, invocation.progress);
    } catch (const Failure& failure) {
        throw Failure(u"cannot take timings from %1: %2"_s.arg(printable(path), failure.diagnostic().text()));
    }
    TimedGraphPtr timed = matchTimings(timings, path, snapshot, invocation.progress);
    printNotes(path, timed->notes);
    nameUnmatchedRows(*timed);
    return timed;
}

void printTimings(const TimedGraph& timed)
{
    printLine(u"%1: %2"_s.arg(timed.path, timed.document->formatName()));
    printLine(timed.summary() + u", and no graph"_s);
    printLine();
    printLine(u"Slowest"_s);
    std::vector<QStringList> rows;
    const std::size_t count = std::min(timed.entries.size(), kMostTimesPrinted);
    rows.reserve(count);
    for (const TimedEntry& entry : std::span(timed.entries).first(count)) {
        rows.push_back({timed.nameOf(entry), durationText(entry.microseconds).rightJustified(8),
                        QString::number(timed.percentOf(entry), 'f', 1).rightJustified(5) + u'%',
                        entry.calls > 1 ? counted(entry.calls, u"call"_s) : QString()});
    }
    printTable(std::move(rows));
    if (timed.entries.size() > count)
        printLine(u"  and %1 more, which --json lists"_s.arg(timed.entries.size() - count));
    printLine();
    printLine(u"To see the times on the graph that was run, drop this file on that graph in the window, or use"_s);
    printLine(u"  irscope report GRAPH --timings %1 -o report.html"_s.arg(timed.path));
}

QJsonObject timingsAsJson(const TimedGraph& timed)
{
    QJsonArray rows;
    for (const TimedEntry& entry : timed.entries)
        rows << QJsonObject{
            {u"name"_s, timed.nameOf(entry)}, {u"microseconds"_s, entry.microseconds}, {u"calls"_s, entry.calls}};
    return {{u"microseconds"_s, timed.microseconds}, {u"rows"_s, rows}};
}

} // namespace irscope
