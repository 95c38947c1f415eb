#include "model/analysis/blocks.h"

#include "model/analysis/block_plan.h"
#include "model/analysis/snapshot.h"
#include "model/core/text.h"

#include <algorithm>

namespace irscope {
namespace {

constexpr std::size_t kFewestNodesWithBlocks = 10;
/// Of more inputs or outputs than this, most are weights or caches, which belong in their blocks.
constexpr std::ptrdiff_t kMostPortsOutsideBlocks = 8;

class BlockTreeBuilder {
public:
    BlockTreeBuilder(const Snapshot& snapshot, const Totals& totals, Progress& progress)
        : m_snapshot(snapshot)
        , m_graph(snapshot.graph)
        , m_totals(totals)
        , m_progress(progress)
        , m_callerOf(m_graph.functions.size(), kNone)
    {
    }

    BlockTree build() &&
    {
        for (const Node& node : m_graph.nodes)
            m_tree.blockOfNode.push_back(node.function);
        for (Index function = 0; function < m_graph.functions.size(); ++function)
            m_tree.blocks.push_back(wholeFunction(function));
        for (Index function = 0; function < m_graph.functions.size(); ++function) {
            m_progress.poll();
            if (m_graph.nodesOf[function].size() >= kFewestNodesWithBlocks)
                addBlocksOf(function);
        }
        m_tree.childrenOf = IndexLists(m_tree.blocks.size(), [&](auto add) {
            for (Index block = m_graph.functions.size(); block < m_tree.blocks.size(); ++block)
                add(m_tree.blocks[block].parent, block);
        });
        listNodes();
        findShares();
        return std::move(m_tree);
    }

private:
    ModelBlock wholeFunction(Index function) const
    {
        ModelBlock block{.name = m_graph.functions[function].name,
                         .function = function,
                         .costs = function == m_graph.entry ? m_totals.model : m_totals.functions[function]};
        for (const Index index : m_graph.nodesOf[function]) {
            const Node& node = m_graph.nodes[index];
            block.operators += node.computes();
            if (node.kind == NodeKind::Output && node.operands.count && block.result == kNone)
                block.result = m_graph.operands[node.operands.first].value;
        }
        return block;
    }

    void addBlocksOf(Index function)
    {
        const FunctionLinks links(m_graph, function);
        const BlockPlan plan = planBlocks(m_snapshot, function, links, m_progress);
        if (plan.spans.empty())
            return;
        const auto firstBlock = static_cast<Index>(m_tree.blocks.size());
        for (const BlockSpan& span : plan.spans)
            addSpan(span, function, links, plan.order);
        countOperators(links, plan.order);
        for (Index block = m_tree.blocks.size(); block-- > firstBlock;) {
            const ModelBlock& inner = m_tree.blocks[block];
            if (inner.parent != function) {
                m_tree.blocks[inner.parent].costs += inner.costs;
                m_tree.blocks[inner.parent].operators += inner.operators;
            }
        }
        adoptPorts(function, links);
    }

    void addSpan(const BlockSpan& span, Index parent, const FunctionLinks& links, std::span<const Index> order)
    {
        const auto block = static_cast<Index>(m_tree.blocks.size());
        const Range results = m_graph.nodes[links.nodes[order[span.end - 1]]].results;
        m_tree.blocks.push_back({.name = span.name,
                                 .parent = parent,
                                 .function = m_tree.blocks[parent].function,
                                 .firstNode = links.nodes[order[span.first]],
                                 .result = results.count ? results.first : kNone});
        for (const Index place : order.subspan(span.first, span.size()))
            m_tree.blockOfNode[links.nodes[place]] = block;
        for (const BlockSpan& part : span.parts)
            addSpan(part, block, links, order);
    }

    /// Gives each block the costs of its own nodes.
    void countOperators(const FunctionLinks& links, std::span<const Index> order)
    {
        std::vector<bool> isCounted(links.size());
        for (const Index place : order) {
            const Index index = links.nodes[place];
            const Node& node = m_graph.nodes[index];
            Costs costs;
            if (node.computes()) {
                costs = m_totals.nodes[index];
                costs.parameters.known = costs.parameterBytes.known = 0;
            }
            const auto addWeights = [&](const Costs& weights) {
                costs.parameters += Total{weights.parameters.known};
                costs.parameterBytes += Total{weights.parameterBytes.known};
            };
            for (const Index feeder : links.feeders[place]) {
                if (m_graph.nodes[links.nodes[feeder]].isWeight && !isCounted[feeder])
                    addWeights(m_totals.nodes[links.nodes[feeder]]);
                isCounted[feeder] = true;
            }
            for (const Index body : m_graph.bodiesOf(node)) {
                if (std::exchange(m_callerOf[body], node.function) != node.function)
                    addWeights(m_totals.constants[body]);
            }
            if (const Index block = m_tree.blockOfNode[index]; !m_tree.isFunction(block)) {
                m_tree.blocks[block].costs += costs;
                m_tree.blocks[block].operators += node.computes();
            }
        }
    }

