#include "model/core/text.h"
#include "views/report/writers.h"

namespace irscope {
namespace {

/// Whether a spreadsheet would run the text, or turn it into a number that reads otherwise, such as 007 or 1e5.
bool needsApostrophe(const QString& text)
{
    const QStringView bare = QStringView(text).trimmed();
    if (bare.isEmpty())
        return false;
    if (QStringView(u"=+-@'＝＋－＠").contains(bare.front()))
        return true;
    bool isNumber = false;
    const double number = bare.front().isDigit() || bare.front() == u'.' ? bare.toDouble(&isNumber) : 0;
    return isNumber && QString::number(number, 'g', 15) != text;
}

QString fieldOf(const ReportCell& cell)
{
    if (cell.data.isDouble())
        return cell.data.toVariant().toString();
    if (cell.text.isEmpty())
        return {};
    return (needsApostrophe(cell.text) ? u"\"'"_s : u"\""_s) + QString(cell.text).replace(u'"', u"\"\""_s) + u'"';
}

} // namespace

void writeCsvReport(const Report& report, QIODevice& device, Progress& progress)
{
    const auto writeRow = [&](const ReportRow& row) {
        QStringList fields;
        for (const ReportCell& cell : row)
            fields << fieldOf(cell);
        writeUtf8(device, fields.join(u',') + u"\r\n"_s);
    };
    // Without the mark, Excel reads UTF-8 as the system's code page.
    writeUtf8(device, QChar(QChar::ByteOrderMark) + u"Report,"_s);
    writeRow({{report.title}, {report.subtitle}});
    for (const ReportSection& section : report.sections) {
        writeRow({});
        writeRow({{section.title}});
        for (const ReportFact& fact : section.facts)
            writeRow({{fact.name}, fact.value});
        for (const QString& note : section.notes)
            writeRow({{u"Note"_s}, {note}});
        if (!section.table.rowCount)
            continue;
        ReportRow header;
        for (const ReportColumn& column : section.table.columns)
            header.push_back({column.title});
        writeRow(header);
        forEachRow(section.table, progress, writeRow);
    }
}

} // namespace irscope
