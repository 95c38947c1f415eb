#include "model/core/failure.h"
#include "model/layout/phases.h"

#include <algorithm>
#include <tuple>
#include <utility>

using namespace Qt::StringLiterals;

namespace irscope::layered {
namespace {

constexpr Work kDummiesAlwaysAllowed = 600'000;
constexpr Work kDummiesPerElement = 3;
/// About 2 GB of working memory.
constexpr Work kMostDummies = 16'000'000;

/// Dummies that some edges need in addition to those of the shorter edges of their value.
struct Purchase {
    double pricePerEdge = 0;
    Work dummies = 0;
    Range edges;
};

/// An edge that closes a cycle passes both of its boxes, and turns in the layers beyond them.
Work dummiesFor(const LayoutEdge& edge, const Ranks& ranks)
{
    const Work span = ranks[edge.to] - ranks[edge.from];
    return span > 0 ? span - 1 : 3 - span;
}

} // namespace

std::vector<bool> chooseCuts(const LayoutInput& input, const Values& values, const Ranks& ranks, bool allowStubs,
                             const Effort& effort)
{
    const auto lengthOf = [&](Index edge) { return dummiesFor(input.edges[edge], ranks); };
    const auto pointsDown = [&](Index edge) { return ranks[input.edges[edge].to] > ranks[input.edges[edge].from]; };
    Work needed = 0;
    for (Index value = 0; value < values.count; ++value) {
        Work trunk = 0;
        for (const Index edge : values.edges[value]) {
            if (pointsDown(edge))
                trunk = std::max(trunk, lengthOf(edge));
            else
                needed += lengthOf(edge);
        }
        needed += trunk;
    }

    std::vector<bool> isCut(input.edges.size());
    const Work elements = std::ssize(input.boxes) + std::ssize(input.edges);
    if (!allowStubs && needed > kMostDummies)
        throw Failure(u"the edges are too long to draw them all: together they pass %1 ranks"_s.arg(needed));
    if (!allowStubs || needed <= std::max(kDummiesPerElement * elements, effort.partOf(kDummiesAlwaysAllowed)))
        return isCut;

    // A trunk is bought piece by piece, at a price per edge served. That keeps one mask with a thousand users, and
    // cuts a thousand caches with one user each.
    std::vector<Index> sorted;
    std::vector<Purchase> purchases;
    for (Index value = 0; value < values.count; ++value) {
        const auto first = static_cast<Index>(sorted.size());
        for (const Index edge : values.edges[value])
            sorted.push_back(edge);
        std::ranges::sort(sorted.begin() + first, sorted.end(), {},
                          [&](Index edge) { return std::tuple(!pointsDown(edge), lengthOf(edge), edge); });
        const std::size_t firstPurchase = purchases.size();
        Work trunk = 0;
        for (Index place = first; place < sorted.size(); ++place) {
            const Index edge = sorted[place];
            const Work dummies = lengthOf(edge) - (pointsDown(edge) ? std::exchange(trunk, lengthOf(edge)) : 0);
            Purchase purchase{static_cast<double>(dummies), dummies, {place, 1}};
            // A piece is of no use without those before it, so one that is no dearer is bought with them.
            while (pointsDown(edge) && purchases.size() > firstPurchase
                   && purchases.back().pricePerEdge >= purchase.pricePerEdge) {
                purchase.dummies += purchases.back().dummies;
                purchase.edges = {purchases.back().edges.first, purchases.back().edges.count + purchase.edges.count};
                purchase.pricePerEdge = static_cast<double>(purchase.dummies) / purchase.edges.count;
                purchases.pop_back();
            }
            purchases.push_back(purchase);
        }
    }

    // Once some edges are cut, a wall of nearly as long ones helps nobody: keep well below the limit.
    Work allowed = std::max(kDummiesPerElement * elements / 2, effort.partOf(kDummiesAlwaysAllowed / 8));
    std::ranges::stable_sort(purchases, {}, &Purchase::pricePerEdge);
    for (const Purchase& purchase : purchases) {
        allowed -= purchase.dummies;
        for (const Index edge : purchase.edges.of(sorted))
            isCut[edge] = allowed < 0;
    }
    return isCut;
}

} // namespace irscope::layered
