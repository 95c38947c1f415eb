#include "app/window/window_actions.h"

#include "app/settings.h"
#include "app/window/analysis_panels.h"
#include "app/window/batch_tab.h"
#include "app/window/compare_tab.h"
#include "app/window/document_tab.h"
#include "app/window/explore_actions.h"
#include "app/window/file_dialogs.h"
#include "app/window/job_indicator.h"
#include "app/window/main_window.h"
#include "app/window/registry_tab.h"
#include "app/window/report_action.h"
#include "app/window/run_actions.h"
#include "app/window/samples.h"
#include "app/window/timings_overlay.h"
#include "model/analysis/settable_sizes.h"
#include "model/catalog/catalog.h"
#include "model/catalog/target_names.h"
#include "views/keyboard.h"
#include "views/panels/keys_dialog.h"
#include "views/panels/problems_panel.h"
#include "views/panels/records_panel.h"
#include "views/panels/rich_text.h"
#include "views/theme.h"
#include "views/workspace.h"

#include <QActionGroup>
#include <QApplication>
#include <QDir>
#include <QHBoxLayout>
#include <QMenuBar>
#include <QMessageBox>
#include <QToolBar>
#include <QToolButton>

namespace irscope {
namespace {

QString unless(bool applies, const QString& reason)
{
    return applies ? QString() : reason;
}

void showText(QWidget* parent, const QString& title, const QString& html)
{
    auto* box = new QMessageBox(QMessageBox::NoIcon, title, html, QMessageBox::Close, parent);
    box->setTextFormat(Qt::RichText);
    box->setAttribute(Qt::WA_DeleteOnClose);
    box->open();
}

} // namespace

QString iconNameOf(const Conversion& conversion)
{
    return &conversion == conversions().front()     ? u"upgrade"_s
           : conversion.title().endsWith(u"import") ? u"import"_s
                                                    : u"export"_s;
}

WindowActions::WindowActions(MainWindow& window)
    : QObject(&window)
    , m_window(window)
    , m_toolBar(window.addToolBar(u"Toolbar"_s))
{
    m_toolBar->setMovable(false);
    m_toolBar->setIconSize({18, 18});
    m_toolBar->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    m_toolBar->toggleViewAction()->setVisible(false);
    addFileMenu();
    addEditMenu();
    addViewMenu();
    addExploreMenu(*this, window);
    addConvertMenu();
    addModelMenu();
    addSettingsMenu();
    addHelpMenu();
    addConvertButton();

    auto* rest = new QWidget;
    rest->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Preferred);
    auto* layout = new QHBoxLayout(rest);
    layout->setContentsMargins({});
    layout->setSizeConstraint(QLayout::SetNoConstraint);
    layout->addWidget(window.jobIndicator());
    m_endOfButtons = m_toolBar->addWidget(rest);
}

QAction* WindowActions::add(QMenu* menu, const Description& description, const std::function<void()>& run)
{
    QAction* action = menu->addAction(description.text, this, run);
    action->setObjectName(action->iconText().remove(u'…'));
    action->setIconText(action->objectName());
    action->setShortcuts(description.keys);
    action->setToolTip(description.tip.isEmpty() ? action->iconText() : description.tip);
    if (!description.keys.isEmpty())
        action->setToolTip(action->toolTip() + u" (%1)"_s.arg(action->shortcut().toString(QKeySequence::NativeText)));
    if (!description.icon.isEmpty())
        action->setIcon(themedIcon(description.icon));
    return action;
}

QAction* WindowActions::addForDocument(QMenu* menu, const Description& description,
                                       const std::function<void(DocumentTab&)>& run,
                                       UnsupportedReason unsupportedReason)
{
    QAction* action = add(menu, description, [this, run] { run(*m_window.currentDocumentTab()); });
    m_documentActions.push_back({action, action->toolTip(), std::move(unsupportedReason)});
    return action;
}

