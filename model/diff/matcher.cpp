#include "model/diff/matcher.h"

#include "model/diff/repair.h"

#include <QHash>
#include <QSet>

#include <algorithm>
#include <deque>

namespace irscope::diff {
namespace {

/// Of the users of one node, how many are asked whether they agree with an alignment.
constexpr std::size_t kMostUsersAsked = 8;

using Sides = std::array<std::vector<Index>, 2>;

qsizetype stemLength(const QString& name)
{
    qsizetype length = name.size();
    while (length > 0 && name[length - 1].isDigit())
        --length;
    return length;
}

/// For each node, the most exact of its labels that the other graph has too. So when every shape or
/// every weight differs, the nodes still line up by what they have in common.
std::vector<Hash> sharedLabels(const Outline& own, const Outline& other)
{
    QSet<Hash> known;
    for (Index node = 0; node < other.nodeCount(); ++node) {
        for (const Level level : {Exact, WithoutValues, WithoutTypes})
            known.insert(other.label(node)[level]);
    }
    std::vector<Hash> labels;
    labels.reserve(own.nodeCount());
    for (Index node = 0; node < own.nodeCount(); ++node) {
        const Label& label = own.label(node);
        labels.push_back(*std::find_if(label.begin(), label.end() - 1, [&](Hash it) { return known.contains(it); }));
    }
    return labels;
}

/// A node is aligned as two items, so that to change it costs less than to insert or replace it.
struct Tokens {
    Hash place = 0; ///< its operator, its operands' operators and its number of users
    Hash label = 0;
};
using TokensByNode = std::array<std::vector<Tokens>, 2>;

std::vector<Tokens> tokensOf(const Outline& own, const Outline& other)
{
    const std::vector<Hash> labels = sharedLabels(own, other);
    std::vector<Tokens> tokens(own.nodeCount());
    for (Index node = 0; node < own.nodeCount(); ++node) {
        Hash place = mix(own.label(node)[OperatorOnly], own.uses(node).size());
        for (const Index source : own.sources(node))
            place = mix(place, source == kNone ? 0 : own.label(source)[OperatorOnly]);
        tokens[node] = {place, labels[node]};
    }
    return tokens;
}

class Matcher {
public:
    Matcher(Matching& matching, const TokensByNode& tokens, bool usesNames, Progress& progress)
        : m_matching(matching)
        , m_before(matching.outline(0))
        , m_after(matching.outline(1))
        , m_tokens(tokens)
        , m_usesNames(usesNames)
        , m_progress(progress)
        , m_frontier(matching, progress)
        , m_repair(matching, m_frontier)
        , m_aligned{std::vector(m_before.nodeCount(), kNone), std::vector(m_after.nodeCount(), kNone)}
    {
    }

    void run()
    {
        pairFunctions();
        pairWeights();
        for (const Pair& functions : m_done) {
            for (const NodeKind kind : {NodeKind::Input, NodeKind::Output, NodeKind::Constant})
                restorePorts(functions, kind);
        }
    }

private:
    const Outline& outline(int side) const { return m_matching.outline(side); }
    const Function& function(int side, Index index) const { return outline(side).graph().functions[index]; }
    bool isFreeFunction(int side, Index index) const
    {
        return index != kNone && m_matching.functionPartners(side)[index] == kNone;
    }

    /// Pairs the items whose key, `keyOf(side, item)`, each side has once.
    template <typename KeyOf>
    static std::vector<Pair> byUniqueKey(const Sides& items, const KeyOf& keyOf)
    {
        if (items[0].empty() || items[1].empty())
            return {};
        std::array<std::vector<Hash>, 2> keys;
        for (const int side : {0, 1}) {
            for (const Index item : items[side])
                keys[side].push_back(keyOf(side, item));
        }
        std::vector<Pair> pairs = pairUniqueKeys(keys[0], keys[1]);
        for (Pair& pair : pairs)
            pair = {items[0][pair[0]], items[1][pair[1]]};
        return pairs;
    }

