#pragma once

#include "views/canvas/scene.h"

#include <QIODevice>

namespace irscope {

/// The boxes and edges as JSON, one to a line.
void writeGeometry(const Scene& scene, QIODevice& device);

} // namespace irscope
