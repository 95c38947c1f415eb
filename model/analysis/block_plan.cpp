#include "model/analysis/block_plan.h"

#include "model/analysis/block_clues.h"
#include "model/analysis/block_order.h"
#include "model/analysis/repeats.h"
#include "model/analysis/snapshot.h"
#include "model/core/text.h"

#include <QSet>

#include <algorithm>

namespace irscope {
namespace {

using BlockSpans = std::vector<BlockSpan>;

constexpr Index kFewestNodesInBlock = 3;
/// So many clues in a row with another name, such as those of a cache, do not end a block.
constexpr std::size_t kMostStrayClues = 2;
/// A block with more of its parent than this says nothing, so its parts take its place.
constexpr double kDominantShare = 0.8;
constexpr Index kFewestRepeatedNodes = 8;
constexpr Index kFewestNodesInRepeatedBlock = 4;
constexpr Index kFewestNodesBetweenBlocks = 8;
/// What one opened block may show, and into how many parts it is cut beyond that.
constexpr Index kMostLooseNodes = 200;
constexpr std::size_t kMostSiblingBlocks = 48;
constexpr Index kMostNumberedParts = 10;
constexpr Index kFewestNodesInNumberedPart = 50;

/// The least of 1, 2, 5, 10, 20... that cuts `count` things into few enough parts.
Index roundPartSize(Index count)
{
    for (Index power = 1;; power *= 10) {
        for (const Index factor : {1U, 2U, 5U}) {
            if (power * factor >= (count + kMostNumberedParts - 1) / kMostNumberedParts)
                return power * factor;
        }
    }
}

BlockSpan numberedSpan(Index first, Index end)
{
    return {u"nodes %1–%2"_s.arg(first + 1).arg(end), first, end};
}

/// Finds where blocks start and end in one order: where the fewest values pass.
class BlockCutter {
public:
    BlockCutter(const Graph& graph, const FunctionLinks& links, std::span<const Index> order, Progress& progress)
        : m_graph(graph)
        , m_links(links)
        , m_order(order)
        , m_progress(progress)
        , m_openValues(countOpenValues(links, order))
    {
        for (std::int32_t& count : m_openValues)
            count = std::max(count, 1);
        // A tuple is the values in it, so a block ends after the concatenation that takes it.
        for (Index position = 0; position < size(); ++position) {
            if (nodeAt(position).kind == NodeKind::Structure && nodeAt(position).operands.count > 1)
                ++m_openValues[position + 1];
        }
    }

    /// Empty if the names leave most nodes out.
    BlockSpans byNames(const std::vector<BlockClue>& clues) const
    {
        Clues all;
        for (const BlockClue& clue : clues)
            all.push_back(&clue);
        return ifCovering(namedSpans(all, 0, size(), 0, 0, false));
    }

    BlockSpans byRepeats(const std::vector<Repeat>& repeats) const
    {
        BlockSpans spans;
        Index position = 0;
        Index serial = 0;
        for (const Repeat& repeat : repeats) {
            while (m_links.nodes[m_order[position]] != repeat.nodes.front())
                ++position;
            BlockSpan run{repeat.title(), position, position + static_cast<Index>(repeat.nodes.size())};
            if (run.size() < kFewestRepeatedNodes)
                continue;
            const Index step = repeat.blockSize;
            for (Index first = run.first; first < run.end && step >= kFewestNodesInRepeatedBlock; first += step)
                run.parts.push_back({u"block %1"_s.arg(++serial), first, first + step, true});
            if (!run.parts.empty() && run.size() > size() / 2)
                spans.insert(spans.end(), run.parts.begin(), run.parts.end());
            else
                spans.push_back(std::move(run));
        }
        return ifCovering(std::move(spans));
    }

