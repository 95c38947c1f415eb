#include "model/formats/marvell/support_forecast.h"

#include "model/formats/marvell/support_conditions.h"
#include "model/registry/operator_registry.h"

#include <algorithm>
#include <numeric>

namespace irscope {
namespace {

using namespace marvell;

constexpr qsizetype kMostCausesInSummary = 8;
constexpr int kNchwChannels = 1;

/// One operator's columns; docs/marvell.md explains them.
struct Support {
    QString wording;
    QStringList conditions;
    QString part;
    QStringList fuses;
    QStringList traits;
    QList<int> weightOperands;

    bool has(QLatin1StringView trait) const { return traits.contains(trait); }
};

Support supportOf(const QString& op, const OperatorRegistry& operators)
{
    const auto list = [&](const QString& name) { return operators.map<QStringList>(name).get(op, {}); };
    const auto text = [&](const QString& name) { return operators.map<QString>(name).get(op, {}); };
    Support support{text(u"marvell_support"_s), list(u"marvell_conditions"_s),
                    text(u"marvell_part"_s),    list(u"marvell_fuses"_s),
                    list(u"marvell_traits"_s),  operators.map<QList<int>>(column::kWeightOperands).get(op, {})};
    if (const QString pattern = text(column::kFusionPattern); pattern == "element-wise"_L1 || pattern == "broadcast"_L1)
        support.traits << u"follows_layout"_s;
    return support;
}

/// Follows the partitioner: it matches layers, joins them into regions, and gives some regions back.
/// Relay's nodes come after their operands, so each step is one pass.
class Forecaster {
public:
    Forecaster(const Graph& graph, const OperatorRegistry& operators)
        : m_graph(graph)
        , m_states(graph.nodes.size())
        , m_origins(graph.nodes.size())
    {
        std::iota(m_origins.begin(), m_origins.end(), 0);
        m_leaders = m_origins;
        for (Index node = 0; node < graph.nodes.size(); ++node) {
            const QString op = graph.nodes[node].kind == NodeKind::Operator ? graph.nodes[node].op : QString();
            if (!m_supports.contains(op))
                m_supports[op] = supportOf(op, operators);
            m_states[node].support = &m_supports[op];
        }
    }

    std::vector<SupportMark> run(Progress& progress) &&
    {
        for (const auto step :
             {&Forecaster::link, &Forecaster::matchLayer, &Forecaster::joinRegion, &Forecaster::judgeRegion}) {
            for (Index node = 0; node < m_states.size(); ++node) {
                progress.poll();
                (this->*step)(node);
            }
        }
        std::vector<SupportMark> marks;
        for (Index node = 0; node < m_states.size(); ++node) {
            if (isMarked(node))
                marks.push_back(markOf(node));
        }
        return marks;
    }

private:
    struct State {
        const Support* support = nullptr;
        std::vector<Index> sources; ///< the operands' producers, looking through tuples and what is removed
        Index readerCount = 0;
        bool isConstant = false;
        int channelAxis = -1;
        bool isTaken = false;
        QString condition;
        Index layer = kNone;     ///< the operator that later ones may be fused into
        qsizetype lastPart = -1; ///< in the layer's `fuses`
        bool isFused = false;
        Index hostCrossings = 0; ///< the most times that a path to here leaves a region
        bool readsRegionInput = false;
        bool followsBarredOperator = false;
        // Of a region, kept at its leader.
        bool feedsHost = false;
        bool isWorthKeeping = false;
        bool hasBarredEntry = false;
    };

