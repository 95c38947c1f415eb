#include "model/core/text.h"
#include "model/formats/tvm/timings/table_lines.h"

#include <QRegularExpression>

#include <algorithm>

namespace irscope::timings {
namespace {

QStringList fieldsOf(const QString& line, QChar separator)
{
    QStringList fields{QString()};
    bool isQuoted = false;
    for (qsizetype at = 0; at < line.size(); ++at) {
        if (line[at] == separator && !isQuoted)
            fields << QString();
        else if (line[at] != u'"')
            fields.back() += line[at];
        else if (isQuoted && QStringView(line).sliced(at + 1).startsWith(u'"'))
            fields.back() += line[++at];
        else
            isQuoted = !isQuoted;
    }
    for (QString& field : fields)
        field = field.trimmed();
    return fields;
}

/// As TVM writes it, or as a spreadsheet saves it again. Throws Failure for "1,234" where that could be either number.
std::optional<double> csvDuration(QString text, QChar separator)
{
    static const QRegularExpression grouping(u"[ '’\\x{a0}\\x{202f}]"_s);
    static const QRegularExpression ambiguous(u"^[1-9][0-9]{0,2},[0-9]{3}$"_s);
    text.remove(grouping);
    if (separator != u';' && text.contains(ambiguous))
        throw Failure(u"the comma in %1 may mark decimals or thousands; save the file with decimal points"_s.arg(text));
    if (text.count(u',') == 1 && text.indexOf(u',') > text.lastIndexOf(u'.'))
        text.remove(u'.').replace(u',', u'.');
    bool isNumber = false;
    const double number = text.remove(u',').toDouble(&isNumber);
    return isNumber && isDuration(number) ? std::optional(number) : std::nullopt;
}

class CsvColumns {
public:
    CsvColumns(const QString& header, QChar separator)
        : m_separator(separator)
        , m_titles(fieldsOf(header.toLower(), separator))
    {
        // What a logger puts before the first title can hold a separator too.
        const auto first = std::ranges::find_if(m_titles, [](const QString& title) {
            return title.endsWith("argument shapes"_L1) && title != u"argument shapes";
        });
        m_isStamped = first != m_titles.end();
        if (m_isStamped) {
            m_titles.remove(0, first - m_titles.begin());
            m_titles.front() = u"argument shapes"_s;
        }
        m_isDebugTable = m_titles.contains(u"node name"_s) && m_titles.contains(u"time(us)"_s);
    }

    bool areTimings() const
    {
        return m_isDebugTable || (m_titles.contains(u"name"_s) && m_titles.contains(u"duration (us)"_s));
    }
    Form form() const { return m_isDebugTable ? Form::DebugTable : Form::ProfilerCsv; }

    TableLine operator()(const QString& line) const
    {
        QStringList fields = fieldsOf(line, m_separator);
        if (std::ranges::all_of(fields, [](const QString& each) { return each.count(u'-') == each.size(); }))
            return {TableLine::Kind::Blank};
        if (m_isStamped && fields.size() > m_titles.size())
            fields.remove(0, fields.size() - m_titles.size());
        TableLine unread{.hasAllFields = fields.size() >= m_titles.size()};
        // More fields than titles may be a number that was split at its comma.
        if (std::any_of(fields.begin() + std::min(fields.size(), m_titles.size()), fields.end(),
                        [](const QString& extra) { return !extra.isEmpty(); }))
            return unread;
        const auto field = [&](QStringView title) { return fields.value(m_titles.indexOf(title)); };
        TimingRow row = profiledCall(field(m_isDebugTable ? u"ops" : u"name"), field(u"argument shapes"));
        row.node = field(u"node name");
        if (const QString shape = field(u"shape"); shape.startsWith(u'(') && shape.endsWith(u')'))
            row.shape = shapeOf(QStringView(shape).sliced(1).chopped(1));
        row.hash = field(u"hash");
        row.device = field(u"device");
        row.calls = static_cast<qint64>(std::clamp(csvDuration(field(u"count"), m_separator).value_or(1), 1.0, 1e9));
        const std::optional<double> time =
            csvDuration(field(m_isDebugTable ? u"time(us)" : u"duration (us)"), m_separator);
        if (!time || (row.node.isEmpty() && row.kernel.isEmpty()))
            return unread;
        row.microseconds = *time;
        const TableLine::Kind kind = row.name() == u"Total_time" || row.name() == u"Sum" ? TableLine::Kind::Sum
                                     : row.name() == u"Total"                            ? TableLine::Kind::Blank
                                                                                         : TableLine::Kind::Row;
        return {kind, std::move(row), std::max(1, field(u"outputs").toInt())};
    }

private:
    QChar m_separator;
    QStringList m_titles;
    bool m_isStamped = false;
    bool m_isDebugTable = false;
};

} // namespace

std::optional<TableHeader> csvHeader(const QString& line)
{
    for (const QChar separator : QStringView(u",;\t")) {
        if (const CsvColumns columns(line, separator); columns.areTimings())
            return TableHeader{columns.form(), columns};
    }
    return {};
}

} // namespace irscope::timings
