#pragma once

#include "model/analysis/function_links.h"

namespace irscope {

/// The places of a function's inner nodes, producers first, such that like blocks read alike and are not mixed.
///
/// The longest path sets the pace, and any other node stands just before its first user. But a side result, and a
/// value with at least `sharedFrom` users, stands as early as it can, so that a mask belongs to no layer.
/// Inputs, weights, outputs and all that depends on a cycle are left out. `labels` breaks ties.
std::vector<Index> orderInBlocks(const Graph& graph, const FunctionLinks& links, std::span<const std::size_t> labels,
                                 Index sharedFrom);

/// For each position of such an order, and for its end: how many earlier nodes are used there or later.
std::vector<std::int32_t> countOpenValues(const FunctionLinks& links, std::span<const Index> order);

} // namespace irscope
