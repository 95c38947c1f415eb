#include "model/diff/alignment.h"

#include <QSet>

#include <algorithm>
#include <bit>

namespace irscope::diff {
namespace {

using Items = std::span<const Hash>;
using Offset = std::int32_t;

constexpr Offset kExactEdits = 1024;
constexpr Offset kEditsPerStep = 256;
constexpr std::size_t kLandmarkLength = 16;
constexpr Offset kUnreached = -1;

/// Ukkonen's search: for each number of edits, how far along each diagonal they get.
class EditSearch {
public:
    EditSearch(Items first, Items second, Offset mostEdits, Progress& progress)
        : m_first(first)
        , m_second(second)
    {
        for (Offset edits = 0; edits <= mostEdits && !isComplete(); ++edits) {
            progress.poll();
            for (Offset diagonal = -edits; diagonal <= edits; ++diagonal) {
                const Offset row = slide(edits ? stepInto(edits, diagonal).row : 0, diagonal);
                m_rows.push_back(row);
                if (row != kUnreached && 2 * row + diagonal > 2 * m_best.row + m_best.diagonal) {
                    m_best = {row, diagonal};
                    m_bestEdits = edits;
                }
            }
        }
    }

    /// How many items of each side the best path has passed.
    Pair reach() const { return {static_cast<Index>(m_best.row), static_cast<Index>(m_best.row + m_best.diagonal)}; }
    bool isComplete() const { return reach()[0] == m_first.size() && reach()[1] == m_second.size(); }

    void appendPath(Pair origin, std::vector<Pair>& pairs) const
    {
        const auto known = std::ssize(pairs);
        Offset diagonal = m_best.diagonal;
        for (Offset edits = m_bestEdits; edits >= 0 && !m_rows.empty(); --edits) {
            const Point start = edits ? stepInto(edits, diagonal) : Point();
            for (Offset row = rowAt(edits, diagonal) - 1; row >= start.row; --row)
                pairs.push_back({origin[0] + row, origin[1] + row + diagonal});
            diagonal = start.diagonal;
        }
        std::reverse(pairs.begin() + known, pairs.end());
    }

private:
    struct Point {
        Offset row = 0;      ///< in the first side
        Offset diagonal = 0; ///< the second side's place less the first's
    };

    Offset rowAt(Offset edits, Offset diagonal) const
    {
        return std::abs(diagonal) > edits ? kUnreached : m_rows[edits * edits + edits + diagonal];
    }

    /// The furthest row that one more edit gives on the diagonal, and the diagonal that it comes from.
    Point stepInto(Offset edits, Offset diagonal) const
    {
        Point best{kUnreached, 0};
        for (const Offset from : {diagonal, diagonal + 1, diagonal - 1}) {
            const Offset start = rowAt(edits - 1, from);
            const Offset row = start + (from < diagonal ? 0 : 1);
            if (start != kUnreached && row > best.row && row <= std::ssize(m_first)
                && row + diagonal <= std::ssize(m_second))
                best = {row, from};
        }
        return best;
    }

    Offset slide(Offset row, Offset diagonal) const
    {
        if (row == kUnreached)
            return row;
        const auto end =
            std::mismatch(m_first.begin() + row, m_first.end(), m_second.begin() + (row + diagonal), m_second.end());
        return static_cast<Offset>(end.first - m_first.begin());
    }

