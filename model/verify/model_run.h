#pragma once

#include "model/analysis/tensor_statistics.h"
#include "model/verify/run_options.h"

namespace irscope {

struct ValueSummary {
    program::Type type;
    TensorStatistics statistics;
    QStringList firstElements;

    /// The largest absolute value among the finite elements.
    double magnitude() const;
};

ValueSummary summaryOf(const program::Array& array);

/// What a run keeps of the nodes' values. A node that runs several times shows its first value, or else the one that
/// made it RunResult::firstNonFinite.
struct KeptValues {
    bool summaries = true;
    bool arrays = false;
};

struct RunResult {
    std::vector<UsedInput> inputs;
    /// Under ONNX's names, or else output_0, output_1..., tuples flattened depth first.
    std::vector<NamedArray> outputs;
    /// By node, one for each tensor of its value. Empty for a node that did not run or gives no tensor.
    std::vector<std::vector<ValueSummary>> summaries;
    /// Under the nodes' ids, and "id.0", "id.1"... for a tuple.
    std::vector<NamedArray> arrays;
    /// The first node that gave a NaN or an infinity, or kNone. A weight's counts as its user's.
    Index firstNonFinite = kNone;
    /// What was seeded, which sizes were chosen, and where the first NaN is.
    std::vector<Diagnostic> notes;
};

/// Runs the entry function. Throws Failure: before any work for all that cannot run, for an input that does not fit and
/// for want of memory, and later with the record of the node that failed.
RunResult runModel(const SnapshotPtr& snapshot, const LiftFunction& lift, const RunOptions& options, KeptValues kept,
                   Progress& progress);

} // namespace irscope
