#include "app/cli/command.h"
#include "app/cli/console.h"
#include "app/cli/inspect.h"
#include "model/analysis/signature.h"
#include "model/core/text.h"

#include <QJsonArray>

#include <algorithm>

namespace irscope {
namespace {

constexpr std::size_t kMostRowsPrinted = 40;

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
        list << QJsonObject{{u"name"_s, port.name},
                            {u"shape"_s, shapeOf(port.type)},
                            {u"dtype"_s, hasDtype ? port.type->dtype : QJsonValue()}};
    }
    return list;
}

QJsonObject summaryAsJson(const Snapshot& snapshot, const Signature& signature)
{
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
            {u"weights"_s, portsAsJson(signature.weights)}};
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

void printPorts(const QString& title, const std::vector<Port>& ports)
{
    std::vector<QStringList> rows;
    rows.reserve(ports.size());
    for (const Port& port : ports)
        rows.push_back({port.name, port.type ? port.type->text() : u"type unknown"_s});
    printSection(title, std::move(rows));
}

void printSummary(const QString& path, const Snapshot& snapshot, const Signature& signature)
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

    std::ranges::stable_sort(counts, std::greater(), &std::pair<qint64, QString>::first);
    std::vector<QStringList> rows;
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
    const SnapshotPtr snapshot = inspectAndWarn(path, invocation);
    const Signature signature = signatureOf(snapshot->graph, snapshot->graph.entry);
    if (invocation.wantsJson())
        printJson(summaryAsJson(*snapshot, signature));
    else
        printSummary(path, *snapshot, signature);
    return kDone;
}

} // namespace

Command infoCommand()
{
    return {.name = u"info"_s,
            .usage = u"FILE [--json]"_s,
            .summary = u"Shows a file's format, version, inputs, outputs and operators."_s,
            .flags = {jsonFlag()},
            .run = runInfo};
}

} // namespace irscope
