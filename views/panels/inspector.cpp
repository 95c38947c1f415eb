#include "views/panels/inspector.h"

#include "model/core/text.h"
#include "views/panels/inspector_pages.h"
#include "views/theme.h"

#include <QEvent>

namespace irscope {

Inspector::Inspector(QWidget* parent)
    : QTextBrowser(parent)
{
    setAccessibleName(u"Inspector"_s);
    setFrameShape(NoFrame);
    setOpenLinks(false);
    setWordWrapMode(QTextOption::WrapAtWordBoundaryOrAnywhere);
    document()->setDocumentMargin(12);
    // Queued, since following a link replaces the page that is handling the click.
    const auto follow = [this](const QUrl& link) {
        const Index index = link.path().toUInt();
        if (link.scheme() == kNodeLink)
            Q_EMIT nodeChosen(index);
        else if (link.scheme() == kFunctionLink)
            Q_EMIT functionChosen(index);
        else if (link.scheme() == kRecordLink)
            Q_EMIT recordChosen(index);
    };
    connect(this, &QTextBrowser::anchorClicked, this, follow, Qt::QueuedConnection);
}

void Inspector::showModel(const SnapshotPtr& snapshot, Index function)
{
    showPage(modelPage(*snapshot, function));
}

void Inspector::showNode(const SnapshotPtr& snapshot, Index node)
{
    showPage(nodePage(*snapshot, node));
}

void Inspector::showRecord(const SnapshotPtr& snapshot, Index record)
{
    showPage(recordPage(*snapshot, record));
}

void Inspector::showPage(const QString& html)
{
    const Theme& theme = Theme::of(palette());
    m_html = html;
    document()->setDefaultStyleSheet(
        u"a { color: %1; text-decoration: none; } .dim { color: %2; }"
        " h2 { font-size: large; margin: 0; } p { margin: 4px 0 0 0; }"
        " h3 { font-size: small; color: %2; margin: 16px 0 3px 0; }"
        " td { padding: 2px 6px 2px 0; }"_s.arg(theme.accent.name(), theme.dimText.name()));
    setHtml(m_html);
}

void Inspector::changeEvent(QEvent* event)
{
    QTextBrowser::changeEvent(event);
    if (event->type() == QEvent::PaletteChange)
        showPage(m_html);
}

} // namespace irscope
