#include "model/verify/evidence.h"

#include "model/verify/result_names.h"

#include <QSet>

#include <algorithm>
#include <cmath>

namespace irscope {
namespace {

using Verdict = Verification::Verdict;

/// What lies between a result and the last values that show their inputs in full.
struct Tail {
    bool hasWitness = false; ///< such a value, and no mere input
    bool isChanged = false;
    bool hasLayer = false;
    std::vector<Index> differing;
};

bool isChangedIn(const Runnable& model, Index value, const std::vector<DiffStatus>& statuses)
{
    const Index producer = model.program.values[value].producer;
    const Index node = producer == kNone ? kNone : model.nodeOf(model.program.operations[producer]);
    return node != kNone && statuses[node] != DiffStatus::Same;
}

Tail tailOf(const AgreeingRun& run, std::size_t result, Progress& progress)
{
    const program::Program& program = run.a.model.program;
    Tail tail;
    QSet<Index> witnessesOfB;
    walkBack(program, {program.entry().results[result]}, [&](Index value, Index user) {
        progress.poll();
        const Index producer = program.values[value].producer;
        if (run.a.trace.order[value] == kNone)
            return false;
        if (const auto pair = run.pairs.constFind(value); pair != run.pairs.cend() && user != kNone) {
            if (!pair->distance.agrees())
                tail.differing.push_back(value);
            const program::Array probe = run.probe ? run.probe->activations[value] : program::Array();
            if (sensitivityOf(run.a.trace.activations[value], probe) == Sensitivity::Full) {
                tail.hasWitness = tail.hasWitness || producer != kNone;
                witnessesOfB.insert(pair->otherValue);
                return false;
            }
        }
        tail.hasLayer = tail.hasLayer || (producer != kNone && program.macsOf(program.operations[producer]) != 0);
        tail.isChanged = tail.isChanged || (run.diff && isChangedIn(run.a.model, value, run.diff->statusBefore));
        return true;
    });
    if (run.diff) {
        walkBack(run.b->program, {run.b->program.entry().results[result]}, [&](Index value, Index) {
            const bool isInTail = !witnessesOfB.contains(value);
            tail.isChanged = tail.isChanged || (isInTail && isChangedIn(*run.b, value, run.diff->statusAfter));
            return isInTail;
        });
    }
    return tail;
}

QString weaknessOf(const program::Array& array, Sensitivity sensitivity)
{
    if (array.size() == 0)
        return u"is empty"_s;
    if (isFeatureless(array))
        return std::isfinite(array.realAt(0)) ? u"is constant"_s : u"is NaN or infinite"_s;
    return sensitivity == Sensitivity::None ? u"does not depend on the inputs"_s
                                            : u"is saturated or takes few values"_s;
}

} // namespace

Evidence evidenceOf(const AgreeingRun& run, Progress& progress)
{
    Evidence evidence;
    bool isAnySettled = false;
    QString open;     // a result that proves nothing, but gives no cause for doubt
    QString doubtful; // one behind which something has changed
    QString refuted;
    const QStringList names = resultNames(run.a.model);
    for (std::size_t result = 0; result < run.a.trace.results.size(); ++result) {
        const program::Array& array = run.a.trace.results[result];
        const Sensitivity sensitivity = sensitivityOf(array, run.probe ? run.probe->results[result] : program::Array());
        // A model without inputs has no other results than these.
        if (sensitivity == Sensitivity::Full || (run.a.model.inputs.empty() && !isFeatureless(array))) {
            isAnySettled = true;
            continue;
        }
        const Tail tail = tailOf(run, result, progress);
        const QString weakness =
            printable(names[static_cast<qsizetype>(result)]) + u' ' + weaknessOf(array, sensitivity);
        const bool moves = sensitivity != Sensitivity::None;
        // Only the diff, or an array's name, vouches that two values ought to be the same.
        const bool areComparable = run.diff ? !tail.isChanged : !run.b;
        const bool isSettled = run.diff ? moves || tail.hasWitness
                                        : !tail.hasLayer && (moves || (tail.hasWitness && !isFeatureless(array)));
        std::ranges::copy(tail.differing, std::back_inserter(evidence.differing));
        if (!tail.differing.empty() && areComparable) {
            refuted = weakness;
        } else if (sensitivity != Sensitivity::Broad && (tail.isChanged || !tail.differing.empty())) {
            doubtful = weakness;
        } else if (isSettled || sensitivity == Sensitivity::Broad) {
            isAnySettled = true;
            if (tail.hasWitness && tail.differing.empty() && !evidence.usesInnerValues)
                evidence = {.weakness = weakness, .usesInnerValues = true, .differing = evidence.differing};
        } else if (open.isEmpty()) {
            open = weakness;
        }
    }
    if (!refuted.isEmpty())
        return {Verdict::Differ, refuted, true, evidence.differing};
    if (!doubtful.isEmpty())
        return {Verdict::CannotTell, doubtful + u", and the two differ in the nodes before it"_s, false,
                evidence.differing};
    if (!isAnySettled)
        return {Verdict::CannotTell, open.isEmpty() ? u"there are none"_s : open};
    return open.isEmpty() ? evidence : Evidence{Verdict::Agree, open};
}

} // namespace irscope
