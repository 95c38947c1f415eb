#pragma once

#include "model/core/text.h"

#include <exception>

namespace irscope::relay_text {

/// The deepest that functions, branches, calls, types and lists may lie inside each other.
constexpr int kDeepestNesting = 500;

struct SyntaxError : std::exception {
    SyntaxError(std::size_t at, QString why)
        : offset(at)
        , cause(std::move(why))
    {
    }

    std::size_t offset;
    QString cause;
};

constexpr bool isInWord(char letter)
{
    return isLetter(letter) || isDigit(letter) || static_cast<unsigned char>(letter) >= 0x80;
}

/// A place in a text. There are no tokens ahead of it, since where a name ends depends on the names that are defined,
/// and comments hold types. Looking ahead does not move it, so a comment stays to be read.
class Scanner {
public:
    /// Counts one level of nesting while it lives. Throws SyntaxError past the limit.
    class Level {
    public:
        explicit Level(Scanner& scanner);
        Q_DISABLE_COPY_MOVE(Level)
        ~Level() { --m_scanner.m_depth; }

    private:
        Scanner& m_scanner;
    };

    explicit Scanner(std::string_view text, std::size_t offset = 0)
        : m_text(text)
        , m_offset(offset)
    {
    }

    std::string_view text() const { return m_text; }
    std::size_t offset() const { return m_offset; }
    void moveTo(std::size_t offset) { m_offset = offset; }
    /// Zero beyond the end.
    char at(std::size_t offset) const { return offset < m_text.size() ? m_text[offset] : '\0'; }

    /// Where the next token starts. This and all below throw SyntaxError for a comment that does not end.
    std::size_t next() const
    {
        if (m_lookedFrom != m_offset)
            lookAhead();
        return m_next;
    }
    char peek() const { return at(next()); }
    std::string_view rest() const { return m_text.substr(next()); }
    bool atEnd() const { return next() == m_text.size(); }
    bool isOnSameLine() const;
    /// A name such as nn.conv2d. Empty if none is next.
    std::string_view peekWord() const;
    /// Passes the next `count` bytes that are no space or comment.
    void skip(std::size_t count = 1) { m_offset = next() + count; }

    bool accept(char symbol);
    bool accept(std::string_view symbols);
    bool acceptWord(std::string_view word);
    void expect(char symbol);
    std::string_view expectWord(const char* what);
    /// For `while (hasItem(')', isFirst))`: passes the comma before an item, or the list's end.
    bool hasItem(char closing, bool isFirst);

    [[noreturn]] void failExpecting(const QString& what) const;
    /// Moves to the end, where every bracket counts as closed, so that what was begun can be finished.
    void giveUp();
    bool hasGivenUp() const { return m_hasGivenUp; }

private:
    void lookAhead() const;
    std::size_t endOfComment(std::size_t start) const;

    std::string_view m_text;
    std::size_t m_offset;
    mutable std::size_t m_lookedFrom = std::string_view::npos;
    mutable std::size_t m_next = 0;
    int m_depth = 0;
    bool m_hasGivenUp = false;
};

/// A piece of the text for a message.
QString snippet(std::string_view text);

} // namespace irscope::relay_text
