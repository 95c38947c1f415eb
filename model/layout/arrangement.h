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

    Range layerAt(Index step, Side startingSide) const;
    /// From left to right, if there are more than `mostUnsorted`.
    Range gatherEnds(Index node, Side side, Index mostUnsorted);
    double averageOf(Range ends, Average average) const;
    void sortLayer(Range layer, Side side, Average average);
    void keyLooseNodes(Range layer, Side side);
    void swapInLayer(Range layer, bool swapsTies);
    Work gainOfSwap(Range left, Range right) const;

    const LayeredGraph& m_graph;
    Progress& m_progress;
    Order m_order;
    std::vector<Index> m_placeOf;
    /// For a node, the part of a place that each of its ports takes.
    std::vector<float> m_slotWidth;

    std::vector<End> m_ends;
    std::vector<Member> m_members;
    std::vector<double> m_keys;
    std::vector<End> m_siblingKeys;
    std::vector<Work> m_sums;
};

} // namespace irscope::layered
