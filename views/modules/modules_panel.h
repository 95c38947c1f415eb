#pragma once

#include "model/containers/collection.h"

#include <QHash>
#include <QWidget>

class QCheckBox;
class QLabel;
class QPushButton;
class QToolButton;

namespace irscope {
class LazyTable;
}

namespace irscope::modules {

/// A log's timeline, a database's workloads or an archive's modules.
class ModulesPanel : public QWidget {
    Q_OBJECT

public:
    explicit ModulesPanel(containers::CollectionPtr collection, QWidget* parent = nullptr);

    const containers::CollectionPtr& collection() const { return m_collection; }
    /// Without reporting it as chosen.
    void setCurrent(Index module);
    bool wantsDiff() const;
    void setWantsDiff(bool wantsDiff);
    /// Below the button that searches. Empty hides it.
    void showOutcome(std::optional<Severity> severity, const QString& text, const QStringList& details = {});
    /// Marks the dumps that a search has run: a note for one that agrees, a warning where it cannot tell, else an
    /// error.
    void markSearched(QHash<Index, Severity> outcomes);

Q_SIGNALS:
    void moduleChosen(irscope::Index module);
    /// By the user.
    void viewChosen();
    void searchRequested();
    void upgradeRequested();

private:
    QWidget* makeTimelineBar();
    void fillRows();
    void step(int direction);

    containers::CollectionPtr m_collection;
    std::vector<Index> m_rows; ///< the modules that are listed
    Index m_current = kNone;
    QHash<Index, Severity> m_searched;
    LazyTable* m_table;
    QToolButton* m_graph = nullptr;
    QToolButton* m_diff = nullptr;
    QCheckBox* m_changesOnly = nullptr;
    QLabel* m_outcome;
};

} // namespace irscope::modules
