#include "app/actions/report.h"

namespace irscope {

std::vector<Diagnostic> saveReport(Report report, const QString& path, Existing existing, Progress& progress)
{
    const ReportFormat& format = reportFormatOf(path);
    std::vector<Diagnostic> cuts;
    saveFile(path, existing, [&](QIODevice& device) { cuts = writeReport(std::move(report), format, device, progress); });
    return cuts;
}

} // namespace irscope
