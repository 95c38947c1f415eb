#pragma once

#include "model/analysis/timings.h"

namespace irscope {

/// The debug executor's trace and table, and the profiler's reports. It leaves a log that holds IR to other formats.
Format tvmTimingsFormat();

/// Also finds the tables of a long log, or of one that holds IR. Null if there are none. Throws Failure.
TimingsPtr findTvmTimings(const std::shared_ptr<const Source>& source, Progress& progress);

} // namespace irscope
