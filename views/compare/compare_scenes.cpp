#include "views/compare/compare_scenes.h"

#include "views/compare/block_names.h"
#include "views/compare/difference_marks.h"

#include <algorithm>

namespace irscope {
namespace {

/// The partners of the nodes next to those that only this graph has.
std::vector<Index> partnersAround(const Graph& graph, std::span<const Index> unmatched, std::span<const Index> partners)
{
    std::vector<Index> found;
    for (const Index index : unmatched) {
        const Node& node = graph.nodes[index];
        for (const Operand& operand : graph.operandsOf(node)) {
            if (operand.value != kNone)
                found.push_back(partners[graph.values[operand.value].producer]);
        }
        for (Index result = 0; result < node.results.count; ++result) {
            for (const Index user : graph.usersOf[node.results.first + result])
                found.push_back(partners[user]);
        }
    }
    std::erase(found, kNone);
    return found;
}

} // namespace

BothSides<CompareSide> drawComparison(const Comparison& comparison, const CompareRequest& request, SceneOptions options,
                                      Progress& progress)
{
    const GraphDiff& diff = *comparison.diff;
    const BothSides<SnapshotPtr> snapshots{comparison.before, comparison.after};
    const BothSides<std::span<const Index>> partners{diff.afterOfNode, diff.beforeOfNode};
    std::shared_ptr<const ComparedBlocks> blocks = request.blocks;
    if (!blocks) {
        blocks = std::make_shared<const ComparedBlocks>(
            ComparedBlocks{snapshots, {findBlocks(*snapshots[0], progress), findBlocks(*snapshots[1], progress)}});
    }
    options.isCompact = true;
    BothSides<CompareSide> sides;
    BothSides<std::vector<bool>> kept;
    for (const int side : {0, 1}) {
        sides[side].blocks = blocks;
        sides[side].marks = differenceMarks(comparison, side);
        for (const NodeMark& mark : sides[side].marks)
            kept[side].push_back(mark.color.isValid());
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
            const std::vector<Index> around =
                partnersAround(snapshots[1 - side]->graph, side ? diff.removed : diff.added, partners[1 - side]);
            for (std::vector<Index>& nodes : unchangedStretches(graph, request.functions[side], keptHere, around)) {
                const QString title = blocks->titleOfUnchanged(side, nodes);
                sides[side].folds.push_back({std::move(nodes), title});
            }
        }
        options.folds = sides[side].folds;
        options.differences = differingRows(comparison, side);
        Scene scene = buildScene(snapshots[side], request.functions[side], options, progress);
        colorByDifference(scene, sides[side].marks);
        sides[side].scene = std::make_shared<const IndexedScene>(std::move(scene));
    }
    return sides;
}

} // namespace irscope
