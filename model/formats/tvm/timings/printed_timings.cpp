#include "model/core/log_lines.h"
#include "model/core/text.h"
#include "model/formats/tvm/timings/table_lines.h"

#include <QJsonObject>

#include <algorithm>
#include <cmath>
#include <cstring>

namespace irscope::timings {
namespace {

constexpr std::string_view kProfileStart = "{\"calls\":[";
constexpr std::size_t kLongestHeader = 4096;
constexpr std::size_t kLongestRow = 1 << 16;
constexpr qint64 kMostLinesBetweenRows = 200;
/// Of the two decimals that the least exact table has.
constexpr double kRowRounding = 0.0051;

/// Every header names the unit. Gives the size of the text if no line from there on does.
std::size_t nextLineWithUnit(std::string_view text, std::size_t from)
{
    const void* found = ::memmem(text.data() + from, text.size() - from, "(us)", 4);
    if (!found)
        return text.size();
    const auto at = static_cast<std::size_t>(static_cast<const char*>(found) - text.data());
    return from + (text.substr(from, at - from).find_last_of("\r\n") + 1);
}

/// Moves `at` to the next line.
std::string_view takeLine(std::string_view text, std::size_t& at)
{
    const std::size_t end = std::min(text.find_first_of("\r\n", at), text.size());
    const std::string_view line = text.substr(at, end - at);
    at = std::min(text.size(), end + (text.substr(end).starts_with("\r\n") ? 2 : 1));
    return line;
}

/// Without colour codes and time stamps.
std::string undecorated(std::string_view line)
{
    LogLines lines(line);
    return lines.next() ? std::string(lines.line()) : std::string();
}

struct FoundHeader : TableHeader {
    std::string prefix; ///< a logger's, which may stand before each row too
};

std::optional<FoundHeader> headerIn(std::string_view line)
{
    if (line.size() > kLongestHeader || line.find("(us)") == std::string_view::npos)
        return {};
    const std::string plain = undecorated(line);
    if (const std::optional<TableHeader> header = csvHeader(QString::fromStdString(plain)))
        return FoundHeader{*header, {}};
    std::size_t start = plain.rfind("Name", plain.rfind("(us)"));
    if (start == std::string::npos)
        return {};
    for (const std::string_view word : {"Node ", "#Op"})
        start -= std::string_view(plain).substr(0, start).ends_with(word) ? word.size() : 0;
    const std::string prefix = plain.substr(0, start);
    const QString titles = QString::fromStdString(plain.substr(start));
    // Before a comma stands another column, not a prefix.
    std::optional<TableHeader> header = prefix.find(',') == std::string::npos ? csvHeader(titles) : std::nullopt;
    if (!header)
        header = printedHeader(titles);
    return header ? std::optional(FoundHeader{*header, prefix}) : std::nullopt;
}

std::string_view profileIn(std::string_view line)
{
    const std::size_t start = line.find(kProfileStart);
    if (start == std::string_view::npos || line.find("\"Duration (us)\":") == std::string_view::npos)
        return {};
    return line.substr(start, line.rfind('}') + 1 - start);
}

class PrintedReader {
public:
    PrintedReader(std::string_view text, Progress& progress)
        : m_text(text)
        , m_progress(progress)
    {
    }

    Tables read() &&
    {
        Tables all;
        while ((m_at = nextLineWithUnit(m_text, m_at)) < m_text.size()) {
            m_progress.report(m_at, m_text.size());
            const std::size_t start = m_at;
            const std::string_view line = takeLine(m_text, m_at);
            const std::optional<FoundHeader> header = headerIn(line);
            const std::string_view profile = profileIn(line);
            if (!header && profile.empty())
                continue;
            const QString place = placeOf(start);
            TimingTable table = header ? readRows(*header) : readProfileLine(profile, place);
            table.place = place;
            if (table.rows.empty())
                continue;
            all.form = header ? header->form : Form::ProfilerJson;
            all.tables.push_back(std::move(table));
        }
        return all;
    }

private:
    /// Places are asked for in order, so that a log of many tables is counted through once.
    QString placeOf(std::size_t offset)
    {
        m_line += std::count(m_text.begin() + m_counted, m_text.begin() + offset, '\n');
        m_counted = offset;
        return u"line %1"_s.arg(m_line);
    }

