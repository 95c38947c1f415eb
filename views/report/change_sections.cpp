#include "model/core/text.h"
#include "views/compare/block_names.h"
#include "views/panels/rich_text.h"
#include "views/report/sections.h"
#include "views/report/source_paths.h"

#include <QJsonArray>

#include <algorithm>

namespace irscope {
namespace {

using Kind = ReportColumn::Kind;
using Tone = ReportCell::Tone;

/// In a brief report, more types that follow from others, or more renamings, are only counted.
constexpr Index kMostIncidentalRows = 8;

struct Group {
    std::shared_ptr<const ChangeList> list;
    Index index = 0;
    QString fileName;

    const ChangeGroup& facts() const { return list->groups()[index]; }
};

void addGroups(std::vector<Group>& groups, const std::shared_ptr<const ChangeList>& list, const QString& fileName = {})
{
    for (Index index = 0; list && index < list->groups().size(); ++index)
        groups.push_back({list, index, fileName});
}

std::vector<Group> groupsOf(const Review& review)
{
    std::vector<Group> groups;
    for (const ConversionOutput& output : review.result.outputs)
        addGroups(groups, output.changes, output.fileName);
    return groups;
}

Tone toneOf(ChangeKind kind)
{
    return kind == ChangeKind::Filled      ? Tone::Good
           : kind == ChangeKind::Dropped   ? Tone::Bad
           : kind == ChangeKind::Rewritten ? Tone::Warning
                                           : Tone::Dim;
}

ReportCell valueCell(const QString& subject, const QString& text, bool hidesPaths)
{
    return text.isEmpty() ? ReportCell{u"(absent)"_s, Tone::Dim, QJsonValue()}
                          : ReportCell{reportedValue(subject, text, hidesPaths)};
}

/// How many rows each group may have, so that a large one does not crowd out those after it.
qint64 shareOfEach(const std::vector<Group>& groups, qint64 mostRows)
{
    std::vector<qint64> counts(groups.size());
    std::ranges::transform(groups, counts.begin(), [](const Group& group) { return group.facts().count; });
    std::ranges::sort(counts);
    for (qint64 left = std::ssize(counts); const qint64 count : counts) {
        if (count > mostRows / left)
            return std::max<qint64>(1, mostRows / left);
        mostRows -= count;
        --left;
    }
    return kNone;
}

bool hasChangedElements(const GraphDiff& diff)
{
    const auto isMeasured = [](const Difference& difference) { return difference.distance.has_value(); };
    const auto hasMeasured = [&](const PairDiff& pair) { return std::ranges::any_of(pair.differences, isMeasured); };
    return std::ranges::any_of(diff.changed, hasMeasured) || std::ranges::any_of(diff.changedFunctions, hasMeasured)
           || std::ranges::any_of(diff.modelDifferences, isMeasured);
}

using RowOfChange = std::function<ReportRow(const Group& group, Index position)>;

ReportTable changeTable(std::vector<ReportColumn> columns, std::vector<Group> groups, qint64 mostRows,
                        RowOfChange rowOf)
{
    ReportTable table{std::move(columns)};
    const qint64 share = shareOfEach(groups, mostRows);
    std::vector<qint64> starts;
    for (const Group& group : groups) {
        const qint64 listed = std::min<qint64>(share, group.facts().count);
        starts.push_back(table.rowCount);
        table.rowCount += listed;
        table.omittedRows += group.facts().count - listed;
    }
    table.row = [starts = std::move(starts), groups = std::move(groups), rowOf = std::move(rowOf)](qint64 row) {
        const auto group = std::ranges::upper_bound(starts, row) - starts.begin() - 1;
        return rowOf(groups[group], static_cast<Index>(row - starts[group]));
    };
    return table;
}

} // namespace

ReportSection differencesSection(const ReportSubject& subject, const std::shared_ptr<const ComparedBlocks>& blocks,
                                 const ReportFormat& format)
{
    const Comparison& comparison = *subject.comparison; // NOLINT(bugprone-unchecked-optional-access): required
    const GraphDiff& diff = *comparison.diff;
    ReportSection section{.title = u"Differences"_s};
    if (format.isForPrograms) {
        section.facts = {{u"Against"_s, {reportedPath(subject.beforePath, subject.hidesPaths)}},
                         {u"Old format"_s, {comparison.before->formatAndVersion()}},
                         {u"Same structure"_s, {diff.isEmpty() ? u"yes"_s : u"no"_s, Tone::Plain, diff.isEmpty()}},
                         {u"Nodes added"_s, ReportCell::number(std::ssize(diff.added))},
                         {u"Nodes removed"_s, ReportCell::number(std::ssize(diff.removed))},
                         {u"Nodes changed"_s, ReportCell::number(std::ssize(diff.changed))}};
        section.notes << sentence(diffSummary(diff));
    }
    std::vector<Group> groups;
    addGroups(groups, comparison.changes);
    if (groups.empty() && !format.isForPrograms)
        section.notes << u"None."_s;
    const auto isOnlyCounted = [&](const Group& group) {
        return format.isBrief && comparison.changes->isIncidental(group.index)
               && group.facts().count > kMostIncidentalRows;
    };
    for (const Group& group : groups) {
        if (isOnlyCounted(group)) {
            section.notes << u"%1 An HTML report lists the %2 of this kind."_s.arg(
                group.facts().reason, counted(group.facts().count, u"row"_s));
        }
    }
    std::erase_if(groups, isOnlyCounted);

    const auto rowOf = [comparison, blocks, hidesPaths = subject.hidesPaths](const Group& group,
                                                                             Index position) -> ReportRow {
        const DiffEntry entry = comparison.changes->entry(comparison.changes->firstRowOf(group.index) + position);
        const bool isOfNode = entry.nodeBefore != kNone || entry.nodeAfter != kNone;
        const QString what = isOfNode ? entry.subject : group.list->change(group.index, position).subject;
        return {{group.facts().step.toLower(), toneOf(group.facts().kind)},
                {isOfNode ? entry.owner : QString()},
                {what},
                valueCell(what, entry.before, hidesPaths),
                valueCell(what, entry.after, hidesPaths),
                {QString(group.facts().reason).replace(u"first"_s, u"old"_s).replace(u"second"_s, u"new"_s), Tone::Dim},
                {entry.elements},
                {blocks->pathOf(entry.nodeBefore, entry.nodeAfter)}};
    };
    section.table = changeTable({{u"Change"_s},
                                 {u"Node"_s, Kind::Node},
                                 {u"Subject"_s},
                                 {u"Before"_s},
                                 {u"After"_s},
                                 {u"Reason"_s},
                                 {.title = u"Elements"_s, .isRedundant = !hasChangedElements(diff)},
                                 {.title = u"Block"_s, .isRedundant = !blocks->areNamed()}},
                                std::move(groups), format.mostRows, rowOf);
    return section;
}

ReportSection conversionSection(const ReportSubject& subject)
{
    const Review& review = *subject.review;
    ReportSection section{.title = u"Conversion"_s};
    std::vector<ReportRow> rows;
    qint64 total = 0;
    for (const Group& group : groupsOf(review)) {
        const ChangeGroup& facts = group.facts();
        total += facts.count;
        rows.push_back({{facts.step},
                        {changeKindName(facts.kind), toneOf(facts.kind)},
                        ReportCell::number(facts.count),
                        {facts.reason}});
        if (!review.replacement)
            rows.back().push_back({group.fileName});
    }
    std::vector<ReportColumn> columns{{u"Step"_s}, {u"Change"_s}, {u"Count"_s, Kind::Number}, {u"Reason"_s}};
    if (!review.replacement)
        columns.push_back({u"File"_s});
    section.table = ReportTable::of(std::move(columns), std::move(rows));

    const std::vector<ConversionOutput>& outputs = review.result.outputs;
    section.facts = {
        {u"Action"_s, {review.title}},
        {u"From"_s, {review.source->formatAndVersion()}},
        {u"To"_s,
         {review.replacement ? review.replacement->formatAndVersion() : counted(std::ssize(outputs), u"file"_s)}},
        {u"Changes"_s, ReportCell::number(total)}};
    if (review.replacement) {
        section.facts.push_back({u"State"_s, {subject.isReviewPending ? u"not applied yet"_s : u"applied"_s}});
        section.notes << u"The rest of this report describes the conversion's result."_s;
    } else {
        QStringList names;
        for (const ConversionOutput& output : outputs)
            names << output.fileName;
        section.facts.push_back({u"Files"_s, {names.join(u", "_s), Tone::Plain, QJsonArray::fromStringList(names)}});
    }
    return section;
}

ReportSection changesSection(const ReportSubject& subject, qint64 mostRows)
{
    const auto rowOf = [hidesPaths = subject.hidesPaths](const Group& group, Index position) -> ReportRow {
        const Change change = group.list->change(group.index, position);
        return {{group.facts().step},
                {changeKindName(group.facts().kind), toneOf(group.facts().kind)},
                change.sourceRecord == kNone ? ReportCell{.data = QJsonValue()}
                                             : ReportCell::number(change.sourceRecord),
                {change.subject},
                valueCell(change.subject, change.before, hidesPaths),
                valueCell(change.subject, change.after, hidesPaths)};
    };
    ReportSection section{
        .title = u"Changes"_s,
        .table = changeTable(
            {{u"Step"_s}, {u"Change"_s}, {u"Record"_s, Kind::Number}, {u"Subject"_s}, {u"Before"_s}, {u"After"_s}},
            groupsOf(*subject.review), mostRows, rowOf)};
    if (!section.table.rowCount)
        section.notes << u"The conversion lists no changes."_s;
    return section;
}

} // namespace irscope
