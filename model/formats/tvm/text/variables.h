#pragma once

#include "model/formats/tvm/text/type_parser.h"

namespace irscope::relay_text {

/// The %names in scope. TVM prints a name as an importer gave it, with dots, colons, slashes or spaces, so a use is the
/// longest name that is defined. Throws SyntaxError.
class Variables {
public:
    struct Binding {
        Index record = kNone;
        std::size_t offset = 0;
        std::size_t firstUse = std::string_view::npos;
    };
    enum class Reach {
        Scope,
        /// The printer defines a shared value or a free variable where it first meets it, and uses it anywhere later.
        Text,
    };

    Variables(Scanner& scanner, RecordBuilder& builder, TypeParser& types);

    /// From its % to the end of its type. Gives the name, and a new relay.Var that is not bound yet.
    std::pair<std::string_view, Index> readDeclaration(bool isLet = false);
    /// The name in "%name =", which is passed. Empty if something else is next.
    std::string_view acceptAssignment();
    /// `mayBeDefinedLater` inside a function, which a let may name after the printer has defined it.
    Index readUse(bool mayBeDefinedLater);
    /// For a let that has read its value.
    void settleEarlyUse(std::string_view name, Index value);
    /// The first use that no let has settled.
    std::optional<SyntaxError> firstUndefined() const;

    /// Gives the binding's number.
    Index bind(std::string_view name, Index record, std::size_t offset, Reach reach = Reach::Scope);
    const Binding& binding(Index number) const { return m_bindings[number]; }
    std::size_t mark() const { return m_shadowed.size(); }
    void unbindSince(std::size_t mark);

private:
    std::string_view nameRunAt(std::size_t start) const;
    std::string_view readNewName();
    std::optional<Index> use(std::string_view name, std::size_t start);
    Index newVariable(std::string_view name);

    Scanner& m_scanner;
    RecordBuilder& m_builder;
    TypeParser& m_types;
    std::vector<Binding> m_bindings;
    std::unordered_map<std::string_view, Index> m_bindingOf;
    std::vector<std::pair<std::string_view, Index>> m_shadowed;
    /// The lengths of the names that hold a space, a comma or a parenthesis, the longest first.
    std::set<std::size_t, std::greater<>> m_oddLengths;
    std::map<std::string_view, Binding> m_earlyUses;
};

} // namespace irscope::relay_text
