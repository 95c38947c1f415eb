#pragma once

#include "views/canvas/heat.h"

namespace irscope {

struct Scene;

/// The heat with one figure for each closed block of the scene, on a scale for what the scene shows.
Heat heatOverBlocks(const Heat& heat, const Scene& scene);

} // namespace irscope
