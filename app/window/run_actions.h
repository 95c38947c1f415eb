#pragma once

#include <QList>

class QAction;
class QMenu;

namespace irscope {

class MainWindow;
class WindowActions;

/// Gives those that run a model or a comparison, the toolbar's first.
QList<QAction*> addRunActions(WindowActions& actions, QMenu* menu, MainWindow& window);
void refreshRunActions(const QList<QAction*>& running, const MainWindow& window);

} // namespace irscope
