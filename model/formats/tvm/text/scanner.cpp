#include "model/formats/tvm/text/scanner.h"

#include <algorithm>

namespace irscope::relay_text {

QString snippet(std::string_view text)
{
    constexpr std::size_t kLongestQuote = 80;
    return elided(printable(text.substr(0, 2 * kLongestQuote)), kLongestQuote);
}

Scanner::Level::Level(Scanner& scanner)
    : m_scanner(scanner)
{
    if (scanner.m_depth == kDeepestNesting)
        throw SyntaxError(scanner.next(), u"the text nests deeper than the limit of %1 levels"_s.arg(kDeepestNesting));
    ++scanner.m_depth;
}

void Scanner::lookAhead() const
{
    std::size_t place = m_offset;
    while (place < m_text.size()) {
        const char letter = m_text[place];
        if (letter == ' ' || letter == '\n' || letter == '\r' || letter == '\t')
            ++place;
        else if (letter == '/' && at(place + 1) == '*')
            place = endOfComment(place);
        else if ((letter == '/' && at(place + 1) == '/') || (letter == '#' && at(place + 1) != '['))
            place = m_text.find('\n', place);
        else if (letter == '\xc2' && at(place + 1) == '\xa0') // the indentation of a text copied from a web page
            place += 2;
        else
            break;
    }
    m_lookedFrom = m_offset;
    m_next = std::min(place, m_text.size());
}

/// Comments nest.
std::size_t Scanner::endOfComment(std::size_t start) const
{
    std::size_t open = 1;
    for (std::size_t star = m_text.find('*', start + 2); star != std::string_view::npos;
         star = m_text.find('*', star + 1)) {
        if (at(star + 1) == '/' && --open == 0)
            return star + 2;
        // Not after a word, since a span may be a path with a wildcard.
        if (at(star + 1) != '/' && m_text[star - 1] == '/' && !isInWord(m_text[star - 2]) && m_text[star - 2] != '*')
            ++open;
    }
    throw SyntaxError(start, u"this comment never ends; the file may be cut short"_s);
}

bool Scanner::isOnSameLine() const
{
    return m_text.substr(m_offset, next() - m_offset).find('\n') == std::string_view::npos;
}

std::string_view Scanner::peekWord() const
{
    const std::size_t start = next();
    if (!isLetter(at(start)))
        return {};
    std::size_t end = start + 1;
    while (isInWord(at(end)) || (at(end) == '.' && isLetter(at(end + 1))))
        ++end;
    return m_text.substr(start, end - start);
}

bool Scanner::accept(char symbol)
{
    const bool isNext = peek() == symbol;
    if (isNext)
        skip();
    return isNext;
}

bool Scanner::accept(std::string_view symbols)
{
    const bool isNext = rest().starts_with(symbols);
    if (isNext)
        skip(symbols.size());
    return isNext;
}

bool Scanner::acceptWord(std::string_view word)
{
    return peek() == word.front() && peekWord() == word && accept(word);
}

void Scanner::expect(char symbol)
{
    if (!accept(symbol) && !m_hasGivenUp)
        failExpecting(u"\"%1\""_s.arg(QLatin1Char(symbol)));
}

std::string_view Scanner::expectWord(const char* what)
{
    const std::string_view word = peekWord();
    if (word.empty())
        failExpecting(QString::fromUtf8(what));
    skip(word.size());
    return word;
}

bool Scanner::hasItem(char closing, bool isFirst)
{
    if (m_hasGivenUp || accept(closing))
        return false;
    if (isFirst)
        return true;
    if (!accept(','))
        failExpecting(u"\",\" or \"%1\""_s.arg(QLatin1Char(closing)));
    return !accept(closing);
}

void Scanner::failExpecting(const QString& what) const
{
    if (atEnd())
        throw SyntaxError(m_offset, u"the text ends where %1 should follow; it may be cut short"_s.arg(what));
    std::size_t end = next() + 1;
    while (isInWord(at(end)) && (isInWord(peek()) || peek() == '%' || peek() == '@'))
        ++end;
    throw SyntaxError(next(), u"expected %1, but found \"%2\""_s.arg(what, snippet(rest().substr(0, end - next()))));
}

void Scanner::giveUp()
{
    m_offset = m_text.size();
    m_hasGivenUp = true;
}

} // namespace irscope::relay_text
