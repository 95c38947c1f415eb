#include "views/panels/support_panel.h"

#include "model/core/text.h"

#include <algorithm>

namespace irscope {

SupportTable supportTable(const Accelerator& accelerator, const Snapshot& snapshot, Progress& progress)
{
    const Graph& graph = snapshot.graph;
    const std::vector<SupportMark> marks = accelerator.forecast(graph, *snapshot.operators, progress);
    const qint64 taken = std::ranges::count(marks, true, &SupportMark::isTaken);
    SupportTable table;
    table.summary = u"A forecast: %1 would take %2 of %3 (green); the rest stay on the host (red)."_s.arg(
        accelerator.name, QString::number(taken), counted(std::ssize(marks), u"operator"_s));
    table.badges.resize(graph.nodes.size());
    for (const SupportMark& mark : marks) {
        const Node& node = graph.nodes[mark.node];
        const auto color = mark.isTaken ? &Theme::added : &Theme::error;
        table.nodes.push_back(mark.node);
        table.rows.push_back({{mark.isTaken ? accelerator.name : u"host"_s, node.id, node.op, mark.condition}, color});
        table.badges[mark.node] = Theme::light().*color;
    }
    return table;
}

SupportPanel::SupportPanel(QWidget* parent)
    : FilterTable(u"Support"_s, {{u"Runs on"_s, 10}, {u"Node"_s, 20}, {u"Operator"_s, 22}, {u"Condition"_s}}, parent)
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
