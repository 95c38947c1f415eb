#include "model/formats/tbe/graph_plan.h"

#include "model/formats/tbe/rules.h"
#include "model/registry/operator_registry.h"

#include <algorithm>

namespace irscope::tbe {
namespace {

using LayoutRule = NodePlan::LayoutRule;

/// Reads the registry's columns for the export, and runs the rule that they name.
class NodePlanner {
public:
    NodePlanner(const Dataflow& flow, const OperatorRegistry& operators)
        : m_flow(flow)
        , m_operators(operators.map<QString>(u"tbe_operator"_s))
        , m_ruleNames(operators.map<QString>(u"tbe_rule"_s))
        , m_refusals(operators.map<QString>(u"tbe_no_kernel"_s))
        , m_zeros(operators.map<QStringList>(u"tbe_zeros"_s))
        , m_roles(operators.map<QStringList>(column::kArguments))
        , m_rules(layerRules())
    {
        m_rules.insert(tensorRules());
    }

    NodePlan plan(Index index, bool amongChannelsLast) const
    {
        const Node& node = m_flow.graph().nodes[index];
        const QString name = node.kind == NodeKind::Operator ? m_operators.get(node.op, {}) : QString();
        if (name.isEmpty())
            return {.refusal = whyUnmapped(node)};
        try {
            return lower(index, name, amongChannelsLast);
        } catch (const Failure& failure) {
            return {.refusal = failure.diagnostic().message};
        }
    }

private:
    QString whyUnmapped(const Node& node) const
    {
        static const QString kNoCounterpart = u"no TBE operator is mapped to it"_s;
        static const QHash<NodeKind, QString> kByKind{{NodeKind::Operator, kNoCounterpart},
                                                      {NodeKind::Control, u"it is control flow"_s},
                                                      {NodeKind::Call, u"it calls a function"_s}};
        static const QString kNoWork = u"it computes nothing"_s;
        return m_refusals.get(node.op, kByKind.value(node.kind, kNoWork));
    }

    NodePlan lower(Index index, const QString& name, bool amongChannelsLast) const
    {
        const QString& op = m_flow.graph().nodes[index].op;
        const OperatorSpec* spec = findOperator(name);
        if (!spec)
            throw Failure(u"its tbe_operator \"%1\" is not in the operator table"_s.arg(printable(name)));
        const QString ruleName = m_ruleNames.get(op, u"direct"_s);
        if (!m_rules.contains(ruleName))
            throw Failure(u"its tbe_rule \"%1\" is not known"_s.arg(printable(ruleName)));

        NodeLowering node(m_flow, index, *spec, m_roles.get(op, {}), amongChannelsLast);
        for (const QString& attribute : m_zeros.get(op, {}))
            node.takeZero(attribute);
        if (node.isFloat() && node.text(u"nan_mode"_s) == "IGNORE"_L1)
            throw Failure(u"it ignores NaN, which a kernel cannot be told to do"_s);
        m_rules[ruleName](node);
        if (std::ranges::any_of(node.plan.inputs, &QString::isEmpty, &PlannedTensor::graphDtype))
            throw Failure(u"it works on a value that is no tensor"_s);
        return std::move(node.plan);
    }

