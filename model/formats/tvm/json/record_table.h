#pragma once

#include "model/core/index.h"

#include <QString>

#include <memory>
#include <memory_resource>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

namespace irscope {

/// A type key or a field name, numbered within one table and its copies.
using Symbol = Index;

/// The object table of a TVM JSON file, in either layout, with nothing left out and nothing
/// interpreted: which fields are references is the schema's knowledge. Texts are views into the file.
/// A copy shares those bytes and can be edited; spans and references last until the next edit.
class RecordTable {
public:
    enum class Layout {
        Classic, ///< root, nodes, b64ndarrays, attrs: to TVM 0.21
        Ffi,     ///< root_index, nodes, metadata: from TVM 0.22
    };

    static constexpr int kSymbolBits = 27;

    /// A member of a record's `attrs`, or of its `data` in the FFI layout.
    class Field {
    public:
        Field(Symbol name, std::string_view text, bool isString = true);
        Symbol name() const { return m_name; }
        /// A string without its escapes; any other value as its JSON text, such as 5, null or NaN.
        std::string_view text() const { return {m_data, m_digits ? m_digits : m_numberOrSize}; }
        /// The text as an index; kNone if it is none.
        Index number() const;
        bool isString() const { return m_isString; }

    private:
        static constexpr std::size_t kMostKeptDigits = 9;

        const char* m_data;
        /// A number is kept here, since fetching its text from a large file took a tenth of the time to open it.
        Index m_numberOrSize;
        Symbol m_name : kSymbolBits;
        Symbol m_digits : 4 = 0; ///< 0 unless the number is kept
        Symbol m_isString : 1;
    };

    /// The whole value of a leaf record.
    struct Leaf {
        enum class Key {
            ReprStr,
            ReprB64,
            GlobalKey,
            DataString, ///< FFI
            DataJson,   ///< FFI: a number, a boolean, or a list of numbers that are no indices, as JSON text
        };
        Key key = Key::ReprStr;
        std::string_view text;
    };

    /// A key that TVM does not know, with its value as JSON text.
    struct ForeignMember {
        std::string_view key;
        std::string_view json;
    };

    /// What a table holds beside its records.
    struct Header {
        Layout layout = Layout::Classic;
        Index root = kNone;                    ///< may point outside the table, as may every other index
        std::vector<std::string_view> tensors; ///< b64ndarrays
        std::vector<Field> metadata;           ///< the top-level attrs or metadata
        std::vector<ForeignMember> foreignMembers;
        bool hasTensorList = true;
        /// Offset of the first escape in the file that TVM's classic reader rejects. Writing never makes one.
        std::optional<std::size_t> firstForeignEscape;
    };

    /// `bytes` is whatever keeps the texts alive that will be put in without keep().
    explicit RecordTable(std::shared_ptr<const void> bytes = nullptr);
    RecordTable(const RecordTable& other);
    RecordTable(RecordTable&&) = default;
    RecordTable& operator=(const RecordTable&) = delete;
    RecordTable& operator=(RecordTable&&) = default;
    ~RecordTable() = default;

    const Header& header() const { return m_data.header; }
    Header& header() { return m_data.header; }
    std::optional<std::string_view> stamp() const;
    void setStamp(std::string_view version);

    /// kNone if nothing in the table is called so.
    Symbol findSymbol(std::string_view name) const;
    Symbol intern(std::string_view name);
    std::string_view nameOf(Symbol symbol) const { return m_data.symbolNames[symbol]; }
    Index symbolCount() const { return static_cast<Index>(m_data.symbolNames.size()); }

    Index size() const { return static_cast<Index>(m_data.records.size()); }
    Symbol type(Index record) const { return m_data.records[record].type; }
    /// This and the next four take any index: one outside the table reads as null.
    std::string_view typeName(Index record) const { return record < size() ? nameOf(type(record)) : ""; }
    bool isNull(Index record) const;
    std::span<const Field> fields(Index record) const;
    /// The indices in `data`; kNone stands for a negative or huge one.
    std::span<const Index> items(Index record) const;
    const Leaf* leaf(Index record) const { return extras(record).leaf ? &*extras(record).leaf : nullptr; }
    /// A leaf's text, decoded if it is repr_b64; empty if there is none.
    std::string leafText(Index record) const;
    /// A classic Map's `keys`, or null if it has none.
    const std::vector<std::string_view>* keys(Index record) const;
    std::span<const ForeignMember> foreignMembers(Index record) const { return extras(record).foreignMembers; }
    /// Whether the file spelt out `attrs` or `data`, which TVM leaves out when empty.
    bool statesFields(Index record) const { return m_data.records[record].statesFields; }
    bool statesItems(Index record) const { return m_data.records[record].statesItems; }

    const Field* field(Index record, Symbol name) const;
    const Field* field(Index record, std::string_view name) const;
    /// The field read as an index: kNone if it is missing, no number, or outside the table.
    Index reference(Index record, Symbol name) const { return reference(field(record, name)); }
    Index reference(Index record, std::string_view name) const { return reference(field(record, name)); }
    Index reference(const Field* field) const;
    /// "record 12 (relay.Call)", for messages.
    QString place(Index record) const;

    /// Editing. Texts are not copied: they must be literals, views from this table, or come from keep().
    std::string_view keep(std::string_view text);
    std::string_view keepNumber(std::int64_t number);
    Index append(Symbol type);
    Index appendCopy(Index record);
    void setType(Index record, Symbol type) { m_data.records[record].type = type; }
    /// These two take no span of this table.
    void setFields(Index record, std::span<const Field> fields, bool stateIfEmpty = false);
    void setItems(Index record, std::span<const Index> items, bool stateIfEmpty = false);
    /// Replaces the field, or inserts it where TVM's alphabetical order has it.
    void setField(Index record, Symbol name, std::string_view text);
    void removeField(Index record, Symbol name);
    void setLeaf(Index record, std::optional<Leaf> leaf) { editExtras(record).leaf = leaf; }
    void setKeys(Index record, std::optional<std::vector<std::string_view>> keys);
    void setForeignMembers(Index record, std::vector<ForeignMember> members);

private:
    struct Record {
        Symbol type = 0;
        Range fields;
        Range items;
        Index extras : 30 = 0;
        Index statesFields : 1 = 0;
        Index statesItems : 1 = 0;
    };
    /// What few records have. Entry 0 is empty and shared by all others.
    struct Extras {
        std::optional<Leaf> leaf;
        std::optional<std::vector<std::string_view>> keys;
        std::vector<ForeignMember> foreignMembers;
    };
    struct Data {
        Header header;
        std::vector<Record> records;
        std::vector<Field> fields;
        std::vector<Index> items;
        std::vector<Extras> extras{1};
        std::vector<std::string_view> symbolNames;
        std::unordered_map<std::string_view, Symbol> symbols;
        std::vector<std::shared_ptr<const void>> textOwners;
    };

    const Extras& extras(Index record) const
    {
        return m_data.extras[record < size() ? m_data.records[record].extras : 0];
    }
    Extras& editExtras(Index record);
    void startOwnTexts();

    Data m_data;
    std::pmr::memory_resource* m_ownTexts = nullptr;
};

} // namespace irscope
