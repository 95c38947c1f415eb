#include "model/core/log_lines.h"

#include "model/core/text.h"

#include <algorithm>

namespace irscope {
namespace {

constexpr char kEscape = '\x1b';

void copyWithoutColours(std::string_view line, std::string& plain)
{
    plain.clear();
    for (std::size_t at = 0; (at = line.find(kEscape)) != std::string_view::npos;) {
        plain += line.substr(0, at++);
        if (at < line.size() && (line[at] == '[' || line[at] == '(')) {
            for (++at; at < line.size() && line[at] >= ' ' && line[at] <= '?';)
                ++at;
        }
        line.remove_prefix(std::min(at + 1, line.size()));
    }
    plain += line;
}

} // namespace

std::size_t stampLength(std::string_view line)
{
    if (line.size() < 8 || line[0] == ' ')
        return 0;
    const auto at = [&](std::size_t position) { return position < line.size() ? line[position] : '\0'; };
    const bool isBracketed = line[0] == '[';
    std::size_t end = isBracketed;
    // "Dec 30", as syslog and ts have it.
    if (at(end) >= 'A' && at(end) <= 'S' && at(end + 3) == ' ')
        end += 4;
    while (end > 0 && at(end) == ' ')
        ++end;
    if (!isDigit(at(end)))
        return 0;
    int colons = 0;
    bool hasFraction = false;
    for (char c = 0; (c = at(end)) != '\0'; ++end) {
        if (isDigit(c))
            continue;
        const bool joinsDigits = isDigit(at(end + 1));
        colons += c == ':' && joinsDigits;
        hasFraction |= c == '.';
        const bool isSeparator = c == ':' || c == '.' || c == '-' || c == 'T' || c == ',' || c == '/' || c == '+';
        if (!(joinsDigits && (isSeparator || (c == ' ' && colons == 0))) && c != 'Z')
            break;
    }
    // A time of day, or seconds in brackets.
    if ((colons < 2 && !(isBracketed && hasFraction)) || (isBracketed && at(end++) != ']'))
        return 0;
    end += at(end) == ':';
    return end == line.size() ? end : at(end) == ' ' || at(end) == '\t' ? end + 1 : 0;
}

std::string_view withoutPrefix(std::string_view line, std::string_view prefix)
{
    const std::size_t shared = std::min(line.size(), prefix.size());
    for (std::size_t at = 0; at < shared; ++at) {
        if (line[at] != prefix[at] && !(isDigit(line[at]) && isDigit(prefix[at])))
            return line;
    }
    // An empty line may have lost the prefix's last space.
    return withoutIndent(prefix.substr(shared)).empty() ? line.substr(shared) : line;
}

LogLines::LogLines(std::string_view text)
    : m_text(text)
    , m_nextEscape(text.find(kEscape))
{
}

bool LogLines::next()
{
    if (m_end >= m_text.size())
        return false;
    m_start = m_end;
    const std::size_t feed = std::min(m_text.find('\n', m_start), m_text.size());
    m_line = m_text.substr(m_start, feed - m_start);
    m_end = std::min(feed + 1, m_text.size());
    ++m_number;
    m_wasDecorated = m_nextEscape < m_end;
    if (m_wasDecorated) {
        copyWithoutColours(m_line, m_uncoloured);
        m_line = m_uncoloured;
        m_nextEscape = m_text.find(kEscape, m_end);
    }
    while (!m_line.empty() && m_line.back() == '\r')
        m_line.remove_suffix(1);
    // A build server's stamp may stand before the compiler's own.
    for (std::size_t stamp = 0; (stamp = stampLength(m_line)) > 0; m_wasDecorated = true)
        m_line.remove_prefix(stamp);
    while (!m_line.empty() && (m_line.back() == ' ' || m_line.back() == '\t'))
        m_line.remove_suffix(1);
    return true;
}

} // namespace irscope
