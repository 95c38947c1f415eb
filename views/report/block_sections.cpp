#include "model/core/text.h"
#include "views/compare/block_names.h"
#include "views/report/compared_picture.h"
#include "views/report/sections.h"

#include <algorithm>

namespace irscope {
namespace {

using Kind = ReportColumn::Kind;
using Tone = ReportCell::Tone;

/// People get the blocks inside the top-level ones too, if all of them are no more than this.
constexpr std::size_t kMostBlockRows = 24;
/// More would not be legible on a page.
constexpr std::size_t kMostOverviewBoxes = 16;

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
    return {{shortPathOf(tree, index), tree.isFunction(block.parent) ? Tone::Plain : Tone::Dim},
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
                counts[shortPathOf(tree, block)] += ofBlock[block];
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
        old.insert(shortPathOf(blocks.trees[0], block), blocks.trees[0].blocks[block].costs);
    const QHash<QString, qint64> counts = differencesByBlock(diff, blocks);
    for (std::size_t row = 0; row < rows.size(); ++row) {
        const QString path = shortPathOf(blocks.trees[1], listed[row]);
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
    columns.push_back({u"Differing nodes"_s, Kind::Number});
    for (const QString& title : {u"Change in parameters"_s, u"Change in MACs"_s}) {
        const auto isSame = [column = columns.size()](const ReportRow& row) { return row[column].data == 0; };
        columns.push_back({title, Kind::Number, std::ranges::all_of(rows, isSame)});
    }
}

/// Each top-level block as one box. Without a scene if they are too many.
ReportPicture overviewPicture(const ReportSubject& subject, const BlockTreePtr& blocks, Progress& progress)
{
    const Index entry = subject.snapshot->graph.entry;
    if (blocks->childrenOf[entry].size() > kMostOverviewBoxes)
        return {};
    SceneOptions options{.isCompact = true, .blocks = blocks, .exploration = {.blocks = Exploration::Blocks::Always}};
    std::optional<ComparedDrawing> compared;
    if (subject.comparison)
        options.differences = compared.emplace(*subject.comparison, 1, subject.hidesPaths).rows();
    Scene scene = buildScene(subject.snapshot, entry, options, progress);
    if (scene.boxes.size() > kMostOverviewBoxes)
        return {};
    for (SceneBox& box : scene.boxes)
        box.canExpand = box.hasBody = false;
    return compared ? compared->pictureOf(std::move(scene))
                    : ReportPicture{std::make_shared<const IndexedScene>(std::move(scene))};
}

} // namespace

std::optional<ReportSection> blocksSection(const ReportSubject& subject, const BlockTreePtr& blocks,
                                           const ComparedBlocks* compared, const ReportFormat& format,
                                           Progress& progress)
{
    const Graph& graph = subject.snapshot->graph;
    const BlockTree& tree = *blocks;
    std::vector<Index> listed = blocksDownTo(tree, graph.entry, format.isForPrograms ? INT_MAX : 2);
    if (!format.isForPrograms && listed.size() > kMostBlockRows)
        listed = blocksDownTo(tree, graph.entry, 1);
    if (listed.empty())
        return std::nullopt;

    ReportSection section{.title = u"Blocks"_s};
    std::vector<ReportColumn> columns{{u"Block"_s},
                                      {.title = u"Result"_s, .isRedundant = compared != nullptr},
                                      {u"Operators"_s, Kind::Number, compared != nullptr},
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
    if (ReportPicture overview = format.mostFigures ? overviewPicture(subject, blocks, progress) : ReportPicture();
        overview.scene)
        section.figures.push_back({.parts = {{.picture = std::move(overview)}}});
    section.table = ReportTable::of(std::move(columns), std::move(rows));
    return section;
}

} // namespace irscope
