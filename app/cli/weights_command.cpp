#include "app/actions/export_weights.h"
#include "app/cli/console.h"
#include "app/cli/inspect.h"
#include "model/analysis/units.h"
#include "model/core/text.h"

#include <QJsonArray>
#include <QSet>

namespace irscope {
namespace {

const Flag kWeightName{u"name"_s, u"NAME"_s, u"Take only the weight of this name. May be repeated."_s};

std::vector<StoredWeight> weightsNamed(std::vector<StoredWeight> weights, const QStringList& names)
{
    if (names.isEmpty())
        return weights;
    QSet<QString> missing(names.begin(), names.end());
    std::erase_if(weights, [&](const StoredWeight& weight) { return !missing.remove(weight.name); });
    for (const QString& name : names) {
        if (missing.contains(name))
            throw Failure(u"the file holds no weight named \"%1\"; without --name and -o, all are listed"_s.arg(name));
    }
    return weights;
}

QJsonObject jsonOfWeight(const Graph& graph, const StoredWeight& weight, const WeightRange& range)
{
    QJsonArray shape;
    for (const qint64 extent : weight.tensor->shape)
        shape << extent;
    const TensorStatistics& statistics = range.statistics;
    const auto count = [&](qint64 number) { return range.failure.isEmpty() ? QJsonValue(number) : QJsonValue(); };
    return {{u"name"_s, weight.name},
            {u"node"_s, graph.nodes[graph.values[weight.value].producer].id},
            {u"dtype"_s, weight.tensor->dtype},
            {u"shape"_s, shape},
            {u"bytes"_s, static_cast<qint64>(weight.tensor->byteCount)},
            {u"min"_s, statistics.finite ? statistics.finite->minimum : QJsonValue()},
            {u"max"_s, statistics.finite ? statistics.finite->maximum : QJsonValue()},
            {u"zeros"_s, count(statistics.zeros)},
            {u"nans"_s, count(statistics.nans)},
            {u"infinities"_s, count(statistics.infinities)},
            {u"error"_s, range.failure.isEmpty() ? QJsonValue() : range.failure}};
}

QStringList rowOfWeight(const StoredWeight& weight, const WeightRange& range)
{
    const Tensor& tensor = *weight.tensor;
    const QStringList row{weight.name, ValueType::of(tensor).text(),
                          roundedBytes(static_cast<qint64>(tensor.byteCount))};
    if (!range.failure.isEmpty())
        return row + QStringList(5, u"?"_s);
    const TensorStatistics& statistics = range.statistics;
    return row
           + QStringList{statistics.finite ? boundText(statistics.finite->minimum, tensor) : u"-"_s,
                         statistics.finite ? boundText(statistics.finite->maximum, tensor) : u"-"_s,
                         QString::number(statistics.zeros), QString::number(statistics.nans),
                         QString::number(statistics.infinities)};
}

ExitStatus runWeights(const Invocation& invocation)
{
    const QString& path = invocation.files.front();
    const QString output = invocation.flags.contains(outputFlag({}).name) ? invocation.output() : QString();
    const std::optional<NumpyFormat> format = numpyFormatOf(output);
    if (!output.isEmpty() && !format)
        throw UsageError(u"the name after -o must end in .npy or .npz"_s);
    const SnapshotPtr snapshot =
        inspectAndWarn(path, readWithWeights(path, invocation.readOptions, invocation.progress), invocation);
    const Graph& graph = snapshot->graph;
    const QStringList names = invocation.allValues.value(kWeightName.name);
    const std::vector<StoredWeight> weights = weightsNamed(storedWeightsOf(graph, invocation.progress), names);

    std::vector<Diagnostic> notes;
    if (const qint64 lacking = names.isEmpty() ? weightsWithoutValues(graph) : 0) {
        notes.push_back({.severity = Severity::Warning,
                         .message = u"the values of %1 are not in the file"_s.arg(counted(lacking, u"weight"_s)),
                         .remedy = u"--params attaches them"_s});
        printNotes(path, notes);
    }
    const std::size_t printed = notes.size();
    if (format) {
        const Overwrite overwrite = invocation.overwrite(filesOfModel(path, *snapshot->document));
        for (Diagnostic& note : exportWeights(weights, *format, output, overwrite, invocation.progress))
            notes.push_back(std::move(note));
    }
    std::vector<WeightRange> ranges;
    if (!format || invocation.wantsJson())
        ranges = rangesOfWeights(weights, invocation.progress);
    std::vector<QStringList> rows{u"name type size min max zeros NaNs infinities"_s.split(u' ')};
    QJsonArray entries;
    for (std::size_t position = 0; position < ranges.size(); ++position) {
        if (!ranges[position].failure.isEmpty())
            notes.push_back({Severity::Warning, u"weight "_s + weights[position].name, ranges[position].failure});
        if (invocation.wantsJson())
            entries << jsonOfWeight(graph, weights[position], ranges[position]);
        else
            rows.push_back(rowOfWeight(weights[position], ranges[position]));
    }
    printNotes(path, std::span(notes).subspan(printed));

    const QString count = counted(std::ssize(weights), u"weight"_s);
    if (invocation.wantsJson()) {
        QJsonArray remarks;
        for (const Diagnostic& note : notes)
            remarks << jsonOf(note);
        printJson({{u"path"_s, format ? output : QJsonValue()}, {u"weights"_s, entries}, {u"notes"_s, remarks}});
    } else if (format) {
        printLine(u"Wrote %1 (%2)"_s.arg(output, count));
    } else {
        printLine(u"%1: %2"_s.arg(path, count));
        if (!weights.empty())
            printTable(std::move(rows));
    }
    return kDone;
}

} // namespace

Command weightsCommand()
{
    return {.name = u"weights"_s,
            .usage = u"FILE [--name NAME] [-o OUT.npz] [--json]"_s,
            .summary = u"Lists a model's weights with their ranges, or exports them for NumPy."_s,
            .flags = {kWeightName, outputFlag(u"The .npz file to write, or the .npy file for one weight."_s),
                      forceFlag(), jsonFlag()},
            .run = runWeights};
}

} // namespace irscope
