#pragma once

#include "app/actions/file_writer.h"
#include "model/analysis/stored_weights.h"

namespace irscope {

enum class NumpyFormat { Npy, Npz };

/// Absent for any other extension.
std::optional<NumpyFormat> numpyFormatOf(const QString& path);

/// Writes all the weights or none, and gives a note for each dtype that NumPy lacks and that was therefore widened.
/// Throws Failure.
std::vector<Diagnostic> exportWeights(std::span<const StoredWeight> weights, NumpyFormat format, const QString& path,
                                      const Overwrite& overwrite, Progress& progress);

} // namespace irscope
