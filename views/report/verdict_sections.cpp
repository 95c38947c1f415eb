#include "model/analysis/signature.h"
#include "model/analysis/verdict.h"
#include "model/core/text.h"
#include "model/verify/verification.h"
#include "views/compare/block_names.h"
#include "views/conversion_verdict.h"
#include "views/panels/rich_text.h"
#include "views/report/sections.h"
#include "views/report/source_paths.h"

#include <QLocale>

#include <algorithm>
#include <numeric>

namespace irscope {
namespace {

using Kind = ReportColumn::Kind;
using Tone = ReportCell::Tone;

constexpr std::size_t kMostPortsInACell = 3;
constexpr qsizetype kMostBlocksInAVerdict = 3;

ReportCell resultsVerdict(const Verification& verification)
{
    using Verdict = Verification::Verdict;
    if (verification.verdict == Verdict::CannotTell)
        return {u"Whether they compute the same is not known: %1."_s.arg(verification.text.section(u": "_s, 1)),
                Tone::Dim};
    QStringList sentences{sentence(verification.text)};
    const auto differing = std::ranges::find_if(
        verification.outputs, [](const Verification::Output& output) { return !output.distance.agrees(); });
    if (differing != verification.outputs.end() && differing->distance.mismatch.isEmpty()) {
        sentences << u"The largest error in %1 is %2."_s.arg(
            differing->name, QString::number(differing->distance.largestAbsolute, 'g', 2));
    }
    const auto has = [&](UsedInput::Origin origin) {
        return std::ranges::count(verification.inputs, origin, &UsedInput::origin) > 0;
    };
    if (has(UsedInput::Origin::Given))
        sentences << u"Both ran on given inputs."_s;
    else if (has(UsedInput::Origin::Seed))
        sentences << u"Both ran on the same random inputs."_s;
    for (const Diagnostic& note : verification.notes) {
        if (note.severity != Severity::Note)
            sentences << sentence(note.message);
    }
    return {sentences.join(u' '), verification.verdict == Verdict::Differ ? Tone::Bad
                                  : problemCount(verification.notes)      ? Tone::Warning
                                                                          : Tone::Good};
}

ReportCell conversionVerdict(const Review& review)
{
    qint64 all = 0;
    qint64 ofMeaning = 0;
    for (const ConversionOutput& output : review.result.outputs) {
        if (!output.changes)
            continue;
        for (const ChangeGroup& group : output.changes->groups()) {
            all += group.count;
            ofMeaning += group.keepsMeaning ? group.count : 0;
        }
    }
    QString text = u"%1: %2"_s.arg(review.title, counted(all, u"change"_s));
    if (review.replacement && all)
        text += u", of which %L1 %2 meaning"_s.arg(ofMeaning).arg(ofMeaning == 1 ? u"affects"_s : u"affect"_s);
    if (const qint64 warnings = problemCount(review.result.notes))
        return {u"%1, with %2."_s.arg(text, counted(warnings, u"warning"_s)), Tone::Warning};
    return {text + u'.'};
}

ReportCell modelVerdict(const Snapshot& snapshot, const Costs& costs)
{
    if (snapshot.graph.entry == kNone)
        return {};
    QStringList parts{counted(operatorCountOf(snapshot), u"operator"_s)};
    if (costs.parameters.isNumber())
        parts << costs.parameters.roundedText() + u" parameters"_s;
    if (costs.macs.isNumber())
        parts << costs.macs.roundedText(u"MACs"_s);
    return {parts.join(u", "_s) + u'.'};
}

/// ", in stage2/unit1", if the differences that do not follow from others lie in a few blocks.
QString whereabouts(const DiffChangeList& changes, const ComparedBlocks& blocks)
{
    QStringList paths;
    for (Index group = 0; group < changes.groups().size(); ++group) {
        for (Index row = 0; !changes.isIncidental(group) && row < changes.groups()[group].count; ++row) {
            const auto [before, after] = changes.nodesOf(group, row);
            const QString path = blocks.pathOf(before, after);
            if (!paths.contains(path))
                paths << path;
            if (path.isEmpty() || paths.size() > kMostBlocksInAVerdict)
                return {};
        }
    }
    return paths.isEmpty() ? QString() : u", in "_s + QLocale(QLocale::English).createSeparatedList(paths);
}

QString typesOfPorts(const std::vector<Port>& ports)
{
    QStringList types;
    for (const Port& port : std::span(ports).first(std::min(ports.size(), kMostPortsInACell)))
        types << (port.type ? port.type->text() : u"unknown"_s);
    if (ports.size() > kMostPortsInACell)
        types << u"and %1 more"_s.arg(ports.size() - kMostPortsInACell);
    return types.join(u", "_s);
}

} // namespace

qint64 operatorCountOf(const Snapshot& snapshot)
{
    return std::accumulate(snapshot.operatorCounts.begin(), snapshot.operatorCounts.end(), qint64{0});
}

ReportCell totalCell(const Total& total)
{
    if (total.isNumber())
        return ReportCell::number(total.known);
    return {total.shortText(), total.unknownNodes ? Tone::Dim : Tone::Plain, QJsonValue(), total.known,
            total.formula()};
}

ReportCell changeOfTotal(const Total& before, const Total& after)
{
    if (!before.isNumber() || !after.isNumber())
        return {before.formula().isEmpty() || before != after ? u"unknown"_s : u"same"_s, Tone::Dim, QJsonValue()};
    const qint64 gain = after.known - before.known;
    if (!gain)
        return {u"same"_s, Tone::Dim, 0};
    const QString sign = gain > 0 ? u"+"_s : u"−"_s;
    QString text = sign + ReportCell::number(std::abs(gain)).text;
    const double percent =
        before.known ? 100 * std::abs(static_cast<double>(gain) / static_cast<double>(before.known)) : 0;
    if (percent >= 0.05)
        text += u" (%1%2%)"_s.arg(sign, QString::number(percent, 'f', 1));
    return {text, Tone::Warning, gain};
}

std::vector<ReportCell> verdictOf(const ReportSubject& subject, const ComparedBlocks* blocks, const Costs& costs,
                                  std::span<const Diagnostic> problems)
{
    std::vector<ReportCell> lines;
    if (subject.comparison) {
        const GraphDiff& diff = *subject.comparison->diff;
        lines.push_back(
            {sentence(diffSummary(diff) + (blocks ? whereabouts(*subject.comparison->changes, *blocks) : QString()))});
        if (!subject.verification && !diff.isEmpty())
            lines.push_back({u"The models were not run, so their results may differ."_s, Tone::Dim});
        else if (subject.verification
                 && (!diff.isEmpty() || subject.verification->verdict != Verification::Verdict::CannotTell))
            lines.push_back(resultsVerdict(*subject.verification));
    } else {
        lines.push_back(subject.review ? conversionVerdict(*subject.review) : modelVerdict(*subject.snapshot, costs));
    }
    if (const ConversionVerdict* checked = subject.reviewVerdict.get()) {
        if (!checked->loadError.isEmpty())
            lines.push_back({u"%1 would not load it: %2"_s.arg(checked->loader, checked->loadError), Tone::Bad});
        else if (!checked->loader.isEmpty())
            lines.push_back({checked->loader + u" would load it."_s, Tone::Good});
        lines.push_back(checked->whyNotRun.isEmpty()
                            ? resultsVerdict(checked->verification)
                            : ReportCell{u"The results were not compared: %1."_s.arg(checked->whyNotRun), Tone::Dim});
    }
    const QString file = subject.comparison                              ? u"The new file"_s
                         : subject.review && subject.review->replacement ? u"The result"_s
                                                                         : u"The file"_s;
    if (problemCount(problems)) {
        lines.push_back({u"%1 has %2."_s.arg(file, verdictOn(problems, {})),
                         countOf(problems, Severity::Error) ? Tone::Bad : Tone::Warning});
    } else if (!subject.comparison) {
        lines.push_back({file + u" has no problems."_s, Tone::Good});
    }
    std::erase_if(lines, [](const ReportCell& line) { return line.text.isEmpty(); });
    return lines;
}

ReportSection verificationSection(const Verification& verification)
{
    return {.title = u"Verification"_s,
            .facts = {{u"Verdict"_s, {verdictName(verification.verdict)}}, {u"Details"_s, {verification.text}}}};
}

ReportSection beforeAndAfterSection(const ReportSubject& subject, const Snapshot& before, const Costs& costsBefore,
                                    const Costs& costsAfter)
{
    const Snapshot& after = *subject.snapshot;
    std::vector<ReportColumn> columns{{u"Side"_s}, {u"File"_s}, {u"Format"_s}};
    std::vector<ReportRow> rows{
        {{u"Before"_s}, {reportedPath(subject.beforePath, subject.hidesPaths)}, {before.formatAndVersion()}},
        {{u"After"_s}, {reportedPath(subject.path, subject.hidesPaths)}, {after.formatAndVersion()}},
        {{u"Change"_s}, {}, {}}};
    const Signature old = signatureOf(before.graph, before.graph.entry);
    const Signature fresh = signatureOf(after.graph, after.graph.entry);
    for (const auto& [title, ports] :
         {std::pair{u"Inputs"_s, &Signature::inputs}, {u"Outputs"_s, &Signature::outputs}}) {
        const QString one = typesOfPorts(old.*ports);
        const QString other = typesOfPorts(fresh.*ports);
        columns.push_back({.title = title, .isRedundant = one == other});
        rows[0].push_back({one});
        rows[1].push_back({other});
        rows[2].emplace_back();
    }
    const auto add = [&](const QString& title, const Total& one, const Total& other) {
        columns.push_back({title, Kind::Number});
        rows[0].push_back(totalCell(one));
        rows[1].push_back(totalCell(other));
        rows[2].push_back(changeOfTotal(one, other));
    };
    add(u"Operators"_s, {operatorCountOf(before)}, {operatorCountOf(after)});
    add(u"Parameters"_s, costsBefore.parameters, costsAfter.parameters);
    add(u"Parameter bytes"_s, costsBefore.parameterBytes, costsAfter.parameterBytes);
    add(u"MACs"_s, costsBefore.macs, costsAfter.macs);
    return {.title = u"Before and after"_s, .table = ReportTable::of(std::move(columns), std::move(rows))};
}

} // namespace irscope
