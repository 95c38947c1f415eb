#pragma once

#include "model/program/program.h"

#include <functional>

namespace irscope::program {

/// The opaque operations of the entry function that have a reason of their own: why it cannot run.
std::vector<Index> obstaclesIn(const Program& program);

/// Is shown each value as it is made: the arguments, then the operations' results.
using Observer = std::function<void(Index value, const Array& array)>;

/// Runs the entry function, and frees each value after its last use. Throws Failure, with the operation's record.
Arrays run(const Program& program, Arrays arguments, Progress& progress, const Observer& observer = {});

/// The most memory that the values of a run hold at once. A value whose shape is not static is left out.
double peakBytes(const Program& program);

} // namespace irscope::program
