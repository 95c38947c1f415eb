#include "views/workspace.h"

#include "model/analysis/verdict.h"
#include "model/core/text.h"
#include "views/canvas/heat_legend.h"
#include "views/explore_commands.h"
#include "views/keyboard.h"
#include "views/panels/graph_header.h"
#include "views/panels/inspector.h"
#include "views/panels/listing_view.h"
#include "views/panels/navigator.h"
#include "views/panels/problems_panel.h"
#include "views/panels/records_panel.h"
#include "views/side_pane.h"
#include "views/theme.h"

#include <QApplication>
#include <QTabBar>
#include <QTabWidget>
#include <QToolButton>
#include <QVBoxLayout>

namespace irscope {
namespace {

constexpr int kLeastPanelsHeight = 120;
constexpr int kNavigatorWidth = 210;
constexpr int kInspectorWidth = 330;
constexpr int kReadableGraphWidth = 460;
constexpr int kReadableGraphHeight = 450;
/// Enough for a verdict and the first changes.
constexpr int kLoweredPanelsHeight = 160;
constexpr int kGraphWidthBesideText = 330;
constexpr int kReadableTextColumns = 72;

/// The second of two widgets takes or gives up the room when `growsSecond`, else the first.
void fill(QSplitter* splitter, QWidget* first, QWidget* second, const QList<int>& sizes, bool growsSecond)
{
    splitter->addWidget(first);
    splitter->addWidget(second);
    splitter->setChildrenCollapsible(false);
    splitter->setStretchFactor(0, !growsSecond);
    splitter->setStretchFactor(1, growsSecond);
    splitter->setSizes(sizes);
}

} // namespace

Workspace::Workspace(QWidget* parent)
    : QSplitter(parent)
    , m_navigator(new Navigator)
    , m_canvas(new Canvas)
    , m_legend(new HeatLegend(*m_canvas))
    , m_header(new GraphHeader(m_canvas))
    , m_listing(new ListingView)
    , m_inspector(new Inspector)
    , m_changes(new ChangesPanel)
    , m_problems(new ProblemsPanel)
    , m_records(new RecordsPanel)
    , m_panels(new QTabWidget)
    , m_upper(new QSplitter)
    , m_rows(new QSplitter(Qt::Vertical))
{
    auto* pictureAndText = new QSplitter;
    pictureAndText->addWidget(m_canvas);
    pictureAndText->addWidget(m_listing);
    pictureAndText->setSizes({3700, 6300});
    m_listing->hide();
    auto* middle = new QWidget;
    auto* layout = new QVBoxLayout(middle);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addWidget(m_header);
    layout->addWidget(pictureAndText, 1);

    m_panels->setObjectName(u"Panels"_s);
    m_panels->setDocumentMode(true);
    m_panels->addTab(m_changes, u"Changes"_s);
    m_panels->addTab(m_problems, u"Problems"_s);
    m_panels->addTab(m_records, u"Records"_s);
    fill(m_upper, m_navigator, middle, {kNavigatorWidth, 700}, true);
    fill(m_rows, m_upper, m_panels, {400, m_panelsHeight}, false);
    fill(this, m_rows, m_inspector, {900, kInspectorWidth}, false);
    m_leftPane = new SidePane(*m_upper, 0, kNavigatorWidth, *m_header->leftOpener());
    m_rightPane = new SidePane(*this, 1, kInspectorWidth, *m_header->rightOpener());
    setPanelsOpen(false);
    setFocusProxy(m_canvas);
    connectPanels();
}

void Workspace::connectPanels()
{
    connect(m_canvas, &Canvas::nodeChosen, this, &Workspace::select);
    connect(m_canvas, &Canvas::nodeToggled, this, &Workspace::toggle);
    connect(m_canvas, &Canvas::nodeOpened, this, &Workspace::openNode);
    connect(m_canvas, &Canvas::outerFunctionRequested, this, &Workspace::goOut);
    connect(m_header, &GraphHeader::outerFunctionRequested, this, &Workspace::goOut);
    connect(m_canvas, &Canvas::expansionRequested, this, &Workspace::expand);
    connect(m_canvas, &Canvas::collapseRequested, this, &Workspace::collapse);
    connect(m_canvas, &Canvas::menuRequested, this, [this](QPoint point) { showExploreMenu(*this, point); });
    connect(m_canvas, &Canvas::backRequested, this, &Workspace::goBack);
    connect(m_canvas, &Canvas::forwardRequested, this, &Workspace::goForward);
    connect(m_header, &GraphHeader::backRequested, this, &Workspace::goBack);
    connect(m_header, &GraphHeader::forwardRequested, this, &Workspace::goForward);
    connect(m_header, &GraphHeader::wholeFunctionRequested, this, [this] { setFocusOn({}); });
    connect(m_header->listingSwitch(), &QToolButton::clicked, this, [this](bool isWanted) {
        m_listing->setVisible(isWanted);
        shareWidth();
    });
    connect(m_navigator, &Navigator::matchesChanged, m_canvas, &Canvas::setMatches);
    connect(m_navigator, &Navigator::blockChosen, this, &Workspace::showBlock);
    connect(this, &Workspace::nodeSelected, this, &Workspace::showPlaceInOutline);
    connect(m_navigator, &Navigator::nodeChosen, this, &Workspace::showNode);
    connect(m_navigator, &Navigator::searchDismissed, m_canvas, qOverload<>(&QWidget::setFocus));
    connect(m_inspector, &Inspector::nodeChosen, this, &Workspace::showNode);
    connect(m_inspector, &Inspector::functionChosen, this, &Workspace::enter);
    connect(m_inspector, &Inspector::recordChosen, this, [this](Index record) {
        showPanel(m_records);
        m_records->showRecord(record);
    });
    connect(m_changes, &ChangesPanel::recordChosen, this, &Workspace::showRecord);
    connect(m_problems, &ProblemsPanel::recordChosen, this, &Workspace::showRecord);
    connect(m_listing, &ListingView::recordChosen, this, &Workspace::showRecord);
    connect(m_records, &RecordsPanel::recordChosen, this, [this](Index record) {
        if (const Index node = m_snapshot->nodeOfRecord[record]; node != kNone)
            showNode(node);
    });
    connect(m_rows, &QSplitter::splitterMoved, this, [this] { m_arePanelsLowered = false; });
    connect(m_panels, &QTabWidget::tabBarClicked, this,
            [this](int tab) { setPanelsOpen(!arePanelsOpen() || (tab >= 0 && tab != m_panels->currentIndex())); });
}

void Workspace::setSnapshot(const SnapshotPtr& snapshot)
{
    const SnapshotPtr old = std::exchange(m_snapshot, snapshot);
    const Graph& graph = snapshot->graph;
    const Index function = m_function == kNone ? kNone : graph.findFunction(old->graph.functions[m_function].name);
    const Index node = m_node == kNone ? kNone : graph.findNode(old->graph.nodes[m_node].id);
    const bool keepsNode = node != kNone && graph.nodes[node].function == function;
    m_trail.clear();
    m_past.clear();
    m_future.clear();
    m_header->showHistory(false, false);
    if (!showsBlocks())
        m_exploration.openBlock = kNone;
    // What names nodes would mean other nodes now.
    const Exploration explored =
        std::exchange(m_exploration, {.expandsBodies = m_exploration.expandsBodies, .blocks = m_exploration.blocks});
    m_blocks = nullptr;
    m_header->showFormat(*snapshot);
    m_records->setSnapshot(snapshot);
    m_navigator->setSnapshot(snapshot);
    m_panels->setTabText(m_panels->indexOf(m_problems), u"Problems"_s);
    m_problems->setSnapshot(snapshot);
    m_canvas->setBadges({});
    m_inspector->setRun(nullptr);
    const bool keepsView = function != kNone && m_canvas->scene() && explored == m_exploration;
    requestScene(function == kNone ? graph.entry : function, keepsNode ? node : kNone,
                 keepsView ? std::optional(m_canvas->view()) : std::nullopt);
    if (graph.entry == kNone)
        showPanel(m_records);
}

void Workspace::requestScene(Index function, Index node, std::optional<Canvas::View> view)
{
    // The old picture goes at once: its node indices may mean other nodes now.
    m_function = function;
    m_viewToRestore = view;
    m_isRedrawing = false;
    m_anchor = kNone;
    m_canvas->setScene(nullptr);
    m_canvas->setEmptyText({});
    select(node);
    Q_EMIT sceneRequested(function);
}

bool Workspace::isSceneCurrent() const
{
    return m_canvas->scene() != nullptr;
}

bool Workspace::shows(Index node) const
{
    const ScenePtr& scene = m_canvas->scene();
    if (!scene || m_isRedrawing)
        return false;
    const Index box = scene->boxOfNode[node];
    if (box == kNone)
        return scene->frameOfNode.contains(node);
    return scene->boxes[box].fold == kNone && scene->boxes[box].style != SceneBox::Style::Captured;
}

void Workspace::setScene(const ScenePtr& scene, const std::optional<Listing>& listing)
{
    m_listing->setListing(listing.value_or(Listing()));
    m_header->listingSwitch()->setVisible(listing.has_value());
    const bool hadText = !m_listing->isHidden();
    m_listing->setVisible(listing && m_header->listingSwitch()->isChecked());
    if (!hadText && !m_listing->isHidden() && m_viewToRestore) {
        m_viewToRestore.reset(); // it was for a wider canvas
        lowerPanels();
    }
    shareWidth();
    m_canvas->setEmptyText(m_function == kNone ? u"This file holds no graph to draw. Its records are below."_s
                                               : u"This function has no nodes."_s);
    const bool replacesScene = isSceneCurrent();
    m_isRedrawing = false;
    m_canvas->replaceScene(scene, std::exchange(m_anchor, kNone));
    m_header->showScene(*scene, m_exploration,
                        !m_trail.empty() || (m_function != kNone && m_function != m_snapshot->graph.entry));
    if (const auto view = std::exchange(m_viewToRestore, std::nullopt))
        m_canvas->setView(*view);
    else if (!replacesScene)
        m_canvas->reveal(m_node);
    followBlocks(*scene);
    if (m_node != kNone)
        m_listing->showRecord(m_snapshot->graph.nodes[m_node].record);
    else if (m_function != kNone) // pages of type definitions may come before it
        m_listing->showRecord(m_snapshot->graph.functions[m_function].record);
}

void Workspace::setProblems(std::vector<Diagnostic> problems)
{
    const qint64 count = problemCount(problems);
    const qint64 notes = countOf(problems, Severity::Note);
    const QString remark = count ? QString::number(count) : counted(notes, u"note"_s);
    const int tab = m_panels->indexOf(m_problems);
    m_panels->setTabText(tab, problems.empty() ? u"Problems"_s : u"Problems (%1)"_s.arg(remark));
    m_panels->setTabIcon(tab, count ? themedIcon(u"meaning"_s) : QIcon());
    m_problems->setProblems(std::move(problems));
}

void Workspace::setReview(const ReviewPtr& review, ChangesPanel::Status status)
{
    m_changes->setReview(review, status);
    if (review && status == ChangesPanel::Status::Pending)
        showPanel(m_changes);
    else if (!review && m_panels->currentWidget() == m_changes)
        setPanelsOpen(false);
}

void Workspace::setRun(std::shared_ptr<const RunResult> run)
{
    m_inspector->setRun(std::move(run));
    select(m_node);
}

void Workspace::showFunction(Index function)
{
    if (function == m_function && isSceneCurrent() && m_exploration.focus.kind == Focus::Kind::Everything)
        return select(kNone);
    rememberPlace();
    m_exploration.focus = {};
    m_trail.clear();
    requestScene(function, kNone, std::nullopt);
}

void Workspace::showNode(Index node)
{
    if (node >= m_snapshot->graph.nodes.size())
        return select(kNone);
    if (node != m_node)
        rememberPlace();
    if (shows(node)) {
        select(node);
        return m_canvas->reveal(node);
    }
    const Index function = m_snapshot->graph.nodes[node].function;
    if (function != m_function)
        m_trail.clear();
    m_exploration.focus = {};
    openBlockOf(node);
    requestScene(function, node, std::nullopt);
}

void Workspace::showRecord(Index record)
{
    if (record >= m_snapshot->nodeOfRecord.size())
        return;
    const Index node = m_snapshot->nodeHolding(record);
    showNode(node);
    m_records->showRecord(record);
    if (node == kNone)
        m_inspector->showRecord(m_snapshot, record);
}

void Workspace::select(Index node)
{
    m_node = node;
    m_alsoSelected.clear();
    m_canvas->setAlsoSelected({});
    m_canvas->setSelectedNode(node);
    const Index record = node == kNone ? kNone : m_snapshot->graph.nodes[node].record;
    m_listing->showRecord(record);
    m_records->showRecord(record);
    inspectSelection();
    Q_EMIT nodeSelected(node);
}

std::vector<Index> Workspace::selection() const
{
    std::vector<Index> nodes = m_alsoSelected;
    if (m_node != kNone)
        nodes.push_back(m_node);
    return nodes;
}

void Workspace::toggle(Index node)
{
    std::vector<Index> nodes = selection();
    if (!std::erase(nodes, node))
        nodes.push_back(node);
    select(nodes.empty() ? kNone : nodes.back());
    if (!nodes.empty())
        m_alsoSelected.assign(nodes.begin(), nodes.end() - 1);
    m_canvas->setAlsoSelected(m_alsoSelected);
}

void Workspace::enter(Index function)
{
    if (function == m_function)
        return;
    rememberPlace();
    m_trail.push_back(currentPlace());
    m_exploration.focus = {};
    requestScene(function, kNone, std::nullopt);
}

void Workspace::openNode(Index node)
{
    const Graph& graph = m_snapshot->graph;
    if (!shows(node))
        showNode(node);
    else if (graph.nodes[node].bodies.count)
        enter(graph.bodiesOf(graph.nodes[node]).front());
}

void Workspace::goOut()
{
    if (!m_trail.empty()) {
        const Place place = m_trail.back();
        m_trail.pop_back();
        rememberPlace();
        return returnTo(place);
    }
    const Graph& graph = m_snapshot->graph;
    if (m_function == kNone || m_function == graph.entry)
        return;
    const Index owner = graph.functions[m_function].owner;
    owner == kNone ? showFunction(graph.entry) : showNode(owner);
}

bool Workspace::arePanelsOpen() const
{
    return m_panels->maximumHeight() == QWIDGETSIZE_MAX;
}

void Workspace::setPanelsOpen(bool isOpen)
{
    const bool wereLowered = std::exchange(m_arePanelsLowered, false);
    if (isOpen == arePanelsOpen() && !wereLowered)
        return;
    if (!isOpen && !wereLowered && m_panels->isVisible())
        m_panelsHeight = m_panels->height();
    if (!isOpen && m_panels->isAncestorOf(QApplication::focusWidget()))
        m_canvas->setFocus();
    // Closed, only the tabs show, and what they hold is out of the focus chain.
    const int tabsHeight = m_panels->tabBar()->sizeHint().height();
    m_panels->setMinimumHeight(isOpen ? kLeastPanelsHeight : tabsHeight);
    m_panels->setMaximumHeight(isOpen ? QWIDGETSIZE_MAX : tabsHeight);
    m_panels->currentWidget()->parentWidget()->setEnabled(isOpen);
    const int height = isOpen ? m_panelsHeight : tabsHeight;
    m_rows->setSizes({std::max(m_rows->height() - height, kLeastPanelsHeight), height});
}

void Workspace::addPanel(QWidget* panel, const QString& title)
{
    m_panels->addTab(panel, title);
}

void Workspace::showPanel(QWidget* panel, const QString& title)
{
    if (m_panels->indexOf(panel) < 0)
        addPanel(panel, title);
    m_panels->setCurrentWidget(panel);
    setPanelsOpen(true);
    if (QWidget* list = panesIn(*panel).value(0))
        list->setFocus();
}

void Workspace::removePanel(QWidget* panel)
{
    if (m_panels->currentWidget() == panel)
        setPanelsOpen(false);
    m_panels->removeTab(m_panels->indexOf(panel));
}

void Workspace::togglePanels()
{
    setPanelsOpen(!arePanelsOpen());
}

void Workspace::resizeEvent(QResizeEvent* event)
{
    QSplitter::resizeEvent(event);
    // Later, when the inner splitters have their sizes too.
    QMetaObject::invokeMethod(this, &Workspace::shareWidth, Qt::QueuedConnection);
}

void Workspace::shareWidth()
{
    if (!isVisible())
        return;
    const int text = kReadableTextColumns * m_listing->fontMetrics().horizontalAdvance(u'0');
    const int needed = m_listing->isHidden() ? kReadableGraphWidth : kGraphWidthBesideText + text;
    const int room = width() - needed;
    const std::optional<int> before = std::exchange(m_roomForSides, room);
    // Only less room closes a pane, so one that the user opens all the same stays.
    for (int rest = room - (m_keepsLeftPane ? m_leftPane->wantedWidth() : 0);
         SidePane * pane : {m_rightPane, m_leftPane}) {
        if (m_keepsLeftPane && pane == m_leftPane)
            continue;
        rest -= pane->wantedWidth();
        if (rest >= 0 && room != before)
            pane->comeBack();
        else if (rest < 0 && (!before || room < *before))
            pane->giveWay();
    }
}

void Workspace::lowerPanels()
{
    if (!arePanelsOpen() || m_upper->height() >= kReadableGraphHeight || m_panels->height() <= kLoweredPanelsHeight)
        return;
    m_panelsHeight = m_panels->height();
    m_arePanelsLowered = true;
    m_rows->setSizes({m_rows->height() - kLoweredPanelsHeight, kLoweredPanelsHeight});
}

void Workspace::toggleSides()
{
    const bool opens = !m_leftPane->isOpen() || !m_rightPane->isOpen();
    m_rightPane->setOpen(opens);
    m_leftPane->setOpen(opens);
}

void Workspace::keepLeftPane()
{
    m_keepsLeftPane = true;
    m_leftPane->comeBack();
    m_roomForSides.reset();
    shareWidth();
}

void Workspace::startSearch()
{
    const bool wasOpen = m_leftPane->isOpen();
    m_leftPane->setOpen(true);
    m_navigator->focusSearch();
    if (!wasOpen && m_roomForSides && m_leftPane->wantedWidth() + m_rightPane->wantedWidth() > *m_roomForSides)
        m_rightPane->giveWay();
}

QVariantList Workspace::saveLayout() const
{
    return {saveState(),
            m_upper->saveState(),
            arePanelsOpen() && !m_arePanelsLowered ? m_panels->height() : m_panelsHeight,
            m_isLeftToRight,
            m_canvas->showsMinimap(),
            m_leftPane->yieldedWidth(),
            m_rightPane->yieldedWidth()};
}

void Workspace::restoreLayout(const QVariantList& layout)
{
    restoreState(layout.value(0).toByteArray());
    m_upper->restoreState(layout.value(1).toByteArray());
    m_roomForSides.reset();
    m_leftPane->restore(layout.value(5).toInt());
    m_rightPane->restore(layout.value(6).toInt());
    if (const int height = layout.value(2).toInt(); height >= kLeastPanelsHeight)
        m_panelsHeight = height;
    m_canvas->setShowsMinimap(layout.value(4, true).toBool());
    const bool wasLeftToRight = std::exchange(m_isLeftToRight, layout.value(3).toBool());
    if (m_snapshot && wasLeftToRight != m_isLeftToRight)
        redraw();
}

} // namespace irscope
