#pragma once

#include "app/actions/save.h"
#include "views/batch/batch_file.h"
#include "views/report/report.h"

namespace irscope {

struct ReportSubject;

/// Writes the report in the format that the path's extension names, and gives what had to be cut. Throws Failure.
std::vector<Diagnostic> saveReport(Report report, const QString& path, const Overwrite& overwrite, Progress& progress);
/// The same for a document, which it checks first.
std::vector<Diagnostic> saveModelReport(const ReportSubject& subject, const QString& path, const Overwrite& overwrite,
                                        Progress& progress);
/// The same for a batch, none of whose models and results it replaces.
std::vector<Diagnostic> saveBatchReport(std::span<const BatchFile> files, const BatchSettings& settings,
                                        const QString& path, const Overwrite& overwrite, Progress& progress);

} // namespace irscope
