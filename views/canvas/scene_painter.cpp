#include "views/canvas/scene_painter.h"

#include "views/canvas/legend_painter.h"

#include <QPaintEngine>
#include <QPainter>
#include <QPainterPath>

#include <algorithm>
#include <array>
#include <cmath>

namespace irscope {
namespace {

using Style = SceneBox::Style;

constexpr double kLeastScaleForDetails = 0.45;
constexpr double kLeastScaleForTitles = 0.28;
constexpr double kLeastScaleForCurves = 0.08;
/// A group of things this small on screen is painted as one.
constexpr double kSpeckPixels = 3;
constexpr double kArrowLength = 7;
constexpr double kArrowHalfWidth = 3.5;
constexpr double kCutRadius = 3.5;
constexpr double kSignRadius = 9;
constexpr double kSpotPixels = 5;
constexpr std::size_t kMostWidePieces = 24;
/// A highlighter's stroke, the same in both themes.
constexpr QColor kDifferenceGround(0xff, 0xdd, 0x7a);
constexpr QColor kDifferenceInk(0x1c, 0x16, 0x00);

double cornerRadiusOf(const SceneBox& box)
{
    const bool isPill = box.style == Style::Input || box.style == Style::Output || box.style == Style::Captured;
    return isPill && !box.rows.count ? metrics::kTitleHeight / 2 : metrics::kCornerRadius;
}

QColor textColorOn(const QColor& fill)
{
    return qGray(fill.rgb()) > 165 ? QColor(0x1c2128) : QColor(Qt::white);
}

QColor blend(const QColor& ground, const QColor& color, float share)
{
    const auto mix = [&](float (QColor::*part)() const) { return std::lerp((ground.*part)(), (color.*part)(), share); };
    return QColor::fromRgbF(mix(&QColor::redF), mix(&QColor::greenF), mix(&QColor::blueF));
}

} // namespace

ScenePainter::ScenePainter(QPainter& painter, const IndexedScene& scene, const Theme& theme, const QRectF& area,
                           double scale)
    : m_painter(painter)
    , m_scene(scene)
    , m_theme(theme)
    , m_area(QPointF(std::floor(area.left()), std::floor(area.top())), area.bottomRight())
    , m_reach(area + kArrowLength * QMarginsF(1, 1, 1, 1))
    , m_scale(scale)
{
    m_painter.save();
    m_painter.scale(scale, scale);
    // Qt rounds the places of letters, and would round them differently in parts that start at different fractions.
    m_painter.translate(m_area.topLeft() - area.topLeft());
    m_painter.setRenderHint(QPainter::Antialiasing, scale >= kLeastScaleForCurves);
}

ScenePainter::~ScenePainter()
{
    m_painter.restore();
}

bool ScenePainter::isSpeck(const QRectF& bounds) const
{
    return std::max(bounds.width(), bounds.height()) * m_scale < kSpeckPixels;
}

bool ScenePainter::isInReach(const EdgePiece& piece) const
{
    return (piece.bounds() + QMarginsF(1, 1, 1, 1)).intersects(m_reach);
}

QColor ScenePainter::fillOf(const SceneBox& box) const
{
    if (box.node < m_nodeColors.size() && m_nodeColors[box.node].isValid() && box.style != Style::Folded)
        return m_nodeColors[box.node];
    if (m_scene.isCompared && box.style != Style::Operator && box.style != Style::Block)
        return m_theme.border;
    return box.style == Style::Operator || box.style == Style::Block ? QColor(box.color)
           : box.style == Style::Input                               ? m_theme.inputBorder
           : box.style == Style::Output                              ? m_theme.outputBorder
                                                                     : m_theme.border;
}

double ScenePainter::radiusOf(Index box) const
{
    return cornerRadiusOf(m_scene.boxes[box]);
}

std::vector<Index> ScenePainter::visibleFrames() const
{
    std::vector<Index> frames;
    m_scene.frameIndex.visit(
        m_reach,
        [&](Index frame) {
            if (const QRectF& rect = m_scene.layout.frames[frame];
                std::min(rect.width(), rect.height()) * m_scale > 2 * kSpotPixels)
                frames.push_back(frame);
        },
        [&](const QRectF& bounds, Index /*firstFrame*/) { return !isSpeck(bounds); });
    std::ranges::sort(frames);
    return frames;
}

/// A frame may be far larger than a painter can draw.
QRectF ScenePainter::clipped(const QRectF& bounds) const
{
    return local(bounds & (m_reach + std::max(metrics::kMargin, metrics::kMargin / m_scale) * QMarginsF(1, 1, 1, 1)));
}

void ScenePainter::paintFrame(Index frame)
{
    const QColor color = m_scene.frames[frame].color;
    m_painter.setPen(QPen(blend(m_theme.border, color, 0.6F), 1));
    m_painter.setBrush(blend(m_theme.canvas, color, 0.08F));
    m_painter.drawRoundedRect(clipped(m_scene.layout.frames[frame]).adjusted(0.5, 0.5, -0.5, -0.5),
                              metrics::kCornerRadius, metrics::kCornerRadius);
}

void ScenePainter::paintFrameTitle(Index frame)
{
    QRectF bar = m_scene.layout.frames[frame];
    bar.setHeight(metrics::kTitleHeight);
    if (!bar.intersects(m_reach))
        return;
    const QRectF rect = clipped(bar);
    const QRectF inner = rect.adjusted(1, 1, -1, 0);
    m_painter.setPen(Qt::NoPen);
    m_painter.setBrush(blend(m_theme.canvas, m_scene.frames[frame].color, 0.3F));
    m_painter.drawRoundedRect(inner, metrics::kCornerRadius - 1, metrics::kCornerRadius - 1);
    m_painter.drawRect(inner.adjusted(0, metrics::kTitleHeight / 2, 0, 0));
    if (m_scale < kLeastScaleForTitles)
        return;
    // The title of a wide frame stays in view.
    const QString& title = m_scene.frames[frame].title;
    const double last = local(bar).right() - m_titleFont.width(title) - metrics::kBodyMarkWidth - metrics::kSidePadding;
    const double left = std::min(std::max(local(bar).left(), 0.0) + metrics::kSidePadding, last);
    paintText(m_titleFont, left, local(bar).center().y(), title, m_theme.text);
    if (metrics::buttonOf(bar).intersects(m_reach))
        paintButton(local(bar), false, m_theme.text);
}

void ScenePainter::paintButton(const QRectF& rect, bool expands, const QColor& color)
{
    const QPointF centre = metrics::buttonOf(rect).center() + QPointF(-0.5, 0.5);
    m_painter.setPen(QPen(color, 1, Qt::SolidLine, Qt::FlatCap));
    m_painter.setBrush(Qt::NoBrush);
    m_painter.drawRoundedRect(QRectF(centre - QPointF(6, 6), QSizeF(12, 12)), 2, 2);
    m_painter.drawLine(centre - QPointF(3.5, 0), centre + QPointF(3.5, 0));
    if (expands)
        m_painter.drawLine(centre - QPointF(0, 3.5), centre + QPointF(0, 3.5));
}

void ScenePainter::paintScene()
{
    if (m_scene.heat)
        m_nodeColors = m_scene.heat->colors;
    paintGraph();
    paintFrameTitles();
    if (m_scene.heat && m_reach.intersects(m_scene.legend)) {
        m_painter.setFont(m_detailFont.font());
        paintLegend(m_painter, *m_scene.heat, m_theme, local(QRectF(m_scene.legend)).toRect());
    }
}

void ScenePainter::paintFrameTitles()
{
    for (const Index frame : visibleFrames())
        paintFrameTitle(frame);
}

void ScenePainter::paintGraph()
{
    for (const Index frame : visibleFrames())
        paintFrame(frame);
    paintEdges();
    const double pixel = 1 / m_scale;
    const auto paintPlain = [&](const QRectF& rect, Index box) {
        const QSizeF size = rect.size().expandedTo({pixel, pixel});
        m_painter.fillRect(QRectF(local(rect.topLeft()), size), fillOf(m_scene.boxes[box]));
    };
    const auto paintOne = [&](Index box) {
        m_scale < kLeastScaleForTitles ? paintPlain(m_scene.layout.boxes[box], box) : paintBox(box);
    };
    m_scene.boxIndex.visit(m_reach, paintOne, [&](const QRectF& bounds, Index firstBox) {
        if (isSpeck(bounds))
            paintPlain(bounds, firstBox);
        return !isSpeck(bounds);
    });
}

void ScenePainter::paintEdges()
{
    std::vector<EdgePiece> visible;
    m_scene.pieceIndex.visit(
        m_reach, [&](Index piece) { visible.push_back(m_scene.pieces[piece]); },
        [&](const QRectF& bounds, Index /*firstPiece*/) { return !isSpeck(bounds); });
    QColor color = m_theme.edge;
    if (m_scale < kLeastScaleForTitles)
        color = m_theme.border; // or the edges would drown the boxes
    paintPieces(visible, color, m_scale > 1 ? 1 : 0);
}

void ScenePainter::paintPieces(const std::vector<EdgePiece>& pieces, const QColor& color, double width)
{
    // A cosmetic pen is much quicker to raster, but would not grow with a picture that is zoomed later.
    const bool isRaster = m_painter.paintEngine()->type() == QPaintEngine::Raster;
    m_painter.setPen(QPen(color, width > 0 || isRaster ? width : 1, Qt::SolidLine, Qt::FlatCap));
    m_painter.setBrush(Qt::NoBrush);
    QList<QLineF> lines;
    for (const EdgePiece& piece : pieces) {
        QPointF from = local(piece.from);
        QPointF to = local(piece.to);
        if (from.x() == to.x()) {
            for (QPointF* end : {&from, &to})
                end->ry() = std::clamp(end->y(), -kArrowLength, m_area.height() + kArrowLength);
        } else if (from.y() == to.y()) {
            for (QPointF* end : {&from, &to})
                end->rx() = std::clamp(end->x(), -kArrowLength, m_area.width() + kArrowLength);
        }
        if (from.x() == to.x() || from.y() == to.y() || m_scale < kLeastScaleForCurves) {
            lines.emplace_back(from, to);
        } else {
            const QPointF half = m_scene.upright(QPointF{0, m_scene.upright(to - from).y() / 2});
            QPainterPath curve(from);
            curve.cubicTo(from + half, to - half, to);
            m_painter.drawPath(curve);
        }
    }
    m_painter.drawLines(lines);
    if (m_scale < kLeastScaleForTitles)
        return;
    for (const EdgePiece& piece : pieces) {
        if (piece.end != EdgePiece::End::None && m_reach.contains(piece.to))
            paintEnd(piece, color);
    }
}

void ScenePainter::paintEnd(const EdgePiece& piece, const QColor& color)
{
    const QPointF tip = local(piece.to);
    if (piece.end != EdgePiece::End::Arrow) {
        m_painter.setPen(QPen(m_theme.accent, 1.5));
        m_painter.setBrush(m_theme.canvas);
        m_painter.drawEllipse(tip, kCutRadius, kCutRadius);
        return;
    }
    const QPointF span = piece.to - piece.from;
    const QPointF forward =
        span.y() == 0 ? QPointF(std::copysign(1, span.x()), 0) : QPointF(0, std::copysign(1, span.y()));
    const QPointF base = tip - kArrowLength * forward;
    const QPointF side = kArrowHalfWidth * forward.transposed();
    const std::array corners{tip, base + side, base - side};
    m_painter.setPen(Qt::NoPen);
    m_painter.setBrush(color);
    m_painter.drawConvexPolygon(corners.data(), corners.size());
}

void ScenePainter::paintBox(Index index)
{
    const SceneBox& box = m_scene.boxes[index];
    const QRectF rect = local(m_scene.layout.boxes[index]);
    QColor titleColor = box.style == Style::Operator ? textColorOn(fillOf(box)) : m_theme.text;
    if (box.style == Style::Block)
        titleColor = textColorOn(paintBlockOutline(index, rect));
    else
        paintOutline(box, rect);

    const double middle = rect.top() + metrics::kTitleHeight / 2;
    const double room = rect.width() - (box.hasBody ? metrics::kBodyMarkWidth : 0);
    const bool isCentred = !box.rows.count && box.note.isEmpty();
    const double indent = isCentred ? (room - m_titleFont.width(box.title)) / 2 : metrics::kSidePadding;
    if (!box.note.isEmpty() && m_scale >= kLeastScaleForDetails) {
        const double left = rect.left() + room - metrics::kSidePadding - m_detailFont.width(box.note);
        paintText(m_detailFont, left, middle + 0.5, box.note, blend(titleColor, fillOf(box), 0.15F));
    }
    paintText(m_titleFont, rect.left() + indent, middle, box.title, titleColor);
    if (box.canExpand) {
        paintButton(rect, true, titleColor);
    } else if (box.hasBody) {
        const QPointF tip(rect.right() - metrics::kSidePadding, middle);
        const std::array chevron{tip + QPointF(-4, -4), tip, tip + QPointF(-4, 4)};
        m_painter.setPen(QPen(titleColor, 1.6, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin));
        m_painter.drawPolyline(chevron.data(), chevron.size());
    }
    if (m_scale >= kLeastScaleForDetails)
        paintDetails(index, rect);
}

QColor ScenePainter::paintBlockOutline(Index index, const QRectF& rect)
{
    const SceneBox& box = m_scene.boxes[index];
    const QColor color = fillOf(box);
    const bool hasHeat = box.node < m_nodeColors.size() && m_nodeColors[box.node].isValid();
    const QColor ground = hasHeat ? color : blend(m_theme.box, color, 0.14F);
    m_painter.setPen(QPen(color, 1));
    m_painter.setBrush(ground);
    m_painter.drawRoundedRect(rect.adjusted(0.5, 0.5, -0.5, -0.5), metrics::kCornerRadius, metrics::kCornerRadius);
    if (const double share = m_scene.blocks->blocks[m_scene.blockOf(index)].share; share > 0 && !hasHeat) {
        QRectF bar(rect.left() + metrics::kSidePadding, rect.bottom() - 7, rect.width() - 2 * metrics::kSidePadding, 3);
        m_painter.fillRect(bar, blend(ground, color, 0.2F));
        bar.setWidth(std::max(1.0, bar.width() * share));
        m_painter.fillRect(bar, m_scene.blocks->isHeaviest(m_scene.blockOf(index)) ? heatColor(1) : m_theme.accent);
    }
    return ground;
}

void ScenePainter::paintOutline(const SceneBox& box, const QRectF& rect)
{
    const double radius = cornerRadiusOf(box);
    const bool isDashed = box.style == Style::Captured;
    m_painter.setPen(QPen(isDashed ? m_theme.edge : fillOf(box), 1, isDashed ? Qt::DashLine : Qt::SolidLine));
    m_painter.setBrush(box.style == Style::Input                         ? m_theme.inputFill
                       : box.style == Style::Output                      ? m_theme.outputFill
                       : box.style == Style::Operator && !box.rows.count ? fillOf(box)
                                                                         : m_theme.box);
    if (m_scene.isCompared && box.style != Style::Operator)
        m_painter.setBrush(m_theme.box);
    if (box.style == Style::Folded) {
        // A stack of cards, within the box's own room.
        m_painter.setPen(QPen(m_theme.edge, 1));
        m_painter.drawRoundedRect(rect.adjusted(4.5, 4.5, -4.5, -0.5), radius, radius);
        m_painter.drawRoundedRect(rect.adjusted(0.5, 0.5, -0.5, -0.5 - metrics::kStackDepth), radius, radius);
        return;
    }
    m_painter.drawRoundedRect(rect.adjusted(0.5, 0.5, -0.5, -0.5), radius, radius);
    if (box.style != Style::Operator || !box.rows.count)
        return;
    const QRectF header(rect.topLeft(), QSizeF(rect.width(), metrics::kTitleHeight));
    m_painter.setPen(Qt::NoPen);
    m_painter.setBrush(fillOf(box));
    m_painter.drawRoundedRect(header, radius, radius);
    m_painter.drawRect(header.adjusted(0, metrics::kTitleHeight / 2, 0, 0));
}

void ScenePainter::paintDetails(Index index, const QRectF& rect)
{
    const SceneBox& box = m_scene.boxes[index];
    double middle = rect.top() + metrics::kTitleHeight + metrics::kRowsPadding + metrics::kRowHeight / 2;
    for (const SceneRow& row : box.rows.of(m_scene.rows)) {
        const QColor& nameColor = row.differs ? kDifferenceInk : row.weight == kNone ? m_theme.dimText : m_theme.text;
        if (row.differs) {
            m_painter.fillRect(
                QRectF(rect.left() + 1, middle - metrics::kRowHeight / 2, rect.width() - 2, metrics::kRowHeight),
                kDifferenceGround);
        }
        paintText(m_detailFont, rect.left() + metrics::kSidePadding, middle, row.name, nameColor);
        const double left = rect.right() - metrics::kSidePadding - m_detailFont.width(row.value);
        paintText(m_detailFont, left, middle, row.value, nameColor);
        middle += metrics::kRowHeight;
    }
    if (!box.caption.isEmpty()) {
        const QRectF caption = local(m_scene.layout.captions[index]);
        paintText(m_detailFont, caption.left(), caption.center().y() + 1, box.caption, m_theme.dimText);
    }
}

void ScenePainter::paintText(const SceneFont& font, double left, double middle, const QString& text,
                             const QColor& color)
{
    if (m_painter.font() != font.font())
        m_painter.setFont(font.font());
    m_painter.setPen(color);
    m_painter.drawText(QPointF(left, middle + font.baselineOffset()), text);
}

/// A wide, smooth line takes far longer than a thin one, and hundreds of them stand out anyway.
double ScenePainter::accentWidth(const std::vector<EdgePiece>& pieces, double usual) const
{
    return pieces.size() > kMostWidePieces ? 0 : std::max(usual, 1 / m_scale);
}

void ScenePainter::paintSelection(Index box)
{
    std::vector<EdgePiece> pieces;
    const auto add = [&](std::span<const EdgePiece> some) {
        std::ranges::copy_if(some, std::back_inserter(pieces),
                             [&](const EdgePiece& piece) { return isInReach(piece); });
    };
    add(m_scene.piecesFrom(box));
    for (const Index edge : m_scene.edgesInto[box])
        add(m_scene.piecesOf(edge));
    paintPieces(pieces, m_theme.accent, accentWidth(pieces, 1.8));
    paintRing(box, m_theme.accent, 2.5);
}

void ScenePainter::paintValue(Index edge)
{
    const LayoutEdge& hovered = m_scene.edges[edge];
    std::vector<EdgePiece> pieces;
    std::ranges::copy_if(m_scene.piecesFrom(hovered.from), std::back_inserter(pieces), [&](const EdgePiece& piece) {
        return m_scene.edges[piece.edge].port == hovered.port && isInReach(piece);
    });
    paintPieces(pieces, m_theme.accent, accentWidth(pieces, 1.4));
}

void ScenePainter::paintRingAround(const QRectF& bounds, double radius, const QColor& color, double width)
{
    if (!bounds.intersects(m_reach))
        return;
    const double stroke = std::max(width, std::min(width, 3.0) * 0.8 / m_scale);
    const double gap = stroke / 2 + 1;
    m_painter.setPen(QPen(color, stroke));
    m_painter.setBrush(Qt::NoBrush);
    m_painter.drawRoundedRect(clipped(bounds).adjusted(-gap, -gap, gap, gap), radius + gap, radius + gap);
}

void ScenePainter::paintRing(Index box, const QColor& color, double width)
{
    paintRingAround(m_scene.layout.boxes[box], radiusOf(box), color, width);
}

void ScenePainter::paintFrameRing(Index frame, const QColor& color, double width)
{
    paintRingAround(m_scene.layout.frames[frame], metrics::kCornerRadius, color, width);
}

bool ScenePainter::claim(Cells& cells, QPointF point, double pixels) const
{
    const QPoint cell = (point * m_scale / pixels).toPoint();
    if (std::exchange(cells.latest, cell) == cell)
        return false;
    const qsizetype before = cells.taken.size();
    cells.taken.insert(cell);
    return cells.taken.size() > before;
}

/// Far out, thousands of marks fall on the same few pixels.
void ScenePainter::paintSpot(const QRectF& rect, const QColor& color)
{
    QRectF spot({}, rect.size().expandedTo(QSizeF(kSpotPixels, kSpotPixels) / m_scale));
    spot.moveCenter(rect.center());
    if (claim(m_spotCells, spot.center(), kSpeckPixels))
        m_painter.fillRect(spot, color);
}

void ScenePainter::paintGlow(const QRectF& bounds, Index box, const QColor& color)
{
    if (!bounds.intersects(m_reach))
        return;
    if (m_scale >= kLeastScaleForTitles || std::min(bounds.width(), bounds.height()) * m_scale > metrics::kMargin)
        paintRingAround(bounds.adjusted(1, 1, -1, -1), (box == kNone ? metrics::kCornerRadius : radiusOf(box)) - 1,
                        color, 4);
    else
        paintSpot(clipped(bounds), color);
}

void ScenePainter::paintRowMark(Index box, Index weight)
{
    const QRectF rect = local(m_scene.layout.boxes[box]);
    QRectF line(rect.left() + 1, rect.top() + metrics::kTitleHeight + metrics::kRowsPadding, rect.width() - 2,
                metrics::kRowHeight);
    QColor wash = m_theme.accent;
    wash.setAlpha(60);
    for (const SceneRow& row : m_scene.boxes[box].rows.of(m_scene.rows)) {
        if (row.weight == weight)
            m_painter.fillRect(line, wash);
        line.translate(0, metrics::kRowHeight);
    }
}

void ScenePainter::paintMark(Index box, const QColor& color)
{
    if (!m_scene.layout.boxes[box].intersects(m_reach))
        return;
    if (m_scale < kLeastScaleForTitles)
        paintSpot(local(m_scene.layout.boxes[box]), color);
    else
        paintRing(box, color, 2);
}

void ScenePainter::paintSign(Index box, const QColor& color, QChar sign)
{
    if (sign.isNull() || !m_scene.layout.boxes[box].intersects(m_reach))
        return;
    const QRectF rect = local(m_scene.layout.boxes[box]);
    if (!claim(m_signCells, rect.topLeft(), 2 * kSignRadius))
        return;
    m_painter.save();
    m_painter.setRenderHint(QPainter::Antialiasing);
    m_painter.translate(rect.topLeft() - QPointF(2, 2));
    const double growth = std::max(1.0, 0.8 / m_scale);
    m_painter.scale(growth, growth);
    m_painter.setPen(QPen(m_theme.canvas, 1.5));
    m_painter.setBrush(color);
    m_painter.drawEllipse(QPointF(), kSignRadius, kSignRadius);
    QFont font = m_titleFont.font();
    font.setBold(true);
    m_painter.setFont(font);
    m_painter.setPen(textColorOn(color));
    m_painter.drawText(QPointF() - QFontMetricsF(font).tightBoundingRect(sign).center(), sign);
    m_painter.restore();
}

void ScenePainter::paintBadge(Index box, const QColor& color, int place)
{
    const double radius = std::max(6.0, 2.5 / m_scale);
    m_painter.setPen(QPen(m_theme.canvas, radius / 3));
    m_painter.setBrush(color);
    m_painter.drawEllipse(local(m_scene.layout.boxes[box].topRight()) - QPointF(2 * radius * place, 0), radius, radius);
}

} // namespace irscope
