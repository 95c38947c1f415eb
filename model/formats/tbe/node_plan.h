#pragma once

#include "model/formats/tbe/dataflow.h"
#include "model/formats/tbe/kernel_request.h"

namespace irscope::tbe {

struct PlannedTensor {
    GraphTensor source; ///< has no node if only the kernel needs the tensor
    QString graphDtype;
    TensorRequest request;
    /// For each of the kernel's axes, the graph's axis. Empty where the two agree.
    Shape axes;

    /// Whether both put the same elements in the same places.
    bool isArrangedLike(const PlannedTensor& other) const
    {
        return axes == other.axes && request.shape == other.request.shape;
    }
};

/// What one node of a graph is as a TBE operator.
struct NodePlan {
    enum class LayoutRule {
        AsInGraph,
        ChannelsLast, ///< the node itself says that its data is NHWC
        Follows,      ///< works on any order of its four axes
    };

    const OperatorSpec* op = nullptr; ///< null if the node has no kernel
    QString refusal;                  ///< then why
    QString caveat;                   ///< where the kernel may compute something else than the node
    LayoutRule layoutRule = LayoutRule::AsInGraph;
    std::vector<PlannedTensor> inputs;
    std::vector<PlannedTensor> outputs;
    std::vector<Attribute> attributes;
    bool keepsDtypes = false;
    /// One more input, which only the Ascend preset passes.
    std::optional<PlannedTensor> ascendInput;
};

} // namespace irscope::tbe
