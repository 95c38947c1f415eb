#pragma once

#include "model/diff/frontier.h"

namespace irscope::diff {

/// An edit that changes the order of a walk can make the alignment pair the wrong one of several
/// equal branches. This undoes the pairs around each cluster of differences, grows them again from
/// outside, and keeps the outcome if it has fewer.
class Repair {
public:
    Repair(Matching& matching, Frontier& frontier);

    void run(Pair functions);

private:
    using Region = std::array<std::vector<Index>, 2>;

    bool isSuspect(int side, Index node) const;
    /// The nodes nearest to one, on both sides, with their partners.
    Region regionAround(int side, Index node, std::size_t size);
    /// The pairs that border on the region, by their first node.
    std::vector<Index> borderOf(const Region& region);
    std::size_t costOf(const Region& region, const std::vector<Index>& border) const;
    bool isWiredAlike(const Region& region) const;
    std::vector<Frontier::Assumption> trialsFor(const Region& region) const;
    void improve(const Region& region);
    /// Gives the region's cost afterwards, which is at most `cost`.
    std::size_t regrow(const Region& region, const std::vector<Index>& border, std::size_t cost,
                       Frontier::Assumption assumption);
    void pairUnused(const Region& region);

    Matching& m_matching;
    Frontier& m_frontier;
    std::array<std::vector<Index>, 2> m_lastRegion;
    /// The last region that had the node well inside it.
    std::array<std::vector<Index>, 2> m_lastCore;
    Index m_regionCount = 0;
    /// Nodes that may still be visited, so that many differences cannot make it slow.
    std::int64_t m_budget;
};

} // namespace irscope::diff