void WindowActions::refresh()
{
    DocumentTab* tab = m_window.currentDocumentTab();
    for (const DocumentAction& each : m_documentActions) {
        const QString reason = !tab                     ? u"open a model first"_s
                               : each.unsupportedReason ? each.unsupportedReason(*tab)
                                                        : QString();
        each.action->setEnabled(reason.isEmpty());
        each.action->setToolTip(plainToolTip({reason.isEmpty() ? each.tip : sentence(reason)}));
    }
    for (QAction* action : std::as_const(m_zooming))
        action->setEnabled(m_window.currentTab() && m_window.currentTab()->canvas());
    m_support->setChecked(tab && tab->analyses().showsSupport());
    refreshRunActions(m_running, m_window);
    refreshReportAction(m_report, m_window);
    m_find->setEnabled(tab || comparisonOnShow(m_window.currentTab()));
    m_closeTab->setEnabled(m_window.currentTab() != nullptr);
    showConversionsThatApply();
}

void WindowActions::showConversionsThatApply()
{
    QList<QAction*> applying = m_convertMenu->actions();
    QList<QAction*> shown = applying;
    applying.removeIf([](const QAction* action) { return !action->isEnabled(); });
    shown.removeIf([this](QAction* action) { return !m_toolBar->widgetForAction(action); });
    if (shown == applying)
        return;
    for (QAction* action : std::as_const(shown))
        m_toolBar->removeAction(action);
    m_toolBar->insertActions(m_endOfButtons, applying);
    m_toolBar->layout()->activate();
}

void WindowActions::addFileMenu()
{
    QMenu* menu = m_window.menuBar()->addMenu(u"&File"_s);
    m_toolBar->addAction(
        add(menu, {u"&Open…"_s, u"open"_s, {QKeySequence::Open}, u"Open a model"_s}, [this] { m_window.browse(); }));
    add(menu, {u"Open &Folder…"_s, {}, {Qt::CTRL | Qt::SHIFT | Qt::Key_O}}, [this] {
        chooseFolder(&m_window, u"Open Folder"_s, [this](const QString& path) { m_window.openPaths({path}); });
    });
    QMenu* recent = menu->addMenu(u"Open &Recent"_s);
    connect(recent, &QMenu::aboutToShow, this, [this, recent] {
        recent->clear();
        for (const QString& path : Settings().recentFiles())
            recent->addAction(menuText(QDir::toNativeSeparators(path)), this,
                              [this, path] { m_window.openPaths({path}); });
        recent->addSeparator();
        recent->addAction(u"&Clear the List"_s, this, [] { Settings().clearRecentFiles(); });
    });
    QMenu* sampleMenu = menu->addMenu(u"Open Sa&mple"_s);
    for (const Sample& sample : samples())
        sampleMenu->addAction(sample.title, this, [this, sample] { m_window.openPaths({sample.path}); });
    add(menu, {u"&Batch Conversion"_s, {}, {Qt::CTRL | Qt::SHIFT | Qt::Key_B}},
        [this] { m_window.addTab(new BatchTab(m_window.preferences(), {})); });
    addForDocument(menu, {u"Attach or &Import…"_s}, &DocumentTab::chooseFileToAttach);
    addForDocument(menu, {u"Re&load"_s, {}, {QKeySequence::Refresh}}, &DocumentTab::reload, [](DocumentTab& tab) {
        return unless(QFileInfo(tab.path()).isAbsolute(), u"it is not saved yet"_s);
    });
    menu->addSeparator();
    m_toolBar->addAction(addForDocument(
        menu, {u"&Save"_s, u"save"_s, {QKeySequence::Save}}, [](DocumentTab& tab) { tab.save(); },
        [](DocumentTab& tab) { return unless(tab.hasSomethingToSave(), u"nothing has changed"_s); }));
    addForDocument(menu, {u"Save &As…"_s, {}, {Qt::CTRL | Qt::SHIFT | Qt::Key_S}},
                   [](DocumentTab& tab) { tab.saveAs(); });
    addForDocument(menu, {u"Export &Picture…"_s, u"picture"_s, {Qt::CTRL | Qt::Key_E}}, &DocumentTab::exportPicture);
    menu->addSeparator();
    m_closeTab =
        add(menu, {u"&Close Tab"_s, {}, {Qt::CTRL | Qt::Key_W}}, [this] { m_window.closeTab(m_window.currentTab()); });
    add(menu, {u"&Quit"_s, {}, {Qt::CTRL | Qt::Key_Q}}, [this] { m_window.close(); });
}

