#include "model/verify/trace.h"

#include "model/diff/common_form.h"
#include "model/verify/memory.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace irscope {
namespace {

/// An error within the tolerance still explains a later one that is up to so many times as large.
constexpr double kMostGrowth = 30;

/// The same in any layout, and nearly so for values that agree.
double energyOf(const program::Array& array)
{
    double sum = 0;
    for (std::int64_t at = 0; at < array.size(); ++at) {
        const double element = array.realAt(at);
        sum += std::isfinite(element) ? element * element : 0;
    }
    return sum;
}

IndexLists sitesByNode(const Runnable& model)
{
    return {model.graph().nodes.size(), [&](auto add) {
                for (Index site = 0; site < model.sites.size(); ++site)
                    add(model.sites[site].node, site);
            }};
}

/// By node of A, the node of B that should have the same value. A diff in common form also pairs nodes that are only
/// one step of each other, and pairs a layer where its partner's value is that of the last node merged into it.
std::vector<Index> partnersOfResults(const Runnable& a, const Runnable& b, const GraphDiff& found)
{
    std::vector<Index> partners = found.afterOfNode;
    if (!diff::comparesInCommonForm(*a.snapshot, *b.snapshot))
        return partners;
    const auto typeOf = [](const Graph& graph, Index node) {
        const ValueType* type = graph.typeOf(graph.mainValue(graph.nodes[node]));
        return type ? *type : ValueType();
    };
    for (const PairDiff& pair : found.changed) {
        const QString own = typeOf(a.graph(), pair.before).dtype;
        const QString other = typeOf(b.graph(), pair.after).dtype;
        if (std::ranges::count(pair.differences, DifferenceKind::Operator, &Difference::kind) > 0
            || (own != other && !own.isEmpty() && !other.isEmpty()))
            partners[pair.before] = kNone;
    }
    for (const Runnable::Site& site : a.sites) {
        const Node& node = a.graph().nodes[site.node];
        const bool isMerged =
            found.afterOfNode[site.node] == kNone && found.statusBefore[site.node] == DiffStatus::Same;
        if (!isMerged || node.kind != NodeKind::Operator)
            continue;
        for (const Operand& operand : a.graph().operandsOf(node)) {
            const Index layer = operand.value == kNone ? kNone : a.graph().values[operand.value].producer;
            if (layer != kNone && partners[layer] != kNone && a.graph().nodes[layer].kind == NodeKind::Operator
                && typeOf(a.graph(), site.node).text() == typeOf(b.graph(), partners[layer]).text())
                partners[site.node] = std::exchange(partners[layer], kNone);
        }
    }
    return partners;
}

/// Finds B's values by what they hold, since a fused layer or another dialect's operator is no node's equal.
class ValueFinder {
public:
    explicit ValueFinder(const TracedModel& model)
        : m_model(model)
    {
        for (Index value = 0; value < model.trace.activations.size(); ++value) {
            if (const program::Array& array = model.trace.activations[value]; !array.isNull() && !isFeatureless(array))
                m_byEnergy.emplace(std::pair(array.size(), energyOf(array)), value);
        }
    }

    std::optional<ValuePair> find(Index node, const program::Array& array, const Tolerance& tolerance) const
    {
        constexpr int kMostTries = 8;
        const double energy = energyOf(array);
        const double margin = array.dtype().bits() > 16 ? 1e-4 : 1e-2;
        const auto end = m_byEnergy.upper_bound({array.size(), energy * (1 + margin)});
        auto next = m_byEnergy.lower_bound({array.size(), energy * (1 - margin)});
        for (int tries = 0; next != end && tries < kMostTries; ++next, ++tries) {
            const Distance distance = distanceInAnyLayout(array, m_model.trace.activations[next->second], tolerance);
            const Index other = m_model.model.nodeOfValue[next->second];
            if (distance.agrees())
                return ValuePair{node, other, next->second, m_model.model.idOf(other), distance};
        }
        return std::nullopt;
    }

private:
    const TracedModel& m_model;
    std::multimap<std::pair<std::int64_t, double>, Index> m_byEnergy;
};

} // namespace

