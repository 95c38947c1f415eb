#pragma once

#include "model/core/failure.h"
#include "model/core/progress.h"
#include "model/graph/graph.h"
#include "model/program/dim.h"

namespace irscope {

class OperatorRegistry;
struct Snapshot;

/// A sum of which parts may be unknown.
struct Total {
    std::int64_t known = 0;
    /// How many of the summed nodes are unknown, in whole or in part. For one node, 0 or 1.
    std::int64_t unknownNodes = 0;
    /// The part that depends on symbolic sizes, which `known` leaves out.
    program::Dim symbolic;

    bool isNumber() const { return !unknownNodes && symbolic == 0; }
    std::optional<std::int64_t> value() const { return isNumber() ? std::optional(known) : std::nullopt; }
    /// "64 * n + 1200". Empty unless the whole is known and depends on symbolic sizes.
    QString formula() const { return unknownNodes || isNumber() ? QString() : text(); }
    /// "1,200", a formula, "unknown (3 nodes)", "at least 1,200 (3 nodes unknown)".
    QString text() const;
    /// For a table: "unknown", "≥ 1,200".
    QString shortText() const;
    /// For a box: "1.81 G", "≥ 475 M", "unknown", or a formula. `unit` follows the prefix: "1.81 GMACs".
    QString roundedText(const QString& unit = {}) const;
    /// A part that would overflow the sum is unknown.
    Total& operator+=(const Total& part);
    bool operator==(const Total&) const = default;
};

struct Costs {
    Total parameters; ///< the elements of weights
    Total parameterBytes;
    Total resultBytes;
    Total macs; ///< the multiply-accumulates of convolutions and matrix products

    Costs& operator+=(const Costs& part);
};

struct Totals {
    /// By node. Its parameters are the weights that it is, uses or holds in its bodies, so they do not add up.
    std::vector<Costs> nodes;
    /// By function, for one call of it, with its own weights and those of the functions nested in it.
    std::vector<Costs> functions;
    /// By function: the parameters of the constants in it and in the functions nested in it.
    std::vector<Costs> constants;
    /// One run of the entry function, with each weight that it can reach counted once.
    Costs model;
    /// Formulas in the registry that do not parse.
    std::vector<Diagnostic> problems;
    /// 1 for each symbolic size of the model.
    program::SymbolValues ones;

    /// For shares and colours: the known part, with each symbolic size taken as 1.
    double magnitudeOf(const Total& total) const;
};

/// Lifts the snapshot's program for the MACs, if that has not been done.
Totals totalsOf(const Snapshot& snapshot, Progress& progress);

} // namespace irscope
