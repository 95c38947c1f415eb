#pragma once

#include "model/formats/tvm/upgrade/change_log.h"
#include "model/formats/tvm/upgrade/ffi/facts.h"

namespace irscope::upgrade::ffi {

/// What an upgrade to 0.26 did: first what keeps the results of operators, then the steps to 0.19, then the rest.
class StepChanges : public ChangeList {
public:
    /// Type, field, before and after.
    using Description = std::array<std::string_view, 4>;

    /// `earlier` may be null. `texts` keeps the descriptions alive.
    StepChanges(QString step, std::shared_ptr<const ChangeLog> earlier, std::shared_ptr<const void> texts);

    /// `record` is of the table that the step read, and `node` of its graph. Either may be kNone.
    void add(const Reason& reason, Index record, Index node, const Description& description);
    /// Makes the list readable. The first is by node, and the second by the result's record.
    void finish(std::vector<Index> resultRecords, std::vector<Index> readRecords);

    /// The source's record for one of the table that the step read.
    Index sourceRecord(Index record) const { return m_earlier ? m_earlier->sourceRecord(record) : record; }
    /// The source's record that one of the result came from or was made for, or kNone.
    Index sourceOfResult(Index record) const;
    /// The same, but kNone for a record that a rule made.
    Index originalOf(Index record) const;

    const std::vector<ChangeGroup>& groups() const override { return m_groups; }
    Change change(Index group, Index position) const override;

private:
    struct Entry {
        Index record;
        Index node;
        const Description* description;
    };
    struct Group {
        const Reason* reason = nullptr; ///< null for one of the earlier steps
        std::vector<Entry> entries;
        Index earlierGroup = kNone;
    };

    QString m_step;
    std::shared_ptr<const ChangeLog> m_earlier;
    std::shared_ptr<const void> m_texts;
    std::set<Description> m_descriptions;
    std::vector<Group> m_contents;
    std::vector<ChangeGroup> m_groups;
    std::vector<Index> m_resultRecords;
    std::vector<Index> m_readRecords;
};

} // namespace irscope::upgrade::ffi
