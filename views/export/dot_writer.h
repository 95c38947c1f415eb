#pragma once

#include "views/canvas/scene.h"

namespace irscope {

/// Graphviz source with the scene's labels and colours, for dot to lay out anew.
QByteArray dotOf(const Scene& scene);

} // namespace irscope
