#include "app/actions/kernel_folder.h"

#include "app/actions/open.h"
#include "app/actions/paths.h"
#include "model/core/text.h"

#include <QFileInfo>

namespace irscope {

QStringList kernelFilesIn(const QString& folder, Progress& progress)
{
    progress.beginStage(u"Listing the folder"_s);
    QStringList paths = listFilesBelow(folder, {}, progress);
    paths.removeIf([](const QString& path) {
        const QFileInfo file(path);
        const bool mayBeFolder = file.isDir() || (hasLostBytes(path) && file.suffix().isEmpty());
        return !mayBeFolder && !path.endsWith(".info"_L1, Qt::CaseInsensitive);
    });
    paths.sort();
    return paths;
}

KernelFile examineKernelFile(const QString& path)
{
    using Verdict = KernelFile::Verdict;
    Progress progress;
    try {
        const DocumentPtr document = readFile(path, progress).document;
        if (const std::optional<KernelSummary> kernel = summarizeKernel(*document))
            return {kernel->hashMatches ? Verdict::Verified : Verdict::NotVerified, *kernel};
        return {Verdict::Neighbour, {.operators = document->formatName(), .verdict = u"no kernel"_s}};
    } catch (const Failure& failure) {
        // MindSpore writes this one into every kernel_meta folder.
        const bool isExpected = QFileInfo(path).fileName() == u"Initialize.info";
        return {isExpected ? Verdict::Neighbour : Verdict::Unreadable,
                {.operators = failure.diagnostic().text(), .verdict = isExpected ? u"no kernel"_s : u"unreadable"_s}};
    }
}

} // namespace irscope
