#include "model/analysis/search.h"

#include <algorithm>
#include <array>

namespace irscope {

std::vector<Index> findNodes(const Graph& graph, const QString& text, Progress& progress)
{
    std::vector<Index> exact;
    std::vector<Index> partial;
    const auto holds = [&](const QString* word) { return word->contains(text, Qt::CaseInsensitive); };
    const auto equals = [&](const QString* word) { return word->compare(text, Qt::CaseInsensitive) == 0; };
    for (Index index = 0; index < graph.nodes.size(); ++index) {
        progress.poll();
        const Node& node = graph.nodes[index];
        const std::array words{&node.id, &node.name, &node.op, &node.label};
        if (std::ranges::any_of(words, holds))
            (std::ranges::any_of(words, equals) ? exact : partial).push_back(index);
    }
    exact.insert(exact.end(), partial.begin(), partial.end());
    return exact;
}

} // namespace irscope
