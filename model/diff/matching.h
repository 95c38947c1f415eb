#pragma once

#include "model/diff/alignment.h"

namespace irscope::diff {

/// Which nodes and functions of two graphs are the same ones. Side 0 is before, and side 1 after.
class Matching {
public:
    Matching(const Outline& before, const Outline& after);

    const Outline& outline(int side) const { return *m_outlines[side]; }
    const std::vector<Index>& partners(int side) const { return m_partners[side]; }
    const std::vector<Index>& functionPartners(int side) const { return m_functionPartners[side]; }
    /// Takes kNone too.
    Index partner(int side, Index node) const { return node == kNone ? kNone : m_partners[side][node]; }
    bool isFree(int side, Index node) const { return node != kNone && m_partners[side][node] == kNone; }
    /// A parameter that is a weight in the other graph counts as one in both.
    bool isWeight(int side, Index node) const;

    void pair(Pair nodes);
    void unpair(Index before);
    void pairFunctions(Pair functions);

    /// Whether two operands take the same value, if need be through removed and added nodes.
    /// Two weights are the same if they are partners, or if both have elements to be compared by.
    bool areSameOperand(Pair values) const;
    /// A quick estimate for a matched node of side 0, by which matchings are compared.
    bool isChanged(Index before) const;
    /// The first operand in which the node and its partner differ, weights aside, or kNone.
    Index rewiredSlot(Index before) const;

private:
    /// The matched values and the weights that a value is computed from by unmatched nodes, as keys
    /// that both sides share.
    std::vector<Hash> originsOf(int side, Index value) const;

    std::array<const Outline*, 2> m_outlines;
    std::array<std::vector<Index>, 2> m_partners;
    std::array<std::vector<Index>, 2> m_functionPartners;
    /// Scratch for originsOf(), whose searches share a budget so that they stay linear in sum.
    mutable std::array<std::vector<Index>, 2> m_lastSearch;
    mutable Index m_searchCount = 0;
    mutable std::int64_t m_searchBudget = 0;
};

} // namespace irscope::diff
