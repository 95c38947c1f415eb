#pragma once

#include "model/document/document.h"

namespace irscope {

namespace program {
struct Program;
struct ShapeOverrides;
} // namespace program

/// MLIR text of any dialect. Its read() also takes a dump that recognises() would not claim, such as lone operations.
Format mlirFormat();

namespace mlir {

/// The MLIR release whose TOSA the document is in, 19 or 22. Absent unless it is MLIR text.
std::optional<int> tosaReleaseOf(const SourceDocument& document);

/// For a document of Dialect::Mlir: a text, or the module of a TOSA import that has not been saved.
program::Program liftMlir(const SourceDocument& document, const OperatorRegistry& operators,
                          const program::ShapeOverrides& overrides, Progress& progress);

} // namespace mlir
} // namespace irscope
