#include "model/layout/path_sifting.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace irscope::layered {
namespace {

constexpr Work kWorkPerGap = 40;
constexpr Work kWorkPerSegment = 6;

} // namespace

PathSifter::PathSifter(const LayeredGraph& graph, Progress& progress, Work allowed)
    : m_graph(graph)
    , m_progress(progress)
    , m_work(allowed)
{
}

Order PathSifter::sift(Order order, const std::vector<Work>& crossings)
{
    m_order = std::move(order);
    m_placeOf.resize(m_order.size());
    for (Index place = 0; place < m_order.size(); ++place)
        m_placeOf[m_order[place]] = place;
    m_isOnPath.assign(m_order.size(), false);
    for (Index start = 0; start < m_order.size() && hasWorkLeft(); ++start) {
        if (m_isOnPath[start])
            continue;
        m_progress.poll();
        followPath(start);
        Work cells = 0;
        Work nearbyCrossings = 0;
        for (const Index node : m_path) {
            const Index layer = m_graph.layerOf[node];
            const Index above = std::max(layer, 1U) - 1;
            cells += Work{m_graph.layers[above].count} * m_graph.layers[layer].count;
            nearbyCrossings += crossings[above] + crossings[layer];
        }
        m_work -= std::ssize(m_path);
        if (nearbyCrossings > 0 && cells < m_work) {
            m_work -= cells;
            siftPath();
        }
    }
    return std::move(m_order);
}

void PathSifter::followPath(Index start)
{
    m_path.clear();
    for (Index node = start; node != kNone;) {
        m_path.push_back(node);
        m_isOnPath[node] = true;
        const auto ids = m_graph.below[node];
        node = kNone;
        // A path ends at a box with several ports, whose own segments could cross each other.
        if (ids.empty() || m_graph.segments[ids.front()].slot != m_graph.segments[ids.back()].slot)
            break;
        Work seen = 0;
        for (const Index id : ids) {
            const Segment& segment = m_graph.segments[id];
            if (!m_isOnPath[segment.lower] && static_cast<Work>(m_random()) % (seen += segment.weight) < segment.weight)
                node = segment.lower;
        }
    }
}

/// A shortest path through the layers, over the places that each node of the path could take.
void PathSifter::siftPath()
{
    const Index top = m_graph.layerOf[m_path.front()];
    const Index bottom = m_graph.layerOf[m_path.back()];
    m_choices.clear();
    m_tiesGoRight = m_random() % 2;
    m_costs.assign(top > 0 ? 1 : m_graph.layers[top].count, 0);
    if (top > 0)
        crossGap(top - 1, kNone, m_path.front());
    for (Index layer = top; layer <= bottom && layer + 1 < m_graph.layers.size(); ++layer)
        crossGap(layer, m_path[layer - top], layer < bottom ? m_path[layer - top + 1] : kNone);

    Index place = std::ranges::min_element(m_costs) - m_costs.begin();
    const auto stepUp = [&](Index placeCount) {
        place = m_choices[m_choices.size() - placeCount + place];
        m_choices.resize(m_choices.size() - placeCount);
    };
    if (bottom + 1 < m_graph.layers.size())
        stepUp(1);
    for (Index layer = bottom;; --layer) {
        moveTo(m_path[layer - top], m_graph.layers[layer].first + place);
        if (layer == top)
            break;
        stepUp(m_graph.layers[layer].count);
    }
}

Index PathSifter::placeBeside(Index node, Index pathNode) const
{
    const bool isRight = pathNode != kNone && m_placeOf[node] > m_placeOf[pathNode];
    return m_placeOf[node] - m_graph.layers[m_graph.layerOf[node]].first - isRight;
}

