#include "model/layout/phases.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace irscope::layered {

Parts findComponents(const LayoutInput& input)
{
    std::vector<Index> leaders(input.boxes.size());
    std::iota(leaders.begin(), leaders.end(), 0);
    const auto leaderOf = [&](Index box) {
        while (leaders[box] != box)
            box = leaders[box] = leaders[leaders[box]];
        return box;
    };
    for (const LayoutEdge& edge : input.edges) {
        const Index a = leaderOf(edge.from);
        const Index b = leaderOf(edge.to);
        leaders[std::max(a, b)] = std::min(a, b);
    }

    Index count = 0;
    std::vector<Index> componentOf(leaders.size());
    for (Index box = 0; box < leaders.size(); ++box)
        componentOf[box] = leaders[box] == box ? count++ : componentOf[leaders[box]];
    return {count, groupBy(count, leaders.size(), [&](Index box) { return componentOf[box]; }),
            groupBy(count, input.edges.size(), [&](Index edge) { return componentOf[input.edges[edge].from]; })};
}

std::vector<QPointF> packComponents(const std::vector<QSizeF>& sizes, double gap)
{
    constexpr double kAspect = 1.6;
    constexpr double kLeastRowWidth = 1000;

    std::vector<Index> byHeight(sizes.size());
    std::iota(byHeight.begin(), byHeight.end(), 0);
    std::ranges::stable_sort(byHeight, std::greater(), [&](Index part) { return sizes[part].height(); });
    const auto areaOf = [&](QSizeF size) { return (size.width() + gap) * (size.height() + gap); };
    double area = 0;
    for (const QSizeF size : sizes)
        area += areaOf(size);

    // A tall component gets a column to itself, so that the small ones lie beside its top and not below its end.
    std::vector<QPointF> corners(sizes.size());
    double left = 0;
    auto next = byHeight.begin();
    for (; next != byHeight.end() && sizes[*next].height() * sizes[*next].height() > area; ++next) {
        corners[*next] = {left, 0};
        left += std::ceil(sizes[*next].width() + gap);
        area -= areaOf(sizes[*next]);
    }

    const double right = left + std::max(kLeastRowWidth, std::sqrt(kAspect * std::max(area, 0.0)));
    QPointF corner(left, 0);
    double nextRow = 0;
    for (; next != byHeight.end(); ++next) {
        const QSizeF size = sizes[*next];
        if (corner.x() > left && corner.x() + size.width() > right)
            corner = {left, nextRow};
        corners[*next] = corner;
        corner.rx() += std::ceil(size.width() + gap);
        nextRow = std::max(nextRow, std::ceil(corner.y() + size.height() + gap));
    }
    return corners;
}

} // namespace irscope::layered
