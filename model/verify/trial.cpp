#include "model/verify/trial.h"

#include "model/verify/evidence.h"
#include "model/verify/input_matching.h"

#include <algorithm>

namespace irscope {
namespace {

struct Judge : TrialSides {
    const VerifyOptions& options;
    Progress& progress;

    Verification judge(const Trial& trial, std::uint64_t seed) const
    {
        Verification result{.verdict = Verification::Verdict::Differ, .seed = seed};
        std::vector<Index> differing = compareResults(trial, result);
        if (trial.expected.size() != trial.trace.results.size()) {
            result.text = u"the results differ: %1 gives %2, and %3 %4"_s.arg(
                options.nameA, counted(std::ssize(trial.trace.results), u"result"_s), options.nameB,
                QString::number(trial.expected.size()));
            locate(trial, differing, result);
        } else if (!differing.empty()) {
            locate(trial, differing, result);
            result.text = u"the results differ"_s + placeOf(result);
        } else {
            weigh(trial, result);
        }
        listNodes(trial.pairs, result);
        return result;
    }

private:
    /// Gives the values that differ.
    std::vector<Index> compareResults(const Trial& trial, Verification& result) const
    {
        const bool mayTranspose = options.allowsOtherLayout && hasOwnLayout(a) != (b && hasOwnLayout(*b));
        const auto measure = mayTranspose ? distanceInAnyLayout : distanceBetween;
        std::vector<Index> differing;
        const QStringList names = resultNames(a);
        for (const auto& [at, other] : trial.results) {
            const program::Array& array = trial.trace.results[at];
            const QString& name = names[static_cast<qsizetype>(at)];
            result.outputs.push_back({name, array.type(), measure(array, trial.expected[other], options.tolerance)});
            if (!result.outputs.back().distance.agrees())
                differing.push_back(a.program.entry().results[at]);
            if (result.outputs.back().distance.isTransposed)
                result.notes.push_back(
                    {Severity::Note, {}, printable(name) + u" is NCHW on one side and NHWC on the other"_s});
        }
        return differing;
    }

    void weigh(const Trial& trial, Verification& result) const
    {
        std::optional<Trace> probe;
        try {
            progress.beginStage(u"Running on other inputs"_s);
            probe = traceOf(a, probeArgumentsFor(a, trial.arguments, result.seed), progress);
        } catch (const Failure& failure) {
            result.notes.push_back(
                {Severity::Warning,
                 {},
                 u"whether the results depend on the inputs is not known, since a run on others failed: "_s
                     + failure.diagnostic().text()});
        }
        const Evidence evidence =
            evidenceOf({{a, trial.trace}, trial.pairs, probe ? &*probe : nullptr, b, diff}, progress);
        result.verdict = evidence.verdict;
        if (evidence.verdict != Verification::Verdict::Agree)
            locate(trial, evidence.differing, result);
        switch (evidence.verdict) {
        case Verification::Verdict::Differ:
            result.text =
                u"inner values differ%1; the results hide that, since %2"_s.arg(placeOf(result), evidence.weakness);
            return;
        case Verification::Verdict::CannotTell:
            result.text = u"cannot tell: the results agree, but "_s + evidence.weakness;
            return;
        case Verification::Verdict::Agree:
            break;
        }
        double largest = 0;
        for (const Verification::Output& output : result.outputs)
            largest = std::max(largest, output.distance.largestAbsolute);
        result.text = largest == 0 ? u"the results agree exactly"_s
                                   : u"the results agree, with a largest error of %1"_s.arg(largest, 0, 'g', 2);
        if (evidence.usesInnerValues)
            result.text += u"; %1, so the values before it were compared too"_s.arg(evidence.weakness);
        else if (!evidence.weakness.isEmpty())
            result.notes.push_back({Severity::Warning, {}, evidence.weakness + u", so its agreement shows little"_s});
    }

    Verification::NodeError errorOf(const ValuePair& pair) const
    {
        return {pair.node, pair.otherNode, a.idOf(pair.node), pair.otherName, pair.distance};
    }

