#pragma once

#include "model/core/failure.h"
#include "model/graph/graph.h"

#include <QStringList>

namespace irscope::marvell {

using Shape = std::vector<std::int64_t>;

/// One call of a region, in the terms of the kernel that it becomes.
struct Layer {
    struct Input {
        Index value = kNone;
        QString role; ///< "kernel", "bias"... for a constant that the kernel names; otherwise empty
    };

    QString name;
    std::vector<Input> inputs;
    QMap<QString, QStringList> attributes;
    /// The func_name without its number; empty for a bare operator.
    QString functionName;
    QStringList warnings;
};

/// Throws Failure, without a place, for a call that the format cannot express.
Layer readLayer(const Graph& graph, const Node& call);

/// These three throw Failure, without a place, for what the file lacks.
const Node& producerOf(const Graph& graph, Index value);
/// One tensor type, or a tuple's fields.
std::vector<const ValueType*> tensorTypesOf(const Graph& graph, Index value);
Shape staticShape(const ValueType& type);

/// As printf's %.17g, which TVM uses for all reals.
QString realText(double value);

} // namespace irscope::marvell
