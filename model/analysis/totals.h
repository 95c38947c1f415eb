#pragma once

#include "model/core/failure.h"
#include "model/core/progress.h"
#include "model/graph/graph.h"

namespace irscope {

class OperatorRegistry;

/// A sum of which parts may be unknown.
struct Total {
    std::int64_t known = 0;
    /// How many of the summed nodes are unknown, in whole or in part. For one node, 0 or 1.
    std::int64_t unknownNodes = 0;

    std::optional<std::int64_t> value() const { return unknownNodes ? std::nullopt : std::optional(known); }
    /// "1,200", "unknown (3 nodes)", "at least 1,200 (3 nodes unknown)".
    QString text() const;
    bool operator==(const Total&) const = default;
};

struct Costs {
    Total parameters; ///< the elements of weights
    Total parameterBytes;
    Total resultBytes;
    Total macs; ///< the multiply-accumulates of convolutions and matrix products
};

struct Totals {
    /// By node. Its parameters are the weights that it is, uses or holds in its bodies, so they do not add up.
    std::vector<Costs> nodes;
    /// By function, for one call of it, with its own weights and those of the functions nested in it.
    std::vector<Costs> functions;
    /// One run of the entry function, with each weight that it can reach counted once.
    Costs model;
    /// Formulas in the registry that do not parse.
    std::vector<Diagnostic> problems;
};

/// The graph's weights must be marked, as in a Snapshot.
Totals totalsOf(const Graph& graph, const OperatorRegistry& operators, Progress& progress);

} // namespace irscope
