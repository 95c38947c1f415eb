#include "model/layout/phases.h"

#include <queue>
#include <utility>

namespace irscope::layered {
namespace {

/// The method of Gansner, Koutsofios, North and Vo (1993). A pivot searches only the smaller side of its cut and
/// updates only the cycle that it closes, so on a deep graph it stays within one block.
class NetworkSimplex {
public:
    NetworkSimplex(const std::vector<Arc>& arcs, Ranks& ranks, Work allowed, Progress& progress)
        : m_arcs(arcs)
        , m_incident(ranks.size(),
                     [&](const auto& add) {
                         for (Index arc = 0; arc < m_arcs.size(); ++arc) {
                             add(m_arcs[arc].from, arc);
                             add(m_arcs[arc].to, arc);
                         }
                     })
        , m_ranks(ranks)
        , m_tree(ranks.size())
        , m_marks(ranks.size())
        , m_progress(progress)
        , m_work(allowed)
    {
    }

    void run()
    {
        sumSubtrees(growTightTrees());
        const auto count = static_cast<Index>(m_tree.size());
        for (Index box = 0, unchanged = 0; unchanged < count && m_work > 0; box = (box + 1) % count, --m_work) {
            if (m_tree[box].arc != kNone && cutValueAbove(box) < 0) {
                m_progress.poll();
                pivot(box);
                unchanged = 0;
            } else {
                ++unchanged;
            }
        }
    }

private:
    struct TreeNode {
        Index parent = kNone;
        Index arc = kNone; ///< to the parent
        Index root = kNone;
        Work size = 1;    ///< of the subtree
        Work outflow = 0; ///< the weight of the arcs that leave the subtree, less that of those that enter it
    };

    Index across(Index arc, Index box) const { return m_arcs[arc].from == box ? m_arcs[arc].to : m_arcs[arc].from; }
    Work slack(Index arc) const
    {
        return m_ranks[m_arcs[arc].to] - m_ranks[m_arcs[arc].from] - m_arcs[arc].leastLength;
    }
    Work cutValueAbove(Index box) const
    {
        return m_arcs[m_tree[box].arc].from == box ? m_tree[box].outflow : -m_tree[box].outflow;
    }

    /// Spans the graph with arcs without slack, and returns the boxes, parents first. While a tree grows, its ranks
    /// are stored less `shift`, so that moving all of it to meet its nearest neighbour is one addition.
    std::vector<Index> growTightTrees()
    {
        using Candidate = std::pair<Work, Index>;
        std::priority_queue<Candidate, std::vector<Candidate>, std::greater<>> leaving;
        decltype(leaving) entering;
        std::vector<Index> joined;
        std::vector<Index> tight;
        const auto isInTree = [&](Index box) { return m_tree[box].root != kNone; };
        const auto isInside = [&](Index arc) { return isInTree(m_arcs[arc].from) && isInTree(m_arcs[arc].to); };

        for (Index root = 0; root < m_tree.size(); ++root) {
            if (isInTree(root))
                continue;
            Work shift = 0;
            const auto join = [&](Index box, Index parent, Index parentArc) {
                m_tree[box] = {parent, parentArc, root};
                m_ranks[box] -= shift;
                joined.push_back(box);
                for (const Index arc : m_incident[box]) {
                    if (isInside(arc))
                        continue;
                    const bool leaves = m_arcs[arc].from == box;
                    if (slack(arc) == (leaves ? shift : -shift))
                        tight.push_back(arc);
                    else
                        (leaves ? leaving : entering).emplace(slack(arc), arc);
                }
            };
            join(root, kNone, kNone);
            while (true) {
                while (!tight.empty()) {
                    const Index arc = tight.back();
                    tight.pop_back();
                    const Index parent = isInTree(m_arcs[arc].from) ? m_arcs[arc].from : m_arcs[arc].to;
                    if (!isInside(arc))
                        join(across(arc, parent), parent, arc);
                }
                for (auto* candidates : {&leaving, &entering}) {
                    while (!candidates->empty() && isInside(candidates->top().second))
                        candidates->pop();
                }
                if (leaving.empty() && entering.empty())
                    break;
                const bool movesDown =
                    entering.empty()
                    || (!leaving.empty() && leaving.top().first - shift <= entering.top().first + shift);
                shift = movesDown ? leaving.top().first : -entering.top().first;
                tight.push_back((movesDown ? leaving : entering).top().second);
            }
        }
        return joined;
    }

