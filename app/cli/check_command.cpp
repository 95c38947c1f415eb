#include "app/actions/check.h"
#include "app/cli/command.h"
#include "app/cli/console.h"
#include "model/analysis/verdict.h"
#include "model/core/text.h"

#include <QJsonArray>

namespace irscope {
namespace {

const QString kRelease = u"release"_s;

ExitStatus runCheck(const Invocation& invocation)
{
    const QString& path = invocation.files.front();
    const QString release = invocation.flags.value(kRelease);
    const SnapshotPtr snapshot = openFile(path, invocation.operators, invocation.progress);
    const std::vector<Diagnostic> found = checkFile(*snapshot, release, invocation.progress);
    if (invocation.wantsJson()) {
        QJsonArray problems;
        QJsonArray notes;
        for (const Diagnostic& diagnostic : found)
            (diagnostic.severity == Severity::Note ? notes : problems) << jsonOf(diagnostic);
        printJson({{u"format"_s, snapshot->document->formatId()},
                   {u"release"_s, release.isEmpty() ? QJsonValue() : release},
                   {u"errors"_s, countOf(found, Severity::Error)},
                   {u"warnings"_s, countOf(found, Severity::Warning)},
                   {u"problems"_s, problems},
                   {u"notes"_s, notes}});
    } else {
        for (const Diagnostic& diagnostic : found)
            printLine(u"%1: %2"_s.arg(severityName(diagnostic.severity), diagnostic.text()));
        printLine(u"%1: %2"_s.arg(path, verdictOn(found, release)));
    }
    return problemCount(found) ? kFound : kDone;
}

} // namespace

Command checkCommand()
{
    return {.name = u"check"_s,
            .usage = u"FILE [--release R] [--json]"_s,
            .summary = u"Lists a file's problems. The status is 1 if it has any."_s,
            .flags = {{kRelease, u"R"_s, u"Say why this TVM release, such as 0.19, would not load the file."_s},
                      jsonFlag()},
            .run = runCheck};
}

} // namespace irscope
