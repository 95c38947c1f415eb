#include "views/timing_heat.h"

#include "model/core/text.h"
#include "views/canvas/block_heat.h"

namespace irscope {

Heat timingHeat(const TimedGraph& timed)
{
    if (!timed.timedNodes)
        return {};
    std::vector<NodeFigure> figures;
    for (const TimedEntry& entry : timed.entries) {
        if (entry.node != kNone)
            figures.push_back({entry.node, entry.microseconds});
    }
    for (const Index node : timed.untimed)
        figures.push_back({node, std::nullopt});
    const auto scale = [nodeCount = timed.snapshot->graph.nodes.size(),
                        guesses = timed.guessedNodes](const std::vector<NodeFigure>& shown) {
        Heat heat =
            logarithmicHeat(u"Time, log scale"_s, nodeCount, shown, {u"no time taken"_s, {}, u"not in the file"_s});
        for (QString* end : {&heat.low, &heat.high}) {
            if (!end->isEmpty())
                *end = durationText(end->toDouble()).replace(u".00 "_s, u" "_s).replace(u".0 "_s, u" "_s);
        }
        if (guesses)
            heat.keys.push_back({{}, u"≈ a guess (%1)"_s.arg(counted(guesses, u"node"_s))});
        return heat;
    };
    return heatFrom({std::move(figures), true, scale});
}

QHash<Index, QString> timeLabels(const TimedGraph& timed)
{
    QHash<Index, QString> labels;
    for (const TimedEntry& entry : timed.entries) {
        if (entry.node != kNone)
            labels.insert(entry.node, (entry.isGuess() ? u"≈ "_s : QString()) + durationText(entry.microseconds));
    }
    return labels;
}

void colorByTime(Scene& scene, const TimedGraph& timed)
{
    if (timed.timedNodes && scene.snapshot == timed.snapshot)
        scene.heat = std::make_shared<const Heat>(heatOverBlocks(timingHeat(timed), scene));
}

} // namespace irscope
