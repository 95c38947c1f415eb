#pragma once

#include "model/diff/comparison.h"
#include "views/canvas/canvas.h"

#include <array>

namespace irscope {

/// Something for each of the two graphs: the first's, then the second's.
template <typename T>
using BothSides = std::array<T, 2>;

struct ComparedBlocks;

/// Which part of a comparison to draw.
struct CompareRequest {
    BothSides<Index> functions{kNone, kNone}; ///< kNone where a function has no partner
    bool foldsUnchanged = false;
    /// Nodes of stretches that the user has opened.
    BothSides<std::vector<Index>> unfolded;
    /// Null until the first drawing has found them.
    std::shared_ptr<const ComparedBlocks> blocks;
};

struct CompareSide {
    ScenePtr scene;
    std::vector<NodeMark> marks;
    std::vector<Fold> folds;
    std::shared_ptr<const ComparedBlocks> blocks; ///< the same on both sides
};

/// Slow, so not for the GUI thread.
BothSides<CompareSide> drawComparison(const Comparison& comparison, const CompareRequest& request, SceneOptions options,
                                      Progress& progress);

} // namespace irscope
