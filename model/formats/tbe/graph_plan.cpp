#include "model/formats/tbe/graph_plan.h"

#include "model/analysis/nodes_by_record.h"
#include "model/formats/tbe/mapping.h"
#include "model/program/ops/movement.h"

#include <algorithm>

namespace irscope::tbe {
namespace {

using LayoutRule = NodePlan::LayoutRule;

class GraphPlanner {
public:
    GraphPlanner(const LiftedSource& source, bool usesAscendPreset, const OperatorRegistry& operators,
                 Progress& progress)
        : m_graph(source.graph)
        , m_program(source.program)
        , m_operators(operators)
        , m_mapping(operators)
        , m_progress(progress)
        , m_usesAscendPreset(usesAscendPreset)
        , m_valueCount(static_cast<Index>(source.program.values.size()))
        , m_result{.nodeOfRecord = nodesByRecord(source.graph, source.document.records().count())}
    {
    }

    GraphPlan run() &&
    {
        findOperators();
        countUses();
        std::vector<NodePlan>& plans = m_result.plans;
        for (Index index = 0; index < plans.size(); ++index) {
            m_progress.report(index, plans.size());
            choose(plans[index], false);
        }
        for (const Index index : followersOfChannelsLast()) {
            m_progress.poll();
            choose(plans[index], true);
        }
        placeOutputs();
        return std::move(m_result);
    }

private:
    void findOperators()
    {
        m_result.places.resize(m_valueCount);
        for (const program::Program::Origin& origin : m_program.origins) {
            m_progress.poll();
            const Index node = m_result.nodeOf(origin.record);
            if (node == kNone || m_graph.nodes[node].kind != NodeKind::Operator)
                continue;
            const auto index = static_cast<Index>(m_result.plans.size());
            m_result.plans.push_back({node, origin.operations, m_program.valuesIn(origin.term)});
            for (Index offset = 0; offset < origin.operations.count; ++offset) {
                for (const Index value : m_program.operations[origin.operations.first + offset].results)
                    m_result.places[value].plan = index;
            }
        }
    }

    /// A node that is lifted to several operations is one user, however many of them read the value.
    void countUses()
    {
        m_useCounts.resize(m_valueCount);
        std::vector<Index> lastUser(m_valueCount, kNone);
        for (const program::Operation& operation : m_program.operations) {
            const Index user = operation.results.empty() ? kNone : m_result.planOf(operation.results.front());
            const bool isPart = user != kNone && m_result.plans[user].operations.count > 1;
            for (const Index value : operation.operands) {
                if (!isPart || (std::exchange(lastUser[value], user) != user && m_result.planOf(value) != user))
                    ++m_useCounts[value];
            }
        }
        for (const program::Region& region : m_program.regions) {
            for (const Index value : region.results)
                ++m_useCounts[value];
        }
    }

    std::optional<NodePlan::View> viewIn(const NodePlan& plan) const
    {
        const auto isMade = [&](Index value) { return plan.holds(m_program.values[value].producer); };
        if (plan.results.empty() || std::any_of(plan.results.begin() + 1, plan.results.end(), [&](Index value) {
                return isMade(value) && m_useCounts[value] > 0;
            }))
            return std::nullopt;
        Index value = plan.results.front();
        while (isMade(value)) {
            const program::Operation& operation = m_program.operations[m_program.values[value].producer];
            if (!operation.op->as<program::Reshape>() && !operation.op->as<program::Assume>())
                return std::nullopt;
            value = operation.operands.front();
        }
        return NodePlan::View{value, plan.results.front()};
    }

    void choose(NodePlan& plan, bool amongChannelsLast)
    {
        const Node& node = m_graph.nodes[plan.node];
        plan.notes.clear();
        plan.view = viewIn(plan);
        if (plan.view) {
            plan.refusal = u"it leaves the data as it is"_s;
            return;
        }
        if (!m_mapping.has(node.op)) {
            plan.refusal = whyUnmapped(node, m_operators);
            return;
        }
        try {
            m_mapping.apply(
                node.op, plan,
                {m_program, m_graph.attributesOf(node), m_valueCount, m_usesAscendPreset, amongChannelsLast});
        } catch (const Failure& failure) {
            plan = {.node = plan.node,
                    .operations = plan.operations,
                    .results = plan.results,
                    .refusal = failure.diagnostic().message};
        }
    }

