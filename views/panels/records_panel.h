#pragma once

#include "model/analysis/snapshot.h"

#include <QSplitter>

class QLineEdit;
class QTreeWidget;
class QTreeWidgetItem;

namespace irscope {

class LazyTable;

/// The file's raw table, and one record as a tree that opens only as far as the user unfolds it.
class RecordsPanel : public QSplitter {
    Q_OBJECT

public:
    explicit RecordsPanel(QWidget* parent = nullptr);

    void setSnapshot(const SnapshotPtr& snapshot);
    void showRecord(Index record);

Q_SIGNALS:
    void recordChosen(irscope::Index record);

protected:
    void changeEvent(QEvent* event) override;

private:
    /// What an item's children are.
    enum class Content { Entries, Referrers };

    void showTree(Index record);
    QTreeWidgetItem* addRecordItem(QTreeWidgetItem* parent, const QString& name, Index record);
    void addChildren(QTreeWidgetItem* parent);
    void follow(QTreeWidgetItem* item);

    SnapshotPtr m_snapshot;
    QLineEdit* m_goTo;
    LazyTable* m_table;
    QTreeWidget* m_tree;
};

} // namespace irscope
