#include "model/analysis/stored_weights.h"

#include "model/analysis/array_name.h"
#include "model/core/failure.h"
#include "model/core/text.h"

#include <QHash>
#include <QSet>

#include <algorithm>

namespace irscope {

std::vector<StoredWeight> storedWeightsOf(const Graph& graph, Progress& progress)
{
    std::vector<StoredWeight> weights;
    QHash<QString, int> uses;
    for (Index value = 0; value < graph.values.size(); ++value) {
        progress.poll();
        if (const Value& it = graph.values[value]; it.tensor)
            ++uses[weights.emplace_back(StoredWeight{value, graph.nodes[it.producer].name, it.tensor}).name];
    }
    QSet<QString> taken;
    std::vector<StoredWeight*> nameless;
    for (StoredWeight& weight : weights) {
        if (uses.value(weight.name) == 1 && servesAsArrayName(weight.name))
            taken.insert(weight.name);
        else
            nameless.push_back(&weight);
    }
    for (StoredWeight* weight : nameless) {
        progress.poll();
        const QString id = QString(graph.nodes[graph.values[weight->value].producer].id).replace(u'/', u'_');
        weight->name = id;
        for (int number = 1; taken.contains(weight->name); ++number)
            weight->name = id + u'.' + QString::number(number);
        taken.insert(weight->name);
    }
    return weights;
}

std::int64_t weightsWithoutValues(const Graph& graph)
{
    if (graph.entry == kNone)
        return 0;
    return std::ranges::count_if(graph.nodesOf[graph.entry], [&](Index index) {
        const Node& node = graph.nodes[index];
        const Value* value = node.kind == NodeKind::Input && node.isWeight ? graph.mainValue(node) : nullptr;
        return value && !value->tensor;
    });
}

std::vector<WeightRange> rangesOfWeights(std::span<const StoredWeight> weights, Progress& progress)
{
    std::vector<WeightRange> ranges(weights.size());
    for (std::size_t position = 0; position < weights.size(); ++position) {
        progress.beginStage(u"Reading weight %1 of %2"_s.arg(position + 1).arg(weights.size()));
        try {
            ranges[position].statistics = rangeOf(*weights[position].tensor, progress);
        } catch (const Failure& failure) {
            ranges[position].failure = failure.diagnostic().message;
        }
    }
    return ranges;
}

} // namespace irscope
