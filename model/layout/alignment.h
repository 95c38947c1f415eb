#pragma once

#include "model/layout/phases.h"

#include <array>
#include <numeric>

namespace irscope::layered {

/// Vertical runs of nodes that share one x.
struct Blocks {
    explicit Blocks(Index nodeCount)
        : head(nodeCount)
        , next(nodeCount, kNone)
    {
        std::iota(head.begin(), head.end(), 0);
    }

    void append(Index last, Index node)
    {
        next[last] = node;
        head[node] = head[last];
    }

    std::vector<Index> head;
    std::vector<Index> next;
};

/// Chooses which segments of an ordered graph are straight, in each of Brandes and Köpf's four layouts.
class Aligner {
public:
    /// `distances` holds the least distance from each node's centre to that of its right neighbour.
    Aligner(const LayeredGraph& graph, const std::vector<double>& distances, Progress& progress);

    Blocks align(Side towards, bool leftward) const;
    /// The cost of each pixel by which a segment runs sideways.
    Index stiffness(Index id) const;

private:
    /// Bytes, which can be set without a branch.
    using Flags = std::vector<std::uint8_t>;
    /// For each node, the left and the right median of the neighbours on one side that it may align with.
    using Medians = std::vector<std::array<Index, 2>>;
    /// For each layer, its node on a line down the middle of the graph, and whether the line goes on below it.
    struct Vertebra {
        Index node = kNone;
        bool continues = false;
    };
    using Spine = std::vector<Vertebra>;

    std::vector<Index> pathLengths(Side side) const;
    Flags findBypasses() const;
    void keepSideLinesAside(Side side, const std::vector<Index>& lengths, const Flags& isBypass);
    void protectTrunks(bool fromLeft);
    void findMedians(Index node, Side side);
    Spine findSpine(const std::vector<Index>& throughLengths, bool leftward) const;
    /// Appends the segments that may no longer be straight.
    void breakStaircases(Side towards, bool onLeft, std::vector<Index>& bent);

    const Medians& mediansTo(Side side) const { return m_medians[side == Side::Below]; }

    const LayeredGraph& m_graph;
    const std::vector<double>& m_distances;
    Progress& m_progress;
    Flags m_mayAlign;
    std::array<Medians, 2> m_medians;
    std::array<Spine, 2> m_spines; ///< by `leftward`
};

/// Moves placed nodes so that the segments run sideways as little as their stiffness asks, if the effort allows it.
void shortenSegments(const LayeredGraph& graph, const std::vector<double>& distances, const Aligner& aligner,
                     std::vector<double>& centres, const Effort& effort);

} // namespace irscope::layered
