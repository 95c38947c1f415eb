#include "model/analysis/totals.h"

#include "model/analysis/mac_counter.h"
#include "model/analysis/program_macs.h"
#include "model/analysis/snapshot.h"
#include "model/analysis/weights.h"
#include "model/core/tensor_elements.h"
#include "model/core/text.h"
#include "model/program/program.h"

#include <QLocale>
#include <QtNumeric>

#include <algorithm>

namespace irscope {
namespace {

const Total kUnknown{.unknownNodes = 1};

Total totalOf(std::optional<std::int64_t> value)
{
    return value ? Total{*value} : kUnknown;
}

Total asOneNode(Total total)
{
    total.unknownNodes = std::min<std::int64_t>(total.unknownNodes, 1);
    return total;
}

struct Size {
    Total elements;
    Total bytes;

    void add(const Size& part)
    {
        elements += part.elements;
        bytes += part.bytes;
    }
    Size asOneNode() const { return {irscope::asOneNode(elements), irscope::asOneNode(bytes)}; }
};

const Size kUnknownSize{kUnknown, kUnknown};

void setParameters(Costs& costs, const Size& size)
{
    costs.parameters = size.elements;
    costs.parameterBytes = size.bytes;
}

std::vector<Size> sizesOfTypes(const Graph& graph)
{
    std::vector<Size> sizes;
    QHash<QString, ElementFormat> formats;
    for (const ValueType& type : graph.types) {
        Size size;
        if (type.kind == ValueType::Kind::Tensor) {
            if (!formats.contains(type.dtype))
                formats.insert(type.dtype, ElementFormat::of(type.dtype));
            const std::optional<std::int64_t> elements = elementCountOf(&type);
            size = {totalOf(elements), totalOf(formats[type.dtype].bytesFor(elements.value_or(-1)))};
        } else if (type.kind == ValueType::Kind::Other) {
            size = kUnknownSize;
        }
        for (const Index field : type.fields)
            size.add(field < sizes.size() ? sizes[field] : kUnknownSize);
        sizes.push_back(size.asOneNode());
    }
    return sizes;
}

class Counter {
public:
    Counter(const Graph& graph, const OperatorRegistry& operators, QHash<Index, program::Dim> liftedMacs,
            Progress& progress)
        : m_graph(graph)
        , m_progress(progress)
        , m_macs(operators)
        , m_liftedMacs(std::move(liftedMacs))
        , m_typeSizes(sizesOfTypes(graph))
        , m_isWeight(weightsAndTheirParameters(graph))
        , m_weightOf(rearrangedWeights(graph, operators, m_isWeight))
        , m_states(graph.functions.size())
    {
        m_totals.nodes.resize(graph.nodes.size());
        m_totals.functions.resize(graph.functions.size());
        m_totals.constants.resize(graph.functions.size());
    }

    Totals count() &&
    {
        if (m_graph.entry != kNone) {
            countFrom(m_graph.entry);
            m_totals.model = m_totals.functions[m_graph.entry];
            Size weights = m_states[m_graph.entry].weightInputs;
            for (const State& state : m_states)
                weights.add(state.ownWeights); // so far only of the functions that the entry reaches
            setParameters(m_totals.model, weights);
        }
        for (Index function = 0; function < m_states.size(); ++function)
            countFrom(function);
        m_totals.problems = m_macs.problems();
        return std::move(m_totals);
    }

private:
    struct State {
        bool isEntered = false;
        bool isCounted = false;
        bool hasUsersFormula = false; ///< in it, or in what it calls
        Size weightInputs;            ///< a caller passes these, and counts them itself
        Size ownWeights;
        Size heldWeights; ///< its own and those of the functions nested in it
    };

    /// Callees first, and each function once. Only a recursive call finds its callee not counted.
    void countFrom(Index root)
    {
        std::vector<std::pair<Index, bool>> pending{{root, false}};
        while (!pending.empty()) {
            const auto [function, hasCalleesCounted] = pending.back();
            pending.pop_back();
            if (hasCalleesCounted)
                countFunction(function);
            if (std::exchange(m_states[function].isEntered, true))
                continue;
            pending.emplace_back(function, true);
            // Last first, so that a local function is counted before a later one that calls it.
            const std::span<const Index> nodes = m_graph.nodesOf[function];
            for (std::size_t place = nodes.size(); place-- > 0;) {
                for (const Index body : m_graph.bodiesOf(m_graph.nodes[nodes[place]]))
                    pending.emplace_back(body, false);
            }
        }
    }

