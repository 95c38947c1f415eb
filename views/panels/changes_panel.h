#pragma once

#include "views/review.h"

#include <QWidget>

#include <span>

class QLabel;
class QPushButton;
class QSplitter;
class QTreeWidget;
class QTreeWidgetItem;

namespace irscope {

class DragHandle;
class LazyTable;
class VerdictBar;

/// The diff panel: the verdict on a conversion, what it changed, and what to do with the result.
class ChangesPanel : public QWidget {
    Q_OBJECT

public:
    enum class Status { Pending, Applied, Undone };

    explicit ChangesPanel(QWidget* parent = nullptr);

    /// The review may be null.
    void setReview(const ReviewPtr& review, Status status);
    DragHandle* dragHandle() const { return m_dragHandle; }
    VerdictBar* verdictBar() const { return m_verdict; }

Q_SIGNALS:
    /// A record of the document that the tab shows: the result once applied, and otherwise the source.
    void recordChosen(irscope::Index record);
    void applyRequested();
    void discardRequested();
    void saveRequested();
    void viewRequested(irscope::Index output);

private:
    void fillGroups();
    void addNotes();
    void addChanges(QTreeWidgetItem* parent, Index output);
    void addSteps(QTreeWidgetItem* parent, Index output, std::span<const Index> groups);
    void addGroup(QTreeWidgetItem* parent, Index output, Index group);
    void showChanges(Index group);
    void showGroup(const QTreeWidgetItem* item);
    void showNotes();
    QString summary() const;
    Index shownRecord(const Change& change) const;

    ReviewPtr m_review;
    Status m_status = Status::Pending;
    Index m_output = 0;
    std::function<Index(Index row)> m_recordOfRow;
    QLabel* m_summary;
    VerdictBar* m_verdict;
    DragHandle* m_dragHandle;
    QPushButton* m_view;
    QPushButton* m_save;
    QPushButton* m_apply;
    QPushButton* m_discard;
    QLabel* m_hint;
    QSplitter* m_lists;
    QTreeWidget* m_groups;
    QLabel* m_reason;
    LazyTable* m_changes;
    LazyTable* m_notes;
};

} // namespace irscope
