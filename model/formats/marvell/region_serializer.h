#pragma once

#include "model/formats/tvm/executor/weights_document.h"

#include <QJsonObject>

namespace irscope::marvell {

/// The export's first step: a region as TVM's JSON serializer would write it, were it right.
struct SerializedRegion {
    QJsonObject root;
    std::vector<NamedTensor> constants;
    std::vector<Index> sourceRecords; ///< by node
};

/// Throws Failure, naming the layer, for what the format cannot express.
SerializedRegion serializeRegion(const Graph& graph, Index region, std::vector<Diagnostic>& notes, Progress& progress);

} // namespace irscope::marvell