    /// Moves weights, and inputs and outputs where they are many, into the innermost block that has all their
    /// neighbours. The first input and the first output stay outside.
    void adoptPorts(Index function, const FunctionLinks& links)
    {
        for (const NodeKind kind : {NodeKind::Constant, NodeKind::Input, NodeKind::Output}) {
            const std::vector<Index> ports = m_graph.nodesOfKind(function, kind);
            const auto isData = [&](Index node) { return !m_graph.nodes[node].isWeight; };
            const bool areMany = std::ranges::count_if(ports, isData) > kMostPortsOutsideBlocks;
            bool isFirst = true;
            for (const Index port : ports) {
                if (isData(port) && (std::exchange(isFirst, false) || !areMany))
                    continue;
                const Index place = links.placeOf(port);
                const bool isOutput = kind == NodeKind::Output;
                if (!isOutput && !links.feeders[place].empty())
                    continue;
                if (const Index block = blockAround(links, isOutput ? links.feeders[place] : links.users[place]);
                    block != kNone)
                    m_tree.blockOfNode[port] = block;
            }
        }
    }

    Index blockAround(const FunctionLinks& links, std::span<const Index> places) const
    {
        Index around = kNone;
        for (const Index place : places) {
            const Index block = m_tree.blockOfNode[links.nodes[place]];
            around = around == kNone ? block : around;
            while (!m_tree.holds(around, block))
                around = m_tree.blocks[around].parent;
        }
        return around;
    }

    /// Each block's own nodes, and then those of its children.
    void listNodes()
    {
        std::vector<ModelBlock>& blocks = m_tree.blocks;
        for (const Index block : m_tree.blockOfNode)
            ++blocks[block].nodes.count;
        std::vector<Index> ownCounts(blocks.size());
        std::ranges::transform(blocks, ownCounts.begin(), [](const ModelBlock& block) { return block.nodes.count; });
        for (Index block = blocks.size(); block-- > m_graph.functions.size();)
            blocks[blocks[block].parent].nodes.count += blocks[block].nodes.count;

        std::vector<Index> nextChild(blocks.size());
        std::vector<Index> nextNode(blocks.size());
        Index nextFunction = 0;
        for (Index index = 0; index < blocks.size(); ++index) {
            ModelBlock& block = blocks[index];
            Index& next = block.parent == kNone ? nextFunction : nextChild[block.parent];
            nextNode[index] = block.nodes.first = std::exchange(next, next + block.nodes.count);
            nextChild[index] = block.nodes.first + ownCounts[index];
        }
        m_tree.nodes.resize(m_graph.nodes.size());
        for (Index node = 0; node < m_graph.nodes.size(); ++node)
            m_tree.nodes[nextNode[m_tree.blockOfNode[node]]++] = node;
    }

    void findShares()
    {
        const auto macsOf = [&](const ModelBlock& block) { return m_totals.magnitudeOf(block.costs.macs); };
        for (ModelBlock& block : m_tree.blocks) {
            const double whole = macsOf(m_tree.blocks[block.function]);
            block.share = whole > 0 ? std::clamp(macsOf(block) / whole, 0.0, 1.0) : 0;
        }
    }

    const Snapshot& m_snapshot;
    const Graph& m_graph;
    const Totals& m_totals;
    Progress& m_progress;
    BlockTree m_tree;
    std::vector<Index> m_callerOf; ///< by function: the last function that has counted its constants
};

} // namespace

bool BlockTree::holds(Index outer, Index inner) const
{
    while (inner != kNone && inner != outer)
        inner = blocks[inner].parent;
    return inner != kNone;
}

bool BlockTree::isHeaviest(Index block) const
{
    const auto isNoLighter = [&](Index other) { return blocks[other].share >= blocks[block].share; };
    return !isFunction(block) && blocks[block].share > 0
           && std::ranges::count_if(childrenOf[blocks[block].parent], isNoLighter) == 1;
}

QString BlockTree::pathOf(Index block) const
{
    QStringList names;
    for (; !isFunction(block); block = blocks[block].parent)
        names.prepend(blocks[block].name);
    return names.join(u'/');
}

Index BlockTree::find(Index function, const QString& path) const
{
    for (Index block = 0; block < blocks.size(); ++block) {
        if (blocks[block].function == function && path.endsWith(blocks[block].name) && !isFunction(block)
            && pathOf(block) == path)
            return block;
    }
    return kNone;
}

BlockTree findBlocks(const Snapshot& snapshot, Progress& progress)
{
    return findBlocks(snapshot, totalsOf(snapshot, progress), progress);
}

BlockTree findBlocks(const Snapshot& snapshot, const Totals& totals, Progress& progress)
{
    progress.beginStage(u"Finding blocks"_s);
    return BlockTreeBuilder(snapshot, totals, progress).build();
}

} // namespace irscope
