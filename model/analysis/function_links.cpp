#include "model/analysis/function_links.h"

#include <algorithm>

namespace irscope {

FunctionLinks::FunctionLinks(const Graph& graph, Index function)
    : nodes(graph.nodesOf[function])
{
    std::vector<std::pair<Index, Index>> links;
    for (Index user = 0; user < size(); ++user) {
        const auto use = [&](Index value) {
            if (const Index feeder = value == kNone ? kNone : placeOf(graph.values[value].producer); feeder != kNone)
                links.emplace_back(feeder, user);
        };
        const Node& node = graph.nodes[nodes[user]];
        for (const Operand& operand : graph.operandsOf(node))
            use(operand.value);
        for (const Index body : graph.bodiesOf(node))
            std::ranges::for_each(graph.capturesOf[body], use);
    }
    feeders = IndexLists(size(), [&](auto add) {
        for (const auto& [feeder, user] : links)
            add(user, feeder);
    });
    users = IndexLists(size(), [&](auto add) {
        for (const auto& [feeder, user] : links)
            add(feeder, user);
    });
}

Index FunctionLinks::placeOf(Index node) const
{
    const auto found = std::ranges::lower_bound(nodes, node);
    return found != nodes.end() && *found == node ? static_cast<Index>(found - nodes.begin()) : kNone;
}

} // namespace irscope