    void sumSubtrees(const std::vector<Index>& parentsFirst)
    {
        for (const Arc& arc : m_arcs) {
            m_tree[arc.from].outflow += arc.weight;
            m_tree[arc.to].outflow -= arc.weight;
        }
        for (auto box = parentsFirst.rbegin(); box != parentsFirst.rend(); ++box) {
            if (const TreeNode& node = m_tree[*box]; node.parent != kNone) {
                m_tree[node.parent].size += node.size;
                m_tree[node.parent].outflow += node.outflow;
            }
        }
    }

    /// Lists and marks the part of the tree that `start` is in once `cutArc` is gone.
    void collectSide(Index start, Index cutArc)
    {
        m_marks[start] = ++m_mark;
        m_side.assign(1, start);
        for (std::size_t next = 0; next < m_side.size(); ++next) {
            const Index box = m_side[next];
            m_work -= 2 * std::ssize(m_incident[box]);
            for (const Index arc : m_incident[box]) {
                const Index other = across(arc, box);
                if (arc != cutArc && m_marks[other] != m_mark && (m_tree[box].arc == arc || m_tree[other].arc == arc)) {
                    m_marks[other] = m_mark;
                    m_side.push_back(other);
                }
            }
        }
    }

    /// Lengthens the arc above `top` until another arc across the cut is tight, and swaps the two.
    void pivot(Index top)
    {
        const Index cutArc = m_tree[top].arc;
        const bool subtreeIsSmaller = 2 * m_tree[top].size <= m_tree[m_tree[top].root].size;
        const Index start = subtreeIsSmaller ? top : m_tree[top].parent;
        const bool movesDown = m_arcs[cutArc].to == start;
        collectSide(start, cutArc);

        Index tightest = kNone;
        for (const Index box : m_side) {
            for (const Index arc : m_incident[box]) {
                const bool shrinks = (m_arcs[arc].from == box) == movesDown && m_marks[across(arc, box)] != m_mark;
                if (shrinks && (tightest == kNone || slack(arc) < slack(tightest)))
                    tightest = arc;
            }
        }
        const Work distance = movesDown ? slack(tightest) : -slack(tightest);
        for (const Index box : m_side)
            m_ranks[box] += distance;

        const Index inner = movesDown == subtreeIsSmaller ? m_arcs[tightest].from : m_arcs[tightest].to;
        rehang(top, inner, tightest);
    }

    /// Hangs the subtree of `top` from `arc`, whose end `inner` becomes the subtree's top.
    void rehang(Index top, Index inner, Index arc)
    {
        const TreeNode moved = m_tree[top];
        Index gaining = across(arc, inner);
        // An ancestor has the larger subtree, so climbing from the smaller one meets the common ancestor.
        for (Index losing = moved.parent; losing != gaining; --m_work) {
            const bool loses = m_tree[losing].size < m_tree[gaining].size;
            Index& box = loses ? losing : gaining;
            m_tree[box].size += loses ? -moved.size : moved.size;
            m_tree[box].outflow += loses ? -moved.outflow : moved.outflow;
            box = m_tree[box].parent;
        }

        TreeNode replacement{across(arc, inner), arc, moved.root, moved.size, moved.outflow};
        for (Index box = inner;; --m_work) {
            const TreeNode old = std::exchange(m_tree[box], replacement);
            if (box == top)
                break;
            replacement = {box, old.arc, moved.root, moved.size - old.size, moved.outflow - old.outflow};
            box = old.parent;
        }
    }

    const std::vector<Arc>& m_arcs;
    IndexLists m_incident;
    Ranks& m_ranks;
    std::vector<TreeNode> m_tree;
    std::vector<Index> m_marks;
    Index m_mark = 0;
    std::vector<Index> m_side;
    Progress& m_progress;
    Work m_work;
};

} // namespace

void shortenArcs(const std::vector<Arc>& arcs, Ranks& ranks, Work allowed, Progress& progress)
{
    NetworkSimplex(arcs, ranks, allowed, progress).run();
}

} // namespace irscope::layered
