#pragma once

#include "model/core/tensor.h"
#include "model/formats/tvm/json/file_schema.h"

namespace irscope {

/// A table read in the terms of no one release. Every function takes any index and any record, and
/// gives nothing where the record does not have what is asked for. Immutable.
class IrView {
public:
    using Field = RecordTable::Field;
    struct Entry {
        QString key;
        Index keyRecord = kNone; ///< kNone where the map holds its keys as text
        Index value = kNone;
    };

    explicit IrView(std::shared_ptr<const RecordTable> table);

    const RecordTable& table() const { return *m_table; }
    const FileSchema& schema() const { return m_schema; }

    Form form(Index record) const { return exists(record) ? m_vocabulary.form(m_table->type(record)) : Form::Null; }
    /// As TVM 0.19 spells it.
    std::string_view typeName(Index record) const
    {
        return exists(record) ? m_vocabulary.typeName(m_table->type(record)) : "";
    }

    /// These take a field's name as Vocabulary has it.
    const Field* field(Index record, std::string_view name) const;
    /// kNone for null too.
    Index child(Index record, std::string_view name) const;
    std::span<const Index> list(Index record, std::string_view name) const { return items(child(record, name)); }
    /// Whether inline or a string record. Cut at a length that no name has.
    QString text(Index record, std::string_view name) const;
    /// Whether inline or a record.
    std::optional<std::int64_t> integer(Index record, std::string_view name) const;

    FieldKind kind(Index record, const Field& field) const;
    /// The record that the field refers to, if it is a reference.
    Index target(Index record, const Field& field) const;
    void appendTargets(Index record, std::vector<Index>& targets) const;

    std::span<const Index> items(Index array) const;
    /// Of a map or a DictAttrs, in the file's order.
    std::vector<Entry> entries(Index map) const;
    Index entry(Index map, QStringView key) const;
    /// Of a variable, function name, operator, constructor, buffer or string.
    QString name(Index record) const;
    /// A Number as the file writes it.
    std::string_view numberText(Index record) const;
    std::optional<std::int64_t> integer(Index number) const;
    /// Of an expression, a buffer or a type; empty if unset.
    QString dtype(Index record) const;
    /// Of a constant or an array record; null if there is none or its header is broken.
    std::shared_ptr<const Tensor> tensor(Index record) const;
    std::shared_ptr<const Tensor> tensor(Index record, const Field& field) const;

private:
    bool exists(Index record) const { return record < m_table->size(); }
    Index mapIn(Index record) const;
    QString shortLeafText(Index record) const;
    std::shared_ptr<const Tensor> tensorIn(std::string_view stored) const;

    std::shared_ptr<const RecordTable> m_table;
    Vocabulary m_vocabulary;
    FileSchema m_schema;
};

} // namespace irscope
