#include "app/cli/command.h"
#include "app/cli/console.h"
#include "app/cli/inspect.h"
#include "app/cli/placement_printer.h"
#include "model/catalog/catalog.h"
#include "model/core/text.h"

#include <QJsonArray>

namespace irscope {
namespace {

const QString kEveryOperatorFlag = u"all"_s;

QJsonObject forecastAsJson(const DevicePlacement& placement, const Graph& graph)
{
    QJsonArray operators;
    for (const SupportMark& mark : placement.marks) {
        operators << QJsonObject{{u"node"_s, graph.nodes[mark.node].id},
                                 {u"operator"_s, mark.op},
                                 {u"region"_s, mark.isTaken() ? placement.regions[mark.region] : QJsonValue()},
                                 {u"reason"_s, mark.condition}};
    }
    return {{u"regions"_s, QJsonArray::fromStringList(placement.regions)},
            {u"taken"_s, static_cast<qint64>(placement.marks.size() - placement.onHost().size())},
            {u"on_host"_s, static_cast<qint64>(placement.onHost().size())},
            {u"assumption"_s, placement.assumption.isEmpty() ? QJsonValue() : placement.assumption},
            {u"operators"_s, operators}};
}

ExitStatus runForecast(const Invocation& invocation)
{
    const Accelerator& accelerator = marvellAccelerator();
    const SnapshotPtr snapshot = inspectAndWarn(invocation.files.front(), invocation);
    if (!accelerator.takes(snapshot->document->dialect()))
        throw Failure(u"a file of %1 is no model that can be partitioned"_s.arg(snapshot->document->formatName()));
    const DevicePlacement placement =
        accelerator.forecast({*snapshot->document, snapshot->graph, snapshot->program->get(invocation.progress)},
                             *snapshot->operators, invocation.progress);
    if (invocation.wantsJson()) {
        printJson(forecastAsJson(placement, snapshot->graph));
        return kDone;
    }
    printPlacement(accelerator.name + u" would take"_s, placement);
    if (invocation.flags.contains(kEveryOperatorFlag)) {
        std::vector<QStringList> rows;
        rows.reserve(placement.marks.size());
        for (const SupportMark& mark : placement.marks) {
            rows.push_back({mark.isTaken() ? placement.regions[mark.region] : u"host"_s,
                            snapshot->graph.nodes[mark.node].id, mark.op, mark.condition});
        }
        printLine(u"Every operator:"_s);
        printTable(std::move(rows));
    }
    return kDone;
}

} // namespace

Command forecastCommand()
{
    return {.name = u"forecast"_s,
            .usage = u"FILE [--all] [--json]"_s,
            .summary = u"Partitions a model for Marvell without writing it, and says what stays on the host and why."_s,
            .flags = {{kEveryOperatorFlag, {}, u"List every operator with its region."_s}, jsonFlag()},
            .run = runForecast};
}

} // namespace irscope
