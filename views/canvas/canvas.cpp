#include "views/canvas/canvas.h"

#include "model/core/text.h"
#include "views/canvas/box_stepping.h"
#include "views/canvas/scene_painter.h"
#include "views/panels/rich_text.h"

#include <QApplication>
#include <QMouseEvent>
#include <QPainter>
#include <QScopedValueRollback>
#include <QScrollBar>
#include <QToolTip>

#include <algorithm>
#include <cmath>

namespace irscope {
namespace {

constexpr double kLargestZoom = 4;
constexpr double kLeastReadableZoom = 0.7;
constexpr double kPixelsPerWheelStep = 90;
constexpr double kPixelsPerKey = 60;
constexpr double kEdgePickPixels = 6;
/// Scroll bars count in ints, and a long chain zoomed in has more pixels than they hold.
constexpr double kMostScrollSteps = 1e9;

} // namespace

Canvas::Canvas(QWidget* parent)
    : QAbstractScrollArea(parent)
{
    setFrameShape(QFrame::NoFrame);
    setFocusPolicy(Qt::StrongFocus);
    setAccessibleName(u"Graph"_s);
    setAccessibleDescription(u"Arrow keys move between nodes, Enter opens a function, Backspace leaves it."_s);
    // Bars that came and went with the zoom would move the point under the cursor.
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOn);
    setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOn);
    viewport()->setMouseTracking(true);
    viewport()->setAttribute(Qt::WA_OpaquePaintEvent);
}

void Canvas::setScene(ScenePtr scene)
{
    m_scene = std::move(scene);
    m_hoveredBox = m_hoveredEdge = kNone;
    findMarkedBoxes();
    showStart();
}

void Canvas::setEmptyText(const QString& text)
{
    m_emptyText = text;
    viewport()->update();
}

void Canvas::setSelectedNode(Index node)
{
    m_selectedNode = node;
    viewport()->update();
}

void Canvas::setAlsoSelected(std::vector<Index> nodes)
{
    m_alsoSelected = std::move(nodes);
    viewport()->update();
}

void Canvas::setBadges(std::vector<QColor> badges)
{
    m_badges = std::move(badges);
    viewport()->update();
}

void Canvas::setMarks(std::vector<NodeMark> marks)
{
    m_marks = std::move(marks);
    findMarkedBoxes();
    viewport()->update();
}

void Canvas::findMarkedBoxes()
{
    m_markedBoxes.clear();
    for (Index node = 0; node < m_marks.size(); ++node) {
        const Index box = m_marks[node].color.isValid() ? boxOf(node) : kNone;
        if (box == kNone)
            continue;
        const Index own = m_scene->boxes[box].node;
        if (own == node || own >= m_marks.size() || !m_marks[own].color.isValid())
            m_markedBoxes.emplace_back(box, node);
    }
}

void Canvas::setNodeColors(std::vector<QColor> colors)
{
    m_nodeColors = std::move(colors);
    viewport()->update();
}

Index Canvas::boxOf(Index node) const
{
    return m_scene && node < m_scene->boxOfNode.size() ? m_scene->boxOfNode[node] : kNone;
}

QRectF Canvas::visibleArea() const
{
    const QSizeF size = QSizeF(viewport()->size()) / m_view.zoom;
    // Whole pixels keep lines and text sharp while panning.
    const QPointF corner = m_view.centre * m_view.zoom - QRectF(viewport()->rect()).center();
    return {QPointF(std::round(corner.x()), std::round(corner.y())) / m_view.zoom, size};
}

QPointF Canvas::toScene(QPointF point) const
{
    return visibleArea().topLeft() + point / m_view.zoom;
}

QRectF Canvas::rectOf(Index box) const
{
    const QRectF& rect = m_scene->layout.boxes[box];
    return {(rect.topLeft() - visibleArea().topLeft()) * m_view.zoom, rect.size() * m_view.zoom};
}

double Canvas::fittingZoom() const
{
    const QSizeF room = viewport()->size().expandedTo({1, 1});
    return std::min({room.width() / m_scene->bounds().width(), room.height() / m_scene->bounds().height(), 1.0});
}

void Canvas::setView(View view)
{
    m_isAtStart = false;
    if (!m_scene)
        return viewport()->update();
    const QRectF bounds = m_scene->bounds();
    m_view.zoom = std::clamp(view.zoom, std::min(fittingZoom(), 0.25), kLargestZoom);
    // The graph may be pushed aside, but never out of sight.
    m_view.centre = {std::clamp(view.centre.x(), bounds.left(), bounds.right()),
                     std::clamp(view.centre.y(), bounds.top(), bounds.bottom())};
    updateScrollBars();
    viewport()->update();
    Q_EMIT zoomChanged(m_view.zoom);
    Q_EMIT viewChanged();
}

