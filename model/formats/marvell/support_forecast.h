#pragma once

#include "model/analysis/accelerator.h"

namespace irscope {

/// Which operators of a Relay graph TVM's partition_for_mrvl would hand to Marvell, by the registry's
/// marvell_* columns, in the order of the nodes. Operators that it removes or folds into constants have no
/// mark. Parameters that are weights count as bound. In a partitioned module, the regions decide.
std::vector<SupportMark> forecastMarvellSupport(const Graph& graph, const OperatorRegistry& operators,
                                                Progress& progress);

/// "Marvell would take 3 of 5 operators; on the host stay 2 × nn.softmax (Marvell has no such layer)".
QString summarizeMarvellSupport(const Graph& graph, const std::vector<SupportMark>& marks);

/// Whether the partitioner made the function for Marvell.
bool isMarvellRegion(const Graph& graph, Index function);

} // namespace irscope