void WindowActions::addEditMenu()
{
    QMenu* menu = m_window.menuBar()->addMenu(u"&Edit"_s);
    QAction* undo = addForDocument(
        menu, {u"&Undo"_s, u"undo"_s, {QKeySequence::Undo}}, [](DocumentTab& tab) { tab.document().history().undo(); },
        [](DocumentTab& tab) { return unless(tab.document().history().canUndo(), u"there is nothing to undo"_s); });
    QAction* redo = addForDocument(
        menu, {u"&Redo"_s, u"redo"_s, {Qt::CTRL | Qt::SHIFT | Qt::Key_Z, Qt::CTRL | Qt::Key_Y}},
        [](DocumentTab& tab) { tab.document().history().redo(); },
        [](DocumentTab& tab) { return unless(tab.document().history().canRedo(), u"there is nothing to redo"_s); });
    for (QAction* action : {undo, redo}) {
        action->setPriority(QAction::LowPriority); // an icon only
        m_toolBar->addAction(action);
    }
    menu->addSeparator();
    m_find = add(menu, {u"&Find…"_s, u"search"_s, {QKeySequence::Find}}, [this] {
        if (const CompareView* compared = comparisonOnShow(m_window.currentTab()))
            compared->search()->start();
        else if (DocumentTab* tab = m_window.currentDocumentTab())
            tab->workspace()->startSearch();
    });
}

void WindowActions::addViewMenu()
{
    QMenu* menu = m_window.menuBar()->addMenu(u"&View"_s);
    m_zooming = {add(menu, {u"Zoom &In"_s, u"zoom-in"_s, {QKeySequence::ZoomIn, Qt::CTRL | Qt::Key_Equal}},
                     [this] { m_window.currentTab()->canvas()->zoomBy(Canvas::kZoomStep); }),
                 add(menu, {u"Zoom &Out"_s, u"zoom-out"_s, {QKeySequence::ZoomOut}},
                     [this] { m_window.currentTab()->canvas()->zoomBy(1 / Canvas::kZoomStep); }),
                 add(menu, {u"&Fit"_s, u"fit"_s, {Qt::CTRL | Qt::Key_0}}, [this] { m_window.currentTab()->fit(); }),
                 add(menu, {u"&Actual Size"_s, {}, {Qt::CTRL | Qt::Key_1}},
                     [this] { m_window.currentTab()->canvas()->showActualSize(); })};
    menu->addSeparator();
    const auto addSwitch = [&](const Description& description, bool SceneOptions::*option) {
        Preferences& preferences = m_window.preferences();
        QAction* action = add(menu, description, [&preferences, option] {
            SceneOptions options = preferences.sceneOptions();
            options.*option = !(options.*option);
            preferences.setSceneOptions(options);
        });
        action->setCheckable(true);
        action->setChecked(preferences.sceneOptions().*option);
    };
    addSwitch({u"&Weights as Boxes"_s, {}, {Qt::CTRL | Qt::Key_I}}, &SceneOptions::showsWeights);
    addSwitch({u"A&ttributes in Boxes"_s, {}, {Qt::CTRL | Qt::Key_D}}, &SceneOptions::showsAttributes);
    m_support = addForDocument(
        menu, {u"&Marvell Forecast"_s, {}, {Qt::CTRL | Qt::Key_M}},
        [](DocumentTab& tab) { tab.analyses().toggleSupport(); },
        [](DocumentTab& tab) {
            return unless(marvellAccelerator().takes(tab.document().snapshot()->document->dialect()),
                          u"only a model that can be exported to Marvell has one"_s);
        });
    m_support->setCheckable(true);
    menu->addSeparator();
    addForDocument(menu, {u"&Changes"_s, {}, {Qt::ALT | Qt::Key_1}},
                   [](DocumentTab& tab) { tab.workspace()->showPanel(tab.workspace()->changesPanel()); });
    addForDocument(menu, {u"&Problems"_s, {}, {Qt::ALT | Qt::Key_2}},
                   [](DocumentTab& tab) { tab.workspace()->showPanel(tab.workspace()->problemsPanel()); });
    addForDocument(menu, {u"&Records"_s, {}, {Qt::ALT | Qt::Key_3}},
                   [](DocumentTab& tab) { tab.workspace()->showPanel(tab.workspace()->recordsPanel()); });
    addForDocument(menu, {u"Tota&ls"_s, {}, {Qt::ALT | Qt::Key_4}},
                   [](DocumentTab& tab) { tab.analyses().showTotals(); });
    addForDocument(menu, {u"W&eights"_s, {}, {Qt::ALT | Qt::Key_5}},
                   [](DocumentTab& tab) { tab.analyses().showWeights(); });
    addForDocument(menu, {u"Show or &Hide the Panels"_s, {}, {Qt::CTRL | Qt::Key_J}},
                   [](DocumentTab& tab) { tab.workspace()->togglePanels(); });
    addForDocument(menu, {u"Show or Hide the Si&des"_s, {}, {Qt::Key_F9}},
                   [](DocumentTab& tab) { tab.workspace()->toggleSides(); });
    menu->addSeparator();
    add(menu, {u"Operator Re&gistry"_s}, [this] { m_window.addTab(new RegistryTab(m_window.preferences())); });
    add(menu, {u"&Sort the Table"_s, {}, {Qt::Key_F4}}, [this] { offerSorting(m_window); });
    add(menu, {u"Ne&xt Pane"_s, {}, {Qt::Key_F6}}, [this] { stepFocus(m_window, Stops::Panes, true); });
    add(menu, {u"Previo&us Pane"_s, {}, {Qt::SHIFT | Qt::Key_F6}},
        [this] { stepFocus(m_window, Stops::Panes, false); });
    add(menu, {u"&Next Tab"_s, {}, {Qt::CTRL | Qt::Key_PageDown}}, [this] { m_window.stepTab(1); });
    add(menu, {u"Pre&vious Tab"_s, {}, {Qt::CTRL | Qt::Key_PageUp}}, [this] { m_window.stepTab(-1); });
}

