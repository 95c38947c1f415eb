#pragma once

#include <QImage>

#include <atomic>
#include <functional>
#include <future>

class QPainter;

namespace irscope {

/// What a canvas shows, with a margin to pan into. Another thread paints the next picture while the last one is moved
/// or stretched, so that a frame costs the same however much it shows.
class PictureCache {
public:
    struct View {
        QRectF area; ///< in scene units
        double zoom = 1;
        double pixelRatio = 1;
        QColor ground;
    };
    /// Paints an area of the scene at the painter's origin. It runs on another thread, so what it uses must not change
    /// before outdate().
    using PaintArea = std::function<void(QPainter& painter, const QRectF& area)>;

    PictureCache() = default;
    Q_DISABLE_COPY_MOVE(PictureCache)
    ~PictureCache() { outdate(); }

    /// Stops the other thread. The next picture is painted anew, and the last one stays on show if that takes long.
    void outdate();
    /// The same, but only the ground is shown meanwhile.
    void clear();
    void draw(QPainter& painter, const View& view, const PaintArea& paint);
    /// If not, draw again soon.
    bool isSharp() const { return m_isSharp; }

private:
    struct Picture {
        View view;
        QImage image;  ///< of the view and its margin
        QRect painted; ///< in the pixels of the view, so the margin starts below zero

        /// Where the painted part lies in the pixels of another view.
        QRectF placeIn(const View& other) const;
        bool covers(const View& other, int margin) const;
        /// At the same zoom, and with half of the view painted.
        bool isNear(const View& other) const;
        /// Takes what it can from `last`, which may be null.
        void fill(const Picture* last, const PaintArea& paint, const std::atomic<bool>& isStopped);
        void paintPart(const QRect& pixels, const PaintArea& paint);
    };

    Picture blankPicture(const View& view, int margin);
    void startNext(const View& view, const PaintArea& paint);

    Picture m_shown;
    std::future<Picture> m_next;
    QImage m_spare;
    std::atomic<bool> m_isStopped = false;
    QColor m_ground;
    bool m_isOutdated = true;
    bool m_isSharp = true;
};

} // namespace irscope
