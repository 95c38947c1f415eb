#include "model/catalog/common_release.h"

#include "model/catalog/routes.h"
#include "model/catalog/typed_graph.h"
#include "model/core/text.h"
#include "model/formats/tvm/json/ir_document.h"
#include "model/formats/tvm/upgrade/origin.h"
#include "model/formats/tvm/upgrade/tvm_upgrade.h"

namespace irscope {
namespace {

std::optional<upgrade::Origin> originOnChain(const SourceDocument& document)
{
    const auto* ir = dynamic_cast<const IrDocument*>(&document);
    if (!ir || ir->table().header().layout != RecordTable::Layout::Classic)
        return std::nullopt;
    const auto origin = upgrade::Origin::ofStamp(ir->table().stamp().value_or(""));
    const std::vector<upgrade::Step>& steps = upgrade::completeSteps();
    return origin && origin->nominal >= steps.front().from && origin->nominal <= steps.back().to ? origin
                                                                                                 : std::nullopt;
}

/// An upgrade keeps the indices of the source's records, and appends the others.
SnapshotPtr withGraphOf(const Snapshot& source, const DocumentPtr& upgraded, Progress& progress)
{
    auto snapshot =
        std::make_shared<Snapshot>(*takeSnapshot(upgraded, source.operators, {}, progress, source.overrides));
    const Index count = source.document->records().count();
    for (Node& node : snapshot->graph.nodes)
        node.record = node.record < count ? node.record : kNone;
    snapshot->nodeOfRecord.resize(count);
    snapshot->document = source.document;
    snapshot->notes = source.notes;
    snapshot->program = source.program;
    snapshot->typeGaps = source.typeGaps;
    snapshot->referrersOf = source.referrersOf;
    return snapshot;
}

/// The snapshot itself unless an upgrade takes it to the other's release.
SnapshotPtr inCommonRelease(const SnapshotPtr& snapshot, const SourceDocument& other, Progress& progress)
{
    if (snapshot->document->version() == other.version())
        return snapshot;
    const auto origin = originOnChain(*snapshot->document);
    const auto otherOrigin = originOnChain(other);
    if (!origin || !otherOrigin || origin->earliest >= std::max(origin->nominal, otherOrigin->nominal))
        return snapshot;
    const auto source = std::static_pointer_cast<const IrDocument>(snapshot->document);
    try {
        const Release target = std::max(origin->nominal, otherOrigin->nominal);
        const DocumentPtr upgraded =
            convert(tvmUpgrade(), source, {{u"to"_s, target.text()}}, *snapshot->operators, progress)
                .outputs[0]
                .document;
        if (upgraded == source)
            return snapshot;
        const auto both =
            std::make_shared<const IrDocument>(static_cast<const IrDocument&>(*upgraded), source->weights());
        return withGraphOf(*snapshot, both, progress);
    } catch (const Failure&) {
        return snapshot; // as it stands, then
    }
}

} // namespace

Comparison compareInCommonRelease(const SnapshotPtr& before, const SnapshotPtr& after, Progress& progress)
{
    const SnapshotPtr first = inCommonRelease(before, *after->document, progress);
    return compare(first, inCommonRelease(after, *before->document, progress), progress);
}

} // namespace irscope
