#pragma once

#include "model/verify/runnable.h"

namespace irscope {

/// Warns of the given arrays that fill no input of the models. What a recorded run holds besides passes in silence:
/// results, the values of nodes, and weights that equal the models' own.
void noteUnusedArrays(const std::vector<const Runnable*>& models, const std::vector<UsedInput>& inputs,
                      const std::vector<NamedArray>& given, std::vector<Diagnostic>& notes, Progress& progress);

} // namespace irscope
