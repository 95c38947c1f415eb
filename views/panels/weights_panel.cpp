#include "views/panels/weights_panel.h"

#include "model/analysis/npy.h"
#include "model/core/text.h"
#include "views/panels/histogram_view.h"
#include "views/panels/lazy_table.h"
#include "views/panels/rich_text.h"

#include <QGridLayout>
#include <QLabel>
#include <QPushButton>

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

WeightsPanel::WeightsPanel(QWidget* parent)
    : QSplitter(parent)
    , m_list(new LazyTable(u"Weights"_s, {{u"Weight"_s}, {u"Type"_s}}))
    , m_statistics(new QLabel)
    , m_export(new QPushButton(u"Export .npy…"_s))
    , m_histogram(new HistogramView)
    , m_elements(new LazyTable(u"Values"_s, {{u"Position"_s}, {u"Value"_s}}))
{
    m_statistics->setObjectName(u"Statistics"_s);
    m_statistics->setTextFormat(Qt::RichText);
    m_statistics->setWordWrap(true);
    m_statistics->setAlignment(Qt::AlignTop);
    m_statistics->setTextInteractionFlags(Qt::TextSelectableByMouse);
    m_export->setObjectName(u"Export npy"_s);
    auto* details = new QWidget;
    auto* layout = new QGridLayout(details);
    layout->setContentsMargins(8, 6, 4, 6);
    layout->addWidget(m_statistics, 0, 0);
    layout->addWidget(m_export, 1, 0, Qt::AlignLeft);
    layout->addWidget(m_histogram, 0, 1, 2, 1);
    layout->setColumnStretch(1, 1);
    addWidget(m_list);
    addWidget(details);
    addWidget(m_elements);
    setSizes({3000, 4500, 2400});

    connect(m_export, &QPushButton::clicked, this, &WeightsPanel::exportRequested);
    connect(m_list, &LazyTable::rowChosen, this, [this](Index row) {
        showValue(m_values[row]);
        Q_EMIT nodeChosen(m_snapshot->graph.values[m_value].producer);
    });
}

void WeightsPanel::setSnapshot(const SnapshotPtr& snapshot)
{
    m_snapshot = snapshot;
    m_values.clear();
    for (Index value = 0; value < snapshot->graph.values.size(); ++value) {
        if (snapshot->graph.values[value].tensor)
            m_values.push_back(value);
    }
    m_list->setRows(static_cast<Index>(m_values.size()), [this](Index row) {
        const Graph& graph = m_snapshot->graph;
        const Value& value = graph.values[m_values[row]];
        return LazyTable::Row{{graph.nodes[value.producer].id, ValueType::of(*value.tensor).text()}};
    });
    showValue(m_values.empty() ? kNone : m_values.front());
}

std::shared_ptr<const Tensor> WeightsPanel::tensor() const
{
    return m_value == kNone ? nullptr : m_snapshot->graph.values[m_value].tensor;
}

QString WeightsPanel::tensorName() const
{
    return m_snapshot->graph.nodes[m_snapshot->graph.values[m_value].producer].id;
}

void WeightsPanel::showNode(Index index)
{
    if (!m_snapshot || index >= m_snapshot->graph.nodes.size())
        return;
    const Node& node = m_snapshot->graph.nodes[index];
    std::vector<Index> candidates{node.results.count ? node.results.first : kNone};
    for (const Operand& operand : m_snapshot->graph.operandsOf(node))
        candidates.push_back(operand.value);
    const auto found =
        std::ranges::find_if(candidates, [&](Index value) { return std::ranges::binary_search(m_values, value); });
    if (found != candidates.end() && *found != m_value)
        showValue(*found);
}

void WeightsPanel::showValue(Index value)
{
    m_value = value;
    const std::shared_ptr<const Tensor> shown = tensor();
    m_histogram->setHistogram({});
    m_export->setVisible(shown != nullptr);
    showElements(shown);
    if (!shown)
        return m_statistics->setText(
            u"This file holds no values of weights. If they are in a .params file, drop that here."_s);
    m_list->showRow(static_cast<Index>(std::ranges::lower_bound(m_values, value) - m_values.begin()));
    const QString refusal = npyRefusal(*shown);
    m_export->setEnabled(refusal.isEmpty());
    m_export->setToolTip(plainToolTip({refusal.isEmpty() ? u"Save this tensor for NumPy"_s : sentence(refusal)}));
    m_statistics->setText(u"Reading…"_s);
    if (isVisible())
        Q_EMIT statisticsRequested();
}

void WeightsPanel::showElements(const std::shared_ptr<const Tensor>& shown)
{
    const qint64 count = shown ? std::clamp<qint64>(shown->elementCount(), 0, kMostElementsListed + 1) : 0;
    m_elements->setRows(static_cast<Index>(count), [shown](Index row) {
        if (row == kMostElementsListed)
            return LazyTable::Row{{u"…"_s, u"the export has the rest"_s}};
        return LazyTable::Row{{positionText(shown->shape, row), elementText(*shown, row)}, &Theme::dimText};
    });
}

void WeightsPanel::showEvent(QShowEvent* /*event*/)
{
    if (m_value != kNone)
        Q_EMIT statisticsRequested();
}

void WeightsPanel::setStatistics(const TensorStatistics& statistics)
{
    QString html;
    const auto row = [&](const QString& name, const QString& value) {
        html += u"<tr><td>%1&nbsp;&nbsp;</td><td align=right>%2</td></tr>"_s.arg(name, value);
    };
    const QLocale english(QLocale::English);
    using Summary = TensorStatistics::Summary;
    row(u"Elements"_s, english.toString(qint64{statistics.count}));
    for (const auto& [name, member] : {std::pair{u"Minimum"_s, &Summary::minimum},
                                       {u"Maximum"_s, &Summary::maximum},
                                       {u"Mean"_s, &Summary::mean},
                                       {u"Deviation"_s, &Summary::deviation}}) {
        row(name, statistics.finite ? QString::number(*statistics.finite.*member, 'g', 6) : u"none"_s);
    }
    row(u"Zeros"_s, english.toString(qint64{statistics.zeros}));
    row(u"NaN"_s, english.toString(qint64{statistics.nans}));
    row(u"Infinite"_s, english.toString(qint64{statistics.infinities}));
    m_statistics->setText(u"<table cellspacing=1>%1</table>"_s.arg(html));
    m_histogram->setHistogram(statistics.histogram);
}

void WeightsPanel::setFailure(const Diagnostic& cause)
{
    m_statistics->setText(htmlText(sentence(cause.text())));
}

} // namespace irscope
