#pragma once

#include "model/analysis/blocks.h"

namespace irscope {

/// "2×64×32×32", "scalar", "(1×8, 8)", with the dtype before it if asked for or if the shape is unknown. Empty for
/// kNone.
QString briefTypeText(const Graph& graph, Index type, bool withDtype = false);
/// The shape of the block's result. Empty if it is unknown.
QString blockShapeText(const Graph& graph, const ModelBlock& block);
/// "26%", "0.4%", "<0.1%". Empty if it has no MACs that are known.
QString blockShareText(const ModelBlock& block);
/// "475 MMACs · 26%", or how many operators it has if it has no MACs that are known.
QString blockCostText(const ModelBlock& block);
/// "152 k params". Empty if it has none that are known.
QString blockParametersText(const ModelBlock& block);

} // namespace irscope
