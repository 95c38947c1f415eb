#pragma once

#include "model/core/failure.h"
#include "model/formats/tbe/kernel_request.h"

namespace irscope::tbe {

/// The axes of an NHWC tensor in NCHW order.
inline const Shape kChannelsLast{0, 3, 1, 2};

/// A value of the program as a kernel reads or writes it: transposed by `axes`, then in the request's shape.
struct PlannedTensor {
    /// Those past the program's own lie between the steps of one node. kNone if only the kernel has the tensor.
    Index value = kNone;
    QString graphDtype;
    Shape graphShape;
    TensorRequest request;
    /// For each of the kernel's axes, the graph's axis. Empty where the two agree.
    Shape axes;

    /// Whether both put the same elements in the same places.
    bool isArrangedLike(const PlannedTensor& other) const
    {
        return axes == other.axes && request.shape == other.request.shape;
    }
    bool isBlocked() const { return request.format != defaultFormat(request.shape); }
};

/// In the graph's own dtype and order of axes.
PlannedTensor plainTensor(const QString& dtype, const Shape& shape, Index value = kNone);
/// For a tensor that is still in the graph's order.
void reorder(PlannedTensor& tensor, const Shape& axes);
Shape inOrder(const Shape& values, const Shape& axes);
Shape inverseOrder(const Shape& axes);

/// One use of a TBE operator.
struct Step {
    const OperatorSpec* op = nullptr;
    std::vector<PlannedTensor> inputs;
    std::vector<PlannedTensor> outputs;
    std::vector<Attribute> attributes;

    void set(const QString& name, AttributeValue value) { attributes.push_back({name, std::move(value)}); }
    void set(const QString& name, const Shape& values) { set(name, {attributeList(values)}); }
    /// Gives a transposition its second input.
    void addPermutation(const Shape& order);
    static AttributeValue::List attributeList(const Shape& values);
};

/// What an operator of the source is as TBE operators. It has one plan for each call of its function.
struct NodePlan {
    enum class LayoutRule {
        AsInGraph,
        ChannelsLast, ///< the node itself says that its data is NHWC
        Follows,      ///< works on any order of its four axes
    };
    /// A node that gives its operand's elements, at most in another shape.
    struct View {
        Index operand = kNone;
        Index result = kNone;
    };

    Index node = kNone;
    Range operations;           ///< of the program
    std::vector<Index> results; ///< values, also those that it only passes on

    std::vector<Step> steps; ///< none if the node has no kernel
    QString refusal;         ///< then why
    std::optional<View> view;
    std::vector<Diagnostic> notes;
    LayoutRule layoutRule = LayoutRule::AsInGraph;

    bool holds(Index operation) const { return operation - operations.first < operations.count; }
};

} // namespace irscope::tbe
