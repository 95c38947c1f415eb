#pragma once

class QAction;
class QMenu;

namespace irscope {

class MainWindow;
class WindowActions;

/// Adds Report, which it gives back, and the switch that leaves out paths.
QAction* addReportActions(WindowActions& actions, QMenu* menu, MainWindow& window);
/// Enables it, and has its tooltip say what the current tab's report would hold.
void refreshReportAction(QAction* action, const MainWindow& window);

} // namespace irscope
