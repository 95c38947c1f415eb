#pragma once

#include "model/formats/tvm/text/record_builder.h"

namespace irscope::relay_text {

/// Reads types, the comments that hold them, and the definitions of data types. Throws SyntaxError.
class TypeParser {
public:
    struct Constructor {
        Index record = kNone;
        std::size_t inputCount = 0;
        std::string_view inputsText; ///< "(A, List[A])"
    };

    explicit TypeParser(RecordBuilder& builder);

    Index read(Scanner& scanner);
    /// Whether the text after a colon is a type, and not the rest of a name.
    bool startsType(std::string_view text) const;
    /// Passes the comments that follow on the same line. One that cannot be read is just a comment.
    RecordBuilder::Annotation readAnnotation(Scanner& scanner);

    /// The array of [A, B], which may be absent. The variables stay known until forgetVariablesSince().
    Index readParameters(Scanner& scanner);
    std::size_t variableCount() const { return m_variables.size(); }
    void forgetVariablesSince(std::size_t count) { m_variables.resize(count); }

    /// From the name after `type`.
    void readDefinition(Scanner& scanner);
    /// Null unless the text defines or has used it.
    const Constructor* findConstructor(std::string_view name) const;
    /// For one that the text uses without defining it.
    Index assumeConstructor(std::string_view name, std::size_t inputCount, std::size_t offset);
    bool hasDefinitions() const { return !m_definitions.empty(); }
    /// An IRModule's two maps: the definitions, and their variables by name.
    std::pair<Index, Index> moduleMaps();
    void reportUndefinedTypes();

private:
    struct DataType {
        Index variable = kNone;
        std::size_t offset = 0;
        bool isDefined = false;
    };

    Index readTensor(Scanner& scanner);
    Index readExtent(Scanner& scanner);
    Index readNamed(Scanner& scanner);
    Index readList(Scanner& scanner, char closing);
    Index fromMetadata(const WrittenValue& reference);
    Index scalarType(std::string_view dtype);
    Index sizeVariable(const std::string& name);
    Index variable(std::string_view type, std::string_view name, std::string_view kind);
    DataType& dataType(std::string_view name, std::size_t offset);
    Index spanOf(std::string_view text);

    RecordBuilder& m_builder;
    /// By their text, since a model repeats a few types and spans.
    std::unordered_map<std::string_view, Index> m_tensorTypes;
    std::unordered_map<std::string_view, Index> m_spans;
    std::unordered_map<std::string, Index> m_sizeVariables;
    std::vector<std::pair<std::string_view, Index>> m_variables;
    std::unordered_map<std::string_view, Index> m_freeVariables;
    std::map<std::string_view, DataType> m_dataTypes;
    std::unordered_map<std::string_view, Constructor> m_constructors;
    std::vector<Index> m_definitions; ///< each variable, and then its data
};

} // namespace irscope::relay_text
