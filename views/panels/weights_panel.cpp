#include "views/panels/weights_panel.h"

#include "model/analysis/units.h"
#include "model/core/natural_order.h"
#include "model/core/text.h"
#include "views/panels/empty_note.h"
#include "views/panels/lazy_table.h"
#include "views/panels/rich_text.h"
#include "views/panels/tensor_view.h"

#include <QHeaderView>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QScrollBar>
#include <QSplitter>
#include <QVBoxLayout>

#include <algorithm>
#include <limits>
#include <numeric>
#include <tuple>

namespace irscope {
namespace {

enum class WeightColumn { Name, Type, Size, Minimum, Maximum, Zeros, Nans, Infinities };

QList<LazyTable::Column> weightColumns()
{
    return {{u"Weight"_s},        {u"Type"_s},           {u"Size"_s, 9, true}, {u"Min"_s, 11, true},
            {u"Max"_s, 11, true}, {u"Zeros"_s, 8, true}, {u"NaN"_s, 7, true},  {u"Inf"_s, 6, true}};
}

/// `range` is null while it is being read.
LazyTable::Row weightRow(const StoredWeight& weight, const QString& type, const WeightRange* range)
{
    const Tensor& tensor = *weight.tensor;
    LazyTable::Row row{{weight.name, type, roundedBytes(static_cast<qint64>(tensor.byteCount))}};
    row.toolTips = QStringList{QString(), QString(), counted(tensor.elementCount(), u"element"_s)};
    if (!range || !range->failure.isEmpty()) {
        row.cells += QStringList(5, range ? u"?"_s : u"…"_s);
        row.toolTips += QStringList(5, range ? sentence(range->failure) : u"Still being read."_s);
        row.color = range ? &Theme::warning : nullptr;
        return row;
    }
    const TensorStatistics& it = range->statistics;
    row.cells << (it.finite ? boundText(it.finite->minimum, tensor) : u"–"_s)
              << (it.finite ? boundText(it.finite->maximum, tensor) : u"–"_s) << shareText(it.zeros, it.count)
              << Total{it.nans}.text() << Total{it.infinities}.text();
    row.toolTips << QString() << QString()
                 << u"%1 of %2"_s.arg(Total{it.zeros}.text(), counted(it.count, u"element"_s));
    row.color = it.nans || it.infinities ? &Theme::error : nullptr;
    return row;
}

} // namespace

WeightList weightListOf(const Snapshot& snapshot, Progress& progress)
{
    WeightList list{.weights = storedWeightsOf(snapshot.graph, progress),
                    .lacking = weightsWithoutValues(snapshot.graph)};
    for (const StoredWeight& weight : list.weights)
        list.types << ValueType::of(*weight.tensor).text();
    const QCollator collator = naturalOrder();
    std::vector<Index> order(list.weights.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, [&](Index left, Index right) {
        return collator.compare(list.weights[left].name, list.weights[right].name) < 0;
    });
    list.nameRanks.resize(order.size());
    for (Index rank = 0; rank < order.size(); ++rank)
        list.nameRanks[order[rank]] = rank;
    return list;
}

WeightsPanel::WeightsPanel(QWidget* parent)
    : QWidget(parent)
    , m_controls(new QWidget)
    , m_filter(new QLineEdit)
    , m_summary(plainLabel())
    , m_exportOne(new QPushButton(u"Export…"_s))
    , m_exportShown(new QPushButton(u"Export all…"_s))
    , m_table(new LazyTable(u"Weights"_s, weightColumns()))
    , m_tensor(new TensorView)
{
    m_filter->setObjectName(u"Filter weights"_s);
    m_filter->setAccessibleName(m_filter->objectName());
    m_filter->setPlaceholderText(u"Name or type"_s);
    m_filter->setClearButtonEnabled(true);
    m_filter->addAction(themedIcon(u"search"_s), QLineEdit::LeadingPosition);
    m_filter->setFixedWidth(20 * fontMetrics().horizontalAdvance(u'0'));
    m_summary->setObjectName(u"Weights summary"_s);
    m_summary->setWordWrap(true);
    m_exportOne->setObjectName(u"Export npy"_s);
    m_exportOne->setToolTip(u"Save the chosen weight for NumPy, as an .npy file"_s);
    m_exportShown->setObjectName(u"Export npz"_s);
    m_exportShown->setToolTip(u"Save the weights in the table for NumPy, as one .npz file"_s);
    m_table->setTextElideMode(Qt::ElideMiddle);
    QHeaderView* header = m_table->horizontalHeader();
    m_table->makeSortable();

    auto* top = new QHBoxLayout(m_controls);
    top->setContentsMargins(6, 4, 6, 4);
    top->setSpacing(6);
    top->addWidget(m_filter);
    top->addWidget(m_summary, 1);
    top->addWidget(m_exportOne);
    top->addWidget(m_exportShown);
    auto* left = new QWidget;
    auto* column = new QVBoxLayout(left);
    column->setContentsMargins({});
    column->setSpacing(0);
    column->addWidget(m_controls);
    column->addWidget(m_table, 1);
    auto* halves = new QSplitter;
    halves->addWidget(left);
    halves->addWidget(m_tensor);
    halves->setSizes({7700, 2300});
    auto* whole = new QVBoxLayout(this);
    whole->setContentsMargins({});
    whole->addWidget(halves);

    connect(m_filter, &QLineEdit::textChanged, this, &WeightsPanel::arrange);
    connect(header, &QHeaderView::sortIndicatorChanged, this, &WeightsPanel::arrange);
    connect(m_exportOne, &QPushButton::clicked, this,
            [this] { Q_EMIT exportRequested({m_list.weights[m_weight]}, true); });
    connect(m_exportShown, &QPushButton::clicked, this, &WeightsPanel::exportShown);
    connect(m_table, &LazyTable::rowChosen, this, [this](Index row) {
        showWeight(m_shown[row]);
        Q_EMIT nodeChosen(m_snapshot->graph.values[m_list.weights[m_weight].value].producer);
    });
}

void WeightsPanel::setSnapshot(const SnapshotPtr& snapshot)
{
    m_snapshot = snapshot;
    m_list = {};
    m_ranges.clear();
    m_isListed = false;
    m_shown.clear();
    showWeight(kNone);
    arrange();
    if (isVisible())
        Q_EMIT listRequested();
}

void WeightsPanel::showEvent(QShowEvent* /*event*/)
{
    // Also after the reading was cancelled.
    if (m_snapshot && (!m_isListed || m_ranges.size() != m_list.weights.size()))
        Q_EMIT listRequested();
}

void WeightsPanel::setList(WeightList list)
{
    m_list = std::move(list);
    m_isListed = true;
    arrange();
    showWeight(m_shown.empty() ? kNone : m_shown.front());
    showNode(m_node);
}

void WeightsPanel::setRanges(std::vector<WeightRange> ranges)
{
    m_ranges = std::move(ranges);
    const int scroll = m_table->verticalScrollBar()->value();
    arrange();
    m_table->verticalScrollBar()->setValue(scroll);
}

double WeightsPanel::sortKey(Index weight, int column) const
{
    // What has no number comes last.
    constexpr double kNoNumber = std::numeric_limits<double>::infinity();
    const auto which = static_cast<WeightColumn>(column);
    if (which == WeightColumn::Name)
        return m_list.nameRanks[weight];
    if (which == WeightColumn::Size)
        return static_cast<double>(m_list.weights[weight].tensor->byteCount);
    if (m_ranges.empty() || !m_ranges[weight].failure.isEmpty())
        return kNoNumber;
    const TensorStatistics& it = m_ranges[weight].statistics;
    if (which == WeightColumn::Minimum || which == WeightColumn::Maximum)
        return !it.finite ? kNoNumber : which == WeightColumn::Minimum ? it.finite->minimum : it.finite->maximum;
    if (which == WeightColumn::Zeros)
        return static_cast<double>(it.zeros) / static_cast<double>(std::max<std::int64_t>(it.count, 1));
    return static_cast<double>(which == WeightColumn::Nans ? it.nans : it.infinities);
}

void WeightsPanel::arrange()
{
    const QStringList words = m_filter->text().split(u' ', Qt::SkipEmptyParts);
    m_shown.clear();
    for (Index weight = 0; weight < m_list.weights.size(); ++weight) {
        const auto holds = [&](const QString& word) {
            return m_list.weights[weight].name.contains(word, Qt::CaseInsensitive)
                   || m_list.types.at(weight).contains(word, Qt::CaseInsensitive);
        };
        if (std::ranges::all_of(words, holds))
            m_shown.push_back(weight);
    }
    const QHeaderView* header = m_table->horizontalHeader();
    if (const int column = header->sortIndicatorSection(); column >= 0) {
        const bool descends = header->sortIndicatorOrder() == Qt::DescendingOrder;
        std::ranges::stable_sort(m_shown, [&](Index left, Index right) {
            if (descends)
                std::swap(left, right);
            if (static_cast<WeightColumn>(column) != WeightColumn::Type)
                return sortKey(left, column) < sortKey(right, column);
            const Tensor& first = *m_list.weights[left].tensor;
            const Tensor& second = *m_list.weights[right].tensor;
            return std::tie(first.dtype, first.shape) < std::tie(second.dtype, second.shape);
        });
    }
    showRows();
    showSummary();
}

void WeightsPanel::showRows()
{
    m_table->setRows(static_cast<Index>(m_shown.size()), [this](Index row) {
        const Index weight = m_shown[row];
        return weightRow(m_list.weights[weight], m_list.types.at(weight),
                         m_ranges.empty() ? nullptr : &m_ranges[weight]);
    });
    if (const auto found = std::ranges::find(m_shown, m_weight); found != m_shown.end())
        m_table->showRow(static_cast<Index>(found - m_shown.begin()));
    m_table->scrollToTop();
    sayWhenEmpty(*m_table, !m_isListed               ? u"Listing the weights…"_s
                           : !m_list.weights.empty() ? u"No weight has these words in its name or type."_s
                           : m_list.lacking
                               ? u"This file names %1 but does not hold the values. Drop their .params file here, "
                                 "or choose Model → Attach Weights."_s.arg(counted(m_list.lacking, u"weight"_s))
                               : u"This file holds no values of weights. If they are in a file of their own, drop "
                                 "it here to see their ranges, zeros and NaNs."_s);
}

void WeightsPanel::showSummary()
{
    m_controls->setVisible(!m_list.weights.empty());
    const bool isFiltered = m_shown.size() != m_list.weights.size();
    m_exportShown->setText(isFiltered ? u"Export these…"_s : u"Export all…"_s);
    m_exportShown->setEnabled(!m_shown.empty());
    qint64 bytes = 0;
    qint64 notFinite = 0;
    qint64 unreadable = 0;
    for (const Index weight : m_shown) {
        bytes += static_cast<qint64>(m_list.weights[weight].tensor->byteCount);
        if (m_ranges.empty())
            continue;
        notFinite += m_ranges[weight].statistics.nans || m_ranges[weight].statistics.infinities ? 1 : 0;
        unreadable += m_ranges[weight].failure.isEmpty() ? 0 : 1;
    }
    const QString count = counted(std::ssize(m_list.weights), u"weight"_s);
    QStringList parts{isFiltered ? u"%1 of %2"_s.arg(m_shown.size()).arg(count) : count, roundedBytes(bytes)};
    if (notFinite)
        parts << u"%1 with NaN or Inf"_s.arg(notFinite);
    else if (!m_ranges.empty() && !unreadable && !m_shown.empty())
        parts << u"all finite"_s;
    if (unreadable)
        parts << u"%1 unreadable"_s.arg(unreadable);
    if (m_list.lacking)
        parts << u"%1 more without values"_s.arg(m_list.lacking);
    m_summary->setText(parts.join(u" · "_s));
}

void WeightsPanel::showNode(Index index)
{
    m_node = index;
    if (!m_snapshot || index >= m_snapshot->graph.nodes.size())
        return;
    const Node& node = m_snapshot->graph.nodes[index];
    std::vector<Index> candidates(node.results.count);
    std::iota(candidates.begin(), candidates.end(), node.results.first);
    if (m_weight != kNone && std::ranges::count(candidates, m_list.weights[m_weight].value))
        return;
    for (const Operand& operand : m_snapshot->graph.operandsOf(node))
        candidates.push_back(operand.value);
    for (const Index value : candidates) {
        const auto found = std::ranges::lower_bound(m_list.weights, value, {}, &StoredWeight::value);
        if (found != m_list.weights.end() && found->value == value)
            return showWeight(static_cast<Index>(found - m_list.weights.begin()));
    }
}

void WeightsPanel::showWeight(Index weight)
{
    m_weight = weight;
    m_exportOne->setEnabled(weight != kNone);
    m_tensor->setTensor(weight == kNone ? nullptr : m_list.weights[weight].tensor);
    m_tensor->setVisible(weight != kNone);
    const auto found = std::ranges::find(m_shown, weight);
    m_table->showRow(found == m_shown.end() ? kNone : static_cast<Index>(found - m_shown.begin()));
}

void WeightsPanel::exportShown()
{
    std::vector<StoredWeight> weights;
    weights.reserve(m_shown.size());
    for (const Index weight : m_shown)
        weights.push_back(m_list.weights[weight]);
    Q_EMIT exportRequested(std::move(weights), false);
}

} // namespace irscope