    bool isStructure(Index node, QLatin1StringView op) const
    {
        return m_graph.nodes[node].kind == NodeKind::Structure && m_graph.nodes[node].op == op;
    }
    bool isMarked(Index node) const
    {
        return m_graph.nodes[node].kind == NodeKind::Operator && !m_states[node].isConstant && m_origins[node] == node;
    }
    Index originOf(const Operand& operand) const
    {
        return operand.value == kNone ? kNone : m_origins[m_graph.values[operand.value].producer];
    }
    const ValueType* typeOf(const Operand& operand) const
    {
        return operand.value == kNone ? nullptr : m_graph.typeOf(&m_graph.values[operand.value]);
    }
    /// A tuple's fields, or else the operand itself.
    std::span<const Operand> fieldsOf(const Operand& operand) const
    {
        const Index origin = originOf(operand);
        return origin != kNone && isStructure(origin, "tuple"_L1) ? m_graph.operandsOf(m_graph.nodes[origin])
                                                                  : std::span(&operand, 1);
    }

    void link(Index node)
    {
        const Node& facts = m_graph.nodes[node];
        const auto operands = m_graph.operandsOf(facts);
        State& state = m_states[node];
        if ((isStructure(node, "item"_L1) || state.support->has("removed"_L1)) && !operands.empty()) {
            const auto fields = fieldsOf(operands.front());
            const std::size_t index = attributeText(m_graph.attributesOf(facts), u"index").toUInt();
            if (const Index origin = originOf(index < fields.size() ? fields[index] : operands.front());
                origin != kNone)
                m_origins[node] = origin;
            return;
        }
        if (isStructure(node, "tuple"_L1))
            return;
        for (const Operand& operand : operands) {
            for (const Operand& field : fieldsOf(operand)) {
                if (const Index source = originOf(field); source != kNone) {
                    state.sources.push_back(source);
                    ++m_states[source].readerCount;
                }
            }
        }
        const auto isConstant = [&](Index source) { return m_states[source].isConstant; };
        state.isConstant = facts.kind == NodeKind::Constant || facts.isWeight
                           || (facts.kind == NodeKind::Operator && std::ranges::all_of(state.sources, isConstant));
    }

    bool hasConstantParameters(Index node) const
    {
        const State& state = m_states[node];
        Index variables = 0;
        for (int position = 0; position < std::ssize(state.sources); ++position) {
            const Index source = state.sources[position];
            const bool isBound =
                m_graph.nodes[source].kind == NodeKind::Input && state.support->weightOperands.contains(position);
            variables += !m_states[source].isConstant && !isBound;
        }
        return variables <= 1;
    }

    Index dataSource(Index node) const
    {
        const std::vector<Index>& sources = m_states[node].sources;
        const auto found = std::ranges::find_if(sources, [&](Index source) { return !m_states[source].isConstant; });
        return found == sources.end() ? kNone : *found;
    }

    void fuse(Index node, Index layer)
    {
        m_states[node].isTaken = m_states[node].isFused = true;
        m_states[node].condition = u"fused into %1"_s.arg(m_graph.nodes[layer].op);
    }

    bool fuseIntoSource(Index node)
    {
        const Index source = dataSource(node);
        if (source == kNone || m_states[source].layer == kNone || m_states[source].readerCount != 1)
            return false;
        const State& before = m_states[source];
        const qsizetype part = m_states[before.layer].support->fuses.indexOf(m_states[node].support->part);
        if (part <= before.lastPart || isLeadingPart(m_states[node].support->part) || !hasConstantParameters(node))
            return false;
        fuse(node, before.layer);
        m_states[node].layer = before.layer;
        m_states[node].lastPart = part;
        return true;
    }

    static bool isLeadingPart(const QString& part) { return part == "pad"_L1 || part == "flatten"_L1; }

    void fuseLeadingParts(Index layer)
    {
        const Index source = dataSource(layer);
        if (source == kNone || m_states[source].readerCount != 1)
            return;
        const QString& part = m_states[source].support->part;
        if (!isLeadingPart(part) || !m_states[layer].support->fuses.contains(part))
            return;
        const Index before = dataSource(source);
        const bool flattens = part == "flatten"_L1 && before != kNone;
        if (flattens && m_states[before].support->part == "transform"_L1 && m_states[before].readerCount == 1
            && attributeText(m_graph.attributesOf(m_graph.nodes[before]), u"src_layout") == "NHWC"_L1)
            fuse(before, layer);
        else if (flattens && m_states[before].channelAxis != kNchwChannels)
            return;
        fuse(source, layer);
    }

