#include "model/layout/joiner.h"

#include "model/core/fresh_memory.h"
#include "model/core/parallel.h"

namespace irscope::layered {

Joiner::Joiner(const LayoutInput& input, const Parts& parts)
    : m_input(input)
    , m_parts(parts)
{
}

void Joiner::makeRoom()
{
    const auto resize = [](auto& items, std::size_t count) {
        reserveMapped(items, count);
        items.resize(count);
    };
    resize(m_whole.boxes, m_input.boxes.size());
    resize(m_whole.captions, m_input.captionWidths.size());
    resize(m_whole.edges, m_input.edges.size());
    // A straight edge has two points, and one with a bend four.
    m_whole.points.reserve(5 * m_input.edges.size());
}

void Joiner::add(const Layout& part, QPointF corner)
{
    // Not in the constructor, where it would keep the other cores waiting.
    if (m_added == 0)
        makeRoom();
    const std::span<const Index> boxes = m_parts.boxes[m_added];
    const std::span<const Index> edges = m_parts.edges[m_added];
    ++m_added;
    for (Index box = 0; box < part.boxes.size(); ++box)
        m_whole.boxes[boxes[box]] = part.boxes[box].translated(corner);
    for (Index box = 0; box < part.captions.size(); ++box)
        m_whole.captions[boxes[box]] = part.captions[box].translated(corner);
    for (Index edge = 0; edge < part.edges.size(); ++edge) {
        EdgeRoute& route = m_whole.edges[edges[edge]] = part.edges[edge];
        for (Range* range : {&route.points, &route.leavingStub, &route.enteringStub})
            range->first += m_whole.points.size();
    }
    for (const QPointF point : part.points)
        m_whole.points.push_back(point + corner);
    m_whole.size = m_whole.size.expandedTo(part.size + QSizeF(corner.x(), corner.y()));
    m_left = std::min(m_left, corner.x());
}

Layout Joiner::finish() &&
{
    if (m_left < 0) {
        translate(m_whole, {-m_left, 0});
        m_whole.size.rwidth() -= m_left;
    }
    return std::move(m_whole);
}

void translate(Layout& layout, QPointF offset)
{
    const auto movePoints = [&] {
        for (QPointF& point : layout.points)
            point += offset;
    };
    doBoth(layout.boxes.size(), movePoints, [&] {
        for (auto* rectangles : {&layout.boxes, &layout.captions}) {
            for (QRectF& rectangle : *rectangles)
                rectangle.translate(offset);
        }
    });
}

} // namespace irscope::layered
