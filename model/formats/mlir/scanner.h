#pragma once

#include "model/core/text.h"

#include <QString>

#include <string>
#include <string_view>

namespace irscope::mlir {

/// Of regions inside one another, and of brackets.
constexpr std::size_t kDeepestNesting = 256;

struct SyntaxError {
    const char* at = nullptr; ///< in the text
    QString cause;
};

/// A cursor in MLIR text, cheap to copy for looking ahead. All that it gives are views of the text. Whatever takes
/// something passes white space and comments first, and throws SyntaxError.
class Scanner {
public:
    explicit Scanner(std::string_view text)
        : m_at(text.data())
        , m_last(m_at)
        , m_end(m_at + text.size())
    {
    }

    /// The next token's first character, or 0 at the end.
    char peek() { return m_at != m_end && static_cast<signed char>(*m_at) > ' ' && *m_at != '/' ? *m_at : passSpace(); }
    /// Where the next token starts.
    const char* position() { return peek(), m_at; }
    /// From there to the end of the last token.
    std::string_view since(const char* start) const { return {start, m_last > start ? m_last : start}; }
    std::string_view rest() { return {position(), m_end}; }
    bool startsLine() { return std::string_view(m_last, position()).find_first_of("\n\r") != std::string_view::npos; }
    /// The last character of the last token, of which there must be one.
    char previous() const { return m_last[-1]; }

    bool take(char symbol);
    bool take(std::string_view symbols);
    void expect(char symbol);
    [[noreturn]] void failExpecting(const QString& what);

    /// An identifier, or empty if none comes next.
    std::string_view word();
    std::string_view peekWord() const { return Scanner(*this).word(); }
    /// %x, ^bb0, #map, !t or @f, with its first character.
    std::string_view name();
    /// With its quotes.
    std::string_view string();
    /// From an opening bracket to the one that closes it.
    std::string_view brackets();
    /// A string, a name, a word or number, a pair of brackets with all between, or else one character.
    std::string_view token();
    /// Tokens with no space between them, such as -1.5e-3 or dense<[1, 2]>.
    std::string_view term();

    /// Whether a type other than a function's comes next.
    bool startsType() const;
    std::string_view type();
    /// With its type, if it has one, which also goes to `suffix`.
    std::string_view attribute(std::string_view* suffix = nullptr);

private:
    char passSpace();
    std::string_view takeUpTo(const char* end);
    const char* endOfString(const char* start) const;

    const char* m_at;
    const char* m_last; ///< the end of the last token
    const char* m_end;
};

/// The bytes that a string stands for. Anything without quotes stays, but for a leading @.
std::string unquoted(std::string_view text);

} // namespace irscope::mlir
