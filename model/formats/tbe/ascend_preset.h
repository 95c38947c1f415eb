#pragma once

#include "model/formats/tbe/graph_plan.h"

namespace irscope::tbe {

/// Gives float tensors the dtypes and formats that are typical on an Ascend device. A cast to the dtype that its
/// operand then already has becomes a view.
void applyAscendPreset(GraphPlan& graphPlan, Progress& progress);

} // namespace irscope::tbe
