#include "views/panels/histogram_view.h"

#include "model/core/text.h"
#include "views/theme.h"

#include <QPainter>

#include <algorithm>

namespace irscope {

HistogramView::HistogramView(QWidget* parent)
    : QWidget(parent)
{
    setAccessibleName(u"Histogram"_s);
    setMinimumSize(140, 50);
}

void HistogramView::setHistogram(TensorStatistics::Histogram histogram)
{
    m_histogram = std::move(histogram);
    update();
}

void HistogramView::paintEvent(QPaintEvent* /*event*/)
{
    QPainter painter(this);
    paintHistogram(painter, QRectF(rect()).adjusted(8, 8, -8, -4), m_histogram, Theme::of(palette()));
}

void paintHistogram(QPainter& painter, const QRectF& area, const TensorStatistics::Histogram& histogram,
                    const Theme& theme)
{
    const std::vector<std::int64_t>& counts = histogram.counts;
    if (counts.empty())
        return;
    const QRectF plot = area.adjusted(0, 0, 0, -painter.fontMetrics().height() - 2);
    const double tallest = static_cast<double>(std::ranges::max(counts));
    const double step = plot.width() / static_cast<double>(counts.size());
    painter.setRenderHint(QPainter::Antialiasing);
    for (double left = plot.left(); const std::int64_t count : counts) {
        // An outlier must show, however rare.
        const double height = count ? std::max(1.5, plot.height() * static_cast<double>(count) / tallest) : 0;
        painter.fillRect(QRectF(left, plot.bottom() - height, step * 0.85, height), theme.accent);
        left += step;
    }
    painter.fillRect(QRectF(plot.bottomLeft(), QSizeF(plot.width(), 1)), theme.border);
    painter.setPen(theme.dimText);
    painter.drawText(area, Qt::AlignBottom | Qt::AlignLeft, QString::number(histogram.low, 'g', 4));
    painter.drawText(area, Qt::AlignBottom | Qt::AlignRight, QString::number(histogram.high, 'g', 4));
}

} // namespace irscope
