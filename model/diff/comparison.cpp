#include "model/diff/comparison.h"

#include "model/analysis/function_links.h"
#include "model/core/text.h"
#include "model/diff/common_form.h"
#include "model/diff/signature_order.h"

#include <algorithm>

namespace irscope {
namespace {

/// A box for fewer would hide nodes and save no room.
constexpr std::size_t kShortestStretch = 3;

/// How many shown nodes lie on the longest way to each place; kNone for those on or behind a cycle.
/// A path between two hidden nodes of one level passes no shown node, so they can share a box.
std::vector<Index> levelsOf(const FunctionLinks& links, const std::vector<bool>& isShown)
{
    std::vector<Index> levels(links.size());
    std::vector<std::size_t> waiting(links.size());
    std::vector<Index> ready;
    for (Index place = 0; place < links.size(); ++place) {
        waiting[place] = links.feeders[place].size();
        if (!waiting[place])
            ready.push_back(place);
    }
    while (!ready.empty()) {
        const Index place = ready.back();
        ready.pop_back();
        const Index step = isShown[place] && !links.feeders[place].empty();
        for (const Index user : links.users[place]) {
            levels[user] = std::max(levels[user], levels[place] + step);
            if (!--waiting[user])
                ready.push_back(user);
        }
    }
    for (Index place = 0; place < links.size(); ++place) {
        if (waiting[place])
            levels[place] = kNone;
    }
    return levels;
}

} // namespace

Index Comparison::firstRowOf(bool isAfter, Index node) const
{
    for (Index group = 0; node != kNone && group < changes->groups().size(); ++group) {
        for (Index position = 0; position < changes->groups()[group].count; ++position) {
            const DiffChangeList::Nodes nodes = changes->nodesOf(group, position);
            if ((isAfter ? nodes.after : nodes.before) == node)
                return changes->firstRowOf(group) + position;
        }
    }
    return kNone;
}

Comparison compare(const SnapshotPtr& before, const SnapshotPtr& after, Progress& progress)
{
    progress.beginStage(u"Comparing"_s);
    GraphDiff ofNodes = diff::comparesInCommonForm(*before, *after) ? diff::diffInCommonForm(*before, *after, progress)
                                                                    : diffGraphs(before->graph, after->graph, progress);
    const auto found = std::make_shared<const GraphDiff>(diff::withSignatureOrder(std::move(ofNodes), *before, *after));
    using GraphPtr = std::shared_ptr<const Graph>;
    return {before, after, found,
            std::make_shared<const DiffChangeList>(found, GraphPtr(before, &before->graph),
                                                   GraphPtr(after, &after->graph))};
}

std::vector<bool> holdersOfChanges(const Graph& graph, std::span<const DiffStatus> statuses)
{
    const IndexLists callersOf(graph.functions.size(), [&](auto add) {
        for (Index node = 0; node < graph.nodes.size(); ++node) {
            for (const Index body : graph.bodiesOf(graph.nodes[node]))
                add(body, node);
        }
    });
    std::vector<Index> pending;
    for (Index node = 0; node < graph.nodes.size(); ++node) {
        if (statuses[node] != DiffStatus::Same)
            pending.push_back(graph.nodes[node].function);
    }
    std::vector<bool> holds(graph.nodes.size());
    std::vector<bool> isDone(graph.functions.size());
    while (!pending.empty()) {
        const Index function = pending.back();
        pending.pop_back();
        if (isDone[function])
            continue;
        isDone[function] = true;
        for (const Index caller : callersOf[function]) {
            holds[caller] = true;
            pending.push_back(graph.nodes[caller].function);
        }
    }
    return holds;
}

std::vector<std::vector<Index>> unchangedStretches(const Graph& graph, Index function, const std::vector<bool>& kept,
                                                   std::span<const Index> alsoShown)
{
    const FunctionLinks links(graph, function);
    const auto isKept = [&](Index place) { return kept[links.nodes[place]]; };
    std::vector<bool> isShown(links.size());
    for (Index place = 0; place < links.size(); ++place) {
        const Node& node = graph.nodes[links.nodes[place]];
        isShown[place] = node.isWeight || node.kind == NodeKind::Input || node.kind == NodeKind::Output || isKept(place)
                         || std::ranges::any_of(links.feeders[place], isKept)
                         || std::ranges::any_of(links.users[place], isKept);
    }
    for (const Index node : alsoShown) {
        if (const Index place = links.placeOf(node); place != kNone)
            isShown[place] = true;
    }
    const std::vector<Index> levels = levelsOf(links, isShown);

    std::vector<std::vector<Index>> stretches;
    std::vector<bool> isTaken = isShown;
    for (Index start = 0; start < links.size(); ++start) {
        if (isTaken[start] || levels[start] == kNone)
            continue;
        std::vector<Index> stretch{start};
        isTaken[start] = true;
        for (std::size_t next = 0; next < stretch.size(); ++next) {
            for (const std::span<const Index> neighbours : {links.feeders[stretch[next]], links.users[stretch[next]]}) {
                for (const Index place : neighbours) {
                    if (!isTaken[place] && levels[place] == levels[start]) {
                        isTaken[place] = true;
                        stretch.push_back(place);
                    }
                }
            }
        }
        for (Index& place : stretch)
            place = links.nodes[place];
        if (stretch.size() >= kShortestStretch)
            stretches.push_back(std::move(stretch));
    }
    return stretches;
}

} // namespace irscope