    /// The same, but the first with a key goes with the first, the second with the second...
    template <typename KeyOf>
    static std::vector<Pair> byKeyInTurn(const Sides& items, const KeyOf& keyOf)
    {
        std::array<QHash<Hash, Index>, 2> counts;
        return byUniqueKey(items, [&](int side, Index item) {
            const Hash key = keyOf(side, item);
            return key ? mix(key, counts[side][key]++) : 0;
        });
    }

    /// Unmatched functions that no node holds. The others are paired through their owners.
    Sides freeFunctions() const
    {
        Sides functions;
        for (const int side : {0, 1}) {
            for (Index index = 0; index < outline(side).graph().functions.size(); ++index) {
                if (isFreeFunction(side, index) && function(side, index).owner == kNone)
                    functions[side].push_back(index);
            }
        }
        return functions;
    }

    void addFunctions(const std::vector<Pair>& pairs)
    {
        for (const Pair& functions : pairs) {
            if (!isFreeFunction(0, functions[0]) || !isFreeFunction(1, functions[1]))
                continue;
            m_matching.pairFunctions(functions);
            m_pending.push_back(functions);
        }
    }

    void pairFunctions()
    {
        const auto name = [&](int side, Index index) -> Hash { return qHash(function(side, index).name); };
        const auto content = [&](int side, Index index) { return outline(side).functionHash(index); };
        const Pair entries{m_before.graph().entry, m_after.graph().entry};
        if (entries[0] != kNone && entries[1] != kNone && name(0, entries[0]) == name(1, entries[1]))
            addFunctions({entries});
        if (m_usesNames) {
            addFunctions(byUniqueKey(freeFunctions(), name));
        } else {
            // Two kernels with one signature look the same from here, so they wait for their callers.
            addFunctions(byUniqueKey(freeFunctions(), [&](int side, Index index) {
                return function(side, index).kind == FunctionKind::Kernel ? 0 : content(side, index);
            }));
        }
        addFunctions({entries});
        matchPending();
        addFunctions(byUniqueKey(freeFunctions(), name));
        matchPending();
        addFunctions(byKeyInTurn(freeFunctions(), content));
        matchPending();
    }

    void pairBodies(Pair nodes)
    {
        const auto before = m_before.graph().bodiesOf(m_before.node(nodes[0]));
        const auto after = m_after.graph().bodiesOf(m_after.node(nodes[1]));
        if (before.size() != after.size()) {
            const Sides bodies{std::vector(before.begin(), before.end()), std::vector(after.begin(), after.end())};
            addFunctions(byKeyInTurn(bodies, [&](int side, Index body) { return outline(side).functionHash(body); }));
        }
        for (std::size_t body = 0; body < std::min(before.size(), after.size()); ++body)
            addFunctions({{before[body], after[body]}});
    }

    void matchPending()
    {
        for (; !m_pending.empty(); m_pending.pop_front()) {
            m_progress.poll();
            const Pair functions = m_done.emplace_back(m_pending.front());
            matchNodes(functions);
            if (!m_usesNames)
                m_repair.run(functions);
            for (const Index node : m_before.order(functions[0])) {
                if (m_before.node(node).bodies.count && !m_matching.isFree(0, node))
                    pairBodies({node, m_matching.partner(0, node)});
            }
        }
    }

    Sides freeNodes(Pair functions) const
    {
        Sides nodes;
        for (const int side : {0, 1}) {
            std::ranges::copy_if(outline(side).order(functions[side]), std::back_inserter(nodes[side]),
                                 [&](Index node) { return m_matching.isFree(side, node); });
        }
        return nodes;
    }

    void add(const std::vector<Pair>& pairs)
    {
        for (const Pair& nodes : pairs)
            m_matching.pair(nodes);
    }

    void addAndGrow(const std::vector<Pair>& pairs)
    {
        add(pairs);
        for (const Pair& nodes : pairs)
            m_frontier.surround(nodes);
        m_frontier.grow(Frontier::Reach::Plausible);
    }

    Hash nameKey(int side, Index node) const
    {
        const Hash name = outline(side).nameHint(node);
        return name ? mix(name, outline(side).label(node)[OperatorOnly]) : 0;
    }

