#include "views/panels/graph_header.h"
#include "views/workspace.h"

namespace irscope {
namespace {

constexpr std::size_t kLongestHistory = 200;

} // namespace

SceneOptions Workspace::sceneOptions(SceneOptions preferred) const
{
    preferred.isLeftToRight = m_isLeftToRight;
    preferred.offersExpansion = true;
    preferred.exploration = m_exploration;
    return preferred;
}

Workspace::Place Workspace::currentPlace() const
{
    const bool isDrawn = m_canvas->scene() && !m_isRedrawing;
    return {m_function, m_node, isDrawn ? std::optional(m_canvas->view()) : m_viewToRestore, m_exploration,
            m_isLeftToRight};
}

void Workspace::rememberPlace()
{
    if (m_past.size() == kLongestHistory)
        m_past.erase(m_past.begin());
    m_past.push_back(currentPlace());
    m_future.clear();
    m_header->showHistory(canGoBack(), canGoForward());
}

void Workspace::returnTo(const Place& place)
{
    const bool keepsScene =
        m_canvas->scene() && !m_isRedrawing && place.function == m_function && place.exploration == m_exploration;
    const std::optional<Canvas::View> view = place.isLeftToRight == m_isLeftToRight ? place.view : std::nullopt;
    m_exploration = place.exploration;
    if (!keepsScene)
        return requestScene(place.function, place.node, view);
    select(place.node);
    view ? m_canvas->setView(*view) : m_canvas->reveal(place.node);
}

void Workspace::travel(std::vector<Place>& from, std::vector<Place>& to)
{
    if (from.empty())
        return;
    const Place place = from.back();
    from.pop_back();
    to.push_back(currentPlace());
    if (place.function != m_function)
        m_trail.clear();
    m_header->showHistory(canGoBack(), canGoForward());
    returnTo(place);
}

void Workspace::redraw(Index anchor)
{
    m_anchor = anchor;
    m_isRedrawing = true;
    m_viewToRestore.reset();
    Q_EMIT sceneRequested(m_function);
}

bool Workspace::canExpandSelection() const
{
    const Index box = m_canvas->selectedBox();
    return box != kNone && m_canvas->scene()->boxes[box].canExpand;
}

void Workspace::expandSelection()
{
    if (canExpandSelection())
        expand(m_canvas->selectedBox());
}

void Workspace::collapseSelection()
{
    if (canCollapseSelection())
        collapse(m_canvas->selectedFrame());
}

void Workspace::setExpanded(Index node, bool isExpanded)
{
    if (isExpanded == m_exploration.expandsBodies)
        m_exploration.exceptions.remove(node);
    else
        m_exploration.exceptions.insert(node);
}

void Workspace::expand(Index box)
{
    const SceneBox& closed = m_canvas->scene()->boxes[box];
    rememberPlace();
    if (closed.fold == kNone)
        setExpanded(closed.node, true);
    else
        m_exploration.openedRepeats.insert(closed.node);
    select(closed.node);
    redraw(closed.node);
}

void Workspace::collapse(Index frame)
{
    const Scene& scene = *m_canvas->scene();
    const SceneFrame& open = scene.frames[frame];
    rememberPlace();
    if (open.fold == kNone) {
        setExpanded(open.node, false);
    } else {
        for (const Index node : scene.folds[open.fold].nodes)
            m_exploration.openedRepeats.remove(node);
    }
    select(open.node);
    redraw(open.node);
}

void Workspace::setAllExpanded(bool isExpanded)
{
    rememberPlace();
    m_exploration.expandsBodies = isExpanded;
    m_exploration.exceptions.clear();
    if (!isExpanded) {
        m_exploration.openedRepeats.clear();
        Index outermost = m_canvas->selectedFrame();
        while (outermost != kNone && m_canvas->scene()->frames[outermost].parent != kNone)
            outermost = m_canvas->scene()->frames[outermost].parent;
        if (outermost != kNone)
            select(m_canvas->scene()->frames[outermost].node);
    }
    redraw();
}

void Workspace::toggleRepeats()
{
    rememberPlace();
    m_exploration.collapsesRepeats = !m_exploration.collapsesRepeats;
    m_exploration.openedRepeats.clear();
    redraw();
}

void Workspace::toggleDirection()
{
    m_isLeftToRight = !m_isLeftToRight;
    redraw();
}

void Workspace::setFocusOn(const Focus& focus)
{
    rememberPlace();
    m_exploration.focus = focus;
    if (focus.kind == Focus::Kind::Everything)
        return redraw();
    const Index function = m_snapshot->graph.nodes[focus.node].function;
    if (function != m_function)
        m_trail.clear();
    requestScene(function, focus.node, std::nullopt);
}

} // namespace irscope
