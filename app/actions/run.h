#pragma once

#include "app/actions/file_writer.h"
#include "model/verify/model_run.h"

namespace irscope {

/// Why files of the document's dialect cannot run, or empty. Quick: the toolbar asks.
QString unrunnableReason(const SourceDocument& document);

/// Whether the file is one of NumPy's, by its content or, if it is broken, by its name.
bool holdsArrays(const QString& path);
/// The arrays of an .npz or .npy file, for RunOptions::inputs. Throws Failure.
std::vector<NamedArray> readArrays(const QString& path, Progress& progress);

/// See runModel(). Throws Failure.
RunResult runSnapshot(const SnapshotPtr& snapshot, const RunOptions& options, KeptValues kept, Progress& progress);

/// The outputs and the kept arrays, as .npz. Throws Failure.
void saveRun(const RunResult& run, const QString& path, const Overwrite& overwrite, Progress& progress);

} // namespace irscope
