#pragma once

#include "app/window/jobs.h"
#include "app/window/preferences.h"

#include <QMainWindow>

class QStackedWidget;
class QTabWidget;

namespace irscope {

class DocumentTab;
class JobIndicator;
class MessageBar;
class Tab;
class WelcomePage;
class WindowActions;

/// The tabs, or the welcome page, and the ways in which files get into them.
class MainWindow : public QMainWindow {
    Q_OBJECT

public:
    explicit MainWindow(const QStringList& operatorFiles = {});
    ~MainWindow() override;

    /// Files or folders. One that is already open comes to the front.
    void openPaths(const QStringList& paths);
    void browse();
    /// Takes the tab over and shows it.
    void addTab(Tab* tab);
    void closeTab(Tab* tab);
    void stepTab(int step);

    /// Null if there is none.
    Tab* currentTab() const;
    DocumentTab* currentDocumentTab() const;
    Preferences& preferences() { return m_preferences; }
    JobIndicator* jobIndicator() const { return m_jobIndicator; }

protected:
    bool focusNextPrevChild(bool goesForward) override;
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;
    void closeEvent(QCloseEvent* event) override;

private:
    void openPath(const QString& path);
    /// A folder or several files, as a batch, a table of kernels or a graph with its weights.
    void openTogether(const QStringList& paths);
    void removeTab(Tab* tab);
    Tab* tabAt(int index) const;
    void rememberLayout();
    void reportOperatorFailure();
    void refresh();

    Preferences m_preferences;
    Jobs m_jobs;
    MessageBar* m_messages;
    QStackedWidget* m_pages;
    WelcomePage* m_welcome;
    QTabWidget* m_tabs;
    JobIndicator* m_jobIndicator;
    WindowActions* m_actions;
};

} // namespace irscope
