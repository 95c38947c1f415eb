#include "model/formats/mlir/scanner.h"

#include "model/core/text.h"

#include <algorithm>
#include <array>
#include <cstring>

namespace irscope::mlir {
namespace {

bool continuesWord(char character)
{
    return isLetter(character) || isDigit(character) || character == '.' || character == '$';
}

bool isAmong(char character, std::string_view characters)
{
    return characters.find(character) != std::string_view::npos;
}

bool isTypeWord(std::string_view word)
{
    constexpr std::array<std::string_view, 9> kWords{"tensor",  "index", "memref", "vector", "tuple",
                                                     "complex", "none",  "bf16",   "tf32"};
    const std::size_t letters = word.starts_with("si") || word.starts_with("ui") ? 2 : 1;
    const bool isNumeric = word.size() > letters && isDigit(word[letters]) && (letters == 2 || isAmong(word[0], "if"));
    return isNumeric || std::ranges::find(kWords, word) != kWords.end();
}

} // namespace

char Scanner::passSpace()
{
    while (m_at < m_end) {
        if (*m_at == '/' && m_at + 1 < m_end && m_at[1] == '/')
            m_at = std::find_if(m_at, m_end, [](char it) { return it == '\n' || it == '\r'; });
        else if (*m_at == ' ' || (*m_at >= '\t' && *m_at <= '\r'))
            ++m_at;
        else if (std::string_view(m_at, m_end).starts_with("\xc2\xa0")) // a no-break space, copied from a web page
            m_at += 2;
        else
            return *m_at ? *m_at : '\x7f';
    }
    return 0;
}

std::string_view Scanner::takeUpTo(const char* end)
{
    m_last = end;
    return {std::exchange(m_at, end), end};
}

bool Scanner::take(char symbol)
{
    return peek() == symbol && !takeUpTo(m_at + 1).empty();
}

bool Scanner::take(std::string_view symbols)
{
    return rest().starts_with(symbols) && !takeUpTo(m_at + symbols.size()).empty();
}

void Scanner::expect(char symbol)
{
    if (!take(symbol))
        failExpecting(u"'%1'"_s.arg(QLatin1Char(symbol)));
}

void Scanner::failExpecting(const QString& what)
{
    if (!peek())
        throw SyntaxError{m_last, u"the text ends where %1 should follow; the file may be cut short"_s.arg(what)};
    const std::string_view shown = rest().substr(0, std::min<std::size_t>(rest().find_first_of(" \t\r\n"), 24));
    throw SyntaxError{m_at, u"expected %1, but found '%2'"_s.arg(what, printable(shown))};
}

std::string_view Scanner::word()
{
    return isLetter(peek()) ? takeUpTo(std::find_if_not(m_at, m_end, continuesWord)) : std::string_view();
}

std::string_view Scanner::name()
{
    const char sigil = peek();
    const char* end = m_at + (sigil != 0);
    if (sigil == '@' && end < m_end && *end == '"')
        return takeUpTo(endOfString(end));
    const bool isNumber = end < m_end && isDigit(*end);
    const auto isHyphen = [&] { return *end == '-' && sigil != '@' && end + 1 < m_end && end[1] != '>'; };
    while (end < m_end && (continuesWord(*end) || (!isNumber && isHyphen())))
        ++end;
    if (end <= m_at + 1)
        failExpecting(u"a name"_s);
    return takeUpTo(end);
}

/// A constant can be a string of gigabytes, so this goes from quote to quote.
const char* Scanner::endOfString(const char* start) const
{
    for (const char* from = start + 1;;) {
        const auto* quote = static_cast<const char*>(std::memchr(from, '"', m_end - from));
        if (!quote || std::memchr(from, '\n', quote - from))
            throw SyntaxError{start, u"this string is not closed on its line"_s};
        const char* escapes = quote;
        while (escapes[-1] == '\\')
            --escapes;
        from = quote + 1;
        if ((quote - escapes) % 2 == 0)
            return from;
    }
}

std::string_view Scanner::string()
{
    if (peek() != '"')
        failExpecting(u"a string"_s);
    return takeUpTo(endOfString(m_at));
}

std::string_view Scanner::brackets()
{
    constexpr std::string_view kOpening = "<([{";
    constexpr std::string_view kClosing = ">)]}";
    std::string awaited;
    const char* start = position();
    for (const char* at = start; at < m_end; ++at) {
        switch (*at) {
        case '"':
            at = endOfString(at) - 1;
            break;
        case '/':
            if (at + 1 < m_end && at[1] == '/')
                at = std::find(at, m_end, '\n') - 1;
            break;
        case '<':
        case '(':
        case '[':
        case '{':
            if (*at == '<' && at > start && at + 1 < m_end && at[1] == '=')
                break;
            if (awaited.size() == kDeepestNesting)
                throw SyntaxError{at, u"brackets are nested more than %1 deep"_s.arg(kDeepestNesting)};
            awaited += kClosing[kOpening.find(*at)];
            break;
        case '>':
        case ')':
        case ']':
        case '}':
            // An arrow, or a comparison in an affine set.
            if (*at == '>' && (at[-1] == '-' || awaited.back() != '>'))
                break;
            if (*at != awaited.back()) {
                takeUpTo(at);
                failExpecting(u"'%1'"_s.arg(QLatin1Char(awaited.back())));
            }
            awaited.pop_back();
            if (awaited.empty())
                return takeUpTo(at + 1);
            break;
        default:
            break;
        }
    }
    throw SyntaxError{start, u"this '%1' is never closed; the file may be cut short"_s.arg(QLatin1Char(*start))};
}

std::string_view Scanner::token()
{
    const char first = peek();
    if (continuesWord(first))
        return takeUpTo(std::find_if_not(m_at, m_end, continuesWord));
    if (first == '"')
        return string();
    if (isAmong(first, "<([{"))
        return brackets();
    if (isAmong(first, "%^#!@"))
        return name();
    if (!isAmong(first, ",:=+-*/?|>"))
        failExpecting(u"more of the operation"_s);
    return takeUpTo(m_at + (rest().starts_with("->") || rest().starts_with("::") ? 2 : 1));
}

std::string_view Scanner::term()
{
    const char* start = position();
    if (!peek() || isAmong(peek(), ",:=)]}>"))
        failExpecting(u"a value"_s);
    token();
    if (isLetter(*start) && peek() == '<')
        brackets();
    while (peek() && m_at == m_last && (!isAmong(*m_at, ",:=)]}>{") || rest().starts_with("::")))
        token();
    return since(start);
}

bool Scanner::startsType() const
{
    Scanner ahead = *this;
    return ahead.peek() == '!' || isTypeWord(ahead.word());
}

std::string_view Scanner::type()
{
    const char* start = position();
    if (peek() == '(') {
        brackets();
        if (!take("->"))
            failExpecting(u"'->'"_s);
        if (peek() == '(')
            return brackets(), since(start);
    }
    if (!startsType())
        failExpecting(u"a type"_s);
    token();
    if (peek() == '<' && (m_at == m_last || !startsLine()))
        brackets();
    return since(start);
}

std::string_view Scanner::attribute(std::string_view* suffix)
{
    const char* start = position();
    if (peek() == '(')
        return type();
    term();
    if (Scanner ahead = *this; ahead.take(':') && ahead.startsType()) {
        const std::string_view found = ahead.type();
        if (suffix)
            *suffix = found;
        *this = ahead;
    }
    return since(start);
}

std::string unquoted(std::string_view text)
{
    if (text.starts_with('@'))
        text.remove_prefix(1);
    if (text.size() < 2 || !text.starts_with('"') || !text.ends_with('"'))
        return std::string(text);
    std::string bytes;
    for (std::size_t at = 1; at + 1 < text.size(); ++at) {
        if (text[at] != '\\') {
            bytes += text[at];
            continue;
        }
        const char* digits = &text[++at];
        unsigned code = 0;
        if (at + 2 < text.size() && std::from_chars(digits, digits + 2, code, 16).ptr == digits + 2) {
            bytes += static_cast<char>(code);
            ++at;
        } else {
            bytes += *digits == 'n' ? '\n' : *digits == 't' ? '\t' : *digits;
        }
    }
    return bytes;
}

} // namespace irscope::mlir
