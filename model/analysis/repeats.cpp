#include "model/analysis/repeats.h"

#include "model/analysis/block_order.h"
#include "model/registry/operator_registry.h"

#include <algorithm>
#include <map>
#include <queue>
#include <tuple>

// The nodes are put in one topological order, and a repeat is a periodic stretch of it. No path leaves such a
// stretch and comes back, which is why collapsing makes no cycle.
namespace irscope {
namespace {

constexpr Index kFewestNodes = 4;
/// Labels can repeat sooner than the wiring does, so a few multiples of their period are tried too.
constexpr int kMostPeriodsOfStretch = 8;
constexpr std::int64_t kWorkPerNode = 200;

/// Equal for nodes that look alike. Names, source positions and the values of weights do not count.
class Labeller {
public:
    Labeller(const Graph& graph, const OperatorRegistry& operators)
        : m_graph(graph)
        , m_keyAttributes(operators.map<QStringList>(column::kKeyAttributes))
    {
    }

    std::size_t labelOf(const Node& node)
    {
        std::size_t label = ownLabel(node);
        for (const Index body : m_graph.bodiesOf(node))
            label = qHashMulti(0, label, bodyLabel(body));
        return label;
    }

private:
    std::size_t ownLabel(const Node& node) const
    {
        // These have their callee as their label. A body speaks for itself, whatever its name.
        const bool namesCallee = node.bodies.count == 0 && (node.kind == NodeKind::Call || node.op.contains(u"call"));
        std::size_t label = qHashMulti(0, static_cast<int>(node.kind), node.op, namesCallee ? node.label : QString());
        for (const Operand& operand : m_graph.operandsOf(node))
            label = qHashMulti(0, label, operand.value == kNone ? kNone : m_graph.values[operand.value].type);
        for (const Value& result : m_graph.resultsOf(node))
            label = qHashMulti(1, label, result.type);
        for (const QString& name : node.attributes.count ? m_keyAttributes.get(node.op, {}) : QStringList()) {
            if (const AttributeValue* value = findAttribute(m_graph.attributesOf(node), name))
                label = qHashMulti(0, label, name, value->text());
        }
        return label;
    }

    std::size_t bodyLabel(Index body)
    {
        const auto [known, isNew] = m_bodyLabels.try_emplace(body);
        if (!isNew)
            return known->second;
        const Function& function = m_graph.functions[body];
        known->second = function.kind == FunctionKind::Kernel ? qHash(function.name) : 0;
        for (const Index index : m_graph.nodesOf[body]) {
            const Node& node = m_graph.nodes[index];
            known->second += qHash(qHashMulti(0, ownLabel(node), node.bodies.count ? node.label : QString()));
        }
        return known->second;
    }

    const Graph& m_graph;
    AttributeMap<QStringList> m_keyAttributes;
    std::map<Index, std::size_t> m_bodyLabels;
};

/// Positions from `first` to before `end`, whose labels repeat with the period.
struct Stretch {
    Index first = 0;
    Index end = 0;
    Index period = 1;

    Index count() const { return (end - first) / period; }
    /// How many nodes a reader need not look at.
    Index saving() const { return (count() - 1) * period; }
    bool isWorthCollapsing() const { return first < end && count() >= 2 && count() * period >= kFewestNodes; }
    bool operator<(const Stretch& other) const
    {
        return std::tuple(saving(), other.period, other.first, end)
               < std::tuple(other.saving(), period, first, other.end);
    }
};

/// Compares parts of a sequence by rolling hashes. A collision costs at most a repeat, since blocks are checked.
class Sequence {
public:
    explicit Sequence(std::vector<std::size_t> labels)
        : m_labels(std::move(labels))
    {
        constexpr std::uint64_t kBase = 0x9E3779B97F4A7C15;
        for (const std::size_t label : m_labels) {
            m_prefixes.push_back(m_prefixes.back() * kBase + label);
            m_powers.push_back(m_powers.back() * kBase);
        }
    }

