#pragma once

#include "model/program/program.h"

// Passes change a copy of a lifted program in place. They work on the entry function, and leave what it computes as it
// is. A value keeps its index and its type, so terms and origins still hold, but nothing may compute it any more.
namespace irscope::passes {

/// Moves the transpositions that follow a convolution, a pool or a resizing down through the operators that can work
/// in any layout, until they meet those before the next such layer. Joins neighbouring transpositions, and reshapes.
void sinkTransposes(program::Program& program, Progress& progress);

/// Replaces what depends on no input by a constant, as far as ConstantFolder does, and an If of a constant by its
/// branch.
void foldConstants(program::Program& program, Progress& progress);

/// Whether an operation stays only because it gives a symbol its value, or checks it.
enum class SizeDefinitions { Keep, Drop };

/// Takes the operations that no result needs out of their regions, and drops the other functions.
void removeDeadCode(program::Program& program, SizeDefinitions sizes = SizeDefinitions::Keep);

/// Those three, in that order.
program::Program simplified(program::Program program, Progress& progress);

} // namespace irscope::passes
