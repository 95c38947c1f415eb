#pragma once

#include "views/canvas/scene.h"

#include <QIODevice>

namespace irscope {

/// Graphviz source with the scene's labels and colours, for dot to lay out anew.
QByteArray dotOf(const Scene& scene);
/// The boxes and edges as JSON, one to a line.
void writeGeometry(const Scene& scene, QIODevice& device);
QByteArray geometryOf(const Scene& scene);

} // namespace irscope
