#pragma once

#include "model/analysis/tensor_statistics.h"

#include <QWidget>

namespace irscope {

struct Theme;

/// The bars, with the ends of their range below.
void paintHistogram(QPainter& painter, const QRectF& area, const TensorStatistics::Histogram& histogram,
                    const Theme& theme);

class HistogramView : public QWidget {
public:
    explicit HistogramView(QWidget* parent = nullptr);

    void setHistogram(TensorStatistics::Histogram histogram);

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    TensorStatistics::Histogram m_histogram;
};

} // namespace irscope
