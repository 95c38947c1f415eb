#include "views/report/report.h"

#include "model/core/text.h"
#include "model/document/document.h"
#include "views/format_by_extension.h"
#include "views/panels/rich_text.h"
#include "views/report/writers.h"

#include <QCoreApplication>
#include <QLocale>

namespace irscope {
namespace {

constexpr qsizetype kLongestNote = 1000;

QString shown(const QString& text, qsizetype longest)
{
    return elided(printable(text.left(longest + 1)), longest);
}

void makePrintable(ReportSection& section, qsizetype longest)
{
    for (ReportFact& fact : section.facts)
        fact.value.text = shown(fact.value.text, longest);
    for (QString& note : section.notes)
        note = shown(note, kLongestNote);
    for (ReportFigure& figure : section.figures)
        figure.title = shown(figure.title, longest);
    section.table.row = [raw = std::move(section.table.row), longest](qint64 index) {
        ReportRow row = raw(index);
        for (ReportCell& cell : row)
            cell.text = shown(cell.text, longest);
        return row;
    };
}

void dropRedundantColumns(ReportTable& table)
{
    table.row = [whole = std::move(table.row), columns = table.columns](qint64 index) {
        ReportRow row = whole(index);
        for (auto column = std::ssize(columns); column-- > 0;) {
            if (columns[column].isRedundant)
                row.erase(row.begin() + column);
        }
        return row;
    };
    std::erase_if(table.columns, [](const ReportColumn& column) { return column.isRedundant; });
}

/// What to say about the cut, if there is one.
QString cutTable(ReportTable& table, const ReportFormat& format)
{
    const qint64 total = table.rowCount + table.omittedRows;
    table.rowCount = std::min(table.rowCount, format.mostRows);
    table.omittedRows = total - table.rowCount;
    if (!table.omittedRows)
        return {};
    const qint64 most = reportFormats().back().mostRows;
    return u"only %1 of %2 are listed"_s.arg(ReportCell::number(table.rowCount).text, counted(total, u"row"_s))
           + (format.mostRows < most ? u"; a CSV or JSON report lists up to "_s + ReportCell::number(most).text
                                     : QString());
}

ReportSection colophon(const ReportFormat& format)
{
    const QString writer = (u"irscope "_s + QCoreApplication::applicationVersion()).trimmed();
    ReportSection section{.title = u"About this report"_s, .notes = {u"Written by %1."_s.arg(writer)}};
    if (format.longestText) {
        section.notes.back() += u" Text of more than %1 is cut, and ends in “…”; a JSON report has it whole."_s.arg(
            counted(format.longestText, u"character"_s));
    }
    return section;
}

} // namespace

ReportCell ReportCell::number(qint64 value)
{
    static const QLocale english(QLocale::English);
    return {.text = english.toString(value), .data = value};
}

ReportTable ReportTable::of(std::vector<ReportColumn> columns, std::vector<ReportRow> rows)
{
    const qint64 count = std::ssize(rows);
    return {std::move(columns), count, [all = std::move(rows)](qint64 index) { return all[index]; }};
}

const std::vector<ReportFormat>& reportFormats()
{
    // What stays quick to open: a spreadsheet has about a million rows, and 32,767 characters in a cell.
    static const std::vector<ReportFormat> all{
        {u"html"_s, u"Web page"_s, 5'000, 2'000, 24, 1'000, writeHtmlReport},
        {u"pdf"_s, u"PDF document"_s, 1'000, 300, 12, 400, writePdfReport, false, true},
        {u"md"_s, u"Markdown"_s, 2'000, 150, 3, 400, writeMarkdownReport},
        {u"csv"_s, u"Spreadsheet"_s, 250'000, 0, 0, 32'000, writeCsvReport, true},
        {u"json"_s, u"JSON"_s, 250'000, 2'000, 0, 0, writeJsonReport, true},
    };
    return all;
}

const ReportFormat& reportFormatOf(const QString& path)
{
    return formatByExtension(reportFormats(), path, u"report"_s);
}

std::vector<Diagnostic> writeReport(Report report, const ReportFormat& format, QIODevice& device, Progress& progress)
{
    progress.beginStage(u"Writing the report"_s);
    std::vector<Diagnostic> cuts;
    for (ReportSection& section : report.sections) {
        if (const QString cut = cutTable(section.table, format); !cut.isEmpty()) {
            cuts.push_back({Severity::Note, section.title, cut});
            section.notes << sentence(cut);
        }
        if (!format.isForPrograms)
            dropRedundantColumns(section.table);
        if (format.longestText)
            makePrintable(section, format.longestText);
    }
    if (format.longestText) {
        report.title = shown(report.title, format.longestText);
        report.subtitle = shown(report.subtitle, format.longestText);
        for (ReportCell& line : report.verdict)
            line.text = shown(line.text, kLongestNote);
    }
    report.sections.push_back(colophon(format));
    format.write(report, device, progress);
    return cuts;
}

QString reportKey(const QString& title)
{
    return title.toLower().replace(u' ', u'_');
}

void writeUtf8(QIODevice& device, const QString& text)
{
    writeAll(device, viewOf(text.toUtf8()));
}

void forEachRow(const ReportTable& table, Progress& progress, const std::function<void(const ReportRow&)>& take)
{
    for (qint64 row = 0; row < table.rowCount; ++row) {
        progress.report(row, table.rowCount);
        take(table.row(row));
    }
}

} // namespace irscope
