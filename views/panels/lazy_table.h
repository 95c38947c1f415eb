#pragma once

#include "model/core/index.h"
#include "views/theme.h"

#include <QTableView>

#include <functional>

namespace irscope {

/// A read-only table whose text is made only for the rows on screen, so its length costs nothing.
class LazyTable : public QTableView {
    Q_OBJECT

public:
    struct Column {
        QString title;
        int characters = 0; ///< its width; 0 shares what is left
        bool holdsNumbers = false;
    };
    struct Row {
        QStringList cells;
        /// The first cell's colour, if not the usual one.
        QColor Theme::*color = nullptr;
        /// By column, for the cells that need explaining. Another has a tooltip only while its text is cut.
        QStringList toolTips;
    };
    using RowSource = std::function<Row(Index row)>;

    LazyTable(const QString& name, const QList<Column>& columns, QWidget* parent = nullptr);

    /// Lets a click on a column's title ask for sorting, which the owner does. -1 starts without any.
    void makeSortable(int column = -1, Qt::SortOrder order = Qt::AscendingOrder);
    void setRows(Index count, RowSource source);
    /// Makes the row current without reporting it as chosen. kNone makes none current.
    void showRow(Index row);
    /// Makes the row current as a user would.
    void chooseRow(Index row);
    /// kNone if there is none.
    Index currentRow() const;

Q_SIGNALS:
    /// By click or by key.
    void rowChosen(irscope::Index row);

protected:
    void currentChanged(const QModelIndex& current, const QModelIndex& previous) override;
    void mousePressEvent(QMouseEvent* event) override;
    bool viewportEvent(QEvent* event) override;
    void focusInEvent(QFocusEvent* event) override;

private:
    class Model;
    Model* m_model;
    bool m_isQuiet = false;
};

} // namespace irscope
