#pragma once

#include "model/formats/mlir/module.h"

namespace irscope::mlir {

/// Reads the generic form by its grammar, and custom forms by what they have in common. Invalid text is among the
/// module's problems, and what came before it is kept.
std::shared_ptr<const Module> parseModule(std::shared_ptr<const Source> source, Progress& progress);

} // namespace irscope::mlir
