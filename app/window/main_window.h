#pragma once

#include "app/window/jobs.h"
#include "app/window/preferences.h"

#include <QMainWindow>
#include <QPointer>
#include <QTimer>

class QStackedWidget;
class QTabWidget;

namespace irscope {

class Conversion;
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

    /// Files or folders. The first comes to the front, also if it is open already, and the others follow behind it.
    void openPaths(const QStringList& paths);
    /// The same, but even a graph and its timings get a tab each.
    void openEach(const QStringList& paths);
    /// A folder or several files, as a batch, a table of kernels or a graph with its weights. The conversion may be
    /// null.
    void openTogether(const QStringList& paths, const Conversion* conversion = nullptr);
    /// Brings a tab to the front that shows the file as it is on the disk, or is about to.
    DocumentTab& tabWithFile(const QString& path);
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
    void closeEvent(QCloseEvent* event) override;

private:
    void openPath(const QString& path);
    DocumentTab& openFileInFront(const QString& path);
    void openNextWaiting();
    /// The first one. Null if there is none.
    DocumentTab* findTab(const QString& path) const;
    /// Behind the current one.
    void insertTab(Tab* tab);
    void labelTab(Tab* tab);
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
    QStringList m_waitingPaths;
    QList<QPointer<Tab>> m_tabsBeingRead;
    QTimer m_opener;
};

} // namespace irscope
