#include "views/panels/lazy_table.h"

#include "model/core/text.h"
#include "views/panels/rich_text.h"

#include <QGuiApplication>
#include <QHeaderView>
#include <QMouseEvent>
#include <QScopedValueRollback>
#include <QToolTip>

namespace irscope {

class LazyTable::Model : public QAbstractTableModel {
public:
    Model(QList<Column> columns, QObject* parent)
        : QAbstractTableModel(parent)
        , m_columns(std::move(columns))
    {
    }

    void setRows(Index count, RowSource source)
    {
        beginResetModel();
        m_count = count;
        m_source = std::move(source);
        m_cachedRow = -1;
        endResetModel();
    }

    int rowCount(const QModelIndex& parent) const override { return parent.isValid() ? 0 : static_cast<int>(m_count); }
    int columnCount(const QModelIndex& parent) const override
    {
        return parent.isValid() ? 0 : static_cast<int>(m_columns.size());
    }

    QVariant headerData(int section, Qt::Orientation orientation, int role) const override
    {
        if (role == Qt::TextAlignmentRole)
            return alignmentOf(section);
        return orientation == Qt::Horizontal && role == Qt::DisplayRole ? m_columns.value(section).title : QVariant();
    }

    QVariant data(const QModelIndex& index, int role) const override
    {
        static constexpr qsizetype kLongestCell = 400;
        if (role == Qt::TextAlignmentRole)
            return alignmentOf(index.column());
        if (!index.isValid() || (role != Qt::DisplayRole && role != Qt::ToolTipRole && role != Qt::ForegroundRole))
            return {};
        if (std::exchange(m_cachedRow, index.row()) != index.row())
            m_cached = m_source(static_cast<Index>(index.row()));
        const QString text = m_cached.cells.value(index.column());
        if (role == Qt::DisplayRole)
            return printable(elided(text, kLongestCell));
        if (role == Qt::ToolTipRole) {
            const QString explanation = m_cached.toolTips.value(index.column());
            return plainToolTip({explanation.isEmpty() ? text : explanation});
        }
        return m_cached.color && index.column() == 0 ? Theme::of(QGuiApplication::palette()).*m_cached.color
                                                     : QVariant();
    }

private:
    QVariant alignmentOf(int column) const
    {
        return QVariant::fromValue((m_columns.value(column).holdsNumbers ? Qt::AlignRight : Qt::AlignLeft)
                                   | Qt::AlignVCenter);
    }

    QList<Column> m_columns;
    Index m_count = 0;
    RowSource m_source;
    mutable int m_cachedRow = -1;
    mutable Row m_cached;
};

LazyTable::LazyTable(const QString& name, const QList<Column>& columns, QWidget* parent)
    : QTableView(parent)
    , m_model(new Model(columns, this))
{
    setModel(m_model);
    setObjectName(name);
    setAccessibleName(name);
    setSelectionBehavior(SelectRows);
    setSelectionMode(SingleSelection);
    setTabKeyNavigation(false);
    setFrameShape(NoFrame);
    setShowGrid(false);
    setWordWrap(false);
    setHorizontalScrollMode(ScrollPerPixel);
    verticalHeader()->hide();
    verticalHeader()->setMinimumSectionSize(1);
    verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 7);
    QHeaderView* header = horizontalHeader();
    header->setHighlightSections(false);
    header->setSectionsClickable(false);
    for (int section = 0; const Column& column : columns) {
        if (column.characters)
            header->resizeSection(section, column.characters * fontMetrics().horizontalAdvance(u'0'));
        else
            header->setSectionResizeMode(section, QHeaderView::Stretch);
        ++section;
    }
}

void LazyTable::makeSortable(int column, Qt::SortOrder order)
{
    horizontalHeader()->setSectionsClickable(true);
    horizontalHeader()->setSortIndicatorShown(true);
    horizontalHeader()->setSortIndicator(column, order);
}

void LazyTable::setRows(Index count, RowSource source)
{
    m_model->setRows(count, std::move(source));
}

void LazyTable::showRow(Index row)
{
    const QScopedValueRollback quiet(m_isQuiet, true);
    setCurrentIndex(model()->index(static_cast<int>(row), 0));
}

void LazyTable::chooseRow(Index row)
{
    showRow(row);
    if (currentRow() != kNone)
        Q_EMIT rowChosen(row);
}

Index LazyTable::currentRow() const
{
    return selectionModel()->hasSelection() ? static_cast<Index>(currentIndex().row()) : kNone;
}

void LazyTable::currentChanged(const QModelIndex& current, const QModelIndex& previous)
{
    QTableView::currentChanged(current, previous);
    if (!m_isQuiet && current.isValid() && current.row() != previous.row())
        Q_EMIT rowChosen(static_cast<Index>(current.row()));
}

void LazyTable::mousePressEvent(QMouseEvent* event)
{
    // A click counts even on the current row, since the user may have looked elsewhere meanwhile.
    {
        const QScopedValueRollback quiet(m_isQuiet, true);
        QTableView::mousePressEvent(event);
    }
    if (const QModelIndex clicked = indexAt(event->pos()); clicked.isValid())
        Q_EMIT rowChosen(static_cast<Index>(clicked.row()));
}

bool LazyTable::viewportEvent(QEvent* event)
{
    if (event->type() == QEvent::ToolTip) {
        const QModelIndex cell = indexAt(static_cast<QHelpEvent*>(event)->pos());
        if (cell.isValid() && cell.data(Qt::ToolTipRole) == plainToolTip({cell.data().toString()})
            && sizeHintForIndex(cell).width() <= columnWidth(cell.column())) {
            QToolTip::hideText();
            return true;
        }
    }
    return QTableView::viewportEvent(event);
}

void LazyTable::focusInEvent(QFocusEvent* event)
{
    // Qt makes the first row current on focus, which is no choice of the user's.
    const QScopedValueRollback quiet(m_isQuiet, true);
    QTableView::focusInEvent(event);
}

} // namespace irscope
