#pragma once

#include "model/analysis/blocks.h"
#include "model/analysis/search.h"
#include "model/analysis/snapshot.h"

#include <QWidget>

class QLabel;
class QToolButton;

namespace irscope {

class LazyTable;
class OutlineView;
class SearchField;

/// The outline, which gives way to the matching nodes while a search is typed.
class Navigator : public QWidget {
    Q_OBJECT

public:
    explicit Navigator(QWidget* parent = nullptr);

    void setSnapshot(const SnapshotPtr& snapshot);
    /// Those of the snapshot, which come later than it.
    void setBlocks(const BlockTreePtr& blocks);
    /// A function has its own number, here and in blockChosen().
    void setCurrentBlock(Index block);
    /// The answer to the last searchRequested().
    void setMatches(std::vector<Index> nodes);
    void focusSearch();

Q_SIGNALS:
    void blockChosen(irscope::Index block);
    void nodeChosen(irscope::Index node);
    void searchRequested(const QString& text, irscope::SearchSyntax syntax);
    void matchesChanged(const std::vector<irscope::Index>& nodes);
    void searchDismissed();

private:
    void search();
    void showMatches(std::vector<Index> nodes);
    void chooseNextMatch(int step);

    SnapshotPtr m_snapshot;
    SearchField* m_search;
    QToolButton* m_isExpression;
    QLabel* m_heading;
    OutlineView* m_outline;
    LazyTable* m_matches;
    std::vector<Index> m_matchingNodes;
    bool m_isSearching = false;
    bool m_choosesFirstMatch = false;
};

} // namespace irscope
