#include "model/formats/tbe/scope.h"

#include "model/program/program.h"

#include <QSet>

#include <algorithm>

namespace irscope::tbe {
namespace {

constexpr std::size_t kLongestRealScope = 3;

[[noreturn]] void refuse(const Node& node, const QString& cause)
{
    throw Failure(printable(node.id), cause, node.record);
}

std::vector<Index> workingNodes(std::span<const Index> nodes, const Graph& graph)
{
    std::vector<Index> working(nodes.begin(), nodes.end());
    std::erase_if(working, [&](Index node) {
        const NodeKind kind = graph.nodes[node].kind;
        return kind != NodeKind::Operator && kind != NodeKind::Call && kind != NodeKind::Control;
    });
    std::ranges::sort(working);
    working.erase(std::unique(working.begin(), working.end()), working.end());
    return working;
}

std::vector<const PlannedTensor*> inputsOfPlan(const NodePlan& plan)
{
    std::vector<const PlannedTensor*> inputs;
    for (const Step& step : plan.steps) {
        for (const PlannedTensor& input : step.inputs)
            inputs.push_back(&input);
    }
    return inputs;
}

bool isDescribedAlike(const PlannedTensor& first, const PlannedTensor& second)
{
    return first.value == second.value && first.isArrangedLike(second) && first.request.dtype == second.request.dtype
           && first.request.format == second.request.format && first.request.groups == second.request.groups;
}

/// Names are a fusion kernel's only wiring, so no two of its tensors may share one. A suffix starts
/// with #, which no id has.
class ScopeNames {
public:
    ScopeNames(const Scope& scope, const LiftedSource& source, const GraphPlan& graphPlan)
        : m_source(source)
        , m_plan(graphPlan)
    {
        for (const Index index : scope) {
            const NodePlan& plan = graphPlan.plans[index];
            m_members.insert(plan.node);
            m_ids.insert(source.graph.nodes[plan.node].id);
            for (const PlannedTensor* input : inputsOfPlan(plan)) {
                if (const Index node = makerOf(input->value).first; node != kNone)
                    m_ids.insert(source.graph.nodes[node].id);
            }
        }
    }

    QString ofStep(const NodePlan& plan, std::size_t step) const
    {
        return ofNode(plan.node) + (step + 1 < plan.steps.size() ? u'#' + plan.steps[step].op->name : QString());
    }

    /// A tensor that enters in two forms is two tensors to the kernel.
    void nameOutsideProducer(const PlannedTensor& input, TensorRequest& tensor)
    {
        const auto [node, output] = makerOf(input.value);
        std::vector<const PlannedTensor*>& variants = m_variants[{node, output}];
        const auto isAlike = [&](const PlannedTensor* it) {
            return it->value != kNone && isDescribedAlike(*it, input);
        };
        const auto number = std::ranges::find_if(variants, isAlike) - variants.begin();
        if (number == std::ssize(variants))
            variants.push_back(&input);
        tensor.outputIndex = output;
        if (node == kNone) {
            tensor.producer = u"#constant%1"_s.arg(number);
            return;
        }
        tensor.producer = ofNode(node) + (m_members.contains(node) ? u"#earlier"_s : QString())
                          + (number ? u"#form%1"_s.arg(number + 1) : QString());
    }

private:
    /// The node that gives a value, and which of its results that is.
    std::pair<Index, Index> makerOf(Index value) const
    {
        if (value >= m_source.program.values.size())
            return {kNone, 0};
        if (const Index index = m_plan.planOf(value); index != kNone) {
            const NodePlan& plan = m_plan.plans[index];
            return {plan.node, static_cast<Index>(std::ranges::find(plan.results, value) - plan.results.begin())};
        }
        const program::SsaValue& facts = m_source.program.values[value];
        if (facts.producer == kNone)
            return {m_plan.nodeOf(facts.record), 0};
        const program::Operation& operation = m_source.program.operations[facts.producer];
        return {m_plan.nodeOf(operation.record), value - operation.results.front()};
    }

    /// Output 1 of "split" is named "split_1", which may also be an id.
    QString ofNode(Index node) const
    {
        const QString& id = m_source.graph.nodes[node].id;
        const qsizetype cut = id.lastIndexOf(u'_');
        const bool readsAsOutput = cut > 0 && id.sliced(cut + 1).toUInt() > 0 && m_ids.contains(id.first(cut));
        return readsAsOutput ? id + u"#node"_s : id;
    }

