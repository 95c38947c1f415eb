#include "app/actions/report.h"
#include "app/cli/command.h"
#include "app/cli/console.h"
#include "app/cli/inspect.h"
#include "app/cli/module_flags.h"
#include "app/cli/timings_flag.h"
#include "model/catalog/common_release.h"
#include "model/core/text.h"
#include "views/report/model_report.h"

#include <QJsonArray>

namespace irscope {
namespace {

const QString kAgainst = u"against"_s;
const QString kNoPaths = u"no-paths"_s;
const QString kRunsNeither = u"no-verify"_s;

ExitStatus runReport(const Invocation& invocation)
{
    const QString output = invocation.output();
    const ReportFormat& format = reportFormatOf(output);
    ReportSubject subject{.path = invocation.files.front(),
                          .beforePath = invocation.flags.value(kAgainst),
                          .hidesPaths = invocation.flags.contains(kNoPaths),
                          .verifies = !invocation.flags.contains(kRunsNeither)};
    requireRoomFor(
        output, invocation.overwrite({subject.path, subject.beforePath, invocation.flags.value(timingsFlag().name)}));

    // Of two values of --module, the first is for the first file that is named.
    auto options = optionsForBoth(subject.beforePath, subject.path, invocation);
    if (invocation.allValues.value(moduleFlag().name).size() == 2)
        std::swap(options[0], options[1]);
    const auto open = [&](const QString& path, const ReadOptions& own) {
        return inspectAndWarn(path, readFile(path, invocation.progress, own), invocation);
    };
    subject.snapshot = open(subject.path, invocation.flags.contains(kAgainst) ? options[1] : invocation.readOptions);
    if (invocation.flags.contains(kAgainst)) {
        SnapshotPtr before;
        try {
            before = open(subject.beforePath, options[0]);
        } catch (const Failure& failure) {
            complain(subject.beforePath, failure);
            return kFailed;
        }
        subject.comparison = compareInCommonRelease(before, subject.snapshot, invocation.progress);
        subject.snapshot = subject.comparison->after;
    }
    subject.timings = timingsFor(subject.snapshot, invocation);
    const std::vector<Diagnostic> cuts = saveModelReport(subject, output, invocation.overwrite(), invocation.progress);
    printNotes(output, cuts);
    if (invocation.wantsJson()) {
        QJsonArray notes;
        for (const Diagnostic& cut : cuts)
            notes << jsonOf(cut);
        printJson({{u"output"_s, output}, {u"format"_s, format.extension}, {u"notes"_s, notes}});
    }
    return kDone;
}

} // namespace

Command reportCommand()
{
    QStringList extensions;
    for (const ReportFormat& format : reportFormats())
        extensions << u'.' + format.extension;
    return {
        .name = u"report"_s,
        .usage = u"FILE [--against OLD] -o OUT"_s,
        .summary = u"Writes a report with totals, nodes, problems and the picture."_s,
        .flags = {outputFlag(u"The file to write. Its extension picks the format: %1."_s.arg(extensions.join(u", "_s))),
                  {kAgainst, u"OLD"_s, u"Lead with what differs from this file, and whether both compute the same."_s,
                   true},
                  {kRunsNeither, {}, u"With --against, do not run the two models."_s},
                  {kNoPaths, {}, u"Name files without their folders, and leave out source spans and other paths."_s},
                  timingsFlag(),
                  forceFlag(),
                  jsonFlag()},
        .draws = true,
        .run = runReport};
}

} // namespace irscope