    Index size() const { return m_labels.size(); }
    std::size_t operator[](Index position) const { return m_labels[position]; }

    /// A stretch of two periods or more holds a multiple of the period, so n log n places are looked at in all.
    std::vector<Stretch> periodicStretches(Progress& progress) const
    {
        std::vector<Stretch> stretches;
        QHash<std::pair<Index, Index>, int> periodsFound;
        for (Index period = 1; period <= size() / 2; ++period) {
            progress.poll();
            for (Index at = 0; at + period < size(); at += period) {
                if (m_labels[at] != m_labels[at + period])
                    continue;
                const Index before = longest(std::min(at, period), [&](Index length) {
                    return hashOf(at - length, length) == hashOf(at + period - length, length);
                });
                const Index after = longest(size() - at - period, [&](Index length) {
                    return hashOf(at, length) == hashOf(at + period, length);
                });
                const Stretch stretch{at - before, at + period + after, period};
                if (stretch.isWorthCollapsing()
                    && ++periodsFound[{stretch.first, stretch.end}] <= kMostPeriodsOfStretch)
                    stretches.push_back(stretch);
                at += after / period * period;
            }
        }
        return stretches;
    }

private:
    std::uint64_t hashOf(Index first, Index length) const
    {
        return m_prefixes[first + length] - m_prefixes[first] * m_powers[length];
    }

    template <typename Matches>
    static Index longest(Index limit, const Matches& matches)
    {
        Index length = 0;
        Index step = 1;
        for (; step <= limit - length && matches(length + step); step *= 2)
            length += step;
        for (; step > 0; step /= 2)
            length += step <= limit - length && matches(length + step) ? step : 0;
        return length;
    }

    std::vector<std::size_t> m_labels;
    std::vector<std::uint64_t> m_prefixes{0};
    std::vector<std::uint64_t> m_powers{1};
};

std::vector<std::size_t> labelsInOrder(std::span<const std::size_t> labels, std::span<const Index> order)
{
    std::vector<std::size_t> ordered;
    for (const Index place : order)
        ordered.push_back(labels[place]);
    return ordered;
}

/// Picks stretches that do not overlap, the greatest saving first.
class Chooser {
public:
    Chooser(const FunctionLinks& links, std::span<const std::size_t> labels, std::vector<Index> order)
        : m_links(links)
        , m_order(std::move(order))
        , m_sequence(labelsInOrder(labels, m_order))
        , m_positions(links.size(), kNone)
        , m_openValues(countOpenValues(links, m_order))
    {
        for (Index position = 0; position < m_order.size(); ++position)
            m_positions[m_order[position]] = position;
    }

    OrderedRepeats choose(Progress& progress) &&
    {
        m_candidates = std::priority_queue(std::less<Stretch>(), m_sequence.periodicStretches(progress));
        for (m_work = kWorkPerNode * m_links.size(); !m_candidates.empty() && m_work > 0; --m_work) {
            progress.poll();
            const Stretch stretch = m_candidates.top();
            m_candidates.pop();
            if (!splitAtChosen(stretch))
                tryStretch(aligned(stretch));
        }
        std::vector<Repeat> repeats;
        for (const auto& [end, stretch] : m_chosen) {
            Repeat& repeat = repeats.emplace_back(Repeat{.blockSize = stretch.period});
            for (Index position = stretch.first; position < end; ++position)
                repeat.nodes.push_back(m_links.nodes[m_order[position]]);
        }
        return {std::move(m_order), std::move(repeats)};
    }

private:
    void offer(const Stretch& stretch)
    {
        if (stretch.isWorthCollapsing())
            m_candidates.push(stretch);
    }

    /// If a chosen stretch overlaps this one, offers what is left on each side of it.
    bool splitAtChosen(const Stretch& stretch)
    {
        const auto taken = m_chosen.upper_bound(stretch.first);
        if (taken == m_chosen.end() || taken->second.first >= stretch.end)
            return false;
        offer({stretch.first, taken->second.first, stretch.period});
        offer({taken->second.end, stretch.end, stretch.period});
        return true;
    }

