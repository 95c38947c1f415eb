#pragma once

#include "model/program/lifting.h"

namespace irscope::onnx_liftings {

/// A node of an ONNX model. attribute() falls back on the default of the operator's version, and notes what it was
/// asked for: a node with an attribute that its lifting has not read is refused.
class OnnxCall : public program::Call {
public:
    using Call::Call;

    /// The opset from which the operator has had its present meaning.
    virtual std::int64_t version() const = 0;
    /// The one that the model imports.
    virtual std::int64_t opset() const = 0;
    virtual bool hasOperand(std::size_t position) const = 0;
    virtual std::size_t resultCount() const = 0;
    /// The elements of a small tensor of integers, as far as they follow from constants and from shapes. The others are
    /// unknown. Absent for a tensor that is too large, or whose size is not known.
    virtual std::optional<program::Shape> knownElements(program::Expr tensor) const = 0;
    /// The types that a subgraph declares for its inputs.
    virtual program::Types subgraphInputs(std::string_view attribute) const = 0;
    /// Adds a subgraph's operations to the current region. Its results may be of unknown type.
    virtual program::Exprs liftSubgraph(std::string_view attribute, const program::Exprs& arguments) const = 0;

    program::Expr operator[](std::size_t position) const
    {
        program::require(hasOperand(position), "its input %1 is missing", position + 1);
        return Call::operator[](position);
    }
    program::Exprs operandsFrom(std::size_t first) const
    {
        program::Exprs operands;
        for (std::size_t position = first; position < size(); ++position)
            operands.push_back((*this)[position]);
        return operands;
    }
    /// For an attribute that has no bearing on the results.
    void ignore(std::string_view name) const { attribute(name); }
    /// For one that only newer versions have, or that has no default.
    std::int64_t integerOr(std::string_view name, std::int64_t absent) const
    {
        return has(name) ? integer(name) : absent;
    }
    /// Runtimes differ on any other number than 0 and 1.
    bool flag(std::string_view name, bool absent = false) const
    {
        const std::int64_t number = integerOr(name, absent);
        program::require(number == 0 || number == 1, "%1 is %2, and must be 0 or 1", printable(name), number);
        return number == 1;
    }
};

/// A constant from an attribute's tensor, or from the values, indices and shape of a sparse one.
program::Expr constantFrom(program::Builder& builder, const AttributeValue& value);

} // namespace irscope::onnx_liftings
