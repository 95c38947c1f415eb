#pragma once

#include "views/canvas/scene_index.h"

#include <QWidget>

class QLabel;
class QToolButton;

namespace irscope {

class Canvas;

/// The strip above the canvas: the file's format and version, the function shown, and the zoom.
class GraphHeader : public QWidget {
    Q_OBJECT

public:
    explicit GraphHeader(Canvas* canvas, QWidget* parent = nullptr);

    void showFormat(const Snapshot& snapshot);
    void showScene(const IndexedScene& scene, bool canGoOut);

Q_SIGNALS:
    void outerFunctionRequested();

private:
    QLabel* m_format;
    QToolButton* m_out;
    QLabel* m_function;
};

} // namespace irscope
