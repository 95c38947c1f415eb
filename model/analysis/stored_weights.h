#pragma once

#include "model/analysis/tensor_statistics.h"
#include "model/graph/graph.h"

namespace irscope {

/// A tensor whose elements the file holds.
struct StoredWeight {
    Index value = kNone;
    /// Unique: as in the file, or else the node's id.
    QString name;
    std::shared_ptr<const Tensor> tensor;
};

/// In the order of their values.
std::vector<StoredWeight> storedWeightsOf(const Graph& graph, Progress& progress);
/// How many of the entry function's inputs are weights whose values the file lacks.
std::int64_t weightsWithoutValues(const Graph& graph);

struct WeightRange {
    TensorStatistics statistics; ///< as rangeOf() gives them
    QString failure;             ///< why there are none
};

/// Reads each tensor once. One that cannot be read does not stop the others.
std::vector<WeightRange> rangesOfWeights(std::span<const StoredWeight> weights, Progress& progress);

} // namespace irscope
