#pragma once

#include "model/analysis/snapshot.h"
#include "model/analysis/stored_weights.h"

#include <QWidget>

class QLabel;
class QLineEdit;
class QPushButton;

namespace irscope {

class LazyTable;
class TensorView;

/// A snapshot's weights, with what it takes to sort and filter them quickly.
struct WeightList {
    std::vector<StoredWeight> weights;
    QStringList types;
    std::vector<Index> nameRanks; ///< in natural order, in which w2 comes before w10
    std::int64_t lacking = 0;     ///< weights whose values are not in the file
};

/// Not for the GUI thread.
WeightList weightListOf(const Snapshot& snapshot, Progress& progress);

/// The tensors that a file holds as a table to sort and filter, and the chosen one in detail.
class WeightsPanel : public QWidget {
    Q_OBJECT

public:
    explicit WeightsPanel(QWidget* parent = nullptr);

    void setSnapshot(const SnapshotPtr& snapshot);
    /// The answers to listRequested(), in this order.
    void setList(WeightList list);
    void setRanges(std::vector<WeightRange> ranges);
    /// Turns to the node's own tensor, or to the first that it uses. Other nodes change nothing.
    void showNode(Index node);

    TensorView* tensorView() const { return m_tensor; }

Q_SIGNALS:
    void listRequested();
    void exportRequested(std::vector<irscope::StoredWeight> weights, bool isSingle);
    void nodeChosen(irscope::Index node);

protected:
    void showEvent(QShowEvent* event) override;

private:
    void arrange();
    double sortKey(Index weight, int column) const;
    void showRows();
    void showSummary();
    void showWeight(Index weight);
    void exportShown();

    SnapshotPtr m_snapshot;
    WeightList m_list;
    std::vector<WeightRange> m_ranges; ///< empty until all are read
    std::vector<Index> m_shown;
    Index m_weight = kNone;
    Index m_node = kNone;
    bool m_isListed = false;
    QWidget* m_controls;
    QLineEdit* m_filter;
    QLabel* m_summary;
    QPushButton* m_exportOne;
    QPushButton* m_exportShown;
    LazyTable* m_table;
    TensorView* m_tensor;
};

} // namespace irscope
