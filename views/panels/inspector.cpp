#include "views/panels/inspector.h"

#include "model/core/text.h"
#include "views/panels/histogram_view.h"
#include "views/panels/inspector_pages.h"
#include "views/panels/value_sections.h"
#include "views/theme.h"

#include <QEvent>
#include <QPainter>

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
    const bool hasRun = m_run && function != kNone && function == snapshot->graph.entry;
    showPage(modelPage(*snapshot, function, hasRun ? runSection(*m_run, snapshot->graph) : QString()));
}

void Inspector::showNode(const SnapshotPtr& snapshot, Index node)
{
    showPage(nodePage(*snapshot, node, m_run ? nodeValuesSection(*m_run, node) : QString()));
}

void Inspector::showRecord(const SnapshotPtr& snapshot, Index record)
{
    showPage(recordPage(*snapshot, record));
}

QVariant Inspector::loadResource(int /*type*/, const QUrl& name)
{
    const TensorStatistics::Histogram* histogram = m_run ? histogramAt(*m_run, name) : nullptr;
    if (!histogram)
        return {};
    QImage image(kInspectorHistogramSize * devicePixelRatio(), QImage::Format_ARGB32_Premultiplied);
    image.setDevicePixelRatio(devicePixelRatio());
    image.fill(Qt::transparent);
    QPainter painter(&image);
    painter.setFont(font());
    paintHistogram(painter, {QPointF(), QSizeF(kInspectorHistogramSize)}, *histogram, Theme::of(palette()));
    painter.end();
    return image;
}

void Inspector::showPage(const QString& html)
{
    const Theme& theme = Theme::of(palette());
    m_html = html;
    document()->setDefaultStyleSheet(
        u"a { color: %1; text-decoration: none; } .dim { color: %2; }"
        " h2 { font-size: large; margin: 0; } p { margin: 4px 0 0 0; }"
        " h3 { font-size: small; color: %2; margin: 16px 0 3px 0; }"
        " .bad { color: %3; } .elements { margin-bottom: 6px; }"
        " td { padding: 2px 6px 2px 0; }"_s.arg(theme.accent.name(), theme.dimText.name(), theme.error.name()));
    setHtml(m_html);
}

void Inspector::changeEvent(QEvent* event)
{
    QTextBrowser::changeEvent(event);
    if (event->type() == QEvent::PaletteChange)
        showPage(m_html);
}

} // namespace irscope
