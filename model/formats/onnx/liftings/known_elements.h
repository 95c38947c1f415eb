#pragma once

#include "model/program/builder.h"

namespace irscope::onnx_liftings {

/// ONNX computes shapes with tensors. This follows the elements of such tensors through the core operations, so that a
/// symbolic size which goes through Shape, Gather and Concat is the same size when it reaches a Reshape.
class KnownElements {
public:
    explicit KnownElements(program::Builder& builder)
        : m_builder(builder)
    {
    }

    /// See OnnxCall::knownElements().
    std::optional<program::Shape> of(program::Expr tensor);

private:
    std::optional<program::Shape> find(Index value) const;
    std::optional<program::Shape> resultOf(const program::Operation& operation) const;

    program::Builder& m_builder;
    std::size_t m_followed = 0;           ///< operations
    QHash<Index, program::Shape> m_found; ///< by value, for those that stem from a symbolic shape
};

} // namespace irscope::onnx_liftings