    TimingTable readProfileLine(std::string_view json, const QString& place) const
    {
        try {
            return readProfile(parseJson(json).object(), m_progress);
        } catch (const Failure& failure) {
            throw Failure(place, failure.diagnostic().message);
        }
    }

    TableLine readLine(const FoundHeader& header, std::string_view text, std::size_t start)
    {
        try {
            const std::string plain = undecorated(text);
            const std::string_view row = withoutPrefix(plain, header.prefix);
            return header.read(QString::fromUtf8(row.data(), std::ssize(row)));
        } catch (const Failure& failure) {
            throw Failure(placeOf(start), failure.diagnostic().message);
        }
    }

    TimingTable readRows(const FoundHeader& header)
    {
        TimingTable table{.hasLastShapes = header.form != Form::DebugTable};
        qint64 repeatsToCome = 0;
        qint64 others = 0;
        qint64 othersWithin = 0;
        std::size_t firstOther = 0;
        while (m_at < m_text.size()) {
            m_progress.report(m_at, m_text.size());
            const std::size_t start = m_at;
            const std::string_view text = takeLine(m_text, m_at);
            if (headerIn(text) || !profileIn(text).empty()) {
                m_at = start;
                break;
            }
            TableLine line = text.size() > kLongestRow ? TableLine() : readLine(header, text, start);
            if (line.kind == TableLine::Kind::Blank)
                continue;
            if (line.kind == TableLine::Kind::Other) {
                if (!others++)
                    firstOther = start;
                // Any output may follow a table that has no total, but the line right below may be a damaged row.
                if (others == othersWithin + 1 && (m_at == m_text.size() || line.hasAllFields))
                    othersWithin = others;
                if (others > othersWithin + kMostLinesBetweenRows)
                    break;
                continue;
            }
            othersWithin = others;
            if (line.kind == TableLine::Kind::Sum)
                checkSum(table, line.row.microseconds);
            if (line.kind != TableLine::Kind::Row)
                break;
            if (repeatsToCome && table.rows.back().node == line.row.node
                && table.rows.back().microseconds == line.row.microseconds) {
                --repeatsToCome;
                continue;
            }
            repeatsToCome = line.outputs - 1;
            table.rows.push_back(std::move(line.row));
        }
        if (othersWithin)
            warnOfUnread(table, placeOf(firstOther), othersWithin, u"line"_s);
        return table;
    }

    static void checkSum(TimingTable& table, double stated)
    {
        const double sum = table.microseconds();
        if (std::abs(sum - stated) > kRowRounding * static_cast<double>(table.rows.size() + 1) + 1e-5 * stated) {
            table.problems.push_back(
                {Severity::Warning,
                 {},
                 u"the rows add up to %1, but the table's total is %2, so rows may be missing"_s.arg(
                     durationText(sum), durationText(stated))});
        }
    }

    std::string_view m_text;
    Progress& m_progress;
    std::size_t m_at = 0;
    std::size_t m_counted = 0;
    qint64 m_line = 1;
};

} // namespace

bool holdsTableHeader(std::string_view text)
{
    for (std::size_t at = nextLineWithUnit(text, 0); at < text.size(); at = nextLineWithUnit(text, at)) {
        if (const std::string_view line = takeLine(text, at); headerIn(line) || !profileIn(line).empty())
            return true;
    }
    return false;
}

Tables readPrinted(const Source& source, Progress& progress)
{
    return PrintedReader(source.text(), progress).read();
}

} // namespace irscope::timings
