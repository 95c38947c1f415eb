#include "views/canvas/scene_index.h"

#include "views/canvas/box_metrics.h"
#include "views/canvas/legend_painter.h"

#include <QLineF>
#include <QPainter>

#include <algorithm>
#include <cmath>
#include <tuple>

namespace irscope {
namespace {

using End = EdgePiece::End;

constexpr int kLegendGap = 20;

void appendPieces(const Layout& layout, Index edge, std::vector<EdgePiece>& pieces)
{
    const auto appendLine = [&](Range line, End lastEnd) {
        const std::span<const QPointF> points = line.of(layout.points);
        for (std::size_t next = 1; next < points.size(); ++next)
            pieces.push_back({points[next - 1], points[next], edge, next + 1 == points.size() ? lastEnd : End::None});
    };
    const EdgeRoute& route = layout.edges[edge];
    if (!route.isCut())
        return appendLine(route.points, End::Arrow);
    appendLine(route.leavingStub, End::LeavingCut);
    appendLine(route.enteringStub, End::Arrow);
    if (route.enteringStub.count) {
        const QPointF start = layout.points[route.enteringStub.first];
        pieces.push_back({start, start, edge, End::EnteringCut});
    }
}

/// A value with 10,000 users has 10,000 routes down one trunk. Painting it once keeps frames quick.
void appendMerged(std::vector<EdgePiece>& ofOneBox, const Scene& scene, std::vector<EdgePiece>& all)
{
    const auto turn = [&](EdgePiece& piece) {
        piece.from = scene.upright(piece.from);
        piece.to = scene.upright(piece.to);
    };
    std::ranges::for_each(ofOneBox, turn);
    const auto line = [&](const EdgePiece& piece) {
        return std::tuple(scene.edges[piece.edge].port, piece.end, piece.from.x(), piece.to.x());
    };
    std::ranges::sort(ofOneBox, {}, [&](const EdgePiece& piece) {
        return std::tuple(line(piece), piece.from.y(), piece.to.y(), piece.edge);
    });
    const std::size_t first = all.size();
    for (const EdgePiece& piece : ofOneBox) {
        EdgePiece* last = all.size() > first && line(all.back()) == line(piece) ? &all.back() : nullptr;
        const bool runsDown = piece.end == End::None && piece.from.x() == piece.to.x() && piece.from.y() < piece.to.y();
        if (last && runsDown && piece.from.y() <= last->to.y())
            last->to.ry() = std::max(last->to.y(), piece.to.y());
        else if (!last || last->from != piece.from || last->to != piece.to)
            all.push_back(piece);
    }
    std::ranges::for_each(std::span(all).subspan(first), turn);
}

/// Follows the curve that the painter draws, closely enough for a cursor.
double distanceTo(const EdgePiece& piece, QPointF point)
{
    static constexpr int kSteps = 12;
    const QPointF span = piece.to - piece.from;
    double nearest = QLineF(piece.from, point).length();
    QPointF start = piece.from;
    for (int step = 1; step <= kSteps; ++step) {
        const double t = static_cast<double>(step) / kSteps;
        const QPointF end =
            piece.from + QPointF(span.x() * t * t * (3 - 2 * t), span.y() * t * (1.5 - 1.5 * t + t * t));
        const QPointF chord = end - start;
        const double length = std::max(QPointF::dotProduct(chord, chord), 1e-9);
        const double along = std::clamp(QPointF::dotProduct(point - start, chord) / length, 0.0, 1.0);
        nearest = std::min(nearest, QLineF(start + along * chord, point).length());
        start = end;
    }
    return nearest;
}

QImage blankOverview(QSizeF scene)
{
    static constexpr double kLongestSide = 200;
    static constexpr double kShortestSide = 56;
    static constexpr double kMostPixels = 130 * 130;
    static constexpr double kSharpness = 2;
    QSizeF size =
        scene.scaled(kLongestSide, kLongestSide, Qt::KeepAspectRatio).expandedTo({kShortestSide, kShortestSide});
    size *= std::min(1.0, std::sqrt(kMostPixels / (size.width() * size.height())));
    QImage image(size.toSize() * kSharpness, QImage::Format_ARGB32_Premultiplied);
    image.setDevicePixelRatio(kSharpness);
    image.fill(Qt::transparent);
    return image;
}

/// In greys that suit both themes.
void paintOverview(IndexedScene& scene)
{
    static constexpr QRgb kGrey = 0x8b93a1;
    const QTransform toOverview = scene.toOverview();
    QPainter painter(&scene.overview);
    const QSizeF pixel = QSizeF(1, 1) / scene.overview.devicePixelRatio();
    QColor faint(kGrey);
    faint.setAlpha(130);
    painter.setCompositionMode(QPainter::CompositionMode_Source);
    painter.setPen(QPen(faint, 0));
    QList<QLineF> lines;
    for (const EdgePiece& piece : scene.pieces) {
        const QLineF line = toOverview.map(QLineF(piece.from, piece.to));
        if (std::abs(line.dx()) + std::abs(line.dy()) >= pixel.width())
            lines << line;
    }
    painter.drawLines(lines);
    for (Index box = 0; box < scene.boxes.size(); ++box) {
        const QRectF rect = toOverview.mapRect(scene.layout.boxes[box]);
        painter.fillRect(QRectF(rect.topLeft(), rect.size().expandedTo(pixel)),
                         QColor(scene.boxes[box].style == SceneBox::Style::Operator ? scene.boxes[box].color : kGrey));
    }
}

} // namespace

IndexedScene::IndexedScene(Scene scene)
    : Scene(std::move(scene))
    , cutEdges(cutEdgeCount())
{
    if (heat) {
        const QSize size = legendSize(*heat, SceneFont::detail().font());
        legend = {QPoint(0, -size.height() - kLegendGap), size};
    }
    const auto edgesBy = [&](Index LayoutEdge::*end) {
        return IndexLists(boxes.size(), [&](auto add) {
            for (Index edge = 0; edge < edges.size(); ++edge)
                add(edges[edge].*end, edge);
        });
    };
    edgesInto = edgesBy(&LayoutEdge::to);
    edgesFrom = edgesBy(&LayoutEdge::from);

    std::vector<QRectF> rects = layout.boxes;
    std::vector<EdgePiece> ofOneBox;
    for (Index box = 0; box < boxes.size(); ++box) {
        if (!boxes[box].caption.isEmpty())
            rects[box] |= layout.captions[box];
        ofOneBox.clear();
        for (const Index edge : edgesFrom[box])
            appendPieces(layout, edge, ofOneBox);
        appendMerged(ofOneBox, *this, pieces);
    }
    boxIndex = RectIndex(rects);
    rects.resize(pieces.size());
    std::ranges::transform(pieces, rects.begin(), &EdgePiece::bounds);
    pieceIndex = RectIndex(rects);
    frameIndex = RectIndex(layout.frames);
    overview = blankOverview(bounds().size());
    paintOverview(*this);
}

QTransform IndexedScene::toOverview() const
{
    const QRectF whole = bounds();
    const QSizeF size = overview.deviceIndependentSize();
    return QTransform::fromScale(size.width() / whole.width(), size.height() / whole.height())
        .translate(-whole.left(), -whole.top());
}

QRectF IndexedScene::bounds() const
{
    const QRectF graph({0, 0}, layout.size.expandedTo({0, 0}));
    return (heat ? graph | legend : graph) + metrics::kMargin * QMarginsF(1, 1, 1, 1);
}

std::vector<EdgePiece> IndexedScene::piecesOf(Index edge) const
{
    std::vector<EdgePiece> found;
    appendPieces(layout, edge, found);
    return found;
}

std::span<const EdgePiece> IndexedScene::piecesFrom(Index box) const
{
    const auto startOf = [&](Index first) {
        return std::ranges::partition_point(pieces,
                                            [&](const EdgePiece& piece) { return edges[piece.edge].from < first; });
    };
    return {startOf(box), startOf(box + 1)};
}

Index IndexedScene::boxAt(QPointF point) const
{
    Index found = kNone;
    boxIndex.visit({point, point}, [&](Index box) {
        if (layout.boxes[box].contains(point))
            found = box;
    });
    return found;
}

Index IndexedScene::frameAt(QPointF point) const
{
    Index found = kNone;
    frameIndex.visit({point, point}, [&](Index frame) {
        if (point.y() <= layout.frames[frame].top() + metrics::kTitleHeight)
            found = frame;
    });
    return found;
}

QRectF IndexedScene::rectOfNode(Index node) const
{
    if (const Index frame = frameOfNode.value(node, kNone); frame != kNone)
        return layout.frames[frame];
    return node < boxOfNode.size() && boxOfNode[node] != kNone ? layout.boxes[boxOfNode[node]] : QRectF();
}

Index IndexedScene::nodeAt(QPointF point) const
{
    const Index box = boxAt(point);
    if (box == kNone)
        return kNone;
    const double belowTitle = point.y() - layout.boxes[box].top() - metrics::kTitleHeight - metrics::kRowsPadding;
    const double row = std::floor(belowTitle / metrics::kRowHeight);
    const Range boxRows = boxes[box].rows;
    const Index weight = row >= 0 && row < boxRows.count ? rows[boxRows.first + static_cast<Index>(row)].weight : kNone;
    return weight == kNone ? boxes[box].node : weight;
}

const EdgePiece* IndexedScene::pieceAt(QPointF point, double tolerance) const
{
    const EdgePiece* found = nullptr;
    const QPointF reach(tolerance, tolerance);
    pieceIndex.visit({point - reach, point + reach}, [&](Index piece) {
        if (const double distance =
                distanceTo({upright(pieces[piece].from), upright(pieces[piece].to)}, upright(point));
            distance <= tolerance) {
            tolerance = distance;
            found = &pieces[piece];
        }
    });
    return found;
}

} // namespace irscope
