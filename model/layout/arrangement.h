#pragma once

#include "model/layout/phases.h"

namespace irscope::layered {

enum class Average { Mean, Median };

/// An order of the layers, with the moves that untangle it.
class Arrangement {
public:
    Arrangement(const LayeredGraph& graph, Progress& progress);

    const Order& order() const { return m_order; }
    void setOrder(Order order);

    /// Sorts one layer after the other by where its nodes' neighbours on that side are.
    void sweep(Side side, Average average);
    /// Swaps neighbours in each layer while that removes crossings. Swapping on ties too leads off a plateau.
    void swapNeighbours(Side startingSide, bool swapsTies);
    /// For each layer, how many pairs of edges cross in the gap below it.
    void countCrossings(std::vector<Work>& crossings);

private:
    /// A segment as one of its nodes sees it.
    struct Link {
        Index node = 0;
        Index other = 0;
        float portOffset = 0; ///< the part of a place by which its port lies right of the other's place
        Index weight = 0;
    };
    /// Those to one side, by node. A layer's are neighbours, so one plain loop serves all its nodes.
    struct Links {
        std::vector<Link> all;
        std::vector<Index> firstOf;

        Range of(Range nodes) const
        {
            return {firstOf[nodes.first], firstOf[nodes.first + nodes.count] - firstOf[nodes.first]};
        }
    };
    /// The far end of a segment.
    struct End {
        double place = 0;
        Work weight = 0;
    };
    struct Member {
        Index node = 0;
        Range above; ///< in m_ends
        Range below;
    };
    /// Looking at each pair of so few has no branch to mispredict, and is quicker than a tree of sums.
    static constexpr std::size_t kMostSegmentsInPairs = 32;
    /// The compiler compares this many at once.
    static constexpr std::size_t kRow = 4;
    /// The places and weights of the segments between two layers.
    struct GapSegments {
        std::array<std::int32_t, kMostSegmentsInPairs> uppers{};
        std::array<float, kMostSegmentsInPairs> ports{};
        std::array<std::int32_t, kMostSegmentsInPairs> lowers{};
        std::array<Index, kMostSegmentsInPairs + kRow> weights{};
    };

    const Links& linksTo(Side side) const { return m_links[side == Side::Below]; }
    Range layerAt(Index step, Side startingSide) const;
    /// Puts the ends of all the layer's links into m_ends, from `first` on. Returns how many they are.
    Index gatherEnds(Range layer, Side side, Index first);
    /// A node's share of those. They are from left to right, if there are more than `mostUnsorted`.
    Range endsOf(Index node, Range layer, Side side, Index first, Index mostUnsorted);
    double averageOf(Range ends, Average average) const;
    void sortLayer(Range layer, Side side, Average average);
    void keyLooseNodes(Range layer, Side side);
    void swapInLayer(Range layer, bool swapsTies);
    Work gainOfSwap(Range left, Range right) const;
    Work crossingsByPairs(Range lower);
    Work crossingsBySums(Range upper, Range lower);

    const LayeredGraph& m_graph;
    Progress& m_progress;
    Order m_order;
    std::vector<Index> m_placeOf;
    std::array<Links, 2> m_links;

    std::vector<End> m_ends;
    std::vector<Member> m_members;
    std::vector<double> m_keys;
    std::vector<End> m_siblingKeys;
    std::vector<Work> m_sums;
    GapSegments m_gap;
};

} // namespace irscope::layered
