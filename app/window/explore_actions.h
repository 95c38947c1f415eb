#pragma once

namespace irscope {

class MainWindow;
class WindowActions;

void addExploreMenu(WindowActions& actions, MainWindow& window);

} // namespace irscope
