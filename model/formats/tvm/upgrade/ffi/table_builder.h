#pragma once

#include "model/formats/tvm/json/record_table.h"
#include "model/formats/tvm/json/schema.h"

#include <concepts>
#include <variant>

namespace irscope::upgrade::ffi {

/// Makes a table as TVM 0.26 saves one: children first, and fields in the schema's order. An IrDocument of the result
/// writes it, and loadProblems() with that release's schema checks it, wrongly typed references included.
///
///     const Index five = builder.object("ir.IntImm", {{"ty", builder.primType("int64")}, {"value", 5}});
class TableBuilder {
public:
    /// A field's value, read by the field's kind. In a reference, an integer is a record and a text becomes a string
    /// record. A dtype is a text. A number may be given as its JSON text too.
    struct Member {
        template <std::integral Integer>
        Member(std::string_view field, Integer number)
            : name(field)
            , value(static_cast<std::int64_t>(number))
        {
        }
        Member(std::string_view field, double number)
            : name(field)
            , value(number)
        {
        }
        Member(std::string_view field, std::string_view text)
            : name(field)
            , value(text)
        {
        }

        std::string_view name;
        std::variant<std::int64_t, double, std::string_view> value;
    };

    static constexpr Index kNull = 0;

    /// `owner` keeps alive the texts that are given to tensor(). All others are copied.
    explicit TableBuilder(std::shared_ptr<const void> owner = nullptr);

    /// A reference that is left out is null where it may be, and an empty container where it is one. Throws
    /// std::logic_error for any other field that is left out, and for a type or field that 0.26 does not have.
    Index object(std::string_view type, std::span<const Member> members);
    Index object(std::string_view type, std::initializer_list<Member> members = {})
    {
        return object(type, std::span(members.begin(), members.size()));
    }
    Index array(std::span<const Index> items);
    Index array(std::initializer_list<Index> items) { return array(std::span(items.begin(), items.size())); }
    /// Keys and values alternate.
    Index map(std::span<const Index> items);
    Index map(std::initializer_list<Index> items) { return map(std::span(items.begin(), items.size())); }
    /// The base64 of a tensor as TVM serializes it, with (6, 8) for a boolean's code and bits. It is not copied: it
    /// must belong to the owner, or come from table().keep().
    Index tensor(std::string_view base64);

    /// Equal values of these share one record.
    Index leaf(std::string_view type, std::string_view text);
    Index string(std::string_view text) { return leaf("ffi.String", text); }
    Index op(std::string_view name) { return leaf("ir.Op", name); }
    Index dataType(std::string_view dtype) { return leaf("DataType", dtype); }
    Index integer(std::int64_t number) { return leaf("int", std::to_string(number)); }
    Index real(double number) { return leaf("float", realText(number)); }
    Index boolean(bool value) { return leaf("bool", value ? "true" : "false"); }
    /// An ffi.Array of int.
    Index integers(std::span<const std::int64_t> numbers);
    Index primType(std::string_view dtype);

    RecordTable& table() { return m_table; }
    /// Stamps the table 0.26.0.
    RecordTable finish(Index root) &&;

    /// Reads back as the same bits, and never as an integer. TVM spells the others Infinity and NaN.
    static std::string realText(double number);

private:
    struct Plan {
        Symbol type = kNone;
        const TypeSchema* schema = nullptr;
        std::vector<Symbol> fields;
    };

    const Plan& planOf(std::string_view type);
    RecordTable::Field fieldOf(Symbol name, const FieldSchema& field, const Member* member);
    Index container(std::string_view type, std::span<const Index> items, Index& empty);
    std::string_view indexText(Index record);

    RecordTable m_table;
    std::unordered_map<std::string_view, Plan> m_plans;
    std::unordered_map<std::string_view, std::unordered_map<std::string_view, Index>> m_shared; ///< by type and text
    std::vector<std::string_view> m_indexTexts;
    std::vector<RecordTable::Field> m_fields;
    Index m_emptyArray = kNone;
    Index m_emptyMap = kNone;
};

} // namespace irscope::upgrade::ffi
