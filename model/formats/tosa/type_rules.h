#pragma once

#include "model/formats/tosa/program.h"

namespace irscope::tosa {

/// The releases of MLIR that a module can be written for.
enum class Mlir { V19 = 19, V22 = 22 };

/// What in the operation's types or attributes that MLIR's verifier would reject, or would let pass
/// although it has no meaning. Empty if nothing. The program must have no other errors.
QString whyIllTyped(const Program& program, const Operation& operation, Mlir mlir);

} // namespace irscope::tosa
