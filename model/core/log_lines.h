#pragma once

#include <string>
#include <string_view>

namespace irscope {

/// Goes through a log's lines as they would be without carriage returns, colour codes and time stamps.
class LogLines {
public:
    explicit LogLines(std::string_view text);

    /// False at the end.
    bool next();
    /// Valid until the next one.
    std::string_view line() const { return m_line; }
    /// Of the line as the log has it, with its line feed.
    std::size_t start() const { return m_start; }
    std::size_t end() const { return m_end; }
    /// From 1.
    long long number() const { return m_number; }
    /// Whether it had a time stamp or a colour code.
    bool wasDecorated() const { return m_wasDecorated; }

private:
    std::string_view m_text;
    std::string_view m_line;
    std::string m_uncoloured;
    std::size_t m_start = 0;
    std::size_t m_end = 0;
    std::size_t m_nextEscape;
    long long m_number = 0;
    bool m_wasDecorated = false;
};

/// The length of the time stamp that the line starts with and of the space after it, or 0.
std::size_t stampLength(std::string_view line);
/// The line without a prefix that a logger puts before each. Digits in it may differ.
std::string_view withoutPrefix(std::string_view line, std::string_view prefix);

inline std::string_view withoutIndent(std::string_view line)
{
    while (!line.empty() && (line.front() == ' ' || line.front() == '\t'))
        line.remove_prefix(1);
    return line;
}

} // namespace irscope
