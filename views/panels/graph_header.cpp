#include "views/panels/graph_header.h"

#include "model/core/text.h"
#include "views/canvas/canvas.h"
#include "views/panels/rich_text.h"
#include "views/theme.h"

#include <QHBoxLayout>
#include <QLabel>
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

} // namespace

GraphHeader::GraphHeader(Canvas* canvas, QWidget* parent)
    : QWidget(parent)
    , m_format(plainLabel())
    , m_out(toolButton(u"back"_s, u"Back to the outer function"_s, u"Backspace"_s))
    , m_function(plainLabel())
{
    m_format->setObjectName(u"Format"_s);
    m_format->setStyleSheet(u"background: #2563b8; color: white; border-radius: 4px; padding: 0 8px"_s);
    m_function->setObjectName(u"Function"_s);
    m_function->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    m_out->hide();
    QToolButton* zoomOut = toolButton(u"zoom-out"_s, u"Zoom out"_s, u"Ctrl+wheel"_s);
    QToolButton* actualSize = toolButton({}, u"Actual size"_s, u"Ctrl+1"_s);
    QToolButton* zoomIn = toolButton(u"zoom-in"_s, u"Zoom in"_s, u"Ctrl+wheel"_s);
    QToolButton* fit = toolButton(u"fit"_s, u"Fit"_s, u"Ctrl+0"_s);
    actualSize->setMinimumWidth(fontMetrics().horizontalAdvance(u" 0.001% "_s));

    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins(6, 5, 4, 5);
    layout->setSpacing(2);
    layout->addWidget(m_format);
    layout->addSpacing(6);
    layout->addWidget(m_out);
    layout->addWidget(m_function, 1);
    for (QToolButton* button : {zoomOut, actualSize, zoomIn, fit})
        layout->addWidget(button);

    connect(m_out, &QToolButton::clicked, this, &GraphHeader::outerFunctionRequested);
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
}

void GraphHeader::showScene(const IndexedScene& scene, bool canGoOut)
{
    m_out->setVisible(canGoOut);
    QStringList facts;
    if (scene.function != kNone) {
        facts << elided(printable(scene.snapshot->graph.functions[scene.function].name), 60)
              << counted(std::ssize(scene.boxes), u"node"_s);
    }
    if (scene.cutEdges)
        facts << counted(scene.cutEdges, u"long edge"_s) + u" cut: click a ○ to follow one"_s;
    m_function->setText(facts.join(u" · "_s));
    m_function->setToolTip(plainToolTip(facts));
}

} // namespace irscope
