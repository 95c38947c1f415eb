#include "app/actions/check.h"
#include "app/actions/kernel_folder.h"
#include "app/cli/command.h"
#include "app/cli/console.h"
#include "model/analysis/verdict.h"
#include "model/analysis/weight_check.h"
#include "model/containers/archive.h"
#include "model/core/text.h"

#include <QDir>
#include <QJsonArray>

namespace irscope {
namespace {

const QString kRelease = u"release"_s;

ExitStatus checkKernelFolder(const QStringList& paths, const Invocation& invocation)
{
    for (const QString& flag : {kRelease, u"params"_s, u"shape"_s, u"dim"_s}) {
        if (invocation.flags.contains(flag))
            throw UsageError(u"--%1 does not go with a folder of kernels"_s.arg(flag));
    }
    const QDir folder(invocation.files.front());
    QJsonArray files;
    std::vector<QStringList> rows;
    qint64 problems = 0;
    for (const QString& path : paths) {
        invocation.progress.report(rows.size(), paths.size());
        const KernelFile file = examineKernelFile(path);
        problems += file.isProblem();
        rows.push_back({folder.relativeFilePath(path), file.summary.verdict, file.summary.operators});
        files << QJsonObject{{u"path"_s, path}, {u"verdict"_s, file.summary.verdict}, {u"problem"_s, file.isProblem()}};
    }
    if (invocation.wantsJson()) {
        printJson({{u"format"_s, u"tbe"_s}, {u"errors"_s, problems}, {u"files"_s, files}});
    } else {
        printTable(rows);
        printLine(u"%1: %2, %3 not verified"_s.arg(folder.path(), counted(paths.size(), u"file"_s),
                                                   QString::number(problems)));
    }
    return problems ? kFound : kDone;
}

ExitStatus runCheck(const Invocation& invocation)
{
    const QString& path = invocation.files.front();
    if (QFileInfo(path).isDir() && !invocation.readOptions.modules.wanted) {
        if (const QStringList kernels = kernelFilesIn(QDir(path).path(), invocation.progress); !kernels.isEmpty())
            return checkKernelFolder(kernels, invocation);
        // Of any other folder, the verdict on one model would be taken for that on all.
        if (!containers::isUnpackedArchive(path)) {
            throw Failure(u"only a folder of TBE kernels can be checked whole, and this one holds no .info files; "
                          "--module N checks one of its models"_s);
        }
    }
    const QString release = invocation.flags.value(kRelease);
    const SnapshotPtr snapshot =
        openFile(path, invocation.operators.get(), invocation.progress, invocation.readOptions);
    std::vector<Diagnostic> found = checkFile(*snapshot, release, invocation.progress);
    std::ranges::move(weightsWithNan(snapshot->graph, invocation.progress), std::back_inserter(found));
    if (invocation.wantsJson()) {
        QJsonArray problems;
        QJsonArray notes;
        for (const Diagnostic& diagnostic : found) {
            QJsonObject row = jsonOf(diagnostic);
            const Index node = snapshot->nodeHolding(diagnostic.record);
            row.insert(u"node"_s, node == kNone ? QJsonValue() : snapshot->graph.nodes[node].id);
            (diagnostic.severity == Severity::Note ? notes : problems) << row;
        }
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
            .summary =
                u"Lists the problems of a file, or of a folder of TBE kernels. The status is 1 if there are any."_s,
            .flags = {{kRelease, u"R"_s, u"Say why this TVM release, such as 0.19, would not load the file."_s},
                      jsonFlag()},
            .run = runCheck};
}

} // namespace irscope
