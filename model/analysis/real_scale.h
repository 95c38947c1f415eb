#pragma once

#include "model/graph/graph.h"

namespace irscope {

class OperatorRegistry;

/// What a requantizing node multiplies by, by the registry's column `real_scale`: one number, or one for each channel.
/// Empty for any other node, and where a factor is no constant.
std::vector<double> realScalesOf(const Graph& graph, const Node& node, const OperatorRegistry& operators);

} // namespace irscope
