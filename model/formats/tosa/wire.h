#pragma once

#include "model/document/document.h"
#include "model/formats/tosa/attributes.h"

namespace flatbuffers {
class Parser;
class Table;
struct FieldDef;
struct StructDef;
} // namespace flatbuffers

namespace irscope::tosa {

/// The two families of wire schemas. Within one, each release only appends to the one before.
enum class Schema {
    Before1,
    From1,
    FirstVariables, ///< Before1 as the first files with variables have it: a tensor's flag stands before its data
};

std::string schemaText(Schema schema);
/// Throws Failure.
void loadSchema(flatbuffers::Parser& parser, const std::string& text);

class WireTree;

/// A table of a verified buffer. A field that the table or its schema lacks has its default.
class WireTable {
public:
    /// A table that the file does not hold, with every field at its default.
    static WireTable absent(Schema schema, std::string_view type);

    /// kNone for an absent table.
    Index record() const { return m_record; }
    std::string_view typeName() const;
    bool isEmpty() const { return !hasSlotFrom(0); }
    /// Whether the writer's schema had fields that ours does not.
    bool hasUnknownFields() const;

    bool has(std::string_view field) const;
    /// Of a number, a flag or an enum.
    std::int64_t number(std::string_view field) const;
    /// An enum's name; empty for a value without one.
    std::string_view word(std::string_view field) const;
    /// Of a string or a vector of bytes.
    std::string_view bytes(std::string_view field) const;
    Ints numbers(std::string_view field) const;
    std::vector<std::string_view> names(std::string_view field) const;
    /// Of a table, a union or a vector of tables.
    std::vector<WireTable> tables(std::string_view field) const;
    /// The type that a union holds under the tag; empty if there is none.
    std::string_view memberType(std::string_view field, std::int64_t tag) const;
    /// Every field of a table that holds only numbers, strings and vectors of numbers.
    std::vector<Attribute> attributes() const;

private:
    friend class WireTree;
    using Field = flatbuffers::FieldDef;

    const Field* findField(std::string_view name) const;
    bool hasSlotFrom(std::size_t first) const;
    const flatbuffers::StructDef* childType(const Field& field) const;
    Index childCount(const Field& field) const;
    Index entryCount(const Field& field) const;
    AttributeValue valueOf(const Field& field) const;

    const WireTree* m_tree = nullptr;
    const flatbuffers::Table* m_table = nullptr;
    const flatbuffers::StructDef* m_type = nullptr;
    Index m_record = kNone;
    Index m_parent = kNone;
    Index m_firstChild = 0;
};

/// Every table of a buffer, breadth first. Each is verified before any of its fields is read.
class WireTree final : public Records {
public:
    /// The buffer must outlive the tree. Throws Failure.
    WireTree(std::string_view buffer, Schema schema, std::string_view rootType, Progress& progress);
    Q_DISABLE_COPY_MOVE(WireTree)
    ~WireTree() override = default;

    const WireTable& table(Index record) const { return m_tables[record]; }
    const WireTable& root() const { return m_tables.front(); }

    Index count() const override { return static_cast<Index>(m_tables.size()); }
    QString typeName(Index record) const override;
    QString summary(Index record) const override;
    Index entryCount(Index record) const override;
    RecordEntry entry(Index record, Index position) const override;
    void appendTargets(Index record, std::vector<Index>& targets) const override;

private:
    class Walk;
    std::vector<WireTable> m_tables;
};

} // namespace irscope::tosa
