#include "app/actions/report.h"

#include "app/actions/check.h"
#include "model/core/text.h"
#include "views/report/model_report.h"

namespace irscope {

std::vector<Diagnostic> saveReport(Report report, const QString& path, Existing existing, Progress& progress)
{
    const ReportFormat& format = reportFormatOf(path);
    std::vector<Diagnostic> cuts;
    saveFile(path, existing,
             [&](QIODevice& device) { cuts = writeReport(std::move(report), format, device, progress); });
    return cuts;
}

std::vector<Diagnostic> saveModelReport(const ReportSubject& subject, const QString& path, Existing existing,
                                        Progress& progress)
{
    const ReportFormat& format = reportFormatOf(path);
    requireOtherThan({subject.path, subject.beforePath}, path);
    return saveReport(modelReport(subject, checkFile(*subject.snapshot, {}, progress), format, progress), path,
                      existing, progress);
}

} // namespace irscope
