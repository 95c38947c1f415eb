#include "model/analysis/block_order.h"

#include <algorithm>
#include <numeric>
#include <tuple>

namespace irscope {
namespace {

class BlockOrder {
public:
    BlockOrder(const Graph& graph, const FunctionLinks& links)
        : m_graph(graph)
        , m_links(links)
        , m_depths(links.size())
        , m_isPlaced(links.size())
    {
        sortByDepth();
        findSpine();
    }

    std::vector<Index> order(std::span<const std::size_t> labels, Index sharedFrom) &&
    {
        // A node's anchor is the depth of the last node of the spine that it depends on.
        std::vector<Index> anchors(m_links.size());
        for (const Index place : m_spine)
            anchors[place] = m_depths[place];
        std::vector<Index> early = m_spine;
        for (const Index place : m_sorted) {
            for (const Index feeder : m_links.feeders[place])
                anchors[place] = std::max(anchors[place], anchors[feeder]);
            if (isInner(place) && standsEarly(place, sharedFrom))
                early.push_back(place);
        }
        std::ranges::sort(
            early, {}, [&](Index place) { return std::tuple(anchors[place], m_depths[place], labels[place], place); });
        for (const Index place : early)
            placeWithFeeders(place);
        return std::move(m_order);
    }

private:
    const Node& nodeAt(Index place) const { return m_graph.nodes[m_links.nodes[place]]; }
    bool isInner(Index place) const { return m_depths[place] > 0; }

    /// Gives inner nodes a depth from 1.
    void sortByDepth()
    {
        std::vector<Index> waitingFor(m_links.size());
        for (Index place = 0; place < m_links.size(); ++place) {
            waitingFor[place] = m_links.feeders[place].size();
            if (waitingFor[place] == 0)
                m_sorted.push_back(place);
        }
        for (std::size_t next = 0; next < m_sorted.size(); ++next) {
            const Index place = m_sorted[next];
            const Node& node = nodeAt(place);
            const bool isSource = m_links.feeders[place].empty() && (node.isWeight || node.kind == NodeKind::Input);
            if (!isSource && node.kind != NodeKind::Output) {
                const Index feeder = deepestOf(m_links.feeders[place]);
                m_depths[place] = 1 + (feeder == kNone ? 0 : m_depths[feeder]);
            }
            for (const Index user : m_links.users[place]) {
                if (--waitingFor[user] == 0)
                    m_sorted.push_back(user);
            }
        }
    }

    /// The first of the deepest, or kNone if none is inner.
    Index deepestOf(std::span<const Index> places) const
    {
        const auto found = std::ranges::max_element(places, {}, [&](Index place) { return m_depths[place]; });
        return found != places.end() && isInner(*found) ? *found : kNone;
    }

    void findSpine()
    {
        for (Index place = deepestOf(m_sorted); place != kNone; place = deepestOf(m_links.feeders[place]))
            m_spine.push_back(place);
    }

    bool standsEarly(Index place, Index sharedFrom) const
    {
        const auto gathersResults = [&](Index user) {
            const std::span<const Index> next = m_links.users[user];
            return !isInner(user)
                   || (nodeAt(user).kind == NodeKind::Structure && next.size() == 1 && !isInner(next[0]));
        };
        const std::span<const Index> users = m_links.users[place];
        return users.empty() || users.size() >= sharedFrom || std::ranges::any_of(users, gathersResults);
    }

    void placeWithFeeders(Index root)
    {
        std::vector<std::pair<Index, Index>> path;
        const auto enter = [&](Index place) {
            if (isInner(place) && !m_isPlaced[place]) {
                m_isPlaced[place] = true;
                path.emplace_back(place, 0);
            }
        };
        for (enter(root); !path.empty();) {
            const Index place = path.back().first;
            if (const Index next = path.back().second++; next < m_links.feeders[place].size()) {
                enter(m_links.feeders[place][next]);
            } else {
                m_order.push_back(place);
                path.pop_back();
            }
        }
    }

    const Graph& m_graph;
    const FunctionLinks& m_links;
    std::vector<Index> m_depths;
    std::vector<Index> m_sorted;
    std::vector<Index> m_spine;
    std::vector<bool> m_isPlaced;
    std::vector<Index> m_order;
};

} // namespace

std::vector<Index> orderInBlocks(const Graph& graph, const FunctionLinks& links, std::span<const std::size_t> labels,
                                 Index sharedFrom)
{
    return BlockOrder(graph, links).order(labels, sharedFrom);
}

std::vector<std::int32_t> countOpenValues(const FunctionLinks& links, std::span<const Index> order)
{
    std::vector<Index> positions(links.size());
    for (Index position = 0; position < order.size(); ++position)
        positions[order[position]] = position;
    std::vector<std::int32_t> counts(order.size() + 1);
    for (Index position = 0; position < order.size(); ++position) {
        Index lastUse = position;
        for (const Index user : links.users[order[position]])
            lastUse = std::max(lastUse, positions[user]);
        ++counts[position + 1];
        --counts[lastUse + 1];
    }
    std::partial_sum(counts.begin(), counts.end(), counts.begin());
    return counts;
}

} // namespace irscope
