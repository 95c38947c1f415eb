#include "model/layout/phases.h"

#include <cmath>
#include <map>
#include <utility>

namespace irscope::layered {
namespace {

constexpr double kSidePadding = 20;
constexpr double kLeastNestedBendHeight = 12;
/// How much wider a frame may get so that its main line runs down its middle.
constexpr double kMostCentringRoom = 240;

/// The inside of one frame, or of the whole picture, laid out as a graph of its own.
struct Level {
    LayoutInput input;
    Layout layout;
    Index parent = kNone;
    Index depth = 0;
    Index boxInParent = kNone;
    /// Unseen boxes above and below all others. Edges that cross the border start or end at them.
    Index lid = kNone;
    Index floor = kNone;
    Index realEdges = 0;
    /// In the level's own coordinates, the band that its boxes and inner edges take.
    double top = 0;
    double bottom = 0;
    /// A cycle can put a box beyond the lid or the floor. Then no route is known to be free.
    bool isPassable = true;
    /// Where the level's origin lies: first in its frame, and at last in the picture.
    QPointF origin;

    Index addBox(QSizeF size, float captionWidth = 0)
    {
        input.boxes.push_back(size);
        input.captionWidths.push_back(captionWidth);
        return input.boxes.size() - 1;
    }
    Index unseenBox(Index& box) { return box == kNone ? box = addBox({2 * kSidePadding, 0}) : box; }
};

/// The part of an edge that lies in one level.
struct Leg {
    Index level = 0;
    Index edge = 0;
};

/// Lays out the innermost frames first. Each is then one box in the level around it.
class Nester {
public:
    Nester(const LayoutInput& input, const LayoutOptions& options, Progress& progress)
        : m_input(input)
        , m_options(options)
        , m_progress(progress)
        , m_levels(input.frames.size() + 1)
    {
    }

    Layout run()
    {
        for (Index box = 0; box < m_input.boxes.size(); ++box)
            m_places.push_back(m_levels[levelOfBox(box)].addBox(m_input.boxes[box], captionWidth(m_input, box)));
        for (Index id = 1; id < m_levels.size(); ++id) {
            Level& level = m_levels[id];
            level.parent = levelOf(m_input.frames[id - 1].parent);
            level.depth = m_levels[level.parent].depth + 1;
            level.boxInParent = m_levels[level.parent].addBox({});
        }
        for (const LayoutEdge& edge : m_input.edges) {
            m_progress.poll();
            split(edge);
        }
        for (Index id = m_levels.size(); id-- > 0;) {
            m_progress.report(m_levels.size() - id, m_levels.size());
            layOutLevel(id);
        }
        return assemble();
    }

private:
    static Index levelOf(Index frame) { return frame == kNone ? 0 : frame + 1; }
    Index levelOfBox(Index box) const { return levelOf(m_input.frameOfBox[box]); }

    /// Edges of one value share each leg that ends at a border.
    void addLeg(Index level, LayoutEdge edge, Index sharedValue)
    {
        std::vector<LayoutEdge>& edges = m_levels[level].input.edges;
        Index id = edges.size();
        if (sharedValue != kNone)
            id = m_sharedLegs.try_emplace({level, edge.to, sharedValue}, id).first->second;
        if (id == edges.size())
            edges.push_back(edge);
        m_legs.push_back({level, id});
    }

    void split(const LayoutEdge& edge)
    {
        const auto firstLeg = static_cast<Index>(m_legs.size());
        Index level = levelOfBox(edge.from);
        Index target = levelOfBox(edge.to);
        const Index value =
            level == target ? kNone : m_values.try_emplace({edge.from, edge.port}, m_values.size()).first->second;
        LayoutEdge leg{m_places[edge.from], kNone, edge.port};
        std::vector<Index> entered;
        while (level != target) {
            Level& left = m_levels[level];
            if (left.depth < m_levels[target].depth) {
                entered.push_back(std::exchange(target, m_levels[target].parent));
                continue;
            }
            addLeg(level, {leg.from, left.unseenBox(left.floor), leg.port}, value);
            leg = {left.boxInParent, kNone, value};
            level = left.parent;
        }
        for (auto inner = entered.rbegin(); inner != entered.rend(); ++inner) {
            Level& next = m_levels[*inner];
            addLeg(level, {leg.from, next.boxInParent, leg.port}, value);
            leg = {next.unseenBox(next.lid), kNone, value};
            level = *inner;
        }
        addLeg(level, {leg.from, m_places[edge.to], leg.port}, kNone);
        m_legsOfEdge.push_back({firstLeg, static_cast<Index>(m_legs.size()) - firstLeg});
    }

