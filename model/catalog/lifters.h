#pragma once

#include "model/document/document.h"
#include "model/program/program.h"

namespace irscope {

/// Whether documents of the dialect have a typed program.
bool canLift(Dialect dialect);

/// The document's meaning. What is ill typed or not understood becomes an opaque operation and one of the program's
/// problems. Throws Failure for a dialect without a lifter, a damaged file, or an override that names nothing.
program::Program liftDocument(const SourceDocument& document, const OperatorRegistry& operators,
                              const program::ShapeOverrides& overrides, Progress& progress);

} // namespace irscope
