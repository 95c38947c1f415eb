#pragma once

#include "views/panels/lazy_table.h"

#include <QCollator>

class QHBoxLayout;
class QLabel;
class QLineEdit;

namespace irscope {

/// A table that can be sorted by any column and filtered by words, also while it still grows.
class FilterTable : public QWidget {
    Q_OBJECT

public:
    FilterTable(const QString& name, const QList<LazyTable::Column>& columns, QWidget* parent = nullptr);

    void appendRows(std::vector<LazyTable::Row> rows);
    void clear();
    void sortBy(int column);
    /// Hidden ones included.
    qsizetype rowCount() const { return std::ssize(m_rows); }
    void setSummary(const QString& text);
    /// To the right of the summary.
    void addControl(QWidget* control);

Q_SIGNALS:
    /// Rows are numbered in the order in which they were appended.
    void rowChosen(irscope::Index row);
    void rowOpened(irscope::Index row);

private:
    /// Filters and sorts the rows from `first` on, and keeps those before it as they are shown.
    void arrange(Index first);

    std::vector<LazyTable::Row> m_rows;
    std::vector<Index> m_shown;
    QCollator m_collator;
    QString m_summaryText;
    QHBoxLayout* m_top;
    QLineEdit* m_filter;
    QLabel* m_summary;
    LazyTable* m_table;
};

} // namespace irscope
