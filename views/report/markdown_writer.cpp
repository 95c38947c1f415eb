#include "model/core/text.h"
#include "views/canvas/scene_index.h"
#include "views/report/writers.h"

#include <QColor>

namespace irscope {
namespace {

/// Renderers refuse a Mermaid diagram with more.
constexpr qsizetype kMostMermaidEdges = 500;

QString markdownText(const QString& text)
{
    QString escaped;
    for (qsizetype index = 0; index < text.size(); ++index) {
        const QChar character = text[index];
        const QStringView before = QStringView(text).first(index);
        const QStringView after = QStringView(text).sliced(index + 1);
        const bool isInWord = !before.isEmpty() && before.back().isLetterOrNumber() && !after.isEmpty()
                              && after.front().isLetterOrNumber();
        const bool makesLink =
            (character == u':' && after.startsWith(u"//")) || (character == u'.' && before.endsWith(u"www"));
        if (QStringView(u"\\`*[]<>|&~#$@").contains(character) || (character == u'_' && !isInWord) || makesLink)
            escaped += u'\\';
        escaped += character;
    }
    return escaped;
}

QString mermaidText(const QString& text)
{
    QString escaped;
    for (const QChar character : text) {
        const bool isPlain =
            character.unicode() > 0x7f || character.isLetterOrNumber() || QStringView(u" ._,").contains(character);
        escaped += isPlain ? QString(character) : u"#%1;"_s.arg(int{character.unicode()});
    }
    return escaped;
}

/// Text, so the file stays one file, and GitHub and GitLab draw it.
QString mermaidOf(const ReportPicture& picture)
{
    const Scene& scene = *picture.scene;
    QString text = u"```mermaid\nflowchart TD\n"_s;
    for (Index index = 0; index < scene.boxes.size(); ++index) {
        const SceneBox& box = scene.boxes[index];
        const ReportPicture::Mark mark =
            box.style == SceneBox::Style::Folded ? ReportPicture::Mark() : picture.marks.value(box.node);
        QString label = mermaidText(mark.sign.isNull() ? box.title : mark.sign + u" "_s + box.title);
        if (!box.caption.isEmpty())
            label += u"<br>"_s + mermaidText(box.caption);
        for (const SceneRow& row : box.rows.of(scene.rows)) {
            if (row.differs)
                label += u"<br>"_s + mermaidText(row.name + u' ' + row.value);
        }
        if (const QString time = scene.timeOf(index); !time.isEmpty())
            label += u"<br>"_s + mermaidText(time);
        const bool isPort = box.style == SceneBox::Style::Input || box.style == SceneBox::Style::Output;
        const QString id = u"n%1"_s.arg(index);
        text += (isPort ? u"  %1([\"%2 \"])\n"_s : u"  %1[\"%2 \"]\n"_s).arg(id, label);
        if (const QColor heat = scene.heatOf(index); heat.isValid())
            text += u"  style %1 fill:%2,color:#fff\n"_s.arg(id, heat.name());
        if (!mark.sign.isNull())
            text += u"  style %1 stroke:%2,stroke-width:3px\n"_s.arg(id, QColor(mark.color).name());
    }
    const qsizetype edgeCount = std::ssize(scene.edges);
    for (const LayoutEdge& edge : std::span(scene.edges).first(std::min(edgeCount, kMostMermaidEdges)))
        text += u"  n%1 --> n%2\n"_s.arg(edge.from).arg(edge.to);
    text += u"```\n\n"_s;
    if (edgeCount > kMostMermaidEdges)
        text += u"Only %1 of %2 are drawn.\n\n"_s.arg(kMostMermaidEdges).arg(counted(edgeCount, u"edge"_s));
    return text;
}

void writeMarkdownTable(const ReportTable& table, QIODevice& device, Progress& progress)
{
    const auto writeRow = [&](const ReportRow& row) {
        QString line;
        for (const ReportCell& cell : row)
            line += u"| "_s + markdownText(cell.text) + u' ';
        writeUtf8(device, line + u"|\n"_s);
    };
    ReportRow header;
    ReportRow rule;
    for (const ReportColumn& column : table.columns) {
        header.push_back({column.title});
        rule.push_back({column.kind == ReportColumn::Kind::Number ? u"--:"_s : u"---"_s});
    }
    writeRow(header);
    writeRow(rule);
    forEachRow(table, progress, writeRow);
    writeUtf8(device, u"\n"_s);
}

} // namespace

void writeMarkdownReport(const Report& report, QIODevice& device, Progress& progress)
{
    writeUtf8(device, u"# %1\n\n%2\n\n"_s.arg(markdownText(report.title), markdownText(report.subtitle)));
    for (const ReportCell& line : report.verdict)
        writeUtf8(device,
                  (&line == report.verdict.data() ? u"**%1**\n\n"_s : u"%1\n\n"_s).arg(markdownText(line.text)));
    for (const ReportSection& section : report.sections) {
        QString text = u"## %1\n\n"_s.arg(markdownText(section.title));
        for (const ReportFact& fact : section.facts)
            text += u"- **%1:** %2\n"_s.arg(markdownText(fact.name), markdownText(fact.value.text));
        if (!section.facts.empty())
            text += u'\n';
        for (const QString& note : section.notes)
            text += markdownText(note) + u"\n\n"_s;
        for (const ReportFigure& figure : section.figures) {
            if (!figure.title.isEmpty())
                text += u"### %1\n\n"_s.arg(markdownText(figure.title));
            for (const auto& [label, picture] : figure.parts)
                text += (label.isEmpty() ? QString() : label + u":\n\n"_s) + mermaidOf(picture);
        }
        if (section.picture.scene)
            text += mermaidOf(section.picture);
        writeUtf8(device, text);
        if (section.table.rowCount)
            writeMarkdownTable(section.table, device, progress);
    }
}

} // namespace irscope
