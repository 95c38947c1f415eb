#include "views/canvas/box_stepping.h"

#include <cmath>
#include <limits>

namespace irscope {
namespace {

class Nearest {
public:
    void offer(Index box, double distance)
    {
        if (distance < m_distance) {
            m_distance = distance;
            m_box = box;
        }
    }
    Index box() const { return m_box; }

private:
    Index m_box = kNone;
    double m_distance = std::numeric_limits<double>::infinity();
};

Index endBox(const IndexedScene& scene, SceneBox::Style preferred, double downwards)
{
    Nearest styled;
    Nearest any;
    for (Index box = 0; box < scene.boxes.size(); ++box) {
        const double distance = downwards * scene.upright(scene.layout.boxes[box].center()).y();
        any.offer(box, distance);
        if (scene.boxes[box].style == preferred)
            styled.offer(box, distance);
    }
    return styled.box() == kNone ? any.box() : styled.box();
}

Qt::Key mirrored(Qt::Key key)
{
    return key == Qt::Key_Up     ? Qt::Key_Left
           : key == Qt::Key_Left ? Qt::Key_Up
           : key == Qt::Key_Down ? Qt::Key_Right
                                 : Qt::Key_Down;
}

} // namespace

Index firstBox(const IndexedScene& scene)
{
    return endBox(scene, SceneBox::Style::Input, 1);
}

Index firstBoxIn(const IndexedScene& scene, Index frame)
{
    if (frame == kNone)
        return firstBox(scene);
    Nearest first;
    scene.boxIndex.visit(scene.layout.frames[frame],
                         [&](Index box) { first.offer(box, scene.upright(scene.layout.boxes[box]).top()); });
    return first.box();
}

Index lastBox(const IndexedScene& scene)
{
    return endBox(scene, SceneBox::Style::Output, -1);
}

Index boxBeside(const IndexedScene& scene, Index box, Qt::Key direction)
{
    if (scene.isLeftToRight)
        direction = mirrored(direction);
    const QRectF here = scene.upright(scene.layout.boxes[box]);
    const auto offsetTo = [&](Index other) {
        return scene.upright(scene.layout.boxes[other]).center() - here.center();
    };
    Nearest nearest;
    if (direction == Qt::Key_Up || direction == Qt::Key_Down) {
        const bool goesUp = direction == Qt::Key_Up;
        for (const Index edge : goesUp ? scene.edgesInto[box] : scene.edgesFrom[box]) {
            const Index other = goesUp ? scene.edges[edge].from : scene.edges[edge].to;
            if (other != box)
                nearest.offer(other, offsetTo(other).manhattanLength());
        }
        return nearest.box();
    }
    // A few rows either way, so that a parallel branch is in reach although nothing is level.
    static constexpr double kRowsInReach = 300;
    const double sign = direction == Qt::Key_Left ? -1 : 1;
    const QRectF band(QPointF(0, here.top() - kRowsInReach),
                      QPointF(scene.upright(scene.bounds()).right(), here.bottom() + kRowsInReach));
    scene.boxIndex.visit(scene.upright(band), [&](Index other) {
        const QPointF offset = offsetTo(other);
        if (sign * offset.x() > here.width() / 2)
            nearest.offer(other, std::abs(offset.x()) + 4 * std::abs(offset.y()));
    });
    return nearest.box();
}

} // namespace irscope