    void matchLayer(Index node)
    {
        if (!isMarked(node))
            return;
        State& state = m_states[node];
        const Support& support = *state.support;
        Candidate candidate{m_graph, m_graph.nodes[node]};
        for (const Index source : state.sources)
            candidate.channelAxis = std::max(candidate.channelAxis, m_states[source].channelAxis);
        if (support.has("follows_layout"_L1))
            state.channelAxis = candidate.channelAxis;
        if (fuseIntoSource(node))
            return;
        state.condition = support.wording.isEmpty() ? u"Marvell has no such layer"_s : support.wording;
        if (support.conditions.isEmpty())
            return;
        for (const Operand& field : fieldsOf(m_graph.operandsOf(candidate.node).front()))
            candidate.data.push_back(typeOf(field));
        for (const QString& condition : support.conditions) {
            if (const QString cause = unmetCondition(condition, candidate); !cause.isEmpty()) {
                state.condition = cause;
                return;
            }
        }
        state.isTaken = true;
        if (support.wording.isEmpty())
            state.condition = support.conditions.join(u", "_s);
        if (support.has("converts_layout"_L1))
            state.channelAxis = layoutOf(m_graph, candidate.node).indexOf(u'C');
        if (support.has("needs_weight"_L1) && !hasConstantParameters(node)) {
            state.condition = u"as a bare operator, since its weight is not constant"_s;
            return;
        }
        if (std::ranges::count(candidate.data, nullptr))
            state.condition += u" (assumed: the file has no type here)"_s;
        state.layer = node;
        fuseLeadingParts(node);
    }

    Index leaderOf(Index node)
    {
        while (m_leaders[node] != node)
            node = m_leaders[node] = m_leaders[m_leaders[node]];
        return node;
    }

    /// Whether the host has to turn the source's NHWC back into the NCHW that the node expects.
    bool needsTransformBack(Index source, Index node) const
    {
        const State& state = m_states[node];
        return m_states[source].channelAxis == kNchwChannels && state.channelAxis < 0 && !state.isFused;
    }

    void joinRegion(Index node)
    {
        State& state = m_states[node];
        const auto leavesRegion = [&](Index source) {
            return m_states[source].isTaken && (!state.isTaken || needsTransformBack(source, node));
        };
        for (const Index source : state.sources) {
            state.hostCrossings = std::max(state.hostCrossings, m_states[source].hostCrossings + leavesRegion(source));
            m_states[leaderOf(source)].feedsHost |= leavesRegion(source);
        }
        for (const Index source : state.sources) {
            // A region cannot hold both ends of a path over the host.
            const Index leader = leaderOf(source);
            const bool mayBeBypassed =
                m_states[leader].feedsHost && m_states[source].hostCrossings < state.hostCrossings;
            if (state.isTaken && m_states[source].isTaken && !leavesRegion(source) && !mayBeBypassed) {
                m_states[leader].feedsHost |= m_states[leaderOf(node)].feedsHost;
                m_leaders[leaderOf(node)] = leader;
            }
        }
    }

    void judgeRegion(Index node)
    {
        State& state = m_states[node];
        if (!state.isTaken)
            return;
        state.followsBarredOperator = state.support->has("not_at_entry"_L1);
        for (const Index source : state.sources) {
            const State& before = m_states[source];
            if (leaderOf(source) == leaderOf(node)) {
                state.followsBarredOperator |= before.followsBarredOperator;
                state.readsRegionInput |= before.readsRegionInput && before.support->has("extends_entry"_L1);
            } else {
                const bool isTransformedFirst = state.channelAxis == kNchwChannels && before.channelAxis < 0;
                state.readsRegionInput |= !before.isConstant && !isTransformedFirst;
            }
        }
        State& region = m_states[leaderOf(node)];
        region.isWorthKeeping |= state.support->has("keeps_region"_L1);
        region.hasBarredEntry |= state.readsRegionInput && state.followsBarredOperator;
    }

