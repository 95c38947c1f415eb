#include "views/canvas/canvas.h"

#include "model/analysis/inferred_types.h"
#include "model/core/text.h"
#include "views/canvas/box_stepping.h"
#include "views/canvas/minimap.h"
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
constexpr double kLeastZoomToFit = 0.6;
constexpr double kPixelsPerWheelStep = 90;
constexpr double kPixelsPerKey = 60;
constexpr double kEdgePickPixels = 6;
/// Scroll bars count in ints, and a long chain zoomed in has more pixels than they hold.
constexpr double kMostScrollSteps = 1e9;
constexpr int kSharpeningMilliseconds = 6;
constexpr QRgb kMatchColor = 0xffb81c;
/// The usual one would pass for the mark of a change.
constexpr QRgb kComparedMatchColor = 0x14b8c8;
constexpr int kInnerMatchAlpha = 130;

} // namespace

Canvas::Canvas(QWidget* parent)
    : QAbstractScrollArea(parent)
    , m_minimap(new Minimap(*this))
{
    setFrameShape(QFrame::NoFrame);
    setFocusPolicy(Qt::StrongFocus);
    setAccessibleName(u"Graph"_s);
    setAccessibleDescription(
        u"Arrow keys move between nodes, Space expands one, Enter opens a function, Backspace leaves it."_s);
    // Bars that came and went with the zoom would move the point under the cursor.
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOn);
    setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOn);
    viewport()->setMouseTracking(true);
    viewport()->setAttribute(Qt::WA_OpaquePaintEvent);
    m_sharpening.setSingleShot(true);
    m_sharpening.setInterval(kSharpeningMilliseconds);
    m_sharpening.callOnTimeout(viewport(), qOverload<>(&QWidget::update));
    connect(this, &Canvas::viewChanged, m_minimap, [this] { m_minimap->follow(m_showsMinimap); });
}

void Canvas::setScene(ScenePtr scene)
{
    scene ? m_cache.outdate() : m_cache.clear();
    m_scene = std::move(scene);
    m_pickedBox = m_hoveredBox = m_hoveredEdge = kNone;
    m_minimap->hide();
    findMarkedBoxes();
    findBlockBadges();
    findGlows();
    updateSpots();
    showStart();
    Q_EMIT sceneChanged();
}

Index Canvas::boxInTheMiddle() const
{
    Index found = kNone;
    double nearest = HUGE_VAL;
    m_scene->boxIndex.visit(visibleArea(), [&](Index box) {
        const double distance = (m_scene->layout.boxes[box].center() - m_view.centre).manhattanLength();
        if (distance < nearest) {
            nearest = distance;
            found = box;
        }
    });
    return found;
}

void Canvas::replaceScene(ScenePtr scene, Index anchor)
{
    if (!m_scene || (m_isAtStart && anchor == kNone))
        return setScene(std::move(scene));
    if (anchor == kNone && m_scene->rectOfNode(m_selectedNode).intersects(visibleArea()))
        anchor = m_selectedNode;
    if (const Index box = anchor == kNone ? boxInTheMiddle() : kNone; box != kNone)
        anchor = m_scene->boxes[box].node;
    // What is no longer drawn has gone into the holder of a frame around it.
    Index frame = boxOf(anchor) == kNone ? kNone : m_scene->boxes[boxOf(anchor)].frame;
    for (; frame != kNone && scene->rectOfNode(anchor).isNull(); frame = m_scene->frames[frame].parent)
        anchor = m_scene->frames[frame].node;

    const QRectF before = m_scene->rectOfNode(anchor);
    const QRectF after = scene->rectOfNode(anchor);
    const QRectF area = visibleArea();
    const bool turns = scene->isLeftToRight != m_scene->isLeftToRight;
    View view = m_view;
    setScene(std::move(scene));
    if (before.isNull() || after.isNull())
        return;
    const auto entryOf = [&](const QRectF& rect) {
        return m_scene->isLeftToRight ? QPointF(rect.left(), rect.center().y())
                                      : QPointF(rect.center().x(), rect.top());
    };
    const bool staysPut = !turns && area.contains(entryOf(before));
    view.centre = entryOf(after) + (staysPut ? view.centre - entryOf(before) : QPointF());
    // What fits the window is not left hanging out of it.
    const auto keepIn = [](double centre, double start, double end, double room) {
        return end - start <= room ? std::clamp(centre, end - room / 2, start + room / 2) : centre;
    };
    const QRectF bounds = m_scene->bounds();
    setView({{keepIn(view.centre.x(), bounds.left(), bounds.right(), area.width()),
              keepIn(view.centre.y(), bounds.top(), bounds.bottom(), area.height())},
             view.zoom});
}

