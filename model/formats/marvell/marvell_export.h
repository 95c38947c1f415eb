#pragma once

#include "model/document/conversion.h"

namespace irscope {

/// Turns each Marvell region of a model into a nodes and a consts file, or a serializer graph into a backend file. The
/// output that has a region's changes is its nodes or backend file. A model that has no regions yet is partitioned, and
/// its first output says how to join them. Opaque operations stay on the host.
const Conversion& marvellExport();

/// By record, whether the export reads it. Empty for a module without regions.
std::vector<bool> recordsInMarvellRegions(const Records& records, const Graph& graph, Progress& progress);

} // namespace irscope
