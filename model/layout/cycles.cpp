#include "model/layout/phases.h"

#include <algorithm>
#include <numeric>

namespace irscope::layered {
namespace {

/// The reverse of the order in which a depth-first search finishes. Only edges that close a cycle point back in it.
std::vector<Index> sortDepthFirst(const LayoutInput& input, const IndexLists& outgoing)
{
    std::vector<bool> hasOperand(input.boxes.size());
    for (const LayoutEdge& edge : input.edges) {
        if (edge.from != edge.to)
            hasOperand[edge.to] = true;
    }

    std::vector<Index> finished;
    finished.reserve(input.boxes.size());
    std::vector<Index> edgesTried(input.boxes.size(), kNone);
    std::vector<Index> path;
    const auto enter = [&](Index box) {
        if (edgesTried[box] == kNone) {
            edgesTried[box] = 0;
            path.push_back(box);
        }
    };
    // Starting from the inputs breaks a loop at the edge that leads back to its entry.
    for (const bool inputsOnly : {true, false}) {
        for (Index root = 0; root < input.boxes.size(); ++root) {
            if (!inputsOnly || !hasOperand[root])
                enter(root);
            while (!path.empty()) {
                const Index box = path.back();
                if (edgesTried[box] < outgoing[box].size()) {
                    enter(input.edges[outgoing[box][edgesTried[box]++]].to);
                } else {
                    finished.push_back(box);
                    path.pop_back();
                }
            }
        }
    }
    std::ranges::reverse(finished);
    return finished;
}

} // namespace

AcyclicGraph breakCycles(const LayoutInput& input)
{
    const std::size_t boxCount = input.boxes.size();
    const IndexLists outgoing =
        groupBy(boxCount, input.edges.size(), [&](Index edge) { return input.edges[edge].from; });
    AcyclicGraph graph;
    if (std::ranges::all_of(input.edges, [](const LayoutEdge& edge) { return edge.from < edge.to; })) {
        graph.sorted.resize(boxCount);
        std::iota(graph.sorted.begin(), graph.sorted.end(), 0);
    } else {
        graph.sorted = sortDepthFirst(input, outgoing);
    }
    std::vector<Index> placeOf(boxCount);
    for (Index place = 0; place < boxCount; ++place)
        placeOf[graph.sorted[place]] = place;

    // An edge that points back needs no reversed arc: the rest of its cycle already puts its user above its producer.
    std::vector<Index> latestArcTo(boxCount, kNone);
    graph.arcs.reserve(input.edges.size());
    graph.outgoing.resize(boxCount);
    graph.pulls.resize(boxCount);
    for (Index from = 0; from < boxCount; ++from) {
        const auto first = static_cast<Index>(graph.arcs.size());
        for (const Index edge : outgoing[from]) {
            const Index to = input.edges[edge].to;
            if (placeOf[to] <= placeOf[from])
                continue;
            ++graph.pulls[from];
            --graph.pulls[to];
            if (latestArcTo[to] != kNone && graph.arcs[latestArcTo[to]].from == from) {
                ++graph.arcs[latestArcTo[to]].weight;
            } else {
                latestArcTo[to] = graph.arcs.size();
                graph.arcs.push_back({from, to});
            }
        }
        graph.outgoing[from] = {first, static_cast<Index>(graph.arcs.size()) - first};
    }
    return graph;
}

} // namespace irscope::layered
