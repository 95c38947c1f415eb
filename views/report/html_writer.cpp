#include "model/core/text.h"
#include "views/report/report_picture.h"
#include "views/report/writers.h"

#include <QCryptographicHash>
#include <QFile>

#include <array>

namespace irscope {
namespace {

QString resourceText(const QString& name)
{
    QFile file(u":/report/"_s + name);
    if (!file.open(QIODevice::ReadOnly))
        throw Failure(u"the program lacks its resource "_s + name);
    return QString::fromUtf8(file.readAll());
}

QString element(const QString& tag, const QString& text, const QString& classes = {})
{
    const QString attribute = classes.isEmpty() ? QString() : u" class=\"%1\""_s.arg(classes);
    return u"<%1%2>%3</%1>"_s.arg(tag, attribute, text.toHtmlEscaped());
}

QString classesOf(ReportColumn::Kind kind, ReportCell::Tone tone = ReportCell::Tone::Plain)
{
    static constexpr std::array kKinds{""_L1, "number"_L1, "id"_L1};
    static constexpr std::array kTones{""_L1, " dim"_L1, " good"_L1, " warning"_L1, " bad"_L1};
    return (QString(kKinds.at(static_cast<std::size_t>(kind))) + kTones.at(static_cast<std::size_t>(tone))).trimmed();
}

QString headOf(const Report& report, const QString& script)
{
    const QByteArray hash = QCryptographicHash::hash(script.toUtf8(), QCryptographicHash::Sha256).toBase64();
    QString html = u"<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                   "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                   "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
                   "style-src 'unsafe-inline'; script-src 'sha256-%1'\">\n"_s.arg(QString::fromLatin1(hash));
    html += element(u"title"_s, report.title) + u"\n<style>\n"_s + resourceText(u"report.css"_s);
    html += u"</style>\n</head>\n<body>\n<header>"_s + element(u"h1"_s, report.title);
    html += element(u"p"_s, report.subtitle);
    if (!report.verdict.empty()) {
        html += u"\n<div id=\"verdict\">"_s;
        for (const ReportCell& line : report.verdict)
            html += element(u"div"_s, line.text, classesOf(ReportColumn::Kind::Text, line.tone));
        html += u"</div>"_s;
    }
    html += u"</header>\n<nav>"_s;
    for (const ReportSection& section : std::span(report.sections).first(report.sections.size() - 1))
        html += u"<a href=\"#%1\">%2</a>"_s.arg(reportKey(section.title), section.title.toHtmlEscaped());
    return html + u"</nav>\n<main>\n"_s;
}

QString factsOf(const std::vector<ReportFact>& facts)
{
    QString html = u"<dl class=\"facts\">\n"_s;
    for (const ReportFact& fact : facts) {
        html += u"<div>"_s + element(u"dt"_s, fact.name)
                + element(u"dd"_s, fact.value.text, classesOf(ReportColumn::Kind::Text, fact.value.tone))
                + u"</div>\n"_s;
    }
    return html + u"</dl>\n"_s;
}

QString figuresHtml(const std::vector<ReportFigure>& figures)
{
    QString html = u"<div class=\"figures\">\n"_s;
    for (const ReportFigure& figure : figures) {
        html += u"<article>"_s + (figure.title.isEmpty() ? QString() : element(u"h3"_s, figure.title));
        html += u"<div class=\"parts\">"_s;
        for (const auto& [label, picture] : figure.parts)
            html += u"<div>"_s + element(u"span"_s, label) + stillSvgOf(picture, label) + u"</div>"_s;
        html += u"</div></article>\n"_s;
    }
    return html + u"</div>\n"_s;
}

void writeHtmlTable(const ReportTable& table, QIODevice& device, Progress& progress)
{
    QString head = u"<div class=\"table\"><table>\n<thead><tr>"_s;
    for (const ReportColumn& column : table.columns)
        head += element(u"th"_s, column.title, classesOf(column.kind));
    writeUtf8(device, head + u"</tr></thead>\n<tbody>\n"_s);
    forEachRow(table, progress, [&](const ReportRow& row) {
        QString line = u"<tr>"_s;
        for (std::size_t column = 0; column < row.size(); ++column)
            line += element(u"td"_s, row[column].text, classesOf(table.columns[column].kind, row[column].tone));
        writeUtf8(device, line + u"</tr>\n"_s);
    });
    writeUtf8(device, u"</tbody></table></div>\n"_s);
}

} // namespace

void writeHtmlReport(const Report& report, QIODevice& device, Progress& progress)
{
    const QString script = resourceText(u"report.js"_s);
    writeUtf8(device, headOf(report, script));
    for (const ReportSection& section : report.sections) {
        QString html = u"<section id=\"%1\">\n"_s.arg(reportKey(section.title)) + element(u"h2"_s, section.title);
        if (!section.facts.empty())
            html += factsOf(section.facts);
        for (const QString& note : section.notes)
            html += element(u"p"_s, note) + u'\n';
        if (!section.figures.empty())
            html += figuresHtml(section.figures);
        if (section.picture.scene)
            html += u"<figure>"_s + inlineSvgOf(section.picture) + u"</figure>\n"_s;
        writeUtf8(device, html);
        if (section.table.rowCount)
            writeHtmlTable(section.table, device, progress);
        writeUtf8(device, u"</section>\n"_s);
    }
    writeUtf8(device, u"</main>\n<script>"_s + script + u"</script>\n</body>\n</html>\n"_s);
}

} // namespace irscope