    void matchNodes(Pair functions)
    {
        if (m_usesNames)
            add(byUniqueKey(freeNodes(functions), [&](int side, Index node) { return nameKey(side, node); }));
        add(confirmedAlignment(freeNodes(functions)));
        const Sides left = freeNodes(functions);
        if (left[0].empty() || left[1].empty())
            return;
        for (const Index node : m_before.order(functions[0])) {
            if (!m_matching.isFree(0, node))
                m_frontier.surround({node, m_matching.partner(0, node)});
        }
        m_frontier.grow(Frontier::Reach::Certain);
        addAndGrow(byKeyInTurn(freeNodes(functions), [&](int side, Index node) -> Hash {
            return outline(side).node(node).kind == NodeKind::Output;
        }));
        matchLeftovers(functions);
    }

    /// Nodes without operands that no user has led to, and then what hangs on them.
    void matchLeftovers(Pair functions)
    {
        const auto isSource = [&](int side, Index node) {
            return std::ranges::all_of(outline(side).sources(node), [](Index source) { return source == kNone; });
        };
        addAndGrow(byUniqueKey(freeNodes(functions),
                               [&](int side, Index node) { return isSource(side, node) ? nameKey(side, node) : 0; }));
        // A node that lost or gained all its users.
        for (const int unusedSide : {0, 1}) {
            addAndGrow(byKeyInTurn(freeNodes(functions), [&](int side, Index node) {
                const bool fits = side != unusedSide || outline(side).uses(node).empty();
                return fits && isSource(side, node) ? outline(side).label(node)[Exact] : 0;
            }));
        }
        addAndGrow(byUniqueKey(freeNodes(functions), [&](int side, Index node) -> Hash {
            const bool isInput = outline(side).node(node).kind == NodeKind::Input;
            return isInput ? outline(side).position(node) + 1 : 0;
        }));
    }

    /// Lines the nodes up as two sequences, which settles how repeated blocks correspond, and keeps
    /// the pairs whose edges bear that out.
    std::vector<Pair> confirmedAlignment(const Sides& nodes)
    {
        std::array<std::vector<Hash>, 2> tokens;
        for (const int side : {0, 1}) {
            for (const Index node : nodes[side])
                tokens[side].insert(tokens[side].end(), {m_tokens[side][node].place, m_tokens[side][node].label});
        }
        std::vector<Pair> pairs = alignSequences(tokens[0], tokens[1], m_progress);
        std::erase_if(pairs, [](Pair pair) { return pair[0] % 2 || pair[1] % 2; });
        for (Pair& pair : pairs) {
            pair = {nodes[0][pair[0] / 2], nodes[1][pair[1] / 2]};
            m_aligned[0][pair[0]] = pair[1];
            m_aligned[1][pair[1]] = pair[0];
        }
        std::vector<Pair> confirmed;
        std::ranges::copy_if(pairs, std::back_inserter(confirmed), [&](Pair pair) { return isConfirmed(pair); });
        for (const Pair& pair : pairs)
            m_aligned[0][pair[0]] = m_aligned[1][pair[1]] = kNone;
        return confirmed;
    }

    Index likelyPartner(int side, Index node) const
    {
        return m_matching.isFree(side, node) ? m_aligned[side][node] : m_matching.partner(side, node);
    }

    /// Whether all neighbours are aligned alike. So the edge of each aligned stretch is left to the frontier.
    bool isConfirmed(Pair nodes) const
    {
        const auto isSame = [&](Index before, Index after) {
            return before == kNone ? after == kNone : after != kNone && likelyPartner(0, before) == after;
        };
        if (!std::ranges::equal(m_before.sources(nodes[0]), m_after.sources(nodes[1]), isSame))
            return false;
        const auto uses = m_before.uses(nodes[0]);
        return std::ranges::all_of(uses.first(std::min(uses.size(), kMostUsersAsked)), [&](const Use& use) {
            const Index user = likelyPartner(0, use.user);
            if (user == kNone)
                return m_before.node(use.user).function != m_before.node(nodes[0]).function;
            return use.slot < m_after.sources(user).size() && m_after.sources(user)[use.slot] == nodes[1];
        });
    }

