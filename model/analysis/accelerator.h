#pragma once

#include "model/document/conversion.h"

namespace irscope {

struct SupportMark {
    Index node = kNone;
    Index region = kNone; ///< kNone if it stays on the host
    QString op;           ///< the node's title
    QString condition;    ///< why it stays there, or what it becomes, as a lower-case clause

    bool isTaken() const { return region != kNone; }
};

/// Where each operator of a graph runs. One that is folded into a constant, or does nothing, has no mark.
struct DevicePlacement {
    QStringList regions;
    std::vector<SupportMark> marks; ///< the host's first, and then by region
    QString assumption;             ///< a clause on what it takes for granted, if anything

    /// The host's.
    std::span<const SupportMark> onHost() const;
    /// Those by operator and cause, the most frequent first.
    std::vector<std::vector<const SupportMark*>> hostCauses() const;
    /// "70 of 71 operators, in 1 region".
    QString share() const;
};

/// A device that takes some of a graph's operators, and leaves the rest to the host.
struct Accelerator {
    QString name;
    bool (*takes)(Dialect dialect) = nullptr;
    /// The source may be ill typed, and have opaque operations. Throws Failure.
    DevicePlacement (*forecast)(const LiftedSource& source, const OperatorRegistry& operators,
                                Progress& progress) = nullptr;
};

/// A placement as the changes of an export: what stays on the host and why, and then each region.
class PlacementChanges final : public ChangeList {
public:
    PlacementChanges(DevicePlacement placement, const Graph& graph);

    const DevicePlacement& placement() const { return m_placement; }
    const std::vector<ChangeGroup>& groups() const override { return m_groups; }
    Change change(Index group, Index position) const override { return m_changes[group][position]; }

private:
    DevicePlacement m_placement;
    std::vector<ChangeGroup> m_groups;
    std::vector<std::vector<Change>> m_changes;
};

/// Null unless the conversion has split its source between the host and an accelerator.
const DevicePlacement* placementIn(const ConversionResult& result);

} // namespace irscope
