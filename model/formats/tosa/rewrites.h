#pragma once

#include "model/formats/tosa/module_builder.h"

namespace irscope::tosa {

/// The first thing in a program that only MLIR 22 can express. Quick, and takes a damaged program.
std::optional<Diagnostic> obstacleIn19(const TosaProgram& program);
/// MLIR 19 for a 0.x file that it can express, and else 22.
Mlir fittingMlir(const TosaProgram& program);

/// What turns an operator of a file with that version into one of that MLIR. For 19, there must be no obstacle.
ModuleBuilder::Rewrite rewriteFor(const Version& version, Mlir mlir);

} // namespace irscope::tosa