    /// Unseen edges keep the lid above every source, and the floor below every sink.
    static void tieToBorders(Level& level)
    {
        std::vector<LayoutEdge>& edges = level.input.edges;
        level.realEdges = edges.size();
        std::vector<bool> isFed(level.input.boxes.size());
        std::vector<bool> isUsed(isFed.size());
        for (const LayoutEdge& edge : edges)
            isFed[edge.to] = isUsed[edge.from] = true;
        for (Index box = 0; box < isFed.size(); ++box) {
            if (box == level.lid || box == level.floor)
                continue;
            if (!isFed[box] && level.lid != kNone)
                edges.push_back({level.lid, box});
            if (!isUsed[box] && level.floor != kNone)
                edges.push_back({box, level.floor});
        }
    }

    void layOutLevel(Index id)
    {
        Level& level = m_levels[id];
        tieToBorders(level);
        const double share = static_cast<double>(level.input.boxes.size())
                             / static_cast<double>(m_input.boxes.size() + 3 * m_levels.size());
        level.layout = layOutFlat(level.input, m_options, {m_progress, share});
        if (id > 0)
            m_levels[level.parent].input.boxes[level.boxInParent] = enclose(level, m_input.frames[id - 1].titleWidth);
    }

    /// Without what runs between the band and an unseen box.
    static std::span<const QPointF> routeInBand(const Level& level, Index edge)
    {
        std::span<const QPointF> points = level.layout.edges[edge].points.of(level.layout.points);
        while (level.input.edges[edge].from == level.lid && points.size() > 1 && points.front().y() < level.top)
            points = points.subspan(1);
        while (level.input.edges[edge].to == level.floor && points.size() > 1 && points.back().y() > level.bottom)
            points = points.first(points.size() - 1);
        return points;
    }

    static QRectF contentOf(Level& level)
    {
        QRectF content;
        const auto include = [&](QPointF point) { content |= QRectF(point - QPointF(1, 0), QSizeF(2, 0)); };
        for (Index box = 0; box < level.input.boxes.size(); ++box) {
            if (box == level.lid || box == level.floor)
                continue;
            content |= level.layout.boxes[box].adjusted(0, -kLeadIn, 0, kLeadOut);
            if (level.input.captionWidths[box] > 0)
                content |= level.layout.captions[box].adjusted(0, 0, 0, kLeadOut);
        }
        for (Index edge = 0; edge < level.realEdges; ++edge) {
            if (level.input.edges[edge].from != level.lid && level.input.edges[edge].to != level.floor)
                std::ranges::for_each(level.layout.edges[edge].points.of(level.layout.points), include);
        }
        level.top = content.top();
        level.bottom = content.bottom();
        level.isPassable = (level.lid == kNone || level.layout.boxes[level.lid].bottom() < level.top)
                           && (level.floor == kNone || level.layout.boxes[level.floor].top() > level.bottom);
        for (Index edge = 0; edge < level.realEdges; ++edge)
            std::ranges::for_each(routeInBand(level, edge), include);
        return content;
    }

    /// Where the first edge leaves the band, else where the first enters it.
    static double mainLineOf(const Level& level, double otherwise)
    {
        for (Index edge = 0; edge < level.realEdges; ++edge) {
            const std::span<const QPointF> points = routeInBand(level, edge);
            if (!points.empty() && level.input.edges[edge].to == level.floor)
                return points.back().x();
            if (!points.empty() && level.input.edges[edge].from == level.lid)
                otherwise = points.front().x();
        }
        return otherwise;
    }

    double titleAbove() const { return m_options.isLeftToRight ? 0 : m_options.frameTitleHeight; }

    QSizeF enclose(Level& level, double titleWidth) const
    {
        const QRectF content = contentOf(level);
        const double bend = std::ceil(std::max(kLeastNestedBendHeight, std::sqrt(content.width())));
        // Turned on its side, the picture has its titles at the left.
        const QRectF padded = content
                              + QMarginsF(kSidePadding + m_options.frameTitleHeight - titleAbove(), titleAbove() + bend,
                                          kSidePadding, bend);
        double middle = mainLineOf(level, padded.center().x());
        if (2 * std::abs(middle - padded.center().x()) > kMostCentringRoom)
            middle = padded.center().x();
        const QSizeF least = m_options.isLeftToRight ? QSizeF(0, titleWidth) : QSizeF(titleWidth, 0);
        const double half = std::ceil(std::max({middle - padded.left(), padded.right() - middle, least.width() / 2}));
        const double height = std::ceil(std::max(padded.height(), least.height()));
        level.origin = {half - std::round(middle), std::floor((height - padded.height()) / 2 - padded.top())};
        return {2 * half, height};
    }

