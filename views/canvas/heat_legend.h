#pragma once

#include "views/canvas/heat.h"

#include <QWidget>

namespace irscope {

class Canvas;

/// Colours a canvas's nodes, and explains the colours in its corner.
class HeatLegend : public QWidget {
    Q_OBJECT

public:
    explicit HeatLegend(Canvas& canvas);

    /// The latest heat shows. One without colours takes back the source's own, and uncovers the one before.
    void setHeat(const QObject* source, Heat heat);
    /// Null if the nodes have their own colours.
    const Heat* heat() const { return m_heats.empty() ? nullptr : &m_shown; }

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;

private:
    void recolor();
    void place();

    Canvas& m_canvas;
    std::vector<std::pair<const QObject*, Heat>> m_heats;
    Heat m_shown; ///< the latest, for the canvas's scene
};

} // namespace irscope
