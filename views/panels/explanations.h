#pragma once

#include "model/analysis/snapshot.h"
#include "model/analysis/totals.h"

namespace irscope {

/// Sentences that give the cause before the place, so that a cell which cuts them still says what is wrong.
QString causeFirst(const Diagnostic& diagnostic);

/// These give sentences on why something is unknown, and on what would make it known.
QString whyTypeIsUnknown(const Snapshot& snapshot, Index node);
QString whyCostIsUnknown(const Snapshot& snapshot, Index node, Total Costs::*measure);
/// The tooltip of a sum of costs, of which `node` is the first: its amount with a unit, or why it is unknown.
QString costToolTip(const Snapshot& snapshot, const Totals& totals, const Costs& sum, Index node,
                    Total Costs::*measure);

} // namespace irscope
