#include "views/panels/filter_table.h"

#include "model/core/natural_order.h"
#include "model/core/text.h"
#include "views/panels/empty_note.h"
#include "views/panels/rich_text.h"

#include <QHeaderView>
#include <QLabel>
#include <QLineEdit>
#include <QScrollBar>
#include <QVBoxLayout>

#include <algorithm>

namespace irscope {

FilterTable::FilterTable(const QString& name, const QList<LazyTable::Column>& columns, QWidget* parent)
    : QWidget(parent)
    , m_collator(naturalOrder())
    , m_top(new QHBoxLayout)
    , m_filter(new QLineEdit)
    , m_summary(plainLabel())
    , m_table(new LazyTable(name, columns))
{
    m_filter->setObjectName(u"Filter"_s);
    m_filter->setAccessibleName(u"Filter "_s + name);
    m_filter->setPlaceholderText(u"Filter by words in any column"_s);
    m_filter->setClearButtonEnabled(true);
    m_filter->addAction(themedIcon(u"search"_s), QLineEdit::LeadingPosition);
    m_filter->setFixedWidth(36 * fontMetrics().horizontalAdvance(u'0'));
    m_summary->setObjectName(u"Summary"_s);
    m_summary->setWordWrap(true);
    QHeaderView* header = m_table->horizontalHeader();
    m_table->makeSortable();

    m_top->setContentsMargins(6, 5, 6, 5);
    m_top->setSpacing(10);
    m_top->addWidget(m_filter);
    m_top->addWidget(m_summary, 1);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addLayout(m_top);
    layout->addWidget(m_table, 1);
    setFocusProxy(m_filter);

    connect(m_filter, &QLineEdit::textChanged, this, [this] { arrange(0); });
    connect(header, &QHeaderView::sortIndicatorChanged, this, [this] { arrange(0); });
    connect(m_table, &LazyTable::rowChosen, this, [this](Index row) { Q_EMIT rowChosen(m_shown[row]); });
    connect(m_table, &QTableView::activated, this,
            [this](const QModelIndex& cell) { Q_EMIT rowOpened(m_shown[cell.row()]); });
}

void FilterTable::appendRows(std::vector<LazyTable::Row> rows)
{
    const auto first = static_cast<Index>(m_rows.size());
    std::ranges::move(rows, std::back_inserter(m_rows));
    arrange(first);
}

void FilterTable::clear()
{
    m_rows.clear();
    arrange(0);
}

void FilterTable::sortBy(int column)
{
    m_table->horizontalHeader()->setSortIndicator(column, Qt::AscendingOrder);
}

void FilterTable::setSummary(const QString& text)
{
    m_summaryText = text;
    m_summary->setText(m_shown.size() == m_rows.size() ? text : u"%1 shown. "_s.arg(m_shown.size()) + text);
}

void FilterTable::addControl(QWidget* control)
{
    m_top->addWidget(control);
}

void FilterTable::arrange(Index first)
{
    const Index current = m_table->currentRow() == kNone ? kNone : m_shown[m_table->currentRow()];
    const int scroll = first ? m_table->verticalScrollBar()->value() : 0;
    if (!first)
        m_shown.clear();
    const auto kept = std::ssize(m_shown);
    const QStringList words = m_filter->text().split(u' ', Qt::SkipEmptyParts);
    for (Index row = first; row < m_rows.size(); ++row) {
        const auto holds = [&](const QString& word) {
            return std::ranges::any_of(m_rows[row].cells,
                                       [&](const QString& cell) { return cell.contains(word, Qt::CaseInsensitive); });
        };
        if (std::ranges::all_of(words, holds))
            m_shown.push_back(row);
    }
    const QHeaderView* header = m_table->horizontalHeader();
    if (const int column = header->sortIndicatorSection(); column >= 0) {
        const int sign = header->sortIndicatorOrder() == Qt::AscendingOrder ? 1 : -1;
        const auto isBefore = [&](Index left, Index right) {
            return sign * m_collator.compare(m_rows[left].cells.value(column), m_rows[right].cells.value(column)) < 0;
        };
        std::stable_sort(m_shown.begin() + kept, m_shown.end(), isBefore);
        std::inplace_merge(m_shown.begin(), m_shown.begin() + kept, m_shown.end(), isBefore);
    }
    m_table->setRows(static_cast<Index>(m_shown.size()), [this](Index row) { return m_rows[m_shown[row]]; });
    if (const auto found = std::ranges::find(m_shown, current); found != m_shown.end())
        m_table->showRow(static_cast<Index>(found - m_shown.begin()));
    if (first || current == kNone)
        m_table->verticalScrollBar()->setValue(scroll);
    setSummary(m_summaryText);
    sayWhenEmpty(*m_table, m_rows.empty() ? u"There is nothing to list."_s
                                          : u"No row holds all these words. Clear the filter to see every row."_s);
}

} // namespace irscope
