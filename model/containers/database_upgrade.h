#pragma once

#include "model/containers/database.h"
#include "model/document/conversion.h"

namespace irscope::containers {

/// The file of workloads with each module upgraded, in the same order. Its one output replaces the source. Throws
/// Failure, with the line, if any cannot be.
ConversionResult upgradeWorkloads(const Database& database,
                                  const std::function<ConversionResult(const DocumentPtr&)>& upgrade,
                                  Progress& progress);

} // namespace irscope::containers
