#pragma once

#include "model/diff/graph_diff.h"
#include "model/document/conversion.h"

#include <QJsonObject>

namespace irscope {

/// Infinities and NaN, which JSON lacks, as text.
QJsonValue numberJson(double number);
/// What `irscope diff --json` prints. docs/diff.md describes it.
QJsonObject diffJson(const GraphDiff& diff, const Graph& before, const Graph& after);
/// "1 node added, 2 nodes changed", or "no structural differences, 5 nodes renamed".
QString diffSummary(const GraphDiff& diff);

/// "[0,2] = 0.5" for the first element that differs, if the difference is in a tensor's elements; else its plain value.
QString differingValue(const Difference& difference, bool isAfter);

/// One row of a diff, in parts.
struct DiffEntry {
    Index group = kNone;
    /// Where it is on the two canvases. The nodes are kNone in a function's row, and all four in the model's.
    Index nodeBefore = kNone, nodeAfter = kNone;
    Index functionBefore = kNone, functionAfter = kNone;
    QString owner;   ///< "conv2d_3", "function main", or empty for the model
    QString subject; ///< "strides"; empty for what was added or removed
    QString before;  ///< empty if absent
    QString after;
    /// For a tensor: "3 of 4,608 elements differ: largest difference 0.25, mean 0.001".
    QString elements;
};

/// A diff in the form of a conversion's changes: a row for each added or removed node and each difference.
class DiffChangeList : public ChangeList {
public:
    /// To keep a graph's owner alive, pass `{snapshot, &snapshot->graph}`.
    DiffChangeList(std::shared_ptr<const GraphDiff> diff, std::shared_ptr<const Graph> before,
                   std::shared_ptr<const Graph> after);

    const std::vector<ChangeGroup>& groups() const override { return m_groups; }
    Change change(Index group, Index position) const override;

    struct Nodes {
        Index before = kNone;
        Index after = kNone;
    };
    /// Where a row is on the two canvases. Both are kNone for a function's or the model's row.
    Nodes nodesOf(Index group, Index position) const;

    /// The rows of all groups, one group after the other.
    Index rowCount() const { return m_starts.back(); }
    Index firstRowOf(Index group) const { return m_starts[group]; }
    DiffEntry entry(Index row) const;
    /// Whether its rows only follow from others, as a type does from an operand's, or are renamings.
    bool isIncidental(Index group) const;

private:
    enum class Owner { Node, Function, Model };
    struct Row {
        Owner owner = Owner::Node;
        Index before = kNone;
        Index after = kNone;
        const Difference* difference = nullptr; ///< null for what was added or removed
    };

    void addGroup(const QString& step, const QString& reason, ChangeKind kind, std::vector<Row> rows);
    void addChangedNodes();
    bool followsOperand(const PairDiff& pair) const;

    std::shared_ptr<const GraphDiff> m_diff;
    std::shared_ptr<const Graph> m_before;
    std::shared_ptr<const Graph> m_after;
    std::vector<ChangeGroup> m_groups;
    std::vector<std::vector<Row>> m_rows;
    std::vector<Index> m_starts{0};
};

} // namespace irscope
