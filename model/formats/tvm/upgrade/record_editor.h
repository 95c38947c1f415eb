#pragma once

#include "model/formats/tvm/upgrade/change_log.h"
#include "model/formats/tvm/upgrade/rule_book.h"

#include <QHash>

namespace irscope::upgrade {

/// Why a record cannot be taken further. The chain adds how far the file can go.
struct Refusal : std::exception {
    Refusal(Index refused, QString why, bool isQuestion = false)
        : record(refused)
        , reason(std::move(why))
        , asksForOrigin(isQuestion)
    {
    }

    Index record;
    QString reason; ///< whole sentences
    bool asksForOrigin;
};

/// A type in the two releases of a step. Either may be null.
struct TypeVersions {
    const TypeSchema* before = nullptr;
    const TypeSchema* after = nullptr;
};

/// A copy of a table in which each edit is logged.
class RecordEditor {
public:
    using Fields = std::vector<std::pair<std::string_view, Cell>>;

    explicit RecordEditor(const RecordTable& source);

    const RecordTable& table() const { return m_table; }
    /// For edits that the caller logs.
    RecordTable& table() { return m_table; }
    ChangeLog& log() { return *m_log; }
    const ChangeLog& log() const { return *m_log; }
    /// Tells the user once, however many records it holds for.
    void remark(Severity severity, Index record, const QString& message);
    /// Where it is set, a step notes a record that it refuses here and goes on.
    QHash<Index, QString>* refusals = nullptr;
    /// Ends the editing.
    ConversionResult finish();

    /// Each type's records in order, by symbol. Edits leave the lists as they are until the next call.
    const std::vector<std::vector<Index>>& recordsByType();

    void beginStep(const Step& step);
    /// By the type's name before or after the step.
    TypeVersions versionsOf(Symbol type) const;
    /// As the step's later release has the field, or else its earlier one. Null if neither does.
    const FieldSchema* schemaOfField(Index record, std::string_view field) const;

    Symbol symbol(const Name& name);
    Cell cell(Index record, Symbol field) const;
    /// A literal, or the text or number that the field refers to.
    std::optional<std::string> valueText(Index record, std::string_view field) const;

    void set(Index record, Symbol field, Cell value) { replace(record, field, cell(record, field), value); }
    void set(Index record, std::string_view field, Cell value) { set(record, m_table.intern(field), value); }
    /// For a field whose kind changes, so that the schema cannot say how to read `before`.
    void replace(Index record, Symbol field, Cell before, Cell value);
    void remove(Index record, Symbol field) { remove(record, field, cell(record, field), {}); }
    /// `became` is what stands for the value now.
    void remove(Index record, Symbol field, Cell before, Cell became);
    void move(Index record, Symbol field, Symbol newName);
    void retype(Index record, Symbol type);
    void setLeafText(Index record, std::string_view text);
    /// Makes it a null record, which keeps the other indices as they are.
    void erase(Index record);

    /// Appending. A new record counts as made for the record named here last.
    void workFor(Index record) { m_owner = record; }
    Cell referenceTo(Index record) { return Cell::reference(m_table.keepNumber(record)); }
    /// The literal, or a string record where the field is a reference.
    Cell textFor(const FieldSchema* field, std::string_view text);
    /// Absent if the schema gives no default that can be written.
    Cell defaultOf(const FieldSchema& field);
    /// In the form of the step's later release. Fields not given get their default, or null.
    Index appendRecord(std::string_view type, const Fields& fields = {});
    Index appendLeaf(std::string_view type, std::string_view text);
    Index appendString(std::string_view text);
    Index appendInteger(std::string_view digits);
    Index appendArray(std::span<const Index> items);
    Index appendCopy(Index record);
    /// A relay.Constant. `elements` are little-endian.
    Index appendConstant(std::string_view dtype, std::span<const std::int64_t> shape, const QByteArray& elements);

private:
    Index append(Symbol type);
    void logChange(ChangeKind kind, Index record, std::string_view field, Cell before, Cell after);

    RecordTable m_table;
    std::shared_ptr<ChangeLog> m_log;
    std::vector<Diagnostic> m_remarks;
    const Step* m_step = nullptr;
    const Schema* m_before = nullptr;
    const Schema* m_after = nullptr;
    mutable std::vector<std::optional<TypeVersions>> m_versions; ///< by type symbol
    std::vector<Symbol> m_symbols;                               ///< by Name::id
    std::vector<std::vector<Index>> m_recordsByType;
    Index m_listedCount = 0; ///< how many records those lists hold; 0 once a type changed
    Symbol m_stringType;
    Index m_owner = kNone;
};

} // namespace irscope::upgrade
