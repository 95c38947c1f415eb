#include "views/panels/record_places.h"

#include "model/core/text.h"

namespace irscope {
namespace {

/// A table asks for each row that it shows, so the search follows one holder at a time, and not far.
constexpr int kMostHoldersClimbed = 40;

} // namespace

RecordPlaces::RecordPlaces(SnapshotPtr snapshot)
    : m_snapshot(std::move(snapshot))
{
    for (Index function = 0; m_snapshot && function < m_snapshot->graph.functions.size(); ++function) {
        if (const Function& each = m_snapshot->graph.functions[function]; each.owner == kNone)
            m_functionOfRecord.insert(each.record, function);
    }
}

RecordPlaces::Place RecordPlaces::placeOf(Index record) const
{
    if (!m_snapshot || record >= m_snapshot->nodeOfRecord.size())
        return {{}, record};
    const Graph& graph = m_snapshot->graph;
    if (const Index node = m_snapshot->nodeHolding(record); node != kNone)
        return {graph.nodes[node].id, record};
    Index holder = record;
    for (int climbed = 0; climbed < kMostHoldersClimbed; ++climbed) {
        if (const Index function = m_functionOfRecord.value(holder, kNone); function != kNone)
            return {graph.functions[function].name, record};
        if (const Index node = m_snapshot->nodeOfRecord[holder]; node != kNone)
            return {graph.nodes[node].id, holder};
        const std::span<const Index> holders = m_snapshot->referrersOf[holder];
        if (holders.empty())
            break;
        holder = holders.front();
    }
    return {u"the file"_s, record};
}

} // namespace irscope
