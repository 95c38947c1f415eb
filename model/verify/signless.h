#pragma once

#include "model/program/program.h"

namespace irscope {

/// Whether an input or a result is a signed integer of 8 or 16 bits, which TOSA 1.0 also holds unsigned data in.
bool mayHideUnsigned(const program::Program& program);

/// MLIR's integers have no sign. This makes each input and result of the program unsigned, with the same bits, where
/// the one at that position of the other program is.
program::Program withSignsOf(const program::Program& other, program::Program program);

} // namespace irscope
