#include "views/panels/tensor_view.h"

#include "model/core/text.h"
#include "views/panels/empty_note.h"
#include "views/panels/histogram_view.h"
#include "views/panels/lazy_table.h"
#include "views/panels/rich_text.h"

#include <QLabel>
#include <QVBoxLayout>

#include <algorithm>

namespace irscope {
namespace {

/// Nobody scrolls further, and the export has them all.
constexpr qint64 kMostElementsListed = 1'000'000;

QString positionText(const std::vector<std::int64_t>& shape, qint64 element)
{
    QStringList indices;
    for (auto extent = shape.rbegin(); extent != shape.rend(); element /= *extent++)
        indices.prepend(QString::number(element % *extent));
    return u'[' + indices.join(u',') + u']';
}

QString elementText(Tensor tensor, Index element)
{
    const std::size_t skipped = std::min(element * elementBytes(tensor.dtype), tensor.byteCount);
    tensor.offset += skipped;
    tensor.byteCount -= skipped;
    const std::vector<QString> values = tensor.leadingValues(1);
    return values.empty() ? u"unreadable"_s : values.front();
}

} // namespace

TensorView::TensorView(QWidget* parent)
    : QTabWidget(parent)
    , m_statistics(new QLabel)
    , m_histogram(new HistogramView)
    , m_elements(new LazyTable(u"Values"_s, {{u"Position"_s}, {u"Value"_s}}))
{
    m_statistics->setObjectName(u"Statistics"_s);
    m_statistics->setTextFormat(Qt::RichText);
    m_statistics->setWordWrap(true);
    m_statistics->setIndent(6);
    m_statistics->setTextInteractionFlags(Qt::TextSelectableByMouse);
    sayWhenEmpty(*m_elements, u"This tensor has no elements."_s);
    auto* spread = new QWidget;
    auto* layout = new QVBoxLayout(spread);
    layout->setContentsMargins(0, 4, 0, 0);
    layout->setSpacing(0);
    layout->addWidget(m_statistics);
    layout->addWidget(m_histogram, 1);
    setObjectName(u"Tensor"_s);
    setDocumentMode(true);
    addTab(spread, u"Histogram"_s);
    addTab(m_elements, u"Values"_s);
}

void TensorView::setTensor(const std::shared_ptr<const Tensor>& tensor)
{
    m_tensor = tensor;
    m_histogram->setHistogram({});
    m_statistics->setText(u"Reading…"_s);
    const qint64 count = tensor ? std::clamp<qint64>(tensor->elementCount(), 0, kMostElementsListed + 1) : 0;
    m_elements->setRows(static_cast<Index>(count), [tensor](Index row) {
        if (row == kMostElementsListed)
            return LazyTable::Row{{u"…"_s, u"the export has the rest"_s}};
        return LazyTable::Row{{positionText(tensor->shape, row), elementText(*tensor, row)}, &Theme::dimText};
    });
    if (tensor && isVisible())
        Q_EMIT statisticsRequested(tensor);
}

void TensorView::showEvent(QShowEvent* event)
{
    QTabWidget::showEvent(event);
    if (m_tensor)
        Q_EMIT statisticsRequested(m_tensor);
}

void TensorView::setStatistics(const TensorStatistics& statistics)
{
    if (!statistics.finite)
        return m_statistics->setText(u"No element is a finite number."_s);
    const auto text = [](double number) { return QString::number(number, 'g', 6); };
    const TensorStatistics::Summary& it = *statistics.finite;
    if (it.minimum == it.maximum)
        return m_statistics->setText(u"Every finite element is %1."_s.arg(QString::number(it.minimum, 'g', 10)));
    m_histogram->setHistogram(statistics.histogram);
    m_statistics->setText(
        u"%1 to %2<br>mean %3 ± %4"_s.arg(text(it.minimum), text(it.maximum), text(it.mean), text(it.deviation)));
}

void TensorView::setFailure(const QString& cause)
{
    m_statistics->setText(htmlText(sentence(cause)));
}

} // namespace irscope
