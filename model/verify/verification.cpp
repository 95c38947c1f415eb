#include "model/verify/verification.h"

#include "model/verify/input_matching.h"
#include "model/verify/memory.h"
#include "model/verify/signless.h"
#include "model/verify/trial.h"
#include "model/verify/unused_arrays.h"

#include <algorithm>

namespace irscope {
namespace {

/// Further seeds are tried while a changed branch has not been taken, or a difference has not reached the results.
constexpr int kMostSeedsForBranches = 8;
constexpr int kMostSeedsForHiddenDifferences = 3;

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
        m_results = pairResults(m_a, m_b, m_matching.notes);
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
        int agreeingSeeds = 1;
        for (int tried = 1; isSeeded && result.verdict == Verification::Verdict::Agree; ++tried) {
            const bool isAskedFor = tried < m_options.leastSeeds;
            if (!isAskedFor
                && tried >= (!changedLeft().isEmpty() ? kMostSeedsForBranches
                             : hidden.isEmpty()       ? 1
                                                      : kMostSeedsForHiddenDifferences))
                break;
            Verification other = tryWith(m_options.run.seed + tried, ofA, ofB);
            const bool counts = isAskedFor && other.verdict == Verification::Verdict::Agree;
            agreeingSeeds += counts ? 1 : 0;
            if (other.verdict == Verification::Verdict::Differ || (counts && worstError(other) > worstError(result)))
                result = std::move(other);
        }
        result.agreeingSeeds = agreeingSeeds;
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
        noteUnusedArrays({&m_a, &m_b}, inputs, used.inputs, m_matching.notes, m_progress);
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
            trial.results = m_results;
            trial.pairs = pairValues({m_a, trial.trace}, {m_b, other}, m_diff, m_options.tolerance, m_progress);
            ofA.add(trial.trace);
            ofB.add(other);
        }
        return judgeTrial(trial, seed, {m_a, &m_b, m_isOneDialect ? &m_diff : nullptr}, m_options, m_progress);
    }

    static double worstError(const Verification& result)
    {
        double error = 0;
        for (const Verification::Output& output : result.outputs)
            error = std::max(error, output.distance.largestAbsolute);
        return error;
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
    ResultPairs m_results;
    InputArrays m_fixed; ///< A's inputs that are not seeded
};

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
    const LiftFunction withSigns = [&](const SourceDocument& document, const OperatorRegistry& operators,
                                       const program::ShapeOverrides& overrides, Progress& lifting) {
        program::Program lifted = lift(document, operators, overrides, lifting);
        if (document.dialect() != Dialect::Mlir || !mayHideUnsigned(lifted))
            return lifted;
        const Snapshot& other = &document == comparison.before->document.get() ? *comparison.after : *comparison.before;
        const program::Program* theirs = other.program ? other.program->find(lifting) : nullptr;
        if (!theirs || theirs->functions.empty())
            return lifted;
        return withSignsOf(*theirs, std::move(lifted));
    };
    const MemoryLimit limit(options.run.memoryLimit);
    return orCannotTell(comparison, options.run.seed,
                        [&] { return ModelVerifier(comparison, withSigns, options, progress).verify(); });
}

} // namespace irscope
