#include "model/layout/phases.h"

#include <algorithm>
#include <cmath>
#include <iterator>

namespace irscope::layered {
namespace {

constexpr double kPortMargin = 10;
constexpr double kPortGap = 14;
constexpr double kLeastBendHeight = 8;
constexpr double kLaneGap = 7;
constexpr double kMostLanesHeight = 140;
/// Each edge repeats the corners of its trunk, so a winding trunk with many users could fill the memory.
constexpr Work kPointsPerEdge = 32;
constexpr Work kSparePoints = 4'000'000;

/// Enough height for the curves of a fan to stay apart.
double bendHeightFor(double sidewaysRun)
{
    return std::min(1600.0, std::max(2.2 * std::sqrt(sidewaysRun), sidewaysRun / 16));
}

/// Drops the last bits, so that sums are exact and two ports at the same x compare equal.
double snapped(double x)
{
    constexpr double kStepsPerPixel = 1 << 20;
    return std::round(x * kStepsPerPixel) / kStepsPerPixel;
}

double portReach(QSizeF box)
{
    return std::max(box.width() / 2 - kPortMargin, box.width() / 4);
}

class Router {
public:
    Router(const LayoutInput& input, const LayoutOptions& options, const Values& values, const Outlets& outlets,
           const LayeredGraph& graph, const std::vector<double>& centres)
        : m_input(input)
        , m_options(options)
        , m_values(values)
        , m_outlets(outlets)
        , m_graph(graph)
        , m_centres(centres)
        , m_hasCycles(std::ranges::any_of(graph.segments, &Segment::climbs))
        , m_lowerX(graph.segments.size())
        , m_inletX(input.edges.size())
        , m_turnY(m_hasCycles ? graph.nodeCount() : 0)
    {
    }

    Layout run(const Effort& effort)
    {
        for (Index id = 0; id < m_graph.segments.size(); ++id) {
            const Index lower = m_graph.segments[id].lower;
            m_lowerX[id] = isTurn(lower) ? upperX(id) : m_centres[lower];
        }
        placeInlets();
        effort.progress.poll();
        stackLayers();
        traceSegments();
        effort.progress.poll();
        writeRoutes(mostCornersPerEdge(effort));
        moveToOrigin();
        return std::move(m_layout);
    }

private:
    /// Where routes may bend below a layer.
    struct Gap {
        double top = 0;
        double bottom = 0;
    };
    /// The routes that share a trunk share its corners, as paths in a tree.
    struct Corner {
        QPointF point;
        Index previous = kNone;
        Index count = 1; ///< on the path that ends here
    };

    double outletX(Index box, Index value) const { return m_centres[m_graph.nodeOf[box]] + m_outlets.ofValue[value]; }

    /// An edge that closes a cycle has a dummy below its producer and one above its user, which keep its climb near
    /// them. The route stops short of these two, and runs across in the gap.
    bool isTurn(Index node) const
    {
        return m_hasCycles && !m_graph.isBox(node) && (m_graph.above[node].empty() || m_graph.below[node].empty());
    }

    double upperX(Index id) const
    {
        const Segment& segment = m_graph.segments[id];
        if (const Index box = m_graph.boxOf[segment.upper]; box != kNone)
            return outletX(box, m_values.ofBox[box].first + segment.slot);
        return isTurn(segment.upper) ? m_lowerX[id] : m_centres[segment.upper];
    }

    double comesFromX(Index edge) const
    {
        const Index last = m_graph.lastSegment[edge];
        if (last == kNone)
            return outletX(m_input.edges[edge].from, m_values.ofEdge[edge]);
        const Index upper = m_graph.segments[last].upper;
        return isTurn(upper) ? m_lowerX[m_graph.classified[upper]] : upperX(last);
    }

    /// Gives the turns of one kind in a layer a lane each, the narrowest nearest to its box, from `y` in `direction`.
    /// Returns the height that they take.
    double placeTurns(Index layer, double y, int direction)
    {
        if (!m_hasCycles)
            return 0;
        const IndexLists& legs = direction > 0 ? m_graph.above : m_graph.below;
        std::vector<std::pair<double, Index>> turns;
        const Range nodes = m_graph.layers[layer];
        for (Index node = nodes.first; node < nodes.first + nodes.count; ++node) {
            if (isTurn(node) && !legs[node].empty())
                turns.emplace_back(std::abs(m_lowerX[legs[node][0]] - m_lowerX[legs[node][1]]), node);
        }
        std::ranges::sort(turns);
        double height = 0;
        for (const auto& [width, node] : turns) {
            height += std::min(kLaneGap, kMostLanesHeight / static_cast<double>(turns.size()));
            m_turnY[node] = y + direction * height;
        }
        return turns.empty() ? 0 : height + kLaneGap / 2;
    }

