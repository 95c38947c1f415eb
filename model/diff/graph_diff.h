#pragma once

#include "model/core/progress.h"
#include "model/graph/graph.h"

#include <optional>

namespace irscope {

enum class DifferenceKind { Operator, Attribute, Type, Wiring, Weight, Code };

/// "operator", "attribute"...
QString differenceKindName(DifferenceKind kind);

/// How far apart two tensors of one shape are.
struct TensorDistance {
    std::int64_t elementCount = 0;
    std::int64_t differingCount = 0;
    /// Absolute differences, over all elements. NaN if an element is NaN in one tensor only.
    double largest = 0;
    double mean = 0;
    /// The first element that differs, in row-major order, with its two values. Unset if none does.
    std::vector<std::int64_t> firstIndex;
    QString firstBefore;
    QString firstAfter;
};

struct Difference {
    DifferenceKind kind = DifferenceKind::Attribute;
    QString subject; ///< an attribute's name, an operand's role, "result"...
    QString before;  ///< empty if absent
    QString after;   ///< empty if absent
    std::optional<TensorDistance> distance;
};

/// One node, or one function, in the two graphs.
struct PairDiff {
    Index before = kNone;
    Index after = kNone;
    std::vector<Difference> differences;
};

enum class DiffStatus : std::uint8_t { Same, Added, Removed, Changed };

/// What tells two graphs apart. A weight belongs to its users, so it is never added, removed or changed itself.
struct GraphDiff {
    /// Each node's and function's partner in the other graph, or kNone. Weights have partners too.
    std::vector<Index> afterOfNode, beforeOfNode;
    std::vector<Index> afterOfFunction, beforeOfFunction;
    std::vector<DiffStatus> statusBefore, statusAfter; ///< by node

    /// Nodes, function by function, producers before their users.
    std::vector<Index> added;   ///< in the second graph
    std::vector<Index> removed; ///< in the first
    std::vector<PairDiff> changed;

    /// The nodes of an added or removed function are listed above as well.
    std::vector<Index> addedFunctions, removedFunctions;
    std::vector<PairDiff> changedFunctions;
    std::vector<Difference> modelDifferences;

    /// Names and other labels that have no bearing on what is computed. A node may be changed too.
    std::vector<PairDiff> renamed, renamedFunctions;

    /// Whether the graphs have the same structure. Renaming does not count.
    bool isEmpty() const;
};

/// The graphs' weights must be marked. Takes about linear time, and throws only Cancelled.
GraphDiff diffGraphs(const Graph& before, const Graph& after, Progress& progress);

} // namespace irscope
