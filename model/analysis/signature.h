#pragma once

#include "model/graph/graph.h"

namespace irscope {

struct Port {
    QString name;
    Index node = kNone;
    const ValueType* type = nullptr; ///< null if unknown
    bool isTypeInferred = false;

    /// With the mark of an inferred type.
    QString typeText() const;
};

/// What a function takes and gives. Weights are no inputs, and a tuple is as many outputs as it has leaves.
struct Signature {
    std::vector<Port> inputs;
    std::vector<Port> weights;
    std::vector<Port> outputs;
};

/// Empty for kNone.
Signature signatureOf(const Graph& graph, Index function);

} // namespace irscope
