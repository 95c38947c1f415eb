#pragma once

#include "model/verify/run_options.h"

namespace irscope {

/// Whether there are some, and all are named as NumPy's files are.
bool areArrayFiles(const QStringList& paths);

/// An .npy file is for the input that it is named after, or else for the only one. Throws Failure.
std::vector<NamedArray> readInputFiles(const QStringList& paths, const Graph& graph, Progress& progress);

} // namespace irscope