void Canvas::showStart()
{
    if (!m_scene || m_scene->boxes.empty() || fittingZoom() >= kLeastReadableZoom) {
        fit();
    } else {
        const QRectF bounds = m_scene->bounds();
        const QRectF first = m_scene->layout.boxes[firstBox(*m_scene)];
        const QSizeF room = viewport()->size();
        const double x = bounds.width() <= room.width() ? bounds.center().x() : first.center().x();
        const double y = std::max(bounds.top(), first.top() - room.height() / 4) + room.height() / 2;
        setView({{x, bounds.height() <= room.height() ? bounds.center().y() : y}, 1});
    }
    m_isAtStart = true;
}

void Canvas::fit()
{
    setView(m_scene ? View{m_scene->bounds().center(), fittingZoom()} : View());
}

void Canvas::zoomBy(double factor)
{
    setView({m_view.centre, m_view.zoom * factor});
}

void Canvas::zoomAt(QPointF point, double factor)
{
    const QPointF fromCentre = point - QRectF(viewport()->rect()).center();
    const QPointF anchor = m_view.centre + fromCentre / m_view.zoom;
    zoomBy(factor);
    setView({anchor - fromCentre / m_view.zoom, m_view.zoom});
}

void Canvas::reveal(Index node)
{
    const Index box = boxOf(node);
    if (box == kNone)
        return;
    const bool isReadable = m_view.zoom >= kLeastReadableZoom / 2;
    if (!isReadable || !QRectF(viewport()->rect()).contains(rectOf(box)))
        setView({m_scene->layout.boxes[box].center(), isReadable ? m_view.zoom : 1});
    m_isAtStart = false;
}

void Canvas::updateScrollBars()
{
    const QScopedValueRollback guard(m_isSettingScrollBars, true);
    const QRectF bounds = m_scene ? m_scene->bounds() : QRectF();
    const QRectF area = visibleArea();
    const auto update = [&](QScrollBar* bar, double length, double visible, double offset) {
        const double steps = std::min(m_view.zoom, kMostScrollSteps / std::max(length, 1.0));
        bar->setRange(0, qRound(std::max(0.0, length - visible) * steps));
        bar->setPageStep(qRound(visible * steps));
        bar->setSingleStep(qRound(kPixelsPerKey));
        bar->setValue(qRound(offset * steps));
    };
    update(horizontalScrollBar(), bounds.width(), area.width(), area.left() - bounds.left());
    update(verticalScrollBar(), bounds.height(), area.height(), area.top() - bounds.top());
}

void Canvas::scrollContentsBy(int dx, int dy)
{
    if (m_isSettingScrollBars || !m_scene)
        return;
    const QRectF bounds = m_scene->bounds();
    const QSizeF visible = visibleArea().size();
    const auto offset = [](const QScrollBar* bar, double length, double shown) {
        return (length - shown) * bar->value() / std::max(bar->maximum(), 1) + shown / 2;
    };
    if (dx)
        m_view.centre.rx() = bounds.left() + offset(horizontalScrollBar(), bounds.width(), visible.width());
    if (dy)
        m_view.centre.ry() = bounds.top() + offset(verticalScrollBar(), bounds.height(), visible.height());
    m_isAtStart = false;
    viewport()->update();
    Q_EMIT viewChanged();
}

void Canvas::resizeEvent(QResizeEvent* event)
{
    if (m_isAtStart)
        return showStart();
    // Keep the top where it is, so that a panel opening below does not move what the user is reading.
    const double growth = event->oldSize().isValid() ? event->size().height() - event->oldSize().height() : 0;
    setView({m_view.centre + QPointF(0, growth / 2 / m_view.zoom), m_view.zoom});
}

