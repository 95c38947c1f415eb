#pragma once

#include "model/analysis/totals.h"

namespace irscope {

/// "216 B", "81.3 MiB".
QString roundedBytes(std::int64_t bytes);

/// "12.5%". Only nothing is "0%", and only the whole "100%".
QString shareText(std::int64_t part, std::int64_t whole);

/// One of the costs in its unit: "1.81 GMACs", "≥ 81.3 MiB", a formula, or "unknown".
QString roundedCost(const Costs& costs, Total Costs::*measure);

} // namespace irscope
