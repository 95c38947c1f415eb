#include "app/actions/export_weights.h"
#include "app/actions/run.h"
#include "app/cli/console.h"
#include "app/cli/inspect.h"
#include "app/cli/run_flags.h"
#include "model/core/text.h"

namespace irscope {
namespace {

const Flag kAllValues{u"all"_s, {}, u"Also write every node's value, under its id."_s};

QJsonObject jsonOfArray(const NamedArray& each)
{
    const TensorStatistics statistics = summaryOf(each.array).statistics;
    QJsonObject entry = jsonOf(each.name, each.array.type());
    entry.insert(u"min"_s, statistics.finite ? statistics.finite->minimum : QJsonValue());
    entry.insert(u"max"_s, statistics.finite ? statistics.finite->maximum : QJsonValue());
    entry.insert(u"mean"_s, statistics.finite ? statistics.finite->mean : QJsonValue());
    entry.insert(u"nans"_s, qint64{statistics.nans});
    entry.insert(u"infinities"_s, qint64{statistics.infinities});
    return entry;
}

QJsonArray jsonOfArrays(const std::vector<NamedArray>& arrays)
{
    QJsonArray entries;
    for (const NamedArray& each : arrays)
        entries << jsonOfArray(each);
    return entries;
}

QStringList rowOfArray(const NamedArray& each)
{
    const TensorStatistics statistics = summaryOf(each.array).statistics;
    QStringList parts;
    if (const auto& finite = statistics.finite)
        parts << u"%1 to %2, mean %3"_s.arg(finite->minimum).arg(finite->maximum).arg(finite->mean);
    if (statistics.nans)
        parts << counted(statistics.nans, u"NaN"_s);
    if (statistics.infinities)
        parts << counted(statistics.infinities, u"infinite element"_s);
    return {each.name, each.array.type().text(), parts.join(u", "_s)};
}

ExitStatus runRun(const Invocation& invocation)
{
    const QString& path = invocation.files.front();
    const QString output = invocation.output();
    requireRoomFor(output, invocation.overwrite(QStringList{path} + inputPaths(invocation)));
    const RunOptions options = runOptionsOf(invocation);
    const SnapshotPtr snapshot = openWithWeights(path, invocation.readOptions, invocation);
    const Overwrite overwrite = invocation.overwrite(filesOfModel(path, *snapshot->document) + inputPaths(invocation));
    const RunResult run =
        runSnapshot(snapshot, options, {.summaries = false, .arrays = invocation.flags.contains(kAllValues.name)},
                    invocation.progress);
    printNotes(path, run.notes);
    if (numpyFormatOf(output) == NumpyFormat::Npy)
        printNotes(output,
                   std::array{Diagnostic{Severity::Warning, {}, u"this is an .npz file, whatever its name says"_s}});
    saveRun(run, output, overwrite, invocation.progress);
    if (invocation.wantsJson()) {
        const bool isFinite = run.firstNonFinite == kNone;
        printJson({{u"path"_s, output},
                   {u"seed"_s, static_cast<qint64>(options.seed)},
                   {u"inputs"_s, jsonOf(run.inputs)},
                   {u"outputs"_s, jsonOfArrays(run.outputs)},
                   {u"nodes"_s, jsonOfArrays(run.arrays)},
                   {u"first_non_finite"_s, isFinite ? QJsonValue() : snapshot->graph.nodes[run.firstNonFinite].id},
                   {u"notes"_s, jsonOf(run.notes)}});
        return kDone;
    }
    std::vector<QStringList> rows;
    std::ranges::transform(run.outputs, std::back_inserter(rows), rowOfArray);
    printTable(std::move(rows));
    QString what = counted(std::ssize(run.outputs), u"result"_s);
    if (!run.arrays.empty())
        what += u" and "_s + counted(std::ssize(run.arrays), u"node value"_s);
    printLine(u"Wrote %1 (%2)"_s.arg(output, what));
    return kDone;
}

} // namespace

Command runModelCommand()
{
    std::vector<Flag> flags = inputFlags();
    flags.insert(flags.end(), {kAllValues, outputFlag(u"The .npz file to write."_s), forceFlag(), jsonFlag()});
    return {.name = u"run"_s,
            .usage = u"FILE [--inputs X.npz] [--seed N] [--all] -o OUT.npz"_s,
            .summary = u"Runs a model with the reference interpreter, and writes its results."_s,
            .flags = std::move(flags),
            .run = runRun};
}

} // namespace irscope
