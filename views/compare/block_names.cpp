#include "views/compare/block_names.h"

#include "model/core/text.h"

#include <algorithm>

namespace irscope {
namespace {

/// What a box shows whole.
constexpr qsizetype kLongestStretchTitle = 40;

} // namespace

Index blockAroundNode(const Graph& graph, const BlockTree& tree, Index node)
{
    // Groups that hold each other would make this endless.
    constexpr int kDeepestGroup = 16;
    for (int depth = 0; depth < kDeepestGroup && tree.isFunction(tree.blockOfNode[node]); ++depth) {
        const Index owner = graph.functions[graph.nodes[node].function].owner;
        if (owner == kNone)
            break;
        node = owner;
    }
    return tree.blockOfNode[node];
}

QString shortPathOf(const BlockTree& tree, Index block)
{
    QStringList names;
    for (QString inner; !tree.isFunction(block); block = tree.blocks[block].parent) {
        const QString& name = tree.blocks[block].name;
        if (!inner.startsWith(name + u'.'))
            names.prepend(name);
        inner = name;
    }
    return names.join(u'/');
}

bool ComparedBlocks::areNamed() const
{
    return trees[0].blocks.size() > snapshots[0]->graph.functions.size()
           || trees[1].blocks.size() > snapshots[1]->graph.functions.size();
}

QString ComparedBlocks::pathOf(Index before, Index after) const
{
    const int side = after != kNone;
    const Index node = side ? after : before;
    return node == kNone
               ? QString()
               : shortPathOf(trees.at(side), blockAroundNode(snapshots.at(side)->graph, trees.at(side), node));
}

QString ComparedBlocks::titleOfUnchanged(int side, std::span<const Index> nodes) const
{
    const BlockTree& tree = trees.at(side);
    QHash<Index, Index> operatorsIn; // by block: those of the stretch
    Index first = kNone;
    Index last = 0;
    for (const Index node : nodes) {
        const Index own = tree.blockOfNode[node];
        if (tree.isFunction(own))
            continue;
        first = std::min(first, own);
        last = std::max(last, own);
        for (Index block = own; !tree.isFunction(block); block = tree.blocks[block].parent)
            operatorsIn[block] += snapshots.at(side)->graph.nodes[node].computes();
    }
    if (first == kNone)
        return counted(std::ssize(nodes), u"unchanged node"_s);
    // Each end is named after the largest block that is unchanged as a whole.
    for (Index* end : {&first, &last}) {
        for (Index outer = tree.blocks[*end].parent;
             !tree.isFunction(outer) && operatorsIn.value(outer) == tree.blocks[outer].operators;
             outer = tree.blocks[outer].parent)
            *end = outer;
    }
    // Where that is too long, the blocks around them name it.
    while (true) {
        QString title = u"%L1 unchanged: %2"_s.arg(nodes.size()).arg(shortPathOf(tree, first));
        if (tree.holds(first, last))
            title.replace(title.indexOf(u':'), 1, u" in"_s);
        else
            title += u" … "_s + shortPathOf(tree, last);
        const auto isInner = [&](Index block) { return !tree.isFunction(tree.blocks[block].parent); };
        if (title.size() <= kLongestStretchTitle || (!isInner(first) && !isInner(last)))
            return title;
        Index& end = isInner(first) ? first : last;
        end = tree.blocks[end].parent;
    }
}

} // namespace irscope
