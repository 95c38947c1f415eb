#include "views/panels/support_panel.h"

#include "model/core/text.h"

#include <array>

namespace irscope {
namespace {

QColor colorOfPlace(const SupportMark& mark)
{
    // They stand out on both themes, and from the host's red and the selection's blue.
    static const std::array kRegionColors{QColor(0x1a7f37), QColor(0x8250df), QColor(0x0e8a8a), QColor(0x9a6700)};
    return mark.isTaken() ? kRegionColors[mark.region % kRegionColors.size()] : Theme::light().error;
}

} // namespace

std::vector<NodeMark> placementMarks(const ReviewPtr& review)
{
    const DevicePlacement* placement = review ? placementIn(review->result) : nullptr;
    if (!placement)
        return {};
    std::vector<NodeMark> marks(review->source->graph.nodes.size());
    for (const SupportMark& mark : placement->marks)
        marks[mark.node] = {colorOfPlace(mark), mark.isTaken() ? QString::number(mark.region).back() : QChar(u'H')};
    return marks;
}

SupportTable supportTable(const Accelerator& accelerator, const Snapshot& snapshot, Progress& progress)
{
    SupportTable table;
    if (!accelerator.takes(snapshot.document->dialect())) {
        table.summary = u"A file of %1 has no forecast."_s.arg(snapshot.document->formatName());
        return table;
    }
    const Graph& graph = snapshot.graph;
    const DevicePlacement placement = accelerator.forecast({*snapshot.document, graph, snapshot.program->get(progress)},
                                                           *snapshot.operators, progress);
    table.summary =
        u"%1 would take %2%3."_s.arg(accelerator.name, placement.share(),
                                     placement.assumption.isEmpty() ? QString() : u"; "_s + placement.assumption);
    table.badges.resize(graph.nodes.size());
    for (const SupportMark& mark : placement.marks) {
        const QString place = mark.isTaken() ? u"%1 region %2"_s.arg(accelerator.name).arg(mark.region) : u"host"_s;
        table.nodes.push_back(mark.node);
        table.badges[mark.node] = colorOfPlace(mark);
        table.rows.push_back({{place, graph.nodes[mark.node].id, mark.op, mark.condition},
                              mark.isTaken() ? &Theme::added : &Theme::error});
    }
    return table;
}

SupportPanel::SupportPanel(QWidget* parent)
    : FilterTable(u"Support"_s, {{u"Runs on"_s, 18}, {u"Node"_s, 20}, {u"Operator"_s, 22}, {u"Condition"_s}}, parent)
{
    connect(this, &FilterTable::rowChosen, this, [this](Index row) { Q_EMIT nodeChosen(m_nodes[row]); });
}

void SupportPanel::setTable(SupportTable table)
{
    clear();
    m_nodes = std::move(table.nodes);
    appendRows(std::move(table.rows));
    setSummary(table.summary);
}

} // namespace irscope
