#include "model/analysis/weights.h"

#include "model/registry/operator_registry.h"

namespace irscope {
namespace {

const QString kRearranges = u"rearranges"_s;
const QString kLayerPart = u"layer_part"_s;
constexpr int kMostRearrangements = 4;

/// A column for one walk over a graph, which repeats few operators. It spares each node the registry's lock.
template <typename T>
class ColumnMemo {
public:
    ColumnMemo(const OperatorRegistry& operators, const QString& column)
        : m_column(operators.map<T>(column))
    {
    }

    /// The reference lasts until the next call.
    const T& operator[](const QString& op)
    {
        const auto known = m_values.constFind(op);
        return known != m_values.cend() ? *known : *m_values.insert(op, m_column.get(op, {}));
    }

private:
    AttributeMap<T> m_column;
    QHash<QString, T> m_values;
};

/// The parameters that a call's operands are passed to; empty unless they pair up one to one.
std::span<const Index> parametersFedBy(const Graph& graph, const Node& call, const IndexLists& parameters)
{
    if (call.kind != NodeKind::Call || call.bodies.count != 1)
        return {};
    const std::span<const Index> found = parameters[graph.bodies[call.bodies.first]];
    return found.size() == call.operands.count ? found : std::span<const Index>();
}

IndexLists parametersByFunction(const Graph& graph)
{
    return {graph.functions.size(), [&](auto add) {
                for (Index node = 0; node < graph.nodes.size(); ++node) {
                    if (graph.nodes[node].kind == NodeKind::Input)
                        add(graph.nodes[node].function, node);
                }
            }};
}

/// The value whose elements the node gives in another order or shape, or kNone.
Index rearrangedBy(const Graph& graph, const Node& node, const AttributeMap<bool>& rearranges)
{
    const bool does = node.kind == NodeKind::Operator && node.operands.count > 0 && node.results.count == 1
                      && rearranges.get(node.op, false);
    return does ? graph.operands[node.operands.first].value : kNone;
}

/// The rank of the parameter that the value is, in whatever order or shape. -1 if it is none.
qsizetype parameterRank(const Graph& graph, Index value, const AttributeMap<bool>& rearranges)
{
    for (int step = 0; value != kNone && step <= kMostRearrangements; ++step) {
        const Node& producer = graph.nodes[graph.values[value].producer];
        if (producer.kind == NodeKind::Input) {
            const ValueType* type = graph.typeOf(&graph.values[value]);
            return type && type->shape ? std::ssize(*type->shape) : -1;
        }
        value = rearrangedBy(graph, producer, rearranges);
    }
    return -1;
}

/// Where a layer is spelled with general operators: the vector that is added to a convolution or a product, and the
/// matrix that is transposed for a product.
std::vector<Index> weightsOfSpelledLayers(const Graph& graph, const OperatorRegistry& operators)
{
    ColumnMemo<QString> parts(operators, kLayerPart);
    const auto categories = operators.map<QString>(column::kCategory);
    const auto rearranges = operators.map<bool>(kRearranges);
    std::vector<Index> uses;
    for (const Node& node : graph.nodes) {
        if (node.kind != NodeKind::Operator || node.operands.count != 2)
            continue;
        const Index data = graph.operands[node.operands.first].value;
        const Index weight = graph.operands[node.operands.first + 1].value;
        const QString& part = parts[node.op];
        const qsizetype rank = part.isEmpty() ? -1 : parameterRank(graph, weight, rearranges);
        if (data == kNone || rank < 1)
            continue;
        const QString category = categories.get(graph.nodes[graph.values[data].producer].op, {});
        const bool isRearranged = graph.nodes[graph.values[weight].producer].kind != NodeKind::Input;
        if ((part == u"bias" && rank == 1 && (category == u"convolution" || category == u"matrix"))
            || (part == u"product" && rank == 2 && isRearranged))
            uses.push_back(weight);
    }
    return uses;
}

} // namespace

void nameOperands(Graph& graph, const OperatorRegistry& operators)
{
    ColumnMemo<QStringList> arguments(operators, column::kArguments);
    for (const Node& node : graph.nodes) {
        if (node.kind != NodeKind::Operator)
            continue;
        const QStringList& roles = arguments[node.op];
        for (Index position = 0; position < node.operands.count && position < roles.size(); ++position) {
            QString& role = graph.operands[node.operands.first + position].role;
            if (role.isEmpty())
                role = roles[position];
        }
    }
}

void markWeights(Graph& graph, const OperatorRegistry& operators)
{
    ColumnMemo<QList<int>> weightOperands(operators, column::kWeightOperands);
    const auto rearranges = operators.map<bool>(kRearranges);
    const IndexLists parameters = parametersByFunction(graph);
    const IndexLists argumentsOf(graph.nodes.size(), [&](auto add) {
        for (const Node& call : graph.nodes) {
            Index operand = call.operands.first;
            for (const Index parameter : parametersFedBy(graph, call, parameters))
                add(parameter, graph.operands[operand++].value);
        }
    });

    // One entry for each use of a value as a weight. A parameter whose uses are all such passes that on.
    std::vector<Index> weightUses = weightsOfSpelledLayers(graph, operators);
    for (Node& node : graph.nodes) {
        node.isWeight = node.isWeight || node.kind == NodeKind::Constant;
        if (node.kind != NodeKind::Operator)
            continue;
        for (const int position : weightOperands[node.op]) {
            if (position >= 0 && static_cast<Index>(position) < node.operands.count)
                weightUses.push_back(graph.operands[node.operands.first + position].value);
        }
    }
    std::vector<Index> useCounts(graph.values.size());
    while (!weightUses.empty()) {
        const Index value = weightUses.back();
        weightUses.pop_back();
        if (value == kNone || ++useCounts[value] != graph.usersOf[value].size())
            continue;
        const Index producer = graph.values[value].producer;
        if (graph.nodes[producer].kind == NodeKind::Input) {
            graph.nodes[producer].isWeight = true;
            weightUses.insert(weightUses.end(), argumentsOf[producer].begin(), argumentsOf[producer].end());
        }
        weightUses.push_back(rearrangedBy(graph, graph.nodes[producer], rearranges));
    }
}

bool isLiteral(const Graph& graph, const Node& node)
{
    const ValueType* type = graph.typeOf(graph.mainValue(node));
    return node.kind == NodeKind::Constant && (type ? type->kind == ValueType::Kind::Other : !node.op.isEmpty());
}

std::vector<bool> weightsAndTheirParameters(const Graph& graph)
{
    const IndexLists parameters = parametersByFunction(graph);
    const IndexLists passedTo(graph.nodes.size(), [&](auto add) {
        for (const Node& call : graph.nodes) {
            Index operand = call.operands.first;
            for (const Index parameter : parametersFedBy(graph, call, parameters)) {
                if (const Index value = graph.operands[operand++].value; value != kNone)
                    add(graph.values[value].producer, parameter);
            }
        }
    });
    std::vector<Index> otherArguments(graph.nodes.size());
    std::vector<Index> pending;
    for (Index node = 0; node < graph.nodes.size(); ++node) {
        for (const Index parameter : passedTo[node])
            ++otherArguments[parameter];
        if (graph.nodes[node].isWeight)
            pending.push_back(node);
    }
    std::vector<bool> found(graph.nodes.size());
    while (!pending.empty()) {
        const Index node = pending.back();
        pending.pop_back();
        if (found[node])
            continue;
        found[node] = true;
        for (const Index parameter : passedTo[node]) {
            if (--otherArguments[parameter] == 0)
                pending.push_back(parameter);
        }
    }
    return found;
}

std::vector<Index> rearrangedWeights(const Graph& graph, const OperatorRegistry& operators,
                                     const std::vector<bool>& isWeight)
{
    const auto rearranges = operators.map<bool>(kRearranges);
    std::vector<Index> weightOf(graph.nodes.size(), kNone);
    std::vector<Index> pending;
    for (Index node = 0; node < graph.nodes.size(); ++node) {
        if (isWeight[node])
            pending.push_back(weightOf[node] = node);
    }
    while (!pending.empty()) {
        const Index node = pending.back();
        pending.pop_back();
        const Range results = graph.nodes[node].results;
        for (const Index user : results.count ? graph.usersOf[results.first] : std::span<const Index>()) {
            if (weightOf[user] == kNone && rearrangedBy(graph, graph.nodes[user], rearranges) == results.first) {
                weightOf[user] = weightOf[node];
                pending.push_back(user);
            }
        }
    }
    return weightOf;
}

} // namespace irscope
