#include "model/formats/tbe/scope.h"

#include "model/core/failure.h"

#include <QSet>

#include <algorithm>

namespace irscope::tbe {
namespace {

constexpr std::size_t kLongestRealScope = 3;

[[noreturn]] void refuse(const Node& node, const QString& cause)
{
    throw Failure(printable(node.id), cause, node.record);
}

bool doesWork(const Node& node)
{
    return node.kind == NodeKind::Operator || node.kind == NodeKind::Call || node.kind == NodeKind::Control;
}

std::vector<Index> findNodes(const QStringList& ids, const Graph& graph)
{
    QHash<QString, Index> byId;
    for (const QString& id : ids)
        byId.insert(id, kNone);
    for (Index node = 0; node < graph.nodes.size(); ++node) {
        if (const auto wanted = byId.find(graph.nodes[node].id); wanted != byId.end())
            *wanted = node;
    }
    std::vector<Index> nodes;
    for (const QString& id : ids) {
        if (byId[id] == kNone)
            throw Failure(u"no node has the id \"%1\""_s.arg(printable(id)));
        nodes.push_back(byId[id]);
    }
    return nodes;
}

QSet<Index> workingNodes(std::span<const Index> nodes, const Graph& graph)
{
    QSet<Index> working;
    for (const Index node : nodes) {
        if (doesWork(graph.nodes[node]))
            working.insert(node);
    }
    return working;
}

QSet<Index> membersOf(const std::vector<Index>& chosen, const Graph& graph)
{
    QSet<Index> members = workingNodes(chosen, graph);
    if (members.size() != 1)
        return members;
    const Node& only = graph.nodes[*members.cbegin()];
    const Index body = only.kind == NodeKind::Call && only.bodies.count == 1 ? graph.bodies[only.bodies.first] : kNone;
    return body != kNone && graph.functions[body].kind == FunctionKind::Group ? workingNodes(graph.nodesOf[body], graph)
                                                                              : members;
}

void expectConnected(const Scope& scope, const QSet<Index>& members, const Graph& graph, const GraphPlan& plans)
{
    QHash<Index, std::vector<Index>> neighbours;
    for (const Index node : scope) {
        if (graph.nodes[node].function != graph.nodes[scope.front()].function)
            refuse(graph.nodes[node], u"the scope is disconnected: this node and %1 are in different functions"_s.arg(
                                          graph.nodes[scope.front()].id));
        for (const PlannedTensor& input : plans[node].inputs) {
            if (members.contains(input.source.node)) {
                neighbours[node].push_back(input.source.node);
                neighbours[input.source.node].push_back(node);
            }
        }
    }
    QSet<Index> unreached = members;
    for (std::vector pending{scope.front()}; !pending.empty();) {
        const Index node = pending.back();
        pending.pop_back();
        if (unreached.remove(node))
            std::ranges::copy(neighbours.value(node), std::back_inserter(pending));
    }
    for (const Index node : scope) {
        if (unreached.contains(node))
            refuse(graph.nodes[node], u"the scope is disconnected: no edge inside it joins this node to %1"_s.arg(
                                          graph.nodes[scope.front()].id));
    }
}

/// The node of `function` that is or holds the user, which may have captured a value.
Index holderIn(Index function, Index user, const Graph& graph)
{
    for (std::size_t depth = 0; user != kNone && depth <= graph.functions.size(); ++depth) {
        if (graph.nodes[user].function == function)
            return user;
        user = graph.functions[graph.nodes[user].function].owner;
    }
    return kNone;
}

void expectConvex(const Scope& scope, const QSet<Index>& members, const Graph& graph, const GraphPlan& plans,
                  Progress& progress)
{
    // For each node that the scope's results reach, the first operator outside on the way there.
    std::vector<Index> exitOf(graph.nodes.size(), kNone);
    std::vector<bool> isReached(graph.nodes.size());
    const Index function = graph.nodes[scope.front()].function;
    for (std::vector pending = scope; !pending.empty();) {
        progress.poll();
        const Index node = pending.back();
        pending.pop_back();
        const Range results = graph.nodes[node].results;
        for (Index value = results.first; value < results.first + results.count; ++value) {
            for (const Index inner : graph.usersOf[value]) {
                const Index user = holderIn(function, inner, graph);
                if (user == kNone || members.contains(user) || exitOf[user] != kNone)
                    continue;
                exitOf[user] = exitOf[node] == kNone && doesWork(graph.nodes[user]) ? user : exitOf[node];
                if (!isReached[user] || exitOf[user] != kNone)
                    pending.push_back(user);
                isReached[user] = true;
            }
        }
    }
    for (const Index node : scope) {
        for (const PlannedTensor& input : plans[node].inputs) {
            const Index source = input.source.node;
            if (source != kNone && isReached[source])
                refuse(graph.nodes[node], u"a path leaves the scope through %1 and re-enters it here"_s.arg(
                                              graph.nodes[exitOf[source] == kNone ? source : exitOf[source]].id));
        }
    }
}

bool isDescribedAlike(const PlannedTensor& first, const PlannedTensor& second)
{
    return first.isArrangedLike(second) && first.request.dtype == second.request.dtype
           && first.request.format == second.request.format && first.request.groups == second.request.groups;
}

/// Names are a fusion kernel's only wiring, so no two of its tensors may share one. A suffix starts
/// with #, which no id has.
class ScopeNames {
public:
    ScopeNames(const Scope& scope, const Graph& graph, const GraphPlan& plans)
        : m_graph(graph)
    {
        for (const Index node : scope) {
            m_ids.insert(graph.nodes[node].id);
            for (const PlannedTensor& input : plans[node].inputs) {
                if (input.source.node != kNone)
                    m_ids.insert(graph.nodes[input.source.node].id);
            }
        }
    }

