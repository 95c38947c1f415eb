#pragma once

#include "app/actions/save.h"
#include "views/report/report.h"

namespace irscope {

/// Writes the report in the format that the path's extension names, and gives what had to be cut. Throws Failure.
std::vector<Diagnostic> saveReport(Report report, const QString& path, Existing existing, Progress& progress);

} // namespace irscope