void WindowActions::addConvertMenu()
{
    m_convertMenu = m_window.menuBar()->addMenu(u"&Convert"_s);
    m_convertMenu->setToolTipsVisible(true);
    for (const Conversion* conversion : conversionsToOffer()) {
        const Description description{conversion->title(), iconNameOf(*conversion),
                                      conversion == conversions().front() ? QList<QKeySequence>{Qt::CTRL | Qt::Key_U}
                                                                          : QList<QKeySequence>(),
                                      conversion->description()};
        QAction* action = addForDocument(
            m_convertMenu, description, [conversion](DocumentTab& tab) { tab.startConversion(*conversion); },
            [conversion](DocumentTab& tab) { return tab.unsupportedReason(*conversion); });
        const QString dots = conversion->options(nullptr, {}).empty() ? QString() : u"…"_s;
        action->setText(u"%1: writes %2%3"_s.arg(conversion->title(), productText(*conversion), dots));
    }
}

void WindowActions::addConvertButton()
{
    // Last, so that the buttons that come and go beside it move no others.
    m_toolBar->addSeparator();
    auto* button = new QToolButton;
    button->setText(u"Convert ▾"_s); // the style's own arrow is tiny, or stands apart
    button->setAccessibleName(u"Convert"_s);
    button->setIcon(themedIcon(u"convert"_s));
    button->setToolTip(u"Every conversion, with what it writes"_s);
    button->setToolButtonStyle(m_toolBar->toolButtonStyle());
    connect(button, &QToolButton::clicked, this,
            [this, button] { m_convertMenu->popup(button->mapToGlobal(button->rect().bottomLeft())); });
    m_toolBar->addWidget(button)->setObjectName(button->accessibleName());
}

