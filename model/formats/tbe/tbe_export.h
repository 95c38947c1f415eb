#pragma once

#include "model/document/conversion.h"

namespace irscope {

/// Relay and TOSA nodes as MindSpore TBE kernels. An output's changes list the nodes that it computes. Its
/// writeProgram() takes a program with opaque operations too, and lists the nodes that have no kernel.
const Conversion& tbeExport();

/// What to lift with for that export, where an operator file gives a `tbe_rule` to an operator that has no lifting.
/// Null if `operators` serves.
std::unique_ptr<OperatorRegistry> liftingsForTbe(const OperatorRegistry& operators);

} // namespace irscope
