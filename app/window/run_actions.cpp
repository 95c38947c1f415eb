#include "app/window/run_actions.h"

#include "app/window/document_tab.h"
#include "app/window/file_dialogs.h"
#include "app/window/main_window.h"
#include "app/window/model_runner.h"
#include "app/window/window_actions.h"
#include "model/core/text.h"
#include "views/panels/rich_text.h"

#include <QMenu>

namespace irscope {

QList<QAction*> addRunActions(WindowActions& actions, QMenu* menu, MainWindow& window)
{
    QList<QAction*> running{
        actions.add(menu, {u"Ru&n"_s, u"run"_s, {Qt::Key_F8}, u"Run on seeded inputs, or drop an .npz or .npy file"_s},
                    [&window] { window.currentTab()->runOn({}); }),
        actions.add(menu, {u"Run on &Inputs…"_s, {}, {Qt::SHIFT | Qt::Key_F8}, u"Run on an .npz or .npy file"_s},
                    [&window] {
                        Tab* tab = window.currentTab();
                        chooseFile(tab, u"Run on Inputs"_s, u"NumPy arrays (*.npz *.npy)"_s,
                                   [tab](const QString& path) { tab->runOn({path}); });
                    })};
    for (QAction* action : std::as_const(running))
        action->setData(action->toolTip());
    const auto unlessRun = [](DocumentTab& tab) {
        return tab.runner().hasResults() ? QString() : u"run the model first"_s;
    };
    actions.addForDocument(
        menu, {.text = u"Sa&ve Results…"_s, .tip = u"Write the run's outputs as .npz"_s},
        [](DocumentTab& tab) { tab.runner().saveResults(); }, unlessRun);
    actions.addForDocument(
        menu, {.text = u"Cl&ear Results"_s, .tip = u"Take the run's values and colours away"_s},
        [](DocumentTab& tab) { tab.runner().forgetResults(); }, unlessRun);
    menu->addSeparator();
    return running;
}

void refreshRunActions(const QList<QAction*>& running, const MainWindow& window)
{
    const QString reason = window.currentTab() ? window.currentTab()->whyNotRunnable() : u"open a model first"_s;
    for (QAction* action : running) {
        action->setEnabled(reason.isEmpty());
        action->setToolTip(plainToolTip({reason.isEmpty() ? action->data().toString() : sentence(reason)}));
    }
}

} // namespace irscope
