#include "model/verify/model_run.h"

#include "model/analysis/array_name.h"
#include "model/verify/inputs.h"
#include "model/verify/memory.h"
#include "model/verify/result_names.h"
#include "model/verify/unused_arrays.h"

#include <QSet>

#include <algorithm>
#include <cmath>

namespace irscope {
namespace {

constexpr std::int64_t kFirstElements = 16;
constexpr int kSummaryBins = 32;

bool holdsNonFinite(const program::Array& array)
{
    if (!array.dtype().isFloat())
        return false;
    int found = 0; // without an early exit, so that the loop is vectorized
    program::withElementType(array.dtype(), [&]<typename T>(T) {
        const T* elements = array.data<T>();
        int any = 0;
        for (std::int64_t at = 0, size = array.size(); at < size; ++at)
            any |= !(std::abs(elements[at]) <= std::numeric_limits<T>::max());
        found = any;
    });
    return found != 0;
}

/// Watches a run, and gives what it saw node by node.
class NodeRecorder {
public:
    NodeRecorder(const Runnable& model, KeptValues kept)
        : m_model(model)
        , m_kept(kept)
        , m_seen(model.program.values.size())
    {
    }

    void observe(Index value, const program::Array& array)
    {
        if (m_model.nodeOfValue[value] == kNone)
            return;
        const bool isFirstFault = m_firstNonFinite == kNone && m_model.isActivation(value) && holdsNonFinite(array);
        if (isFirstFault)
            m_firstNonFinite = value;
        if (isFirstFault || !m_seen[value])
            m_seen[value] = {m_kept.summaries ? summaryOf(array) : ValueSummary(),
                             m_kept.arrays ? array : program::Array()};
    }

    void fill(RunResult& result) const
    {
        const Graph& graph = m_model.graph();
        std::vector<const Runnable::Site*> shown(graph.nodes.size());
        for (const Runnable::Site& site : m_model.sites) {
            const bool hasRun =
                std::ranges::all_of(site.values, [&](Index value) { return m_seen[value].has_value(); });
            if (hasRun && (!shown[site.node] || std::ranges::count(site.values, m_firstNonFinite) > 0))
                shown[site.node] = &site;
        }
        result.firstNonFinite = m_firstNonFinite == kNone ? kNone : m_model.nodeOfValue[m_firstNonFinite];
        result.summaries.resize(graph.nodes.size());
        QSet<QString> names;
        for (const NamedArray& output : result.outputs)
            names.insert(output.name);
        for (Index node = 0; node < graph.nodes.size(); ++node) {
            const std::vector<Index> values = valuesOf(node, shown);
            for (std::size_t field = 0; field < values.size(); ++field) {
                const Seen& seen = m_seen[values[field]].value();
                if (m_kept.summaries)
                    result.summaries[node].push_back(seen.summary);
                if (!m_kept.arrays || graph.nodes[node].kind == NodeKind::Output)
                    continue;
                QString name = arrayNameOfId(tensorName(graph.nodes[node], field, values.size()));
                while (names.contains(name))
                    name += u'_';
                names.insert(name);
                result.arrays.push_back({name, seen.array});
            }
        }
    }

private:
    struct Seen {
        ValueSummary summary;
        program::Array array;
    };

    /// An Output has those of its operand.
    std::vector<Index> valuesOf(Index node, const std::vector<const Runnable::Site*>& shown) const
    {
        const Graph& graph = m_model.graph();
        if (graph.nodes[node].kind != NodeKind::Output)
            return shown[node] ? shown[node]->values : std::vector<Index>();
        const Value* value = graph.mainValue(graph.nodes[node]);
        if (!value || value->producer == kNone || !shown[value->producer])
            return {};
        const std::vector<Index>& all = shown[value->producer]->values;
        const std::span<const Value> results = graph.resultsOf(graph.nodes[value->producer]);
        return results.size() == all.size() ? std::vector{all[value - results.data()]} : all;
    }

    const Runnable& m_model;
    KeptValues m_kept;
    std::vector<std::optional<Seen>> m_seen; ///< by value
    Index m_firstNonFinite = kNone;          ///< a value
};

} // namespace

double ValueSummary::magnitude() const
{
    return statistics.finite ? std::max(-statistics.finite->minimum, statistics.finite->maximum) : 0;
}

ValueSummary summaryOf(const program::Array& array)
{
    const DType dtype = array.dtype();
    const DType held = dtype == DType::Float64 || dtype == DType::UInt64 ? dtype
                       : dtype.isFloat()                                 ? DType(DType::Float32)
                                                                         : DType(DType::Int64);
    const std::string_view bytes(array.data<char>(), array.size() * program::Array::elementBytes(dtype));
    Progress unwatched;
    ValueSummary summary{
        array.type(),
        statisticsOf({.dtype = held.name(), .shape = array.shape(), .stored = bytes, .byteCount = bytes.size()},
                     unwatched, kSummaryBins)};
    for (std::int64_t at = 0; at < std::min(array.size(), kFirstElements); ++at)
        summary.firstElements << array.textAt(at);
    return summary;
}

RunResult runModel(const SnapshotPtr& snapshot, const LiftFunction& lift, const RunOptions& options, KeptValues kept,
                   Progress& progress)
{
    const MemoryLimit limit(options.memoryLimit);
    RunResult result;
    Runnable model = liftToRun(snapshot, lift, progress);
    const InputArrays given = givenInputs(model, options.inputs);
    setInputShapes(model, shapesOf(given), lift, result.notes, progress);
    double bytes = workingBytes(model.program);
    for (Index value = 0; kept.arrays && value < model.nodeOfValue.size(); ++value)
        bytes += model.nodeOfValue[value] == kNone ? 0 : bytesOf(model.program.values[value].type);
    requireMemory(bytes, options.memoryLimit);
    result.inputs = usedInputs(model, given);
    noteUnusedArrays({&model}, result.inputs, options.inputs, result.notes, progress);
    noteSeeded(result.inputs, options, result.notes);

    program::Arrays arguments = argumentsFor(model, given, options.seed, progress);
    progress.beginStage(u"Running"_s);
    NodeRecorder recorder(model, kept);
    const auto observe = [&](Index value, const program::Array& array) { recorder.observe(value, array); };
    const QStringList names = resultNames(model);
    for (program::Array& output : model.run(std::move(arguments), progress, observe))
        result.outputs.push_back({names[std::ssize(result.outputs)], std::move(output)});
    recorder.fill(result);
    if (result.firstNonFinite != kNone) {
        const Node& node = model.graph().nodes[result.firstNonFinite];
        const bool reachesOutput = std::ranges::any_of(result.outputs, holdsNonFinite, &NamedArray::array);
        result.notes.push_back({reachesOutput ? Severity::Warning : Severity::Note,
                                {},
                                u"the first NaN or infinity is at "_s + printable(node.id),
                                node.record});
    }
    return result;
}

} // namespace irscope