    /// Output 1 of "split" is named "split_1", which may also be an id.
    QString ofNode(Index node) const
    {
        const QString& id = m_graph.nodes[node].id;
        const qsizetype cut = id.lastIndexOf(u'_');
        const bool readsAsOutput = cut > 0 && id.sliced(cut + 1).toUInt() > 0 && m_ids.contains(id.first(cut));
        return readsAsOutput ? id + u"#node"_s : id;
    }

    /// A tensor that enters in two forms is two tensors to the kernel.
    QString ofOutsideProducer(const PlannedTensor& input)
    {
        if (input.source.node == kNone)
            return u"#constant%1"_s.arg(m_constantCount++);
        std::vector<const PlannedTensor*>& variants = m_variants[{input.source.node, input.source.output}];
        const auto isAlike = [&](const PlannedTensor* variant) { return isDescribedAlike(*variant, input); };
        const auto number = std::ranges::find_if(variants, isAlike) - variants.begin();
        if (number == std::ssize(variants))
            variants.push_back(&input);
        return ofNode(input.source.node) + (number ? u"#form%1"_s.arg(number + 1) : QString());
    }

private:
    const Graph& m_graph;
    QSet<QString> m_ids;
    QHash<std::pair<Index, Index>, std::vector<const PlannedTensor*>> m_variants;
    int m_constantCount = 0;
};

} // namespace

QString noKernelText(const Node& node, const NodePlan& plan)
{
    return u"%1 has no kernel: %2"_s.arg(printable(node.isFileOperator ? node.op : node.title()), plan.refusal);
}

Scope scopeOf(const QStringList& ids, const Dataflow& flow, const GraphPlan& plans, Progress& progress)
{
    const Graph& graph = flow.graph();
    const std::vector<Index> chosen = findNodes(ids, graph);
    const QSet<Index> members = membersOf(chosen, graph);
    Scope scope;
    std::ranges::copy_if(flow.order(), std::back_inserter(scope), [&](Index node) { return members.contains(node); });
    for (const Index node : scope.empty() ? chosen : scope) {
        if (!plans[node].op)
            refuse(graph.nodes[node], noKernelText(graph.nodes[node], plans[node]));
    }
    expectConnected(scope, members, graph, plans);
    expectConvex(scope, members, graph, plans, progress);
    return scope;
}

bool isUsualScope(const Scope& scope, const GraphPlan& plans)
{
    using InScope = OperatorSpec::InScope;
    for (std::size_t position = 1; position < scope.size(); ++position) {
        const NodePlan& plan = plans[scope[position]];
        const auto isFromPrevious = [&](const PlannedTensor& input) {
            return input.source.node == scope[position - 1];
        };
        if (plan.op->inScope != InScope::ElementWise || std::ranges::none_of(plan.inputs, isFromPrevious))
            return false;
    }
    return scope.size() == 1
           || (scope.size() <= kLongestRealScope && plans[scope.front()].op->inScope != InScope::Never);
}

std::vector<NodeRequest> requestsOf(const Scope& scope, const Graph& graph, const GraphPlan& plans)
{
    const QSet<Index> members(scope.begin(), scope.end());
    ScopeNames names(scope, graph, plans);
    std::vector<NodeRequest> requests;
    for (const Index node : scope) {
        const NodePlan& plan = plans[node];
        NodeRequest request{.op = plan.op,
                            .name = scope.size() == 1 ? graph.nodes[node].id : names.ofNode(node),
                            .attributes = plan.attributes};
        for (const PlannedTensor& input : plan.inputs) {
            TensorRequest tensor = input.request;
            tensor.outputIndex = input.source.output;
            if (members.contains(input.source.node)) {
                const PlannedTensor* output = producedAs(plans, input);
                if (!output || !output->isArrangedLike(input))
                    refuse(
                        graph.nodes[node],
                        u"it needs the result of %1 with its axes in another order, so the two cannot share a scope"_s
                            .arg(graph.nodes[input.source.node].id));
                tensor.producer = names.ofNode(input.source.node);
                tensor.dtype = output->request.dtype;
                tensor.format = output->request.format;
            } else {
                tensor.producer = names.ofOutsideProducer(input);
            }
            request.inputs.emplace_back(std::move(tensor));
        }
        for (const PlannedTensor& output : plan.outputs)
            request.outputs.emplace_back(output.request);
        requests.push_back(std::move(request));
    }
    return requests;
}

} // namespace irscope::tbe
