#pragma once

#include "model/document/conversion.h"

namespace irscope {

/// Turns each Marvell region of a Relay module into a nodes and a consts file, or a serializer graph into
/// a backend file. The output that has a region's changes is its nodes or backend file.
const Conversion& marvellExport();

/// By record, whether the export reads it. Empty for a module without regions.
std::vector<bool> recordsInMarvellRegions(const Records& records, const Graph& graph, Progress& progress);

} // namespace irscope
