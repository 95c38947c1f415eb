#pragma once

#include "views/canvas/picture_cache.h"
#include "views/canvas/scene_index.h"

#include <QAbstractScrollArea>
#include <QTimer>

#include <optional>

namespace irscope {

class Minimap;
class ScenePainter;

/// Outlines a node's box. The sign says the same as the colour, for those who cannot tell colours apart.
struct NodeMark {
    QColor color;
    QChar sign;
};

/// Shows a scene, and turns mouse and keys into panning, zooming and choosing nodes.
class Canvas : public QAbstractScrollArea {
    Q_OBJECT

public:
    /// Where the user is looking.
    struct View {
        QPointF centre;
        double zoom = 1;
    };

    static constexpr double kZoomStep = 1.25;

    explicit Canvas(QWidget* parent = nullptr);

    /// Opens at a readable size near the inputs.
    void setScene(ScenePtr scene);
    /// For another drawing of the same function. Keeps the zoom, and keeps `anchor` where it is on the screen; if that
    /// is kNone, the selected node or one in the middle.
    void replaceScene(ScenePtr scene, Index anchor = kNone);
    const ScenePtr& scene() const { return m_scene; }
    /// Shown in place of a graph that has no boxes.
    void setEmptyText(const QString& text);

    /// kNone, or a node that is not in the scene, shows no selection.
    void setSelectedNode(Index node);
    /// Of the boxes that show the selected node, the one that was clicked. kNone if there is none.
    Index selectedBox() const { return boxOf(m_selectedNode); }
    /// The selected node's own frame, else the one around its box, else kNone.
    Index selectedFrame() const;
    /// Further nodes that are selected with it.
    void setAlsoSelected(std::vector<Index> nodes);
    /// Scrolls and zooms only if the node could not be read where it is.
    void reveal(Index node);
    /// Scrolls as little as shows the frame, or its start if it is too long.
    void revealFrame(Index frame);
    /// By node. An invalid colour, or an empty list, shows no badge.
    void setBadges(std::vector<QColor> badges);
    /// By node. An invalid colour, or an empty list, marks nothing. A box shows the mark of any node in it.
    void setMarks(std::vector<NodeMark> marks);
    /// By node. A valid colour takes the place of the operator's own.
    void setNodeColors(std::vector<QColor> colors);
    /// Lights these nodes, and more faintly the closed boxes that hold them.
    void setMatches(const std::vector<Index>& nodes);
    bool showsMinimap() const { return m_showsMinimap; }
    void setShowsMinimap(bool shows);

    View view() const { return m_view; }
    void setView(View view);
    void zoomBy(double factor);
    void showActualSize() { zoomBy(1 / m_view.zoom); }
    void fit();
    /// Not for a few frames after a zoom or a jump.
    bool isSharp() const { return m_cache.isSharp(); }
    /// In the viewport's coordinates.
    QRectF rectOf(Index box) const;
    QRectF toViewport(const QRectF& rect) const;
    /// In the scene's coordinates.
    QRectF visibleArea() const;

Q_SIGNALS:
    /// kNone for a click on nothing.
    void nodeChosen(irscope::Index node);
    /// Clicked with Ctrl, to add it to the selection or take it out.
    void nodeToggled(irscope::Index node);
    void nodeOpened(irscope::Index node);
    /// In Scene::folds, which start with those of the options.
    void foldOpened(irscope::Index fold);
    void expansionRequested(irscope::Index box);
    void collapseRequested(irscope::Index frame);
    /// After choosing the node under the pointer.
    void menuRequested(QPoint globalPoint);
    void outerFunctionRequested();
    void backRequested();
    void forwardRequested();
    void sceneChanged();
    void zoomChanged(double zoom);
    /// After any pan or zoom.
    void viewChanged();

protected:
    bool viewportEvent(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void scrollContentsBy(int dx, int dy) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void contextMenuEvent(QContextMenuEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    /// A box or a frame that a search has found.
    struct Glow {
        QRectF rect;
        Index box = kNone;
        bool isInside = false; ///< what matches is in its body
    };

    QPointF toScene(QPointF point) const;
    double fittingZoom() const;
    void showStart();
    void zoomAt(QPointF point, double factor);
    void updateScrollBars();

    Index boxOf(Index node) const;
    const EdgePiece* pieceAt(QPointF point) const;
    void hover(std::optional<QPointF> point);
    void click(QPointF point, Qt::KeyboardModifiers modifiers);
    void choose(Index box);
    void chooseAlso(Index box);
    void open(Index box);
    void expand(Index box);
    bool pressButton(QPointF point);
    /// Of the box or the frame's title that is there.
    Index pick(QPointF point);
    Index boxInTheMiddle() const;
    void findMarkedBoxes();
    void findBlockBadges();
    void findGlows();
    void updateSpots();
    void paintOverlays(ScenePainter& painter) const;
    QString toolTipAt(QPointF point) const;

    ScenePtr m_scene;
    Minimap* m_minimap;
    bool m_showsMinimap = true;
    QString m_emptyText;
    View m_view;
    /// Until the user moves the view, a resize shows the start again.
    bool m_isAtStart = true;
    bool m_isSettingScrollBars = false;
    Index m_selectedNode = kNone;
    std::vector<Index> m_alsoSelected;
    Index m_pickedBox = kNone;
    Index m_hoveredBox = kNone;
    Index m_hoveredEdge = kNone;
    std::vector<QColor> m_badges;
    QHash<Index, QList<QColor>> m_blockBadges; ///< by box: the colours that its nodes have
    std::vector<NodeMark> m_marks;
    std::vector<std::pair<Index, Index>> m_markedBoxes; ///< each with the node whose mark it shows
    std::vector<QColor> m_nodeColors;
    std::vector<Index> m_matches;
    std::vector<Glow> m_glows;
    std::optional<QPointF> m_dragPoint;
    bool m_hasDragged = false;
    bool m_hasPressedButton = false;
    QTimer m_sharpening;
    PictureCache m_cache; ///< last, since its thread reads the scene and the colours until it is gone
};

} // namespace irscope