    void countFunction(Index function)
    {
        State& state = m_states[function];
        Costs& sum = m_totals.functions[function];
        const bool hidesWeights = hasOnlyUnmarkedInputs(function);
        for (const Index index : m_graph.nodesOf[function]) {
            m_progress.report(m_done++, m_graph.nodes.size());
            const Node& node = m_graph.nodes[index];
            Costs& costs = m_totals.nodes[index];
            Size weights = node.isWeight ? weightSize(node) : passesWeightOn(index) ? Size() : weightsUsedBy(node);
            if (node.isWeight)
                (node.kind == NodeKind::Input ? state.weightInputs : state.ownWeights).add(weights);
            if (isCountedByName(node)) {
                const MacCounter::Count count = m_macs.count(m_graph, node);
                const std::optional<Total> lifted = count.isUsers ? std::nullopt : liftedMacsOf(node);
                costs.macs = lifted.value_or(totalOf(count.macs));
                state.hasUsersFormula = state.hasUsersFormula || count.isUsers;
                if (lacksWeights(node, count, hidesWeights)) {
                    weights.add(kUnknownSize);
                    state.ownWeights.add(kUnknownSize);
                }
            } else if (node.computes()) {
                costs.macs = asOneNode(node.kind == NodeKind::Control ? macsOfControl(node) : macsOfCall(node));
            }
            for (const Index body : m_graph.bodiesOf(node)) {
                weights.add(m_states[body].heldWeights);
                state.hasUsersFormula = state.hasUsersFormula || m_states[body].hasUsersFormula;
                if (m_graph.functions[body].owner == index)
                    state.heldWeights.add(m_states[body].heldWeights);
            }
            setParameters(costs, weights.asOneNode());
            costs.resultBytes = isLiteral(m_graph, node) ? Total() : resultSize(node).bytes;
            sum.macs += costs.macs;
            sum.resultBytes += node.computes() ? costs.resultBytes : Total();
        }
        if (m_graph.functions[function].kind == FunctionKind::Kernel)
            sum.macs = sum.resultBytes = kUnknown;
        state.heldWeights.add(state.ownWeights);
        setParameters(m_totals.constants[function], state.heldWeights);
        Size weights = state.weightInputs;
        weights.add(state.heldWeights);
        setParameters(sum, weights);
        state.isCounted = true;
    }

    /// As in an executor graph without its .params file, where nothing tells an input from a weight.
    bool hasOnlyUnmarkedInputs(Index function) const
    {
        const std::vector<Index> inputs = m_graph.nodesOfKind(function, NodeKind::Input);
        return function == m_graph.entry && inputs.size() > 1
               && std::ranges::none_of(inputs, [&](Index input) { return m_graph.nodes[input].isWeight; });
    }

    /// Whether the node has, or may have, weights that the graph does not show as such.
    bool lacksWeights(const Node& node, const MacCounter::Count& count, bool hidesWeights) const
    {
        const auto isInput = [&](const Operand& operand) {
            return operand.value != kNone && producerOf(operand).kind == NodeKind::Input;
        };
        if (count.multiplies && node.operands.count < 2)
            return true;
        return hidesWeights && (count.isKernel || count.multiplies)
               && std::ranges::any_of(m_graph.operandsOf(node), isInput);
    }

    bool isCountedByName(const Node& node)
    {
        if (node.kind == NodeKind::Operator && (node.bodies.count == 0 || m_macs.hasFormula(node.op)))
            return true;
        return node.computes() && node.bodies.count == 1
               && m_graph.functions[m_graph.bodies[node.bodies.first]].kind == FunctionKind::Kernel;
    }

    std::optional<Total> liftedMacsOf(const Node& node) const
    {
        const program::Dim macs = m_liftedMacs.value(node.record, program::Dim::unknown());
        if (!macs.isNamed())
            return std::nullopt;
        return macs.isStatic() ? totalOf(macs.number()) : Total{.symbolic = macs};
    }

    Total macsOfFunction(Index function) const
    {
        return m_states[function].isCounted ? m_totals.functions[function].macs : kUnknown;
    }

    Total macsOfCall(const Node& call) const
    {
        const Node* holder = &call;
        for (const Operand& operand : m_graph.operandsOf(call)) {
            if (operand.role == u"callee" && operand.value != kNone && producerOf(operand).kind == NodeKind::Structure)
                holder = &producerOf(operand);
        }
        if (holder->bodies.count != 1)
            return liftedMacsOf(call).value_or(call.op == u"constructor" ? Total() : kUnknown);
        // The program knows this very call, with its own sizes, but none of the user's formulas.
        const Index callee = m_graph.bodies[holder->bodies.first];
        return (m_states[callee].hasUsersFormula ? std::nullopt : liftedMacsOf(call)).value_or(macsOfFunction(callee));
    }

    /// Which body runs, and how often, is not in the file.
    Total macsOfControl(const Node& node) const
    {
        const auto hasNone = [&](Index body) { return macsOfFunction(body) == Total(); };
        return node.bodies.count > 0 && std::ranges::all_of(m_graph.bodiesOf(node), hasNone) ? Total() : kUnknown;
    }

