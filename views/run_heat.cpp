#include "views/run_heat.h"

#include "model/core/text.h"

#include <cmath>

namespace irscope {
namespace {

/// Inputs, outputs and weights keep their own colours.
std::vector<NodeFigure> figuresOf(const Graph& graph, const std::function<std::optional<double>(Index)>& figureOf)
{
    std::vector<NodeFigure> figures;
    for (Index node = 0; node < graph.nodes.size(); ++node) {
        const NodeKind kind = graph.nodes[node].kind;
        const std::optional<double> figure = figureOf(node);
        if (graph.nodes[node].computes()
            || (figure && kind != NodeKind::Input && kind != NodeKind::Output && kind != NodeKind::Constant))
            figures.push_back({node, figure});
    }
    return figures;
}

} // namespace

Heat magnitudeHeat(const Graph& graph, const RunResult& run)
{
    const auto magnitudeOf = [&run](Index node) {
        std::optional<double> largest;
        for (const ValueSummary& value : run.summaries[node]) {
            const bool isFinite = !value.statistics.nans && !value.statistics.infinities;
            largest = std::max(largest.value_or(0), isFinite ? value.magnitude() : HUGE_VAL);
        }
        return largest;
    };
    const auto scale = [nodeCount = graph.nodes.size()](const std::vector<NodeFigure>& shown) {
        return logarithmicHeat(u"Largest magnitude"_s, nodeCount, shown,
                               {u"all zero"_s, u"NaN or infinity"_s, u"did not run"_s});
    };
    return heatFrom({figuresOf(graph, magnitudeOf), false, scale});
}

std::array<Heat, 2> errorHeats(const Verification& verification)
{
    const Graph& before = verification.comparison.before->graph;
    std::vector<std::optional<double>> errors(before.nodes.size());
    for (const Verification::NodeError& node : verification.nodes)
        errors[node.a] = node.distance.scaled;
    Heat first = logarithmicHeat(u"Error, relative to range"_s, errors.size(),
                                 figuresOf(before, [&errors](Index node) { return errors[node]; }),
                                 {u"identical"_s, u"NaN, or another type"_s, u"not compared"_s});

    const Graph& after = verification.comparison.after->graph;
    Heat second = first;
    second.colors.assign(after.nodes.size(), {});
    for (const NodeFigure& each : figuresOf(after, [](Index) { return std::nullopt; }))
        second.colors[each.node] = kUnknownHeat;
    for (const Verification::NodeError& node : verification.nodes) {
        if (node.b != kNone)
            second.colors[node.b] = first.colors[node.a];
    }
    const QColor unknown(kUnknownHeat);
    if (std::ranges::count(second.colors, unknown) && !std::ranges::count(second.keys, unknown, &Heat::Key::color))
        second.keys.push_back({unknown, u"not compared"_s});
    return {std::move(first), std::move(second)};
}

} // namespace irscope