    SupportMark markOf(Index node)
    {
        const State& region = m_states[leaderOf(node)];
        if (m_states[node].isTaken && !region.isWorthKeeping)
            return {node, false, u"its region would have no convolution and no dense layer"_s};
        if (m_states[node].isTaken && region.hasBarredEntry)
            return {node, false, u"its region would read an input at or behind a concatenation"_s};
        return {node, m_states[node].isTaken, m_states[node].condition};
    }

    const Graph& m_graph;
    std::map<QString, Support> m_supports;
    std::vector<State> m_states;
    std::vector<Index> m_origins;
    std::vector<Index> m_leaders;
};

/// For each function, the region that it is or lies in, or kNone.
std::vector<Index> regionsByFunction(const Graph& graph)
{
    std::vector<Index> regions(graph.functions.size(), kNone);
    std::vector<Index> pending;
    for (Index function = 0; function < regions.size(); ++function) {
        if (isMarvellRegion(graph, function))
            pending.push_back(regions[function] = function);
    }
    while (!pending.empty()) {
        const Index function = pending.back();
        pending.pop_back();
        for (const Index node : graph.nodesOf[function]) {
            for (const Index body : graph.bodiesOf(graph.nodes[node])) {
                if (regions[body] == kNone && graph.functions[body].kind != FunctionKind::Global) {
                    regions[body] = regions[function];
                    pending.push_back(body);
                }
            }
        }
    }
    return regions;
}

} // namespace

bool isMarvellRegion(const Graph& graph, Index function)
{
    return attributeText(graph.functions[function].attributes.of(graph.attributes), u"Compiler") == "mrvl"_L1;
}

std::vector<SupportMark> forecastMarvellSupport(const Graph& graph, const OperatorRegistry& operators,
                                                Progress& progress)
{
    progress.beginStage(u"Forecasting Marvell support"_s);
    std::vector<SupportMark> marks = Forecaster(graph, operators).run(progress);
    const std::vector<Index> regions = regionsByFunction(graph);
    if (std::ranges::count(regions, kNone) == std::ssize(regions))
        return marks;
    for (SupportMark& mark : marks) {
        if (const Index region = regions[graph.nodes[mark.node].function]; region != kNone)
            mark = {mark.node, true, u"in the region %1"_s.arg(printable(graph.functions[region].name))};
        else if (mark.isTaken)
            mark = {mark.node, false, u"the partitioner left it outside the regions"_s};
    }
    return marks;
}

QString summarizeMarvellSupport(const Graph& graph, const std::vector<SupportMark>& marks)
{
    QMap<QString, qint64> onHost;
    for (const SupportMark& mark : marks) {
        if (!mark.isTaken)
            ++onHost[u"%1 (%2)"_s.arg(printable(graph.nodes[mark.node].op), mark.condition)];
    }
    QStringList causes = onHost.keys();
    std::ranges::stable_sort(causes, std::greater(), [&](const QString& cause) { return onHost.value(cause); });
    QStringList shown;
    for (const QString& cause : causes.mid(0, kMostCausesInSummary))
        shown << QString::number(onHost.value(cause)) + u" × "_s + cause;
    if (causes.size() > shown.size())
        shown << u"and more"_s;
    return u"Marvell would take %1 of %2"_s.arg(std::ranges::count(marks, true, &SupportMark::isTaken))
               .arg(counted(std::ssize(marks), u"operator"_s))
           + (shown.isEmpty() ? QString() : u"; on the host stay "_s + shown.join(u", "_s));
}

} // namespace irscope
