#pragma once

#include "model/layout/layout.h"

#include <algorithm>
#include <array>
#include <cstdint>

/// The steps of layOut(). All but the first and the last work on one connected component.
namespace irscope::layered {

/// Steps of work. Counting them, where a clock would be simpler, keeps the picture the same on every machine.
using Work = std::int64_t;

/// What a component may spend.
struct Effort {
    Progress& progress;
    /// The component's part of the whole graph, so that many components cost no more than one of their joint size.
    double share = 1;
    /// A section's part of its component.
    double shareOfComponent = 1;

    Work partOf(Work whole) const { return static_cast<Work>(share * static_cast<double>(whole)); }

    /// Work for polishing. It fades as the size grows, where it would cost time that the user notices for a gain
    /// that nobody would.
    Work spare(Work whole, Work size) const
    {
        constexpr Work kSmallGraph = 12'000;
        const Work divisor = std::max(static_cast<Work>(static_cast<double>(size) / shareOfComponent), kSmallGraph);
        return partOf(whole) * kSmallGraph / divisor * kSmallGraph / divisor;
    }
};

/// The boxes and the edges of each part that is laid out alone, in the order of the input.
struct Parts {
    Index count = 0;
    IndexLists boxes;
    IndexLists edges;
};

struct Arc {
    Index from = 0;
    Index to = 0;
    Index weight = 1;
    std::int32_t leastLength = 1;
};

/// The edges that close no cycle, with parallel ones merged.
struct AcyclicGraph {
    std::vector<Arc> arcs;
    /// For each box, the arcs that leave it.
    std::vector<Range> outgoing;
    /// For each box, the weight of the arcs that pull it down, less that of those that pull it up.
    std::vector<std::int32_t> pulls;
    /// Every box, producers before their users.
    std::vector<Index> sorted;
};

using Ranks = std::vector<std::int32_t>;

/// What one box gives at one port.
struct Values {
    std::vector<Index> ofEdge;
    /// The values of a box are neighbours, sorted by port.
    std::vector<Range> ofBox;
    IndexLists edges;
    Index count = 0;
};

enum class Side { Above, Below };
inline constexpr std::array kSides{Side::Above, Side::Below};

constexpr Side opposite(Side side)
{
    return side == Side::Above ? Side::Below : Side::Above;
}

/// The part of a route between two neighbouring layers.
struct Segment {
    Index upper = 0;
    Index lower = 0;
    /// Which of the upper node's ports it hangs from, counted from the left.
    Index slot = 0;
    /// How many edges run along it.
    Index weight = 1;
    /// Whether the route climbs it, as an edge that closes a cycle does.
    bool climbs = false;

    Index end(Side side) const { return side == Side::Above ? upper : lower; }
};

/// A graph whose segments all join neighbouring layers. A node is a box, or a dummy that holds a place for a route.
struct LayeredGraph {
    /// The nodes of a layer have consecutive numbers.
    std::vector<Range> layers;
    std::vector<Index> layerOf;
    std::vector<Index> boxOf; ///< kNone for a dummy
    std::vector<Index> nodeOf;
    std::vector<Segment> segments;
    IndexLists above; ///< each node's segments, in operand order
    IndexLists below; ///< each node's segments, sorted by slot
    /// For a dummy, the segment by which its route reaches it, which precedes those by which it leaves.
    std::vector<Index> classified;
    /// For an edge, the segment by which it enters its user, or kNone if it is cut.
    std::vector<Index> lastSegment;