    const LiftedSource& m_source;
    const GraphPlan& m_plan;
    QSet<Index> m_members;
    QSet<QString> m_ids;
    QHash<std::pair<Index, Index>, std::vector<const PlannedTensor*>> m_variants;
};

/// A scope has no Transpose, TransData or Cast of its own.
void expectReadAsWritten(const PlannedTensor& input, const PlannedTensor& output, const Node& reader,
                         const Node& writer)
{
    if (!output.isArrangedLike(input))
        refuse(reader,
               u"it needs the result of %1 with its axes in another order, so the two cannot share a scope"_s.arg(
                   printable(writer.id)));
    const auto formOf = [](const PlannedTensor& it) { return it.request.dtype + u' ' + it.request.format; };
    if (formOf(input) == formOf(output))
        return;
    if (&reader == &writer)
        refuse(reader,
               u"its own kernels need %1 and %2, so it cannot be in a scope"_s.arg(formOf(output), formOf(input)));
    refuse(reader, u"it needs %1 and %2 writes %3, so the two cannot share a scope"_s.arg(
                       formOf(input), printable(writer.id), formOf(output)));
}

} // namespace

ScopeFinder::ScopeFinder(const LiftedSource& source, const GraphPlan& graphPlan, const OperatorRegistry& operators)
    : m_graph(source.graph)
    , m_program(source.program)
    , m_plan(graphPlan)
    , m_operators(operators)
    , m_plansOf(source.graph.nodes.size(), [&](auto add) {
        for (Index index = 0; index < graphPlan.plans.size(); ++index)
            add(graphPlan.plans[index].node, index);
    })
{
    for (Index node = 0; node < m_graph.nodes.size(); ++node)
        m_byId.insert(m_graph.nodes[node].id, node);
}

std::vector<Index> ScopeFinder::membersOf(const std::vector<Index>& chosen) const
{
    std::vector<Index> members = workingNodes(chosen, m_graph);
    if (members.size() != 1)
        return members;
    const Node& only = m_graph.nodes[members.front()];
    const Index body =
        only.kind == NodeKind::Call && only.bodies.count == 1 ? m_graph.bodies[only.bodies.first] : kNone;
    return body != kNone && m_graph.functions[body].kind == FunctionKind::Group
               ? workingNodes(m_graph.nodesOf[body], m_graph)
               : members;
}

bool ScopeFinder::changesNothing(const NodePlan& plan) const
{
    return plan.view
           && m_program.values[plan.view->operand].type.shape == m_program.values[plan.view->result].type.shape;
}

std::vector<Scope> ScopeFinder::find(const QStringList& ids, Progress& progress) const
{
    std::vector<Index> chosen;
    for (const QString& id : ids) {
        if (!m_byId.contains(id))
            throw Failure(u"no node has the id \"%1\""_s.arg(printable(id)));
        chosen.push_back(m_byId.value(id));
    }
    const std::vector<Index> members = membersOf(chosen);
    const Node& first = m_graph.nodes[members.empty() ? chosen.front() : members.front()];
    std::size_t callCount = m_plan.plans.size();
    for (const Index index : members.empty() ? chosen : members) {
        const Node& node = m_graph.nodes[index];
        if (m_plansOf[index].empty())
            refuse(node,
                   noKernelText(node, node.kind == NodeKind::Operator ? kNeverCalled : whyUnmapped(node, m_operators)));
        if (node.function != first.function)
            refuse(node, u"the scope is disconnected: this node and %1 are in different functions"_s.arg(first.id));
        callCount = std::min(callCount, m_plansOf[index].size());
    }
    std::vector<Scope> scopes;
    for (std::size_t call = 0; call < callCount; ++call) {
        std::vector<Index> plans(members.size());
        std::ranges::transform(members, plans.begin(), [&](Index node) { return m_plansOf[node][call]; });
        std::ranges::sort(plans);
        Scope scope = plans;
        std::erase_if(scope, [&](Index index) { return changesNothing(m_plan.plans[index]); });
        for (const Index index : scope.empty() ? plans : scope) {
            const NodePlan& plan = m_plan.plans[index];
            if (plan.steps.empty())
                refuse(m_graph.nodes[plan.node], noKernelText(m_graph.nodes[plan.node], plan.refusal));
        }
        expectConnected(scope);
        expectConvex(plans, progress);
        scopes.push_back(std::move(scope));
    }
    return scopes;
}

void ScopeFinder::expectConnected(const Scope& scope) const
{
    QSet<Index> unreached(scope.begin(), scope.end());
    QHash<Index, std::vector<Index>> neighbours;
    for (const Index index : scope) {
        for (const PlannedTensor* input : inputsOfPlan(m_plan.plans[index])) {
            if (const Index producer = m_plan.planOf(input->value); unreached.contains(producer)) {
                neighbours[index].push_back(producer);
                neighbours[producer].push_back(index);
            }
        }
    }
    for (std::vector pending{scope.front()}; !pending.empty();) {
        const Index index = pending.back();
        pending.pop_back();
        if (unreached.remove(index))
            std::ranges::copy(neighbours.value(index), std::back_inserter(pending));
    }
    for (const Index index : scope) {
        if (unreached.contains(index))
            refuse(m_graph.nodes[m_plan.plans[index].node],
                   u"the scope is disconnected: no edge inside it joins this node to %1"_s.arg(
                       m_graph.nodes[m_plan.plans[scope.front()].node].id));
    }
}

void ScopeFinder::expectConvex(const std::vector<Index>& members, Progress& progress) const
{
    const QSet<Index> inside(members.begin(), members.end());
    QHash<Index, Index> exitOf; // for a value that the scope's results reach, the first operation outside on the way
    const Range last = m_plan.plans[members.back()].operations;
    for (Index index = m_plan.plans[members.front()].operations.first; index < last.first + last.count; ++index) {
        progress.poll();
        const program::Operation& operation = m_program.operations[index];
        const Index own = operation.results.empty() ? kNone : m_plan.planOf(operation.results.front());
        std::vector<Index> used = operation.operands;
        for (const Index region : operation.regions)
            std::ranges::copy(m_program.regions[region].results, std::back_inserter(used));
        Index way = kNone;
        for (const Index value : used) {
            const bool leavesHere = !inside.contains(own) && inside.contains(m_plan.planOf(value));
            way = std::min(way, leavesHere ? index : exitOf.value(value, kNone));
        }
        if (way == kNone)
            continue;
        if (inside.contains(own)) {
            const Index outside = m_plan.nodeOf(m_program.operations[way].record);
            refuse(m_graph.nodes[m_plan.plans[own].node],
                   u"a path leaves the scope through %1 and re-enters it here"_s.arg(
                       outside == kNone ? u"another node"_s : m_graph.nodes[outside].id));
        }
        for (const Index value : operation.results)
            exitOf.insert(value, way);
    }
}

bool isUsualScope(const Scope& scope, const GraphPlan& graphPlan)
{
    using InScope = OperatorSpec::InScope;
    const Step* previous = nullptr;
    std::size_t length = 0;
    const auto isFromPrevious = [&](const PlannedTensor& input) {
        return input.value != kNone && std::ranges::count(previous->outputs, input.value, &PlannedTensor::value) > 0;
    };
    for (const Index index : scope) {
        for (const Step& step : graphPlan.plans[index].steps) {
            const bool fits =
                previous ? step.op->inScope == InScope::ElementWise && std::ranges::any_of(step.inputs, isFromPrevious)
                         : step.op->inScope != InScope::Never;
            if (!fits || ++length > kLongestRealScope)
                return false;
            previous = &step;
        }
    }
    return true;
}

NodeRequest requestOf(const Step& step, const QString& name)
{
    NodeRequest request{.op = step.op, .name = name, .attributes = step.attributes};
    for (const PlannedTensor& input : step.inputs)
        request.inputs.emplace_back(input.request);
    for (const PlannedTensor& output : step.outputs)
        request.outputs.emplace_back(output.request);
    return request;
}

std::vector<NodeRequest> requestsOf(const Scope& scope, const LiftedSource& source, const GraphPlan& graphPlan)
{
    const QSet<Index> members(scope.begin(), scope.end());
    ScopeNames names(scope, source, graphPlan);
    std::vector<NodeRequest> requests;
    for (const Index index : scope) {
        const NodePlan& plan = graphPlan.plans[index];
        for (std::size_t step = 0; step < plan.steps.size(); ++step) {
            NodeRequest& request = requests.emplace_back(requestOf(plan.steps[step], names.ofStep(plan, step)));
            request.inputs.clear();
            for (const PlannedTensor& input : plan.steps[step].inputs) {
                TensorRequest tensor = input.request;
                const PlannedTensor* output = graphPlan.producedAs(input);
                if (output && members.contains(graphPlan.planOf(input.value))) {
                    const GraphPlan::Place place = graphPlan.places[input.value];
                    const NodePlan& writer = graphPlan.plans[place.plan];
                    expectReadAsWritten(input, *output, source.graph.nodes[plan.node], source.graph.nodes[writer.node]);
                    tensor.producer = names.ofStep(writer, place.step);
                    tensor.outputIndex = place.output;
                } else {
                    names.nameOutsideProducer(input, tensor);
                }
                request.inputs.emplace_back(std::move(tensor));
            }
        }
    }
    return requests;
}

} // namespace irscope::tbe
