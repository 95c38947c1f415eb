#include "model/diff/repair.h"

#include <algorithm>

namespace irscope::diff {
namespace {

constexpr std::array<std::size_t, 3> kRegionSizes{32, 128, 512};
constexpr std::int64_t kLeastRepairBudget = 200'000;
constexpr std::size_t kMostTrials = 32;
/// Of one node's operands or users. A region does not spread through a node that has more.
constexpr std::size_t kMostRepairNeighbours = 64;

template <typename Visit>
void forNeighbours(const Outline& outline, Index node, const Visit& visit)
{
    if (outline.sources(node).size() <= kMostRepairNeighbours) {
        for (const Index source : outline.sources(node)) {
            if (source != kNone)
                visit(source);
        }
    }
    if (outline.uses(node).size() <= kMostRepairNeighbours) {
        for (const Use& use : outline.uses(node))
            visit(use.user);
    }
}

bool isHub(const Outline& outline, Index node)
{
    return std::max(outline.sources(node).size(), outline.uses(node).size()) > kMostRepairNeighbours;
}

} // namespace

Repair::Repair(Matching& matching, Frontier& frontier)
    : m_matching(matching)
    , m_frontier(frontier)
    , m_lastRegion{std::vector<Index>(matching.outline(0).nodeCount()),
                   std::vector<Index>(matching.outline(1).nodeCount())}
    , m_lastCore(m_lastRegion)
    , m_budget(kLeastRepairBudget + matching.outline(0).nodeCount())
{
}

void Repair::run(Pair functions)
{
    Region suspects;
    for (const int side : {0, 1})
        std::ranges::copy_if(m_matching.outline(side).order(functions[side]), std::back_inserter(suspects[side]),
                             [&](Index node) { return isSuspect(side, node); });
    if (suspects[0].size() + suspects[1].size() < 2)
        return;
    for (const std::size_t size : kRegionSizes) {
        const Index firstRegion = m_regionCount + 1;
        for (const int side : {0, 1}) {
            for (const Index node : suspects[side]) {
                if (m_budget > 0 && m_lastCore[side][node] < firstRegion && isSuspect(side, node))
                    improve(regionAround(side, node, size));
            }
        }
    }
}

bool Repair::isSuspect(int side, Index node) const
{
    return m_matching.isFree(side, node) || (side == 0 && m_matching.isChanged(node));
}

Repair::Region Repair::regionAround(int side, Index node, std::size_t size)
{
    ++m_regionCount;
    const Index function = m_matching.outline(side).node(node).function;
    std::vector<std::pair<int, Index>> queue;
    const auto enter = [&](int at, Index next) {
        const Index partner = m_matching.partner(at, next);
        const bool isAtHome = m_matching.outline(at).node(next).function
                              == (at == side ? function : m_matching.functionPartners(side)[function]);
        if (queue.size() >= 2 * size || m_lastRegion[at][next] == m_regionCount || !isAtHome
            || isHub(m_matching.outline(at), next) || (partner != kNone && isHub(m_matching.outline(1 - at), partner)))
            return;
        m_lastRegion[at][next] = m_regionCount;
        queue.emplace_back(at, next);
        if (partner != kNone) {
            m_lastRegion[1 - at][partner] = m_regionCount;
            queue.emplace_back(1 - at, partner);
        }
    };
    enter(side, node);
    Region region;
    for (std::size_t next = 0; next < queue.size(); ++next) {
        const int at = queue[next].first;
        region[at].push_back(queue[next].second);
        if (next < size / 2)
            m_lastCore[at][queue[next].second] = m_regionCount;
        forNeighbours(m_matching.outline(at), queue[next].second, [&](Index neighbour) { enter(at, neighbour); });
    }
    m_budget -= std::ssize(queue) / 2;
    return region;
}

std::vector<Index> Repair::borderOf(const Region& region)
{
    std::vector<Index> border;
    for (const int side : {0, 1}) {
        for (const Index node : region[side]) {
            forNeighbours(m_matching.outline(side), node, [&](Index neighbour) {
                if (m_lastRegion[side][neighbour] != m_regionCount && !m_matching.isFree(side, neighbour))
                    border.push_back(side ? m_matching.partner(side, neighbour) : neighbour);
            });
        }
    }
    std::ranges::sort(border);
    border.erase(std::unique(border.begin(), border.end()), border.end());
    for (const Index node : border)
        m_budget -=
            std::ssize(m_matching.outline(0).sources(node)) / 8 + std::ssize(m_matching.outline(0).uses(node)) / 64;
    return border;
}

std::size_t Repair::costOf(const Region& region, const std::vector<Index>& border) const
{
    return std::ranges::count_if(region[0], [&](Index node) { return isSuspect(0, node); })
           + std::ranges::count_if(region[1], [&](Index node) { return isSuspect(1, node); })
           + std::ranges::count_if(border, [&](Index node) { return m_matching.isChanged(node); });
}

std::vector<Frontier::Assumption> Repair::trialsFor(const Region& region) const
{
    // Where one node was rewired and others only seem so, all falls into place once that edge is ignored.
    std::vector<Frontier::Assumption> trials{{}, {.isInPlace = true}};
    for (const Index node : region[0]) {
        const Index slot = m_matching.isFree(0, node) ? kNone : m_matching.rewiredSlot(node);
        if (slot == kNone || trials.size() >= kMostTrials)
            continue;
        const Pair users{node, m_matching.partner(0, node)};
        trials.push_back({{users, slot}});
        if (m_matching.outline(0).sources(node).size() == 2 && m_matching.outline(1).sources(users[1]).size() == 2)
            trials.push_back({{users, 1 - slot}});
        // Or this edge is right, and it is the operand that was rewired and so paired with a sibling.
        const auto sourceOf = [&](int side) { return m_matching.outline(side).sources(users[side])[slot]; };
        const auto isInRegion = [&](int side) {
            return sourceOf(side) != kNone && m_lastRegion[side][sourceOf(side)] == m_regionCount;
        };
        if (!isInRegion(0) || !isInRegion(1)
            || m_matching.outline(0).label(sourceOf(0))[Exact] != m_matching.outline(1).label(sourceOf(1))[Exact])
            continue;
        for (Index inner = 0; inner < m_matching.outline(0).sources(sourceOf(0)).size() && trials.size() < kMostTrials;
             ++inner)
            trials.push_back({{{sourceOf(0), sourceOf(1)}, inner}});
    }
    return trials;
}

bool Repair::isWiredAlike(const Region& region) const
{
    return std::ranges::none_of(region[1], [&](Index node) { return m_matching.isFree(1, node); })
           && std::ranges::none_of(region[0], [&](Index node) {
                  return m_matching.isFree(0, node) || m_matching.rewiredSlot(node) != kNone;
              });
}

void Repair::improve(const Region& region)
{
    if (isWiredAlike(region))
        return;
    const std::vector<Index> border = borderOf(region);
    std::size_t cost = costOf(region, border);
    for (const Frontier::Assumption& trial : trialsFor(region)) {
        if (cost >= 2)
            cost = regrow(region, border, cost, trial);
    }
}

void Repair::pairUnused(const Region& region)
{
    std::array<std::vector<Hash>, 2> keys;
    for (const int side : {0, 1}) {
        for (const Index node : region[side]) {
            const bool isRoot = m_matching.isFree(side, node) && !m_frontier.useCount(side, node);
            keys[side].push_back(isRoot ? m_matching.outline(side).label(node)[Exact] : 0);
        }
    }
    for (const Pair& places : pairUniqueKeys(keys[0], keys[1])) {
        const Pair nodes{region[0][places[0]], region[1][places[1]]};
        m_matching.pair(nodes);
        m_frontier.surround(nodes);
    }
}

std::size_t Repair::regrow(const Region& region, const std::vector<Index>& border, std::size_t cost,
                           Frontier::Assumption assumption)
{
    m_budget -= std::ssize(region[0]);
    std::vector<Pair> earlier;
    for (const Index node : region[0]) {
        if (m_matching.isFree(0, node))
            continue;
        earlier.push_back({node, m_matching.partner(0, node)});
        m_matching.unpair(node);
    }
    m_frontier.confine([&](int side, Index node) { return m_lastRegion[side][node] == m_regionCount; }, assumption);
    if (const Frontier::Edge rewired = assumption.rewired; rewired.users[0] != kNone) {
        m_matching.pair(rewired.users);
        m_frontier.surround(rewired.users);
    }
    for (const Index node : border)
        m_frontier.surround({node, m_matching.partner(0, node)});
    // A function's ends are where a region that covers it starts from.
    for (const Pair& pair : earlier) {
        if (m_matching.outline(0).node(pair[0]).kind == NodeKind::Output && m_matching.isFree(0, pair[0])
            && m_matching.isFree(1, pair[1])) {
            m_matching.pair(pair);
            m_frontier.surround(pair);
        }
    }
    m_frontier.grow(Frontier::Reach::Certain);
    pairUnused(region);
    m_frontier.grow(Frontier::Reach::Plausible);
    // No edge leads to a node that lost all its users.
    for (const Pair& pair : earlier) {
        if (m_matching.isFree(0, pair[0]) && m_matching.isFree(1, pair[1]))
            m_matching.pair(pair);
    }
    m_frontier.confine(nullptr, {});
    if (const std::size_t now = costOf(region, border); now < cost)
        return now;
    for (const Index node : region[0]) {
        if (!m_matching.isFree(0, node))
            m_matching.unpair(node);
    }
    for (const Pair& pair : earlier)
        m_matching.pair(pair);
    return cost;
}

} // namespace irscope::diff
