#include "app/window/explore_actions.h"

#include "app/window/document_tab.h"
#include "app/window/main_window.h"
#include "app/window/window_actions.h"
#include "model/core/text.h"
#include "views/explore_commands.h"
#include "views/workspace.h"

#include <QMenuBar>

namespace irscope {

void addExploreMenu(WindowActions& actions, MainWindow& window)
{
    QMenu* menu = window.menuBar()->addMenu(u"E&xplore"_s);
    for (const ExploreCommand& command : exploreCommands()) {
        if (command.text.isEmpty()) {
            menu->addSeparator();
            continue;
        }
        const QList<QKeySequence> keys = command.keys.isEmpty() ? QList<QKeySequence>() : QList{command.keys};
        QAction* entry = actions.addForDocument(menu, {command.text, {}, keys},
                                                [&command](DocumentTab& tab) { command.run(*tab.workspace()); });
        QObject::connect(menu, &QMenu::aboutToShow, entry, [&window, &command, entry] {
            if (const DocumentTab* tab = window.currentDocumentTab())
                command.showState(*entry, *tab->workspace());
        });
    }
    // What applies changes with each click, so the keys stay enabled while the menu is closed.
    QObject::connect(menu, &QMenu::aboutToHide, &actions, &WindowActions::refresh, Qt::QueuedConnection);
}

} // namespace irscope
