#pragma once

#include "views/canvas/scene_index.h"

#include <QWidget>

class QLabel;
class QToolButton;

namespace irscope {

class Canvas;

/// The strip above the canvas: the file's format and version, the shapes that are set, back and forward, what is shown,
/// and the zoom.
class GraphHeader : public QWidget {
    Q_OBJECT

public:
    explicit GraphHeader(Canvas* canvas, QWidget* parent = nullptr);

    void showFormat(const Snapshot& snapshot);
    void showScene(const IndexedScene& scene, const Exploration& exploration, bool canGoOut);
    void showHistory(bool canGoBack, bool canGoForward);
    /// Checked while the text beside the graph is wanted.
    QToolButton* listingSwitch() const { return m_listing; }
    /// For the side panes, while they are closed.
    QToolButton* leftOpener() const { return m_leftOpener; }
    QToolButton* rightOpener() const { return m_rightOpener; }

Q_SIGNALS:
    void outerFunctionRequested();
    void backRequested();
    void forwardRequested();
    void wholeFunctionRequested();
    void shapesRequested();
    void storedShapesRequested();

private:
    QLabel* m_format;
    QToolButton* m_shapes;
    QToolButton* m_resetShapes;
    QToolButton* m_back;
    QToolButton* m_forward;
    QToolButton* m_out;
    QToolButton* m_focus;
    QToolButton* m_listing;
    QToolButton* m_leftOpener;
    QToolButton* m_rightOpener;
    QLabel* m_function;
};

} // namespace irscope
