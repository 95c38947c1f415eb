#pragma once

#include "views/canvas/box_metrics.h"
#include "views/canvas/scene_index.h"
#include "views/theme.h"

#include <QSet>

class QPainter;

namespace irscope {

/// Paints part of a scene on the screen, or into a PNG, SVG or PDF. Draws less the smaller things get.
class ScenePainter {
public:
    /// `area`, in scene units, lands at the painter's origin, `scale` times as large.
    ScenePainter(QPainter& painter, const IndexedScene& scene, const Theme& theme, const QRectF& area, double scale);
    Q_DISABLE_COPY_MOVE(ScenePainter)
    ~ScenePainter();

    /// By node; a valid colour overrides a box's own. They must outlive the painter.
    void setNodeColors(std::span<const QColor> colors) { m_nodeColors = colors; }

    void paintScene();
    /// The two parts of paintScene(). Only the titles depend on the area, since they stay in view.
    void paintGraph();
    void paintFrameTitles();
    /// A ring around the box, and its edges, in the accent colour.
    void paintSelection(Index box);
    void paintRing(Index box, const QColor& color, double width);
    void paintFrameRing(Index frame, const QColor& color, double width);
    void paintRowMark(Index box, Index weight);
    /// All edges of the value that this edge carries.
    void paintValue(Index edge);
    /// A coloured dot on the box's corner, or so many places left of it.
    void paintBadge(Index box, const QColor& color, int place = 0);
    /// An outline and a sign, which keep a least size on screen.
    void paintMark(Index box, const QColor& color);
    void paintSign(Index box, const QColor& color, QChar sign);
    /// A glow around a box that a search has found, or for kNone a frame.
    void paintGlow(const QRectF& bounds, Index box, const QColor& color);

private:
    struct Cells {
        QSet<QPoint> taken;
        std::optional<QPoint> latest; ///< from afar, most boxes fall in the cell of the one before
    };

    double radiusOf(Index box) const;
    /// Scene coordinates reach millions, which painters do not promise to draw.
    QPointF local(QPointF point) const { return point - m_area.topLeft(); }
    QRectF local(const QRectF& rect) const { return rect.translated(-m_area.topLeft()); }
    bool isSpeck(const QRectF& bounds) const;
    QColor fillOf(const SceneBox& box) const;

    bool isInReach(const EdgePiece& piece) const;
    void paintEdges();
    void paintPieces(const std::vector<EdgePiece>& pieces, const QColor& color, double width);
    double accentWidth(const std::vector<EdgePiece>& pieces, double usual) const;
    void paintEnd(const EdgePiece& piece, const QColor& color);
    void paintBox(Index index);
    /// Gives its colour.
    QColor paintBlockOutline(Index index, const QRectF& rect);
    void paintOutline(const SceneBox& box, const QRectF& rect);
    void paintRingAround(const QRectF& bounds, double radius, const QColor& color, double width);
    std::vector<Index> visibleFrames() const;
    QRectF clipped(const QRectF& bounds) const;
    void paintFrame(Index frame);
    void paintFrameTitle(Index frame);
    void paintButton(const QRectF& rect, bool expands, const QColor& color);
    /// False if something of that kind was already painted within so many pixels.
    bool claim(Cells& cells, QPointF point, double pixels) const;
    void paintSpot(const QRectF& rect, const QColor& color);
    void paintDetails(Index index, const QRectF& rect);
    void paintText(const SceneFont& font, double left, double middle, const QString& text, const QColor& color);

    QPainter& m_painter;
    const IndexedScene& m_scene;
    const Theme& m_theme;
    QRectF m_area;
    QRectF m_reach; ///< the area, and what could spill into it
    double m_scale;
    std::span<const QColor> m_nodeColors;
    Cells m_spotCells;
    Cells m_signCells;
    SceneFont m_titleFont = SceneFont::title();
    SceneFont m_detailFont = SceneFont::detail();
};

} // namespace irscope
