#include "views/canvas/heat_legend.h"

#include "model/core/text.h"
#include "views/canvas/block_heat.h"
#include "views/canvas/canvas.h"
#include "views/canvas/legend_painter.h"
#include "views/theme.h"

#include <QEvent>
#include <QPainter>

namespace irscope {
namespace {

constexpr int kLegendInset = 10;

} // namespace

HeatLegend::HeatLegend(Canvas& canvas)
    : QWidget(canvas.viewport())
    , m_canvas(canvas)
{
    setAttribute(Qt::WA_TransparentForMouseEvents);
    canvas.viewport()->installEventFilter(this);
    connect(&canvas, &Canvas::sceneChanged, this, [this] {
        if (!m_heats.empty())
            recolor();
    });
    hide();
}

void HeatLegend::setHeat(const QObject* source, Heat heat)
{
    const bool wasThere = std::erase_if(m_heats, [source](const auto& each) { return each.first == source; }) > 0;
    if (!heat.colors.empty())
        m_heats.emplace_back(source, std::move(heat));
    else if (!wasThere)
        return;
    recolor();
}

void HeatLegend::recolor()
{
    const ScenePtr& scene = m_canvas.scene();
    m_shown = m_heats.empty() ? Heat() : scene ? heatOverBlocks(m_heats.back().second, *scene) : m_heats.back().second;
    const Heat* shown = heat();
    m_canvas.setNodeColors(shown ? shown->colors : std::vector<QColor>());
    setAccessibleName(shown ? u"Legend: "_s + shown->title : QString());
    place();
    setVisible(shown != nullptr);
    update();
}

void HeatLegend::place()
{
    const Heat* shown = heat();
    if (!shown)
        return;
    resize(legendSize(*shown, font()));
    move(kLegendInset, parentWidget()->height() - height() - kLegendInset);
}

bool HeatLegend::eventFilter(QObject* /*watched*/, QEvent* event)
{
    if (event->type() == QEvent::Resize)
        place();
    return false;
}

void HeatLegend::paintEvent(QPaintEvent* /*event*/)
{
    QPainter painter(this);
    paintLegend(painter, *heat(), Theme::of(palette()), rect());
}

} // namespace irscope
