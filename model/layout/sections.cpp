#include "model/layout/phases.h"

#include <numeric>

namespace irscope::layered {

Parts findSections(const LayoutInput& input, const Ranks& ranks)
{
    const std::int32_t rankCount = std::ranges::max(ranks) + 1;
    std::vector<Index> boxCounts(rankCount);
    for (const std::int32_t rank : ranks)
        ++boxCounts[rank];
    // Summed up, how many edges pass each rank. One that closes a cycle also passes the ranks of its ends.
    std::vector<std::int32_t> passing(rankCount + 1);
    for (const LayoutEdge& edge : input.edges) {
        const bool pointsDown = ranks[edge.from] < ranks[edge.to];
        ++passing[pointsDown ? ranks[edge.from] + 1 : ranks[edge.to]];
        --passing[pointsDown ? ranks[edge.to] : ranks[edge.from] + 1];
    }
    std::partial_sum(passing.begin(), passing.end(), passing.begin());

    // A waist's rank counts to the section that it starts.
    std::vector<Index> sectionOf(rankCount);
    Index section = 0;
    // Sections of one size keep all cores busy to the end.
    const std::size_t evenSize = ranks.size() / std::max<std::size_t>(1, ranks.size() / kLeastBoxesInSection);
    std::size_t boxesAbove = 0;
    std::size_t boxesLeft = ranks.size();
    for (std::int32_t rank = 0; rank < rankCount; ++rank) {
        const bool isDue = boxesAbove >= kLeastBoxesInSection && boxesLeft >= kLeastBoxesInSection
                           && ranks.size() - boxesLeft >= (section + 1) * evenSize;
        if (isDue && boxCounts[rank] == 1 && passing[rank] == 0) {
            ++section;
            boxesAbove = 0;
        }
        sectionOf[rank] = section;
        boxesAbove += boxCounts[rank];
        boxesLeft -= boxCounts[rank];
    }
    const auto addBoxes = [&](const auto& add) {
        for (Index box = 0; box < ranks.size(); ++box) {
            const Index own = sectionOf[ranks[box]];
            add(own, box);
            if (own > 0 && sectionOf[ranks[box] - 1] != own)
                add(own - 1, box);
        }
    };
    return {section + 1, IndexLists(section + 1, addBoxes), groupBy(section + 1, input.edges.size(), [&](Index edge) {
                return sectionOf[ranks[input.edges[edge].from]];
            })};
}

} // namespace irscope::layered