    void placeInlets()
    {
        const auto& edges = m_input.edges;
        const IndexLists incoming =
            groupBy(m_input.boxes.size(), edges.size(), [&](Index edge) { return edges[edge].to; });
        std::vector<std::pair<double, Index>> arrivals;
        for (Index box = 0; box < m_input.boxes.size(); ++box) {
            arrivals.clear();
            for (const Index edge : incoming[box])
                arrivals.emplace_back(comesFromX(edge), edge);
            std::ranges::sort(arrivals);
            spreadInlets(box, arrivals);
        }
        for (Index edge = 0; edge < edges.size(); ++edge) {
            if (m_graph.lastSegment[edge] != kNone)
                m_lowerX[m_graph.lastSegment[edge]] = m_inletX[edge];
        }
    }

    /// An edge that comes from straight above enters there, and the others as near as they can to where they come from.
    void spreadInlets(Index box, const std::vector<std::pair<double, Index>>& arrivals)
    {
        const double centre = m_centres[m_graph.nodeOf[box]];
        const double reach = portReach(m_input.boxes[box]);
        const auto count = static_cast<double>(arrivals.size());
        const double gap = std::min(kPortGap, 2 * reach / count);
        double beforeStraight = HUGE_VAL;
        for (std::size_t place = arrivals.size(); place-- > 0;) {
            const auto [farX, edge] = arrivals[place];
            // Edges from one place fan out around it.
            const auto here = arrivals.begin() + static_cast<std::ptrdiff_t>(place);
            const auto twinsBefore = here - std::lower_bound(arrivals.begin(), here, std::pair(farX, Index{0}));
            const auto twinsAfter = std::upper_bound(here, arrivals.end(), std::pair(farX, kNone)) - here - 1;
            const double fanned = farX + std::round(static_cast<double>(twinsBefore - twinsAfter) * gap / 2);
            const bool comesStraight = std::abs(farX - centre) <= reach && twinsBefore + twinsAfter == 0;
            // A box without height stands for a frame's border, and the edge may cross that anywhere.
            const bool comesFromBorder = m_input.boxes[m_input.edges[edge].from].height() == 0;
            const double central = centre + std::round((static_cast<double>(place) - (count - 1) / 2) * gap);
            m_inletX[edge] = comesStraight ? farX : std::min(comesFromBorder ? central : fanned, beforeStraight);
            beforeStraight = (comesStraight ? farX : beforeStraight) - gap;
        }
        double least = centre - reach;
        double most = centre + reach - (count - 1) * gap;
        for (const auto& [farX, edge] : arrivals) {
            m_inletX[edge] = snapped(std::max(least, std::min(m_inletX[edge], most)));
            least = m_inletX[edge] + gap;
            most += gap;
        }
    }

    void stackLayers()
    {
        std::vector<double> sidewaysRuns(m_graph.layers.size());
        for (Index id = 0; id < m_graph.segments.size(); ++id) {
            double& run = sidewaysRuns[m_graph.layerOf[m_graph.segments[id].upper]];
            run = std::max(run, std::abs(upperX(id) - m_lowerX[id]));
        }
        m_layout.boxes.resize(m_input.boxes.size());
        m_layout.captions.resize(m_input.captionWidths.size());
        double top = 0;
        for (Index layer = 0; layer + 1 < m_graph.layers.size(); ++layer) {
            const auto boxes = m_graph.layers[layer].of(m_graph.boxOf);
            double height = 0;
            for (const Index box : boxes)
                height = box == kNone ? height : std::max(height, m_input.boxes[box].height());
            double bottom = top + height;
            for (const Index box : boxes)
                bottom = box == kNone ? bottom : std::max(bottom, placeBox(box, top, height));
            const double bendsTop = bottom + kLeadOut + placeTurns(layer + 1, bottom + kLeadOut, 1);
            const double belowBends = kLeadIn + placeTurns(layer, 0, -1);
            const double bendHeight = std::max(kLeastBendHeight, bendHeightFor(sidewaysRuns[layer]));
            top = std::ceil(std::max(top + height + m_options.rankGap, bendsTop + bendHeight + belowBends));
            placeTurns(layer, top - kLeadIn, -1);
            m_gaps.push_back({bendsTop, top - belowBends});
        }
    }

