#pragma once

#include <QImage>
#include <QRegion>

#include <functional>

class QPainter;

namespace irscope {

/// What a canvas showed last. A pan paints only what comes into view, and a zoom stretches the old picture and sharpens
/// it over the next frames, so that a frame costs the same however much it shows.
class PictureCache {
public:
    struct View {
        QRectF area; ///< in scene units
        double zoom = 1;
        double pixelRatio = 1;
    };
    /// Paints an area of the scene at the painter's origin.
    using PaintArea = std::function<void(QPainter& painter, const QRectF& area)>;

    /// The next picture is painted whole.
    void clear() { m_picture = {}; }
    const QImage& picture(const View& view, const QColor& ground, const PaintArea& paint);
    /// If not, ask for the picture again.
    bool isSharp() const { return m_stale.isEmpty(); }

private:
    void moveTo(const View& view);
    QRect nextBand(int pixels) const;
    void paintPart(const QRect& pixels, const PaintArea& paint);

    QImage m_picture;
    QImage m_spare;
    View m_view;
    QColor m_ground;
    QRegion m_stale; ///< in pixels
};

} // namespace irscope