    Index nodeCount() const { return static_cast<Index>(boxOf.size()); }
    bool isBox(Index node) const { return boxOf[node] != kNone; }
    std::span<const Index> segmentsOf(Index node, Side side) const
    {
        return (side == Side::Above ? above : below)[node];
    }
    /// Those of all nodes in turn. A loop over these has no inner loop whose end the processor would mispredict.
    std::span<const Index> segmentsByNode(Side side) const { return (side == Side::Above ? above : below).all(); }
    Index layerFrom(Side side, Index step) const { return side == Side::Above ? step : layers.size() - 1 - step; }
};

/// The nodes from left to right: LayeredGraph::layers divides this array too.
using Order = std::vector<Index>;

/// Where things hang below a box, measured from its centre.
struct Outlets {
    std::vector<double> ofValue;
    std::vector<double> captionOfBox;
};

Parts findComponents(const LayoutInput& input);

AcyclicGraph breakCycles(const LayoutInput& input);

void startAtZero(Ranks& ranks);

/// Ranks from 0 such that every arc points down, by longest paths.
Ranks rankRoughly(const AcyclicGraph& graph);

/// Smaller sections would share the cores better, but each seam can move the rest of the picture sideways.
constexpr std::size_t kLeastBoxesInSection = 8'000;

/// Cuts a component, from the top, at waists: boxes that have a rank to themselves, which no edge passes. A waist
/// belongs to the sections on both sides.
Parts findSections(const LayoutInput& input, const Ranks& ranks);

/// Ranks from 0 such that every arc points down, and arcs are short.
Ranks rankBoxes(const AcyclicGraph& graph, const Effort& effort);

/// Brings valid ranks to the least weighted sum of arc lengths, or as near as that much work allows.
void shortenArcs(const std::vector<Arc>& arcs, Ranks& ranks, Work allowed, Progress& progress);

Values findValues(const LayoutInput& input);

/// For each edge, whether to cut it into stubs so that the dummies stay within their budget.
std::vector<bool> chooseCuts(const LayoutInput& input, const Values& values, const Ranks& ranks, bool allowStubs,
                             const Effort& effort);

LayeredGraph buildLayers(const LayoutInput& input, const Values& values, const Ranks& ranks,
                         const std::vector<bool>& isCut, const Effort& effort);

Order orderLayers(const LayeredGraph& graph, const Effort& effort);

/// Numbers the nodes from left to right, and makes one trunk of a value's lines wherever they run side by side.
LayeredGraph applyOrder(const LayeredGraph& graph, const Order& order);

Outlets placeOutlets(const LayoutInput& input, const Values& values);

/// The x of each node's centre, in whole pixels, so that a straight run is exactly straight.
std::vector<double> placeNodes(const LayoutInput& input, const LayoutOptions& options, const Outlets& outlets,
                               const LayeredGraph& graph, const Effort& effort);

/// Moves the only port of a box along its border, if all its edges lead to one side.
void slideOutlets(const LayoutInput& input, const LayoutOptions& options, const Values& values,
                  const LayeredGraph& graph, const std::vector<double>& centres, Outlets& outlets);

/// Stacks the layers and draws the edges. The result has its origin at its top left.
Layout routeEdges(const LayoutInput& input, const LayoutOptions& options, const Values& values, const Outlets& outlets,
                  const LayeredGraph& graph, const std::vector<double>& centres, const Effort& effort);

/// Moves all of a flat layout.
void translate(Layout& layout, QPointF offset);

/// A top left corner for each component, such that none overlaps another.
std::vector<QPointF> packComponents(const std::vector<QSizeF>& sizes, double gap);

/// All steps, top-down and blind to frames.
Layout layOutFlat(const LayoutInput& input, const LayoutOptions& options, const Effort& whole);

/// Top-down, with a flat layout inside each frame.
Layout layOutNested(const LayoutInput& input, const LayoutOptions& options, Progress& progress);

/// Straight pieces at the top of a gap, and at its bottom for the arrowhead.
constexpr double kLeadOut = 2;
constexpr double kLeadIn = 8;

/// How far right of its port a caption starts.
constexpr double kCaptionIndent = 6;

inline double captionWidth(const LayoutInput& input, Index box)
{
    return input.captionWidths.empty() ? 0 : input.captionWidths[box];
}

/// Lists the numbers below `itemCount` under the key that `keyOf` gives each.
template <typename KeyOf>
IndexLists groupBy(std::size_t keyCount, std::size_t itemCount, const KeyOf& keyOf)
{
    return IndexLists(keyCount, [&](const auto& add) {
        for (Index item = 0; item < itemCount; ++item)
            add(keyOf(item), item);
    });
}

} // namespace irscope::layered
