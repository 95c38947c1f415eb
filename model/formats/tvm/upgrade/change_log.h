#pragma once

#include "model/document/conversion.h"
#include "model/formats/tvm/json/ir_document.h"

namespace irscope::upgrade {

/// What a field holds. The text lives as long as the table.
struct Cell {
    enum class Kind : std::uint8_t { Absent, Literal, Reference };
    std::string_view text;
    Kind kind = Kind::Absent;

    static Cell literal(std::string_view text) { return {text, Kind::Literal}; }
    static Cell reference(std::string_view index) { return {index, Kind::Reference}; }
    static Cell null() { return reference("0"); }
    friend bool operator==(const Cell&, const Cell&) = default;
};

/// Records keep their indices through an upgrade, and new ones are appended. So a change is the index of
/// its record, four bytes, and neighbours that say the same share one description.
class ChangeLog : public ChangeList {
public:
    struct Description {
        std::string_view type;
        std::string_view field;
        Cell before;
        Cell after;
        friend bool operator==(const Description&, const Description&) = default;
    };

    explicit ChangeLog(Index sourceSize)
        : m_sourceSize(sourceSize)
    {
    }

    void beginStep(const QString& label);
    /// Says why the next changes are made. The reason must outlive the step.
    void explain(const QString& reason, bool keepsMeaning = false);
    void add(ChangeKind kind, Index record, const Description& description);
    /// To be called for each appended record, in order.
    void noteAppendedFor(Index record) { m_appendedFor.push_back(sourceRecord(record)); }
    /// The record itself, or the one of the source that it was made for.
    Index sourceRecord(Index record) const;
    /// Changes can be read once the document whose texts they point into is known.
    void attach(std::shared_ptr<const IrDocument> result) { m_result = std::move(result); }

    const std::vector<ChangeGroup>& groups() const override { return m_groups; }
    Change change(Index group, Index position) const override;

private:
    struct Run {
        Index first = 0;
        Description description;
    };
    struct Entries {
        const QString* reason = nullptr;
        std::vector<Index> records;
        std::vector<Run> runs;
    };

    Index m_sourceSize;
    std::vector<Index> m_appendedFor;
    std::vector<ChangeGroup> m_groups;
    std::vector<Entries> m_entries;
    std::shared_ptr<const IrDocument> m_result;

    QString m_step;
    std::size_t m_firstGroupOfStep = 0;
    const QString* m_reason = nullptr;
    bool m_keepsMeaning = false;
};

} // namespace irscope::upgrade
