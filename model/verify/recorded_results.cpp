#include "model/analysis/array_name.h"
#include "model/verify/inputs.h"
#include "model/verify/memory.h"
#include "model/verify/trial.h"
#include "model/verify/unused_arrays.h"

#include <algorithm>

namespace irscope {
namespace {

/// Other kernels sum in another order.
constexpr double kRecordedSlack = 5;

/// Another runtime may well give a wider or a narrower type of the same kind. A cast never changes an integer's value.
program::Array asRecordedFor(const program::Array& recorded, DType dtype)
{
    program::Array array = fromNumpyDType(recorded, dtype);
    if (array.dtype().isFloat() != dtype.isFloat())
        return array;
    const program::Array cast = array.cast(dtype);
    return dtype.isFloat() || distanceBetween(cast.cast(array.dtype()), array, {}).agrees() ? cast : array;
}

/// By their names, or else those that are no inputs in their order.
program::Arrays recordedResults(const Runnable& model, const std::vector<NamedArray>& recorded,
                                const InputArrays& named, std::vector<Diagnostic>& notes)
{
    const std::vector<Index>& values = model.program.entry().results;
    const QStringList usual = resultNames(model);
    const QStringList own = resultNamesInFile(model);
    const auto areAllThere = [&](const QStringList& wanted) {
        return !wanted.isEmpty() && std::ranges::all_of(wanted, [&](const QString& it) { return named.contains(it); });
    };
    QStringList chosen;
    while (named.contains(outputName(chosen.size())))
        chosen << outputName(chosen.size());
    if (areAllThere(own) && (own == usual || !areAllThere(usual)))
        chosen = own;
    program::Arrays results;
    for (const QString& name : std::as_const(chosen))
        results.push_back(named[name]);

    QStringList names;
    QStringList otherNames;
    program::Arrays others;
    for (const NamedArray& each : recorded) {
        names << each.name;
        if (!each.array.isNull() && std::ranges::count(model.inputs, each.name, &Runnable::Input::name) == 0) {
            otherNames << each.name;
            others.push_back(each.array);
        }
    }
    if (chosen.isEmpty() && others.size() == values.size()) {
        const ResultPairs pairs = pairByNameOrOrder(own.isEmpty() ? usual : own, otherNames);
        for (const auto& pair : pairs)
            results.push_back(others[pair.second]);
        if (values.size() > 1)
            noteResultPairs(pairs, own.isEmpty() ? usual : own, otherNames, notes);
    }
    if (results.size() < values.size()) {
        const auto lacking = std::ranges::find_if(usual, [&](const QString& it) { return !named.contains(it); });
        throw Failure(u"it has no array %1; it holds %2"_s.arg(printable(usual.value(lacking - usual.begin())),
                                                               names.isEmpty() ? u"nothing"_s : someOf(names)));
    }
    for (std::size_t result = 0; result < values.size(); ++result)
        results[result] = asRecordedFor(results[result], model.program.values[values[result]].type.dtype);
    return results;
}

ValuePairs pairWithRecorded(const TracedModel& a, InputArrays named, const Tolerance& tolerance)
{
    for (std::size_t result = 0; result < a.trace.results.size(); ++result)
        named.remove(outputName(result));
    for (const QString& name : resultNames(a.model))
        named.remove(name);
    ValuePairs pairs;
    for (const Runnable::Site& site : a.model.sites) {
        for (std::size_t field = 0; field < site.values.size(); ++field) {
            const Index value = site.values[field];
            const program::Array& array = a.trace.activations[value];
            const QString name = tensorName(a.model.graph().nodes[site.node], field, site.values.size());
            // An array is of a node's first run.
            const program::Array other = array.isNull() ? array : named.take(arrayNameOfId(name));
            if (!other.isNull() && !pairs.contains(value))
                pairs.insert(value, {site.node, kNone, kNone, name,
                                     distanceInAnyLayout(array, asRecordedFor(other, array.dtype()), tolerance)});
        }
    }
    return pairs;
}

Verification checkRecorded(const SnapshotPtr& snapshot, const std::vector<NamedArray>& recorded,
                           const LiftFunction& lift, VerifyOptions options, Progress& progress)
{
    options.tolerance.slack *= kRecordedSlack;
    InputArrays named;
    std::vector<NamedArray> arrays;
    for (const NamedArray& each : recorded) {
        if (!each.array.isNull())
            named.insert(each.name, each.array);
        if (!each.name.isEmpty())
            arrays.push_back(each);
    }
    arrays.insert(arrays.end(), options.run.inputs.begin(), options.run.inputs.end());
    std::vector<Diagnostic> notes;
    InputArrays given;
    const Runnable model = onBehalfOf(options.nameA, [&] {
        Runnable lifted = liftToRun(snapshot, lift, progress);
        given = givenInputs(lifted, arrays);
        setInputShapes(lifted, shapesOf(given), lift, notes, progress);
        if (lifted.program.entry().results.empty())
            throw Failure(u"it gives no result"_s);
        return lifted;
    });
    Trial trial{.expected = onBehalfOf(options.nameB, [&] { return recordedResults(model, recorded, named, notes); })};
    for (std::size_t at = 0; at < model.program.entry().results.size(); ++at)
        trial.results.emplace_back(at, at);
    requireMemory(model.inputBytes() + 2 * traceBytes(model) + workingBytes(model.program), options.run.memoryLimit);
    trial.arguments = argumentsFor(model, given, options.run.seed, progress);
    progress.beginStage(u"Running"_s);
    trial.trace = onBehalfOf(options.nameA, [&] { return traceOf(model, trial.arguments, progress); });
    trial.pairs = pairWithRecorded({model, trial.trace}, named, options.tolerance);

    Verification result = judgeTrial(trial, options.run.seed, {model}, options, progress);
    result.inputs = usedInputs(model, given);
    noteUnusedArrays({&model}, result.inputs, options.run.inputs, notes, progress);
    noteSeeded(result.inputs, options.run, notes);
    if (result.verdict == Verification::Verdict::Differ && given.size() < std::ssize(model.inputs))
        notes.push_back({Severity::Warning,
                         {},
                         u"the recorded results may come from other inputs than the seeded ones"_s,
                         kNone,
                         u"--inputs gives them"_s});
    result.notes.insert(result.notes.begin(), notes.begin(), notes.end());
    return result;
}

} // namespace

Verification verifyRecorded(const SnapshotPtr& snapshot, const std::vector<NamedArray>& recorded,
                            const LiftFunction& lift, const VerifyOptions& options, Progress& progress)
{
    const MemoryLimit limit(options.run.memoryLimit);
    return orCannotTell({snapshot}, options.run.seed,
                        [&] { return checkRecorded(snapshot, recorded, lift, options, progress); });
}

} // namespace irscope
