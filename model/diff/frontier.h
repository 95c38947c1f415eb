#pragma once

#include "model/diff/matching.h"

#include <functional>
#include <queue>

namespace irscope::diff {

/// Grows a matching from the pairs that it has to their neighbours, the best supported pair first.
class Frontier {
public:
    Frontier(Matching& matching, Progress& progress);

    /// An operand of a matched pair.
    struct Edge {
        Pair users{kNone, kNone};
        Index slot = 0;
    };
    /// What is taken to have happened.
    struct Assumption {
        Edge rewired;           ///< says nothing of its ends
        bool isInPlace = false; ///< operators were exchanged rather than inserted or removed
    };
    /// From now on pairs only nodes that `admits(side, node)`; null admits all.
    void confine(std::function<bool(int, Index)> admits, Assumption assumption);
    /// How often a node is used, but for the rewired edge.
    std::size_t useCount(int side, Index node) const;

    /// Considers the unmatched nodes around a matched pair.
    void surround(Pair nodes);
    enum class Reach {
        Certain,  ///< pairs that no neighbour speaks against
        Plausible ///< all that have more for them than against them
    };
    void grow(Reach reach);

private:
    struct Candidate {
        int score = 0;
        Pair nodes;

        bool operator<(const Candidate& other) const
        {
            return score != other.score ? score < other.score : nodes > other.nodes;
        }
    };
    /// What the operands, or the users, say of a pair.
    struct Evidence {
        int weight = 0;
        int doubts = 0;          ///< how much speaks against it
        bool confirms = false;   ///< one of them is matched, and agrees
        bool singlesOut = false; ///< and has no other neighbour that would do as well
        bool permits = false;    ///< there are none, or two unmatched ones look alike

        void add(int verdict);
    };

    void propose(Pair nodes);
    void proposeUsers(Pair nodes);
    std::vector<Index> freeUsers(int side, Index node) const;
    /// 0 for a pair that must not be made.
    int score(Pair nodes) const;
    Evidence fromOperands(Pair nodes) const;
    Evidence fromUsers(Pair nodes) const;
    bool feedsFreeNode(int side, Index source, Index node) const;
    bool isOnlyOfItsKind(Index source, Index user) const;
    bool lookAlike(Pair nodes) const;

    Matching& m_matching;
    const Outline& m_before;
    const Outline& m_after;
    std::function<bool(int, Index)> m_admits;
    Edge m_rewired;
    bool m_isInPlace = false;
    Progress& m_progress;
    std::priority_queue<Candidate> m_queue;
};

} // namespace irscope::diff
