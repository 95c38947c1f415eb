#pragma once

#include "model/formats/tbe/node_lowering.h"

namespace irscope::tbe {

/// Turns a node's attributes and tensors into those of its TBE operator. Throws Failure to refuse.
using Rule = void (*)(NodeLowering& node);
/// By the names that the registry's `tbe_rule` column uses.
using Rules = QHash<QString, Rule>;

/// Convolutions, pools, matrix products and normalizations.
Rules layerRules();
/// Element-wise operators, reductions, and what moves data.
Rules tensorRules();

} // namespace irscope::tbe
