#pragma once

#include "model/core/index.h"
#include "model/core/progress.h"

#include <QPointF>
#include <QRectF>
#include <QSizeF>

#include <vector>

namespace irscope {

struct LayoutEdge {
    Index from = 0;
    Index to = 0;
    /// Which of its producer's results the edge carries. Edges of one result leave at one port and share a trunk.
    Index port = 0;
};

/// A titled rectangle around boxes and other frames.
struct LayoutFrame {
    Index parent = kNone; ///< lower than its own index
    double titleWidth = 0;
};

/// Boxes and arrows, in any order and with cycles allowed. The edges into a box are in operand order.
struct LayoutInput {
    std::vector<QSizeF> boxes;
    /// Empty, or for each box the width of a caption that hangs below it, right of its first output port.
    std::vector<float> captionWidths;
    std::vector<LayoutEdge> edges;
    std::vector<LayoutFrame> frames;
    /// If there are frames, the innermost one around each box, or kNone.
    std::vector<Index> frameOfBox;
};

struct LayoutOptions {
    double boxGap = 28;
    double edgeGap = 14;
    double rankGap = 44;
    double captionHeight = 16;
    /// Lets the longest edges be cut where routing all of them would take too long.
    bool allowStubs = true;
    /// Captions then lie under their boxes, and should be no wider.
    bool isLeftToRight = false;
    double frameTitleHeight = 26;
};

struct EdgeRoute {
    /// A polyline in Layout::points from the producer's border to the user's. Empty for a cut edge.
    Range points;
    /// A cut edge has only two short polylines: one that leaves the producer and one that enters the user.
    Range leavingStub;
    Range enteringStub;

    bool isCut() const { return points.count == 0; }
};

/// Geometry with its origin at the top left. Boxes and edges are in the order of the input.
struct Layout {
    std::vector<QRectF> boxes;
    /// Where each box's caption goes; empty if the input had none.
    std::vector<QRectF> captions;
    std::vector<EdgeRoute> edges;
    std::vector<QPointF> points;
    QSizeF size;
    std::vector<QRectF> frames;
};

/// No box overlaps another, no edge crosses a box, and the same input always gives the same result.
Layout layOut(const LayoutInput& input, const LayoutOptions& options, Progress& progress);

} // namespace irscope
