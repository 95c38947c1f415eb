#pragma once

#include "model/analysis/totals.h"

namespace irscope {

/// A function, or a part of one such as a stage or a layer. No path leaves a block and comes back, so drawing any
/// blocks as one box each makes no cycle.
struct ModelBlock {
    /// "stage2", "layers.3". It is the file's text, so not yet printable.
    QString name;
    Index parent = kNone; ///< kNone for a whole function
    Index function = kNone;
    /// In BlockTree::nodes: its nodes, those of the blocks in it, and the weights that only they use.
    Range nodes;
    Index firstNode = kNone; ///< in the order of the data flow; kNone for a whole function
    Index result = kNone;    ///< the last value that it makes, whose type is the block's
    /// Operators and calls.
    Index operators = 0;
    /// A weight counts where it is first used, so the blocks of one parent add up to no more than the parent.
    Costs costs;
    /// Of its function's MACs, from 0 to 1, with each symbolic size taken as 1. What is unknown counts as none.
    double share = 0;
};

/// The blocks of all functions. Block `f` is the whole of function `f`. Each other block follows its parent.
struct BlockTree {
    std::vector<ModelBlock> blocks;
    IndexLists childrenOf;          ///< by block, in the order of the data flow
    std::vector<Index> blockOfNode; ///< the innermost
    std::vector<Index> nodes;

    std::span<const Index> nodesIn(Index block) const { return blocks[block].nodes.of(nodes); }
    bool isFunction(Index block) const { return blocks[block].parent == kNone; }
    /// Whether `inner` is `outer` or lies in it.
    bool holds(Index outer, Index inner) const;
    /// Whether it has more MACs than any block beside it.
    bool isHeaviest(Index block) const;
    /// "stage2/unit1". Empty for a whole function.
    QString pathOf(Index block) const;
    /// The first block of the function with that path, or kNone.
    Index find(Index function, const QString& path) const;
};

using BlockTreePtr = std::shared_ptr<const BlockTree>;

/// From the scopes in spans, locations and node names, else from the names of weights, else from repeats. What is
/// still too long to read is cut into numbered parts. It counts the totals, so it is not for the GUI thread.
BlockTree findBlocks(const Snapshot& snapshot, Progress& progress);
/// The same with totals that are at hand.
BlockTree findBlocks(const Snapshot& snapshot, const Totals& totals, Progress& progress);

} // namespace irscope
