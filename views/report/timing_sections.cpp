#include "model/analysis/timed_graph.h"
#include "model/core/text.h"
#include "views/panels/rich_text.h"
#include "views/report/sections.h"
#include "views/report/source_paths.h"

namespace irscope {
namespace {

ReportCell decimalCell(double number, int decimals)
{
    return {.text = QString::number(number, 'f', decimals), .data = number};
}

ReportTable timesTable(const TimedGraphPtr& timed, bool ofNodes)
{
    using ColumnKind = ReportColumn::Kind;
    std::vector<const TimedEntry*> entries;
    for (const TimedEntry& entry : timed->entries) {
        if ((entry.node != kNone) == ofNodes)
            entries.push_back(&entry);
    }
    ReportTable table{{ofNodes ? ReportColumn{u"Node"_s, ColumnKind::Node} : ReportColumn{u"Name"_s},
                       {u"Microseconds"_s, ColumnKind::Number},
                       {u"Percent"_s, ColumnKind::Number},
                       {u"Calls"_s, ColumnKind::Number},
                       {.title = u"Match"_s, .isRedundant = !timed->snapshot},
                       {.title = u"Guess"_s, .isRedundant = true}},
                      std::ssize(entries)};
    table.row = [timed, entries = std::move(entries)](qint64 row) -> ReportRow {
        const TimedEntry& entry = *entries[row];
        return {{timed->nameOf(entry)},
                decimalCell(entry.microseconds, 3),
                decimalCell(timed->percentOf(entry), 2),
                ReportCell::number(entry.calls),
                {entry.matchText(), entry.isGuess() ? ReportCell::Tone::Warning : ReportCell::Tone::Plain},
                {entry.isGuess() ? u"yes"_s : u"no"_s, ReportCell::Tone::Plain, entry.isGuess()}};
    };
    return table;
}

} // namespace

std::vector<ReportSection> timingSections(const TimedGraphPtr& timed, bool hidesPaths)
{
    const bool hasGraph = timed->snapshot != nullptr;
    ReportSection times{.title = u"Timings"_s,
                        .facts = {{u"File"_s, {reportedPath(timed->path, hidesPaths)}},
                                  {u"Format"_s, {timed->document->formatName()}},
                                  {u"Time"_s, {durationText(timed->microseconds)}},
                                  {u"Microseconds"_s, decimalCell(timed->microseconds, 3)},
                                  {u"Rows read"_s, ReportCell::number(std::ssize(timed->table->rows))}},
                        .table = timesTable(timed, hasGraph)};
    for (const Diagnostic& note : timed->notes)
        times.notes << sentence(note.text());
    if (!hasGraph)
        return {std::move(times)};
    times.facts.insert(times.facts.end(), {{u"Timed nodes"_s, ReportCell::number(timed->timedNodes)},
                                           {u"Guessed nodes"_s, ReportCell::number(timed->guessedNodes)},
                                           {u"Untimed nodes"_s, ReportCell::number(std::ssize(timed->untimed))},
                                           {u"Rows of inputs"_s, ReportCell::number(timed->inputRows)}});
    return {std::move(times),
            {.title = u"Rows without a node"_s,
             .notes = timed->unmatchedRows ? QStringList() : QStringList{u"None."_s},
             .table = timesTable(timed, false)}};
}

} // namespace irscope
