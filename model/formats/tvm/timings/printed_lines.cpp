#include "model/core/text.h"
#include "model/formats/tvm/timings/table_lines.h"

#include <QRegularExpression>

#include <algorithm>

// Rows are read by their words and not by their columns, which time stamps, tabs and pasting move.

namespace irscope::timings {
namespace {

using Kind = TableLine::Kind;

QStringList wordsOf(const QString& line)
{
    return line.simplified().split(u' ', Qt::SkipEmptyParts);
}

/// Without the "[12:00:01]" that may stick to it.
QString nameIn(const QString& word)
{
    return word.startsWith(u'[') || word.count(u']') > word.count(u'[') ? word.mid(word.lastIndexOf(u']') + 1) : word;
}

std::optional<double> durationIn(const QString& word)
{
    bool isNumber = false;
    const double number = word.toDouble(&isNumber);
    return isNumber && isDuration(number) ? std::optional(number) : std::nullopt;
}

TableLine noRow(const QStringList& words)
{
    return {words.isEmpty() || words.back().endsWith("---"_L1) ? Kind::Blank : Kind::Other};
}

/// "name kernel 12.5 3.1 (1, 8) 2 1", with `toShape` words before the shape.
TableLine debugLine(const QString& line, qsizetype toShape)
{
    const QStringList words = wordsOf(line);
    for (qsizetype first = 0; first + 2 < words.size(); ++first) {
        const std::optional<double> time = durationIn(words[first + 2]);
        if (!time)
            continue;
        const QString name = nameIn(words[first]);
        if (name == u"Total_time" && words[first + 1] == u"-")
            return {Kind::Sum, {.microseconds = *time}};
        if (!words.value(first + toShape).startsWith(u'('))
            continue;
        const auto last = std::find_if(words.begin() + first + toShape, words.end(),
                                       [](const QString& word) { return word.endsWith(u')'); })
                          - words.begin();
        const int outputs = words.value(last + 2).toInt();
        if (outputs < 1 || name.isEmpty())
            continue;
        const QString shape = words.mid(first + toShape, last + 1 - first - toShape).join(u' ');
        return {Kind::Row,
                {.node = name,
                 .kernel = words[first + 1],
                 .shape = shapeOf(QStringView(shape).sliced(1).chopped(1)),
                 .microseconds = *time},
                outputs};
    }
    return noRow(words);
}

QString digitsOf(QString number)
{
    static const QRegularExpression others(u"[^0-9]"_s);
    return number.remove(others);
}

/// "name 1,234.50 3.10 cpu0 2 float32[1, 8] hash". Durations are in the writer's locale, but always have two decimals.
TableLine profilerLine(const QString& line)
{
    static const QString number = u"[0-9]{1,15}+(?:[^\\w\\t][0-9]{3}(?![0-9]))*+"_s;
    static const QRegularExpression timed(
        u"(?<!\\S)(\\S++)\\s++(%1[.,][0-9]{2})(?:\\s++([0-9]++[.,][0-9]{2}|-?nan|inf))?(?!\\S)"_s.arg(number));
    static const QRegularExpression hash(u"^[0-9a-f]{16}$"_s);
    static const QRegularExpression device(u"^[a-z_]+[0-9]+$"_s);
    static const QRegularExpression count(u"^%1$"_s.arg(number));
    for (const QRegularExpressionMatch& found : timed.globalMatch(line)) {
        const QString name = nameIn(found.captured(1));
        const double time = digitsOf(found.captured(2)).toDouble() / 100;
        if (name == u"Sum" || name == u"Total")
            return {name == u"Sum" ? Kind::Sum : Kind::End, {.microseconds = time}};
        if (found.capturedLength(3) == 0 || name.isEmpty() || !isDuration(time))
            continue;
        const QString rest = line.mid(found.capturedEnd());
        TimingRow row = profiledCall(name, rest);
        row.microseconds = time;
        bool hasCount = false;
        for (const QString& word : wordsOf(rest)) {
            if (word.contains(hash))
                row.hash = word;
            else if (row.device.isEmpty() && word.contains(device))
                row.device = word;
            else if (word.contains(count) && !std::exchange(hasCount, true))
                row.calls = std::max(1, digitsOf(word).toInt());
        }
        return {hasCount ? Kind::Row : Kind::Other, std::move(row)};
    }
    return noRow(wordsOf(line));
}

/// "name 2 25.0/12.5/12.1/12.9": the calls, and their sum, mean, least and most.
TableLine statisticsLine(const QString& line)
{
    if (line.contains("Total Duration"_L1))
        return {Kind::End};
    const QStringList words = wordsOf(line);
    const qsizetype size = words.size();
    if (size < 3 || words.back().count(u'/') != 3)
        return noRow(words);
    const std::optional<double> sum = durationIn(words.back().section(u'/', 0, 0));
    const int calls = words[size - 2].toInt();
    const QString name = nameIn(words[size - 3]);
    if (!sum || calls < 1 || name.isEmpty())
        return {};
    return {Kind::Row, {.kernel = name, .microseconds = *sum, .calls = calls}};
}

} // namespace

std::optional<TableHeader> printedHeader(const QString& line)
{
    const QString titles = line.simplified();
    if (titles.contains("Node Name Ops Time(us) Time(%) "_L1)) {
        const qsizetype toShape = titles.contains("Start Time End Time"_L1) ? 6 : 4;
        return TableHeader{Form::DebugTable, [toShape](const QString& row) { return debugLine(row, toShape); }};
    }
    if (titles.contains("Name Duration (us) Percent"_L1))
        return TableHeader{Form::ProfilerTable, profilerLine};
    if (titles.contains("#OpName #InvokeCount #Duration(us)"_L1))
        return TableHeader{Form::ProfilerTable, statisticsLine};
    return {};
}

} // namespace irscope::timings
