#include "model/core/text.h"

#include <QLocale>

#include <algorithm>
#include <array>
#include <cmath>

namespace irscope {
namespace {

bool needsEscape(QChar character)
{
    const char16_t code = character.unicode();
    const bool breaksOrTurnsLine = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    const bool isBarredFromXml = code >= 0xfffe;
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || breaksOrTurnsLine || isBarredFromXml;
}

QString byteEscape(unsigned code)
{
    return u"\\x%1"_s.arg(code, 2, 16, QChar(u'0'));
}

QString escape(QChar character)
{
    if (const qsizetype known = QStringView(u"\n\r\t").indexOf(character); known >= 0)
        return u"\\"_s + QStringView(u"nrt")[known];
    const unsigned code = character.unicode();
    return code < 0x80 ? byteEscape(code) : u"\\u%1"_s.arg(code, 4, 16, QChar(u'0'));
}

template <typename Float>
QString shortestText(Float value)
{
    if (std::isnan(value))
        return u"nan"_s;
    std::array<char, 32> digits{};
    const char* end = std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr;
    return QString::fromLatin1(digits.data(), end - digits.data());
}

} // namespace

QString printable(std::string_view bytes)
{
    const QByteArrayView all(bytes.data(), static_cast<qsizetype>(bytes.size()));
    if (all.isValidUtf8())
        return printable(QString::fromUtf8(all));
    QString text;
    for (qsizetype start = 0; start < all.size();) {
        const qsizetype longest = std::min<qsizetype>(4, all.size() - start);
        qsizetype length = 1;
        while (length <= longest && !all.sliced(start, length).isValidUtf8())
            ++length;
        if (length > longest) {
            text += byteEscape(static_cast<unsigned char>(all[start++]));
        } else {
            text += printable(QString::fromUtf8(all.sliced(start, length)));
            start += length;
        }
    }
    return text;
}

QString printable(const QString& text)
{
    if (std::none_of(text.begin(), text.end(), needsEscape))
        return text;
    QString shown;
    for (const QChar character : text)
        shown += needsEscape(character) ? escape(character) : QString(character);
    return shown;
}

QString decodedText(std::string_view bytes)
{
    const QByteArrayView all(bytes.data(), static_cast<qsizetype>(bytes.size()));
    return all.isValidUtf8() ? QString::fromUtf8(all) : printable(bytes);
}

QString elided(const QString& text, qsizetype length)
{
    if (text.size() <= length)
        return text;
    const bool splitsPair = text[length - 1].isLowSurrogate();
    return text.left(length - (splitsPair ? 2 : 1)) + u'…';
}

QString counted(qint64 count, const QString& noun)
{
    return QLocale(QLocale::English).toString(count) + u' ' + noun + (count == 1 ? QString() : u"s"_s);
}

QString wordList(QStringList items, const QString& word)
{
    const QString last = items.takeLast();
    return items.isEmpty() ? last : items.join(u", "_s) + u' ' + word + u' ' + last;
}

QString numberText(double value)
{
    return shortestText(value);
}

QString numberText(float value)
{
    return shortestText(value);
}

QString placeInText(std::string_view text, std::size_t offset, qint64 linesBefore)
{
    const std::string_view before = text.substr(0, offset);
    const std::size_t lineStart = before.rfind('\n') + 1; // npos wraps to 0
    return u"line %1, column %2"_s.arg(linesBefore + std::ranges::count(before, '\n') + 1)
        .arg(before.size() - lineStart + 1);
}

} // namespace irscope
