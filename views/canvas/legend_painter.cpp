#include "views/canvas/legend_painter.h"

#include "views/theme.h"

#include <QPainter>

namespace irscope {
namespace {

constexpr int kLegendPadding = 8;
constexpr int kLeastScaleWidth = 130;
constexpr int kSwatchSide = 10;
constexpr int kSwatchGap = 6;

int legendRowHeight(const QFont& font)
{
    return QFontMetrics(font).height() + 1;
}

} // namespace

QSize legendSize(const Heat& heat, const QFont& font)
{
    const auto widthOf = [&font](const QString& text) { return QFontMetrics(font).horizontalAdvance(text); };
    int inner = std::max({kLeastScaleWidth, widthOf(heat.title), widthOf(heat.low + heat.high) + 2 * kSwatchSide});
    for (const Heat::Key& key : heat.keys)
        inner = std::max(inner, kSwatchSide + kSwatchGap + widthOf(key.meaning));
    const int rowHeight = legendRowHeight(font);
    const int scale = heat.low.isEmpty() ? 0 : rowHeight + kSwatchSide + 4;
    return {inner + 2 * kLegendPadding,
            (1 + static_cast<int>(heat.keys.size())) * rowHeight + scale + 2 * kLegendPadding - 4};
}

void paintLegend(QPainter& painter, const Heat& heat, const Theme& theme, const QRect& rect)
{
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(theme.border);
    painter.setBrush(theme.box);
    painter.drawRoundedRect(QRectF(rect).adjusted(0.5, 0.5, -0.5, -0.5), 5, 5);

    const int rowHeight = legendRowHeight(painter.font());
    QRect row(rect.left() + kLegendPadding, rect.top() + kLegendPadding - 2, rect.width() - 2 * kLegendPadding,
              rowHeight);
    painter.setPen(theme.text);
    painter.drawText(row, Qt::AlignVCenter, heat.title);
    painter.setPen(theme.dimText);
    if (!heat.low.isEmpty()) {
        // In strips, since a picture in a web page has no place for a gradient's definition.
        for (int left = 0; left < row.width(); left += 4) {
            painter.fillRect(QRect(row.left() + left, row.bottom() + 3, std::min(5, row.width() - left), kSwatchSide),
                             heatColor(static_cast<double>(left) / row.width()));
        }
        row.translate(0, rowHeight + kSwatchSide + 4);
        painter.drawText(row, Qt::AlignVCenter, heat.low);
        painter.drawText(row, Qt::AlignVCenter | Qt::AlignRight, heat.high);
    }
    for (const Heat::Key& key : heat.keys) {
        row.translate(0, rowHeight);
        if (key.color.isValid()) {
            painter.fillRect(QRect(row.left(), row.center().y() - kSwatchSide / 2 + 1, kSwatchSide, kSwatchSide),
                             key.color);
        }
        painter.drawText(row.adjusted(key.color.isValid() ? kSwatchSide + kSwatchGap : 0, 0, 0, 0), Qt::AlignVCenter,
                         key.meaning);
    }
}

} // namespace irscope
