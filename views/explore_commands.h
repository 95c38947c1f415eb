#pragma once

#include <QKeySequence>
#include <QPoint>

#include <functional>
#include <vector>

class QAction;

namespace irscope {

class Workspace;

/// An entry of both the Explore menu and the canvas's context menu.
struct ExploreCommand {
    enum class Subject : std::uint8_t {
        Graph,
        Window, ///< left out of the context menu
    };

    QString text; ///< empty for a separator
    QKeySequence keys;
    Subject subject = Subject::Graph;
    std::function<void(Workspace&)> action;
    std::function<bool(const Workspace&)> applies; ///< always, if it is empty
    std::function<bool(const Workspace&)> isOn;    ///< only for a switch

    /// Does nothing if the command does not apply.
    void run(Workspace& workspace) const;
    /// Enables and checks its menu entry.
    void showState(QAction& entry, const Workspace& workspace) const;
};

const std::vector<ExploreCommand>& exploreCommands();

/// The commands that apply to the graph and its selected node.
void showExploreMenu(Workspace& workspace, QPoint globalPoint);

} // namespace irscope
