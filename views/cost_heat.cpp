#include "views/cost_heat.h"

#include "model/core/text.h"

#include <algorithm>
#include <cmath>

namespace irscope {

Heat costHeat(const Graph& graph, const Totals& totals, const CostMeasure& measure)
{
    std::vector<NodeFigure> figures;
    bool hasSymbols = false;
    for (Index index = 0; index < graph.nodes.size(); ++index) {
        const NodeKind kind = graph.nodes[index].kind;
        if (kind != NodeKind::Operator && kind != NodeKind::Call && kind != NodeKind::Control)
            continue;
        const Total& total = totals.nodes[index].*measure.total;
        hasSymbols = hasSymbols || total.symbolic != 0;
        figures.push_back(
            {index, total.unknownNodes ? std::nullopt : std::optional(std::max(totals.magnitudeOf(total), 0.0))});
    }
    const auto scale = [title = QString(measure.title), nodeCount = graph.nodes.size(),
                        hasSymbols](const std::vector<NodeFigure>& shown) {
        static constexpr double kLargestInteger = 9e18;
        double most = 1;
        for (const NodeFigure& each : shown)
            most = std::max(most, each.figure.value_or(0));
        Heat heat{title, u"0"_s, Total{std::llround(std::min(most, kLargestInteger))}.roundedText()};
        heat.colors.resize(nodeCount);
        for (const NodeFigure& each : shown) {
            if (!each.figure && heat.keys.empty())
                heat.keys.push_back({kUnknownHeat, u"unknown"_s});
            heat.colors[each.node] = each.figure ? heatColor(std::sqrt(*each.figure / most)) : kUnknownHeat;
        }
        if (hasSymbols)
            heat.keys.push_back({{}, u"each symbolic size taken as 1"_s});
        return heat;
    };
    return heatFrom({std::move(figures), true, scale});
}

} // namespace irscope
