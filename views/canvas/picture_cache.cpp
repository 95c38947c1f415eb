#include "views/canvas/picture_cache.h"

#include "model/core/parallel.h"

#include <QPainter>
#include <QThreadPool>

#include <cmath>

namespace irscope {
namespace {

using View = PictureCache::View;

constexpr int kMarginPixels = 256;
constexpr QPoint kViewInImage(kMarginPixels, kMarginPixels);
/// The other thread can be stopped between bands.
constexpr int kBandRows = 192;
/// For a new picture, so that a quick one comes in the same frame as the change.
constexpr std::chrono::milliseconds kPatience(6);
/// What lies this near a part may reach into it.
constexpr int kSpillPixels = 4;

double scaleOf(const View& view)
{
    return view.zoom * view.pixelRatio;
}

/// In whole pixels, so that a moved picture and a freshly painted part meet exactly.
QPointF cornerOf(const View& view)
{
    const QPointF corner = view.area.topLeft() * scaleOf(view);
    return {std::round(corner.x()), std::round(corner.y())};
}

QRect pixelsOf(const View& view, int margin = 0)
{
    const QSize size = (view.area.size() * scaleOf(view)).toSize().expandedTo({1, 1});
    return QRect({0, 0}, size) + margin * QMargins(1, 1, 1, 1);
}

/// A pool's threads last, and with them the fonts that Qt loads for each thread.
template <typename Result>
class PoolTask : public QRunnable {
public:
    template <typename Work>
    static std::future<Result> start(Work work)
    {
        auto* task = new PoolTask;
        task->m_work = std::packaged_task<Result()>(std::move(work));
        std::future<Result> result = task->m_work.get_future();
        task->m_isHandedOver = true;
        QThreadPool::globalInstance()->start(task);
        return result;
    }

    void run() override
    {
        m_isHandedOver.wait(false);
        lowerThreadPriority();
        m_work();
    }

private:
    std::packaged_task<Result()> m_work;
    std::atomic<bool> m_isHandedOver = false; ///< for the thread sanitizer, which cannot see the pool's lock
};

} // namespace

QRectF PictureCache::Picture::placeIn(const View& other) const
{
    const double growth = scaleOf(other) / scaleOf(view);
    return {(cornerOf(view) + painted.topLeft()) * growth - cornerOf(other), painted.size().toSizeF() * growth};
}

bool PictureCache::Picture::covers(const View& other, int margin) const
{
    return scaleOf(view) == scaleOf(other) && placeIn(other).contains(pixelsOf(other, margin));
}

bool PictureCache::Picture::isNear(const View& other) const
{
    const auto areaOf = [](const QRectF& rect) { return rect.width() * rect.height(); };
    return scaleOf(view) == scaleOf(other) && 2 * areaOf(placeIn(other) & pixelsOf(other)) >= areaOf(pixelsOf(other));
}

void PictureCache::Picture::fill(const Picture* last, const PaintArea& paint, const std::atomic<bool>& isStopped)
{
    QRect kept;
    if (last && scaleOf(last->view) == scaleOf(view) && last->placeIn(view).intersects(painted)) {
        kept = (last->placeIn(view) & painted).toRect();
        const QPoint moved = (cornerOf(view) - cornerOf(last->view)).toPoint();
        QPainter(&image).drawImage(kept.topLeft() + kViewInImage, last->image, kept.translated(moved + kViewInImage));
    }
    for (const QRect& rect : QRegion(painted) - kept) {
        for (int top = rect.top(); top <= rect.bottom() && !isStopped; top += kBandRows)
            paintPart(rect & QRect(rect.left(), top, rect.width(), kBandRows), paint);
    }
}

void PictureCache::Picture::paintPart(const QRect& pixels, const PaintArea& paint)
{
    // An image of its own on the same memory, since Qt rasters a thin line over the whole device and clips it only
    // then.
    const QPoint start = pixels.topLeft() + kViewInImage;
    QImage part(image.scanLine(start.y()) + start.x() * sizeof(QRgb), pixels.width(), pixels.height(),
                image.bytesPerLine(), image.format());
    part.fill(view.ground);
    QPainter painter(&part);
    painter.translate(-kSpillPixels, -kSpillPixels);
    painter.scale(view.pixelRatio, view.pixelRatio);
    const QRectF wider = pixels + kSpillPixels * QMargins(1, 1, 1, 1);
    paint(painter, {(cornerOf(view) + wider.topLeft()) / scaleOf(view), wider.size() / scaleOf(view)});
}

void PictureCache::outdate()
{
    m_isStopped = true;
    if (m_next.valid())
        m_spare = m_next.get().image;
    m_isStopped = false;
    m_isOutdated = true;
}

void PictureCache::clear()
{
    outdate();
    m_shown = {};
}

PictureCache::Picture PictureCache::blankPicture(const View& view, int margin)
{
    const QSize size = pixelsOf(view, kMarginPixels).size();
    QImage spare = std::exchange(m_spare, {});
    return {view, spare.size() == size ? std::move(spare) : QImage(size, QImage::Format_RGB32), pixelsOf(view, margin)};
}

void PictureCache::startNext(const View& view, const PaintArea& paint)
{
    // After a change, a zoom or a jump, the margin waits for a second round.
    const int margin = !m_isOutdated && m_shown.isNear(view) ? kMarginPixels : 0;
    m_next = PoolTask<Picture>::start(
        [this, paint, last = m_isOutdated ? nullptr : &m_shown, next = blankPicture(view, margin)]() mutable {
            next.fill(last, paint, m_isStopped);
            return std::move(next);
        });
}

void PictureCache::draw(QPainter& painter, const View& view, const PaintArea& paint)
{
    if (std::exchange(m_ground, view.ground) != view.ground)
        clear();
    if (m_isOutdated && !m_next.valid()) {
        startNext(view, paint);
        m_next.wait_for(kPatience);
    }
    if (m_next.valid() && m_next.wait_for(std::chrono::seconds(0)) == std::future_status::ready) {
        m_spare = std::exchange(m_shown, m_next.get()).image;
        m_isOutdated = false;
    }
    m_isSharp = !m_isOutdated && m_shown.covers(view, 0);
    if (!m_next.valid() && !m_shown.covers(view, kMarginPixels / 2))
        startNext(view, paint);

    // Dragging a scroll bar jumps with every frame. A picture that lags is better than none.
    const bool hasJumped = scaleOf(view) == scaleOf(m_shown.view) && !m_shown.isNear(view);
    const QRectF place = hasJumped || m_isOutdated ? m_shown.painted : m_shown.placeIn(view);
    const QRect target = (place & pixelsOf(view)).toRect();
    painter.save();
    painter.scale(1 / view.pixelRatio, 1 / view.pixelRatio);
    for (const QRect& bare : QRegion(pixelsOf(view)) - target)
        painter.fillRect(bare, view.ground);
    if (!target.isEmpty()) {
        const double shrinking = m_shown.painted.width() / place.width();
        const QRectF source((target.topLeft() - place.topLeft()) * shrinking + m_shown.painted.topLeft() + kViewInImage,
                            target.size().toSizeF() * shrinking);
        painter.drawImage(target, m_shown.image, source);
    }
    painter.restore();
}

} // namespace irscope