void Canvas::paintEvent(QPaintEvent* /*event*/)
{
    const Theme& theme = Theme::of(palette());
    QPainter painter(viewport());
    painter.fillRect(viewport()->rect(), theme.canvas);
    if (!m_scene || m_scene->boxes.empty()) {
        painter.setPen(theme.dimText);
        painter.drawText(viewport()->rect() - QMargins(40, 0, 40, 0), Qt::AlignCenter | Qt::TextWordWrap, m_emptyText);
        return;
    }
    ScenePainter scenePainter(painter, *m_scene, theme, visibleArea(), m_view.zoom);
    scenePainter.setNodeColors(m_nodeColors);
    scenePainter.paintScene();
    for (const auto& [box, node] : m_markedBoxes)
        scenePainter.paintMark(box, m_marks[node].color, m_marks[node].sign);
    if (m_hoveredEdge != kNone)
        scenePainter.paintValue(m_hoveredEdge);
    if (m_hoveredBox != kNone)
        scenePainter.paintRing(m_hoveredBox, theme.accent, 1);
    if (const Index box = boxOf(m_selectedNode); box != kNone) {
        scenePainter.paintSelection(box);
        scenePainter.paintRowMark(box, m_selectedNode);
    }
    for (const Index node : m_alsoSelected) {
        if (const Index box = boxOf(node); box != kNone)
            scenePainter.paintRing(box, theme.accent, 2.5);
    }
    if (m_badges.size() == m_scene->boxOfNode.size()) {
        m_scene->boxIndex.visit(visibleArea(), [&](Index box) {
            if (const QColor& color = m_badges[m_scene->boxes[box].node]; color.isValid())
                scenePainter.paintBadge(box, color);
        });
    }
}

const EdgePiece* Canvas::pieceAt(QPointF point) const
{
    return m_scene->pieceAt(toScene(point), kEdgePickPixels / std::max(m_view.zoom, 0.1));
}

void Canvas::hover(std::optional<QPointF> point)
{
    const bool isOverScene = point && m_scene;
    const Index box = isOverScene ? m_scene->boxAt(toScene(*point)) : kNone;
    const EdgePiece* piece = isOverScene && box == kNone ? pieceAt(*point) : nullptr;
    const Index edge = piece ? piece->edge : kNone;
    viewport()->setCursor(box != kNone || piece ? Qt::PointingHandCursor : Qt::ArrowCursor);
    if (box != m_hoveredBox || edge != m_hoveredEdge)
        viewport()->update();
    m_hoveredBox = box;
    m_hoveredEdge = edge;
}

QString Canvas::toolTipAt(QPointF point) const
{
    const Graph& graph = m_scene->snapshot->graph;
    if (const Index box = m_scene->boxAt(toScene(point)); box != kNone && m_scene->boxes[box].fold != kNone)
        return plainToolTip({m_scene->boxes[box].title, u"Double-click to expand"_s});
    if (const Index index = m_scene->nodeAt(toScene(point)); index != kNone) {
        const Node& node = graph.nodes[index];
        return plainToolTip({node.id, node.op, graph.typeText(graph.mainValue(node)),
                             node.bodies.count ? u"Double-click to open"_s : QString()});
    }
    const EdgePiece* piece = pieceAt(point);
    if (!piece)
        return {};
    const LayoutEdge& edge = m_scene->edges[piece->edge];
    const Value& value = graph.values[m_scene->valueOfEdge[piece->edge]];
    const Node& producer = graph.nodes[value.producer];
    const bool isCut = m_scene->layout.edges[piece->edge].isCut();
    return plainToolTip({isCut ? u"%1 → %2"_s.arg(producer.id, m_scene->nodeOf(edge.to).id) : u"from "_s + producer.id,
                         graph.typeText(&value),
                         isCut ? u"This long edge is cut. Click to go to its other end."_s : QString()});
}

bool Canvas::viewportEvent(QEvent* event)
{
    if (event->type() == QEvent::Leave)
        hover(std::nullopt);
    if (event->type() == QEvent::ToolTip && m_scene) {
        const auto* help = static_cast<QHelpEvent*>(event);
        QToolTip::showText(help->globalPos(), toolTipAt(help->pos()), viewport());
        return true;
    }
    if (event->type() == QEvent::NativeGesture) {
        const auto* gesture = static_cast<QNativeGestureEvent*>(event);
        if (gesture->gestureType() == Qt::ZoomNativeGesture)
            zoomAt(gesture->position(), 1 + gesture->value());
        return true;
    }
    return QAbstractScrollArea::viewportEvent(event);
}

void Canvas::mousePressEvent(QMouseEvent* event)
{
    if (event->button() == Qt::BackButton)
        Q_EMIT outerFunctionRequested();
    if (event->button() != Qt::LeftButton && event->button() != Qt::MiddleButton)
        return;
    m_dragPoint = event->position();
    m_hasDragged = false;
}

