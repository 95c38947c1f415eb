#include "views/explore_commands.h"

#include "model/core/text.h"
#include "views/workspace.h"

#include <QMenu>

namespace irscope {
namespace {

using Subject = ExploreCommand::Subject;

ExploreCommand focusCommand(const QString& text, const QKeySequence& keys, Focus::Kind kind)
{
    return {text, keys, Subject::Graph,
            [kind](Workspace& workspace) {
                workspace.setFocusOn({kind, workspace.selection().back()});
            },
            [](const Workspace& workspace) { return !workspace.selection().empty(); }};
}

ExploreCommand depthCommand(const QString& text, const QKeySequence& keys, int step)
{
    return {text, keys, Subject::Graph,
            [step](Workspace& workspace) {
                Focus focus = workspace.exploration().focus;
                focus.depth += step;
                workspace.setFocusOn(focus);
            },
            [step](const Workspace& workspace) {
                const Focus& focus = workspace.exploration().focus;
                return focus.kind == Focus::Kind::Neighbourhood && focus.depth + step > 0;
            }};
}

} // namespace

void ExploreCommand::run(Workspace& workspace) const
{
    if (!applies || applies(workspace))
        action(workspace);
}

void ExploreCommand::showState(QAction& entry, const Workspace& workspace) const
{
    entry.setEnabled(!applies || applies(workspace));
    entry.setCheckable(static_cast<bool>(isOn));
    entry.setChecked(isOn && isOn(workspace));
}

const std::vector<ExploreCommand>& exploreCommands()
{
    static const std::vector<ExploreCommand> commands{
        {u"&Back"_s, Qt::ALT | Qt::Key_Left, Subject::Window, &Workspace::goBack, &Workspace::canGoBack},
        {u"&Forward"_s, Qt::ALT | Qt::Key_Right, Subject::Window, &Workspace::goForward, &Workspace::canGoForward},
        {},
        {u"&Expand in Place"_s, Qt::CTRL | Qt::Key_Down, Subject::Graph, &Workspace::expandSelection,
         &Workspace::canExpandSelection},
        {u"&Collapse"_s, Qt::CTRL | Qt::Key_Up, Subject::Graph, &Workspace::collapseSelection,
         &Workspace::canCollapseSelection},
        {u"Expand &All"_s, Qt::CTRL | Qt::SHIFT | Qt::Key_Down, Subject::Graph,
         [](Workspace& workspace) { workspace.setAllExpanded(true); },
         [](const Workspace& workspace) {
             const ScenePtr& scene = workspace.canvas()->scene();
             return scene && std::ranges::any_of(scene->boxes, [](const SceneBox& box) {
                        return box.canExpand && box.fold == kNone;
                    });
         }},
        {u"Collapse A&ll"_s, Qt::CTRL | Qt::SHIFT | Qt::Key_Up, Subject::Graph,
         [](Workspace& workspace) { workspace.setAllExpanded(false); },
         [](const Workspace& workspace) {
             return workspace.canvas()->scene() && !workspace.canvas()->scene()->frames.empty();
         }},
        {u"Show as Bloc&ks"_s, Qt::CTRL | Qt::Key_B, Subject::Graph, &Workspace::toggleBlocks, &Workspace::hasBlocks,
         &Workspace::showsBlocks},
        {},
        focusCommand(u"Show Only Its &Neighbourhood"_s, Qt::ALT | Qt::Key_N, Focus::Kind::Neighbourhood),
        focusCommand(u"Show Only What Fee&ds It"_s, Qt::ALT | Qt::Key_Up, Focus::Kind::Upstream),
        focusCommand(u"Show Only What De&pends on It"_s, Qt::ALT | Qt::Key_Down, Focus::Kind::Downstream),
        depthCommand(u"&Widen the Neighbourhood"_s, Qt::CTRL | Qt::Key_BracketRight, 1),
        depthCommand(u"Narr&ow the Neighbourhood"_s, Qt::CTRL | Qt::Key_BracketLeft, -1),
        {u"Show the W&hole Function"_s, Qt::ALT | Qt::Key_Home, Subject::Graph,
         [](Workspace& workspace) { workspace.setFocusOn({}); },
         [](const Workspace& workspace) { return workspace.exploration().focus.kind != Focus::Kind::Everything; }},
        {},
        {u"Left &to Right"_s,
         Qt::CTRL | Qt::Key_L,
         Subject::Graph,
         &Workspace::toggleDirection,
         {},
         &Workspace::isLeftToRight},
        {u"&Minimap"_s,
         {},
         Subject::Window,
         [](Workspace& workspace) { workspace.canvas()->setShowsMinimap(!workspace.canvas()->showsMinimap()); },
         {},
         [](const Workspace& workspace) { return workspace.canvas()->showsMinimap(); }},
    };
    return commands;
}

void showExploreMenu(Workspace& workspace, QPoint globalPoint)
{
    auto* menu = new QMenu(&workspace);
    menu->setObjectName(u"Canvas Menu"_s);
    menu->setAttribute(Qt::WA_DeleteOnClose);
    for (const ExploreCommand& command : exploreCommands()) {
        if (command.text.isEmpty()) {
            menu->addSeparator();
        } else if (command.subject != Subject::Window && (!command.applies || command.applies(workspace))) {
            const QString text = command.text + u'\t' + command.keys.toString(QKeySequence::NativeText);
            command.showState(*menu->addAction(text, &workspace, [&] { command.run(workspace); }), workspace);
        }
    }
    menu->popup(globalPoint);
}

} // namespace irscope