Trace traceOf(const Runnable& model, program::Arrays arguments, Progress& progress)
{
    const std::size_t count = model.program.values.size();
    Trace trace{{}, program::Arrays(count), std::vector<Index>(count, kNone)};
    Index made = 0;
    trace.results = model.run(std::move(arguments), progress, [&](Index value, const program::Array& array) {
        if (trace.order[value] != kNone)
            return;
        trace.order[value] = made++;
        if (model.isActivation(value))
            trace.activations[value] = array;
    });
    return trace;
}

double traceBytes(const Runnable& model)
{
    double bytes = 0;
    for (Index value = 0; value < model.program.values.size(); ++value)
        bytes += model.isActivation(value) ? bytesOf(model.program.values[value].type) : 0;
    return bytes;
}

ValuePairs pairValues(const TracedModel& a, const TracedModel& b, const GraphDiff& diff, const Tolerance& tolerance,
                      Progress& progress)
{
    const IndexLists sitesOfB = sitesByNode(b.model);
    const std::vector<Index> partners = partnersOfResults(a.model, b.model, diff);
    std::vector<Index> callsSeen(a.model.graph().nodes.size());
    std::optional<ValueFinder> finder;
    ValuePairs pairs;
    for (const Runnable::Site& site : a.model.sites) {
        progress.report(&site - a.model.sites.data(), a.model.sites.size());
        const Index partner = partners[site.node];
        const Index call = callsSeen[site.node]++;
        std::span<const Index> others;
        if (partner != kNone && call < sitesOfB[partner].size())
            others = b.model.sites[sitesOfB[partner][call]].values;
        for (std::size_t field = 0; field < site.values.size(); ++field) {
            const Index value = site.values[field];
            const program::Array& array = a.trace.activations[value];
            if (array.isNull() || pairs.contains(value))
                continue;
            if (field < others.size() && !b.trace.activations[others[field]].isNull()) {
                const Distance distance = distanceInAnyLayout(array, b.trace.activations[others[field]], tolerance);
                pairs.insert(value, {site.node, partner, others[field], b.model.idOf(partner), distance});
                if (distance.agrees() || a.model.graph().nodes[site.node].op == b.model.graph().nodes[partner].op)
                    continue;
            }
            if (!finder)
                finder.emplace(b);
            if (const std::optional<ValuePair> found = finder->find(site.node, array, tolerance))
                pairs.insert(value, *found);
        }
    }
    return pairs;
}

void walkBack(const program::Program& program, const std::vector<Index>& roots,
              const std::function<bool(Index value, Index user)>& visit)
{
    std::vector<bool> isReached(program.values.size());
    std::vector<std::pair<Index, Index>> pending;
    const auto reach = [&](const std::vector<Index>& values, Index user) {
        for (const Index value : values) {
            if (!isReached[value])
                pending.emplace_back(value, user);
            isReached[value] = true;
        }
    };
    for (reach(roots, kNone); !pending.empty();) {
        const auto [value, user] = pending.back();
        pending.pop_back();
        const Index producer = program.values[value].producer;
        if (!visit(value, user) || producer == kNone)
            continue;
        reach(program.operations[producer].operands, value);
        for (const Index region : program.operations[producer].regions)
            reach(program.regions[region].results, value);
    }
}

Index firstDivergingValue(const TracedModel& a, const ValuePairs& pairs, const std::vector<Index>& roots)
{
    Index first = kNone;
    std::vector<double> laterError(a.model.program.values.size());
    walkBack(a.model.program, roots, [&](Index value, Index user) {
        laterError[value] = user == kNone ? 0 : laterError[user];
        const auto pair = pairs.constFind(value);
        if (pair == pairs.cend())
            return a.trace.order[value] != kNone;
        const Distance& distance = pair->distance;
        if (distance.agrees() && distance.scaled * kMostGrowth <= laterError[value])
            return false;
        // The bar never sinks, so that the way back does not end in mere rounding.
        laterError[value] = distance.agrees() ? laterError[value] : distance.scaled;
        if (first == kNone || a.trace.order[value] < a.trace.order[first])
            first = value;
        return true;
    });
    return first;
}

} // namespace irscope
