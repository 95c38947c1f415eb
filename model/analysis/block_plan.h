#pragma once

#include "model/analysis/function_links.h"
#include "model/core/progress.h"

namespace irscope {

struct Snapshot;

/// The positions of an order from `first` to before `end`. Spans nest a few levels deep, whatever the file holds.
struct BlockSpan {
    QString name;
    Index first = 0;
    Index end = 0;
    /// Its name is one of a series, so that "first … last" names several.
    bool isSerial = false;
    std::vector<BlockSpan> parts;

    Index size() const { return end - first; }
};

/// A function's inner nodes in one topological order, and its blocks as stretches of that order.
struct BlockPlan {
    std::vector<Index> order; ///< places of the links
    std::vector<BlockSpan> spans;
};

BlockPlan planBlocks(const Snapshot& snapshot, Index function, const FunctionLinks& links, Progress& progress);

} // namespace irscope
