#pragma once

#include "model/analysis/search.h"
#include "model/analysis/snapshot.h"

#include <QWidget>

class QLabel;
class QLineEdit;
class QToolButton;

namespace irscope {

class LazyTable;

/// The list of functions, which gives way to the matching nodes while a search is typed.
class Navigator : public QWidget {
    Q_OBJECT

public:
    explicit Navigator(QWidget* parent = nullptr);

    void setSnapshot(const SnapshotPtr& snapshot);
    void setCurrentFunction(Index function);
    /// The answer to the last searchRequested().
    void setMatches(std::vector<Index> nodes);
    void focusSearch();

Q_SIGNALS:
    void functionChosen(irscope::Index function);
    void nodeChosen(irscope::Index node);
    void searchRequested(const QString& text, irscope::SearchSyntax syntax);
    void matchesChanged(const std::vector<irscope::Index>& nodes);
    void searchDismissed();

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    void search();
    void showMatches(std::vector<Index> nodes);
    void chooseNextMatch(int step);

    SnapshotPtr m_snapshot;
    QLineEdit* m_search;
    QToolButton* m_isExpression;
    QLabel* m_heading;
    LazyTable* m_functions;
    LazyTable* m_matches;
    std::vector<Index> m_matchingNodes;
    bool m_isSearching = false;
    bool m_choosesFirstMatch = false;
};

} // namespace irscope
