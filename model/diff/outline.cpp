#include "model/diff/outline.h"

#include "model/diff/value_comparison.h"

#include <algorithm>
#include <tuple>

namespace irscope::diff {
namespace {

bool isNamedOnly(NodeKind kind)
{
    return kind == NodeKind::Input || kind == NodeKind::Output || kind == NodeKind::Constant;
}

/// Finishes each node after its operands, and stays inside the function that it starts in.
class Walk {
public:
    Walk(const Outline& outline, std::vector<Index>& finished)
        : m_outline(outline)
        , m_finished(finished)
        , m_isSeen(outline.nodeCount())
    {
    }

    void from(Index root)
    {
        const Index function = m_outline.node(root).function;
        enter(root);
        while (!m_stack.empty()) {
            const auto [node, slot] = m_stack.back();
            const auto sources = m_outline.sources(node);
            if (slot == sources.size()) {
                m_finished.push_back(node);
                m_stack.pop_back();
                continue;
            }
            ++m_stack.back().slot;
            if (sources[slot] != kNone && m_outline.node(sources[slot]).function == function)
                enter(sources[slot]);
        }
    }

    void forgetFrom(std::size_t place)
    {
        for (; m_finished.size() > place; m_finished.pop_back())
            m_isSeen[m_finished.back()] = false;
    }

private:
    void enter(Index node)
    {
        if (m_isSeen[node] || m_outline.isFolded(node))
            return;
        m_isSeen[node] = true;
        m_stack.push_back({node, 0});
    }

