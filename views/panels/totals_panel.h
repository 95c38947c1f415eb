#pragma once

#include "model/analysis/blocks.h"
#include "model/analysis/snapshot.h"
#include "model/analysis/totals.h"
#include "views/canvas/heat.h"

#include <QWidget>

class QComboBox;
class QLabel;

namespace irscope {

class LazyTable;

/// A graph's totals as rows to sort.
struct TotalsTable {
    struct Row {
        Index node = kNone; ///< for an operator, its first node
        qint64 count = 1;
        Costs costs;
        Index block = kNone;
        Index operatorRank = 0; ///< of its node, among the operators in alphabetical order
    };

    SnapshotPtr snapshot;
    std::vector<Row> byNode;
    std::vector<Row> byOperator;
    std::vector<Row> byBlock;
    Totals totals;
    BlockTree blocks;
};

/// Slow, so not for the GUI thread.
TotalsTable totalsTable(const SnapshotPtr& snapshot, Progress& progress);

/// Parameters, bytes and MACs for the model, by operator, node and block, and as the nodes' colours.
class TotalsPanel : public QWidget {
    Q_OBJECT

public:
    explicit TotalsPanel(QWidget* parent = nullptr);

    /// Without a snapshot while it is being made.
    void setTable(TotalsTable table);

Q_SIGNALS:
    /// The panel is on show and has no table.
    void tableRequested();
    void nodeChosen(irscope::Index node);
    void blockChosen(irscope::Index block);
    void heatChanged(const irscope::Heat& heat);

protected:
    void showEvent(QShowEvent* event) override;

private:
    const std::vector<TotalsTable::Row>& rows() const;
    void arrange();
    void color();

    TotalsTable m_table;
    std::vector<Index> m_order; ///< of rows()
    QLabel* m_summary;
    QComboBox* m_grouping;
    QComboBox* m_coloring;
    LazyTable* m_view;
};

} // namespace irscope