void Canvas::mouseMoveEvent(QMouseEvent* event)
{
    if (!m_dragPoint)
        return hover(event->position());
    const QPointF moved = event->position() - *m_dragPoint;
    if (!m_hasDragged && moved.manhattanLength() < QApplication::startDragDistance())
        return;
    m_hasDragged = true;
    m_dragPoint = event->position();
    viewport()->setCursor(Qt::ClosedHandCursor);
    setView({m_view.centre - moved / m_view.zoom, m_view.zoom});
}

void Canvas::mouseReleaseEvent(QMouseEvent* event)
{
    if (m_dragPoint && !m_hasDragged && event->button() == Qt::LeftButton && m_scene)
        click(event->position(), event->modifiers());
    m_dragPoint.reset();
    hover(event->position());
}

void Canvas::click(QPointF point, Qt::KeyboardModifiers modifiers)
{
    if (modifiers & Qt::ControlModifier) {
        if (const Index box = m_scene->boxAt(toScene(point)); box != kNone)
            Q_EMIT nodeToggled(m_scene->boxes[box].node);
        return;
    }
    const Index node = m_scene->nodeAt(toScene(point));
    const EdgePiece* piece = node == kNone ? pieceAt(point) : nullptr;
    if (!piece) {
        m_isAtStart = false;
        Q_EMIT nodeChosen(node);
        return;
    }
    const LayoutEdge& edge = m_scene->edges[piece->edge];
    choose(piece->end == EdgePiece::End::LeavingCut ? edge.to : edge.from);
}

void Canvas::choose(Index box)
{
    if (box == kNone)
        return;
    const Index node = m_scene->boxes[box].node;
    reveal(node);
    Q_EMIT nodeChosen(node);
}

void Canvas::open(Index box)
{
    if (const Index fold = m_scene->boxes[box].fold; fold != kNone)
        Q_EMIT foldOpened(fold);
    else
        Q_EMIT nodeOpened(m_scene->boxes[box].node);
}

void Canvas::mouseDoubleClickEvent(QMouseEvent* event)
{
    if (const Index box = m_scene ? m_scene->boxAt(toScene(event->position())) : kNone; box != kNone)
        open(box);
}

void Canvas::wheelEvent(QWheelEvent* event)
{
    const QPointF steps = QPointF(event->angleDelta()) / QWheelEvent::DefaultDeltasPerStep;
    if (event->modifiers() & Qt::ControlModifier)
        return zoomAt(event->position(), std::pow(kZoomStep, steps.y()));
    const QPointF pixels = event->pixelDelta().isNull() ? steps * kPixelsPerWheelStep : QPointF(event->pixelDelta());
    const bool turnsSideways = event->modifiers() & Qt::ShiftModifier && pixels.x() == 0;
    setView({m_view.centre - (turnsSideways ? pixels.transposed() : pixels) / m_view.zoom, m_view.zoom});
}

void Canvas::keyPressEvent(QKeyEvent* event)
{
    if (!m_scene)
        return;
    const auto key = static_cast<Qt::Key>(event->key());
    const Index box = boxOf(m_selectedNode);
    switch (key) {
    case Qt::Key_Up:
    case Qt::Key_Down:
    case Qt::Key_Left:
    case Qt::Key_Right:
        if (event->modifiers() & Qt::ShiftModifier) {
            const QPointF way((key == Qt::Key_Right) - (key == Qt::Key_Left),
                              (key == Qt::Key_Down) - (key == Qt::Key_Up));
            return setView({m_view.centre + way * kPixelsPerKey / m_view.zoom, m_view.zoom});
        }
        return choose(box == kNone ? firstBox(*m_scene) : boxBeside(*m_scene, box, key));
    case Qt::Key_Home:
        return choose(firstBox(*m_scene));
    case Qt::Key_End:
        return choose(lastBox(*m_scene));
    case Qt::Key_Return:
    case Qt::Key_Enter:
        if (box != kNone)
            open(box);
        return;
    case Qt::Key_Backspace:
        Q_EMIT outerFunctionRequested();
        return;
    case Qt::Key_Escape:
        Q_EMIT nodeChosen(kNone);
        return;
    case Qt::Key_Plus:
    case Qt::Key_Equal:
        return zoomBy(kZoomStep);
    case Qt::Key_Minus:
        return zoomBy(1 / kZoomStep);
    default:
        QAbstractScrollArea::keyPressEvent(event);
    }
}

} // namespace irscope
