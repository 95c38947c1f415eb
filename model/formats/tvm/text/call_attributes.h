#pragma once

#include "model/formats/tvm/text/record_builder.h"

namespace irscope::relay_text {

/// Turns what follows a call's arguments into the record of its attributes, with the defaults that the text omits.
class CallAttributes {
public:
    struct Operator {
        std::string_view name;
        Index record = kNone;
        const Schema* schema = nullptr; ///< null for a fork's
        bool readsArguments = false;
        /// Most calls repeat the attributes of another. By their text: the number of arguments, and the record.
        std::unordered_map<std::string_view, std::pair<std::size_t, Index>> known;
    };

    CallAttributes(Scanner& scanner, RecordBuilder& builder);

    /// The name must outlive this.
    Operator& operatorNamed(std::string_view name);
    /// Whether the next item of a call is an attribute, and no argument.
    bool areNext() const;
    /// Reads from there past the call's closing parenthesis. `op` is null for a call of a function.
    Index read(Operator* op, std::span<const Index> arguments, std::size_t callOffset);

private:
    struct Site {
        Operator* op = nullptr;
        std::span<const Index> arguments;
        std::size_t offset = 0;
    };

    Index fromMetadata(const Site& call, const WrittenValue& reference);
    Index fromText(const Site& call, std::vector<WrittenAttribute> attributes);
    /// Empty if the attributes are of that type.
    std::string misfitOf(const Site& call, const RecordBuilder::Layout& layout,
                         std::span<const WrittenAttribute> attributes) const;
    Index typed(const Site& call, const RecordBuilder::Layout& layout, std::span<const WrittenAttribute> attributes);
    /// Where no release says what they are.
    Index asWritten(std::span<const WrittenAttribute> attributes);
    Index referenceFor(const FieldSchema& field, const WrittenValue& value);
    Index defaultOf(const FieldSchema& field);
    const WrittenValue* firstMissingIn(const WrittenValue& value) const;
    Index repeatedArgument(const Site& call, std::string_view attribute) const;

    Scanner& m_scanner;
    RecordBuilder& m_builder;
    std::unordered_map<std::string_view, Operator> m_operators;
    std::unordered_map<const FieldSchema*, Index> m_defaults;
};

} // namespace irscope::relay_text
