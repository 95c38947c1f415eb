#include "views/canvas/minimap.h"

#include "model/core/text.h"
#include "views/canvas/canvas.h"
#include "views/theme.h"

#include <QMouseEvent>
#include <QPainter>

namespace irscope {
namespace {

constexpr int kPadding = 6;
constexpr int kDistanceToCorner = 10;
constexpr int kLeastRoomBeside = 320;
constexpr double kSpotRadius = 2.5;
constexpr double kLeastViewSide = 6;

/// Thousands of spots are far quicker to copy than to draw.
QImage dotOf(const QColor& color, double pixelRatio)
{
    const int side = qRound(2 * kSpotRadius * pixelRatio);
    QImage dot(side, side, QImage::Format_ARGB32_Premultiplied);
    dot.fill(Qt::transparent);
    QPainter painter(&dot);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(Qt::NoPen);
    painter.setBrush(color);
    painter.drawEllipse(QRectF(dot.rect()));
    painter.end();
    dot.setDevicePixelRatio(pixelRatio);
    return dot;
}

} // namespace

Minimap::Minimap(Canvas& canvas)
    : QWidget(canvas.viewport())
    , m_canvas(canvas)
{
    setObjectName(u"Minimap"_s);
    setAccessibleName(u"Minimap"_s);
    setToolTip(u"Click or drag to go there"_s);
    setCursor(Qt::PointingHandCursor);
    hide();
}

QRectF Minimap::pictureArea() const
{
    return {QPointF(kPadding, kPadding), m_canvas.scene()->overview.deviceIndependentSize()};
}

QPointF Minimap::toMap(QPointF point) const
{
    return pictureArea().topLeft() + m_canvas.scene()->toOverview().map(point);
}

void Minimap::setSpots(const std::vector<Spot>& spots)
{
    m_spots.clear();
    if (spots.empty())
        return update();
    const QTransform toOverview = m_canvas.scene()->toOverview();
    QSet<QPoint> taken;
    for (const Spot& spot : spots) {
        if (const QPoint cell = (toOverview.map(spot.centre) / kSpotRadius).toPoint(); !taken.contains(cell)) {
            taken.insert(cell);
            m_spots.push_back(spot);
        }
    }
    update();
}

void Minimap::follow(bool isWanted)
{
    const ScenePtr& scene = m_canvas.scene();
    if (!isWanted || !scene || scene->boxes.empty() || m_canvas.visibleArea().contains({{0, 0}, scene->layout.size}))
        return hide();
    const QSize room = parentWidget()->size();
    const QSize size = pictureArea().size().toSize() + 2 * QSize(kPadding, kPadding);
    setGeometry({QPoint(room.width() - size.width() - kDistanceToCorner, kDistanceToCorner), size});
    setVisible(size.height() + 2 * kDistanceToCorner <= room.height()
               && size.width() + kLeastRoomBeside <= room.width());
    update();
}

void Minimap::paintEvent(QPaintEvent* /*event*/)
{
    const Theme& theme = Theme::of(palette());
    QPainter painter(this);
    painter.setRenderHints(QPainter::Antialiasing | QPainter::SmoothPixmapTransform);
    painter.setPen(theme.border);
    painter.setBrush(theme.box);
    painter.drawRoundedRect(QRectF(rect()).adjusted(0.5, 0.5, -0.5, -0.5), 5, 5);
    painter.drawImage(pictureArea(), m_canvas.scene()->overview);
    QHash<QRgb, QImage> dots;
    for (const Spot& spot : m_spots) {
        QImage& dot = dots[spot.color.rgba()];
        if (dot.isNull())
            dot = dotOf(spot.color, devicePixelRatio());
        painter.drawImage((toMap(spot.centre) - QPointF(kSpotRadius, kSpotRadius)).toPoint(), dot);
    }

    const QRectF area = m_canvas.visibleArea() & m_canvas.scene()->bounds();
    const QRectF exact(toMap(area.topLeft()), toMap(area.bottomRight()));
    QRectF view({}, exact.size().expandedTo({kLeastViewSide, kLeastViewSide}));
    view.moveCenter(exact.center());
    QColor wash = theme.accent;
    wash.setAlpha(35);
    painter.setPen(QPen(theme.accent, 1.2));
    painter.setBrush(wash);
    painter.drawRoundedRect(view, 1.5, 1.5);
}

void Minimap::mousePressEvent(QMouseEvent* event)
{
    mouseMoveEvent(event);
}

void Minimap::mouseMoveEvent(QMouseEvent* event)
{
    if (!(event->buttons() & Qt::LeftButton) || !m_canvas.scene())
        return;
    const QPointF point = event->position() - pictureArea().topLeft();
    m_canvas.setView({m_canvas.scene()->toOverview().inverted().map(point), m_canvas.view().zoom});
}

// These must not reach the nodes that the map covers.
void Minimap::mouseReleaseEvent(QMouseEvent* /*event*/) {}
void Minimap::mouseDoubleClickEvent(QMouseEvent* /*event*/) {}
void Minimap::contextMenuEvent(QContextMenuEvent* /*event*/) {}

} // namespace irscope