    const Node& producerOf(const Operand& operand) const
    {
        return m_graph.nodes[m_graph.values[operand.value].producer];
    }

    Size resultSize(const Node& node) const
    {
        Size size;
        for (const Value& result : m_graph.resultsOf(node))
            size.add(result.type == kNone ? kUnknownSize : m_typeSizes[result.type]);
        return size.asOneNode();
    }

    Size weightSize(const Node& weight) const { return isLiteral(m_graph, weight) ? Size() : resultSize(weight); }

    /// Whether the node only transposes or reshapes a weight for another, which then counts it.
    bool passesWeightOn(Index index) const
    {
        const auto isLayer = [&](Index user) { return m_graph.nodes[user].computes(); };
        return m_weightOf[index] != kNone && !m_isWeight[index]
               && std::ranges::any_of(m_graph.usersOf[m_graph.nodes[index].results.first], isLayer);
    }

    Size weightsUsedBy(const Node& node) const
    {
        std::vector<const Node*> weights;
        for (const Operand& operand : m_graph.operandsOf(node)) {
            const Index weight = operand.value == kNone ? kNone : m_weightOf[m_graph.values[operand.value].producer];
            if (weight != kNone)
                weights.push_back(&m_graph.nodes[weight]);
        }
        std::ranges::sort(weights);
        weights.erase(std::unique(weights.begin(), weights.end()), weights.end());
        Size size;
        for (const Node* weight : weights)
            size.add(weightSize(*weight));
        return size;
    }

    const Graph& m_graph;
    Progress& m_progress;
    MacCounter m_macs;
    QHash<Index, program::Dim> m_liftedMacs; ///< by record
    std::vector<Size> m_typeSizes;
    std::vector<bool> m_isWeight;
    std::vector<Index> m_weightOf;
    std::vector<State> m_states;
    std::size_t m_done = 0;
    Totals m_totals;
};

} // namespace

QString Total::text() const
{
    QString sum = symbolic == 0 ? QLocale(QLocale::English).toString(qint64{known}) : (symbolic + known).text();
    if (unknownNodes == 0)
        return sum;
    const QString nodes = counted(unknownNodes, u"node"_s);
    return known || symbolic != 0 ? u"at least %1 (%2 unknown)"_s.arg(sum, nodes) : u"unknown (%1)"_s.arg(nodes);
}

QString Total::shortText() const
{
    const Total knownPart{.known = known, .symbolic = symbolic};
    return !unknownNodes ? text() : knownPart == Total() ? u"unknown"_s : u"≥ "_s + knownPart.text();
}

QString Total::roundedText(const QString& unit) const
{
    static constexpr QStringView kPrefixes = u"kMGTPE";
    if (symbolic != 0 || (unknownNodes && !known))
        return (shortText() + u' ' + unit).trimmed();
    auto number = static_cast<double>(known);
    qsizetype thousands = 0;
    for (; number >= 999.5; ++thousands)
        number /= 1000;
    const int decimals = !thousands || number >= 99.95 ? 0 : number >= 9.995 ? 1 : 2;
    const QString prefix = thousands ? QString(kPrefixes[thousands - 1]) : QString();
    return u"%1%2 %3%4"_s.arg(unknownNodes ? u"≥ "_s : QString(), QString::number(number, 'f', decimals), prefix, unit)
        .trimmed();
}

Costs& Costs::operator+=(const Costs& part)
{
    parameters += part.parameters;
    parameterBytes += part.parameterBytes;
    resultBytes += part.resultBytes;
    macs += part.macs;
    return *this;
}

Total& Total::operator+=(const Total& part)
{
    std::int64_t sum = 0;
    program::Dim formulas = symbolic + part.symbolic;
    const bool overflows = qAddOverflow(known, part.known, &sum) || (formulas + sum).isUnknown();
    if (!overflows) {
        known = sum;
        symbolic = std::move(formulas);
    }
    unknownNodes += std::max<std::int64_t>(part.unknownNodes, overflows ? 1 : 0);
    return *this;
}

double Totals::magnitudeOf(const Total& total) const
{
    return static_cast<double>(total.known) + static_cast<double>(total.symbolic.evaluated(ones).number().value_or(0));
}

Totals totalsOf(const Snapshot& snapshot, Progress& progress)
{
    progress.beginStage(u"Counting"_s);
    const program::Program* lifted = snapshot.program ? snapshot.program->find(progress) : nullptr;
    Totals totals = Counter(snapshot.graph, *snapshot.operators,
                            lifted ? macsByRecord(*lifted, progress) : QHash<Index, program::Dim>(), progress)
                        .count();
    for (const QString& symbol : lifted ? lifted->symbols : QStringList())
        totals.ones.insert(symbol, 1);
    return totals;
}

} // namespace irscope
