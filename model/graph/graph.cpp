#include "model/graph/graph.h"

#include <algorithm>

namespace irscope {
namespace {

template <typename T>
Index indexOf(const std::vector<T>& items, QString T::*key, const QString& wanted)
{
    const auto found = std::ranges::find(items, wanted, key);
    return found == items.end() ? kNone : static_cast<Index>(found - items.begin());
}

} // namespace

const QString& Node::title() const
{
    if (!label.isEmpty())
        return label;
    const bool isKnownByName = kind == NodeKind::Input || kind == NodeKind::Output || kind == NodeKind::Constant;
    if (isKnownByName || op.isEmpty())
        return name.isEmpty() ? id : name;
    return op;
}

std::vector<Index> Graph::nodesOfKind(Index function, NodeKind kind) const
{
    std::vector<Index> found;
    std::ranges::copy_if(nodesOf[function], std::back_inserter(found),
                         [&](Index node) { return nodes[node].kind == kind; });
    return found;
}

const Value* Graph::mainValue(const Node& node) const
{
    if (node.kind != NodeKind::Output)
        return node.results.count ? &values[node.results.first] : nullptr;
    const Index value = node.operands.count ? operands[node.operands.first].value : kNone;
    return value == kNone ? nullptr : &values[value];
}

const ValueType* Graph::typeOf(const Value* value) const
{
    return value && value->type != kNone ? &types[value->type] : nullptr;
}

QString Graph::typeText(const Value* value) const
{
    const ValueType* type = typeOf(value);
    return type ? type->text() : QString();
}

Index Graph::findFunction(const QString& name) const
{
    return indexOf(functions, &Function::name, name);
}

Index Graph::findNode(const QString& id) const
{
    return indexOf(nodes, &Node::id, id);
}

QMap<QString, qint64> Graph::operatorCounts() const
{
    QMap<QString, qint64> counts;
    for (const Node& node : nodes) {
        if (node.kind == NodeKind::Operator || node.isFileOperator)
            ++counts[node.op];
    }
    return counts;
}

} // namespace irscope
