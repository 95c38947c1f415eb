#include "views/compare/compare_scenes.h"

#include "model/core/text.h"

#include <algorithm>

namespace irscope {

const std::array<DiffLegendEntry, 4>& diffLegend()
{
    // In the order of DiffStatus. A node that is the same has its mark only if it holds a change.
    static const std::array<DiffLegendEntry, 4> legend{{{{0x7b68c9, u'…'}, u"differs inside"_s},
                                                        {{0x239a4d, u'+'}, u"added"_s},
                                                        {{0xd83a3a, u'−'}, u"removed"_s},
                                                        {{0xd98600, u'~'}, u"changed"_s}}};
    return legend;
}

BothSides<CompareSide> drawComparison(const Comparison& comparison, const CompareRequest& request, SceneOptions options,
                                      Progress& progress)
{
    const GraphDiff& diff = *comparison.diff;
    const BothSides<SnapshotPtr> snapshots{comparison.before, comparison.after};
    const BothSides<std::span<const DiffStatus>> statuses{diff.statusBefore, diff.statusAfter};
    const BothSides<std::span<const Index>> partners{diff.afterOfNode, diff.beforeOfNode};
    BothSides<CompareSide> sides;
    BothSides<std::vector<bool>> kept;
    for (const int side : {0, 1}) {
        kept[side] = holdersOfChanges(snapshots[side]->graph, statuses[side]);
        sides[side].marks.resize(statuses[side].size());
        for (Index node = 0; node < statuses[side].size(); ++node) {
            kept[side][node] = kept[side][node] || statuses[side][node] != DiffStatus::Same;
            if (kept[side][node])
                sides[side].marks[node] = diffLegend().at(static_cast<std::size_t>(statuses[side][node])).mark;
        }
        for (const Index node : request.unfolded[side])
            kept[side][node] = true;
    }
    for (const int side : {0, 1}) {
        const Graph& graph = snapshots[side]->graph;
        if (request.foldsUnchanged && request.functions[side] != kNone) {
            // Both sides show the same surroundings, also where only the other has something new.
            std::vector<bool> keptHere = kept[side];
            for (Index node = 0; node < keptHere.size(); ++node)
                keptHere[node] =
                    keptHere[node] || (partners[side][node] != kNone && kept[1 - side][partners[side][node]]);
            for (std::vector<Index>& nodes : unchangedStretches(graph, request.functions[side], keptHere)) {
                const QString title = counted(std::ssize(nodes), u"unchanged node"_s);
                sides[side].folds.push_back({std::move(nodes), title});
            }
        }
        options.folds = sides[side].folds;
        sides[side].scene = std::make_shared<const IndexedScene>(
            buildScene(snapshots[side], request.functions[side], options, progress));
    }
    return sides;
}

} // namespace irscope
