#include "app/actions/report.h"

#include "app/actions/check.h"
#include "app/actions/run.h"
#include "app/actions/verify.h"
#include "model/analysis/timed_graph.h"
#include "model/core/text.h"
#include "views/batch/batch_report.h"
#include "views/report/model_report.h"

namespace irscope {
namespace {

ReportSubject withVerification(ReportSubject subject, Progress& progress)
{
    if (!subject.comparison || subject.verification)
        return subject;
    QString reason = unrunnableReason(*subject.comparison->before->document);
    if (reason.isEmpty())
        reason = unrunnableReason(*subject.comparison->after->document);
    const VerifyOptions options{.nameA = u"the old model"_s, .nameB = u"the new model"_s};
    if (!reason.isEmpty())
        subject.verification = std::make_shared<const Verification>(Verification{.text = u"cannot tell: "_s + reason});
    else if (subject.verifies)
        subject.verification =
            std::make_shared<const Verification>(verifyComparison(*subject.comparison, options, progress));
    return subject;
}

} // namespace

std::vector<Diagnostic> saveReport(Report report, const QString& path, const Overwrite& overwrite, Progress& progress)
{
    const ReportFormat& format = reportFormatOf(path);
    std::vector<Diagnostic> cuts;
    const auto write = [&](QIODevice& device) { cuts = writeReport(std::move(report), format, device, progress); };
    writeFiles({{path, write}}, overwrite, progress);
    return cuts;
}

std::vector<Diagnostic> saveModelReport(const ReportSubject& subject, const QString& path, const Overwrite& overwrite,
                                        Progress& progress)
{
    const ReportFormat& format = reportFormatOf(path);
    Overwrite guarded = overwrite;
    guarded.except << filesOfModel(subject.path, *subject.snapshot->document);
    if (subject.timings)
        guarded.except << subject.timings->path;
    if (subject.comparison)
        guarded.except << filesOfModel(subject.beforePath, *subject.comparison->before->document);
    return saveReport(
        modelReport(withVerification(subject, progress), checkFile(*subject.snapshot, {}, progress), format, progress),
        path, guarded, progress);
}

std::vector<Diagnostic> saveBatchReport(std::span<const BatchFile> files, const BatchSettings& settings,
                                        const QString& path, const Overwrite& overwrite, Progress& progress)
{
    Overwrite guarded = overwrite;
    for (const BatchFile& file : files) {
        if (file.mayBeModel())
            guarded.except << file.path;
        guarded.except << file.companions << file.outcome.written;
    }
    return saveReport(batchReport(files, settings), path, guarded, progress);
}

} // namespace irscope
