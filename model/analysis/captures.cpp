#include "model/analysis/captures.h"

#include <QSet>

#include <algorithm>

namespace irscope {

std::vector<Index> allCapturesOf(const Graph& graph, Index function)
{
    std::vector<Index> values;
    QSet<Index> inside{function};
    for (std::vector pending{function}; !pending.empty();) {
        const Index outer = pending.back();
        pending.pop_back();
        values.insert(values.end(), graph.capturesOf[outer].begin(), graph.capturesOf[outer].end());
        for (const Index node : graph.nodesOf[outer]) {
            for (const Index body : graph.bodiesOf(graph.nodes[node])) {
                if (graph.functions[body].owner == node && !inside.contains(body)) {
                    inside.insert(body);
                    pending.push_back(body);
                }
            }
        }
    }
    std::erase_if(values,
                  [&](Index value) { return inside.contains(graph.nodes[graph.values[value].producer].function); });
    std::ranges::sort(values);
    values.erase(std::unique(values.begin(), values.end()), values.end());
    return values;
}

} // namespace irscope