    /// A weight goes with the one that most of its users' partners have in its place.
    void pairWeights()
    {
        const auto isFreeSource = [&](int side, Index node) {
            return m_matching.isFree(side, node) && !outline(side).node(node).operands.count;
        };
        std::vector<Pair> votes;
        for (Index before = 0; before < m_before.nodeCount(); ++before) {
            const Index after = m_matching.partner(0, before);
            const Index slotCount =
                after == kNone ? 0 : std::min(m_before.node(before).operands.count, m_after.node(after).operands.count);
            for (Index slot = 0; slot < slotCount; ++slot) {
                const Pair sources{m_before.producer(m_before.value(before, slot)),
                                   m_after.producer(m_after.value(after, slot))};
                if (isFreeSource(0, sources[0]) && isFreeSource(1, sources[1])
                    && (m_before.isFolded(sources[0]) || m_after.isFolded(sources[1])))
                    votes.push_back(sources);
            }
        }
        const auto nameOf = [&](int side, Index node) { return nameKey(side, node); };
        const auto freeSources = [&](Pair functions) {
            Sides sources;
            for (const int side : {0, 1}) {
                std::ranges::copy_if(outline(side).graph().nodesOf[functions[side]], std::back_inserter(sources[side]),
                                     [&](Index node) { return isFreeSource(side, node); });
            }
            return sources;
        };
        // A name settles a tie, and pairs a weight whose users were all removed.
        for (std::size_t vote = 0, count = votes.size(); vote < count; ++vote) {
            votes.push_back(votes[vote]);
            if (nameOf(0, votes[vote][0]) && nameOf(0, votes[vote][0]) == nameOf(1, votes[vote][1]))
                votes.push_back(votes[vote]);
        }
        add(pairByVotes(votes));
        for (const Pair& functions : m_done)
            add(byUniqueKey(freeSources(functions), nameOf));
    }

    /// Structure alone cannot tell sub(x, y) from sub(y, x). Where it has only permuted a function's
    /// inputs or outputs, they are put back, and the difference shows as wiring.
    void restorePorts(Pair functions, NodeKind kind)
    {
        Sides ports;
        for (const int side : {0, 1}) {
            for (const Index node : outline(side).graph().nodesOf[functions[side]]) {
                if (outline(side).node(node).kind == kind
                    && (kind != NodeKind::Constant || !outline(side).isFolded(node)))
                    ports[side].push_back(node);
            }
        }
        const auto isUnnamed = [&](Index node) { return m_before.node(node).name.isEmpty(); };
        const bool isCalled = m_before.isCalled(functions[0]) && m_after.isCalled(functions[1]);
        if (kind == NodeKind::Output ? isCalled || std::ranges::all_of(ports[0], isUnnamed)
                                     : isCalled && kind == NodeKind::Input) {
            if (ports[0].size() == ports[1].size())
                add(exchanged(
                    byUniqueKey(ports, [&](int side, Index node) { return outline(side).position(node) + 1; })));
            return;
        }
        std::vector<Pair> moved = byUniqueKey(ports, [&](int side, Index node) {
            return outline(side).node(node).name.isEmpty() ? 0 : nameKey(side, node);
        });
        std::erase_if(moved, [&](Pair pair) { return m_matching.partner(0, pair[0]) == pair[1]; });
        const auto isNumbered = [&](Pair pair) {
            const QString& name = m_before.node(pair[0]).name;
            return stemLength(name) < name.size();
        };
        if (moved.size() > 2 && std::ranges::all_of(moved, isNumbered))
            return; // the writer counted anew
        const std::vector<Pair> pairs = exchanged(moved);
        const auto keepsPlace = [&](Pair pair) {
            return m_before.position(pair[0]) == m_after.position(m_matching.partner(0, pair[0]));
        };
        if (kind == NodeKind::Constant || !std::ranges::all_of(pairs, keepsPlace))
            add(pairs);
    }