    void locate(const Trial& trial, const std::vector<Index>& differing, Verification& result) const
    {
        if (const Index value = firstDivergingValue({a, trial.trace}, trial.pairs, differing); value != kNone) {
            result.firstDivergence = errorOf(trial.pairs[value]);
            return;
        }
        // No matched node differs, so it is the results' own nodes that do not belong together.
        for (std::size_t at = 0; b && at < result.outputs.size() && !result.firstDivergence; ++at) {
            const Index node = a.nodeOfValue[a.program.entry().results[trial.results[at].first]];
            const Index other = b->nodeOfValue[b->program.entry().results[trial.results[at].second]];
            if (!result.outputs[at].distance.agrees() && node != kNone && other != kNone)
                result.firstDivergence = errorOf({node, other, kNone, b->idOf(other), result.outputs[at].distance});
        }
    }

    QString placeOf(const Verification& result) const
    {
        if (!result.firstDivergence)
            return {};
        const Verification::NodeError& first = *result.firstDivergence;
        const QString other =
            first.idA == first.idB ? QString() : u" (%1 in %2)"_s.arg(printable(first.idB), options.nameB);
        QString place = u", first at "_s + printable(first.idA) + other;
        if (diff)
            place += loneFeeders(a, first.a, diff->statusBefore, options.nameA)
                     + loneFeeders(*b, first.b, diff->statusAfter, options.nameB);
        return place;
    }

    /// A node without a partner cannot be compared, so its user gets the blame.
    static QString loneFeeders(const Runnable& model, Index node, const std::vector<DiffStatus>& statuses,
                               const QString& name)
    {
        const Graph& graph = model.graph();
        QStringList ids;
        for (const Operand& operand : graph.operandsOf(graph.nodes[node])) {
            const Index feeder = operand.value == kNone ? kNone : graph.values[operand.value].producer;
            if (feeder != kNone && (statuses[feeder] == DiffStatus::Added || statuses[feeder] == DiffStatus::Removed))
                ids << model.idOf(feeder);
        }
        return ids.isEmpty() ? QString() : u", which only in %1 follows %2"_s.arg(name, someOf(ids));
    }

    void listNodes(const ValuePairs& pairs, Verification& result) const
    {
        // Between dialects, a node's partner may be a layer that does more than it.
        const bool dropsStrays = b && !diff && result.verdict == Verification::Verdict::Agree;
        const auto rank = [](const ValuePair* pair) {
            return std::pair(!pair->distance.agrees(), pair->distance.scaled);
        };
        std::vector<const ValuePair*> worst(a.graph().nodes.size());
        for (const Runnable::Site& site : a.sites) {
            for (const Index value : site.values) {
                const auto pair = pairs.constFind(value);
                if (pair != pairs.cend() && (!dropsStrays || pair->distance.agrees())
                    && (!worst[site.node] || rank(&*pair) > rank(worst[site.node])))
                    worst[site.node] = &*pair;
            }
        }
        for (Index node = 0; node < worst.size(); ++node) {
            if (!worst[node])
                continue;
            ValuePair pair = *worst[node];
            if (pair.node != node) { // a tuple, an item or a call, which hands another node's value on
                if (!diff || diff->afterOfNode[node] == kNone)
                    continue;
                pair = {node, diff->afterOfNode[node], kNone, b->idOf(diff->afterOfNode[node]), pair.distance};
            }
            result.nodes.push_back(errorOf(pair));
        }
    }
};

} // namespace

Verification judgeTrial(const Trial& trial, std::uint64_t seed, const TrialSides& sides, const VerifyOptions& options,
                        Progress& progress)
{
    return Judge{sides, options, progress}.judge(trial, seed);
}

Verification orCannotTell(const Comparison& comparison, std::uint64_t seed, const std::function<Verification()>& work)
{
    Verification result{.seed = seed};
    try {
        result = work();
    } catch (const Failure& failure) {
        result.text = u"cannot tell: "_s + failure.diagnostic().text();
    }
    result.comparison = comparison;
    return result;
}

} // namespace irscope
