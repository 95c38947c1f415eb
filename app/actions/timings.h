#pragma once

#include "model/analysis/timings.h"

namespace irscope {

/// For a file that the user has called timings, which may be a log with much else in it. Throws Failure.
TimingsPtr readTimingsFile(const QString& path, Progress& progress);
/// Whether they are two files, of which just one starts as timings do. Quick.
bool areGraphAndTimings(const QStringList& paths);

} // namespace irscope
