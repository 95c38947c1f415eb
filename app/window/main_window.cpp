#include "app/window/main_window.h"

#include "app/actions/timings.h"
#include "app/settings.h"
#include "app/window/classifying_tab.h"
#include "app/window/document_tab.h"
#include "app/window/file_dialogs.h"
#include "app/window/file_drop.h"
#include "app/window/job_indicator.h"
#include "app/window/samples.h"
#include "app/window/window_actions.h"
#include "model/containers/archive.h"
#include "views/keyboard.h"
#include "views/panels/message_bar.h"
#include "views/panels/rich_text.h"
#include "views/theme.h"
#include "views/workspace.h"

#include <QCloseEvent>
#include <QDir>
#include <QScreen>
#include <QStackedWidget>
#include <QTabWidget>
#include <QVBoxLayout>

namespace irscope {
namespace {

const QString kGeometry = u"window/geometry"_s;
const QString kLayout = u"window/layout"_s;
/// Each reader takes every core, and holds its whole file in memory.
constexpr qsizetype kMostTabsBeingRead = 3;

QString pathForTab(const QString& given)
{
    return QDir::cleanPath(QFileInfo(given).absoluteFilePath());
}

bool opensAsFolder(const QString& path)
{
    return QFileInfo(path).isDir() && !containers::isUnpackedArchive(path);
}

void addToRecentFiles(const QStringList& paths)
{
    Settings settings; // one for all, since each writes the file when it ends
    for (const QString& path : paths) {
        if (const QFileInfo file(path); file.isNativePath() && file.isAbsolute() && file.exists())
            settings.addRecentFile(path);
    }
}

} // namespace

MainWindow::MainWindow(const QStringList& operatorFiles)
    : m_preferences(operatorFiles)
    , m_messages(new MessageBar)
    , m_pages(new QStackedWidget)
    , m_welcome(new WelcomePage(samples()))
    , m_tabs(new QTabWidget)
    , m_jobIndicator(new JobIndicator)
    , m_actions(new WindowActions(*this))
{
    setWindowIcon(themedIcon(u"irscope"_s));
    showFocusIn(*this);
    m_tabs->setObjectName(u"Documents"_s);
    m_tabs->setDocumentMode(true);
    m_tabs->setTabsClosable(true);
    m_tabs->setMovable(true);
    m_pages->addWidget(m_welcome);
    m_pages->addWidget(m_tabs);
    setCentralWidget(new QWidget);
    auto* layout = new QVBoxLayout(centralWidget());
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addWidget(m_messages);
    layout->addWidget(m_pages, 1);
    new FileDrop(*this);
    m_opener.setInterval(std::chrono::milliseconds(2));
    m_opener.callOnTimeout(this, &MainWindow::openNextWaiting);

    connect(m_welcome, &WelcomePage::browseRequested, this, &MainWindow::browse);
    connect(m_welcome, &WelcomePage::fileChosen, this, &MainWindow::openPath);
    connect(m_tabs, &QTabWidget::currentChanged, this, &MainWindow::refresh);
    connect(m_tabs, &QTabWidget::tabCloseRequested, this, [this](int index) { closeTab(tabAt(index)); });
    connect(&m_preferences, &Preferences::operatorsChanged, this, &MainWindow::reportOperatorFailure);
    reportOperatorFailure();
    if (!restoreGeometry(Settings().value(kGeometry).toByteArray()))
        resize(QSize(1440, 900).boundedTo(screen()->availableSize() * 0.94));
    refresh();
}

MainWindow::~MainWindow()
{
    // Tabs refer to the preferences, which would otherwise go first.
    m_tabs->disconnect(this);
    for (Tab* tab : findChildren<Tab*>()) {
        tab->disconnect(this);
        delete tab;
    }
    Jobs::waitForAll();
}

void MainWindow::reportOperatorFailure()
{
    m_jobs.start(
        u"read the operator files"_s,
        [operators = m_preferences.operators()](Progress&) { return operators.get().failure; },
        [this](const std::optional<Diagnostic>& failure) {
            if (failure)
                m_messages->showMessage(Severity::Error, u"Your operator files are not in use."_s,
                                        sentence(failure->text()));
            else
                m_messages->hide();
        });
}

Tab* MainWindow::tabAt(int index) const
{
    return qobject_cast<Tab*>(m_tabs->widget(index));
}

Tab* MainWindow::currentTab() const
{
    return tabAt(m_tabs->currentIndex());
}

DocumentTab* MainWindow::currentDocumentTab() const
{
    auto* tab = qobject_cast<DocumentTab*>(currentTab());
    return tab && tab->document().snapshot() ? tab : nullptr;
}

void MainWindow::browse()
{
    chooseModels(this, u"Open"_s, [this](const QStringList& paths) { openPaths(paths); });
}

void MainWindow::openPaths(const QStringList& paths)
{
    if (areGraphAndTimings(paths))
        return openTogether({pathForTab(paths.front()), pathForTab(paths.back())});
    openEach(paths);
}

void MainWindow::openEach(const QStringList& paths)
{
    if (paths.isEmpty())
        return;
    QStringList others;
    for (const QString& path : paths.mid(1))
        others << pathForTab(path);
    addToRecentFiles(others);
    openPath(paths.front());
    m_waitingPaths << others;
    m_opener.start();
}

void MainWindow::openNextWaiting()
{
    m_tabsBeingRead.removeIf([](const QPointer<Tab>& tab) { return !tab || !tab->jobs().isBusy(); });
    if (m_waitingPaths.isEmpty())
        return m_opener.stop();
    if (m_tabsBeingRead.size() >= kMostTabsBeingRead)
        return;
    const QString path = m_waitingPaths.takeFirst();
    if (opensAsFolder(path))
        return openTogether({path});
    if (findTab(path))
        return;
    auto* tab = new DocumentTab(m_preferences);
    tab->document().open(path);
    insertTab(tab);
    m_tabsBeingRead << tab;
}

DocumentTab* MainWindow::findTab(const QString& path) const
{
    for (int index = 0; index < m_tabs->count(); ++index) {
        if (auto* tab = qobject_cast<DocumentTab*>(tabAt(index)); tab && tab->path() == path)
            return tab;
    }
    return nullptr;
}

void MainWindow::openPath(const QString& given)
{
    const QString path = pathForTab(given);
    if (DocumentTab* open = findTab(path)) {
        if (!open->document().snapshot())
            open->reload();
        m_tabs->setCurrentWidget(open);
    } else if (opensAsFolder(path)) {
        openTogether({path});
    } else {
        openFileInFront(path);
    }
}

DocumentTab& MainWindow::tabWithFile(const QString& path)
{
    DocumentTab* open = findTab(pathForTab(path));
    if (!open || !open->document().snapshot() || open->isModified() || open->document().wasChangedOnDisk())
        return openFileInFront(pathForTab(path));
    m_tabs->setCurrentWidget(open);
    return *open;
}

DocumentTab& MainWindow::openFileInFront(const QString& path)
{
    auto* tab = new DocumentTab(m_preferences);
    tab->document().setPath(path);
    addTab(tab);
    // Only now, since the reader takes every core, and would slow the laying out of the tab.
    tab->document().open(path);
    return *tab;
}

void MainWindow::openTogether(const QStringList& paths, const Conversion* conversion)
{
    auto* tab = new ClassifyingTab(m_preferences, paths, conversion);
    connect(tab, &ClassifyingTab::superseded, this, [this, tab] { removeTab(tab); });
    addTab(tab);
}

void MainWindow::addTab(Tab* tab)
{
    rememberLayout();
    addToRecentFiles({tab->path()});
    insertTab(tab);
    m_tabs->setCurrentWidget(tab);
    refresh();
    tab->setFocus();
}

void MainWindow::insertTab(Tab* tab)
{
    if (const auto* documentTab = qobject_cast<DocumentTab*>(tab))
        documentTab->workspace()->restoreLayout(Settings().value(kLayout).toList());
    connect(tab, &Tab::stateChanged, this, [this, tab] {
        labelTab(tab);
        if (tab == currentTab())
            refresh();
    });
    connect(tab, &Tab::openRequested, this, &MainWindow::openPath);
    connect(tab, &Tab::tabCreated, this, &MainWindow::addTab);
    m_tabs->addTab(tab, {});
    labelTab(tab);
}

void MainWindow::labelTab(Tab* tab)
{
    const int index = m_tabs->indexOf(tab);
    const QString text = menuText(elided(printable(tab->title()), 48)) + (tab->isModified() ? u" •"_s : QString());
    if (text != m_tabs->tabText(index)) // even the same text has the whole bar laid out again
        m_tabs->setTabText(index, text);
    m_tabs->setTabToolTip(index, plainToolTip({QDir::toNativeSeparators(tab->path())}));
}

void MainWindow::closeTab(Tab* tab)
{
    m_tabs->setCurrentWidget(tab);
    if (tab->confirmClose([this, tab] { closeTab(tab); }))
        removeTab(tab);
}

void MainWindow::removeTab(Tab* tab)
{
    rememberLayout();
    tab->disconnect(this);
    m_tabs->removeTab(m_tabs->indexOf(tab));
    tab->deleteLater();
}

void MainWindow::stepTab(int step)
{
    if (const int count = m_tabs->count())
        m_tabs->setCurrentIndex((m_tabs->currentIndex() + step + count) % count);
}

void MainWindow::rememberLayout()
{
    if (const DocumentTab* tab = currentDocumentTab())
        Settings().setValue(kLayout, tab->workspace()->saveLayout());
}

void MainWindow::refresh()
{
    Tab* tab = currentTab();
    if (!tab)
        m_welcome->setRecentFiles(Settings().recentFiles());
    m_pages->setCurrentIndex(tab ? 1 : 0);
    // Qt takes "[*]" for the place of the modified mark, and a doubled one for text.
    setWindowTitle(tab ? printable(tab->title()).replace(u"[*]"_s, u"[*][*]"_s) + u"[*] — irscope"_s : u"irscope[*]"_s);
    setWindowModified(tab && tab->isModified());
    m_jobIndicator->watch(tab ? &tab->jobs() : nullptr);
    m_actions->refresh();
}

bool MainWindow::focusNextPrevChild(bool goesForward)
{
    // Qt also asks when it hides or disables the control that has the focus, which is no step of the user's.
    const QWidget* current = focusWidget();
    if (!current || !current->isVisible() || !current->isEnabled())
        return QMainWindow::focusNextPrevChild(goesForward);
    return stepFocus(*this, Stops::Controls, goesForward);
}

void MainWindow::closeEvent(QCloseEvent* event)
{
    rememberLayout();
    Settings().setValue(kGeometry, saveGeometry());
    for (int index = m_tabs->count() - 1; index >= 0; --index) {
        Tab* tab = tabAt(index);
        if (!tab->isModified())
            continue;
        m_tabs->setCurrentIndex(index);
        if (!tab->confirmClose([this] { close(); }))
            return event->ignore();
        removeTab(tab);
    }
}

} // namespace irscope
