#pragma once

#include "model/analysis/snapshot.h"
#include "model/diff/diff_output.h"

namespace irscope {

/// Two documents and what tells them apart. Immutable, so views and jobs can share it.
struct Comparison {
    SnapshotPtr before;
    SnapshotPtr after;
    std::shared_ptr<const GraphDiff> diff;
    std::shared_ptr<const DiffChangeList> changes;

    /// The first row of the changes that is about the node, or kNone.
    Index firstRowOf(bool isAfter, Index node) const;
};

Comparison compare(const SnapshotPtr& before, const SnapshotPtr& after, Progress& progress);

/// By node: whether it calls or holds a function in which, however deep, something is not the same.
std::vector<bool> holdersOfChanges(const Graph& graph, std::span<const DiffStatus> statuses);

/// Connected stretches of a function that are the same, and not next to a node that is `kept`.
/// Nodes that are `alsoShown` are in none either, but their neighbours may be.
/// Drawing each as one box makes no cycle. Inputs, outputs and weights are in none.
std::vector<std::vector<Index>> unchangedStretches(const Graph& graph, Index function, const std::vector<bool>& kept,
                                                   std::span<const Index> alsoShown = {});

} // namespace irscope
