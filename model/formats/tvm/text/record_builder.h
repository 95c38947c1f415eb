#pragma once

#include "model/formats/tvm/text/reading.h"

#include <initializer_list>

namespace irscope::relay_text {

/// Appends records as the assumed release would have saved them, behind those of the metadata.
class RecordBuilder {
public:
    /// A field's value. One that the release's type lacks is left out, and a field without one is null.
    struct Cell {
        Cell(std::string_view field, Index target)
            : name(field)
            , record(target)
        {
        }
        Cell(std::string_view field, std::string_view value)
            : name(field)
            , text(value)
        {
        }

        std::string_view name;
        Index record = kNone; ///< kNone for a text, which is boxed where the release wants a record
        std::string_view text;
    };
    struct Slot {
        Symbol name = kNone;
        FieldKind kind = FieldKind::Ref;
        const FieldSchema* declared = nullptr;
    };
    struct Layout {
        Symbol type = kNone;
        std::vector<Slot> fields; ///< in TVM's alphabetical order
    };
    /// What a comment says of the expression before it.
    struct Annotation {
        Index type = 0;
        Index span = 0;
    };

    RecordBuilder(const MetadataSection& metadata, const Assumption& assumed, Findings& findings);

    RecordTable& table() { return m_table; }
    const Assumption& assumed() const { return m_assumed; }
    Findings& findings() { return m_findings; }

    /// Types are named as in TVM 0.19.
    const Layout& layoutOf(std::string_view type);
    Index make(const Layout& layout, std::span<const Cell> cells);
    Index make(std::string_view type, std::initializer_list<Cell> cells)
    {
        return make(layoutOf(type), {cells.begin(), cells.size()});
    }
    Index leaf(std::string_view type, std::string_view text);
    Index string(std::string_view text);
    Index array(std::span<const Index> items);
    Index map(std::span<const Index> keysAndValues);
    Index map(std::span<const std::string_view> keys, std::span<const Index> values);
    /// The attributes of a function or a module.
    Index dictionary(std::span<const WrittenAttribute> attributes);
    Index globalVariable(std::string_view name, std::size_t offset);
    /// Each with the offset of its first mention.
    const std::map<std::string, std::pair<Index, std::size_t>, std::less<>>& globalVariables() const
    {
        return m_globals;
    }

    /// What the text only names or describes becomes a string, and a gap.
    Index value(const WrittenValue& written);
    /// A scalar relay.Constant. Throws SyntaxError if the number does not fit the dtype.
    Index scalar(const WrittenValue& number, const std::string& dtype);
    /// kNone if the text does not have it.
    Index fromMetadata(const WrittenValue& reference) const;
    /// What a reference in the place of an expression stands for, which is a constant without data if it is missing.
    Index expressionFromMetadata(const WrittenValue& reference);

    /// Sets a field that the record has, and that is null.
    void fill(Index record, std::string_view field, Index target);
    void annotate(Index expression, Annotation annotation);
    /// Of an expression's stated tensor type. An extent that is no number is empty.
    std::vector<std::string_view> extentsOf(Index expression) const;
    void addGap(Gap::Kind kind, std::size_t offset, Index record, std::string subject);
    /// Counts a number that may have had more digits than TVM prints.
    void noteDigits(const WrittenValue& number);

private:
    std::string_view spellingOf(std::string_view type) const;
    std::vector<Slot> slotsLike(Index example);
    Index container(std::string_view type, std::span<const Index> items);
    Index mapValue(const WrittenValue& written);
    Index deviceValue(const WrittenValue& written);
    Index shared(std::string key, std::string_view type, std::initializer_list<Cell> cells);

    RecordTable m_table;
    const Assumption& m_assumed;
    Findings& m_findings;
    std::map<std::string_view, Index> m_exampleOfType; ///< in the metadata
    std::map<std::string_view, Index> m_metadataLists;
    std::unordered_map<std::string_view, Layout> m_layouts;
    std::unordered_map<std::string, Index> m_shared;
    std::map<std::string, std::pair<Index, std::size_t>, std::less<>> m_globals;
    std::vector<RecordTable::Field> m_fields;
    Index m_emptyArray = kNone;
};

} // namespace irscope::relay_text