    /// Adds blocks for what lies around the given ones, until every level can be read.
    BlockSpans completed(BlockSpans spans) const
    {
        BlockSpan whole{.end = size()};
        const auto addBetween = [&](Index first, Index end) {
            const bool isOuter = first == 0 || end == size();
            if (end - first >= (isOuter ? kFewestNodesInBlock : kFewestNodesBetweenBlocks))
                whole.parts.push_back(isOuter ? BlockSpan{first == 0 ? u"stem"_s : u"head"_s, first, end}
                                              : numberedSpan(first, end));
        };
        Index done = 0;
        for (BlockSpan& span : spans) {
            addBetween(std::exchange(done, span.end), span.first);
            whole.parts.push_back(std::move(span));
        }
        if (done > 0)
            addBetween(done, size());
        makeReadable(whole);
        return std::move(whole.parts);
    }

private:
    using Clues = std::vector<const BlockClue*>;

    Index size() const { return static_cast<Index>(m_order.size()); }
    const Node& nodeAt(Index position) const { return m_graph.nodes[m_links.nodes[m_order[position]]]; }

    BlockSpans ifCovering(BlockSpans spans) const
    {
        Index covered = 0;
        for (const BlockSpan& span : spans)
            covered += span.size();
        if (covered < size() / 3)
            spans.clear();
        return spans;
    }

    /// The latest of the best cuts from `low` to `high`. A cut lies before the position of its number.
    Index startBetween(Index low, Index high) const
    {
        Index best = low;
        for (Index cut = low; cut <= high; ++cut)
            best = m_openValues[cut] <= m_openValues[best] ? cut : best;
        return best;
    }

    /// The earliest of the best cuts, or of those that at most `enough` values pass, but after the picks and
    /// activations that follow it.
    Index endBetween(Index low, Index high, std::int32_t enough) const
    {
        Index best = low;
        for (Index cut = low; cut <= high && m_openValues[best] > enough; ++cut)
            best = m_openValues[cut] < m_openValues[best] ? cut : best;
        const auto typeAt = [&](Index position) { return m_graph.typeOf(m_graph.mainValue(nodeAt(position))); };
        while (best < high && m_openValues[best + 1] == m_openValues[best]
               && (nodeAt(best).kind == NodeKind::Structure || typeAt(best) == typeAt(best - 1)))
            ++best;
        return best;
    }

    /// One layer, with its weight and its bias, is no block.
    static bool namesSeveralLayers(const Clues& clues, std::size_t sharedScopes)
    {
        QSet<QString> names;
        return std::ranges::any_of(clues, [&](const BlockClue* clue) {
            names.insert(clue->path.name());
            return clue->path.size() > sharedScopes || names.size() > 2;
        });
    }

    /// The blocks that the scopes at `level` make between `first` and `end`. Their names start at `nameLevel`.
    BlockSpans namedSpans(const Clues& clues, Index first, Index end, std::size_t level, std::size_t nameLevel,
                          bool isNested) const
    {
        BlockSpans spans;
        for (std::size_t start = 0, next = 1; start < clues.size(); start = next++) {
            m_progress.poll();
            const NamePath& path = clues[start]->path;
            if (level >= path.size())
                continue;
            Clues own{clues[start]};
            std::size_t shared = path.size();
            for (std::size_t other = next; other < clues.size() && other <= next + kMostStrayClues; ++other) {
                if (clues[other]->path[level] == path[level]) {
                    own.push_back(clues[other]);
                    shared = std::min(shared, path.sharedWith(clues[other]->path));
                    next = other + 1;
                }
            }
            if (!namesSeveralLayers(own, shared))
                continue;
            BlockSpan span{.name = path.text(nameLevel, shared), .isSerial = true};
            span.first = startBetween(start ? clues[start - 1]->position + 1 : first, own.front()->position);
            // The last branch in a block does not take what joins all its branches.
            span.end = endBetween(own.back()->position + 1, next < clues.size() ? clues[next]->position : end,
                                  isNested ? m_openValues[span.first] : 0);
            const bool isAll = own.size() == clues.size();
            if (isAll || span.size() > kDominantShare * (end - first)) {
                std::ranges::move(namedSpans(own, span.first, span.end, shared, isAll ? shared : nameLevel, isNested),
                                  std::back_inserter(spans));
            } else if (span.size() >= kFewestNodesInBlock) {
                span.parts = namedSpans(own, span.first, span.end, shared, shared, true);
                spans.push_back(std::move(span));
            }
        }
        return spans;
    }

