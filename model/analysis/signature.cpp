#include "model/analysis/signature.h"

#include "model/analysis/inferred_types.h"
#include "model/analysis/weights.h"
#include "model/core/text.h"

namespace irscope {
namespace {

/// Tuples that share their fields can have more leaves than could ever be listed.
constexpr int kMostTuplesOpened = 1000;

void appendLeaves(const Graph& graph, const Port& whole, std::vector<Port>& leaves)
{
    std::vector<Port> pending{whole};
    for (int opened = 0; !pending.empty();) {
        const Port port = std::move(pending.back());
        pending.pop_back();
        if (!port.type || port.type->fields.empty() || ++opened > kMostTuplesOpened) {
            leaves.push_back(port);
            continue;
        }
        for (std::size_t field = port.type->fields.size(); field-- > 0;) {
            const Index type = port.type->fields[field];
            pending.push_back({port.name + u'.' + QString::number(field), port.node,
                               type == kNone ? nullptr : &graph.types[type], port.isTypeInferred});
        }
    }
}

} // namespace

QString Port::typeText() const
{
    return !type ? u"type unknown"_s : isTypeInferred ? type->text() + kInferredMark : type->text();
}

Signature signatureOf(const Graph& graph, Index function)
{
    Signature signature;
    if (function == kNone)
        return signature;
    for (const Index index : graph.nodesOf[function]) {
        const Node& node = graph.nodes[index];
        const auto port = [&] {
            const Value* value = graph.mainValue(node);
            return Port{node.title(), index, graph.typeOf(value), value && value->isTypeInferred};
        };
        if (isLiteral(graph, node))
            continue;
        if (node.isWeight)
            signature.weights.push_back(port());
        else if (node.kind == NodeKind::Input)
            signature.inputs.push_back(port());
        else if (node.kind == NodeKind::Output)
            appendLeaves(graph, port(), signature.outputs);
    }
    return signature;
}

} // namespace irscope
