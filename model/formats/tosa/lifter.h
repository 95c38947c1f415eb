#pragma once

#include "model/formats/tosa/module.h"

namespace irscope::tosa {

/// For a TosaDocument. These give one run: variables start from their initial values, and one that has none is an
/// input. They throw Failure for a damaged file, or an override that names nothing.
program::Program liftFile(const SourceDocument& document, const OperatorRegistry& operators,
                          const program::ShapeOverrides& overrides, Progress& progress);
/// It takes and gives the dtypes that its file does, also where MLIR 22 calls an unsigned tensor signed.
program::Program liftModule(const Module& module, const OperatorRegistry& operators,
                            const program::ShapeOverrides& overrides, Progress& progress);
/// For the program of an MLIR text, whose operations have passed their type rules or have an obstacle.
program::Program liftProgram(const TosaProgram& source, const OperatorRegistry& operators,
                             const program::ShapeOverrides& overrides, Progress& progress);

} // namespace irscope::tosa