    void addNumberedParts(Index first, Index end, BlockSpans& parts) const
    {
        if (end - first <= kMostLooseNodes)
            return;
        const Index step = std::max(roundPartSize(end - first), kFewestNodesInNumberedPart);
        for (Index start = first, aim = first + step; start < end; aim += step) {
            const Index cut = aim + step / 2 > end ? end : startBetween(aim - step / 4, aim);
            parts.push_back(numberedSpan(std::exchange(start, cut), cut));
        }
    }

    static void groupSiblings(BlockSpans& parts)
    {
        if (parts.size() <= kMostSiblingBlocks)
            return;
        const std::size_t step = roundPartSize(static_cast<Index>(parts.size()));
        BlockSpans groups;
        for (std::size_t first = 0; first < parts.size(); first += step) {
            const std::span<BlockSpan> members = std::span(parts).subspan(first, std::min(step, parts.size() - first));
            if (members.size() == 1) {
                groups.push_back(std::move(members.front()));
                continue;
            }
            BlockSpan& group = groups.emplace_back(numberedSpan(members.front().first, members.back().end));
            if (members.front().isSerial && members.back().isSerial)
                group.name = members.front().name + u" … "_s + members.back().name;
            std::ranges::move(members, std::back_inserter(group.parts));
        }
        parts = std::move(groups);
    }

    /// Groups only what is a series, so that a stem and a head stay at the top.
    static void groupSeries(BlockSpans& parts)
    {
        const std::ptrdiff_t first = !parts[0].isSerial && parts[1].isSerial ? 1 : 0;
        const std::ptrdiff_t last = !parts.back().isSerial && parts[parts.size() - 2].isSerial ? 1 : 0;
        BlockSpans series(std::make_move_iterator(parts.begin() + first), std::make_move_iterator(parts.end() - last));
        groupSiblings(series);
        parts.insert(parts.erase(parts.begin() + first, parts.end() - last), std::make_move_iterator(series.begin()),
                     std::make_move_iterator(series.end()));
    }

    void makeReadable(BlockSpan& span) const
    {
        m_progress.poll();
        BlockSpans parts;
        Index done = span.first;
        for (BlockSpan& part : span.parts) {
            addNumberedParts(std::exchange(done, part.end), part.first, parts);
            parts.push_back(std::move(part));
        }
        addNumberedParts(done, span.end, parts);
        if (parts.size() > kMostSiblingBlocks)
            groupSeries(parts);
        span.parts = std::move(parts);
        for (BlockSpan& part : span.parts)
            makeReadable(part);
    }

    const Graph& m_graph;
    const FunctionLinks& m_links;
    std::span<const Index> m_order;
    Progress& m_progress;
    std::vector<std::int32_t> m_openValues; ///< by cut
};

} // namespace

BlockPlan planBlocks(const Snapshot& snapshot, Index function, const FunctionLinks& links, Progress& progress)
{
    const Graph& graph = snapshot.graph;
    std::vector<Index> order = orderInBlocks(graph, links, std::vector<std::size_t>(links.size()), 3);
    const BlockCutter cutter(graph, links, order, progress);
    BlockSpans spans = cutter.byNames(cluesFromScopes(snapshot, links, order));
    if (spans.empty())
        spans = cutter.byNames(cluesFromWeights(graph, links, order));
    if (spans.empty()) {
        OrderedRepeats found = findOrderedRepeats(graph, function, *snapshot.operators, progress);
        const BlockCutter other(graph, links, found.order, progress);
        spans = other.completed(other.byRepeats(found.repeats));
        return {std::move(found.order), std::move(spans)};
    }
    spans = cutter.completed(std::move(spans));
    return {std::move(order), std::move(spans)};
}

} // namespace irscope