    Items m_first;
    Items m_second;
    std::vector<Offset> m_rows;
    Point m_best;
    Offset m_bestEdits = 0;
};

std::vector<Hash> runHashes(Items items)
{
    std::vector<Hash> hashes;
    for (std::size_t start = 0; start + kLandmarkLength <= items.size(); ++start) {
        Hash hash = 0;
        for (const Hash item : items.subspan(start, kLandmarkLength))
            hash = mix(hash, item);
        hashes.push_back(hash);
    }
    return hashes;
}

/// The most pairs that rise on the second side as they do on the first.
std::vector<Pair> longestRisingRun(const std::vector<Pair>& pairs)
{
    std::vector<Index> ends;
    std::vector<Index> previous(pairs.size());
    for (Index at = 0; at < pairs.size(); ++at) {
        const auto end = std::ranges::lower_bound(ends, pairs[at][1], {}, [&](Index it) { return pairs[it][1]; });
        previous[at] = end == ends.begin() ? kNone : end[-1];
        (end == ends.end() ? ends.emplace_back() : *end) = at;
    }
    std::vector<Pair> run;
    for (Index at = ends.empty() ? kNone : ends.back(); at != kNone; at = previous[at])
        run.push_back(pairs[at]);
    std::ranges::reverse(run);
    return run;
}

/// Aligns a stretch by following, again and again, the path that a few edits take furthest.
void alignInSteps(Items first, Items second, Pair from, Pair to, std::vector<Pair>& pairs, Progress& progress)
{
    Pair end = to;
    while (from[0] < end[0] && from[1] < end[1] && first[end[0] - 1] == second[end[1] - 1])
        end = {end[0] - 1, end[1] - 1};
    while (from[0] < end[0] && from[1] < end[1]) {
        const EditSearch search(first.subspan(from[0], end[0] - from[0]), second.subspan(from[1], end[1] - from[1]),
                                kEditsPerStep, progress);
        const std::size_t known = pairs.size();
        search.appendPath(from, pairs);
        // A path's last stretch was chosen without a view of what follows, so it is searched again.
        const std::size_t kept = (pairs.size() - known) * 3 / 4;
        if (search.isComplete() || kept < kEditsPerStep) {
            from = {from[0] + search.reach()[0], from[1] + search.reach()[1]};
        } else {
            pairs.resize(known + kept);
            from = {pairs.back()[0] + 1, pairs.back()[1] + 1};
        }
    }
    for (; end[0] < to[0]; end = {end[0] + 1, end[1] + 1})
        pairs.push_back(end);
}

} // namespace

std::vector<Pair> alignSequences(Items first, Items second, Progress& progress)
{
    std::vector<Pair> pairs;
    if (first.empty() || second.empty())
        return pairs;
    if (const EditSearch search(first, second, kExactEdits, progress); search.isComplete()) {
        search.appendPath({0, 0}, pairs);
        return pairs;
    }
    Pair from{0, 0};
    for (const Pair& landmark : longestRisingRun(pairUniqueKeys(runHashes(first), runHashes(second)))) {
        alignInSteps(first, second, from, landmark, pairs, progress);
        pairs.push_back(landmark);
        from = {landmark[0] + 1, landmark[1] + 1};
    }
    alignInSteps(first, second, from, {static_cast<Index>(first.size()), static_cast<Index>(second.size())}, pairs,
                 progress);
    return pairs;
}

std::vector<Pair> pairUniqueKeys(Items first, Items second)
{
    constexpr Index kRepeated = kNone - 1;
    struct Entry {
        Hash key = 0;
        Pair places{kNone, kNone};
    };
    std::vector<Entry> table(std::bit_ceil((first.size() + second.size()) * 3 / 2 + 1));
    const auto entryOf = [&](Hash key) -> Entry& {
        std::size_t at = mix(0, key) & (table.size() - 1);
        while (table[at].key && table[at].key != key)
            at = (at + 1) & (table.size() - 1);
        table[at].key = key;
        return table[at];
    };
    for (const int side : {0, 1}) {
        const Items keys = side ? second : first;
        for (Index at = 0; at < keys.size(); ++at) {
            if (!keys[at])
                continue;
            Index& place = entryOf(keys[at]).places[side];
            place = place == kNone ? at : kRepeated;
        }
    }
    std::vector<Pair> pairs;
    for (const Hash key : first) {
        if (const Pair places = key ? entryOf(key).places : Entry().places; std::ranges::max(places) < kRepeated)
            pairs.push_back(places);
    }
    return pairs;
}

std::vector<Pair> pairByVotes(const std::vector<Pair>& votes)
{
    std::vector<Pair> sorted = votes;
    std::ranges::sort(sorted);
    std::vector<std::pair<Pair, Index>> tallies;
    for (const Pair& vote : sorted) {
        if (tallies.empty() || tallies.back().first != vote)
            tallies.emplace_back(vote, 0);
        ++tallies.back().second;
    }
    std::ranges::stable_sort(tallies, std::greater(), &std::pair<Pair, Index>::second);
    std::array<QSet<Index>, 2> taken;
    std::vector<Pair> pairs;
    for (const auto& [pair, count] : tallies) {
        if (taken[0].contains(pair[0]) || taken[1].contains(pair[1]))
            continue;
        taken[0].insert(pair[0]);
        taken[1].insert(pair[1]);
        pairs.push_back(pair);
    }
    return pairs;
}

} // namespace irscope::diff