    /// Centres the box in its band, and returns where it ends with its caption.
    double placeBox(Index box, double bandTop, double bandHeight)
    {
        const QSizeF size = m_input.boxes[box];
        const double centre = m_centres[m_graph.nodeOf[box]];
        const QPointF corner(centre - size.width() / 2, bandTop + std::floor((bandHeight - size.height()) / 2));
        m_layout.boxes[box] = {corner, size};
        if (m_layout.captions.empty())
            return m_layout.boxes[box].bottom();
        const double width = captionWidth(m_input, box);
        m_layout.captions[box] = {centre + m_outlets.captionOfBox[box], m_layout.boxes[box].bottom(), width,
                                  width > 0 ? m_options.captionHeight : 0};
        return m_layout.captions[box].bottom();
    }

    Index addCorner(Index previous, QPointF point)
    {
        m_corners.push_back({point, previous, previous == kNone ? 1 : m_corners[previous].count + 1});
        return m_corners.size() - 1;
    }

    void traceSegments()
    {
        m_lastCorner.resize(m_graph.segments.size());
        m_corners.reserve(3 * m_input.edges.size() + 2 * m_input.boxes.size());
        for (Index id = 0; id < m_graph.segments.size(); ++id) {
            const Segment& segment = m_graph.segments[id];
            const Gap gap = m_gaps[m_graph.layerOf[segment.upper]];
            QPointF start(upperX(id), gap.top);
            QPointF end(m_lowerX[id], gap.bottom);
            if (segment.climbs)
                std::swap(start, end);

            Index corner = kNone;
            const Index node = segment.climbs ? segment.lower : segment.upper;
            if (m_graph.isBox(node)) {
                corner = addCorner(kNone, {start.x(), m_layout.boxes[m_graph.boxOf[node]].bottom()});
            } else {
                const Index classified = m_graph.classified[node];
                corner = m_lastCorner[classified];
                if (isTurn(node))
                    corner =
                        addCorner(addCorner(corner, {m_lowerX[classified], m_turnY[node]}), {start.x(), m_turnY[node]});
            }
            m_lastCorner[id] = start.x() == end.x() ? corner : addCorner(addCorner(corner, start), end);
        }
    }

    Index mostCornersPerEdge(const Effort& effort) const
    {
        const Work allowed = kPointsPerEdge * std::ssize(m_input.edges) + effort.partOf(kSparePoints);
        const auto pointsUpTo = [&](Index limit) {
            Work points = 0;
            for (const Index last : m_graph.lastSegment) {
                if (last != kNone && m_corners[m_lastCorner[last]].count <= limit)
                    points += m_corners[m_lastCorner[last]].count;
            }
            return points;
        };
        Index limit = kNone;
        while (m_options.allowStubs && pointsUpTo(limit) > allowed)
            limit /= 2;
        return limit;
    }

    void writeRoutes(Index mostCorners)
    {
        std::vector<QPointF>& points = m_layout.points;
        const auto addStub = [&](double x, double top, double bottom) {
            points.insert(points.end(), {{x, top}, {x, bottom}});
            return Range{static_cast<Index>(points.size() - 2), 2};
        };
        m_layout.edges.resize(m_input.edges.size());
        points.reserve(2 * m_corners.size());
        for (Index edge = 0; edge < m_input.edges.size(); ++edge) {
            const Index producer = m_input.edges[edge].from;
            const QPointF inlet(m_inletX[edge], m_layout.boxes[m_input.edges[edge].to].top());
            const Index last = m_graph.lastSegment[edge];
            EdgeRoute& route = m_layout.edges[edge];
            if (last == kNone || m_corners[m_lastCorner[last]].count > mostCorners) {
                const double length = std::max(0.4 * m_options.rankGap, kLeadIn);
                const double bottom = m_layout.boxes[producer].bottom();
                route.leavingStub = addStub(outletX(producer, m_values.ofEdge[edge]), bottom, bottom + length);
                route.enteringStub = addStub(inlet.x(), inlet.y() - length, inlet.y());
                continue;
            }
            route.points = {static_cast<Index>(points.size()), m_corners[m_lastCorner[last]].count + 1};
            std::fill_n(std::back_inserter(points), route.points.count, inlet);
            for (Index corner = m_lastCorner[last]; corner != kNone; corner = m_corners[corner].previous)
                points[route.points.first + m_corners[corner].count - 1] = m_corners[corner].point;
        }
    }

