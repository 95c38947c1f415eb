#include "model/core/source.h"
#include "model/core/text.h"
#include "views/canvas/scene_index.h"
#include "views/export/geometry_writer.h"
#include "views/report/writers.h"

#include <QJsonArray>
#include <QJsonDocument>

namespace irscope {
namespace {

QByteArray member(const QString& key, const QJsonValue& value)
{
    return '"' + key.toUtf8() + "\": " + compactJson(value);
}

void addCell(QByteArrayList& members, const QString& key, const ReportCell& cell)
{
    members << member(key, cell.data.isUndefined() ? cell.text : cell.data);
    if (cell.atLeast)
        members << member(key + u"_at_least"_s, cell.atLeast);
    if (!cell.formula.isEmpty())
        members << member(key + u"_formula"_s, cell.formula);
}

/// Row by row, so that no document of them all is ever in memory.
void writeRows(const ReportTable& table, QIODevice& device, Progress& progress)
{
    QStringList keys;
    for (const ReportColumn& column : table.columns)
        keys << reportKey(column.title);
    writeAll(device, viewOf(",\n  " + member(u"omitted_rows"_s, table.omittedRows) + ",\n  \"rows\": ["));
    const char* opening = "\n    {";
    forEachRow(table, progress, [&](const ReportRow& row) {
        QByteArrayList members;
        for (qsizetype column = 0; column < keys.size(); ++column)
            addCell(members, keys[column], row[column]);
        writeAll(device, viewOf(std::exchange(opening, ",\n    {") + members.join(", ") + '}'));
    });
    writeAll(device, "]");
}

} // namespace

void writeJsonReport(const Report& report, QIODevice& device, Progress& progress)
{
    writeAll(device, viewOf('{' + member(u"title"_s, report.title) + ",\n" + member(u"subtitle"_s, report.subtitle)));
    for (const ReportSection& section : report.sections) {
        QByteArrayList members;
        for (const ReportFact& fact : section.facts)
            addCell(members, reportKey(fact.name), fact.value);
        members << member(u"notes"_s, QJsonArray::fromStringList(section.notes));
        if (const auto& scene = section.picture.scene)
            members << "\"picture\": " + bytesWritten([&](QIODevice& text) { writeGeometry(*scene, text); }).trimmed();
        writeAll(device, viewOf(",\n\"" + reportKey(section.title).toUtf8() + "\": {\n  " + members.join(",\n  ")));
        if (!section.table.columns.empty())
            writeRows(section.table, device, progress);
        writeAll(device, "}");
    }
    writeAll(device, "}\n");
}

} // namespace irscope
