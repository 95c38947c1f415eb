#pragma once

#include "views/canvas/rect_index.h"
#include "views/canvas/scene.h"

#include <QImage>
#include <QTransform>

namespace irscope {

/// A stretch of an edge between two of its points. Edges of one value share their common pieces.
struct EdgePiece {
    enum class End : std::uint8_t {
        None,
        Arrow,
        LeavingCut,  ///< the edge is cut at `to`
        EnteringCut, ///< the edge resumes at `from`
    };

    QPointF from;
    QPointF to;
    Index edge = kNone;
    End end = End::None;

    QRectF bounds() const { return QRectF(from, to).normalized(); }
};

/// A scene with what painting, picking and stepping through it need.
struct IndexedScene : Scene {
    explicit IndexedScene(Scene scene);

    std::vector<EdgePiece> pieces; ///< in the order of the boxes that they leave
    RectIndex boxIndex;            ///< each box with its caption
    RectIndex pieceIndex;
    RectIndex frameIndex;
    IndexLists edgesInto; ///< by box
    IndexLists edgesFrom;
    Index cutEdges = 0;
    QRect legend; ///< above the graph; null without a heat
    /// For the minimap. A long, thin scene is stretched across.
    QImage overview;

    /// With its margin.
    QRectF bounds() const;
    QTransform toOverview() const;
    std::vector<EdgePiece> piecesOf(Index edge) const;
    std::span<const EdgePiece> piecesFrom(Index box) const;
    /// kNone if there is none.
    Index boxAt(QPointF point) const;
    /// The frame whose title is there, or kNone.
    Index frameAt(QPointF point) const;
    /// The node's first frame, else its box; null if it has neither.
    QRectF rectOfNode(Index node) const;
    /// The folded weight whose row is there, else the box's node.
    Index nodeAt(QPointF point) const;
    const EdgePiece* pieceAt(QPointF point, double tolerance) const;
};

using ScenePtr = std::shared_ptr<const IndexedScene>;

} // namespace irscope
