#include "model/catalog/common_release.h"

#include "model/catalog/routes.h"
#include "model/catalog/tosa_as_text.h"
#include "model/catalog/typed_graph.h"
#include "model/core/text.h"
#include "model/formats/tvm/json/ir_document.h"
#include "model/formats/tvm/text/text_document.h"
#include "model/formats/tvm/upgrade/complete_upgrade.h"
#include "model/formats/tvm/upgrade/ffi/step_changes.h"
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

/// Up to 0.19 an upgrade keeps the indices of the source's records, and appends the others.
SnapshotPtr withGraphOf(const Snapshot& source, const ConversionOutput& upgraded, Progress& progress)
{
    const auto both = std::make_shared<const IrDocument>(static_cast<const IrDocument&>(*upgraded.document),
                                                         static_cast<const IrDocument&>(*source.document).weights());
    auto snapshot = std::make_shared<Snapshot>(*takeSnapshot(both, source.operators, {}, progress, source.overrides));
    const Index count = source.document->records().count();
    const auto* renumbered = dynamic_cast<const upgrade::ffi::StepChanges*>(upgraded.changes.get());
    const auto originalOf = [&](Index record) {
        return renumbered ? renumbered->originalOf(record) : record < count ? record : kNone;
    };
    for (Node& node : snapshot->graph.nodes)
        node.record = originalOf(node.record);
    for (Function& function : snapshot->graph.functions)
        function.record = originalOf(function.record);
    const std::vector<Index> nodes = std::exchange(snapshot->nodeOfRecord, std::vector<Index>(count, kNone));
    for (Index record = 0; record < nodes.size(); ++record) {
        if (const Index original = originalOf(record); original != kNone)
            snapshot->nodeOfRecord[original] = nodes[record];
    }
    snapshot->document = source.document;
    snapshot->notes = source.notes;
    snapshot->program = source.program;
    snapshot->typeGaps = source.typeGaps;
    snapshot->referrersOf = source.referrersOf;
    return snapshot;
}

/// Throws Failure.
SnapshotPtr upgradedTo(Release target, const SnapshotPtr& snapshot, Progress& progress)
{
    const ConversionOutput upgraded =
        convert(tvmUpgrade(), snapshot->document, {{u"to"_s, target.text()}}, *snapshot->operators, progress)
            .outputs[0];
    return upgraded.document == snapshot->document ? snapshot : withGraphOf(*snapshot, upgraded, progress);
}

/// In the terms of the last release with Relay. This goes on where an upgrade would refuse, as for a missing constant.
SnapshotPtr readInLastRelease(const SnapshotPtr& snapshot, const upgrade::Origin& origin, Progress& progress)
{
    if (origin.earliest >= upgrade::completeSteps().back().to)
        return snapshot;
    const RecordTable& table = static_cast<const IrDocument&>(*snapshot->document).table();
    const auto upgraded = std::make_shared<const IrDocument>(upgrade::upgradeForReading(table, origin, progress).table);
    return withGraphOf(*snapshot, {.document = upgraded}, progress);
}

/// The snapshot itself unless an upgrade takes it to the other's release.
SnapshotPtr inCommonRelease(const SnapshotPtr& snapshot, const SourceDocument& other, Progress& progress)
{
    if (other.dialect() == Dialect::Mlir)
        return drawnAsMlirText(snapshot, other, progress);
    if (snapshot->document->version() == other.version())
        return snapshot;
    const auto origin = originOnChain(*snapshot->document);
    const auto otherOrigin = originOnChain(other);
    if (!origin || !otherOrigin)
        return snapshot;
    try {
        const bool isSameBuild = origin->earliest == otherOrigin->earliest && origin->nominal == otherOrigin->nominal;
        if (relay_text::isText(*snapshot->document) || relay_text::isText(other))
            return isSameBuild ? snapshot : readInLastRelease(snapshot, *origin, progress);
        if (origin->earliest >= std::max(origin->nominal, otherOrigin->nominal))
            return snapshot;
        return upgradedTo(std::max(origin->nominal, otherOrigin->nominal), snapshot, progress);
    } catch (const Failure&) {
        return snapshot; // as it stands, then
    }
}

/// Past 0.19 an upgrade has one target, so two such files meet there. Relay would become another program.
bool meetInLatest(const SourceDocument& first, const SourceDocument& second)
{
    const auto releaseOf = [](const SourceDocument& document) {
        const bool suits = dynamic_cast<const IrDocument*>(&document) && document.dialect() != Dialect::Relay;
        return suits ? Release::parse(document.version().value_or(QString()).toStdString()) : std::nullopt;
    };
    const auto one = releaseOf(first);
    const auto other = releaseOf(second);
    return one && other && first.version() != second.version()
           && std::max(*one, *other) > upgrade::completeSteps().back().to;
}

} // namespace

Comparison compareInCommonRelease(const SnapshotPtr& before, const SnapshotPtr& after, Progress& progress)
{
    SnapshotPtr first = inCommonRelease(before, *after->document, progress);
    SnapshotPtr second = inCommonRelease(after, *before->document, progress);
    if (meetInLatest(*before->document, *after->document)) {
        try {
            std::tie(first, second) =
                std::pair{upgradedTo(kLatestRelease, before, progress), upgradedTo(kLatestRelease, after, progress)};
        } catch (const Failure&) {
            // Both as they stand, then.
        }
    }
    return compare(first, second, progress);
}

} // namespace irscope
