#include "app/cli/block_report.h"

#include "app/cli/console.h"
#include "model/analysis/block_text.h"
#include "model/core/text.h"

#include <algorithm>

namespace irscope {
namespace {

constexpr std::size_t kMostBlocksPrinted = 120;

} // namespace

QJsonArray blocksAsJson(const Graph& graph, const BlockTree& tree)
{
    const auto numberOf = [](const Total& total) {
        return total.isNumber() ? QJsonValue(qint64{total.known}) : QJsonValue();
    };
    const auto textOrNull = [](const QString& text) { return text.isEmpty() ? QJsonValue() : QJsonValue(text); };
    const auto first = static_cast<Index>(graph.functions.size());
    QJsonArray list;
    for (Index index = first; index < tree.blocks.size(); ++index) {
        const ModelBlock& block = tree.blocks[index];
        list << QJsonObject{
            {u"function"_s, graph.functions[block.function].name},
            {u"name"_s, block.name},
            {u"path"_s, tree.pathOf(index)},
            {u"parent"_s, tree.isFunction(block.parent) ? QJsonValue() : QJsonValue(qint64{block.parent - first})},
            {u"first_node"_s, graph.nodes[block.firstNode].id},
            {u"operators"_s, qint64{block.operators}},
            {u"type"_s, textOrNull(graph.typeText(block.result == kNone ? nullptr : &graph.values[block.result]))},
            {u"parameters"_s, numberOf(block.costs.parameters)},
            {u"macs"_s, numberOf(block.costs.macs)},
            {u"macs_formula"_s, textOrNull(block.costs.macs.formula())},
            {u"macs_share"_s, block.costs.macs.unknownNodes ? QJsonValue() : QJsonValue(block.share)}};
    }
    return list;
}

void printBlocks(const Graph& graph, const BlockTree& tree)
{
    printLine();
    printLine(u"Blocks"_s);
    const std::size_t total = tree.blocks.empty() ? 0 : tree.blocks.size() - graph.functions.size();
    if (total == 0)
        return printTable({{u"none: the model is small, and neither its names nor repeats divide it"_s}});

    std::vector<std::size_t> depths(tree.blocks.size());
    std::vector<std::size_t> countAt(2);
    for (Index block = graph.functions.size(); block < tree.blocks.size(); ++block) {
        depths[block] = depths[tree.blocks[block].parent] + 1;
        countAt.resize(std::max(countAt.size(), depths[block] + 1));
        ++countAt[depths[block]];
    }
    std::size_t deepest = 1;
    std::size_t shown = countAt[1];
    while (deepest + 1 < countAt.size() && shown + countAt[deepest + 1] <= kMostBlocksPrinted)
        shown += countAt[++deepest];

    std::vector<QStringList> rows{{u"block"_s, u"result"_s, u"operators"_s, u"parameters"_s, u"MACs"_s, u"share"_s}};
    bool hasSymbols = false;
    const auto addRow = [&](Index index) {
        const ModelBlock& block = tree.blocks[index];
        hasSymbols = hasSymbols || block.costs.macs.symbolic != 0;
        rows.push_back({QString(2 * static_cast<qsizetype>(depths[index]), u' ') + elided(block.name, 60),
                        elided(blockShapeText(graph, block), 40), Total{block.operators}.text(),
                        block.costs.parameters.shortText(), block.costs.macs.shortText(), blockShareText(block)});
    };
    Index function = kNone;
    for (Index block = graph.functions.size(); block < tree.blocks.size(); ++block) {
        if (std::exchange(function, tree.blocks[block].function) != tree.blocks[block].function)
            addRow(function);
        if (depths[block] <= deepest)
            addRow(block);
    }
    for (qsizetype column = 2; column < rows.front().size(); ++column) {
        qsizetype width = 0;
        for (const QStringList& row : rows)
            width = std::max(width, row[column].size());
        for (QStringList& row : rows)
            row[column] = row[column].rightJustified(width);
    }
    printTable(std::move(rows));
    if (shown < total)
        printLine(u"  and %1 inside these, which --json lists"_s.arg(
            counted(static_cast<qint64>(total - shown), u"block"_s)));
    if (hasSymbols)
        printLine(u"  shares take each symbolic size as 1; --dim sets one"_s);
}

} // namespace irscope
