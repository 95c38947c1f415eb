#include "views/compare/compare_view.h"

#include "model/core/text.h"
#include "model/verify/verification.h"
#include "views/compare/block_names.h"
#include "views/compare/compare_inspector.h"
#include "views/compare/difference_marks.h"
#include "views/compare/differences_panel.h"
#include "views/panels/rich_text.h"
#include "views/panels/verdict_bar.h"
#include "views/theme.h"

#include <QCheckBox>
#include <QLabel>
#include <QScopedValueRollback>
#include <QToolButton>
#include <QVBoxLayout>

#include <algorithm>

namespace irscope {
namespace {

/// How far from the middle of the view a box may lie to line the two pictures up by, in scene units.
constexpr double kAnchorReach = 400;
/// A function with more operators opens with its unchanged stretches folded.
constexpr qsizetype kMostUnfoldedOperators = 30;
/// In a narrower view they would cover the boxes.
constexpr int kLeastWidthForMinimaps = 1500;

QToolButton* barButton(const QString& text, const QString& icon, const QKeySequence& keys, const QString& tip)
{
    auto* button = new QToolButton;
    button->setText(text);
    button->setObjectName(text);
    button->setIcon(themedIcon(icon));
    button->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    button->setAutoRaise(true);
    button->setShortcut(keys);
    button->setToolTip(keys.isEmpty() ? tip : u"%1 (%2)"_s.arg(tip, keys.toString(QKeySequence::NativeText)));
    return button;
}

QLabel* legendLabel()
{
    QStringList entries;
    for (const auto& [mark, meaning] : diffLegend())
        entries << u"<b style=\"background: %1; color: white\">&nbsp;%2&nbsp;</b>&nbsp;%3"_s.arg(
            mark.color.name(), mark.sign, QString(meaning).replace(u' ', u"&nbsp;"_s));
    entries.move(0, entries.size() - 1);
    auto* label = new QLabel(entries.join(u" &nbsp; "_s));
    label->setWordWrap(true);
    label->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
    label->setMinimumWidth(1); // it gives way in a narrow window
    return label;
}

} // namespace

CompareView::CompareView(QWidget* parent)
    : QSplitter(Qt::Vertical, parent)
    , m_search(new CompareSearch)
    , m_inspector(new CompareInspector)
    , m_differences(new DifferencesPanel)
{
    auto* pictures = new QSplitter;
    pictures->addWidget(makeSide(0));
    pictures->addWidget(makeSide(1));
    pictures->addWidget(m_inspector);
    pictures->setSizes({3750, 3750, 2500});
    auto* top = new QWidget;
    auto* layout = new QVBoxLayout(top);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addWidget(makeBar());
    layout->addWidget(pictures, 1);
    addWidget(top);
    addWidget(m_differences);
    setSizes({720, 280});
    setFocusProxy(m_canvases[1]);
    connect(m_differences, &DifferencesPanel::entryChosen, this, &CompareView::showEntry);
    connect(m_inspector, &CompareInspector::functionChosen, this, &CompareView::showFunction);
    connect(m_inspector, &CompareInspector::nodeChosen, this,
            [this](int side, Index node) { showNodesAndRow(withPartner(side, node)); });
    connect(m_search, &CompareSearch::dismissed, this, qOverload<>(&QWidget::setFocus));
    connect(m_search, &CompareSearch::matchChosen, this, [this](Index before, Index after) {
        showNodesAndRow({before, after});
    });
    connect(m_search, &CompareSearch::matchesChanged, this, [this](const CompareMatches& matches) {
        for (const int side : {0, 1}) {
            std::vector<Index> nodes;
            for (const BothSides<Index>& match : matches) {
                if (match.at(side) != kNone)
                    nodes.push_back(match.at(side));
            }
            m_canvases.at(side)->setMatches(nodes);
        }
    });
}

void CompareView::resizeEvent(QResizeEvent* event)
{
    QSplitter::resizeEvent(event);
    for (Canvas* each : m_canvases)
        each->setShowsMinimap(width() >= kLeastWidthForMinimaps);
}

QWidget* CompareView::makeBar()
{
    QToolButton* previous = barButton(u"Previous"_s, u"up"_s, Qt::SHIFT | Qt::Key_F7, u"The previous difference"_s);
    QToolButton* next = barButton(u"Next"_s, u"down"_s, Qt::Key_F7, u"The next difference"_s);
    QToolButton* fit = barButton(u"Fit"_s, u"fit"_s, {}, u"Show all of both graphs (Ctrl+0)"_s);
    QToolButton* swap = barButton(u"Swap"_s, u"swap"_s, {}, u"Take the second graph for the first"_s);
    m_out = barButton(u"Entry function"_s, u"back"_s, {}, u"Back to the entry function (Backspace)"_s);
    m_foldsUnchanged = new QCheckBox(u"Fold &unchanged"_s);
    m_foldsUnchanged->setObjectName(u"Fold unchanged"_s);
    m_foldsUnchanged->setToolTip(u"Double-click a fold to open it"_s);
    m_showsErrors = new QCheckBox(u"Colour &by error"_s);
    m_showsErrors->setObjectName(u"Colour by error"_s);
    m_showsErrors->setToolTip(u"Each node's largest error, as a share of its largest value"_s);
    m_showsErrors->hide();

    auto* bar = new QWidget;
    auto* layout = new QHBoxLayout(bar);
    layout->setContentsMargins(4, 3, 10, 3);
    for (QWidget* control :
         std::initializer_list<QWidget*>{previous, next, m_foldsUnchanged, fit, swap, m_showsErrors, m_out})
        layout->addWidget(control);
    layout->addWidget(legendLabel(), 1);
    layout->addSpacing(8);
    m_search->setFixedWidth(30 * fontMetrics().horizontalAdvance(u'0'));
    layout->addWidget(m_search);

    connect(previous, &QToolButton::clicked, this, [this] { m_differences->step(-1); });
    connect(next, &QToolButton::clicked, this, [this] { m_differences->step(1); });
    connect(swap, &QToolButton::clicked, this, &CompareView::swapRequested);
    connect(m_out, &QToolButton::clicked, this, [this] { showFunction(1, graphOf(1).entry); });
    connect(fit, &QToolButton::clicked, this, &CompareView::fit);
    connect(m_showsErrors, &QCheckBox::toggled, this, &CompareView::showErrors);
    connect(m_foldsUnchanged, &QCheckBox::clicked, this, [this](bool isOn) {
        m_hasChosenFolding = true;
        m_request.foldsUnchanged = isOn;
        m_request.unfolded = {};
        requestScenes();
    });
    return bar;
}

void CompareView::fit()
{
    const QScopedValueRollback apart(m_isFollowing, true);
    for (Canvas* each : m_canvases)
        each->fit();
    const double zoom = std::min(m_canvases[0]->view().zoom, m_canvases[1]->view().zoom);
    for (Canvas* each : m_canvases)
        each->setView({each->view().centre, zoom});
}

QWidget* CompareView::makeSide(int side)
{
    Canvas* picture = m_canvases.at(side) = new Canvas;
    m_legends.at(side) = new HeatLegend(*picture);
    QLabel* title = m_titles.at(side) = plainLabel();
    title->setMargin(4);
    title->setIndent(6);
    title->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    picture->setAccessibleName(side ? u"Second graph"_s : u"First graph"_s);
    auto* column = new QWidget;
    auto* layout = new QVBoxLayout(column);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addWidget(title);
    layout->addWidget(picture, 1);

    connect(picture, &Canvas::viewChanged, this, [this, side] { follow(side); });
    connect(picture, &Canvas::foldOpened, this, [this, side](Index fold) { unfold(side, fold); });
    connect(picture, &Canvas::outerFunctionRequested, this, [this, side] { showFunction(side, graphOf(side).entry); });
    connect(picture, &Canvas::nodeOpened, this, [this, side](Index node) {
        if (const auto bodies = graphOf(side).bodiesOf(graphOf(side).nodes[node]); !bodies.empty())
            showFunction(side, bodies.front());
    });
    connect(picture, &Canvas::nodeChosen, this, [this, side](Index node) {
        select(withPartner(side, node));
        m_inspector->setSide(side);
        if (const Index row = m_comparison.firstRowOf(side == 1, node); row != kNone)
            m_differences->showRow(row);
        follow(side);
    });
    return column;
}

const Graph& CompareView::graphOf(int side) const
{
    return (side ? m_comparison.after : m_comparison.before)->graph;
}

Index CompareView::partnerOf(int side, Index node) const
{
    return node == kNone ? kNone : (side ? m_comparison.diff->beforeOfNode : m_comparison.diff->afterOfNode)[node];
}

BothSides<Index> CompareView::withPartner(int side, Index node) const
{
    BothSides<Index> nodes{node, node};
    nodes.at(1 - side) = partnerOf(side, node);
    return nodes;
}

void CompareView::setComparison(Comparison comparison, const BothSides<QString>& names)
{
    m_comparison = std::move(comparison);
    m_names = names;
    m_selection = {kNone, kNone};
    if (!m_hasChosenFolding) {
        const Graph& graph = graphOf(1);
        const auto computes = [&](Index node) { return !graph.nodes[node].isWeight; };
        m_foldsUnchanged->setChecked(!m_comparison.diff->isEmpty() && graph.entry != kNone
                                     && std::ranges::count_if(graph.nodesOf[graph.entry], computes)
                                            > kMostUnfoldedOperators);
    }
    m_request = {.functions = {graphOf(0).entry, graphOf(1).entry}, .foldsUnchanged = m_foldsUnchanged->isChecked()};
    m_differences->setComparison(m_comparison);
    requestScenes();
    m_search->restart();
    if (!m_comparison.diff->isEmpty())
        m_differences->step(1);
    forgetVerification();
}

Inspector* CompareView::inspector() const
{
    return m_inspector->inspector();
}

VerdictBar* CompareView::verdictBar() const
{
    return m_differences->verdictBar();
}

void CompareView::forgetVerification()
{
    m_selectionBeforeVerifying = m_selection;
    m_errors = {};
    m_showsErrors->hide();
    verdictBar()->hide();
    showErrors();
}

void CompareView::setVerification(const Verification& verification, BothSides<Heat> errors)
{
    m_errors = std::move(errors);
    m_showsErrors->setVisible(!verification.nodes.empty());
    showErrors();
    verdictBar()->showVerdict(verification);
    if (!verification.firstDivergence)
        return;
    const BothSides<Index> nodes{verification.firstDivergence->a, verification.firstDivergence->b};
    verdictBar()->offer(u"Show the node"_s, [this, nodes] { showNodesAndRow(nodes); });
    if (m_selection == m_selectionBeforeVerifying)
        showNodesAndRow(nodes);
}

void CompareView::showErrors()
{
    for (const int side : {0, 1})
        m_legends.at(side)->setHeat(this, m_showsErrors->isChecked() ? m_errors.at(side) : Heat());
}

void CompareView::requestScenes()
{
    for (const int side : {0, 1}) {
        m_canvases.at(side)->setScene(nullptr);
        m_canvases.at(side)->setEmptyText({});
        const Index function = m_request.functions.at(side);
        QStringList facts{printable(m_names.at(side)),
                          (side ? m_comparison.after : m_comparison.before)->formatAndVersion()};
        if (function != kNone)
            facts << elided(printable(graphOf(side).functions[function].name), 60);
        m_titles.at(side)->setText((side ? u"After: "_s : u"Before: "_s) + facts.join(u" · "_s));
    }
    m_folds = {};
    select(m_selection);
    m_out->setVisible(m_request.functions[1] != graphOf(1).entry);
    Q_EMIT scenesRequested();
}

void CompareView::setScenes(BothSides<CompareSide> sides)
{
    if (!std::exchange(m_request.blocks, sides[0].blocks) && m_request.blocks->areNamed()) {
        m_differences->setBlockNames([blocks = m_request.blocks](const DiffEntry& entry) {
            return blocks->pathOf(entry.nodeBefore, entry.nodeAfter);
        });
    }
    {
        const QScopedValueRollback apart(m_isFollowing, true);
        for (const int side : {0, 1}) {
            Canvas* picture = m_canvases.at(side);
            picture->setEmptyText(u"This graph has no such function."_s);
            picture->setScene(sides.at(side).scene);
            picture->setMarks(std::move(sides.at(side).marks));
            m_folds.at(side) = std::move(sides.at(side).folds);
        }
    }
    m_offset = {};
    revealSelection();
}

bool CompareView::requestFunction(int side, Index function)
{
    if (function == kNone || function == m_request.functions.at(side))
        return false;
    const GraphDiff& diff = *m_comparison.diff;
    const bool isEntry = function == graphOf(side).entry;
    m_request.functions.at(side) = function;
    m_request.functions.at(1 - side) =
        isEntry ? graphOf(1 - side).entry : (side ? diff.beforeOfFunction : diff.afterOfFunction)[function];
    return true;
}

void CompareView::showFunction(int side, Index function)
{
    if (!requestFunction(side, function))
        return;
    m_selection = {kNone, kNone};
    requestScenes();
}

void CompareView::showEntry(const DiffEntry& entry)
{
    if (entry.nodeBefore != kNone || entry.nodeAfter != kNone)
        return showNodes({entry.nodeBefore, entry.nodeAfter});
    if (entry.functionBefore != kNone && entry.functionAfter == kNone)
        showFunction(0, entry.functionBefore);
    else
        showFunction(1, entry.functionAfter != kNone ? entry.functionAfter : graphOf(1).entry);
    select({kNone, kNone});
}

void CompareView::showNodes(BothSides<Index> nodes)
{
    const int side = nodes[1] != kNone;
    const Index node = nodes.at(side);
    if (node == kNone)
        return select(nodes);
    bool needsScenes = requestFunction(side, graphOf(side).nodes[node].function);
    // What differs is never folded. Of another function, the folds are not known yet.
    const auto& statuses = side ? m_comparison.diff->statusAfter : m_comparison.diff->statusBefore;
    const IndexedScene* scene = m_canvases.at(side)->scene().get();
    const Index box = scene && !needsScenes ? scene->boxOfNode[node] : kNone;
    if (m_request.foldsUnchanged && statuses[node] == DiffStatus::Same
        && (!scene || needsScenes || (box != kNone && scene->boxes[box].fold != kNone))) {
        m_request.unfolded.at(side).push_back(node);
        needsScenes = true;
    }
    m_selection = nodes;
    if (needsScenes)
        requestScenes();
    else
        revealSelection();
}

void CompareView::showNodesAndRow(BothSides<Index> nodes)
{
    const int side = nodes[1] != kNone;
    m_differences->showRow(m_comparison.firstRowOf(side == 1, nodes.at(side)));
    showNodes(nodes);
}

void CompareView::select(BothSides<Index> nodes)
{
    m_selection = nodes;
    for (const int side : {0, 1})
        m_canvases.at(side)->setSelectedNode(nodes.at(side));
    m_inspector->describe(m_comparison, m_request.functions, nodes);
}

void CompareView::revealSelection()
{
    const int leader = m_selection[1] != kNone;
    select(m_selection);
    if (m_selection.at(leader) != kNone && m_canvases.at(leader)->scene())
        m_canvases.at(leader)->reveal(m_selection.at(leader));
    follow(leader);
}

void CompareView::unfold(int side, Index fold)
{
    const std::vector<Index>& nodes = m_folds.at(side).at(fold).nodes;
    for (const Index node : nodes)
        m_request.unfolded.at(side).push_back(node);
    m_selection = withPartner(side, nodes.front());
    requestScenes();
}

void CompareView::follow(int leader)
{
    const Canvas* leading = m_canvases.at(leader);
    Canvas* following = m_canvases.at(1 - leader);
    const IndexedScene* from = leading->scene().get();
    const IndexedScene* to = following->scene().get();
    if (m_isFollowing || !from || !to)
        return;
    const QScopedValueRollback once(m_isFollowing, true);
    const Canvas::View view = leading->view();
    const double sign = leader ? -1 : 1;
    double nearest = std::numeric_limits<double>::infinity();
    const auto consider = [&](Index box, double distance) {
        const Index partner = partnerOf(leader, from->boxes[box].node);
        if (partner != kNone && to->boxOfNode[partner] != kNone && distance < nearest) {
            nearest = distance;
            m_offset = sign * (to->layout.boxes[to->boxOfNode[partner]].center() - from->layout.boxes[box].center());
        }
    };
    // The selected pair stays side by side while it is on screen.
    const Index selected = m_selection.at(leader) == kNone ? kNone : from->boxOfNode[m_selection.at(leader)];
    if (selected != kNone && leading->rectOf(selected).intersects(leading->viewport()->rect()))
        consider(selected, -1);
    const QPointF reach(kAnchorReach, kAnchorReach);
    from->boxIndex.visit(QRectF(view.centre - reach, view.centre + reach), [&](Index box) {
        consider(box, (from->layout.boxes[box].center() - view.centre).manhattanLength());
    });
    following->setView({view.centre + sign * m_offset, view.zoom});
}

} // namespace irscope
