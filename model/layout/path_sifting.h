#pragma once

#include "model/layout/phases.h"

#include <random>

namespace irscope::layered {

/// Takes whole downward paths out of the order, one at a time, and puts each back where it crosses least. That moves
/// a branch or a skip connection to the other side of a block, which no change within one layer can.
class PathSifter {
public:
    PathSifter(const LayeredGraph& graph, Progress& progress, Work allowed);

    bool hasWorkLeft() const { return m_work > 0; }
    /// Covers the graph with paths, other ones each time, and sifts those that pass a gap with crossings.
    Order sift(Order order, const std::vector<Work>& crossings);

private:
    /// A segment that does not touch the path. Its ends are counted from the left, without the path's nodes.
    struct Bystander {
        Index upper = 0;
        Index port = 0;
        Index lower = 0;
        Work weight = 0;
    };

    void followPath(Index start);
    void siftPath();
    Index placeBeside(Index node, Index pathNode) const;
    void surveyGap(Index upperLayer, Index upper, Index lower);
    void crossGap(Index upperLayer, Index upper, Index lower);
    void moveTo(Index node, Index place);

    const LayeredGraph& m_graph;
    Progress& m_progress;
    Work m_work;
    std::minstd_rand m_random;
    Order m_order;
    std::vector<Index> m_placeOf;
    std::vector<bool> m_isOnPath;
    std::vector<Index> m_path;
    /// Drawn for each path, which leads off a plateau.
    bool m_tiesGoRight = false;

    std::vector<Bystander> m_bystanders;
    Work m_pathWeight = 0;
    /// The weight of the path's side segments in one gap that end left of each place or port.
    std::vector<Work> m_leavingBefore;
    std::vector<Work> m_enteringBefore;
    std::vector<Work> m_enteringBeforePort;
    /// What the path has cost so far, for each place of its node in the current layer.
    std::vector<Work> m_costs;
    std::vector<Work> m_nextCosts;
    std::vector<Work> m_upperSteps;
    std::vector<Work> m_lowerSteps;
    std::vector<Work> m_pathSteps;
    /// For each gap and each place below it, the best place above it.
    std::vector<Index> m_choices;
};

} // namespace irscope::layered
