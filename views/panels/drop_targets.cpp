#include "views/panels/drop_targets.h"

#include "model/core/text.h"
#include "views/theme.h"

#include <QPainter>

#include <algorithm>

namespace irscope {
namespace {

constexpr int kTargetGap = 14;
constexpr int kTargetIconSize = 40;
constexpr QSize kLargestBoard(1500, 900);
constexpr int kUsesHeightPercent = 56;
/// Beside other uses. It reaches past the window's middle, where a file lands that is not aimed.
constexpr int kFirstUseWidthPercent = 58;

QFont scaledFont(QFont font, double factor)
{
    font.setPointSizeF(font.pointSizeF() * factor);
    font.setBold(true);
    return font;
}

QRect sliceOfRow(const QRect& row, std::size_t position, std::size_t count)
{
    const auto edge = [&](std::size_t at) {
        return row.left() + (row.width() + kTargetGap) * static_cast<int>(at) / static_cast<int>(count);
    };
    return {edge(position), row.top(), edge(position + 1) - edge(position) - kTargetGap, row.height()};
}

} // namespace

DropTargets::DropTargets(QWidget* parent)
    : QWidget(parent)
{
    hide();
}

void DropTargets::offer(const QString& heading, std::vector<Target> uses, const std::vector<Target>& conversions)
{
    m_heading = heading;
    m_useCount = uses.size();
    m_targets = std::move(uses);
    m_targets.insert(m_targets.end(), conversions.begin(), conversions.end());
    setGeometry(parentWidget()->rect());
    raise();
    show();
    update();
}

void DropTargets::pointAt(QPoint point)
{
    if (&targetAt(std::exchange(m_pointer, point)) != &targetAt(point))
        update();
}

const DropTargets::Target& DropTargets::targetAt(QPoint point) const
{
    // The gaps count too, or the first target would flash up on the way from one to the next.
    const int reach = kTargetGap / 2;
    for (std::size_t index = 1; index < m_targets.size(); ++index) {
        if (rectOf(index).adjusted(-reach, -reach, reach, reach).contains(point))
            return m_targets[index];
    }
    return m_targets.front();
}

QRect DropTargets::board() const
{
    QRect area({}, (size() - QSize(4 * kTargetGap, 3 * kTargetGap)).boundedTo(kLargestBoard));
    area.moveCenter(rect().center());
    return area;
}

int DropTargets::bandHeight() const
{
    return 3 * fontMetrics().height();
}

QRect DropTargets::rectOf(std::size_t target) const
{
    QRect row = board().adjusted(0, bandHeight(), 0, 0);
    const int usesHeight = (row.height() - bandHeight()) * kUsesHeightPercent / 100;
    if (target >= m_useCount) {
        return sliceOfRow(row.adjusted(0, usesHeight + bandHeight(), 0, 0), target - m_useCount,
                          m_targets.size() - m_useCount);
    }
    if (m_targets.size() > m_useCount)
        row.setHeight(usesHeight);
    const int firstWidth = m_useCount > 1 ? row.width() * kFirstUseWidthPercent / 100 : row.width();
    return target == 0 ? QRect(row.topLeft(), QSize(firstWidth, row.height()))
                       : sliceOfRow(row.adjusted(firstWidth + kTargetGap, 0, 0, 0), target - 1, m_useCount - 1);
}

void DropTargets::paintEvent(QPaintEvent* /*event*/)
{
    const Theme& theme = Theme::of(palette());
    QPainter painter(this);
    painter.fillRect(rect(), theme.canvas);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setFont(scaledFont(font(), 1.3));
    painter.setPen(theme.text);
    const auto drawBand = [&](std::size_t below, const QString& text) {
        const QRect band(board().left(), rectOf(below).top() - bandHeight(), board().width(), bandHeight() - 8);
        painter.drawText(band, Qt::AlignLeft | Qt::AlignBottom,
                         painter.fontMetrics().elidedText(text, Qt::ElideMiddle, band.width()));
    };
    drawBand(0, m_heading);
    if (m_targets.size() > m_useCount)
        drawBand(m_useCount, u"Convert to"_s);
    for (std::size_t index = 0; index < m_targets.size(); ++index)
        paintTarget(painter, index);
}

void DropTargets::paintTarget(QPainter& painter, std::size_t index) const
{
    const Theme& theme = Theme::of(palette());
    const Target& target = m_targets[index];
    const bool isAimedAt = &target == &targetAt(m_pointer);
    const QRect box = rectOf(index);
    const QColor mark = target.suits ? theme.accent : theme.dimText;
    painter.setPen(isAimedAt ? QPen(mark, 3) : QPen(theme.border, 1.5, Qt::DashLine));
    painter.setBrush(target.suits ? theme.box : theme.canvas);
    painter.drawRoundedRect(box, 12, 12);
    if (isAimedAt) {
        painter.setBrush(QColor(mark.red(), mark.green(), mark.blue(), 36));
        painter.drawRoundedRect(box, 12, 12);
    }

    const QRect inner = box - QMargins(kTargetGap, 6, kTargetGap, 6);
    painter.setFont(scaledFont(font(), 1.8));
    const int nameHeight = painter.fontMetrics().height() + 12;
    const int contentHeight = kTargetIconSize + nameHeight + 2 * fontMetrics().height();
    const int top = std::max(inner.top(), inner.center().y() - contentHeight / 2);
    themedIcon(target.icon)
        .paint(&painter, {inner.left(), top, inner.width(), kTargetIconSize}, Qt::AlignCenter,
               target.suits ? QIcon::Normal : QIcon::Disabled);
    const QRect name(inner.left(), top + kTargetIconSize, inner.width(), nameHeight);
    painter.setPen(target.suits ? theme.text : palette().color(QPalette::Disabled, QPalette::Text));
    painter.drawText(name, Qt::AlignCenter, target.name);
    painter.setFont(font());
    painter.setPen(theme.dimText);
    painter.drawText(QRect(name.bottomLeft(), inner.bottomRight()), target.caption, QTextOption(Qt::AlignHCenter));
}

void DropTargets::mousePressEvent(QMouseEvent* /*event*/)
{
    hide(); // a program that dies in mid-drag never says that the drag has ended
}

} // namespace irscope
