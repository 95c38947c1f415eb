#include "views/canvas/picture_cache.h"

#include <QDeadlineTimer>
#include <QPainter>

#include <algorithm>
#include <chrono>
#include <cmath>

namespace irscope {
namespace {

constexpr std::chrono::microseconds kPaintingPerFrame(2000);
constexpr int kLeastBandPixels = 12 * 1920;
constexpr int kMostBandPixels = 128 * 1920;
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

/// Copies the nearest pixels, which is quicker than having QPainter stretch an image.
void place(const QImage& from, const QRectF& rect, QRgb ground, QImage& to)
{
    const double growth = rect.width() / from.width();
    const auto sourceOf = [&](int pixel, double start) { return std::floor((pixel + 0.5 - start) / growth); };
    std::vector<int> columns;
    int first = 0;
    for (int x = 0; x < to.width(); ++x) {
        const double column = sourceOf(x, rect.left());
        first += column < 0;
        if (column >= 0 && column < from.width())
            columns.push_back(static_cast<int>(column));
    }
    for (int y = 0; y < to.height(); ++y) {
        auto* const line = reinterpret_cast<QRgb*>(to.scanLine(y));
        const double row = sourceOf(y, rect.top());
        if (row < 0 || row >= from.height() || columns.empty()) {
            std::fill_n(line, to.width(), ground);
            continue;
        }
        const auto* source = reinterpret_cast<const QRgb*>(from.constScanLine(static_cast<int>(row)));
        QRgb* const start = std::fill_n(line, first, ground);
        QRgb* const end = growth == 1 ? std::copy_n(source + columns.front(), columns.size(), start)
                                      : std::ranges::transform(columns, start, [&](int x) { return source[x]; }).out;
        std::fill(end, line + to.width(), ground);
    }
}

} // namespace

const QImage& PictureCache::picture(const View& view, const QColor& ground, const PaintArea& paint)
{
    const QDeadlineTimer deadline(kPaintingPerFrame, Qt::PreciseTimer);
    if (m_picture.size() != sizeOf(view) || ground != m_ground) {
        m_picture = QImage(sizeOf(view), QImage::Format_RGB32);
        m_spare = QImage(sizeOf(view), QImage::Format_RGB32);
        m_view = view;
        m_ground = ground;
        paintPart(m_picture.rect(), paint);
    } else if (cornerOf(view) != cornerOf(m_view) || scaleOf(view) != scaleOf(m_view)) {
        moveTo(view);
    }
    // Bands grow while they prove quick, so that a crowded one cannot take far longer than is left.
    for (int pixels = kLeastBandPixels; !isSharp();) {
        const auto left = deadline.remainingTimeAsDuration();
        paintPart(nextBand(pixels), paint);
        const bool wasQuick = left - deadline.remainingTimeAsDuration() < deadline.remainingTimeAsDuration() / 4;
        pixels = wasQuick ? std::min(2 * pixels, kMostBandPixels) : std::max(pixels / 2, kLeastBandPixels);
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
    place(m_picture, old, m_ground.rgb(), m_spare);
    const bool isPan = growth == 1 && !kept.isEmpty();
    m_stale = isPan ? all - (all - m_stale).translated(old.topLeft().toPoint()) : all;
    m_picture.swap(m_spare);
    m_view = view;
}

/// The middle first, which is where the user looks.
QRect PictureCache::nextBand(int pixels) const
{
    const int middle = m_picture.height() / 2;
    const auto nearestRow = [&](const QRect& rect) { return std::clamp(middle, rect.top(), rect.bottom()); };
    const QRect rect = *std::min_element(m_stale.begin(), m_stale.end(), [&](const QRect& one, const QRect& other) {
        return std::abs(nearestRow(one) - middle) < std::abs(nearestRow(other) - middle);
    });
    const int height = std::clamp(pixels / rect.width(), 1, rect.height());
    const int top = std::clamp(nearestRow(rect) - height / 2, rect.top(), rect.bottom() + 1 - height);
    return {rect.left(), top, rect.width(), height};
}

void PictureCache::paintPart(const QRect& pixels, const PaintArea& paint)
{
    const QRectF wider = pixels + kSpillPixels * QMargins(1, 1, 1, 1);
    // An image of its own on the same memory, since Qt rasters a thin line over the whole device and clips it only
    // then.
    QImage part(m_picture.scanLine(pixels.top()) + pixels.left() * sizeof(QRgb), pixels.width(), pixels.height(),
                m_picture.bytesPerLine(), m_picture.format());
    part.fill(m_ground);
    QPainter painter(&part);
    painter.translate(-kSpillPixels, -kSpillPixels);
    painter.scale(m_view.pixelRatio, m_view.pixelRatio);
    paint(painter, {(cornerOf(m_view) + wider.topLeft()) / scaleOf(m_view), wider.size() / scaleOf(m_view)});
    m_stale = (m_stale - pixels) & m_picture.rect();
}

} // namespace irscope
