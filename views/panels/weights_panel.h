#pragma once

#include "model/analysis/snapshot.h"
#include "model/analysis/tensor_statistics.h"

#include <QSplitter>

class QLabel;
class QPushButton;

namespace irscope {

class HistogramView;
class LazyTable;

/// The tensors that a file holds, and one of them with its statistics, histogram and values.
class WeightsPanel : public QSplitter {
    Q_OBJECT

public:
    explicit WeightsPanel(QWidget* parent = nullptr);

    void setSnapshot(const SnapshotPtr& snapshot);
    /// Turns to the node's own tensor, or to the first that it uses. Other nodes change nothing.
    void showNode(Index node);
    /// The answers to statisticsRequested().
    void setStatistics(const TensorStatistics& statistics);
    void setFailure(const Diagnostic& cause);

    /// Null if none is on show.
    std::shared_ptr<const Tensor> tensor() const;
    QString tensorName() const;

Q_SIGNALS:
    void statisticsRequested();
    void exportRequested();
    void nodeChosen(irscope::Index node);

protected:
    void showEvent(QShowEvent* event) override;

private:
    void showValue(Index value);
    void showElements(const std::shared_ptr<const Tensor>& shown);

    SnapshotPtr m_snapshot;
    std::vector<Index> m_values; ///< those with a tensor, ascending
    Index m_value = kNone;
    LazyTable* m_list;
    QLabel* m_statistics;
    QPushButton* m_export;
    HistogramView* m_histogram;
    LazyTable* m_elements;
};

} // namespace irscope
