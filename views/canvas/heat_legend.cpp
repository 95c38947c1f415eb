#include "views/canvas/heat_legend.h"

#include "model/core/text.h"
#include "views/canvas/canvas.h"
#include "views/theme.h"

#include <QEvent>
#include <QPainter>

namespace irscope {
namespace {

constexpr int kLegendPadding = 8;
constexpr int kLegendInset = 10;
constexpr int kLeastScaleWidth = 130;
constexpr int kSwatchSide = 10;
constexpr int kSwatchGap = 6;

} // namespace

HeatLegend::HeatLegend(Canvas& canvas)
    : QWidget(canvas.viewport())
    , m_canvas(canvas)
{
    setAttribute(Qt::WA_TransparentForMouseEvents);
    canvas.viewport()->installEventFilter(this);
    hide();
}

void HeatLegend::setHeat(const QObject* source, Heat heat)
{
    const bool wasThere = std::erase_if(m_heats, [source](const auto& each) { return each.first == source; }) > 0;
    if (!heat.colors.empty())
        m_heats.emplace_back(source, std::move(heat));
    else if (!wasThere)
        return;
    const Heat* shown = this->heat();
    m_canvas.setNodeColors(shown ? shown->colors : std::vector<QColor>());
    setAccessibleName(shown ? u"Legend: "_s + shown->title : QString());
    place();
    setVisible(shown != nullptr);
    update();
}

int HeatLegend::rowHeight() const
{
    return fontMetrics().height() + 1;
}

void HeatLegend::place()
{
    const Heat* shown = heat();
    if (!shown)
        return;
    const auto widthOf = [this](const QString& text) { return fontMetrics().horizontalAdvance(text); };
    int inner =
        std::max({kLeastScaleWidth, widthOf(shown->title), widthOf(shown->low + shown->high) + 2 * kSwatchSide});
    for (const Heat::Key& key : shown->keys)
        inner = std::max(inner, kSwatchSide + kSwatchGap + widthOf(key.meaning));
    const int scale = shown->low.isEmpty() ? 0 : rowHeight() + kSwatchSide + 4;
    resize(inner + 2 * kLegendPadding,
           (1 + static_cast<int>(shown->keys.size())) * rowHeight() + scale + 2 * kLegendPadding - 4);
    move(kLegendInset, parentWidget()->height() - height() - kLegendInset);
}

bool HeatLegend::eventFilter(QObject* /*watched*/, QEvent* event)
{
    if (event->type() == QEvent::Resize)
        place();
    return false;
}

void HeatLegend::paintEvent(QPaintEvent* /*event*/)
{
    const Heat& shown = *heat();
    const Theme& theme = Theme::of(palette());
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(theme.border);
    painter.setBrush(theme.box);
    painter.drawRoundedRect(QRectF(rect()).adjusted(0.5, 0.5, -0.5, -0.5), 5, 5);

    QRect row(kLegendPadding, kLegendPadding - 2, width() - 2 * kLegendPadding, rowHeight());
    painter.setPen(theme.text);
    painter.drawText(row, Qt::AlignVCenter, shown.title);
    painter.setPen(theme.dimText);
    if (!shown.low.isEmpty()) {
        QLinearGradient scale(row.topLeft(), row.topRight());
        scale.setStops({{0, heatColor(0)}, {1, heatColor(1)}});
        painter.fillRect(QRect(row.left(), row.bottom() + 3, row.width(), kSwatchSide), scale);
        row.translate(0, rowHeight() + kSwatchSide + 4);
        painter.drawText(row, Qt::AlignVCenter, shown.low);
        painter.drawText(row, Qt::AlignVCenter | Qt::AlignRight, shown.high);
    }
    for (const Heat::Key& key : shown.keys) {
        row.translate(0, rowHeight());
        painter.fillRect(QRect(row.left(), row.center().y() - kSwatchSide / 2 + 1, kSwatchSide, kSwatchSide),
                         key.color);
        painter.drawText(row.adjusted(kSwatchSide + kSwatchGap, 0, 0, 0), Qt::AlignVCenter, key.meaning);
    }
}

} // namespace irscope
