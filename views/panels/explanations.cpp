#include "views/panels/explanations.h"

#include "model/analysis/units.h"
#include "model/core/text.h"
#include "views/panels/rich_text.h"

#include <algorithm>

namespace irscope {
namespace {

/// The nodes that give its operands and results, with their types.
std::vector<std::pair<Index, const ValueType*>> typesAround(const Graph& graph, const Node& node, bool withOperands)
{
    std::vector<std::pair<Index, const ValueType*>> types;
    for (const Operand& operand : graph.operandsOf(node)) {
        if (withOperands && operand.value != kNone)
            types.emplace_back(graph.values[operand.value].producer, graph.typeOf(&graph.values[operand.value]));
    }
    for (const Value& result : graph.resultsOf(node))
        types.emplace_back(result.producer, graph.typeOf(&result));
    return types;
}

bool hasOpenExtent(const ValueType& type)
{
    return type.kind == ValueType::Kind::Tensor
           && (!type.shape || std::ranges::any_of(*type.shape, [](const Extent& it) { return it.size < 0; }));
}

} // namespace

QString causeFirst(const Diagnostic& diagnostic)
{
    const QString first = sentence(Diagnostic{.message = diagnostic.message, .remedy = diagnostic.remedy}.text());
    return diagnostic.place.isEmpty() ? first : first + u" Where: %1."_s.arg(diagnostic.place);
}

QString whyTypeIsUnknown(const Snapshot& snapshot, Index node)
{
    const Node& it = snapshot.graph.nodes[node];
    const std::vector<Diagnostic>& gaps = snapshot.typeGaps;
    if (!snapshot.program)
        return u"The file stores no type here, and irscope cannot infer types in this format."_s;
    if (it.kind == NodeKind::Input && it.function == snapshot.graph.entry) {
        return it.isWeight ? u"The file stores no type for this weight. Attach its .params file, or set its shape "
                             "with Shapes (Ctrl+G)."_s
                           : u"The file stores no type for this input. Set its shape with Shapes (Ctrl+G)."_s;
    }
    const auto own = std::ranges::find(gaps, it.record, &Diagnostic::record);
    if (own != gaps.end() && it.record != kNone)
        return u"The type cannot be inferred: "_s + own->message + u". A file saved with its types would show it."_s;
    if (!gaps.empty())
        return u"Type inference stopped before this node. "_s + causeFirst(gaps.front());
    return u"The file stores no type here, and no single one follows from the inputs. A file saved with its types "
           "would show it."_s;
}

QString whyCostIsUnknown(const Snapshot& snapshot, Index node, Total Costs::*measure)
{
    const Graph& graph = snapshot.graph;
    const Node& it = graph.nodes[node];
    const bool isMacs = measure == &Costs::macs;
    const bool isResult = measure == &Costs::resultBytes;
    if (isMacs && it.kind == NodeKind::Control)
        return u"Which branch runs, or how often, depends on the data. Open its bodies for the MACs of each."_s;
    if (!isResult && it.bodies.count && graph.functions[graph.bodiesOf(it).front()].kind != FunctionKind::Kernel)
        return u"It is unknown for a node in %1. Open that function to see why."_s.arg(
            graph.functions[graph.bodiesOf(it).front()].name);
    if (!isMacs && !isResult && snapshot.document->dialect() == Dialect::ExecutorGraph)
        return u"Nothing in the graph tells weights from inputs. Attach its .params file."_s;
    for (const auto& [producer, type] : typesAround(graph, it, !isResult)) {
        const QString& id = graph.nodes[producer].id;
        if (!type)
            return u"It needs the type of %1. "_s.arg(id) + whyTypeIsUnknown(snapshot, producer);
        if (hasOpenExtent(*type)) {
            return u"The shape of %1, %2, is not all numbers. "_s.arg(id, type->text())
                   + (snapshot.program ? u"Set the input's sizes with Shapes (Ctrl+G)."_s
                                       : u"A file saved with fixed shapes would give it."_s);
        }
    }
    if (isMacs)
        return u"No formula for the MACs of %1 fits this node. An operator file can give one."_s.arg(it.title());
    return isResult ? u"The result is no tensor of a known dtype, so the file does not give its size."_s
                    : u"The graph does not show this node's weights, or their dtype. A file that holds them would."_s;
}

QString costToolTip(const Snapshot& snapshot, const Totals& totals, const Costs& sum, Index node, Total Costs::*measure)
{
    const qint64 unknown = (sum.*measure).unknownNodes;
    if (!unknown)
        return roundedCost(sum, measure);
    const QString count = u"Unknown for %1. "_s.arg(counted(unknown, u"node"_s));
    if (!(totals.nodes[node].*measure).unknownNodes)
        return count + u"The rows by node say which, and why."_s;
    return (unknown > 1 ? count : QString()) + whyCostIsUnknown(snapshot, node, measure);
}

} // namespace irscope
