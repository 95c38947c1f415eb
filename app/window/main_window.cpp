#include "app/window/main_window.h"

#include "app/actions/classify_paths.h"
#include "app/settings.h"
#include "app/window/batch_tab.h"
#include "app/window/classifying_tab.h"
#include "app/window/document_tab.h"
#include "app/window/file_dialogs.h"
#include "app/window/input_files.h"
#include "app/window/job_indicator.h"
#include "app/window/samples.h"
#include "app/window/window_actions.h"
#include "model/containers/archive.h"
#include "views/keyboard.h"
#include "views/panels/message_bar.h"
#include "views/panels/rich_text.h"
#include "views/theme.h"
#include "views/workspace.h"

#include <QDir>
#include <QDropEvent>
#include <QMimeData>
#include <QScreen>
#include <QStackedWidget>
#include <QTabWidget>
#include <QVBoxLayout>

namespace irscope {
namespace {

const QString kGeometry = u"window/geometry"_s;
const QString kLayout = u"window/layout"_s;

QStringList localPaths(const QMimeData& data)
{
    QStringList paths;
    for (const QUrl& url : data.urls()) {
        if (url.isLocalFile())
            paths << QDir::cleanPath(url.toLocalFile());
    }
    return paths;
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
    setAcceptDrops(true);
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
    chooseModel(this, u"Open"_s, true, [this](const QString& path) { openPath(path); });
}

void MainWindow::openPaths(const QStringList& paths)
{
    for (const QString& path : paths)
        openPath(path);
}

void MainWindow::openPath(const QString& given)
{
    const QString path = QDir::cleanPath(QFileInfo(given).absoluteFilePath());
    for (int index = 0; index < m_tabs->count(); ++index) {
        auto* open = qobject_cast<DocumentTab*>(tabAt(index));
        if (open && open->path() == path) {
            if (!open->document().snapshot())
                open->reload();
            return m_tabs->setCurrentIndex(index);
        }
    }
    if (QFileInfo(path).isDir() && !containers::isUnpackedArchive(path))
        return openTogether({path});
    auto* tab = new DocumentTab(m_preferences);
    tab->document().setPath(path);
    addTab(tab);
    // Only now, since the reader takes every core, and would slow the laying out of the tab.
    tab->document().open(path);
    refresh();
}

void MainWindow::openTogether(const QStringList& paths)
{
    auto* tab = new ClassifyingTab(m_preferences, paths);
    connect(tab, &ClassifyingTab::superseded, this, [this, tab] { removeTab(tab); });
    addTab(tab);
}

void MainWindow::addTab(Tab* tab)
{
    rememberLayout();
    if (const auto* documentTab = qobject_cast<DocumentTab*>(tab))
        documentTab->workspace()->restoreLayout(Settings().value(kLayout).toList());
    if (QFileInfo(tab->path()).isNativePath() && QFileInfo(tab->path()).isAbsolute() && QFileInfo::exists(tab->path()))
        Settings().addRecentFile(tab->path());
    connect(tab, &Tab::stateChanged, this, &MainWindow::refresh);
    connect(tab, &Tab::openRequested, this, &MainWindow::openPath);
    connect(tab, &Tab::tabCreated, this, &MainWindow::addTab);
    m_tabs->setCurrentIndex(m_tabs->addTab(tab, {}));
    refresh();
    tab->setFocus();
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
    for (int index = 0; index < m_tabs->count(); ++index) {
        const Tab* tab = tabAt(index);
        m_tabs->setTabText(index,
                           menuText(elided(printable(tab->title()), 48)) + (tab->isModified() ? u" •"_s : QString()));
        m_tabs->setTabToolTip(index, plainToolTip({QDir::toNativeSeparators(tab->path())}));
    }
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

void MainWindow::dragEnterEvent(QDragEnterEvent* event)
{
    // A result that is being dragged out has a source, and is not meant for this window.
    if (!event->source() && !localPaths(*event->mimeData()).isEmpty()) {
        event->setDropAction(Qt::CopyAction);
        event->accept();
    }
}

void MainWindow::dropEvent(QDropEvent* event)
{
    const QStringList paths = localPaths(*event->mimeData());
    DocumentTab* tab = currentDocumentTab();
    auto* batch = qobject_cast<BatchTab*>(currentTab());
    if (batch && !batch->isConverting() && !isKernelMeta(paths))
        batch->add(paths);
    else if (currentTab() && currentTab()->whyNotRunnable().isEmpty() && areArrayFiles(paths))
        currentTab()->runOn(paths);
    else if (paths.size() > 1)
        openTogether(paths);
    else if (tab && paths.size() == 1 && QFileInfo(paths.front()).isFile())
        tab->receive(paths.front(), mapToGlobal(event->position().toPoint()));
    else
        openPaths(paths);
    // Never a move: the file manager would delete the file.
    event->setDropAction(Qt::CopyAction);
    event->accept();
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
