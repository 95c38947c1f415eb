#include "views/panels/block_page.h"

#include "model/analysis/block_text.h"
#include "model/analysis/inferred_types.h"
#include "model/analysis/units.h"
#include "model/core/text.h"
#include "views/panels/inspector_pages.h"

#include <QHash>

#include <algorithm>

namespace irscope {
namespace {

constexpr std::size_t kMostOperatorsOnBlockPage = 20;

AlignedPage::Section operatorsInBlock(const Graph& graph, std::span<const Index> nodes)
{
    QHash<QString, qint64> countOf;
    for (const Index index : nodes) {
        const Node& node = graph.nodes[index];
        if (node.computes())
            ++countOf[node.op];
    }
    std::vector<std::pair<QString, qint64>> counts(countOf.keyValueBegin(), countOf.keyValueEnd());
    std::ranges::sort(counts, [](const auto& one, const auto& other) {
        return one.second != other.second ? one.second > other.second : one.first < other.first;
    });
    AlignedPage::Section section{.title = u"Operators"_s, .hasWideNames = true};
    for (const auto& [op, count] : std::span(counts).first(std::min(counts.size(), kMostOperatorsOnBlockPage)))
        section.rows.push_back({op, {AlignedPage::Cell{Total{count}.text()}}});
    if (counts.size() > section.rows.size())
        section.remarks << u"and %1 more"_s.arg(counts.size() - section.rows.size());
    return section;
}

} // namespace

AlignedPage blockPage(const Graph& graph, const BlockTree& tree, Index index, bool isOpen)
{
    using Cell = AlignedPage::Cell;
    const ModelBlock& block = tree.blocks[index];
    const auto linkTo = [&](Index node) {
        return Cell{graph.nodes[node].id, u"%1:%2"_s.arg(kNodeLink, QString::number(node)), Cell::Fit::ElideMiddle};
    };
    AlignedPage::Section ends{u"Nodes"_s, {{u"first"_s, {linkTo(block.firstNode)}}}};
    if (block.result != kNone) {
        const Value& result = graph.values[block.result];
        ends.rows.push_back({u"last"_s, {linkTo(result.producer)}});
        if (result.type != kNone)
            ends.rows.push_back({u"result"_s, {Cell{markedTypeText(graph, &result)}}});
    }
    const QString share = blockShareText(block);
    AlignedPage::Section cost{u"Cost"_s};
    cost.rows.push_back({u"MACs"_s, {Cell{roundedCost(block.costs, &Costs::macs)}}});
    if (!share.isEmpty())
        cost.rows.push_back({u"share"_s, {Cell{share}}});
    if (block.costs.macs.symbolic != 0)
        cost.remarks << u"The share takes each symbolic size as 1. Set shapes (Ctrl+G) to make it exact."_s;
    cost.rows.push_back({u"parameters"_s, {Cell{roundedCost(block.costs, &Costs::parameters)}}});
    cost.rows.push_back({u"weights' size"_s, {Cell{roundedCost(block.costs, &Costs::parameterBytes)}}});
    return {tree.pathOf(index),
            u"block of "_s + counted(block.operators, u"operator"_s),
            isOpen ? QString() : u"Double-click its box, or press Space, to open it."_s,
            {cost, ends, operatorsInBlock(graph, tree.nodesIn(index))}};
}

} // namespace irscope
