#include "views/panels/aligned_page.h"

#include "model/core/text.h"
#include "views/panels/rich_text.h"

#include <QFontMetrics>

#include <algorithm>

namespace irscope {
namespace {

/// A cell's padding, and what rounding may take.
constexpr int kColumnGap = 9;
/// Measuring takes time in proportion.
constexpr qsizetype kLongestMeasured = 2000;

class PageWriter {
public:
    using Cell = AlignedPage::Cell;

    PageWriter(const QFont& font, int width)
        : m_metrics(font)
        , m_width(width)
    {
    }

    QString cell(const Cell& content, int room) const
    {
        const QString whole = shown(content.text);
        const Qt::TextElideMode mode = content.fit == Cell::Fit::ElideMiddle ? Qt::ElideMiddle : Qt::ElideRight;
        const QString text = content.fit == Cell::Fit::Wrap ? whole : m_metrics.elidedText(whole, mode, room);
        const bool showsNote = widthOf(whole) + widthOf(content.note) * 5 / 6 + kColumnGap <= room;
        QString html = text.toHtmlEscaped();
        if (!content.link.isEmpty())
            html = u"<a href=\"%1\">%2</a>"_s.arg(content.link, html);
        if (content.tone != Cell::Tone::Plain)
            html = u"<span class=%1>%2</span>"_s.arg(content.tone == Cell::Tone::Dim ? u"dim"_s : u"warn"_s, html);
        const QString tip = plainToolTip({text == whole ? QString() : whole, showsNote ? QString() : content.note});
        if (!tip.isEmpty())
            html = u"<span title=\"%1\">%2</span>"_s.arg(tip.toHtmlEscaped(), html);
        if (showsNote && !content.note.isEmpty())
            html += u"&nbsp;&nbsp;<small class=dim>%1</small>"_s.arg(htmlText(content.note));
        return html;
    }

    QString rows(const AlignedPage::Section& section) const
    {
        const int percent = namePercent(section);
        const int nameRoom = m_width * percent / 100 - kColumnGap;
        const int valueRoom = m_width - nameRoom - 2 * kColumnGap;
        QString html;
        for (const AlignedPage::Row& row : section.rows) {
            // A formula or a long list would be a tall, thin column.
            const bool goesBelow = std::ranges::any_of(row.lines, [&](const Cell& line) {
                return line.fit == Cell::Fit::Wrap && widthOf(line.text) > valueRoom * 3 / 2;
            });
            QStringList lines;
            for (const Cell& line : row.lines)
                lines << cell(line, goesBelow ? m_width - kColumnGap : valueRoom);
            const Cell name{.text = row.name,
                            .fit = Cell::Fit::ElideMiddle,
                            .tone = section.hasWideNames ? Cell::Tone::Plain : Cell::Tone::Dim};
            const bool hasOwnLine = goesBelow || (!section.hasWideNames && widthOf(row.name) > nameRoom);
            if (hasOwnLine)
                html += u"<tr><td colspan=2>%1</td></tr>"_s.arg(cell(name, m_width - kColumnGap));
            if (goesBelow) {
                html += u"<tr><td colspan=2>%1</td></tr>"_s.arg(lines.join(u"<br>"_s));
                continue;
            }
            html += u"<tr><td width=\"%1%\">%2</td><td align=%3>%4</td></tr>"_s.arg(
                QString::number(percent), hasOwnLine ? QString() : cell(name, nameRoom),
                section.hasWideNames ? u"right"_s : u"left"_s, lines.join(u"<br>"_s));
        }
        return html.isEmpty() ? html : u"<table width=100% cellspacing=0>"_s + html + u"</table>"_s;
    }

private:
    static QString shown(const QString& text) { return printable(elided(text, kLongestMeasured)); }
    int widthOf(const QString& text) const { return m_metrics.horizontalAdvance(shown(text)); }

    int namePercent(const AlignedPage::Section& section) const
    {
        if (!section.hasWideNames)
            return kNameColumnPercent;
        int widest = 0;
        for (const AlignedPage::Row& row : section.rows) {
            for (const Cell& line : row.lines)
                widest = std::max(widest, widthOf(line.text));
        }
        return std::max(kNameColumnPercent, 99 - 100 * (widest + kColumnGap) / m_width);
    }

    QFontMetrics m_metrics;
    int m_width;
};

} // namespace

QString AlignedPage::toHtml(const QFont& font, int width, const QSet<QString>& opened) const
{
    width = std::max(width, 100);
    const PageWriter writer(font, width);
    QFont large = font;
    large.setBold(true); // and a fifth larger, for which the title gets less room
    QString html =
        u"<h2>%1</h2>"_s.arg(PageWriter(large, width).cell({title, {}, Cell::Fit::ElideMiddle}, width * 4 / 5));
    if (!subtitle.isEmpty())
        html += u"<p class=dim>%1</p>"_s.arg(htmlText(subtitle));
    if (!description.isEmpty())
        html += u"<p>%1</p>"_s.arg(htmlText(description));
    for (const Section& section : sections) {
        html += section.html;
        if (section.rows.empty() && section.remarks.isEmpty())
            continue;
        const bool isOpen = !section.folds || opened.contains(section.title);
        if (section.folds) {
            html += u"<h3><a href=\"%1:%2\">%3 %4</a></h3>"_s.arg(kFoldLink, section.title, isOpen ? u"▾"_s : u"▸"_s,
                                                                  section.title.toUpper());
        } else if (!section.title.isEmpty()) {
            html += u"<h3>%1</h3>"_s.arg(section.title.toUpper());
        }
        if (!isOpen)
            continue;
        html += writer.rows(section);
        for (const QString& remark : section.remarks)
            html += u"<p class=dim>%1</p>"_s.arg(htmlText(remark));
    }
    return html;
}

} // namespace irscope
