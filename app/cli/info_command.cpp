#include "app/cli/block_report.h"
#include "app/cli/command.h"
#include "app/cli/console.h"
#include "app/cli/inspect.h"
#include "app/cli/module_flags.h"
#include "app/cli/timings_flag.h"
#include "model/analysis/inferred_types.h"
#include "model/analysis/signature.h"
#include "model/analysis/tosa_profiles.h"
#include "model/analysis/totals.h"
#include "model/core/text.h"

#include <QJsonArray>

#include <algorithm>

namespace irscope {
namespace {

constexpr std::size_t kMostRowsPrinted = 40;
const QString kTotalsFlag = u"totals"_s;
const QString kListBlocksFlag = u"blocks"_s;
/// Counting lifts the program, which would double the time that a large typed file takes.
constexpr std::size_t kMostNodesCountedUnasked = 10'000;

/// Numbers; text for a symbolic size; null for what is unknown.
QJsonValue shapeOf(const ValueType* type)
{
    if (!type || !type->shape)
        return {};
    QJsonArray sizes;
    for (const Extent& extent : *type->shape)
        sizes << (extent.size >= 0          ? QJsonValue(qint64{extent.size})
                  : extent.symbol.isEmpty() ? QJsonValue()
                                            : extent.symbol);
    return sizes;
}

QJsonArray portsAsJson(const std::vector<Port>& ports)
{
    QJsonArray list;
    for (const Port& port : ports) {
        const bool hasDtype = port.type && !port.type->dtype.isEmpty();
        QJsonObject entry{{u"name"_s, port.name},
                          {u"shape"_s, shapeOf(port.type)},
                          {u"dtype"_s, hasDtype ? port.type->dtype : QJsonValue()}};
        if (port.isTypeInferred)
            entry.insert(u"inferred"_s, true);
        list << entry;
    }
    return list;
}

QJsonObject summaryAsJson(const Snapshot& snapshot, const Signature& signature, const std::optional<Costs>& costs)
{
    const auto numberOf = [&](Total Costs::*total) {
        return costs && ((*costs).*total).isNumber() ? QJsonValue(qint64{((*costs).*total).known}) : QJsonValue();
    };
    const QString formula = costs ? costs->macs.formula() : QString();
    QJsonArray gaps;
    for (const Diagnostic& gap : snapshot.typeGaps)
        gaps << jsonOf(gap);
    const SourceDocument& document = *snapshot.document;
    QJsonObject operators;
    for (const auto [name, count] : snapshot.operatorCounts.asKeyValueRange())
        operators.insert(name, count);
    QJsonArray functions;
    for (const Function& function : snapshot.graph.functions)
        functions << function.name;
    return {{u"format"_s, document.formatId()},
            {u"format_name"_s, document.formatName()},
            {u"version"_s, document.version() ? *document.version() : QJsonValue()},
            {u"records"_s, qint64{document.records().count()}},
            {u"operators"_s, operators},
            {u"functions"_s, functions},
            {u"inputs"_s, portsAsJson(signature.inputs)},
            {u"outputs"_s, portsAsJson(signature.outputs)},
            {u"weights"_s, portsAsJson(signature.weights)},
            {u"types_inferred"_s, snapshot.hasInferredTypes},
            {u"type_problems"_s, gaps},
            {u"parameters"_s, numberOf(&Costs::parameters)},
            {u"macs"_s, numberOf(&Costs::macs)},
            {u"macs_formula"_s, formula.isEmpty() ? QJsonValue() : formula}};
}

void printSection(const QString& title, std::vector<QStringList> rows)
{
    if (rows.empty())
        return;
    printLine();
    printLine(title);
    const std::size_t total = rows.size();
    rows.resize(std::min(total, kMostRowsPrinted));
    printTable(rows);
    if (total > rows.size())
        printLine(u"  and %1 more, which --json lists"_s.arg(total - rows.size()));
}

QJsonObject profileNeedsAsJson(const ProfileNeeds& needs)
{
    return {{u"profiles"_s, QJsonArray::fromStringList(namesOfNeeds(needs.profiles))},
            {u"extensions"_s, QJsonArray::fromStringList(namesOfNeeds(needs.extensions))},
            {u"outside"_s, QJsonArray::fromStringList(namesOfNeeds(needs.outside))}};
}

void printProfileNeeds(const ProfileNeeds& needs)
{
    const auto listed = [](const std::vector<ProfileNeed>& all, const QString& ifNone) {
        return all.empty() ? ifNone : namesOfNeeds(all).join(u", "_s);
    };
    std::vector<QStringList> rows{{u"profiles"_s, listed(needs.profiles, u"PRO-INT or PRO-FP"_s)},
                                  {u"extensions"_s, listed(needs.extensions, u"none"_s)}};
    if (!needs.outside.empty())
        rows.push_back({u"in no profile"_s, listed(needs.outside, {})});
    printSection(u"Needs of TOSA 1.0"_s, std::move(rows));
}

void printPorts(const QString& title, const std::vector<Port>& ports)
{
    std::vector<QStringList> rows;
    rows.reserve(ports.size());
    for (const Port& port : ports)
        rows.push_back({port.name, port.typeText()});
    printSection(title, std::move(rows));
}

void printSummary(const QString& path, const Snapshot& snapshot, const Signature& signature,
                  const std::optional<Costs>& costs)
{
    const Graph& graph = snapshot.graph;
    std::vector<std::pair<qint64, QString>> counts;
    qint64 total = 0;
    for (const auto [name, count] : snapshot.operatorCounts.asKeyValueRange()) {
        counts.emplace_back(count, name);
        total += count;
    }
    printLine(u"%1: %2"_s.arg(path, snapshot.formatAndVersion()));
    printLine(QStringList{counted(snapshot.document->records().count(), u"record"_s),
                          counted(std::ssize(graph.functions), u"function"_s), counted(total, u"operator"_s),
                          counted(std::ssize(signature.weights), u"weight"_s)}
                  .join(u", "_s));
    printPorts(u"Inputs"_s, signature.inputs);
    printPorts(u"Outputs"_s, signature.outputs);
    if (counts.empty())
        printPorts(u"Weights"_s, signature.weights);
    std::vector<QStringList> rows;
    for (const QString& remark : remarksOnTypes(snapshot))
        rows.push_back({remark});
    printSection(u"Types"_s, std::exchange(rows, {}));
    if (!counts.empty() && costs)
        printSection(u"Totals"_s, {{u"parameters"_s, costs->parameters.text()}, {u"MACs"_s, costs->macs.text()}});
    else if (!counts.empty())
        printSection(u"Totals"_s, {QStringList{u"the model is large; --totals counts its parameters and MACs"_s}});

    std::ranges::stable_sort(counts, std::greater(), &std::pair<qint64, QString>::first);
    rows.reserve(counts.size());
    for (const auto& [count, name] : counts)
        rows.push_back({name, QString::number(count)});
    printSection(u"Operators"_s, std::exchange(rows, {}));
    for (Index function = 0; graph.functions.size() > 1 && function < graph.functions.size(); ++function)
        rows.push_back({graph.functions[function].name, counted(std::ssize(graph.nodesOf[function]), u"node"_s)});
    printSection(u"Functions"_s, std::move(rows));
}

ExitStatus runInfo(const Invocation& invocation)
{
    const QString& path = invocation.files.front();
    ReadOptions options = invocation.readOptions;
    options.modules.takesAny = true;
    const ReadFile read = readFile(path, invocation.progress, options);
    const SnapshotPtr snapshot = inspectAndWarn(path, read, invocation);
    const auto needs = profileNeedsOf(snapshot->graph, *snapshot->operators, invocation.progress);
    const Signature signature = signatureOf(snapshot->graph, snapshot->graph.entry);
    std::optional<Costs> costs;
    const bool listsBlocks = invocation.flags.contains(kListBlocksFlag);
    BlockTree blocks;
    if (snapshot->graph.entry != kNone
        && (snapshot->graph.nodes.size() <= kMostNodesCountedUnasked || invocation.flags.contains(kTotalsFlag)
            || listsBlocks)) {
        const Totals totals = totalsOf(*snapshot, invocation.progress);
        costs = totals.model;
        if (listsBlocks)
            blocks = findBlocks(*snapshot, totals, invocation.progress);
    }
    const TimingsPtr timings = asTimings(snapshot->document);
    const TimedGraphPtr timed = timings ? listTimings(timings, path) : nullptr;
    if (timed)
        printNotes(path, timed->notes);
    if (invocation.wantsJson()) {
        QJsonObject summary = summaryAsJson(*snapshot, signature, costs);
        if (timed)
            summary.insert(u"timings"_s, timingsAsJson(*timed));
        if (needs)
            summary.insert(u"tosa"_s, profileNeedsAsJson(*needs));
        if (listsBlocks)
            summary.insert(u"blocks"_s, blocksAsJson(snapshot->graph, blocks));
        addModulesTo(summary, read.origin);
        printJson(summary);
    } else if (timed) {
        printTimings(*timed);
    } else {
        printSummary(path, *snapshot, signature, costs);
        if (listsBlocks)
            printBlocks(snapshot->graph, blocks);
    }
    if (needs && !invocation.wantsJson())
        printProfileNeeds(*needs);
    if (!invocation.wantsJson())
        printModules(read.origin);
    return kDone;
}

} // namespace

Command infoCommand()
{
    return {.name = u"info"_s,
            .usage = u"FILE [--json]"_s,
            .summary = u"Shows a file's format, version, inputs, outputs, totals and operators."_s,
            .flags = {{kTotalsFlag, {}, u"Count parameters and MACs even of a model of more than 10,000 nodes."_s},
                      {kListBlocksFlag, {}, u"List the model's blocks, with their shapes, parameters and MACs."_s},
                      jsonFlag()},
            .run = runInfo};
}

} // namespace irscope
