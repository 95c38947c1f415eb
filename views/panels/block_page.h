#pragma once

#include "model/analysis/blocks.h"
#include "views/panels/aligned_page.h"

namespace irscope {

/// The inspector's page on a block: its result, its cost and its commonest operators.
AlignedPage blockPage(const Graph& graph, const BlockTree& tree, Index index, bool isOpen);

} // namespace irscope