void WindowActions::addModelMenu()
{
    QMenu* menu = m_window.menuBar()->addMenu(u"&Model"_s);
    menu->setToolTipsVisible(true);
    addForDocument(menu, {u"Attach &Weights…"_s}, &DocumentTab::chooseWeights, [](DocumentTab& tab) {
        const Dialect dialect = tab.document().snapshot()->document->dialect();
        return unless(dialect == Dialect::Relay || dialect == Dialect::Relax || dialect == Dialect::ExecutorGraph,
                      u"this format takes no .params file"_s);
    });
    addForDocument(
        menu, {.text = u"Attach Timin&gs…"_s, .tip = u"Colour the nodes by a profiler's times"_s},
        [](DocumentTab& tab) { tab.timings().chooseFile(); },
        [](DocumentTab& tab) {
            return unless(tab.document().snapshot()->graph.entry != kNone, u"the file holds no graph"_s);
        });
    addForDocument(menu, {u"Set &Shapes…"_s, {}, {Qt::CTRL | Qt::Key_G}}, &DocumentTab::chooseShapes,
                   [](DocumentTab& tab) {
                       return unless(canSetShapes(*tab.document().snapshot()),
                                     u"this format does not say how its shapes follow from the inputs"_s);
                   });
    addForDocument(
        menu, {u"Reset S&hapes"_s, {}, {Qt::CTRL | Qt::SHIFT | Qt::Key_G}},
        [](DocumentTab& tab) { tab.document().setShapes({}); },
        [](DocumentTab& tab) { return unless(!tab.document().snapshot()->overrides.isEmpty(), u"none are set"_s); });
    menu->addSeparator();
    m_toolBar->addSeparator();
    m_running = addRunActions(*this, menu, m_window);
    m_toolBar->addAction(m_running.front());
    m_toolBar->addAction(
        addForDocument(menu, {u"&Compare…"_s, u"compare"_s, {Qt::CTRL | Qt::Key_K}, u"Compare with another file"_s},
                       &DocumentTab::chooseFileToCompare));
    m_report = addReportActions(*this, menu, m_window);
    m_toolBar->addAction(m_report);
}

void WindowActions::addSettingsMenu()
{
    QMenu* menu = m_window.menuBar()->addMenu(u"&Settings"_s);
    Preferences& preferences = m_window.preferences();
    auto* themes = new QActionGroup(this);
    for (const auto& [text, name] : {std::pair{u"&Desktop's Theme"_s, QString()},
                                     {u"&Light Theme"_s, u"light"_s},
                                     {u"Dar&k Theme"_s, u"dark"_s}}) {
        QAction* action =
            themes->addAction(add(menu, {text}, [&preferences, theme = name] { preferences.setTheme(theme); }));
        action->setCheckable(true);
        action->setChecked(preferences.theme() == name);
    }
    menu->addSeparator();
    QMenu* files = menu->addMenu(u"&Operator Files"_s);
    connect(files, &QMenu::aboutToShow, this, [this, files, &preferences] {
        files->clear();
        const QStringList paths = Settings().operatorFiles();
        const auto without = [paths](const QString& path) {
            QStringList rest = paths;
            rest.removeAll(path);
            return rest;
        };
        files->addAction(u"&Add…"_s, this, [=, this, &preferences] {
            chooseFile(
                &m_window, u"Add an Operator File"_s, u"Operator files (*.json)"_s,
                [without, &preferences](const QString& path) { preferences.setOperatorFiles(without(path) << path); });
        });
        for (const QString& path : paths) {
            files->addAction(u"Stop Using "_s + menuText(QDir::toNativeSeparators(path)), this,
                             [rest = without(path), &preferences] { preferences.setOperatorFiles(rest); });
        }
    });
}

void WindowActions::addHelpMenu()
{
    QMenu* menu = m_window.menuBar()->addMenu(u"&Help"_s);
    add(menu, {u"&Mouse and Keys"_s, {}, {Qt::Key_F1}}, [this] { showKeys(m_window); });
    add(menu, {u"&About irscope"_s}, [this] {
        showText(&m_window, u"About irscope"_s,
                 u"<h3>irscope %1</h3><p>Inspects, compares and converts the graphs that ML compilers serialize.</p>"
                 "<p>Built with Qt %2.</p>"_s.arg(QApplication::applicationVersion(), QLatin1StringView(qVersion())));
    });
}

} // namespace irscope
