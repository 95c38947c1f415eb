#pragma once

#include "model/verify/model_run.h"
#include "model/verify/verification.h"
#include "views/canvas/heat.h"

#include <array>

namespace irscope {

/// By the largest absolute value that each node gave.
Heat magnitudeHeat(const Graph& graph, const RunResult& run);
/// For the two graphs of its comparison, on one scale.
std::array<Heat, 2> errorHeats(const Verification& verification);

} // namespace irscope
