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
    const std::vector<std::int64_t>& counts = m_histogram.counts;
    if (counts.empty())
        return;
    const Theme& theme = Theme::of(palette());
    const QRectF area = QRectF(rect()).adjusted(8, 8, -8, -4);
    const QRectF plot = area.adjusted(0, 0, 0, -fontMetrics().height() - 2);
    const double tallest = static_cast<double>(std::ranges::max(counts));
    const double step = plot.width() / static_cast<double>(counts.size());
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    for (double left = plot.left(); const std::int64_t count : counts) {
        // An outlier must show, however rare.
        const double height = count ? std::max(1.5, plot.height() * static_cast<double>(count) / tallest) : 0;
        painter.fillRect(QRectF(left, plot.bottom() - height, step * 0.85, height), theme.accent);
        left += step;
    }
    painter.fillRect(QRectF(plot.bottomLeft(), QSizeF(plot.width(), 1)), theme.border);
    painter.setPen(theme.dimText);
    painter.drawText(area, Qt::AlignBottom | Qt::AlignLeft, QString::number(m_histogram.low, 'g', 4));
    painter.drawText(area, Qt::AlignBottom | Qt::AlignRight, QString::number(m_histogram.high, 'g', 4));
}

} // namespace irscope
