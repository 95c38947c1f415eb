#pragma once

#include "model/analysis/tensor_statistics.h"

#include <QTabWidget>

class QLabel;

namespace irscope {

class HistogramView;
class LazyTable;

/// One tensor's statistics, histogram and elements.
class TensorView : public QTabWidget {
    Q_OBJECT

public:
    explicit TensorView(QWidget* parent = nullptr);

    /// May be null.
    void setTensor(const std::shared_ptr<const Tensor>& tensor);
    /// The answers to statisticsRequested().
    void setStatistics(const TensorStatistics& statistics);
    void setFailure(const QString& cause);

Q_SIGNALS:
    void statisticsRequested(std::shared_ptr<const irscope::Tensor> tensor);

protected:
    void showEvent(QShowEvent* event) override;

private:
    std::shared_ptr<const Tensor> m_tensor;
    QLabel* m_statistics;
    HistogramView* m_histogram;
    LazyTable* m_elements;
};

} // namespace irscope
