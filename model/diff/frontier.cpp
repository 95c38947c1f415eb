#include "model/diff/frontier.h"

#include <algorithm>

namespace irscope::diff {
namespace {

/// How many operands or users of one node are weighed. A node with more users is a hub, and to
/// share one says little.
constexpr std::size_t kMostNeighbours = 8;

constexpr int kAgrees = 8;
constexpr int kAgreesOnHub = 3;
constexpr int kAgreesThroughOne = 4;
constexpr int kLooksAlike = 2;
constexpr int kChangedPlaces = 1;
constexpr int kUnexplained = -2;
constexpr int kConflicts = -5;
constexpr std::array<int, LevelCount> kLikeness{8, 7, 6, 4};

/// Scores come in bands, so that a pair with fewer doubts goes first however much else supports another.
constexpr int kBandWidth = 1000;
constexpr int kDoubtsOfGuess = 4;
constexpr int kMostDoubts = 12;
constexpr int kCertain = (kMostDoubts + 1) * kBandWidth;

template <typename T>
std::span<const T> firstFew(std::span<const T> items)
{
    return items.first(std::min(items.size(), kMostNeighbours));
}

Index sourceAt(const Outline& outline, Index node, Index slot)
{
    return slot < outline.sources(node).size() ? outline.sources(node)[slot] : kNone;
}

bool isPort(NodeKind kind)
{
    return kind == NodeKind::Input || kind == NodeKind::Output;
}

} // namespace

Frontier::Frontier(Matching& matching, Progress& progress)
    : m_matching(matching)
    , m_before(matching.outline(0))
    , m_after(matching.outline(1))
    , m_progress(progress)
{
}

void Frontier::confine(std::function<bool(int, Index)> admits, Assumption assumption)
{
    m_admits = std::move(admits);
    m_rewired = assumption.rewired;
    m_isInPlace = assumption.isInPlace;
}

void Frontier::surround(Pair nodes)
{
    const auto before = m_before.sources(nodes[0]);
    const auto after = m_after.sources(nodes[1]);
    const std::size_t shared = std::min(before.size(), after.size());
    for (std::size_t slot = 0; slot < shared; ++slot) {
        if (nodes == m_rewired.users && slot == m_rewired.slot)
            continue;
        const Pair sources{before[slot], after[slot]};
        if (before.size() != after.size())
            propose({before[before.size() - 1 - slot], after[after.size() - 1 - slot]});
        if (!m_matching.isFree(0, sources[0]) || !m_matching.isFree(1, sources[1]))
            continue;
        propose(sources);
        if (m_isInPlace)
            continue;
        // One of the two may be an inserted node.
        for (const Index further : firstFew(m_before.sources(sources[0])))
            propose({further, sources[1]});
        for (const Index further : firstFew(m_after.sources(sources[1])))
            propose({sources[0], further});
    }
    proposeUsers(nodes);
}

std::vector<Index> Frontier::freeUsers(int side, Index node) const
{
    std::vector<Index> users;
    for (const Use& use : m_matching.outline(side).uses(node)) {
        if (m_matching.isFree(side, use.user) && (users.empty() || users.back() != use.user))
            users.push_back(use.user);
    }
    return users;
}

void Frontier::proposeUsers(Pair nodes)
{
    std::array users{freeUsers(0, nodes[0]), freeUsers(1, nodes[1])};
    if (users[0].size() <= kMostNeighbours && users[1].size() <= kMostNeighbours) {
        for (const Index before : users[0]) {
            for (const Index after : users[1]) {
                propose({before, after});
                if (m_isInPlace)
                    continue;
                for (const Use& further : firstFew(m_before.uses(before)))
                    propose({further.user, after});
                for (const Use& further : firstFew(m_after.uses(after)))
                    propose({before, further.user});
            }
        }
        return;
    }
    // Too many to try each with each: equal labels are paired in turn.
    const auto labelOf = [&](int side, Index node) { return m_matching.outline(side).label(node)[Exact]; };
    for (const int side : {0, 1})
        std::ranges::stable_sort(users[side], std::less(), [&](Index node) { return labelOf(side, node); });
    for (std::size_t one = 0, other = 0; one < users[0].size() && other < users[1].size();) {
        const Hash before = labelOf(0, users[0][one]);
        const Hash after = labelOf(1, users[1][other]);
        if (before == after)
            propose({users[0][one], users[1][other]});
        one += before <= after;
        other += after <= before;
    }
}

void Frontier::propose(Pair nodes)
{
    if (const int found = score(nodes))
        m_queue.push({found, nodes});
}

void Frontier::grow(Reach reach)
{
    while (!m_queue.empty() && (reach == Reach::Plausible || m_queue.top().score >= kCertain)) {
        m_progress.poll();
        const Candidate candidate = m_queue.top();
        m_queue.pop();
        const int now = score(candidate.nodes);
        if (now >= candidate.score) {
            m_matching.pair(candidate.nodes);
            surround(candidate.nodes);
        } else if (now) {
            m_queue.push({now, candidate.nodes});
        }
    }
}

int Frontier::score(Pair nodes) const
{
    if (!m_matching.isFree(0, nodes[0]) || !m_matching.isFree(1, nodes[1]))
        return 0;
    if (m_admits && (!m_admits(0, nodes[0]) || !m_admits(1, nodes[1])))
        return 0;
    const Node& before = m_before.node(nodes[0]);
    const Node& after = m_after.node(nodes[1]);
    if (m_matching.functionPartners(0)[before.function] != after.function
        || (before.kind != after.kind && (isPort(before.kind) || isPort(after.kind))))
        return 0;
    const Evidence operands = fromOperands(nodes);
    const Evidence users = fromUsers(nodes);
    const bool hasSameResults = m_before.resultHash(nodes[0]) == m_after.resultHash(nodes[1]);
    const bool hasSameName = m_before.nameHint(nodes[0]) && m_before.nameHint(nodes[0]) == m_after.nameHint(nodes[1]);
    // Users are heard on both sides, and operands once.
    const int support = 2 * operands.weight + users.weight;
    if (support <= 0)
        return 0;
    int doubts = operands.doubts + users.doubts;
    doubts += useCount(0, nodes[0]) != useCount(1, nodes[1]);
    doubts += m_before.label(nodes[0])[Exact] != m_after.label(nodes[1])[Exact];
    // Operands have an order and users have none, so to pick one of several equal users is a guess.
    doubts += users.confirms || operands.singlesOut ? 0 : kDoubtsOfGuess;
    const int band = kCertain - kBandWidth * std::min(doubts, kMostDoubts);
    const int total = support + hasSameResults + hasSameName;
    for (const Level level : {Exact, WithoutValues, WithoutTypes, OperatorOnly}) {
        if (m_before.label(nodes[0])[level] == m_after.label(nodes[1])[level])
            return band + total + 2 * kLikeness[level];
    }
    // Another operator is the same node only if it stands in just the same place.
    if (operands.confirms && users.confirms)
        return band + total;
    const bool fitsOneEnd = (operands.confirms && users.permits) || (operands.permits && users.confirms);
    return fitsOneEnd && hasSameResults ? total + (m_isInPlace ? band : 0) : 0;
}

void Frontier::Evidence::add(int verdict)
{
    weight += verdict;
    confirms = confirms || verdict == kAgrees || verdict == kAgreesOnHub;
    doubts += verdict < 0 ? 2 : verdict == kAgreesThroughOne || verdict == kChangedPlaces ? 1 : 0;
}

bool Frontier::feedsFreeNode(int side, Index source, Index node) const
{
    return m_matching.isFree(side, node)
           && std::ranges::count(firstFew(m_matching.outline(side).sources(node)), source) > 0;
}

std::size_t Frontier::useCount(int side, Index node) const
{
    const Outline& outline = m_matching.outline(side);
    const Index user = m_rewired.users[side];
    return outline.uses(node).size() - (user != kNone && sourceAt(outline, user, m_rewired.slot) == node);
}

bool Frontier::isOnlyOfItsKind(Index source, Index user) const
{
    const auto uses = m_before.uses(source);
    return uses.size() <= kMostNeighbours && std::ranges::none_of(uses, [&](const Use& use) {
               return use.user != user && m_matching.isFree(0, use.user)
                      && m_before.label(use.user)[OperatorOnly] == m_before.label(user)[OperatorOnly];
           });
}

bool Frontier::lookAlike(Pair nodes) const
{
    return m_before.label(nodes[0])[OperatorOnly] == m_after.label(nodes[1])[OperatorOnly];
}

Frontier::Evidence Frontier::fromOperands(Pair nodes) const
{
    Evidence evidence{.permits = m_before.sources(nodes[0]).empty() && m_after.sources(nodes[1]).empty()};
    const auto before = firstFew(m_before.sources(nodes[0]));
    const auto after = firstFew(m_after.sources(nodes[1]));
    for (std::size_t slot = 0; slot < std::min(before.size(), after.size()); ++slot) {
        const Pair sources{before[slot], after[slot]};
        const Pair partners{m_matching.partner(0, sources[0]), m_matching.partner(1, sources[1])};
        if (sources[0] == kNone || sources[1] == kNone) {
            evidence.permits = evidence.permits || sources[0] == sources[1];
        } else if (partners[0] == sources[1]) {
            evidence.add(m_before.uses(sources[0]).size() > kMostNeighbours ? kAgreesOnHub : kAgrees);
            evidence.singlesOut = evidence.singlesOut || isOnlyOfItsKind(sources[0], nodes[0]);
        } else if (partners[0] == kNone && partners[1] == kNone) {
            evidence.add(lookAlike(sources) ? kLooksAlike : 0);
            evidence.permits = evidence.permits || lookAlike(sources)
                               || m_before.resultHash(sources[0]) == m_after.resultHash(sources[1]);
        } else if (partners[0] != kNone && std::ranges::count(after, partners[0])) {
            evidence.add(kChangedPlaces);
        } else if (partners[0] != kNone && partners[1] != kNone) {
            evidence.add(kConflicts);
        } else {
            const int side = partners[0] == kNone ? 0 : 1;
            evidence.add(feedsFreeNode(side, partners[1 - side], sources[side]) ? kAgreesThroughOne : kUnexplained);
        }
    }
    return evidence;
}

Frontier::Evidence Frontier::fromUsers(Pair nodes) const
{
    Evidence evidence{.permits = m_before.uses(nodes[0]).empty() && m_after.uses(nodes[1]).empty()};
    for (const int side : {0, 1}) {
        const Outline& other = m_matching.outline(1 - side);
        const Index counterpart = nodes[1 - side];
        for (const Use& use : firstFew(m_matching.outline(side).uses(nodes[side]))) {
            if (use.user == m_rewired.users[side] && use.slot == m_rewired.slot)
                continue;
            const Index user = m_matching.partner(side, use.user);
            if (user == kNone) {
                bool isAlike = false;
                for (const Use& otherUse : firstFew(other.uses(counterpart))) {
                    if (!m_matching.isFree(1 - side, otherUse.user))
                        continue;
                    const Pair users = side ? Pair{otherUse.user, use.user} : Pair{use.user, otherUse.user};
                    isAlike = isAlike || lookAlike(users);
                    evidence.permits =
                        evidence.permits || isAlike || m_before.resultHash(users[0]) == m_after.resultHash(users[1]);
                }
                evidence.add(isAlike ? kLooksAlike : 0);
                continue;
            }
            const Index slotFromEnd = m_matching.outline(side).node(use.user).operands.count - use.slot;
            const Index source = sourceAt(other, user, use.slot);
            if (source == counterpart
                || sourceAt(other, user, other.node(user).operands.count - slotFromEnd) == counterpart) {
                evidence.add(kAgrees);
            } else if (feedsFreeNode(1 - side, counterpart, source)) {
                evidence.add(kAgreesThroughOne);
            } else {
                evidence.add(std::ranges::count(firstFew(other.sources(user)), counterpart) ? kChangedPlaces
                                                                                            : kUnexplained);
            }
        }
    }
    return evidence;
}

} // namespace irscope::diff