    /// Those of the wanted pairs that the matching has merely exchanged with each other.
    std::vector<Pair> exchanged(const std::vector<Pair>& wanted) const
    {
        QHash<Index, Index> afterOf;
        for (const Pair& pair : wanted) {
            if (m_matching.partner(0, pair[0]) != pair[1])
                afterOf.insert(pair[0], pair[1]);
        }
        std::vector<Pair> permuted;
        for (const Pair& start : wanted) {
            const std::size_t known = permuted.size();
            Index before = start[0];
            while (afterOf.contains(before)) {
                permuted.push_back({before, afterOf.take(before)});
                before = m_matching.partner(1, permuted.back()[1]);
            }
            if (before != start[0])
                permuted.resize(known);
        }
        return permuted;
    }

    Matching& m_matching;
    const Outline& m_before;
    const Outline& m_after;
    const TokensByNode& m_tokens;
    bool m_usesNames;
    Progress& m_progress;
    Frontier m_frontier;
    Repair m_repair;
    Sides m_aligned;
    std::deque<Pair> m_pending;
    std::vector<Pair> m_done;
};

struct Cost {
    std::int64_t differences = 0;
    std::int64_t changed = 0; ///< among the differences
    std::int64_t renamings = 0;
};

bool callsOthers(const Matching& matching, Pair nodes)
{
    const Graph& before = matching.outline(0).graph();
    const Graph& after = matching.outline(1).graph();
    return !std::ranges::equal(before.bodiesOf(before.nodes[nodes[0]]), after.bodiesOf(after.nodes[nodes[1]]), {},
                               [&](Index body) { return matching.functionPartners(0)[body]; });
}

Cost costOf(const Matching& matching)
{
    Cost cost;
    for (const int side : {0, 1}) {
        for (Index node = 0; node < matching.outline(side).nodeCount(); ++node) {
            const Index partner = matching.partner(side, node);
            if (matching.isWeight(side, node) || (side && partner != kNone))
                continue;
            const bool isChanged =
                partner != kNone && (matching.isChanged(node) || callsOthers(matching, {node, partner}));
            cost.changed += isChanged;
            cost.differences += partner == kNone || isChanged;
            if (partner != kNone && matching.outline(0).nameHint(node) != matching.outline(1).nameHint(partner)) {
                ++cost.renamings;
                // Another operator under another name is as much news as one node removed and one added.
                cost.differences +=
                    matching.outline(0).label(node)[OperatorOnly] != matching.outline(1).label(partner)[OperatorOnly];
            }
        }
    }
    return cost;
}

/// Whether the names end in a count without gaps, as when a writer numbers the nodes anew each time.
bool hasCountedNames(const Graph& graph)
{
    std::vector<bool> isTaken(graph.nodes.size() + 1);
    for (const Node& node : graph.nodes) {
        const qulonglong number = QStringView(node.name).sliced(stemLength(node.name)).toULongLong();
        if (number >= isTaken.size())
            return false;
        isTaken[number] = true;
    }
    return isTaken.size() > 1 && isTaken[1] && std::is_sorted(isTaken.begin() + 1, isTaken.end(), std::greater());
}

} // namespace

Matching matchGraphs(const Outline& before, const Outline& after, Progress& progress)
{
    const TokensByNode tokens{tokensOf(before, after), tokensOf(after, before)};
    Matching byNames(before, after);
    Matcher(byNames, tokens, true, progress).run();
    const Cost named = costOf(byNames);
    if (!named.differences)
        return byNames;

    Matching byStructure(before, after);
    Matcher(byStructure, tokens, false, progress).run();
    const Cost unnamed = costOf(byStructure);
    // In a run of equal nodes, to insert one here and remove one there looks like a single change and many
    // renamings. Names that are no running count know better.
    const bool trustsNames = named.changed <= unnamed.changed && !hasCountedNames(after.graph());
    const std::int64_t spared = trustsNames ? unnamed.renamings - named.renamings : 0;
    if (named.differences <= unnamed.differences + std::clamp<std::int64_t>(spared, 0, unnamed.differences))
        return byNames;
    return byStructure;
}

} // namespace irscope::diff
