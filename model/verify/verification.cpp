#include "model/verify/verification.h"

#include "model/verify/evidence.h"
#include "model/verify/input_matching.h"
#include "model/verify/memory.h"

#include <algorithm>

namespace irscope {
namespace {

/// Further seeds are tried while a changed branch has not been taken, or a difference has not reached the results.
constexpr int kMostSeedsForBranches = 8;
constexpr int kMostSeedsForHiddenDifferences = 3;
/// Other kernels sum in another order.
constexpr double kRecordedSlack = 5;

/// One run of A, and what it is compared with.
struct Trial {
    program::Arrays arguments;
    Trace trace;
    program::Arrays expected;
    ValuePairs pairs;
};

/// Turns trials into verdicts.
struct Judge {
    const Runnable& a;
    const Runnable* b;     ///< null for recorded results
    const GraphDiff* diff; ///< null unless they are of one dialect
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
        const bool mayTranspose = hasOwnLayout(a) != (b && hasOwnLayout(*b));
        const auto measure = mayTranspose ? distanceInAnyLayout : distanceBetween;
        std::vector<Index> differing;
        for (std::size_t at = 0; at < std::min(trial.expected.size(), trial.trace.results.size()); ++at) {
            const program::Array& array = trial.trace.results[at];
            result.outputs.push_back(
                {outputName(at), array.type(), measure(array, trial.expected[at], options.tolerance)});
            if (!result.outputs.back().distance.agrees())
                differing.push_back(a.program.entry().results[at]);
            if (result.outputs.back().distance.isTransposed)
                result.notes.push_back(
                    {Severity::Note, {}, outputName(at) + u" is NCHW on one side and NHWC on the other"_s});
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
            const Index node = a.nodeOfValue[a.program.entry().results[at]];
            const Index other = b->nodeOfValue[b->program.entry().results[at]];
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
        return u", first at "_s + printable(first.idA) + other;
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

/// Puts the model's name before the cause of a Failure.
template <typename Work>
auto onBehalfOf(const QString& name, const Work& work)
{
    try {
        return work();
    } catch (const Failure& failure) {
        throw Failure(name, failure.diagnostic().text());
    }
}

/// The operator nodes that no run has reached so far.
class Coverage {
public:
    explicit Coverage(const Runnable& model)
        : m_model(model)
    {
        for (const Index operation : model.program.operationsIn(model.program.entry())) {
            const program::Operation& each = model.program.operations[operation];
            if (!each.results.empty() && model.nodeOf(each) != kNone)
                m_left.push_back(&each);
        }
    }

    void add(const Trace& trace)
    {
        std::erase_if(m_left, [&](const program::Operation* each) { return trace.order[each->results[0]] != kNone; });
    }

    /// With statuses, only those that the diff does not call the same.
    QStringList idsLeft(const std::vector<DiffStatus>* statuses = nullptr) const
    {
        QStringList ids;
        for (const program::Operation* operation : m_left) {
            const Index node = m_model.nodeOf(*operation);
            if (!m_model.graph().nodes[node].isWeight && (!statuses || (*statuses)[node] != DiffStatus::Same))
                ids << m_model.idOf(node);
        }
        ids.removeDuplicates();
        return ids;
    }

private:
    const Runnable& m_model;
    std::vector<const program::Operation*> m_left;
};

class ModelVerifier {
public:
    ModelVerifier(const Comparison& comparison, const LiftFunction& lift, const VerifyOptions& options,
                  Progress& progress)
        : m_diff(*comparison.diff)
        , m_isOneDialect(comparison.before->document->dialect() == comparison.after->document->dialect())
        , m_lift(lift)
        , m_options(options)
        , m_progress(progress)
    {
        liftBoth(comparison);
        m_matching = matchInputs({m_a, options.nameA}, {m_b, options.nameB}, m_diff, progress);
        takeGivenInputs();
        setShapes();
        const double traces = traceBytes(m_a) + std::max(traceBytes(m_a), traceBytes(m_b));
        const double working = std::max(workingBytes(m_a.program), workingBytes(m_b.program));
        requireMemory(m_a.inputBytes() + traces + working, options.run.memoryLimit);
    }

    Verification verify()
    {
        const std::vector<UsedInput> inputs = usedInputs(m_a, m_fixed, m_matching.borrowedByA);
        const bool isSeeded = std::ranges::count(inputs, UsedInput::Origin::Seed, &UsedInput::origin) > 0;
        Coverage ofA(m_a);
        Coverage ofB(m_b);
        const auto changedLeft = [&] { return ofA.idsLeft(&m_diff.statusBefore) + ofB.idsLeft(&m_diff.statusAfter); };
        Verification result = tryWith(m_options.run.seed, ofA, ofB);
        const QStringList hidden = differingNodes(result);
        for (int tried = 1; isSeeded && result.verdict == Verification::Verdict::Agree; ++tried) {
            if (tried >= (!changedLeft().isEmpty() ? kMostSeedsForBranches
                          : hidden.isEmpty()       ? 1
                                                   : kMostSeedsForHiddenDifferences))
                break;
            if (Verification other = tryWith(m_options.run.seed + tried, ofA, ofB);
                other.verdict == Verification::Verdict::Differ)
                result = std::move(other);
        }
        if (result.verdict == Verification::Verdict::Agree) {
            if (QStringList left = changedLeft(); m_isOneDialect && !left.isEmpty()) {
                left.removeDuplicates();
                result.verdict = Verification::Verdict::CannotTell;
                result.text =
                    u"cannot tell: the results agree, but the two differ in a branch that was not taken, at "_s
                    + someOf(left);
            } else if (const QStringList unreached = ofA.idsLeft(); !unreached.isEmpty()) {
                result.notes.push_back({m_isOneDialect ? Severity::Note : Severity::Warning,
                                        {},
                                        u"these inputs do not reach "_s + someOf(unreached)});
            }
            if (!hidden.isEmpty())
                result.notes.push_back({Severity::Warning,
                                        {},
                                        u"inner values differ without changing the results, at "_s + someOf(hidden)});
        }
        RunOptions used = m_options.run;
        used.seed = result.seed;
        noteSeeded(inputs, used, m_matching.notes);
        result.notes.insert(result.notes.begin(), m_matching.notes.begin(), m_matching.notes.end());
        result.inputs = inputs;
        return result;
    }

private:
    /// Names what keeps either from running at once.
    void liftBoth(const Comparison& comparison)
    {
        QStringList faults;
        const auto attempt = [&](Runnable& model, const SnapshotPtr& snapshot, const QString& name) {
            try {
                model = liftToRun(snapshot, m_lift, m_progress);
            } catch (const Failure& failure) {
                faults << name + u": "_s + failure.diagnostic().text();
            }
        };
        attempt(m_a, comparison.before, m_options.nameA);
        attempt(m_b, comparison.after, m_options.nameB);
        if (!faults.isEmpty())
            throw Failure(faults.join(u"; "_s));
    }

    /// An array may have the name that an input has in either.
    void takeGivenInputs()
    {
        std::vector<NamedArray> arrays;
        for (const NamedArray& each : m_options.run.inputs) {
            if (m_matching.aOfB.value(each.name, each.name) != each.name)
                arrays.push_back({m_matching.aOfB[each.name], each.array, each.refusal});
        }
        arrays.insert(arrays.end(), m_options.run.inputs.begin(), m_options.run.inputs.end());
        m_fixed = onBehalfOf(m_options.nameA, [&] { return givenInputs(m_a, arrays); });
        m_fixed.insert(m_matching.borrowedByA);
    }

    /// A size that one leaves open is taken from the other.
    void setShapes()
    {
        QHash<QString, program::Ints> ofA = shapesOf(m_fixed);
        const auto typesOfA = [&] {
            QHash<QString, program::Type> types;
            for (const Runnable::Input& input : m_a.inputs)
                types.insert(input.name, input.type);
            return types;
        };
        QHash<QString, program::Type> types = typesOfA();
        for (const Runnable::Input& input : m_b.inputs) {
            const QString name = m_matching.aOfB.value(input.name);
            const auto sizes = program::sizesOf(shapeToFit(input.type.shape, types.value(name)));
            if (sizes && input.type.isKnown() && !ofA.contains(name))
                ofA.insert(name, *sizes);
        }
        onBehalfOf(m_options.nameA, [&] { setInputShapes(m_a, ofA, m_lift, m_matching.notes, m_progress); });
        types = typesOfA();
        QHash<QString, program::Ints> ofB = shapesOf(m_matching.borrowedByB);
        for (const Runnable::Input& input : m_b.inputs) {
            const program::Type type = types.value(m_matching.aOfB.value(input.name));
            if (const auto sizes = program::sizesOf(shapeToFit(type.shape, input.type)); sizes && type.isKnown())
                ofB.insert(input.name, *sizes);
        }
        onBehalfOf(m_options.nameB, [&] { setInputShapes(m_b, ofB, m_lift, m_matching.notes, m_progress); });
    }

    program::Arrays argumentsOfB(const program::Arrays& argumentsOfA, std::uint64_t seed) const
    {
        InputArrays ofA;
        for (std::size_t input = 0; input < argumentsOfA.size(); ++input)
            ofA.insert(m_a.inputs[input].name, argumentsOfA[input]);
        InputArrays fixed = m_matching.borrowedByB;
        for (const Runnable::Input& input : m_b.inputs) {
            const program::Array array = ofA.value(m_matching.aOfB.value(input.name));
            const program::Ints shape = program::sizesOf(input.type.shape).value_or(program::Ints());
            const bool mayMove = hasOwnLayout(m_a) != hasOwnLayout(m_b) && array.shape() != shape;
            const program::Array moved = mayMove ? withChannelsMoved(array, shape) : program::Array();
            if (!array.isNull())
                fixed.insert(input.name, moved.isNull() ? array : moved);
        }
        return argumentsFor(m_b, fixed, seed, m_progress);
    }

    Verification tryWith(std::uint64_t seed, Coverage& ofA, Coverage& ofB) const
    {
        Trial trial{argumentsFor(m_a, m_fixed, seed, m_progress)};
        { // B's values make room for those of the probe
            const program::Arrays arguments = argumentsOfB(trial.arguments, seed);
            m_progress.beginStage(u"Running "_s + m_options.nameA);
            trial.trace = onBehalfOf(m_options.nameA, [&] { return traceOf(m_a, trial.arguments, m_progress); });
            m_progress.beginStage(u"Running "_s + m_options.nameB);
            const Trace other = onBehalfOf(m_options.nameB, [&] { return traceOf(m_b, arguments, m_progress); });
            m_progress.beginStage(u"Comparing the values"_s);
            trial.expected = other.results;
            trial.pairs = pairValues({m_a, trial.trace}, {m_b, other}, m_diff, m_options.tolerance, m_progress);
            ofA.add(trial.trace);
            ofB.add(other);
        }
        return Judge{m_a, &m_b, m_isOneDialect ? &m_diff : nullptr, m_options, m_progress}.judge(trial, seed);
    }

    static QStringList differingNodes(const Verification& result)
    {
        QStringList ids;
        for (const Verification::NodeError& node : result.nodes) {
            if (!node.distance.agrees())
                ids << node.idA;
        }
        return ids;
    }

    const GraphDiff& m_diff;
    bool m_isOneDialect;
    const LiftFunction& m_lift;
    const VerifyOptions& m_options;
    Progress& m_progress;
    Runnable m_a;
    Runnable m_b;
    InputMatching m_matching;
    InputArrays m_fixed; ///< A's inputs that are not seeded
};

/// Another runtime may well give a wider or a narrower type of the same kind. A cast never changes an integer's value.
program::Array asRecordedFor(const program::Array& recorded, DType dtype)
{
    const program::Array array = fromNumpyDType(recorded, dtype);
    if (array.dtype().isFloat() != dtype.isFloat())
        return array;
    const program::Array cast = array.cast(dtype);
    return dtype.isFloat() || distanceBetween(cast.cast(array.dtype()), array, {}).agrees() ? cast : array;
}

/// By their names, or else those that are no inputs in their order.
program::Arrays recordedResults(const Runnable& model, const std::vector<NamedArray>& recorded,
                                const InputArrays& named)
{
    const std::vector<Index>& values = model.program.entry().results;
    program::Arrays results;
    while (named.contains(outputName(results.size())))
        results.push_back(named[outputName(results.size())]);
    QStringList names;
    const bool isByOrder = results.empty();
    for (const NamedArray& each : recorded) {
        names << each.name;
        if (isByOrder && !each.array.isNull()
            && std::ranges::count(model.inputs, each.name, &Runnable::Input::name) == 0)
            results.push_back(each.array);
    }
    if (results.size() < values.size() || (isByOrder && results.size() > values.size())) {
        throw Failure(u"it has no array %1; it holds %2"_s.arg(outputName(isByOrder ? 0 : results.size()),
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
    ValuePairs pairs;
    for (const Runnable::Site& site : a.model.sites) {
        for (std::size_t field = 0; field < site.values.size(); ++field) {
            const Index value = site.values[field];
            const program::Array& array = a.trace.activations[value];
            const QString name = tensorName(a.model.graph().nodes[site.node], field, site.values.size());
            // An array is of a node's first run.
            const program::Array other = array.isNull() ? array : named.take(name);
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
    Trial trial{.expected = onBehalfOf(options.nameB, [&] { return recordedResults(model, recorded, named); })};
    requireMemory(model.inputBytes() + 2 * traceBytes(model) + workingBytes(model.program), options.run.memoryLimit);
    trial.arguments = argumentsFor(model, given, options.run.seed, progress);
    progress.beginStage(u"Running"_s);
    trial.trace = onBehalfOf(options.nameA, [&] { return traceOf(model, trial.arguments, progress); });
    trial.pairs = pairWithRecorded({model, trial.trace}, named, options.tolerance);

    Verification result = Judge{model, nullptr, nullptr, options, progress}.judge(trial, options.run.seed);
    result.inputs = usedInputs(model, given);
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

} // namespace

QString verdictName(Verification::Verdict verdict)
{
    return verdict == Verification::Verdict::Agree    ? u"agree"_s
           : verdict == Verification::Verdict::Differ ? u"differ"_s
                                                      : u"cannot tell"_s;
}

Verification verifyModels(const Comparison& comparison, const LiftFunction& lift, const VerifyOptions& options,
                          Progress& progress)
{
    return orCannotTell(comparison, options.run.seed,
                        [&] { return ModelVerifier(comparison, lift, options, progress).verify(); });
}

Verification verifyRecorded(const SnapshotPtr& snapshot, const std::vector<NamedArray>& recorded,
                            const LiftFunction& lift, const VerifyOptions& options, Progress& progress)
{
    return orCannotTell({snapshot}, options.run.seed,
                        [&] { return checkRecorded(snapshot, recorded, lift, options, progress); });
}

} // namespace irscope
