#pragma once

#include "app/actions/open.h"

#include <QStackedWidget>

class QSplitter;

namespace irscope {

class CompareView;
class DocumentTab;
class Preferences;
struct Comparison;
namespace modules {
class ModulesPanel;
}

/// Puts the list of a file's modules beside a tab's graph, and shows in its place what a log's pass has changed.
class ModuleBrowser : public QStackedWidget {
    Q_OBJECT

public:
    ModuleBrowser(DocumentTab& tab, Preferences& preferences, QWidget* graphPage);

    /// Null unless it is on show.
    CompareView* diffOnShow() const;
    /// For what happens in the workspace, which the diff would hide.
    void showGraph();

private:
    void followDocument();
    void makePanel();
    void choose(Index module);
    void chooseView();
    void turnTo(bool showsDiff);
    void present(Comparison comparison, Index before, Index after);
    void drawDiff();
    void search();

    DocumentTab& m_tab;
    Preferences& m_preferences;
    modules::ModulesPanel* m_panel = nullptr;
    QSplitter* m_diffPage = nullptr;
    CompareView* m_diff = nullptr;
    /// Until then, the first step turns to the diff.
    bool m_hasChosenView = false;
};

} // namespace irscope
