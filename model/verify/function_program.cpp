#include "model/verify/function_program.h"

#include <QSet>

#include <algorithm>

namespace irscope {

program::Program programOfFunction(program::Program whole, const Graph& graph, Index function)
{
    using Origin = program::Program::Origin;
    QSet<Index> calls;
    for (const Node& node : graph.nodes) {
        if (node.kind == NodeKind::Call && std::ranges::count(graph.bodiesOf(node), function) > 0)
            calls.insert(node.record);
    }
    const auto require = [&](bool holds) {
        if (!holds)
            throw Failure(u"the entry function does not call %1 in a way that can be run alone"_s.arg(
                printable(graph.functions[function].name)));
    };
    const auto call =
        std::ranges::find_if(whole.origins, [&](const Origin& each) { return calls.contains(each.record); });
    require(call != whole.origins.end() && call->operations.count > 0);

    program::Region entry{graph.functions[function].name};
    entry.results = whole.valuesIn(call->term);
    for (const Index input : graph.nodesOfKind(function, NodeKind::Input)) {
        const auto bound = std::ranges::find(whole.origins, graph.nodes[input].record, &Origin::record);
        require(bound != whole.origins.end());
        for (const Index value : whole.valuesIn(bound->term)) {
            require(std::ranges::count(entry.arguments, value) == 0);
            whole.values[value] = {whole.values[value].type, kNone, graph.nodes[input].name, bound->record};
            entry.arguments.push_back(value);
        }
    }
    for (const Index operation : whole.entry().operations) {
        const auto isArgument = [&](Index value) { return whole.values[value].producer == kNone; };
        if (operation - call->operations.first < call->operations.count
            && std::ranges::none_of(whole.operations[operation].results, isArgument))
            entry.operations.push_back(operation);
    }
    whole.regions[whole.functions.front()] = std::move(entry);
    whole.functions.resize(1);
    require(program::verify(whole).isEmpty());
    return whole;
}

} // namespace irscope