    /// The plans that take any layout, and that tensors of rank 4 join to a plan with NHWC data.
    std::vector<Index> followersOfChannelsLast()
    {
        const std::vector<NodePlan>& plans = m_result.plans;
        m_result.places.resize(m_valueCount);
        const IndexLists neighbours(plans.size(), [&](auto add) {
            for (Index index = 0; index < plans.size(); ++index) {
                const NodePlan& plan = plans[index];
                if (plan.steps.empty())
                    continue;
                const std::span<const PlannedTensor> inputs = plan.steps.front().inputs;
                for (const PlannedTensor& input : plan.layoutRule == LayoutRule::Follows ? inputs : inputs.first(1)) {
                    const Index producer = m_result.planOf(input.value);
                    if (producer != kNone && input.request.shape.size() == 4) {
                        add(index, producer);
                        add(producer, index);
                    }
                }
            }
        });
        std::vector<Index> pending;
        for (Index index = 0; index < plans.size(); ++index) {
            if (plans[index].layoutRule == LayoutRule::ChannelsLast)
                pending.push_back(index);
        }
        std::vector<Index> followers;
        std::vector<bool> isFound(plans.size());
        while (!pending.empty()) {
            const Index index = pending.back();
            pending.pop_back();
            for (const Index next : neighbours[index]) {
                if (plans[next].layoutRule != LayoutRule::Follows || isFound[next])
                    continue;
                isFound[next] = true;
                followers.push_back(next);
                pending.push_back(next);
            }
        }
        return followers;
    }

    void placeOutputs()
    {
        m_result.places.resize(m_valueCount);
        m_useCounts.resize(m_valueCount);
        for (Index index = 0; index < m_result.plans.size(); ++index) {
            std::vector<Step>& steps = m_result.plans[index].steps;
            for (Index step = 0; step < steps.size(); ++step) {
                for (Index position = 0; position < steps[step].outputs.size(); ++position) {
                    PlannedTensor& output = steps[step].outputs[position];
                    if (output.value == kNone)
                        continue;
                    m_result.places[output.value] = {index, step, position};
                    output.request.hasSeveralUsers = m_useCounts[output.value] > 1;
                }
            }
        }
    }

    const Graph& m_graph;
    const program::Program& m_program;
    const OperatorRegistry& m_operators;
    const Mapping m_mapping;
    Progress& m_progress;
    bool m_usesAscendPreset;
    Index m_valueCount;
    GraphPlan m_result;
    std::vector<int> m_useCounts; ///< by value
};

} // namespace

const PlannedTensor* GraphPlan::producedAs(const PlannedTensor& input) const
{
    const Place place = input.value == kNone ? Place() : places[input.value];
    return place.step == kNone ? nullptr : &plans[place.plan].steps[place.step].outputs[place.output];
}

GraphPlan planGraph(const LiftedSource& source, bool usesAscendPreset, const OperatorRegistry& operators,
                    Progress& progress)
{
    return GraphPlanner(source, usesAscendPreset, operators, progress).run();
}

QString whyUnmapped(const Node& node, const OperatorRegistry& operators)
{
    static const QHash<NodeKind, QString> kByKind{{NodeKind::Operator, u"no TBE operator is mapped to it"_s},
                                                  {NodeKind::Control, u"it is control flow"_s},
                                                  {NodeKind::Call, u"it calls a function"_s}};
    return operators.map<QString>(u"tbe_no_kernel"_s).get(node.op, kByKind.value(node.kind, u"it computes nothing"_s));
}

QString noKernelText(const Node& node, const QString& reason)
{
    return u"%1 has no kernel: %2"_s.arg(printable(node.isFileOperator ? node.op : node.title()), reason);
}

} // namespace irscope::tbe
