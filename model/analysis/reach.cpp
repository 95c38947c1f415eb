#include "model/analysis/reach.h"

#include "model/analysis/function_links.h"

namespace irscope {
namespace {

/// A breadth-first search in the function of its first node.
class Search {
public:
    Search(const Graph& graph, Index node)
        : links(graph, graph.nodes[node].function)
        , m_steps(links.size(), kNone)
    {
        reach(links.placeOf(node), 0);
    }

    void reach(Index place, Index steps)
    {
        if (m_steps[place] != kNone)
            return;
        m_steps[place] = steps;
        m_queue.push_back(place);
    }

    /// `leave(place, steps)` calls reach() for the places that follow.
    template <typename Leave>
    std::vector<Index> run(const Leave& leave)
    {
        for (std::size_t next = 0; next < m_queue.size();) {
            const Index place = m_queue[next++];
            leave(place, m_steps[place]);
        }
        std::vector<Index> nodes;
        for (Index place = 0; place < links.size(); ++place) {
            if (m_steps[place] != kNone)
                nodes.push_back(links.nodes[place]);
        }
        return nodes;
    }

    const FunctionLinks links;

private:
    std::vector<Index> m_steps;
    std::vector<Index> m_queue;
};

std::vector<Index> follow(const Graph& graph, Index node, IndexLists FunctionLinks::*direction)
{
    Search search(graph, node);
    return search.run([&](Index place, Index steps) {
        for (const Index next : (search.links.*direction)[place])
            search.reach(next, steps + 1);
    });
}

} // namespace

std::vector<Index> neighbourhoodOf(const Graph& graph, Index node, Index depth)
{
    Search search(graph, node);
    const auto isWeight = [&](Index place) { return graph.nodes[search.links.nodes[place]].isWeight; };
    return search.run([&](Index place, Index steps) {
        if (steps > 0 && isWeight(place))
            return;
        for (const Index feeder : search.links.feeders[place]) {
            if (steps < depth || isWeight(feeder))
                search.reach(feeder, steps + 1);
        }
        for (const Index user : steps < depth ? search.links.users[place] : std::span<const Index>())
            search.reach(user, steps + 1);
    });
}

std::vector<Index> upstreamOf(const Graph& graph, Index node)
{
    return follow(graph, node, &FunctionLinks::feeders);
}

std::vector<Index> downstreamOf(const Graph& graph, Index node)
{
    return follow(graph, node, &FunctionLinks::users);
}

} // namespace irscope
