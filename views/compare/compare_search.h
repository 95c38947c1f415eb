#pragma once

#include "views/compare/compare_scenes.h"

#include <QWidget>

class QLabel;

namespace irscope {

class SearchField;

/// Nodes that a search has found, each with its partner or kNone.
using CompareMatches = std::vector<BothSides<Index>>;

/// As findNodes(), in both graphs. Slow, so not for the GUI thread.
CompareMatches findInBoth(const Comparison& comparison, const QString& text, Progress& progress);

/// A search field with the count of its matches, which Enter steps through.
class CompareSearch : public QWidget {
    Q_OBJECT

public:
    explicit CompareSearch(QWidget* parent = nullptr);

    void start();
    /// Forgets the matches, and asks for them again.
    void restart();
    /// The answer to the last searchRequested().
    void setMatches(CompareMatches matches);

Q_SIGNALS:
    void searchRequested(const QString& text);
    void matchesChanged(const irscope::CompareMatches& matches);
    void matchChosen(irscope::Index before, irscope::Index after);
    void dismissed();

private:
    void step(int direction);

    SearchField* m_field;
    QLabel* m_count;
    CompareMatches m_matches;
    qsizetype m_current = -1;
    bool m_isWaiting = false;
    bool m_stepsWhenFound = false;
};

} // namespace irscope
