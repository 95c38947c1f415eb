#pragma once

#include <QWidget>

namespace irscope {

class Canvas;

/// The whole scene in the canvas's corner, with what is lit and what is in view. A click or a drag goes there.
class Minimap : public QWidget {
public:
    struct Spot {
        QPointF centre; ///< in the scene
        QColor color;
    };

    explicit Minimap(Canvas& canvas);

    void setSpots(const std::vector<Spot>& spots);
    /// Takes its place in the corner, or hides while the canvas shows the whole scene.
    void follow(bool isWanted);
    QPointF toMap(QPointF point) const;

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void contextMenuEvent(QContextMenuEvent* event) override;

private:
    QRectF pictureArea() const;

    Canvas& m_canvas;
    std::vector<Spot> m_spots; ///< at most one for a few pixels
};

} // namespace irscope
