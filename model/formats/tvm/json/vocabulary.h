#pragma once

#include "model/document/dialect.h"
#include "model/formats/tvm/json/record_table.h"

namespace irscope {

/// What a record is to the readers, whichever release and dialect spelt its type.
enum class Form : std::uint8_t {
    Other,
    Null,
    Array,
    Map,
    DictAttrs,
    String,
    Number, ///< an immediate or a boxed scalar
    Leaf,   ///< any other value that is one text
    NDArray,
    Type,
    Module,
    PrimFunc,
    TirVar,
    Tir, ///< any other statement, expression or part of one
    // Expressions of Relay and Relax, from here on.
    Op,
    GlobalVar,
    ExternFunc,
    Constructor,
    Var,
    Constant,
    Literal,
    Function,
    Call,
    Tuple,
    TupleItem,
    Let,
    If,
    Match,
    Clause,
    Reference,
    Sequence,
    Binding,
    MatchCast,
};

constexpr bool isExpression(Form form)
{
    return form >= Form::Op;
}

/// The key that TVM 0.19 has for the type, by resources/tvm/names.json.
std::string commonTypeName(std::string_view key);
/// Whether the operator's second argument is a tuple of its callee's arguments.
bool packsArguments(std::string_view op);
/// Whether TVM itself calls the Relax operator with another number of arguments than it declares.
bool hasOptionalArguments(std::string_view op);
Dialect dialectOf(const RecordTable& table);

/// A table's type keys and field names in the one spelling that the readers use.
class Vocabulary {
public:
    explicit Vocabulary(const RecordTable& table);

    Form form(Symbol type) const { return m_words[type].form; }
    std::string_view typeName(Symbol type) const { return m_words[type].asType; }
    std::string_view fieldName(Symbol field) const { return m_words[field].asField; }

private:
    struct Word {
        std::string asType;
        std::string_view asField;
        Form form = Form::Other;
    };
    std::vector<Word> m_words;
};

} // namespace irscope
