#pragma once

#include "model/graph/graph.h"

#include <QStringList>

namespace irscope::marvell {

/// One call, as the partitioner would see it.
struct Candidate {
    const Graph& graph;
    const Node& node;
    std::vector<const ValueType*> data; ///< the first operand's type, or its fields'; null where unknown
    /// Where the data has its channels, if it comes from a layer that is converted to NHWC; otherwise -1.
    int channelAxis = -1;
};

/// Why the call fails a condition of the column marvell_conditions, such as "rank 3 4"; empty if it does
/// not. What the file leaves unknown passes. Throws Failure for a condition that does not exist.
QString unmetCondition(const QString& condition, const Candidate& candidate);

/// Empty if the attribute is absent or null.
QString attributeText(std::span<const Attribute> attributes, QStringView name);
/// The node's `data_layout` or `layout`.
QString layoutOf(const Graph& graph, const Node& node);

} // namespace irscope::marvell
