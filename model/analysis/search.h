#pragma once

#include "model/core/progress.h"
#include "model/graph/graph.h"

namespace irscope {

/// The nodes whose id, name, operator or label holds the text, whatever its case. Exact matches come first.
std::vector<Index> findNodes(const Graph& graph, const QString& text, Progress& progress);

} // namespace irscope