    /// Whole blocks only, starting where the fewest values pass from one to the next.
    Stretch aligned(const Stretch& stretch)
    {
        const Index length = stretch.count() * stretch.period;
        const auto cuts =
            std::span(m_openValues).subspan(stretch.first + stretch.period, stretch.end - stretch.first - length + 1);
        m_work -= std::ssize(cuts);
        const Index first = stretch.first + (std::ranges::min_element(cuts) - cuts.begin());
        return {first, first + length, stretch.period};
    }

    /// Takes it if all blocks are wired alike, and else offers the parts in which they are.
    void tryStretch(const Stretch& stretch)
    {
        Index first = stretch.first;
        for (Index block = first + stretch.period; block < stretch.end; block += stretch.period) {
            // The first block may be fed in any way. Each other must use the one before it as its neighbours do.
            const Index previous = block - stretch.period;
            if (!areAlike(previous, block, stretch.period, previous == first ? 0 : stretch.period))
                offer({std::exchange(first, block), block, stretch.period});
        }
        if (first == stretch.first)
            m_chosen.emplace(stretch.end, stretch);
        else
            offer({first, stretch.end, stretch.period});
    }

    /// An edge counts if it starts in its block, or at most `lookBack` nodes before it.
    bool areAlike(Index one, Index other, Index size, Index lookBack)
    {
        const auto placeIn = [&](Index block) {
            return [this, start = block - lookBack](Index feeder) {
                const Index position = m_positions[feeder];
                return position == kNone || position < start ? kNone : position - start;
            };
        };
        for (Index offset = 0; offset < size; ++offset) {
            --m_work;
            if (m_sequence[one + offset] != m_sequence[other + offset]
                || !std::ranges::equal(m_links.feeders[m_order[one + offset]], m_links.feeders[m_order[other + offset]],
                                       {}, placeIn(one), placeIn(other)))
                return false;
        }
        return true;
    }

    const FunctionLinks& m_links;
    std::vector<Index> m_order;
    Sequence m_sequence;
    std::vector<Index> m_positions;
    std::vector<std::int32_t> m_openValues;
    std::priority_queue<Stretch> m_candidates;
    std::map<Index, Stretch> m_chosen; ///< by end
    std::int64_t m_work = 0;
};

std::size_t savingOf(const std::vector<Repeat>& repeats)
{
    std::size_t saving = 0;
    for (const Repeat& repeat : repeats)
        saving += repeat.nodes.size() - repeat.blockSize;
    return saving;
}

} // namespace

QString Repeat::title() const
{
    return u"%L1 × block of %2"_s.arg(count()).arg(counted(blockSize, u"node"_s));
}

std::vector<Repeat> findRepeats(const Graph& graph, Index function, const OperatorRegistry& operators,
                                Progress& progress)
{
    return findOrderedRepeats(graph, function, operators, progress).repeats;
}

OrderedRepeats findOrderedRepeats(const Graph& graph, Index function, const OperatorRegistry& operators,
                                  Progress& progress)
{
    progress.beginStage(u"Finding repeated blocks"_s);
    const FunctionLinks links(graph, function);
    Labeller labeller(graph, operators);
    std::vector<std::size_t> labels;
    for (const Index node : links.nodes) {
        progress.poll();
        labels.push_back(labeller.labelOf(graph.nodes[node]));
    }
    // A value with two users may be two layers' mask, or one layer's own. Only the outcome tells.
    OrderedRepeats best;
    for (const Index sharedFrom : {3, 2}) {
        OrderedRepeats found = Chooser(links, labels, orderInBlocks(graph, links, labels, sharedFrom)).choose(progress);
        if (best.order.empty() || savingOf(found.repeats) > savingOf(best.repeats))
            best = std::move(found);
    }
    return best;
}

} // namespace irscope
