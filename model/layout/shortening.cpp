#include "model/layout/alignment.h"

#include <algorithm>

namespace irscope::layered {
namespace {

constexpr Work kSpareShorteningWork = 12'000'000;
/// For each node and segment. With less, setting the problem up would take longer than working on it.
constexpr Work kLeastShorteningWork = 60;

Work weightedLength(const std::vector<Arc>& arcs, const Ranks& places)
{
    Work total = 0;
    for (const Arc& arc : arcs)
        total += Work{arc.weight} * (places[arc.to] - places[arc.from]);
    return total;
}

/// Keeps the picture as narrow as it is. Lopsided blocks are shortest in a diagonal, which is tiresome to scroll along.
void addBorders(const LayeredGraph& graph, std::vector<Arc>& arcs, Ranks& places)
{
    const auto [least, most] = std::ranges::minmax(places);
    const auto left = static_cast<Index>(places.size());
    const Index right = left + 1;
    places.insert(places.end(), {least, most});
    arcs.push_back({right, left, 0, least - most});
    for (const Range layer : graph.layers) {
        if (layer.count > 0)
            arcs.insert(arcs.end(), {{left, layer.first, 0, 0}, {layer.first + layer.count - 1, right, 0, 0}});
    }
}

} // namespace

/// As Gansner, Koutsofios, North and Vo (1993) do it: x is a rank in a graph whose arcs keep neighbours apart, and in
/// which each segment is a node that pulls at both its ends from the left.
void shortenSegments(const LayeredGraph& graph, const std::vector<double>& distances, const Aligner& aligner,
                     std::vector<double>& centres, const Effort& effort)
{
    const Work size = graph.nodeCount() + std::ssize(graph.segments);
    const Work allowed = effort.spare(kSpareShorteningWork, size);
    const auto isStraight = [&](const Segment& segment) { return centres[segment.upper] == centres[segment.lower]; };
    if (allowed < kLeastShorteningWork * size || std::ranges::all_of(graph.segments, isStraight))
        return;

    Ranks places;
    std::vector<Arc> arcs;
    for (Index node = 0; node < graph.nodeCount(); ++node) {
        places.push_back(static_cast<std::int32_t>(centres[node]));
        if (node > 0 && graph.layerOf[node - 1] == graph.layerOf[node])
            arcs.push_back({node - 1, node, 0, static_cast<std::int32_t>(distances[node - 1])});
    }
    for (Index id = 0; id < graph.segments.size(); ++id) {
        const Segment& segment = graph.segments[id];
        for (const Side side : kSides)
            arcs.push_back({static_cast<Index>(places.size()), segment.end(side), aligner.stiffness(id), 0});
        places.push_back(std::min(places[segment.upper], places[segment.lower]));
    }
    addBorders(graph, arcs, places);

    // The method's first step can lengthen arcs, so an unfinished run may be no gain.
    const Work before = weightedLength(arcs, places);
    shortenArcs(arcs, places, allowed, effort.progress);
    if (weightedLength(arcs, places) < before)
        std::copy_n(places.begin(), centres.size(), centres.begin());
}

} // namespace irscope::layered
