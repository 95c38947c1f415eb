#pragma once

#include "views/canvas/scene_index.h"

namespace irscope {

/// The first input, or the topmost box; and the first output, or the lowest box. kNone in an empty scene.
Index firstBox(const IndexedScene& scene);
Index lastBox(const IndexedScene& scene);
/// The frame may be kNone, for the whole scene.
Index firstBoxIn(const IndexedScene& scene, Index frame);

/// Where an arrow key leads: with the flow along the straightest edge, or across it to the nearest box.
/// kNone if there is nothing that way.
Index boxBeside(const IndexedScene& scene, Index box, Qt::Key direction);

} // namespace irscope
