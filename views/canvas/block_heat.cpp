#include "views/canvas/block_heat.h"

#include "views/canvas/scene.h"

#include <algorithm>
#include <map>

namespace irscope {

Heat heatOverBlocks(const Heat& heat, const Scene& scene)
{
    if (!scene.showsBlocks || heat.colors.size() != scene.boxOfNode.size())
        return heat;
    if (!heat.source) {
        Heat plain = heat;
        for (const SceneBox& box : scene.boxes) {
            if (box.style == SceneBox::Style::Block)
                plain.colors[box.node] = QColor();
        }
        return plain;
    }
    struct Tally {
        std::optional<double> figure;
        bool lacksSome = false;
    };
    std::map<Index, Tally> tallies; // by box
    std::vector<NodeFigure> figures;
    for (const NodeFigure& each : heat.source->figures) {
        const Index box = scene.boxOfNode[each.node];
        if (box == kNone)
            continue;
        if (scene.boxes[box].style != SceneBox::Style::Block) {
            figures.push_back(each);
            continue;
        }
        Tally& tally = tallies[box];
        const double before = tally.figure.value_or(0);
        if (each.figure)
            tally.figure = heat.source->addsUp ? before + *each.figure : std::max(before, *each.figure);
        tally.lacksSome = tally.lacksSome || !each.figure;
    }
    for (const auto& [box, tally] : tallies)
        figures.push_back({scene.boxes[box].node, tally.lacksSome && tally.figure == 0 ? std::nullopt : tally.figure});
    Heat merged = heat.source->scale(figures);
    if (!tallies.empty())
        merged.keys.push_back(
            {{},
             heat.source->addsUp ? QStringLiteral("a block has the sum") : QStringLiteral("a block has the largest")});
    return merged;
}

} // namespace irscope
