#pragma once

#include "model/formats/tosa/module.h"

namespace irscope::tosa {

Graph drawFile(const TosaProgram& file, Progress& progress);
/// Its values have the names that they have in the text.
Graph drawModule(const Module& module, Progress& progress);

} // namespace irscope::tosa
