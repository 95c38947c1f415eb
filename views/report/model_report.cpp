#include "views/report/model_report.h"

#include "model/analysis/inferred_types.h"
#include "model/analysis/signature.h"
#include "model/analysis/timed_graph.h"
#include "model/analysis/verdict.h"
#include "model/core/text.h"
#include "views/compare/block_names.h"
#include "views/panels/totals_panel.h"
#include "views/report/sections.h"
#include "views/report/source_paths.h"

#include <QJsonArray>
#include <QJsonObject>

#include <algorithm>
#include <array>

namespace irscope {
namespace {

using Kind = ReportColumn::Kind;
using Tone = ReportCell::Tone;

/// A longer table of differences follows their pictures, or it would push them off the first pages.
constexpr qint64 kMostLeadingDifferences = 12;
constexpr qint64 kMostProblemsInBrief = 10;

ReportCell unknown(const QString& text = u"unknown"_s)
{
    return {text, Tone::Dim, QJsonValue()};
}

/// Programs get the type without its mark.
ReportCell typeCell(const ValueType* type, bool isMarked)
{
    return type ? ReportCell{isMarked ? type->text() + kInferredMark : type->text()} : unknown();
}

/// The column that tells programs what the mark tells people.
ReportColumn inferredColumn()
{
    return {.title = u"Type inferred"_s, .isRedundant = true};
}

ReportCell inferredCell(bool isInferred)
{
    return {isInferred ? u"yes"_s : u"no"_s, Tone::Plain, isInferred};
}

ReportSection fileSection(const ReportSubject& subject, std::span<const Diagnostic> problems, bool marksTypes)
{
    const SourceDocument& document = *subject.snapshot->document;
    const std::optional<QString> version = document.version();
    const Tone tone = countOf(problems, Severity::Error) ? Tone::Bad
                      : problemCount(problems)           ? Tone::Warning
                                                         : Tone::Good;
    ReportSection section{
        .title = u"File"_s,
        .facts = {{subject.hidesPaths ? u"Name"_s : u"Path"_s, {reportedPath(subject.path, subject.hidesPaths)}},
                  {u"Format"_s, {document.formatName()}},
                  {u"Format id"_s, {document.formatId()}},
                  {u"Version"_s, version ? ReportCell{*version} : unknown(u"none"_s)},
                  {u"Check"_s, {verdictOn(problems, {}), tone}}}};
    if (!subject.snapshot->overrides.isEmpty())
        section.facts.push_back({u"Shapes set"_s, {subject.snapshot->overrides.text(), Tone::Warning}});
    if (subject.snapshot->hasInferredTypes && marksTypes)
        section.notes << u"Types marked %1 are inferred, and not stored in the file."_s.arg(kInferredMark);
    return section;
}

ReportSection totalsSection(const TotalsTable& totals)
{
    const Costs& model = totals.totals.model;
    const auto fact = [](const QString& name, const Total& total) {
        ReportCell cell = totalCell(total);
        cell.text = total.text();
        return ReportFact{name, cell};
    };
    const Snapshot& snapshot = *totals.snapshot;
    ReportSection section{.title = u"Totals"_s,
                          .facts = {{u"Functions"_s, ReportCell::number(std::ssize(snapshot.graph.functions))},
                                    {u"Operators"_s, ReportCell::number(operatorCountOf(snapshot))}}};
    if (snapshot.graph.entry != kNone) {
        section.facts.insert(section.facts.end(),
                             {fact(u"Parameters"_s, model.parameters), fact(u"Parameter bytes"_s, model.parameterBytes),
                              fact(u"Result bytes"_s, model.resultBytes), fact(u"MACs"_s, model.macs)});
    }
    return section;
}

ReportSection listSection(const QString& title, ReportTable table)
{
    QStringList notes = table.rowCount ? QStringList() : QStringList{u"None."_s};
    return {.title = title, .notes = std::move(notes), .table = std::move(table)};
}

ReportSection portsSection(const QString& title, const SnapshotPtr& snapshot, std::vector<Port> ports, bool marksTypes)
{
    const qint64 count = std::ssize(ports);
    return listSection(title, {{{u"Name"_s}, {u"Type"_s}, {u"Node"_s, Kind::Node}, inferredColumn()},
                               count,
                               [snapshot, ports = std::move(ports), marksTypes](qint64 row) -> ReportRow {
                                   const Port& port = ports[row];
                                   return {{port.name},
                                           typeCell(port.type, marksTypes && port.isTypeInferred),
                                           {port.node == kNone ? QString() : snapshot->graph.nodes[port.node].id},
                                           inferredCell(port.isTypeInferred)};
                               }});
}

ReportSection problemsSection(const QString& title, std::vector<Diagnostic> problems)
{
    const qint64 count = std::ssize(problems);
    const auto rowOf = [problems = std::move(problems)](qint64 row) -> ReportRow {
        const Diagnostic& problem = problems[row];
        return {{severityName(problem.severity),
                 std::array{Tone::Dim, Tone::Warning, Tone::Bad}.at(static_cast<std::size_t>(problem.severity))},
                {problem.place},
                {problem.message},
                {problem.remedy}};
    };
    return listSection(title, {{{u"Severity"_s}, {u"Place"_s}, {u"Message"_s}, {u"Remedy"_s}}, count, rowOf});
}

ReportSection operatorsSection(const TotalsTable& totals)
{
    std::vector<TotalsTable::Row> sorted = totals.byOperator;
    std::ranges::stable_sort(sorted, std::greater(), [](const TotalsTable::Row& row) {
        return std::tuple(row.costs.macs.symbolic != 0, row.costs.macs.known, row.count);
    });
    std::vector<ReportRow> rows;
    rows.reserve(sorted.size());
    for (const TotalsTable::Row& row : sorted) {
        rows.push_back({{totals.snapshot->graph.nodes[row.node].op},
                        ReportCell::number(row.count),
                        totalCell(row.costs.parameters),
                        totalCell(row.costs.resultBytes),
                        totalCell(row.costs.macs)});
    }
    return listSection(u"Operators"_s, ReportTable::of({{u"Operator"_s},
                                                        {u"Count"_s, Kind::Number},
                                                        {u"Parameters"_s, Kind::Number},
                                                        {u"Result bytes"_s, Kind::Number},
                                                        {u"MACs"_s, Kind::Number}},
                                                       std::move(rows)));
}

ReportCell inputsCell(const Graph& graph, const Node& node)
{
    QStringList ids;
    for (const Operand& operand : graph.operandsOf(node)) {
        if (operand.value == kNone) {
            ids << u"(absent)"_s;
            continue;
        }
        const Node& producer = graph.nodes[graph.values[operand.value].producer];
        ids << (producer.results.count > 1 ? producer.id + u"[%1]"_s.arg(operand.value - producer.results.first)
                                           : producer.id);
    }
    return {ids.join(u", "_s), Tone::Plain, QJsonArray::fromStringList(ids)};
}

ReportCell resultsCell(const Graph& graph, const Node& node, bool marksTypes)
{
    const auto cellFor = [&](const Value* value) {
        return typeCell(graph.typeOf(value), marksTypes && value && value->isTypeInferred);
    };
    if (node.results.count <= 1)
        return cellFor(graph.mainValue(node));
    QStringList types;
    for (const Value& result : graph.resultsOf(node))
        types << cellFor(&result).text;
    return {types.join(u", "_s)};
}

ReportCell inferredCell(const Graph& graph, const Node& node)
{
    const Value* value = graph.mainValue(node);
    return inferredCell(value && value->isTypeInferred);
}

/// Only JSON lists those that are not set.
ReportCell attributesCell(const Graph& graph, const Node& node, bool hidesPaths)
{
    QStringList set;
    QJsonObject all;
    for (const Attribute& attribute : graph.attributesOf(node)) {
        const QString text = reportedValue(attribute.name, attribute.value.text(), hidesPaths);
        all.insert(attribute.name, attribute.value.isNull() ? QJsonValue() : text);
        if (!attribute.value.isNull() && !text.isEmpty())
            set << attribute.name + u'=' + text;
    }
    return {set.join(u", "_s), Tone::Plain, all};
}

QString operatorOf(const Node& node)
{
    if (!node.op.isEmpty())
        return node.label.isEmpty() || node.kind == NodeKind::Operator ? node.op : node.op + u' ' + node.label;
    return node.kind == NodeKind::Input ? u"input"_s : node.kind == NodeKind::Output ? u"output"_s : u"constant"_s;
}

/// The entry function's first, so that a cut takes the others'.
std::vector<Index> nodesInOrder(const Graph& graph, bool weights)
{
    std::vector<Index> nodes;
    for (Index function = 0; function < graph.functions.size(); ++function) {
        std::ranges::copy_if(graph.nodesOf[function], std::back_inserter(nodes),
                             [&](Index node) { return graph.nodes[node].isWeight == weights; });
    }
    std::stable_partition(nodes.begin(), nodes.end(),
                          [&](Index node) { return graph.nodes[node].function == graph.entry; });
    return nodes;
}

ReportColumn nameColumn(const Graph& graph, const std::vector<Index>& nodes)
{
    const auto isToldById = [&](Index index) {
        const Node& node = graph.nodes[index];
        return node.name.isEmpty() || node.name == node.id;
    };
    return {.title = u"Name"_s, .isRedundant = std::ranges::all_of(nodes, isToldById)};
}

ReportColumn functionColumn(const Graph& graph)
{
    return {.title = u"Function"_s, .isRedundant = graph.functions.size() == 1};
}

ReportSection nodesSection(const TotalsTable& totals, bool hidesPaths, bool marksTypes)
{
    std::vector<Index> nodes = nodesInOrder(totals.snapshot->graph, false);
    // What computes nothing has no costs, which is not the same as zero.
    std::vector<std::optional<Costs>> costs(totals.snapshot->graph.nodes.size());
    for (const TotalsTable::Row& row : totals.byNode)
        costs[row.node] = row.costs;
    ReportTable table{{{u"Id"_s, Kind::Node},
                       nameColumn(totals.snapshot->graph, nodes),
                       {u"Operator"_s},
                       functionColumn(totals.snapshot->graph),
                       {u"Inputs"_s},
                       {u"Type"_s},
                       {u"Parameters"_s, Kind::Number},
                       {u"MACs"_s, Kind::Number},
                       {u"Attributes"_s},
                       inferredColumn()},
                      std::ssize(nodes)};
    table.row = [snapshot = totals.snapshot, nodes = std::move(nodes), costs = std::move(costs), hidesPaths,
                 marksTypes](qint64 row) -> ReportRow {
        const Graph& graph = snapshot->graph;
        const Node& node = graph.nodes[nodes[row]];
        const std::optional<Costs>& cost = costs[nodes[row]];
        return {{node.id},
                {node.name},
                {operatorOf(node)},
                {graph.functions[node.function].name},
                inputsCell(graph, node),
                resultsCell(graph, node, marksTypes),
                cost ? totalCell(cost->parameters) : unknown({}),
                cost ? totalCell(cost->macs) : unknown({}),
                attributesCell(graph, node, hidesPaths),
                inferredCell(graph, node)};
    };
    return listSection(u"Nodes"_s, std::move(table));
}

ReportSection weightsSection(const SnapshotPtr& snapshot, bool marksTypes)
{
    std::vector<Index> nodes = nodesInOrder(snapshot->graph, true);
    ReportTable table{
        {{u"Id"_s}, nameColumn(snapshot->graph, nodes), functionColumn(snapshot->graph), {u"Type"_s}, inferredColumn()},
        std::ssize(nodes)};
    table.row = [snapshot, nodes = std::move(nodes), marksTypes](qint64 row) -> ReportRow {
        const Graph& graph = snapshot->graph;
        const Node& node = graph.nodes[nodes[row]];
        return {{node.id},
                {node.name},
                {graph.functions[node.function].name},
                resultsCell(graph, node, marksTypes),
                inferredCell(graph, node)};
    };
    return listSection(u"Weights"_s, std::move(table));
}

QString subtitleOf(const ReportSubject& subject)
{
    const QString format = subject.snapshot->formatAndVersion();
    if (subject.comparison)
        return u"%1, compared with %2"_s.arg(format, reportedPath(subject.beforePath, true));
    return subject.review ? u"%1 of %2"_s.arg(subject.review->title, subject.review->source->formatAndVersion())
                          : format;
}

/// What a reader of a comparison wants first.
std::vector<ReportSection> comparisonSections(const ReportSubject& subject, const Comparison& comparison,
                                              const std::shared_ptr<const ComparedBlocks>& blocks,
                                              const ReportFormat& format, Progress& progress)
{
    const auto costsOn = [&](int side) {
        const Index entry = blocks->snapshots.at(side)->graph.entry;
        return entry == kNone ? Costs() : blocks->trees.at(side).blocks[entry].costs;
    };
    std::vector sections{beforeAndAfterSection(subject, *comparison.before, costsOn(0), costsOn(1)),
                         differencesSection(subject, blocks, format)};
    if (!format.mostFigures)
        return sections;
    ReportSection places = neighbourhoodSection(comparison, *blocks, subject.hidesPaths, format.mostFigures, progress);
    const bool isLong = sections.back().table.rowCount > kMostLeadingDifferences;
    if (!places.figures.empty())
        sections.insert(sections.end() - isLong, std::move(places));
    return sections;
}

} // namespace

Report modelReport(const ReportSubject& subject, std::vector<Diagnostic> problems, const ReportFormat& format,
                   Progress& progress)
{
    const SnapshotPtr& snapshot = subject.snapshot;
    const TotalsTable totals = totalsTable(snapshot, progress);
    Signature signature = signatureOf(snapshot->graph, snapshot->graph.entry);

    const auto tree = std::make_shared<const BlockTree>(totals.blocks);
    std::shared_ptr<const ComparedBlocks> compared;
    if (subject.comparison) {
        const SnapshotPtr& before = subject.comparison->before;
        compared = std::make_shared<const ComparedBlocks>(
            ComparedBlocks{{before, snapshot}, {findBlocks(*before, progress), *tree}});
    }
    const bool marksTypes = !format.isForPrograms;
    Report report{.title = reportedPath(subject.path, true),
                  .subtitle = subtitleOf(subject),
                  .verdict = verdictOf(subject, compared.get(), totals.totals.model, problems)};
    std::vector<ReportSection>& sections = report.sections;
    const auto append = [&](std::vector<ReportSection> more) { std::ranges::move(more, std::back_inserter(sections)); };
    const TimingsPtr own = asTimings(snapshot->document);
    const TimedGraphPtr timed = own ? listTimings(own, subject.path) : subject.timings;
    if (subject.comparison)
        append(comparisonSections(subject, *subject.comparison, compared, format, progress));
    if (subject.verification && format.isForPrograms)
        sections.push_back(verificationSection(*subject.verification));
    const std::optional<ReportSection> blocks = blocksSection(subject, tree, compared.get(), format, progress);
    if (blocks && subject.comparison)
        sections.push_back(*blocks);
    if (subject.comparison && format.isBrief) {
        if (problemCount(problems)) {
            ReportTable& table = sections.emplace_back(problemsSection(u"Problems"_s, std::move(problems))).table;
            table.omittedRows = std::max<qint64>(0, table.rowCount - kMostProblemsInBrief);
            table.rowCount -= table.omittedRows;
        }
        if (timed)
            append(timingSections(timed, subject.hidesPaths));
        return report;
    }
    if (subject.review) {
        sections.push_back(conversionSection(subject));
        sections.push_back(problemsSection(u"Conversion notes"_s, subject.review->result.notes));
    }
    // Programs find the file and its totals at the start.
    sections.insert(format.isForPrograms ? sections.begin() : sections.end(),
                    {fileSection(subject, problems, marksTypes), totalsSection(totals)});
    if (blocks && !subject.comparison && !format.isBrief)
        sections.push_back(*blocks);
    append(graphSections(subject, format, progress));
    if (timed)
        append(timingSections(timed, subject.hidesPaths));
    sections.push_back(portsSection(u"Inputs"_s, snapshot, std::move(signature.inputs), marksTypes));
    sections.push_back(portsSection(u"Outputs"_s, snapshot, std::move(signature.outputs), marksTypes));
    sections.push_back(problemsSection(u"Problems"_s, std::move(problems)));
    if (blocks && format.isBrief) // on paper they take a page, and what is short fills the first
        sections.push_back(*blocks);
    sections.push_back(operatorsSection(totals));
    sections.push_back(nodesSection(totals, subject.hidesPaths, marksTypes));
    sections.push_back(weightsSection(snapshot, marksTypes));
    if (subject.review)
        sections.push_back(changesSection(subject, format.mostRows));
    return report;
}

} // namespace irscope