    const Dataflow& m_flow;
    AttributeMap<QString> m_operators;
    AttributeMap<QString> m_ruleNames;
    AttributeMap<QString> m_refusals;
    AttributeMap<QStringList> m_zeros;
    AttributeMap<QStringList> m_roles;
    Rules m_rules;
};

/// The nodes that take any layout, and that tensors of rank 4 join to a node with NHWC data.
std::vector<Index> followersOfChannelsLast(const GraphPlan& plans)
{
    const IndexLists neighbours(plans.size(), [&](auto add) {
        for (Index node = 0; node < plans.size(); ++node) {
            const NodePlan& plan = plans[node];
            for (const PlannedTensor& input : plan.inputs) {
                const bool isData = plan.layoutRule == LayoutRule::Follows || &input == plan.inputs.data();
                if (isData && input.source.node != kNone && input.request.shape.size() == 4) {
                    add(node, input.source.node);
                    add(input.source.node, node);
                }
            }
        }
    });
    std::vector<Index> pending;
    for (Index node = 0; node < plans.size(); ++node) {
        if (plans[node].layoutRule == LayoutRule::ChannelsLast)
            pending.push_back(node);
    }
    std::vector<Index> followers;
    std::vector<bool> isFound(plans.size());
    while (!pending.empty()) {
        const Index node = pending.back();
        pending.pop_back();
        for (const Index next : neighbours[node]) {
            if (plans[next].layoutRule != LayoutRule::Follows || isFound[next])
                continue;
            isFound[next] = true;
            followers.push_back(next);
            pending.push_back(next);
        }
    }
    return followers;
}

template <typename Visit>
void forEachTensor(NodePlan& plan, const Visit& visit)
{
    std::ranges::for_each(plan.inputs, visit);
    std::ranges::for_each(plan.outputs, visit);
}

bool isDeviceFloat(const PlannedTensor& tensor)
{
    return tensor.graphDtype == "float32"_L1 || tensor.graphDtype == "float16"_L1;
}

/// Whether broadcasting against `lead` still lines up once both have its blocked format.
bool canShareFormat(const Shape& shape, const TensorRequest& lead)
{
    const std::size_t rank = shape.size();
    if (lead.format == "NC1HWC0"_L1)
        return (rank == 3 || rank == 4) && lead.shape.size() == 4 && shape[rank - 3] == lead.shape[1];
    return rank >= 2 && lead.shape.size() >= 2 && std::equal(shape.end() - 2, shape.end(), lead.shape.end() - 2);
}

void followFormat(NodePlan& plan, const TensorRequest& lead)
{
    std::vector<TensorRequest*> followers{&plan.outputs.front().request};
    const std::vector<const Slot*> slotOf = slotsOfTensors(plan.op->inputs, plan.inputs.size());
    for (std::size_t position = 0; position < slotOf.size(); ++position) {
        TensorRequest& input = plan.inputs[position].request;
        const bool isScalar =
            input.shape != lead.shape && std::ranges::count(input.shape, 1) == std::ssize(input.shape);
        if (slotOf[position]->ascend.format.isEmpty() && !isScalar)
            followers.push_back(&input);
    }
    if (!std::ranges::all_of(followers, [&](const TensorRequest* it) { return canShareFormat(it->shape, lead); }))
        return;
    for (TensorRequest* follower : followers)
        follower->format = lead.format;
}

void followInputs(NodePlan& plan, const GraphPlan& plans)
{
    std::optional<TensorRequest> blocked;
    std::optional<PlannedTensor> narrowed;
    for (const PlannedTensor& input : plan.inputs) {
        const PlannedTensor* output = producedAs(plans, input);
        if (!output)
            continue;
        if (!narrowed && output->request.dtype != output->graphDtype)
            narrowed = *output;
        if (!blocked && output->isArrangedLike(input) && output->request.format != defaultFormat(output->request.shape))
            blocked = output->request;
    }
    if (blocked && plan.op->inScope == OperatorSpec::InScope::ElementWise)
        followFormat(plan, *blocked);
    forEachTensor(plan, [&](PlannedTensor& tensor) {
        if (narrowed && !plan.keepsDtypes && tensor.graphDtype == narrowed->graphDtype)
            tensor.request.dtype = narrowed->request.dtype;
    });
}

void placeBySlots(std::vector<PlannedTensor>& tensors, const std::vector<Slot>& places, bool hasImageData)
{
    const std::vector<const Slot*> slotOf = slotsOfTensors(places, tensors.size());
    for (std::size_t position = 0; position < slotOf.size(); ++position) {
        const Placement& preset = slotOf[position]->ascend;
        TensorRequest& tensor = tensors[position].request;
        if (!preset.dtype.isEmpty())
            tensor.dtype = preset.dtype;
        if (!preset.format.isEmpty() && preset.format != "default"_L1
            && (hasImageData || preset.format != "NC1HWC0"_L1))
            tensor.format = preset.format;
    }
}

} // namespace

const PlannedTensor* producedAs(const GraphPlan& plans, const PlannedTensor& input)
{
    const GraphTensor& source = input.source;
    const bool exists = source.node != kNone && source.output < plans[source.node].outputs.size();
    return exists ? &plans[source.node].outputs[source.output] : nullptr;
}

GraphPlan planGraph(const Dataflow& flow, const OperatorRegistry& operators, Progress& progress)
{
    const NodePlanner planner(flow, operators);
    const std::size_t count = flow.graph().nodes.size();
    GraphPlan plans;
    plans.reserve(count);
    for (Index node = 0; node < count; ++node) {
        progress.report(node, count);
        plans.push_back(planner.plan(node, false));
    }
    for (const Index node : followersOfChannelsLast(plans)) {
        progress.poll();
        plans[node] = planner.plan(node, true);
    }
    return plans;
}

void applyAscendPreset(GraphPlan& plans, const Dataflow& flow, Progress& progress)
{
    for (const Index node : flow.order()) {
        progress.poll();
        NodePlan& plan = plans[node];
        if (!plan.op)
            continue;
        followInputs(plan, plans);
        if (!isDeviceFloat(plan.inputs.front()))
            continue;
        if (plan.ascendInput)
            plan.inputs.push_back(*plan.ascendInput);
        const bool hasImageData = plan.inputs.front().request.shape.size() == 4;
        placeBySlots(plan.inputs, plan.op->inputs, hasImageData);
        placeBySlots(plan.outputs, plan.op->outputs, hasImageData);
    }
}

} // namespace irscope::tbe
