#pragma once

#include "model/formats/tvm/upgrade/record_editor.h"

namespace irscope::upgrade {

/// Carries out the conditions and actions of one step's rules. Throws Refusal for a record that is
/// not as the rule needs it.
class RuleInterpreter {
public:
    explicit RuleInterpreter(RecordEditor& editor)
        : m_editor(editor)
        , m_table(editor.table())
    {
    }

    bool holds(const Condition& condition, Index record);
    void perform(const Action& action, Index record);

private:
    /// The record that has the path's field; kNone if there is none.
    Index holder(const Path& path, Index record);
    /// The same, to be changed for this record alone.
    Index ownHolder(const Path& path, Index record);
    Index ownTarget(Index call, const Name& field);
    Cell required(const Path& path, Index record);

    void mapText(const Action& action, Index record);
    void retype(const Action& action, Index record);
    void appendArguments(const Value& values, Index call);
    void wrap(const Action& action, Index call);

    Cell cellOf(const Value& value, Index record, const FieldSchema* field);
    Index recordOf(const Value& value, Index record);
    Index newRecord(const Value& value, Index record);
    Index takeAsConstant(const Value& value, Index call);
    Index scalar(const Value& value, std::string_view number, Index call);

    RecordEditor& m_editor;
    RecordTable& m_table;
    std::vector<Index> m_callCounts;                          ///< by attributes record; counted on first use
    std::vector<std::pair<const Action*, Symbol>> m_newTypes; ///< by old type: what its last retyping gave
};

} // namespace irscope::upgrade
