#pragma once

#include "model/formats/tbe/node_plan.h"

namespace irscope::tbe {

/// The axes of an NHWC tensor in NCHW order.
inline const Shape kChannelsLast{0, 3, 1, 2};

/// What a rule works with: a node's attributes and tensors, and the plan that it completes. The plan
/// starts with the tensors as the graph has them. Whatever does not fit throws Failure.
class NodeLowering {
public:
    /// `roles` names the operands that the graph leaves unnamed.
    NodeLowering(const Dataflow& flow, Index node, const OperatorSpec& op, const QStringList& roles,
                 bool amongChannelsLast);

    NodePlan plan;

    /// Null if the attribute is absent or null.
    const AttributeValue* attribute(const QString& name) const;
    QString text(const QString& name, const QString& fallback = {}) const;
    double number(const QString& name) const;
    bool flag(const QString& name, bool fallback = false) const;
    /// From the constant operand with that role, which then is no input, or else from the attribute.
    /// Nested lists are flattened. Empty if there is neither.
    std::optional<Shape> takeIntegers(const QString& name);
    /// The same for an attribute that must be there with `count` values, each from `least` to 2^31 - 1.
    Shape takeSizes(const QString& name, std::size_t count, std::int64_t least);
    /// Takes the attribute as takeIntegers() does, and refuses unless it is zero or absent.
    void takeZero(const QString& name);

    /// Call it after the attributes among the operands are taken.
    void expectInputs(std::size_t count) const;
    const Shape& inputShape(std::size_t position = 0) const;
    const Shape& outputShape() const { return plan.outputs.front().request.shape; }
    void expectRank(std::size_t position, std::size_t rank) const;
    /// Guards against an attribute that was misunderstood: the graph's result must have this shape.
    void expectOutputShape(const Shape& shape) const;
    bool isFloat() const;
    bool isUsed(const PlannedTensor& output) const { return m_flow.useCount(output.source) > 0; }
    /// An axis of the first input, counted from 0.
    std::int64_t checkedAxis(std::int64_t axis) const;
    std::int64_t axisSetting();

    /// For an operator whose first input and output are NHWC by its own account.
    void setChannelsLast();
    /// For an operator that takes its axes in any order. Among NHWC neighbours it reorders its tensors.
    void followNeighbours(std::size_t rank);
    /// Where an axis of the graph is after followNeighbours().
    std::int64_t kernelAxis(std::int64_t axis) const;
    /// One value for each of the graph's axes, in the kernel's order.
    Shape inKernelOrder(const Shape& values) const;

    void set(const QString& name, AttributeValue value) { plan.attributes.push_back({name, std::move(value)}); }
    void set(const QString& name, const Shape& values) { set(name, {listOf(values)}); }
    static AttributeValue::List listOf(const Shape& values);

private:
    const Tensor* takeConstant(const QString& role);

    const Dataflow& m_flow;
    const Node& m_node;
    QStringList m_roles; ///< of the plan's inputs
    bool m_amongChannelsLast;
    bool m_isReordered = false;
};

void reorder(PlannedTensor& tensor, const Shape& axes);
/// A tensor that the kernel needs and the graph does not have.
PlannedTensor extraTensor(const QString& dtype, const Shape& shape);

} // namespace irscope::tbe
