#pragma once

#include "model/document/conversion.h"

#include <array>

namespace irscope::marvell {

/// What the export's second and third steps change in a region.
class ExportChanges final : public ChangeList {
public:
    enum Reason : std::uint8_t {
        ConstantRemoved,
        KernelRenamed,
        Renumbered,
        Flattened,
        InputDescribed,
        RootFieldAdded,
        RootFieldRemoved,
        NameCorrected,
        ConstantRenamed,
        ReasonCount
    };

    void add(Reason reason, const Change& change);
    /// After the last change, makes groups of the reasons that have any.
    void makeGroups();

    const std::vector<ChangeGroup>& groups() const override { return m_groups; }
    Change change(Index group, Index position) const override;

private:
    /// A layer has about five changes, whose strings would take more memory than its files.
    struct Packed {
        std::array<qsizetype, 4> bounds{}; ///< of subject, before and after, in m_text
        Index sourceRecord = kNone;
        Index resultRecord = kNone;
    };

    QByteArray m_text;
    std::array<std::vector<Packed>, ReasonCount> m_changes;
    std::vector<ChangeGroup> m_groups;
    std::vector<std::size_t> m_reasons;
};

} // namespace irscope::marvell