    void moveToOrigin()
    {
        QPointF least(HUGE_VAL, HUGE_VAL);
        QPointF most = -least;
        const auto include = [&](QPointF point) {
            least = {std::min(least.x(), point.x()), std::min(least.y(), point.y())};
            most = {std::max(most.x(), point.x()), std::max(most.y(), point.y())};
        };
        std::ranges::for_each(m_layout.points, include);
        for (const auto* rectangles : {&m_layout.boxes, &m_layout.captions}) {
            for (const QRectF& rectangle : *rectangles) {
                include(rectangle.topLeft());
                include(rectangle.bottomRight());
            }
        }
        least = {std::floor(least.x()), std::floor(least.y())};
        translate(m_layout, -least);
        m_layout.size = {std::ceil(most.x() - least.x()), std::ceil(most.y() - least.y())};
    }

    const LayoutInput& m_input;
    const LayoutOptions& m_options;
    const Values& m_values;
    const Outlets& m_outlets;
    const LayeredGraph& m_graph;
    const std::vector<double>& m_centres;
    const bool m_hasCycles;
    std::vector<double> m_lowerX; ///< of each segment
    std::vector<double> m_inletX; ///< of each edge
    std::vector<double> m_turnY;
    std::vector<Gap> m_gaps;
    std::vector<Corner> m_corners;
    std::vector<Index> m_lastCorner; ///< of each segment
    Layout m_layout;
};

} // namespace

Outlets placeOutlets(const LayoutInput& input, const Values& values)
{
    Outlets outlets{std::vector<double>(values.count), std::vector<double>(input.boxes.size(), kCaptionIndent)};
    for (Index box = 0; box < input.boxes.size(); ++box) {
        const Range own = values.ofBox[box];
        if (own.count < 2)
            continue;
        // The caption lies between the first two ports. Where it does not fit there, it follows the last one.
        const double reach = portReach(input.boxes[box]);
        const double captionRoom = captionWidth(input, box) + 2 * kCaptionIndent;
        const double roomLeft = 2 * reach - captionRoom;
        const bool fits = roomLeft >= (own.count - 2) * kPortGap;
        const double step = 2 * reach / own.count;
        const bool needsRoom = fits && captionWidth(input, box) > 0 && step < captionRoom;
        const auto ports = std::span(outlets.ofValue).subspan(own.first, own.count);
        for (Index slot = 0; slot < own.count; ++slot) {
            const double besideCaption =
                slot == 0 ? 0 : captionRoom + (slot - 1) * roomLeft / std::max(own.count - 2, 1U);
            ports[slot] = snapped((needsRoom ? besideCaption : (slot + 0.5) * step) - reach);
        }
        outlets.captionOfBox[box] += fits || step >= captionRoom ? ports.front() : ports.back();
    }
    return outlets;
}

void slideOutlets(const LayoutInput& input, const LayoutOptions& options, const Values& values,
                  const LayeredGraph& graph, const std::vector<double>& centres, Outlets& outlets)
{
    for (Index box = 0; box < input.boxes.size(); ++box) {
        const Index node = graph.nodeOf[box];
        if (values.ofBox[box].count != 1 || graph.below[node].empty())
            continue;
        double leftmost = HUGE_VAL;
        double rightmost = -HUGE_VAL;
        for (const Index id : graph.below[node]) {
            leftmost = std::min(leftmost, centres[graph.segments[id].lower] - centres[node]);
            rightmost = std::max(rightmost, centres[graph.segments[id].lower] - centres[node]);
        }
        const double reach = std::floor(portReach(input.boxes[box]));
        double shift = std::clamp(std::clamp(0.0, leftmost, rightmost), -reach, reach);
        // The caption moves with the port, as far as the next node lets it.
        const Index next = node + 1;
        if (shift > 0 && captionWidth(input, box) > 0 && next < graph.nodeCount()
            && graph.layerOf[next] == graph.layerOf[node]) {
            const double limit = centres[next] - (graph.isBox(next) ? input.boxes[graph.boxOf[next]].width() / 2 : 0);
            const double captionEnd = centres[node] + outlets.captionOfBox[box] + captionWidth(input, box);
            shift = std::clamp(std::floor(limit - options.edgeGap - captionEnd), 0.0, shift);
        }
        outlets.ofValue[values.ofBox[box].first] += shift;
        outlets.captionOfBox[box] += shift;
    }
}

Layout routeEdges(const LayoutInput& input, const LayoutOptions& options, const Values& values, const Outlets& outlets,
                  const LayeredGraph& graph, const std::vector<double>& centres, const Effort& effort)
{
    return Router(input, options, values, outlets, graph, centres).run(effort);
}

} // namespace irscope::layered
