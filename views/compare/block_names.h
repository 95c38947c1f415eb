#pragma once

#include "model/analysis/blocks.h"
#include "views/compare/compare_scenes.h"

namespace irscope {

/// The innermost block of the node, or else of the node that holds its group or region. May be a whole function.
Index blockAroundNode(const Graph& graph, const BlockTree& tree, Index node);

/// As BlockTree::pathOf(), but "layer2.1" for "layer2/layer2.1".
QString shortPathOf(const BlockTree& tree, Index block);

/// The blocks of both graphs, which say where in the model a difference lies.
struct ComparedBlocks {
    BothSides<SnapshotPtr> snapshots;
    BothSides<BlockTree> trees;

    /// Whether either graph has a block that is less than a function.
    bool areNamed() const;
    /// "stage2/unit1", in the second graph unless only the first has the node. Empty outside all blocks.
    QString pathOf(Index before, Index after) const;
    /// "40 unchanged: stage1 … stage2/unit1".
    QString titleOfUnchanged(int side, std::span<const Index> nodes) const;
};

} // namespace irscope
