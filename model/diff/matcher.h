#pragma once

#include "model/diff/matching.h"

namespace irscope::diff {

/// The matching that leaves the least to report. One is made with names as hints and one without,
/// and the better is kept.
Matching matchGraphs(const Outline& before, const Outline& after, Progress& progress);

} // namespace irscope::diff