    Layout assemble()
    {
        Layout whole{.size = m_levels.front().layout.size};
        for (Level& level : std::span(m_levels).subspan(1)) {
            const Level& parent = m_levels[level.parent];
            whole.frames.push_back(parent.layout.boxes[level.boxInParent].translated(parent.origin));
            level.origin += whole.frames.back().topLeft();
        }
        for (Index box = 0; box < m_input.boxes.size(); ++box) {
            const Level& level = m_levels[levelOfBox(box)];
            whole.boxes.push_back(level.layout.boxes[m_places[box]].translated(level.origin));
            if (!m_input.captionWidths.empty())
                whole.captions.push_back(level.layout.captions[m_places[box]].translated(level.origin));
        }
        for (const Range range : m_legsOfEdge) {
            m_progress.poll();
            const std::span<const Leg> legs = range.of(m_legs);
            const bool isCut = std::ranges::any_of(legs, [&](Leg leg) {
                const Level& level = m_levels[leg.level];
                return level.layout.edges[leg.edge].isCut() || (legs.size() > 1 && !level.isPassable);
            });
            whole.edges.push_back(isCut ? stubsOf(legs, whole.points) : join(legs, whole.points));
        }
        return whole;
    }

    EdgeRoute join(std::span<const Leg> legs, std::vector<QPointF>& points) const
    {
        const auto first = static_cast<Index>(points.size());
        const auto add = [&](QPointF point) {
            const bool goesOn = points.size() > first + 1 && points.back().x() == point.x()
                                && points[points.size() - 2].x() == point.x();
            if (goesOn)
                points.back() = point;
            else if (points.size() == first || points.back() != point)
                points.push_back(point);
        };
        for (const Leg leg : legs) {
            const Level& level = m_levels[leg.level];
            const std::span<const QPointF> route = routeInBand(level, leg.edge);
            if (level.input.edges[leg.edge].from == level.lid) {
                add(points.back() + QPointF(0, titleAbove()));
                add(QPointF(route.front().x(), level.top) + level.origin);
            }
            for (const QPointF point : route)
                add(point + level.origin);
            if (level.input.edges[leg.edge].to == level.floor)
                add(QPointF(route.back().x(), level.bottom) + level.origin);
        }
        return {.points = {first, static_cast<Index>(points.size()) - first}};
    }

    EdgeRoute stubsOf(std::span<const Leg> legs, std::vector<QPointF>& points) const
    {
        const auto lineOf = [&](Leg leg, Range EdgeRoute::*stub) {
            const Layout& layout = m_levels[leg.level].layout;
            const EdgeRoute& route = layout.edges[leg.edge];
            return (route.isCut() ? route.*stub : route.points).of(layout.points);
        };
        const QPointF start =
            lineOf(legs.front(), &EdgeRoute::leavingStub).front() + m_levels[legs.front().level].origin;
        const QPointF end = lineOf(legs.back(), &EdgeRoute::enteringStub).back() + m_levels[legs.back().level].origin;
        const QPointF length(0, kLeastNestedBendHeight + kLeadOut);
        const auto first = static_cast<Index>(points.size());
        points.insert(points.end(), {start, start + length, end - length, end});
        return {.leavingStub = {first, 2}, .enteringStub = {first + 2, 2}};
    }

    const LayoutInput& m_input;
    const LayoutOptions& m_options;
    Progress& m_progress;
    std::vector<Level> m_levels;
    std::vector<Index> m_places; ///< each box's number in its level
    std::vector<Leg> m_legs;
    std::vector<Range> m_legsOfEdge;
    std::map<std::pair<Index, Index>, Index> m_values; ///< those that cross a border, by box and port
    std::map<std::array<Index, 3>, Index> m_sharedLegs;
};

} // namespace

Layout layOutNested(const LayoutInput& input, const LayoutOptions& options, Progress& progress)
{
    return Nester(input, options, progress).run();
}

} // namespace irscope::layered
