#pragma once

#include "model/formats/marvell/graph_writer.h"
#include "model/formats/marvell/layer_reader.h"

namespace irscope::marvell {

/// For one function of the module. Throws Failure, naming the layer, for what the format cannot express.
SerializedRegion serializeRegion(const PartitionedModule& module, Index region, std::vector<Diagnostic>& notes,
                                 Progress& progress);

} // namespace irscope::marvell