void Canvas::setShowsMinimap(bool shows)
{
    m_showsMinimap = shows;
    m_minimap->follow(shows);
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
    findBlockBadges();
    viewport()->update();
}

void Canvas::findBlockBadges()
{
    m_blockBadges.clear();
    if (!m_scene || !m_scene->showsBlocks || m_badges.size() != m_scene->boxOfNode.size())
        return;
    for (Index node = 0; node < m_badges.size(); ++node) {
        const Index box = m_scene->boxOfNode[node];
        if (box != kNone && m_scene->blockOf(box) != kNone && m_badges[node].isValid()
            && !m_blockBadges[box].contains(m_badges[node]))
            m_blockBadges[box] << m_badges[node];
    }
}

void Canvas::setMarks(std::vector<NodeMark> marks)
{
    m_marks = std::move(marks);
    findMarkedBoxes();
    updateSpots();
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

void Canvas::setMatches(const std::vector<Index>& nodes)
{
    m_matches = nodes;
    findGlows();
    updateSpots();
    viewport()->update();
}

void Canvas::findGlows()
{
    m_glows.clear();
    if (!m_scene || m_matches.empty())
        return;
    m_glows.reserve(m_scene->boxes.size());
    const Graph& graph = m_scene->snapshot->graph;
    std::vector<bool> isMatch(graph.nodes.size());
    std::vector<bool> holdsMatch(graph.functions.size());
    std::vector<bool> isLit(m_scene->boxes.size());
    for (const Index node : m_matches) {
        if (node >= graph.nodes.size())
            continue;
        isMatch[node] = true;
        if (const Index box = m_scene->boxOfNode[node]; box != kNone)
            isLit[box] = true;
        for (Index inner = node; inner != kNone && !holdsMatch[graph.nodes[inner].function];) {
            holdsMatch[graph.nodes[inner].function] = true;
            inner = graph.functions[graph.nodes[inner].function].owner;
        }
    }
    const auto hasMatchInBody = [&](Index node) {
        return std::ranges::any_of(graph.bodiesOf(graph.nodes[node]), [&](Index body) { return holdsMatch[body]; });
    };
    for (Index index = 0; index < m_scene->boxes.size(); ++index) {
        const SceneBox& box = m_scene->boxes[index];
        const bool isFound = isLit[index] || isMatch[box.node];
        const std::span<const Index> nodes =
            box.fold == kNone ? std::span(&box.node, 1) : std::span(m_scene->folds[box.fold].nodes);
        if (isFound || (box.hasBody && std::ranges::any_of(nodes, hasMatchInBody)))
            m_glows.push_back({m_scene->layout.boxes[index], index, !isFound});
    }
    for (Index frame = 0; frame < m_scene->frames.size(); ++frame) {
        if (m_scene->frames[frame].block == kNone && isMatch[m_scene->frames[frame].node])
            m_glows.push_back({m_scene->layout.frames[frame]});
    }
}

void Canvas::updateSpots()
{
    std::vector<Minimap::Spot> spots;
    spots.reserve(m_glows.size() + m_markedBoxes.size());
    for (const Glow& glow : m_glows)
        spots.push_back({glow.rect.center(), m_scene->isCompared ? kComparedMatchColor : kMatchColor});
    for (const auto& [box, node] : m_markedBoxes)
        spots.push_back({m_scene->layout.boxes[box].center(), m_marks[node].color});
    m_minimap->setSpots(spots);
}

void Canvas::setNodeColors(std::vector<QColor> colors)
{
    m_cache.outdate();
    m_nodeColors = std::move(colors);
    viewport()->update();
}

Index Canvas::selectedFrame() const
{
    const Index box = selectedBox();
    return m_scene ? m_scene->frameOfNode.value(m_selectedNode, box == kNone ? kNone : m_scene->boxes[box].frame)
                   : kNone;
}

Index Canvas::boxOf(Index node) const
{
    if (m_pickedBox != kNone && m_scene->boxes[m_pickedBox].node == node)
        return m_pickedBox;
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
    return toViewport(m_scene->layout.boxes[box]);
}

QRectF Canvas::toViewport(const QRectF& rect) const
{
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
    if (!m_scene || m_scene->boxes.empty() || fittingZoom() >= kLeastZoomToFit) {
        fit();
    } else {
        const QRectF bounds = m_scene->upright(m_scene->bounds());
        const QRectF first = m_scene->upright(m_scene->layout.boxes[firstBox(*m_scene)]);
        const QSizeF room = m_scene->upright(QRectF(viewport()->rect())).size();
        const double x = bounds.width() <= room.width() ? bounds.center().x() : first.center().x();
        const double y = std::max(bounds.top(), first.top() - room.height() / 4) + room.height() / 2;
        setView({m_scene->upright(QPointF{x, bounds.height() <= room.height() ? bounds.center().y() : y}), 1});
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
    if (!m_scene)
        return;
    QRectF rect = boxOf(node) == kNone ? m_scene->rectOfNode(node) : m_scene->layout.boxes[boxOf(node)];
    if (rect.isNull())
        return;
    if (boxOf(node) == kNone) // of a frame, the start of its title
        rect.setSize(rect.size().boundedTo({4 * metrics::kLeastWidth, metrics::kTitleHeight}));
    const bool isCovered = m_minimap->isVisible() && toViewport(rect).intersects(m_minimap->geometry());
    const bool isReadable = m_view.zoom >= kLeastReadableZoom / 2;
    if (!isReadable || isCovered || !visibleArea().contains(rect))
        setView({rect.center(), isReadable ? m_view.zoom : 1});
    m_isAtStart = false;
}

void Canvas::revealFrame(Index frame)
{
    if (!m_scene || frame == kNone)
        return;
    const double zoom = m_view.zoom < kLeastZoomToFit ? 1 : m_view.zoom;
    const QRectF rect = m_scene->upright(m_scene->layout.frames[frame] + metrics::kMargin * QMarginsF(1, 1, 1, 1));
    const QSizeF room = m_scene->upright(QRectF(viewport()->rect())).size() / zoom;
    QPointF centre = m_scene->upright(m_view.centre);
    centre.rx() = rect.width() > room.width()
                      ? rect.center().x()
                      : std::max(std::min(centre.x(), rect.left() + room.width() / 2), rect.right() - room.width() / 2);
    centre.ry() = std::min(std::max(centre.y(), rect.bottom() - room.height() / 2), rect.top() + room.height() / 2);
    setView({m_scene->upright(centre), zoom});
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
    if (!m_scene || m_scene->boxes.empty()) {
        painter.fillRect(viewport()->rect(), theme.canvas);
        painter.setPen(theme.dimText);
        painter.drawText(viewport()->rect() - QMargins(40, 0, 40, 0), Qt::AlignCenter | Qt::TextWordWrap, m_emptyText);
        return;
    }
    const auto paintArea = [this, theme, zoom = m_view.zoom](QPainter& onPicture, const QRectF& area) {
        ScenePainter part(onPicture, *m_scene, theme, area, zoom);
        part.setNodeColors(m_nodeColors);
        part.paintGraph();
    };
    m_cache.draw(painter, {visibleArea(), m_view.zoom, devicePixelRatio(), theme.canvas}, paintArea);
    if (!m_cache.isSharp())
        m_sharpening.start();
    ScenePainter scenePainter(painter, *m_scene, theme, visibleArea(), m_view.zoom);
    scenePainter.paintFrameTitles();
    paintOverlays(scenePainter);
}

void Canvas::paintOverlays(ScenePainter& painter) const
{
    const Theme& theme = Theme::of(palette());
    for (const auto& [box, node] : m_markedBoxes)
        painter.paintMark(box, m_marks[node].color);
    for (const Glow& glow : m_glows) {
        QColor color = m_scene->isCompared ? kComparedMatchColor : kMatchColor;
        color.setAlpha(glow.isInside ? kInnerMatchAlpha : 255);
        painter.paintGlow(glow.rect, glow.box, color);
    }
    if (m_hoveredEdge != kNone)
        painter.paintValue(m_hoveredEdge);
    if (m_hoveredBox != kNone)
        painter.paintRing(m_hoveredBox, theme.accent, 1);
    if (const Index box = boxOf(m_selectedNode); box != kNone) {
        painter.paintSelection(box);
        painter.paintRowMark(box, m_selectedNode);
    }
    if (const Index frame = m_scene->frameOfNode.value(m_selectedNode, kNone); frame != kNone && selectedBox() == kNone)
        painter.paintFrameRing(frame, theme.accent, 2.5);
    for (const Index node : m_alsoSelected) {
        if (const Index box = boxOf(node); box != kNone)
            painter.paintRing(box, theme.accent, 2.5);
    }
    for (const auto& [box, node] : m_markedBoxes)
        painter.paintSign(box, m_marks[node].color, m_marks[node].sign);
    if (m_badges.size() == m_scene->boxOfNode.size()) {
        m_scene->boxIndex.visit(visibleArea(), [&](Index box) {
            const QList<QColor> colors = m_blockBadges.value(box, {m_badges[m_scene->boxes[box].node]});
            for (int place = 0; place < colors.size() && colors[place].isValid(); ++place)
                painter.paintBadge(box, colors[place], place);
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
    const bool isOverTitle = isOverScene && m_scene->frameAt(toScene(*point)) != kNone;
    const EdgePiece* piece = isOverScene && box == kNone && !isOverTitle ? pieceAt(*point) : nullptr;
    const Index edge = piece ? piece->edge : kNone;
    viewport()->setCursor(box != kNone || piece || isOverTitle ? Qt::PointingHandCursor : Qt::ArrowCursor);
    if (box != m_hoveredBox || edge != m_hoveredEdge)
        viewport()->update();
    m_hoveredBox = box;
    m_hoveredEdge = edge;
}

QString Canvas::toolTipAt(QPointF point) const
{
    const Graph& graph = m_scene->snapshot->graph;
    if (const Index box = m_scene->boxAt(toScene(point)); box != kNone && m_scene->boxes[box].fold != kNone)
        return plainToolTip({m_scene->boxes[box].title, m_scene->boxes[box].note, u"Double-click to expand"_s});
    if (const Index frame = m_scene->frameAt(toScene(point)); frame != kNone)
        return plainToolTip({m_scene->frames[frame].title, u"Double-click to collapse"_s});
    if (const Index index = m_scene->nodeAt(toScene(point)); index != kNone) {
        const Node& node = graph.nodes[index];
        const bool canExpand = m_scene->boxes[m_scene->boxAt(toScene(point))].canExpand;
        return plainToolTip({node.id, node.op, explainedTypeText(graph, graph.mainValue(node)),
                             !node.bodies.count ? QString()
                             : canExpand        ? u"Double-click to open, or click + to expand in place"_s
                                                : u"Double-click to open"_s});
    }
    const EdgePiece* piece = pieceAt(point);
    if (!piece)
        return {};
    const LayoutEdge& edge = m_scene->edges[piece->edge];
    const Value& value = graph.values[m_scene->valueOfEdge[piece->edge]];
    const Node& producer = graph.nodes[value.producer];
    const bool isCut = m_scene->layout.edges[piece->edge].isCut();
    return plainToolTip({isCut ? u"%1 → %2"_s.arg(producer.id, m_scene->nodeOf(edge.to).id) : u"from "_s + producer.id,
                         explainedTypeText(graph, &value),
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
        Q_EMIT backRequested();
    if (event->button() == Qt::ForwardButton)
        Q_EMIT forwardRequested();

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

bool Canvas::pressButton(QPointF point)
{
    const QPointF place = toScene(point);
    const Index box = m_scene->boxAt(place);
    const Index frame = m_scene->frameAt(place);
    if (box != kNone && m_scene->boxes[box].canExpand && metrics::buttonOf(m_scene->layout.boxes[box]).contains(place))
        expand(box);
    else if (frame != kNone && metrics::buttonOf(m_scene->layout.frames[frame]).contains(place))
        Q_EMIT collapseRequested(frame);
    else
        return false;
    return true;
}

Index Canvas::pick(QPointF point)
{
    m_pickedBox = m_scene->boxAt(toScene(point));
    const Index frame = m_scene->frameAt(toScene(point));
    return frame == kNone ? m_scene->nodeAt(toScene(point)) : m_scene->frames[frame].node;
}

void Canvas::contextMenuEvent(QContextMenuEvent* event)
{
    if (!m_scene)
        return;
    const bool isByKey = event->reason() == QContextMenuEvent::Keyboard;
    if (!isByKey)
        Q_EMIT nodeChosen(pick(event->pos()));
    const bool opensAtBox = isByKey && selectedBox() != kNone;
    Q_EMIT menuRequested(opensAtBox ? viewport()->mapToGlobal(rectOf(selectedBox()).center().toPoint())
                                    : event->globalPos());
}

void Canvas::click(QPointF point, Qt::KeyboardModifiers modifiers)
{
    m_hasPressedButton = pressButton(point);
    if (m_hasPressedButton)
        return;
    if (modifiers & Qt::ControlModifier) {
        if (const Index box = m_scene->boxAt(toScene(point)); box != kNone)
            Q_EMIT nodeToggled(m_scene->boxes[box].node);
        return;
    }
    const Index node = pick(point);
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
    m_pickedBox = box;
    reveal(node);
    Q_EMIT nodeChosen(node);
}

void Canvas::chooseAlso(Index box)
{
    const Index node = box == kNone ? m_selectedNode : m_scene->boxes[box].node;
    if (node == m_selectedNode || std::ranges::count(m_alsoSelected, node))
        return;
    m_pickedBox = box;
    reveal(node);
    Q_EMIT nodeToggled(node);
}

void Canvas::open(Index box)
{
    if (m_scene->boxes[box].fold != kNone)
        expand(box);
    else
        Q_EMIT nodeOpened(m_scene->boxes[box].node);
}

void Canvas::expand(Index box)
{
    const Index fold = m_scene->boxes[box].fold;
    m_pickedBox = box;
    Q_EMIT expansionRequested(box);
    if (fold != kNone)
        Q_EMIT foldOpened(fold);
}

void Canvas::mouseDoubleClickEvent(QMouseEvent* event)
{
    if (event->button() != Qt::LeftButton)
        return mousePressEvent(event);
    // The first click has changed the picture, so the second would hit something else.
    if (!m_scene || std::exchange(m_hasPressedButton, false))
        return;
    if (const Index box = m_scene->boxAt(toScene(event->position())); box != kNone)
        open(box);
    else if (const Index frame = m_scene->frameAt(toScene(event->position())); frame != kNone)
        Q_EMIT collapseRequested(frame);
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
        return choose(box == kNone ? firstBoxIn(*m_scene, selectedFrame()) : boxBeside(*m_scene, box, key));
    case Qt::Key_Home:
        return choose(firstBox(*m_scene));
    case Qt::Key_End:
        return choose(lastBox(*m_scene));
    case Qt::Key_Return:
    case Qt::Key_Enter:
        if (box != kNone)
            open(box);
        else if (m_scene->frameOfNode.contains(m_selectedNode))
            Q_EMIT nodeOpened(m_selectedNode);
        return;
    case Qt::Key_Space:
        if (box != kNone && event->modifiers() & Qt::ShiftModifier)
            chooseAlso(boxBeside(*m_scene, box, m_scene->isLeftToRight ? Qt::Key_Right : Qt::Key_Down));
        else if (box != kNone && m_scene->boxes[box].canExpand)
            expand(box);
        else if (selectedFrame() != kNone)
            Q_EMIT collapseRequested(selectedFrame());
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
