#pragma once

#include "model/formats/tbe/kernel_summary.h"

namespace irscope {

/// The .info files in a folder and below it, sorted.
QStringList kernelFilesIn(const QString& folder, Progress& progress);

struct KernelFile {
    enum class Verdict { Verified, NotVerified, Unreadable, Neighbour };

    Verdict verdict = Verdict::Unreadable;
    /// Of a file that is no kernel, `operators` says what it is instead.
    KernelSummary summary;

    bool isProblem() const { return verdict == Verdict::NotVerified || verdict == Verdict::Unreadable; }
};

KernelFile examineKernelFile(const QString& path);

} // namespace irscope
