#include "views/batch/batch_report.h"

#include "model/core/text.h"

namespace irscope {
namespace {

using State = BatchFile::State;
using Tone = ReportCell::Tone;

constexpr auto kNumber = ReportColumn::Kind::Number;

Tone toneOf(State state)
{
    return state == State::Converted ? Tone::Good
           : state == State::Failed  ? Tone::Bad
           : state == State::Blocked ? Tone::Warning
                                     : Tone::Dim;
}

ReportSection summaryOf(std::span<const BatchFile> files)
{
    ReportSection section{.title = u"Summary"_s, .facts = {{u"Files"_s, ReportCell::number(std::ssize(files))}}};
    const auto add = [&](const QString& name, qint64 count) {
        section.facts.push_back({name, ReportCell::number(count)});
    };
    add(u"Converted"_s, countIn(files, State::Converted));
    add(u"Failed"_s, countIn(files, State::Failed));
    add(u"Not replaced"_s, countIn(files, State::Blocked));
    add(u"Skipped"_s, countIn(files, State::Skipped));
    add(u"Not run"_s, countIn(files, State::Ready) + countIn(files, State::Unread));
    return section;
}

ReportRow rowOf(const BatchFile& file, const BatchSettings& settings)
{
    const State state = file.outcome.state;
    return {{file.name},
            {file.format},
            {file.version},
            {state == State::Skipped ? QString() : conversionText(file.conversion, settings)},
            {stateName(state), toneOf(state)},
            {state == State::Failed && file.outcome.blamesOutput ? file.outcome.cause.message : file.resultText()},
            {state == State::Converted ? file.outcome.outputName : QString()}};
}

} // namespace

Report batchReport(std::span<const BatchFile> files, const BatchSettings& settings)
{
    std::vector<ReportRow> outcomes;
    std::vector<ReportRow> changes;
    std::vector<ReportRow> notes;
    std::vector<ReportRow> verdicts;
    for (const BatchFile& file : files) {
        outcomes.push_back(rowOf(file, settings));
        if (!file.outcome.verdict.isEmpty())
            verdicts.push_back({{file.name}, {file.outcome.verdict}, {file.outcome.verdictText}});
        for (const ChangeGroup& group : file.outcome.changes)
            changes.push_back({{file.name},
                               {group.step},
                               {changeKindName(group.kind), group.keepsMeaning ? Tone::Warning : Tone::Plain},
                               ReportCell::number(group.count),
                               {group.reason}});
        for (const Diagnostic& note : file.outcome.notes)
            notes.push_back({{file.name},
                             {severityName(note.severity), note.severity == Severity::Note ? Tone::Dim : Tone::Warning},
                             {note.text()}});
    }
    Report report{.title = u"Batch conversion"_s, .subtitle = batchSummary(files), .sections = {summaryOf(files)}};
    const auto add = [&](const QString& title, std::vector<ReportColumn> columns, std::vector<ReportRow>& rows) {
        report.sections.push_back({.title = title,
                                   .notes = rows.empty() ? QStringList{u"None."_s} : QStringList(),
                                   .table = ReportTable::of(std::move(columns), std::move(rows))});
    };
    add(u"Files"_s,
        {{u"File"_s}, {u"Format"_s}, {u"Version"_s}, {u"Conversion"_s}, {u"Status"_s}, {u"Result"_s}, {u"Output"_s}},
        outcomes);
    if (!verdicts.empty())
        add(u"Verification"_s, {{u"File"_s}, {u"Verdict"_s}, {u"Details"_s}}, verdicts);
    add(u"Changes"_s, {{u"File"_s}, {u"Step"_s}, {u"Kind"_s}, {u"Count"_s, kNumber}, {u"Reason"_s}}, changes);
    add(u"Warnings and notes"_s, {{u"File"_s}, {u"Severity"_s}, {u"Note"_s}}, notes);
    return report;
}

} // namespace irscope
