#pragma once

#include "model/diff/comparison.h"

namespace irscope {

/// As compare(), but of two files of TVM IR the older has its graph as the later release would hold it, so that no
/// default or spelling of a release counts as a difference. Beside MLIR text, TOSA has the graph of its import. The
/// result's indices are those of its own snapshots, whose documents are the given ones.
Comparison compareInCommonRelease(const SnapshotPtr& before, const SnapshotPtr& after, Progress& progress);

} // namespace irscope
