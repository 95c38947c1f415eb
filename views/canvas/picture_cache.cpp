#include "views/canvas/picture_cache.h"

#include <QDeadlineTimer>
#include <QPainter>

#include <algorithm>
#include <chrono>
#include <cmath>

namespace irscope {
namespace {

constexpr std::chrono::microseconds kPaintingPerFrame(2000);
constexpr int kBandPixels = 64 * 1920;
/// What lies this near a part may reach into it.
constexpr int kSpillPixels = 4;

double scaleOf(const PictureCache::View& view)
{
    return view.zoom * view.pixelRatio;
}

/// In whole pixels, so that a moved picture and a freshly painted part meet exactly.
QPointF cornerOf(const PictureCache::View& view)
{
    const QPointF corner = view.area.topLeft() * scaleOf(view);
    return {std::round(corner.x()), std::round(corner.y())};
}

QSize sizeOf(const PictureCache::View& view)
{
    return (view.area.size() * scaleOf(view)).toSize().expandedTo({1, 1});
}

} // namespace

const QImage& PictureCache::picture(const View& view, const QColor& ground, const PaintArea& paint)
{
    if (m_picture.size() != sizeOf(view) || ground != m_ground) {
        m_picture = QImage(sizeOf(view), QImage::Format_RGB32);
        m_spare = QImage(sizeOf(view), QImage::Format_RGB32);
        m_view = view;
        m_ground = ground;
        paintPart(m_picture.rect(), paint);
    } else if (cornerOf(view) != cornerOf(m_view) || scaleOf(view) != scaleOf(m_view)) {
        moveTo(view);
    }
    const QDeadlineTimer deadline(kPaintingPerFrame, Qt::PreciseTimer);
    while (!isSharp()) {
        paintPart(nextBand(), paint);
        if (deadline.hasExpired())
            break;
    }
    return m_picture;
}

void PictureCache::moveTo(const View& view)
{
    const double growth = scaleOf(view) / scaleOf(m_view);
    const QRectF old(cornerOf(m_view) * growth - cornerOf(view), m_picture.size().toSizeF() * growth);
    const QRectF kept = old & QRectF(m_picture.rect());
    const QRegion all(m_picture.rect());
    QPainter painter(&m_spare);
    for (const QRect& rect : all - kept.toRect().adjusted(1, 1, -1, -1))
        painter.fillRect(rect, m_ground);
    if (!kept.isEmpty())
        painter.drawImage(kept, m_picture, QRectF((kept.topLeft() - old.topLeft()) / growth, kept.size() / growth));
    painter.end();
    const bool isPan = growth == 1 && !kept.isEmpty();
    m_stale = isPan ? all - (all - m_stale).translated(old.topLeft().toPoint()) : all;
    m_picture.swap(m_spare);
    m_view = view;
}

/// The middle first, which is where the user looks.
QRect PictureCache::nextBand() const
{
    const int middle = m_picture.height() / 2;
    const auto nearestRow = [&](const QRect& rect) { return std::clamp(middle, rect.top(), rect.bottom()); };
    const QRect rect = *std::min_element(m_stale.begin(), m_stale.end(), [&](const QRect& one, const QRect& other) {
        return std::abs(nearestRow(one) - middle) < std::abs(nearestRow(other) - middle);
    });
    const int height = std::clamp(kBandPixels / rect.width(), 1, rect.height());
    const int top = std::clamp(nearestRow(rect) - height / 2, rect.top(), rect.bottom() + 1 - height);
    return {rect.left(), top, rect.width(), height};
}

void PictureCache::paintPart(const QRect& pixels, const PaintArea& paint)
{
    const QRectF wider = pixels + kSpillPixels * QMargins(1, 1, 1, 1);
    QPainter painter(&m_picture);
    painter.fillRect(pixels, m_ground);
    painter.setClipRect(pixels);
    painter.translate(wider.topLeft());
    painter.scale(m_view.pixelRatio, m_view.pixelRatio);
    paint(painter, {(cornerOf(m_view) + wider.topLeft()) / scaleOf(m_view), wider.size() / scaleOf(m_view)});
    m_stale = (m_stale - pixels) & m_picture.rect();
}

} // namespace irscope
