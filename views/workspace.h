#pragma once

#include "views/canvas/canvas.h"
#include "views/panels/changes_panel.h"

#include <QSplitter>

class QTabWidget;

namespace irscope {

class GraphHeader;
class HeatLegend;
class Inspector;
class ListingView;
class Navigator;
class ProblemsPanel;
class RecordsPanel;
class SidePane;
struct RunResult;

/// The canvas and the panels of one document, kept on one function and one selection. What takes
/// time, it asks for by signal.
class Workspace : public QSplitter {
    Q_OBJECT

public:
    explicit Workspace(QWidget* parent = nullptr);

    /// Stays on the same function, node and place where the new snapshot has them.
    void setSnapshot(const SnapshotPtr& snapshot);
    /// The answer to sceneRequested().
    void setScene(const ScenePtr& scene, const std::optional<Listing>& listing);
    void setProblems(std::vector<Diagnostic> problems);
    void setReview(const ReviewPtr& review, ChangesPanel::Status status);
    /// The values for the inspector, until the next snapshot. May be null.
    void setRun(std::shared_ptr<const RunResult> run);

    void showFunction(Index function);
    /// Selects the node and brings it into view, in whichever function it is. kNone selects nothing.
    void showNode(Index node);
    /// Shows the node that holds the record, or else the record itself.
    void showRecord(Index record);
    void addPanel(QWidget* panel, const QString& title);
    /// Adds a tab below the canvas, if it is not there yet, and opens it.
    void showPanel(QWidget* panel, const QString& title = {});
    /// Removes a tab that showPanel() added, without deleting it.
    void removePanel(QWidget* panel);
    void togglePanels();
    /// The function list and the inspector.
    void toggleSides();
    void startSearch();
    /// Where room is short, only the inspector then gives way.
    void keepLeftPane();

    /// The options with what this workspace adds: its direction and its exploration.
    SceneOptions sceneOptions(SceneOptions preferred) const;
    const Exploration& exploration() const { return m_exploration; }
    bool canGoBack() const { return !m_past.empty(); }
    bool canGoForward() const { return !m_future.empty(); }
    void goBack() { travel(m_past, m_future); }
    void goForward() { travel(m_future, m_past); }
    bool canExpandSelection() const;
    void expandSelection();
    /// The selected frame, or the one around the selected box.
    bool canCollapseSelection() const { return m_canvas->selectedFrame() != kNone; }
    void collapseSelection();
    void setAllExpanded(bool isExpanded);
    bool showsBlocks() const { return m_canvas->scene() && m_canvas->scene()->showsBlocks; }
    bool hasBlocks() const { return m_blocks && m_function != kNone && !m_blocks->childrenOf[m_function].empty(); }
    void toggleBlocks();
    /// Opens the block in place, and closes any other. A function's own number shows that function.
    void showBlock(Index block);
    bool isLeftToRight() const { return m_isLeftToRight; }
    void toggleDirection();
    void setFocusOn(const Focus& focus);

    Index function() const { return m_function; }
    /// The last one chosen is the last.
    std::vector<Index> selection() const;
    /// The same, with all the nodes of each closed block in place of its first.
    std::vector<Index> selectionWithBlocks() const;
    Canvas* canvas() const { return m_canvas; }
    GraphHeader* header() const { return m_header; }
    Navigator* navigator() const { return m_navigator; }
    Inspector* inspector() const { return m_inspector; }
    HeatLegend* legend() const { return m_legend; }
    ChangesPanel* changesPanel() const { return m_changes; }
    ProblemsPanel* problemsPanel() const { return m_problems; }
    RecordsPanel* recordsPanel() const { return m_records; }

    QVariantList saveLayout() const;
    void restoreLayout(const QVariantList& layout);

Q_SIGNALS:
    void sceneRequested(irscope::Index function);
    /// kNone for none.
    void nodeSelected(irscope::Index node);

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    /// All that it takes to show the same again.
    struct Place {
        Index function = kNone;
        Index node = kNone;
        std::optional<Canvas::View> view;
        Exploration exploration;
        bool isLeftToRight = false;
    };

    void connectPanels();
    bool isSceneCurrent() const;
    bool shows(Index node) const;
    void requestScene(Index function, Index node, std::optional<Canvas::View> view);
    void select(Index node);
    void toggle(Index node);
    void enter(Index function);
    void openNode(Index node);
    void goOut();
    Place currentPlace() const;
    void rememberPlace();
    void returnTo(const Place& place);
    void travel(std::vector<Place>& from, std::vector<Place>& to);
    /// Keeps the picture until the new one is there, and then keeps the node, or any in view, where it is.
    void redraw(Index anchor = kNone);
    /// Takes a new scene's blocks, and shows the block that was just opened.
    void followBlocks(const Scene& scene);
    void openBlockOf(Index node);
    /// kNone unless the node is hidden in a closed block.
    Index closedBlockOf(Index node) const;
    void showPlaceInOutline();
    /// Describes the selected node, the closed block that it stands for, the open block or else the model.
    void inspectSelection();
    void setExpanded(Index node, bool isExpanded);
    void expand(Index box);
    void collapse(Index frame);
    /// Lets the side panes give way where the graph, and any text beside it, would be too narrow to read.
    void shareWidth();
    /// In a low window, until a panel is asked for again.
    void lowerPanels();
    bool arePanelsOpen() const;
    void setPanelsOpen(bool isOpen);

    SnapshotPtr m_snapshot;
    Index m_function = kNone;
    Index m_node = kNone;
    std::vector<Index> m_alsoSelected;
    std::vector<Place> m_trail; ///< where the user came from on entering each function
    std::vector<Place> m_past;
    std::vector<Place> m_future;
    Exploration m_exploration{.blocks = Exploration::Blocks::IfLarge};
    BlockTreePtr m_blocks; ///< null until the snapshot's first scene
    Index m_blockToReveal = kNone;
    bool m_inspectsBlock = false;
    bool m_isLeftToRight = false;
    bool m_isRedrawing = false;
    Index m_anchor = kNone;
    std::optional<Canvas::View> m_viewToRestore;
    int m_panelsHeight = 270;
    bool m_arePanelsLowered = false;
    std::optional<int> m_roomForSides;

    Navigator* m_navigator;
    Canvas* m_canvas;
    HeatLegend* m_legend;
    GraphHeader* m_header;
    ListingView* m_listing;
    Inspector* m_inspector;
    ChangesPanel* m_changes;
    ProblemsPanel* m_problems;
    RecordsPanel* m_records;
    QTabWidget* m_panels;
    QSplitter* m_upper;
    QSplitter* m_rows;
    SidePane* m_leftPane = nullptr;
    SidePane* m_rightPane = nullptr;
    bool m_keepsLeftPane = false;
};

} // namespace irscope
