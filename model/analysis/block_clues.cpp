#include "model/analysis/block_clues.h"

#include "model/analysis/snapshot.h"

#include <QRegularExpression>

#include <algorithm>

namespace irscope {
namespace {

/// A location follows an operation's operands, results and attributes.
constexpr Index kMostEntriesBeforeLocation = 24;
/// Entries are slow to make, and a file that has locations has them nearly everywhere.
constexpr int kMostNodesWithoutLocation = 8;

QString locationOfRecord(const Records& records, Index record)
{
    const Index count = record < records.count() ? records.entryCount(record) : 0;
    for (Index position = 0; position < std::min(count, kMostEntriesBeforeLocation); ++position) {
        const RecordEntry entry = records.entry(record, position);
        if (entry.name != u"location")
            continue;
        const bool isTable = entry.target < records.count() && records.entryCount(entry.target) > 0;
        return isTable ? records.entry(entry.target, 0).text : entry.text;
    }
    return {};
}

/// The first name with slashes in a span or a location, unless it is a place in a source file.
QString scopeInText(const QString& text)
{
    static const QRegularExpression scope(
        QStringLiteral(R"(^(?:[^"/]*")?([^",;]*/[^",;]*+)(?<!:\d|:\d\d|:\d\d\d)(?!":\d))"));
    return text.contains(u'/') ? scope.match(text).captured(1) : QString();
}

} // namespace

std::vector<BlockClue> cluesFromScopes(const Snapshot& snapshot, const FunctionLinks& links,
                                       std::span<const Index> order)
{
    const Graph& graph = snapshot.graph;
    std::vector<BlockClue> clues;
    int misses = 0;
    for (Index position = 0; position < order.size(); ++position) {
        const Node& node = graph.nodes[links.nodes[order[position]]];
        const AttributeValue* span = findAttribute(graph.attributesOf(node), u"span");
        QString scope = scopeInText(span ? span->text() : node.name);
        if (const Value* value = graph.mainValue(node); value && scope.isEmpty())
            scope = scopeInText(value->name);
        if (scope.isEmpty() && snapshot.document && misses < kMostNodesWithoutLocation) {
            const QString location = locationOfRecord(snapshot.document->records(), node.record);
            misses = location.isEmpty() ? misses + 1 : 0;
            scope = scopeInText(location);
        }
        if (NamePath path(scope); path.size())
            clues.push_back({position, std::move(path)});
    }
    return clues;
}

std::vector<BlockClue> cluesFromWeights(const Graph& graph, const FunctionLinks& links, std::span<const Index> order)
{
    // By place: whether it depends on weights alone, and the place of the weight whose name it carries.
    std::vector<bool> isConstant(links.size());
    std::vector<Index> namers(links.size(), kNone);
    bool isFirstInput = true;
    for (Index place = 0; place < links.size(); ++place) {
        const Node& node = graph.nodes[links.nodes[place]];
        isConstant[place] = node.isWeight;
        // Many files do not tell weights from inputs, but their data comes first.
        const bool mayBeWeight = node.isWeight || (node.kind == NodeKind::Input && !std::exchange(isFirstInput, false));
        if (mayBeWeight && NamePath(node.name).size())
            namers[place] = place;
    }
    std::vector<BlockClue> clues;
    for (Index position = 0; position < order.size(); ++position) {
        const Index place = order[position];
        const std::span<const Index> feeders = links.feeders[place];
        Index namer = kNone;
        for (const Index feeder : feeders)
            namer = namer == kNone ? std::exchange(namers[feeder], kNone) : namer;
        isConstant[place] = std::ranges::all_of(feeders, [&](Index feeder) { return isConstant[feeder]; });
        if (isConstant[place])
            namers[place] = namer;
        else if (namer != kNone)
            clues.push_back({position, NamePath(graph.nodes[links.nodes[namer]].name)});
    }
    return clues;
}

} // namespace irscope
