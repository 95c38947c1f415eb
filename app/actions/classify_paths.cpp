#include "app/actions/classify_paths.h"

#include "app/actions/batch.h"
#include "model/core/text.h"

#include <QDir>
#include <QSet>

#include <algorithm>

namespace irscope {
namespace {

/// The compiler leaves other files of the same name beside each kernel, and those need not be read.
bool holdsKernelsAndNoModel(const QString& folder, Progress& progress)
{
    const auto stemOf = [](const BatchFile& file) { return file.path.section(u'.', 0, -2); };
    std::vector<BatchFile> files = listBatch({folder}, {}, progress);
    QSet<QString> kernels;
    for (const BatchFile& file : files) {
        if (file.path.endsWith(".info"_L1))
            kernels.insert(stemOf(file));
    }
    return !kernels.isEmpty() && std::ranges::none_of(files, [&](BatchFile& file) {
        if (!kernels.contains(stemOf(file)))
            surveyFile(file, progress);
        return file.conversion != nullptr;
    });
}

std::optional<JoinedFiles> joined(const QString& firstPath, const QString& secondPath, Progress& progress)
{
    if (QFileInfo(firstPath).isDir() || QFileInfo(secondPath).isDir())
        return {};
    try {
        const ReadFile firstFile = readFile(firstPath, progress);
        const ReadFile secondFile = readFile(secondPath, progress);
        const DocumentPtr& first = firstFile.document;
        const DocumentPtr& second = secondFile.document;
        if (asTimings(second) && !asTimings(first))
            return JoinedFiles{firstPath, firstFile, secondPath, asTimings(second)};
        if (asTimings(first) && !asTimings(second))
            return JoinedFiles{secondPath, secondFile, firstPath, asTimings(first)};
        if (DocumentPtr whole = first->withCompanion(second))
            return JoinedFiles{firstPath,
                               {.document = std::move(whole), .attached = secondPath, .origin = firstFile.origin}};
        if (DocumentPtr whole = second->withCompanion(first))
            return JoinedFiles{secondPath,
                               {.document = std::move(whole), .attached = firstPath, .origin = secondFile.origin}};
    } catch (const Failure&) {
        return {}; // the batch table says which of them is bad, and why
    }
    return {};
}

} // namespace

bool isKernelMeta(const QStringList& paths)
{
    return paths.size() == 1 && QFileInfo(paths.front()).isDir()
           && QDir(paths.front()).dirName().startsWith("kernel_meta"_L1);
}

ClassifiedPaths classifyPaths(const QStringList& paths, Progress& progress)
{
    if (isKernelMeta(paths) || (paths.size() == 1 && holdsKernelsAndNoModel(paths.front(), progress)))
        return KernelFolder{paths.front()};
    if (paths.size() == 2) {
        if (std::optional<JoinedFiles> pair = joined(paths.front(), paths.back(), progress))
            return std::move(*pair);
    }
    return FilesToConvert{paths};
}

} // namespace irscope
