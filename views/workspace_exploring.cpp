#include "views/panels/graph_header.h"
#include "views/panels/inspector.h"
#include "views/panels/navigator.h"
#include "views/workspace.h"

namespace irscope {
namespace {

constexpr std::size_t kLongestHistory = 200;

} // namespace

SceneOptions Workspace::sceneOptions(SceneOptions preferred) const
{
    preferred.isLeftToRight = m_isLeftToRight;
    preferred.offersExpansion = true;
    preferred.isCompact = true;
    preferred.blocks = m_blocks;
    preferred.exploration = m_exploration;
    preferred.exploration.nodeToShow = m_blocks ? kNone : m_node;
    return preferred;
}

void Workspace::followBlocks(const Scene& scene)
{
    if (!m_blocks && scene.blocks) {
        m_blocks = scene.blocks;
        m_navigator->setBlocks(m_blocks);
        openBlockOf(m_node);
    }
    if (m_blockToReveal != kNone)
        m_canvas->revealFrame(scene.frameOfBlock(std::exchange(m_blockToReveal, kNone)));
    showPlaceInOutline();
    if (m_inspectsBlock || closedBlockOf(m_node) != kNone || (m_node == kNone && m_exploration.openBlock != kNone))
        inspectSelection();
}

void Workspace::inspectSelection()
{
    const Index open = m_exploration.openBlock;
    const bool isInOpenBlock = m_node == kNone && showsBlocks() && m_canvas->scene()->frameOfBlock(open) != kNone;
    const Index block = isInOpenBlock ? open : closedBlockOf(m_node);
    m_inspectsBlock = block != kNone;
    if (m_inspectsBlock)
        m_inspector->showBlock(m_snapshot, *m_canvas->scene()->blocks, block, isInOpenBlock);
    else if (m_node == kNone)
        m_inspector->showModel(m_snapshot, m_function);
    else
        m_inspector->showNode(m_snapshot, m_node);
}

std::vector<Index> Workspace::selectionWithBlocks() const
{
    std::vector<Index> nodes;
    for (const Index node : selection()) {
        const Index block = closedBlockOf(node);
        const std::span<const Index> some = block == kNone ? std::span(&node, 1) : m_blocks->nodesIn(block);
        nodes.insert(nodes.end(), some.begin(), some.end());
    }
    return nodes;
}

void Workspace::openBlockOf(Index node)
{
    if (m_blocks && node != kNone)
        m_exploration.openBlock = blockShowing(m_snapshot->graph, *m_blocks, node);
}

Index Workspace::closedBlockOf(Index node) const
{
    const ScenePtr& scene = m_canvas->scene();
    const Index box = scene && node != kNone ? scene->boxOfNode[node] : kNone;
    return box == kNone ? kNone : scene->blockOf(box);
}

void Workspace::showPlaceInOutline()
{
    Index block = m_function;
    if (m_blocks && m_node != kNone)
        block = closedBlockOf(m_node) == kNone ? m_blocks->blockOfNode[m_node] : closedBlockOf(m_node);
    else if (m_blocks && m_blocks->holds(m_function, m_exploration.openBlock))
        block = m_exploration.openBlock;
    m_navigator->setCurrentBlock(block);
}

void Workspace::showBlock(Index block)
{
    const bool isFunction = block < m_snapshot->graph.functions.size();
    if (isFunction && !(block == m_function && showsBlocks())) {
        m_exploration.openBlock = kNone;
        return showFunction(block);
    }
    if (!m_blocks)
        return;
    const ModelBlock& chosen = m_blocks->blocks[block];
    rememberPlace();
    m_exploration.focus = {};
    m_exploration.openBlock = block;
    if (!isFunction && (chosen.function != m_function || !showsBlocks()))
        m_exploration.blocks = Exploration::Blocks::Always;
    m_blockToReveal = block;
    if (chosen.function != m_function)
        m_trail.clear();
    if (isFunction || chosen.function != m_function || !isSceneCurrent())
        return requestScene(chosen.function, kNone, std::nullopt);
    select(kNone);
    redraw(chosen.firstNode);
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
        m_blockToReveal = m_exploration.openBlock = m_canvas->scene()->blockOf(box);
    select(closed.node);
    redraw(closed.node);
}

void Workspace::collapse(Index frame)
{
    const SceneFrame& open = m_canvas->scene()->frames[frame];
    rememberPlace();
    if (open.block == kNone)
        setExpanded(open.node, false);
    else
        m_exploration.openBlock = m_blocks->blocks[open.block].parent;
    select(open.node);
    redraw(open.node);
}

void Workspace::setAllExpanded(bool isExpanded)
{
    rememberPlace();
    m_exploration.expandsBodies = isExpanded;
    m_exploration.exceptions.clear();
    if (!isExpanded) {
        m_exploration.openBlock = kNone;
        Index outermost = m_canvas->selectedFrame();
        while (outermost != kNone && m_canvas->scene()->frames[outermost].parent != kNone)
            outermost = m_canvas->scene()->frames[outermost].parent;
        if (outermost != kNone)
            select(m_canvas->scene()->frames[outermost].node);
    }
    redraw();
}

void Workspace::toggleBlocks()
{
    rememberPlace();
    const bool wereShown = showsBlocks();
    m_exploration.blocks = wereShown ? Exploration::Blocks::Never : Exploration::Blocks::Always;
    m_exploration.openBlock = kNone;
    m_exploration.focus = {};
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
    if (focus.kind == Focus::Kind::Everything) {
        openBlockOf(m_node);
        return redraw();
    }
    const Index function = m_snapshot->graph.nodes[focus.node].function;
    if (function != m_function)
        m_trail.clear();
    requestScene(function, focus.node, std::nullopt);
}

} // namespace irscope
