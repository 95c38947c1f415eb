#pragma once

#include "model/formats/tbe/node_matcher.h"

#include <QHash>

namespace irscope::tbe {

/// Turns a node's core operations into steps. Throws Failure to refuse.
using Rule = void (*)(NodeMatcher& node);
/// By the names that the registry's `tbe_rule` column uses.
using Rules = QHash<QString, Rule>;

/// Convolutions, matrix products and normalizations.
Rules layerRules();
Rules poolRules();
/// Element-wise operators, reductions, and what moves data.
Rules tensorRules();

void clearSliceMasks(Step& step);

/// Says so if the step's data is NHWC in the graph, for its neighbours to follow.
inline void noteDataLayout(NodeMatcher& node)
{
    if (node.step().inputs.front().axes == kChannelsLast && node.step().outputs.front().axes == kChannelsLast)
        node.plan.layoutRule = NodePlan::LayoutRule::ChannelsLast;
}

} // namespace irscope::tbe
