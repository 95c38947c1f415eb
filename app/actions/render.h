#pragma once

#include "app/actions/save.h"
#include "views/canvas/scene.h"

namespace irscope {

/// Writes the picture in the format that the path's extension names, and gives what to tell the user
/// about it. Throws Failure.
std::vector<Diagnostic> savePicture(Scene scene, const QString& path, const Overwrite& overwrite, Progress& progress);

} // namespace irscope
