#include "views/panels/graph_header.h"

#include "model/analysis/inferred_types.h"
#include "model/analysis/settable_sizes.h"
#include "model/core/text.h"
#include "views/canvas/canvas.h"
#include "views/panels/rich_text.h"
#include "views/theme.h"

#include <QHBoxLayout>
#include <QLabel>
#include <QPainter>
#include <QToolButton>

namespace irscope {
namespace {

QToolButton* toolButton(const QString& icon, const QString& name, const QString& keys)
{
    auto* button = new QToolButton;
    button->setIcon(themedIcon(icon));
    button->setAutoRaise(true);
    button->setObjectName(name);
    button->setAccessibleName(name);
    button->setToolTip(u"%1 (%2)"_s.arg(name, keys));
    return button;
}

class ElidedLabel : public QLabel {
public:
    ElidedLabel() { setTextFormat(Qt::PlainText); }

protected:
    void paintEvent(QPaintEvent* /*event*/) override
    {
        QPainter(this).drawText(rect(), alignment(), fontMetrics().elidedText(text(), Qt::ElideRight, width()));
    }
};

QString focusText(const Graph& graph, const Focus& focus)
{
    const QString node = elided(graph.nodes[focus.node].id, 20);
    return focus.kind == Focus::Kind::Upstream     ? u"What feeds %1"_s.arg(node)
           : focus.kind == Focus::Kind::Downstream ? u"What depends on %1"_s.arg(node)
                                                   : u"%1 around %2"_s.arg(counted(focus.depth, u"step"_s), node);
}

} // namespace

GraphHeader::GraphHeader(Canvas* canvas, QWidget* parent)
    : QWidget(parent)
    , m_format(plainLabel())
    , m_shapes(toolButton({}, u"Set shapes"_s, u"Ctrl+G"_s))
    , m_resetShapes(toolButton(u"close"_s, u"Back to the file's shapes"_s, u"Ctrl+Shift+G"_s))
    , m_back(toolButton(u"back"_s, u"Back"_s, u"Alt+Left"_s))
    , m_forward(toolButton(u"forward"_s, u"Forward"_s, u"Alt+Right"_s))
    , m_out(toolButton(u"outer"_s, u"Back to the outer function"_s, u"Backspace"_s))
    , m_focus(toolButton(u"close"_s, u"Show the whole function"_s, u"Alt+Home"_s))
    , m_listing(toolButton(u"text"_s, u"Show the text"_s, u"Ctrl+T"_s))
    , m_leftOpener(toolButton(u"left-pane"_s, u"Show the outline"_s, u"F9"_s))
    , m_rightOpener(toolButton(u"right-pane"_s, u"Show the inspector"_s, u"F9"_s))
    , m_function(new ElidedLabel)
{
    m_format->setObjectName(u"Format"_s);
    m_format->setStyleSheet(u"background: #2563b8; color: white; border-radius: 4px; padding: 0 8px"_s);
    m_function->setObjectName(u"Function"_s);
    m_function->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    m_out->hide();
    m_focus->setAutoRaise(false);
    m_focus->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    m_focus->hide();
    m_listing->setCheckable(true);
    m_listing->setChecked(true);
    m_listing->setShortcut(Qt::CTRL | Qt::Key_T);
    m_listing->hide();
    showHistory(false, false);
    QToolButton* zoomOut = toolButton(u"zoom-out"_s, u"Zoom out"_s, u"Ctrl+wheel"_s);
    QToolButton* actualSize = toolButton({}, u"Actual size"_s, u"Ctrl+1"_s);
    QToolButton* zoomIn = toolButton(u"zoom-in"_s, u"Zoom in"_s, u"Ctrl+wheel"_s);
    QToolButton* fit = toolButton(u"fit"_s, u"Fit"_s, u"Ctrl+0"_s);
    actualSize->setMinimumWidth(fontMetrics().horizontalAdvance(u" 0.001% "_s));

    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins(6, 5, 4, 5);
    layout->setSpacing(2);
    layout->addWidget(m_leftOpener);
    layout->addWidget(m_format);
    layout->addSpacing(6);
    for (QToolButton* button : {m_shapes, m_resetShapes, m_back, m_forward, m_out, m_focus})
        layout->addWidget(button);
    layout->addSpacing(4);
    layout->addWidget(m_function, 1);
    for (QToolButton* button : {m_listing, zoomOut, actualSize, zoomIn, fit, m_rightOpener})
        layout->addWidget(button);

    connect(m_shapes, &QToolButton::clicked, this, &GraphHeader::shapesRequested);
    connect(m_resetShapes, &QToolButton::clicked, this, &GraphHeader::storedShapesRequested);
    connect(m_out, &QToolButton::clicked, this, &GraphHeader::outerFunctionRequested);
    connect(m_back, &QToolButton::clicked, this, &GraphHeader::backRequested);
    connect(m_forward, &QToolButton::clicked, this, &GraphHeader::forwardRequested);
    connect(m_focus, &QToolButton::clicked, this, &GraphHeader::wholeFunctionRequested);
    connect(zoomOut, &QToolButton::clicked, canvas, [canvas] { canvas->zoomBy(1 / Canvas::kZoomStep); });
    connect(zoomIn, &QToolButton::clicked, canvas, [canvas] { canvas->zoomBy(Canvas::kZoomStep); });
    connect(actualSize, &QToolButton::clicked, canvas, &Canvas::showActualSize);
    connect(fit, &QToolButton::clicked, canvas, &Canvas::fit);
    connect(canvas, &Canvas::zoomChanged, actualSize, [actualSize](double zoom) {
        actualSize->setText(QString::number(zoom * 100, zoom < 0.01 ? 'g' : 'f', zoom < 0.01 ? 1 : 0) + u'%');
    });
}

void GraphHeader::showFormat(const Snapshot& snapshot)
{
    m_format->setText(snapshot.formatAndVersion());
    const bool isSet = !snapshot.overrides.isEmpty();
    m_shapes->setVisible(canSetShapes(snapshot));
    m_shapes->setText(isSet ? menuText(elided(snapshot.overrides.text(), 32)) : u"Shapes…"_s);
    m_shapes->setToolTip(
        plainToolTip({snapshot.overrides.text(), u"Set a batch size, a shape or a symbolic size (Ctrl+G)"_s}));
    m_shapes->setStyleSheet(
        isSet ? u"QToolButton { background: #f2b73d; color: black; border-radius: 4px; padding: 3px 6px }"
                "QToolButton:focus { text-decoration: underline }"_s
              : QString());
    m_resetShapes->setVisible(isSet);
}

void GraphHeader::showHistory(bool canGoBack, bool canGoForward)
{
    m_back->setEnabled(canGoBack);
    m_forward->setEnabled(canGoForward);
}

void GraphHeader::showScene(const IndexedScene& scene, const Exploration& exploration, bool canGoOut)
{
    m_out->setVisible(canGoOut);
    const bool isFocused = exploration.focus.kind != Focus::Kind::Everything;
    m_focus->setVisible(isFocused);
    if (isFocused)
        m_focus->setText(focusText(scene.snapshot->graph, exploration.focus));
    QStringList facts;
    if (scene.function != kNone) {
        facts << elided(printable(scene.snapshot->graph.functions[scene.function].name), 60)
              << (scene.showsBlocks
                      ? counted(scene.blocks->blocks[scene.function].operators, u"operator"_s) + u" in blocks"_s
                      : counted(std::ssize(scene.boxes), u"node"_s));
    }
    if (scene.snapshot->hasInferredTypes)
        facts << kInferredMark + u" inferred type"_s;
    if (scene.refusedExpansions)
        facts << counted(scene.refusedExpansions, u"node"_s) + u" too deep to expand"_s;
    if (scene.cutEdges)
        facts << counted(scene.cutEdges, u"long edge"_s) + u" cut: click a ○ to follow one"_s;
    m_function->setText(facts.join(u" · "_s));
    m_function->setToolTip(plainToolTip(facts));
}

} // namespace irscope
