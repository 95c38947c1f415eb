#include "views/panels/inspector.h"

#include "model/core/text.h"
#include "views/panels/block_page.h"
#include "views/panels/histogram_view.h"
#include "views/panels/inspector_pages.h"
#include "views/panels/value_sections.h"
#include "views/theme.h"

#include <QEvent>
#include <QPainter>
#include <QScrollBar>

namespace irscope {

Inspector::Inspector(QWidget* parent)
    : QTextBrowser(parent)
{
    setAccessibleName(u"Inspector"_s);
    setFrameShape(NoFrame);
    setOpenLinks(false);
    setLineWrapMode(FixedPixelWidth);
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
        if (link.scheme() != kFoldLink)
            return;
        if (!m_openedFolds.remove(link.path()))
            m_openedFolds.insert(link.path());
        layOutPage();
    };
    connect(this, &QTextBrowser::anchorClicked, this, follow, Qt::QueuedConnection);
}

void Inspector::setRun(std::shared_ptr<const RunResult> run)
{
    m_run = std::move(run);
    m_laidOutHtml.clear();
}

void Inspector::showModel(const SnapshotPtr& snapshot, Index function)
{
    const bool hasRun = m_run && function != kNone && function == snapshot->graph.entry;
    const QString values = hasRun ? runSection(*m_run, snapshot->graph) : QString();
    showPage(snapshot, [this, function, values] { return modelPage(*m_snapshot, function, m_facts.get(), values); });
}

void Inspector::showNode(const SnapshotPtr& snapshot, Index node)
{
    const QString values = m_run ? nodeValuesSection(*m_run, node) : QString();
    showPage(snapshot, [this, node, values] { return nodePage(*m_snapshot, node, m_facts.get(), values); });
}

void Inspector::showBlock(const SnapshotPtr& snapshot, const BlockTree& tree, Index block, bool isOpen)
{
    showPage(snapshot, [page = blockPage(snapshot->graph, tree, block, isOpen)] { return page; });
}

void Inspector::showRecord(const SnapshotPtr& snapshot, Index record)
{
    showPage(snapshot, [this, record] { return recordPage(*m_snapshot, record); });
}

void Inspector::setFacts(std::shared_ptr<const InspectorFacts> facts)
{
    if (facts->snapshot != m_snapshot)
        return;
    m_facts = std::move(facts);
    describeSoon();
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

void Inspector::showPage(const SnapshotPtr& snapshot, std::function<AlignedPage()> describe)
{
    if (std::exchange(m_snapshot, snapshot) != snapshot) {
        m_facts = nullptr;
        m_hasRequestedFacts = false;
    }
    m_describe = std::move(describe);
    verticalScrollBar()->setValue(0);
    describeSoon();
    requestFacts();
}

/// One step of the user's can ask for several pages, of which only the last is seen.
void Inspector::describeSoon()
{
    m_page = nullptr;
    const auto describe = [this] {
        if (m_page)
            return;
        m_page = std::make_shared<const AlignedPage>(m_describe());
        layOutPage();
    };
    QMetaObject::invokeMethod(this, describe, Qt::QueuedConnection);
}

void Inspector::requestFacts()
{
    if (m_snapshot && isVisible() && !std::exchange(m_hasRequestedFacts, true))
        Q_EMIT factsRequested(m_snapshot);
}

void Inspector::layOutPage()
{
    if (!m_page)
        return;
    // With room for the scroll bar, whose coming and going must not lay the page out again.
    m_laidOutWidth = width();
    const int pageWidth = width() - verticalScrollBar()->sizeHint().width();
    const QString html = m_page->toHtml(font(), pageWidth - 2 * qRound(document()->documentMargin()), m_openedFolds);
    if (std::exchange(m_laidOutHtml, html) == html && lineWrapColumnOrWidth() == pageWidth)
        return;
    const Theme& theme = Theme::of(palette());
    document()->setDefaultStyleSheet(u"a { color: %1; text-decoration: none; } .dim { color: %2; }"
                                     " h2 { font-size: large; margin: 0; } p { margin: 4px 0 0 0; }"
                                     " h3 { font-size: small; color: %2; margin: 12px 0 2px 0; }"
                                     " .bad { color: %3; } .warn { color: %4; } .elements { margin-bottom: 6px; }"
                                     " td { padding: 1px 6px 1px 0; }"_s.arg(theme.accent.name(), theme.dimText.name(),
                                                                             theme.error.name(), theme.warning.name()));
    const int scroll = verticalScrollBar()->value();
    if (lineWrapColumnOrWidth() != pageWidth)
        setLineWrapColumnOrWidth(pageWidth);
    setHtml(html);
    verticalScrollBar()->setValue(scroll);
}

void Inspector::changeEvent(QEvent* event)
{
    QTextBrowser::changeEvent(event);
    if (event->type() == QEvent::PaletteChange) {
        m_laidOutHtml.clear();
        layOutPage();
    }
}

void Inspector::resizeEvent(QResizeEvent* event)
{
    QTextBrowser::resizeEvent(event);
    if (width() != m_laidOutWidth)
        layOutPage();
}

void Inspector::showEvent(QShowEvent* event)
{
    QTextBrowser::showEvent(event);
    requestFacts();
}

} // namespace irscope
