#include "model/core/text.h"
#include "views/compare/block_names.h"
#include "views/report/sections.h"

#include <algorithm>

namespace irscope {
namespace {

using Kind = ReportColumn::Kind;
using Tone = ReportCell::Tone;

/// People get the blocks inside the top-level ones too, if all of them are no more than this.
constexpr std::size_t kMostBlockRows = 24;

/// The entry function's, each before those in it.
std::vector<Index> blocksDownTo(const BlockTree& tree, Index entry, int depth)
{
    std::vector<Index> blocks;
    std::vector<int> depths(tree.blocks.size());
    for (Index block = 0; block < tree.blocks.size(); ++block) {
        if (tree.isFunction(block) || tree.blocks[block].function != entry)
            continue;
        depths[block] = depths[tree.blocks[block].parent] + 1;
        if (depths[block] <= depth)
            blocks.push_back(block);
    }
    return blocks;
}

ReportRow blockRow(const Graph& graph, const BlockTree& tree, Index index)
{
    const ModelBlock& block = tree.blocks[index];
    const QString type = block.result == kNone ? QString() : graph.typeText(&graph.values[block.result]);
    const bool hasShare = !tree.blocks[block.function].costs.macs.unknownNodes;
    return {{tree.pathOf(index), tree.isFunction(block.parent) ? Tone::Plain : Tone::Dim},
            type.isEmpty() ? ReportCell{u"unknown"_s, Tone::Dim, QJsonValue()} : ReportCell{type},
            ReportCell::number(block.operators),
            totalCell(block.costs.parameters),
            totalCell(block.costs.macs),
            hasShare ? ReportCell{QString::number(100 * block.share, 'f', 1) + u'%', Tone::Plain, block.share}
                     : ReportCell{u"unknown"_s, Tone::Dim, QJsonValue()}};
}

/// By the block's path: its nodes that were added, changed or removed.
QHash<QString, qint64> differencesByBlock(const GraphDiff& diff, const ComparedBlocks& blocks)
{
    QHash<QString, qint64> counts;
    for (const int side : {0, 1}) {
        const BlockTree& tree = blocks.trees.at(side);
        const Graph& graph = blocks.snapshots.at(side)->graph;
        std::vector<qint64> ofBlock(tree.blocks.size());
        for (Index node = 0; node < graph.nodes.size(); ++node) {
            if (side ? diff.statusAfter[node] != DiffStatus::Same : diff.statusBefore[node] == DiffStatus::Removed)
                ++ofBlock[blockAroundNode(graph, tree, node)];
        }
        for (auto block = static_cast<Index>(tree.blocks.size()); block-- > graph.functions.size();) {
            ofBlock[tree.blocks[block].parent] += ofBlock[block];
            if (ofBlock[block] && tree.blocks[block].function == graph.entry)
                counts[tree.pathOf(block)] += ofBlock[block];
        }
    }
    return counts;
}

/// Adds to each row how its block differs from the old one of that name.
void addBlockChanges(std::vector<ReportColumn>& columns, std::vector<ReportRow>& rows, std::span<const Index> listed,
                     const GraphDiff& diff, const ComparedBlocks& blocks)
{
    QHash<QString, Costs> old;
    for (const Index block : blocksDownTo(blocks.trees[0], blocks.snapshots[0]->graph.entry, INT_MAX))
        old.insert(blocks.trees[0].pathOf(block), blocks.trees[0].blocks[block].costs);
    const QHash<QString, qint64> counts = differencesByBlock(diff, blocks);
    for (const QString& title : {u"Differing nodes"_s, u"Change in parameters"_s, u"Change in MACs"_s})
        columns.push_back({title, ReportColumn::Kind::Number});
    for (std::size_t row = 0; row < rows.size(); ++row) {
        const QString path = blocks.trees[1].pathOf(listed[row]);
        const qint64 count = counts.value(path);
        rows[row].push_back(ReportCell::number(count));
        rows[row].back().tone = count ? Tone::Warning : Tone::Dim;
        for (const auto total : {&Costs::parameters, &Costs::macs}) {
            // Blocks that are found from repeats may be cut otherwise in the old graph.
            rows[row].push_back(old.contains(path)
                                    ? changeOfTotal(old[path].*total, blocks.trees[1].blocks[listed[row]].costs.*total)
                                    : ReportCell{u"new name"_s, Tone::Dim, QJsonValue()});
        }
    }
}

} // namespace

std::optional<ReportSection> blocksSection(const ReportSubject& subject, const BlockTree& tree,
                                           const ComparedBlocks* compared, const ReportFormat& format)
{
    const Graph& graph = subject.snapshot->graph;
    std::vector<Index> listed = blocksDownTo(tree, graph.entry, format.isForPrograms ? INT_MAX : 2);
    if (!format.isForPrograms && listed.size() > kMostBlockRows)
        listed = blocksDownTo(tree, graph.entry, 1);
    if (listed.empty())
        return std::nullopt;

    ReportSection section{.title = u"Blocks"_s};
    std::vector<ReportColumn> columns{{u"Block"_s},
                                      {u"Result"_s},
                                      {u"Operators"_s, Kind::Number},
                                      {u"Parameters"_s, Kind::Number},
                                      {u"MACs"_s, Kind::Number},
                                      {u"Share of MACs"_s, Kind::Number}};
    const std::size_t countColumn = columns.size();
    std::vector<ReportRow> rows;
    rows.reserve(listed.size());
    for (const Index block : listed)
        rows.push_back(blockRow(graph, tree, block));
    if (compared && subject.comparison) {
        addBlockChanges(columns, rows, listed, *subject.comparison->diff, *compared);
        if (format.isBrief && rows.size() > kMostBlockRows) {
            std::erase_if(rows, [&](const ReportRow& row) { return row[countColumn].data == 0; });
            section.notes << u"Those without a difference are left out."_s;
        }
    }
    section.table = ReportTable::of(std::move(columns), std::move(rows));
    return section;
}

} // namespace irscope
