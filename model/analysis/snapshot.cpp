#include "model/analysis/snapshot.h"

#include "model/analysis/nodes_by_record.h"
#include "model/analysis/weights.h"
#include "model/core/parallel.h"
#include "model/core/text.h"
#include "model/document/format_title.h"

namespace irscope {
namespace {

/// Enough to get from a shape's extent to its call, and little enough to ask for each row of a table.
constexpr std::size_t kMostRecordsSearched = 64;

IndexLists indexReferrers(const Records& records, Progress& progress)
{
    std::vector<Index> targets;
    std::vector<Index> holders;
    for (Index record = 0; record < records.count(); ++record) {
        progress.report(record, records.count());
        records.appendTargets(record, targets);
        holders.resize(targets.size(), record);
    }
    return {records.count(), [&](auto add) {
                for (std::size_t link = 0; link < targets.size(); ++link)
                    add(targets[link], holders[link]);
            }};
}

} // namespace

QString Snapshot::formatAndVersion() const
{
    return irscope::formatAndVersion(*document);
}

Index Snapshot::nodeHolding(Index record) const
{
    if (record >= nodeOfRecord.size())
        return kNone;
    std::vector<Index> queue{record};
    for (std::size_t next = 0; next < queue.size(); ++next) {
        if (const Index node = nodeOfRecord[queue[next]]; node != kNone)
            return node;
        const std::span<const Index> holders = referrersOf[queue[next]];
        // The first few only: a record that many share belongs to each of them equally.
        for (std::size_t holder = 0; holder < std::min<std::size_t>(holders.size(), 4); ++holder) {
            if (queue.size() < kMostRecordsSearched)
                queue.push_back(holders[holder]);
        }
    }
    return kNone;
}

void completeSnapshot(Snapshot& snapshot, Progress& progress)
{
    Graph& graph = snapshot.graph;
    const Records& records = snapshot.document->records();
    progress.beginStage(u"Indexing records"_s);
    doBoth(
        graph.nodes.size(),
        [&] {
            nameOperands(graph, *snapshot.operators);
            markWeights(graph, *snapshot.operators);
        },
        [&] {
            snapshot.operatorCounts = graph.operatorCounts();
            snapshot.referrersOf = indexReferrers(records, progress);
            snapshot.nodeOfRecord = nodesByRecord(graph, records.count());
        });
}

void placeAtNodes(std::span<Diagnostic> problems, const Graph& graph)
{
    QMultiHash<Index, Diagnostic*> unplaced;
    for (Diagnostic& problem : problems) {
        if (problem.record != kNone)
            unplaced.insert(problem.record, &problem);
    }
    for (auto node = graph.nodes.begin(); node != graph.nodes.end() && !unplaced.isEmpty(); ++node) {
        if (node->kind == NodeKind::Output)
            continue;
        for (Diagnostic* problem : unplaced.values(node->record))
            problem->place = u"node "_s + node->id + (problem->place.isEmpty() ? QString() : u", "_s + problem->place);
        unplaced.remove(node->record);
    }
}

} // namespace irscope