void PathSifter::surveyGap(Index upperLayer, Index upper, Index lower)
{
    m_bystanders.clear();
    m_pathWeight = 0;
    m_leavingBefore.assign(m_graph.layers[upperLayer + 1].count + 1, 0);
    m_enteringBefore.assign(m_graph.layers[upperLayer].count + 1, 0);
    m_enteringBeforePort.assign(1, 0);
    for (const Index node : m_graph.layers[upperLayer].of(m_order)) {
        const Index place = placeBeside(node, upper);
        Index slot = kNone;
        for (const Index id : m_graph.below[node]) {
            const Segment& segment = m_graph.segments[id];
            if (std::exchange(slot, segment.slot) != segment.slot)
                m_enteringBeforePort.push_back(m_enteringBeforePort.back());
            if (node == upper) {
                (segment.lower == lower ? m_pathWeight : m_leavingBefore[placeBeside(segment.lower, lower) + 1]) +=
                    segment.weight;
            } else if (segment.lower == lower) {
                m_enteringBefore[place + 1] += segment.weight;
                m_enteringBeforePort.back() += segment.weight;
            } else {
                const auto port = static_cast<Index>(m_enteringBeforePort.size() - 2);
                m_bystanders.push_back({place, port, placeBeside(segment.lower, lower), segment.weight});
            }
            m_work -= kWorkPerSegment;
        }
    }
    for (std::vector<Work>* weights : {&m_leavingBefore, &m_enteringBefore})
        std::partial_sum(weights->begin(), weights->end(), weights->begin());
    m_work -= kWorkPerGap;
}

/// Carries m_costs from the path's node above a gap to that below it. Either is kNone at an end of the path.
void PathSifter::crossGap(Index upperLayer, Index upper, Index lower)
{
    surveyGap(upperLayer, upper, lower);
    const Work leaving = m_leavingBefore.back();
    const Work entering = m_enteringBefore.back();
    // Each "steps" array tells how a kind of crossing changes as the path's node moves right, past another node.
    m_upperSteps.assign(m_enteringBefore.size(), 0);
    m_lowerSteps.assign(m_leavingBefore.size(), 0);
    m_pathSteps.assign(m_leavingBefore.size(), 0);
    for (const auto& [from, port, to, weight] : m_bystanders) {
        m_upperSteps[from] += weight * (m_leavingBefore[to] + m_leavingBefore[to + 1] - leaving);
        m_lowerSteps[to] += weight * (m_enteringBeforePort[port] + m_enteringBeforePort[port + 1] - entering);
        m_pathSteps[to] += weight * m_pathWeight;
    }

    const Index lowerPlaces = lower == kNone ? 1 : m_graph.layers[upperLayer + 1].count;
    m_nextCosts.assign(lowerPlaces, std::numeric_limits<Work>::max());
    m_choices.resize(m_choices.size() + lowerPlaces);
    const auto choices = std::span(m_choices).last(lowerPlaces);

    auto passed = m_bystanders.begin();
    Work costAtLeft = 0;
    for (Index from = 0; from < m_costs.size(); ++from) {
        const Work enteringBefore = m_enteringBefore[from];
        Work cost = m_costs[from] + costAtLeft;
        for (Index to = 0; to < lowerPlaces; ++to) {
            const Work total = cost + enteringBefore * m_leavingBefore[to]
                               + (entering - enteringBefore) * (leaving - m_leavingBefore[to]);
            if (total - m_tiesGoRight < m_nextCosts[to]) {
                m_nextCosts[to] = total;
                choices[to] = from;
            }
            cost += m_lowerSteps[to] + m_pathSteps[to];
        }
        costAtLeft += m_upperSteps[from];
        for (; passed != m_bystanders.end() && passed->upper == from; ++passed) {
            costAtLeft += passed->weight * m_pathWeight;
            m_pathSteps[passed->lower] -= 2 * passed->weight * m_pathWeight;
        }
    }
    std::swap(m_costs, m_nextCosts);
}

void PathSifter::moveTo(Index node, Index place)
{
    while (m_placeOf[node] != place) {
        const Index other = m_order[m_placeOf[node] < place ? m_placeOf[node] + 1 : m_placeOf[node] - 1];
        std::swap(m_order[m_placeOf[node]], m_order[m_placeOf[other]]);
        std::swap(m_placeOf[node], m_placeOf[other]);
    }
}

} // namespace irscope::layered
