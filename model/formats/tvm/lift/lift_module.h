#pragma once

#include "model/document/document.h"
#include "model/program/program.h"

namespace irscope {

/// The registry's column of program::Lifting for Relay's and Relax's operators. Each is given a tvm::RecordCall.
inline const QString kTvmLiftingColumn = u"tvm_lifting"_s;

/// For an IrDocument of Relay or Relax. Relay is upgraded first, so that its meaning is written for one release.
program::Program liftTvmModule(const SourceDocument& document, const OperatorRegistry& operators,
                               const program::ShapeOverrides& overrides, Progress& progress);

} // namespace irscope
