#pragma once

#include <QStringList>

#include <charconv>
#include <optional>
#include <string_view>

namespace irscope {

using namespace Qt::StringLiterals;

/// A file's bytes as text that is safe on one line of a label or a terminal. Control characters,
/// direction overrides and bytes that are not UTF-8 become visible escapes; the rest stays.
QString printable(std::string_view bytes);
QString printable(const QString& text);
/// The exact text if the bytes are UTF-8, and otherwise their printable form.
QString decodedText(std::string_view bytes);

QString elided(const QString& text, qsizetype length);
/// "1 record", "1,200 records". The plural adds an s.
QString counted(qint64 count, const QString& noun);
/// "a, b and c", with that word before the last. There must be an item.
QString wordList(QStringList items, const QString& word = u"and"_s);
/// The shortest text that reads back as the same bits, or nan, inf or -inf.
QString numberText(double value);
QString numberText(float value);
/// "line 3, column 7" for a byte offset.
QString placeInText(std::string_view text, std::size_t offset, qint64 linesBefore = 0);

constexpr bool isDigit(char letter)
{
    return letter >= '0' && letter <= '9';
}

/// As in a name, so also an underscore.
constexpr bool isLetter(char letter)
{
    return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') || letter == '_';
}

/// Accepts the whole text or nothing, in any locale.
template <typename Number>
std::optional<Number> parseNumber(std::string_view text)
{
    Number value{};
    const char* end = text.data() + text.size();
    const auto result = std::from_chars(text.data(), end, value);
    return result.ec == std::errc() && result.ptr == end ? std::optional(value) : std::nullopt;
}

inline std::string_view viewOf(const QByteArray& bytes)
{
    return {bytes.constData(), static_cast<std::size_t>(bytes.size())};
}

} // namespace irscope
