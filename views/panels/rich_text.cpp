#include "views/panels/rich_text.h"

#include "model/core/text.h"

#include <QLabel>
#include <QRegularExpression>

namespace irscope {

QString htmlText(const QString& text)
{
    static constexpr qsizetype kLongest = 2000;
    return printable(elided(text, kLongest)).toHtmlEscaped();
}

QString menuText(const QString& text)
{
    return printable(text).replace(u'&', u"&&"_s);
}

QString plainToolTip(const QStringList& lines)
{
    static constexpr qsizetype kLongestUnwrapped = 80;
    QString html;
    for (const QString& line : lines) {
        const QString style = line.size() > kLongestUnwrapped ? QString() : u"white-space:pre"_s;
        if (!line.isEmpty())
            html += u"<div style=\"%1\">%2</div>"_s.arg(style, htmlText(line));
    }
    return html;
}

QLabel* plainLabel(const QString& text, QWidget* parent)
{
    auto* label = new QLabel(parent);
    label->setTextFormat(Qt::PlainText);
    label->setText(text);
    return label;
}

QString sentence(const QString& clause)
{
    // A capital would change a name, such as irscope or nn.conv2d.
    static const QRegularExpression kWord(uR"(^(?!irscope\b)[\p{L}'-]+[,:;.]?( |$))"_s);
    const QString first = clause.contains(kWord) ? clause.left(1).toUpper() : clause.left(1);
    return first + clause.mid(1) + (clause.isEmpty() || clause.endsWith(u'.') ? u""_s : u"."_s);
}

} // namespace irscope
