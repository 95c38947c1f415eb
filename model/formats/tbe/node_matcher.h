#pragma once

#include "model/formats/tbe/node_plan.h"
#include "model/program/program.h"

namespace irscope::tbe {

/// What a rule works with: the core operations that a node was lifted to, and the plan that it fills. A rule walks
/// from the node's result back to its operands, so no operation on the way can be overlooked. Whatever does not fit
/// throws Failure.
class NodeMatcher {
public:
    struct Context {
        const program::Program& program;
        std::span<const Attribute> spelling; ///< the node's attributes as its file has them
        Index& nextValue;
        bool usesAscendPreset = false;
        bool amongChannelsLast = false;
    };

    NodeMatcher(NodePlan& target, const OperatorSpec& op, const Context& context);

    NodePlan& plan;
    /// Of an operator that only an operator file describes: the positions of operands that are no inputs.
    Shape zeroOperands;
    /// The last one. A reference to it ends with the next addStep().
    Step& step() { return plan.steps.back(); }

    /// The node's first result, before any check of its declared shape.
    Index result() const { return unchecked(plan.results.front()); }
    Index unchecked(Index value) const;
    /// Null if the value comes from outside the node.
    const program::Operation* producerOf(Index value) const;
    /// Null unless the node makes the value by that core operator.
    template <typename Core>
    const Core* madeBy(Index value) const
    {
        const program::Operation* operation = producerOf(value);
        return operation ? operation->op->as<Core>() : nullptr;
    }
    template <typename Core>
    const Core& expect(Index value) const
    {
        const Core* core = madeBy<Core>(value);
        if (!core)
            refuseOtherWork();
        return *core;
    }
    template <typename Core>
    bool isMadeBy(Index value, typename Core::Kind kind) const
    {
        const Core* core = madeBy<Core>(value);
        return core && core->kind == kind;
    }
    /// For a value that the node makes.
    Index operandOf(Index value, std::size_t position = 0) const { return producerOf(value)->operands[position]; }
    Index beforeCasts(Index value) const;
    /// The one element of a constant, be it inside the node or not.
    std::optional<double> scalarOf(Index value) const;
    bool isNeverNegative(Index value) const;
    [[noreturn]] void refuseOtherWork() const;

    /// The node's operand that the value is, but for its dtype, its order of axes and its shape.
    PlannedTensor input(Index value) const;
    /// A value as the program has it.
    PlannedTensor tensor(Index value) const;
    /// The node's result as it is before the transpositions and casts that end in `value`, which moves there.
    PlannedTensor outputBefore(Index& value) const;
    /// One operand, and the node's result.
    void setUnary(Index operand);

    /// Starts a step that reads what the last one writes. That becomes a tensor of the given shape, and the new step
    /// writes the node's result.
    Step& addStep(const QString& op, const Shape& between);
    void addNote(Severity severity, const QString& message) { plan.notes.push_back({severity, {}, message}); }

    const Shape& inputShape(std::size_t position = 0) const { return plan.steps.back().inputs[position].request.shape; }
    const Shape& outputShape() const { return plan.steps.back().outputs.front().request.shape; }
    void expectRank(std::size_t position, std::size_t rank) const;
    bool isFloat() const;
    /// Whether the Ascend preset places its tensors.
    bool isOnDevice() const;
    /// The hash covers how a file spells some numbers, which the program does not keep. Null if it is absent.
    const AttributeValue* spelled(const QString& name) const;
    Shape spelledIntegers(const QString& name) const;

    /// For an operator that takes its axes in any order. Among NHWC neighbours it reorders its tensors.
    void followNeighbours(std::size_t rank);
    bool isReordered() const { return m_isReordered; }
    /// Where an axis of the graph is after followNeighbours().
    std::int64_t kernelAxis(std::int64_t axis) const;
    /// One value for each of the graph's axes, in the kernel's order.
    Shape inKernelOrder(const Shape& values) const;

private:
    Context m_context;
    bool m_isReordered = false;
};

/// Throws Failure unless every extent is a number.
Shape staticShape(const program::Shape& shape);
bool isDeviceFloat(const PlannedTensor& tensor);

} // namespace irscope::tbe
