#pragma once

#include "app/actions/open.h"
#include "model/analysis/timings.h"

#include <variant>

namespace irscope {

struct KernelFolder {
    QString path;
};

/// A graph with its weights attached, or with its timings.
struct JoinedFiles {
    QString path;
    ReadFile file;
    QString timingsPath;
    TimingsPtr timings;
};

struct FilesToConvert {
    QStringList paths;
};

using ClassifiedPaths = std::variant<KernelFolder, JoinedFiles, FilesToConvert>;

/// Whether the paths are one folder with the name that MindSpore gives its kernels' folder. Quick.
bool isKernelMeta(const QStringList& paths);
/// What a folder, or several files that came together, are to be opened as. Throws only Cancelled.
ClassifiedPaths classifyPaths(const QStringList& paths, Progress& progress);

} // namespace irscope
