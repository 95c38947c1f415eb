#pragma once

#include "views/canvas/scene_index.h"

namespace irscope {

/// The first input, or the topmost box; and the first output, or the lowest box. kNone in an empty scene.
Index firstBox(const IndexedScene& scene);
Index lastBox(const IndexedScene& scene);

/// Where an arrow key leads: up and down along the straightest edge, or sideways to the nearest box.
/// kNone if there is nothing that way.
Index boxBeside(const IndexedScene& scene, Index box, Qt::Key direction);

} // namespace irscope
