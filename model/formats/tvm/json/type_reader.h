#pragma once

#include "model/formats/tvm/json/ir_view.h"
#include "model/graph/graph_builder.h"

namespace irscope {

/// Turns Relay types, Relax struct info and TIR buffers into the graph's types, each record once.
class TypeReader {
public:
    TypeReader(const IrView& view, GraphBuilder& builder);

    /// These give an index in the graph's types, or kNone if the file does not say.
    Index read(Index type);
    Index ofExpression(Index expression);
    Index ofTensor(const Tensor& tensor) { return m_builder.addType(ValueType::of(tensor)); }

    QString text(Index type);
    /// "a, b".
    QString joined(std::span<const Index> types);

private:
    Index readAnew(Index type);
    Index tensorType(Index type);
    Index tupleType(Index type);
    std::optional<std::vector<Extent>> extents(Index type, Index list) const;
    QString description(Index type);

    const IrView& m_view;
    GraphBuilder& m_builder;
    std::vector<Index> m_typeOf;
    std::unordered_map<std::string, Index> m_tensorTypes;
    int m_depth = 0;
};

} // namespace irscope
