#pragma once

#include "app/actions/save.h"
#include "views/report/report.h"

namespace irscope {

struct ReportSubject;

/// Writes the report in the format that the path's extension names, and gives what had to be cut. Throws Failure.
std::vector<Diagnostic> saveReport(Report report, const QString& path, Existing existing, Progress& progress);
/// The same for a document, which it checks first.
std::vector<Diagnostic> saveModelReport(const ReportSubject& subject, const QString& path, Existing existing,
                                        Progress& progress);

} // namespace irscope
