#include "views/canvas/rect_index.h"

#include <algorithm>
#include <bit>
#include <numeric>

namespace irscope {
namespace {

constexpr std::size_t kGroupSize = 8;

bool touches(const QRectF& a, const QRectF& b)
{
    return a.left() <= b.right() && b.left() <= a.right() && a.top() <= b.bottom() && b.top() <= a.bottom();
}

QRectF around(const QRectF& a, const QRectF& b)
{
    return {QPointF(std::min(a.left(), b.left()), std::min(a.top(), b.top())),
            QPointF(std::max(a.right(), b.right()), std::max(a.bottom(), b.bottom()))};
}

/// Halves each run along its longer side, at a multiple of the group size, so that neighbours are near.
void sortByPlace(std::vector<Index>& items, const std::vector<QRectF>& rects)
{
    std::vector<std::span<Index>> runs{items};
    while (!runs.empty()) {
        const std::span<Index> run = runs.back();
        runs.pop_back();
        if (run.size() <= kGroupSize)
            continue;
        QRectF centres(rects[run.front()].center(), QSizeF(0, 0));
        for (const Index item : run)
            centres = around(centres, {rects[item].center(), QSizeF(0, 0)});
        const auto side = centres.width() > centres.height() ? &QPointF::x : &QPointF::y;
        const std::size_t half = std::bit_ceil(run.size()) / 2;
        std::nth_element(run.begin(), run.begin() + half, run.end(),
                         [&](Index a, Index b) { return (rects[a].center().*side)() < (rects[b].center().*side)(); });
        runs.insert(runs.end(), {run.first(half), run.subspan(half)});
    }
}

} // namespace

RectIndex::RectIndex(const std::vector<QRectF>& rects)
    : m_items(rects.size())
    , m_levels(1)
{
    std::iota(m_items.begin(), m_items.end(), 0);
    sortByPlace(m_items, rects);
    for (const Index item : m_items)
        m_levels.front().push_back(rects[item]);
    while (m_levels.back().size() > 1) {
        std::vector<QRectF> groups;
        for (std::size_t member = 0; const QRectF& rect : m_levels.back()) {
            if (member++ % kGroupSize == 0)
                groups.push_back(rect);
            groups.back() = around(groups.back(), rect);
        }
        m_levels.push_back(std::move(groups));
    }
}

void RectIndex::visit(const QRectF& area, const std::function<void(Index)>& visitItem,
                      const GroupVisitor& visitGroup) const
{
    if (m_items.empty())
        return;
    std::vector<std::pair<std::size_t, std::size_t>> pending{{m_levels.size() - 1, 0}};
    while (!pending.empty()) {
        const auto [level, position] = pending.back();
        pending.pop_back();
        const QRectF& bounds = m_levels[level][position];
        if (!touches(bounds, area))
            continue;
        if (level == 0) {
            visitItem(m_items[position]);
        } else if (!visitGroup || visitGroup(bounds, m_items[position << (level * std::countr_zero(kGroupSize))])) {
            const std::size_t first = position * kGroupSize;
            for (std::size_t child = std::min(first + kGroupSize, m_levels[level - 1].size()); child-- > first;)
                pending.emplace_back(level - 1, child);
        }
    }
}

} // namespace irscope
