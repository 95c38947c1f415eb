#pragma once

#include "model/formats/marvell/partition.h"

namespace irscope {

/// What the export would do, with every weight counted as bound. In a partitioned module, its regions decide.
DevicePlacement forecastMarvellSupport(const LiftedSource& source, const OperatorRegistry& operators,
                                       Progress& progress);

/// Throws Failure if Marvell takes nothing, or less than the forecast says because weights are missing.
void requireWorthExporting(const marvell::Partition& partition, const DevicePlacement& placement,
                           const OperatorRegistry& operators, Progress& progress);
std::optional<Diagnostic> warningOfMissingWeights(const marvell::Partition& partition);

} // namespace irscope