    const Outline& m_outline;
    std::vector<Index>& m_finished;
    std::vector<bool> m_isSeen;
    std::vector<Use> m_stack;
};

} // namespace

QStringView externalCallee(const Node& node)
{
    const bool isDerived = node.op.contains(node.label) || node.name.contains(node.label);
    return node.bodies.count || isNamedOnly(node.kind) || (isDerived && node.kind != NodeKind::Call) ? QStringView()
                                                                                                     : node.label;
}

bool repeatsOperator(const Node& node, const Attribute& attribute)
{
    const QString* text = std::get_if<QString>(&attribute.value.value);
    return text && attribute.name == u"func_name" && *text == node.op;
}

QStringView operatorStem(const Graph& graph, const Node& node)
{
    if (std::ranges::none_of(graph.attributesOf(node), [&](const Attribute& it) { return repeatsOperator(node, it); }))
        return node.op;
    // The label is the kernel's name without the prefix of the module or the release.
    const QStringView name = !node.label.isEmpty() && node.op.endsWith(node.label) ? node.label : node.op;
    qsizetype end = name.size();
    while (end > 0 && name[end - 1].isDigit())
        --end;
    return end > 1 && end < name.size() && name[end - 1] == u'_' ? name.first(end - 1) : name;
}

Outline::Outline(const Graph& graph, Progress& progress)
    : m_graph(graph)
{
    linkNodes();
    labelNodes(progress);
    hashFunctions();
    orderNodes(progress);
}

void Outline::linkNodes()
{
    m_isFolded.resize(nodeCount());
    m_useRanges.resize(nodeCount());
    m_positions.assign(nodeCount(), kNone);
    std::vector<std::array<Index, 2>> portCounts(m_graph.functions.size());
    Index useCount = 0;
    for (Index index = 0; index < nodeCount(); ++index) {
        const Node& it = node(index);
        m_useRanges[index].first = useCount;
        for (Index result = 0; result < it.results.count; ++result)
            useCount += static_cast<Index>(m_graph.usersOf[it.results.first + result].size());
        m_isFolded[index] = it.isWeight && !it.operands.count && useCount > m_useRanges[index].first;
        if (it.kind == NodeKind::Input || it.kind == NodeKind::Output)
            m_positions[index] = portCounts[it.function][it.kind == NodeKind::Output]++;
    }
    m_isCalled.resize(m_graph.functions.size());
    for (const Index body : m_graph.bodies)
        m_isCalled[body] = true;
    m_uses.resize(useCount);
    m_sources.assign(m_graph.operands.size(), kNone);
    for (Index user = 0; user < nodeCount(); ++user) {
        for (Index slot = 0; slot < node(user).operands.count; ++slot) {
            const Index source = producer(value(user, slot));
            if (source == kNone)
                continue;
            Range& range = m_useRanges[source];
            m_uses[range.first + range.count++] = {user, slot};
            if (!m_isFolded[source])
                m_sources[node(user).operands.first + slot] = source;
        }
    }
}

void Outline::labelNodes(Progress& progress)
{
    std::vector<Hash> typeHashes;
    for (const ValueType& type : m_graph.types)
        typeHashes.push_back(qHash(type.text()));
    m_labels.resize(nodeCount());
    m_resultHashes.resize(nodeCount());
    m_nameHints.resize(nodeCount());
    for (Index index = 0; index < nodeCount(); ++index) {
        progress.poll();
        const Node& it = node(index);
        Label& label = m_labels[index];
        label[OperatorOnly] = mix(static_cast<Hash>(it.kind), qHash(operatorStem(m_graph, it)));
        label[WithoutTypes] = mix(mix(label[OperatorOnly], qHash(externalCallee(it))), it.operands.count);
        for (const Attribute& attribute : m_graph.attributesOf(it))
            label[WithoutTypes] += repeatsOperator(it, attribute) ? 0 : hashOf(attribute);
        Hash values = 0;
        for (const Value& result : m_graph.resultsOf(it)) {
            m_resultHashes[index] = mix(m_resultHashes[index], result.type == kNone ? 0 : typeHashes[result.type]);
            values = mix(values, result.tensor ? sampleHash(*result.tensor) : 0);
        }
        label[WithoutValues] = mix(label[WithoutTypes], m_resultHashes[index]);
        label[Exact] = mix(label[WithoutValues], values);
        m_nameHints[index] = it.name.isEmpty() ? 0 : qHash(it.name);
    }
    for (Index weight = 0; weight < nodeCount(); ++weight) {
        for (const Use& use : isFolded(weight) ? uses(weight) : std::span<const Use>()) {
            m_labels[use.user][WithoutValues] += mix(use.slot, m_resultHashes[weight]);
            m_labels[use.user][Exact] += mix(use.slot, m_labels[weight][Exact]);
            if (node(use.user).name.isEmpty() && m_nameHints[weight])
                m_nameHints[use.user] += mix(use.slot, m_nameHints[weight]);
        }
    }
}

void Outline::hashFunctions()
{
    // A function's hash does not reach into its callees, so recursion and deep nesting cost nothing.
    m_functionHashes.resize(m_graph.functions.size());
    std::vector<Hash> operators(m_graph.functions.size());
    for (Index index = 0; index < nodeCount(); ++index) {
        Hash hash = label(index)[Exact];
        for (const Index source : sources(index))
            hash = mix(hash, source == kNone ? 0 : label(source)[Exact]);
        m_functionHashes[node(index).function] += hash;
        operators[node(index).function] += isNamedOnly(node(index).kind) ? 0 : label(index)[OperatorOnly];
    }
    for (Index index = 0; index < nodeCount(); ++index) {
        for (const Index body : m_graph.bodiesOf(node(index))) {
            Label& label = m_labels[index];
            label[Exact] = mix(label[Exact], m_functionHashes[body]);
            label[WithoutValues] = mix(label[WithoutValues], operators[body]);
            label[WithoutTypes] = mix(label[WithoutTypes], operators[body]);
        }
    }
}

void Outline::orderNodes(Progress& progress)
{
    // Of a node that no output needs: the last needed node above it, and a hash of all that is above it.
    std::vector<Index> anchor(nodeCount());
    std::vector<Hash> ancestry(nodeCount());
    Walk walk(*this, m_order);
    for (Index function = 0; function < m_graph.functions.size(); ++function) {
        progress.poll();
        const auto first = static_cast<Index>(m_order.size());
        for (const Index index : m_graph.nodesOf[function]) {
            if (node(index).kind == NodeKind::Output)
                walk.from(index);
        }
        const auto firstLoose = static_cast<Index>(m_order.size());
        for (Index place = first; place < firstLoose; ++place)
            ancestry[m_order[place]] = anchor[m_order[place]] = place - first + 1;

        for (const Index index : m_graph.nodesOf[function])
            walk.from(index);
        std::vector<Index> loose(m_order.begin() + firstLoose, m_order.end());
        for (const Index index : loose) {
            ancestry[index] = label(index)[Exact];
            for (const Index source : sources(index)) {
                if (source == kNone || node(source).function != function)
                    continue;
                anchor[index] = std::max(anchor[index], anchor[source]);
                ancestry[index] = mix(ancestry[index], ancestry[source]);
            }
        }
        std::ranges::stable_sort(loose, std::less(), [&](Index index) {
            return std::tuple(!uses(index).empty(), anchor[index], label(index)[WithoutValues], ancestry[index]);
        });
        walk.forgetFrom(firstLoose);
        // Each goes behind what it hangs on, so that a branch which loses its user keeps its place.
        for (const Index root : loose) {
            const std::size_t known = m_order.size();
            walk.from(root);
            for (std::size_t place = known; place < m_order.size(); ++place)
                anchor[m_order[place]] = anchor[root];
        }
        if (!loose.empty())
            std::ranges::stable_sort(m_order.begin() + first, m_order.end(), {}, [&](Index it) { return anchor[it]; });
        m_orderRanges.push_back({first, static_cast<Index>(m_order.size()) - first});
    }
}

} // namespace irscope::diff
