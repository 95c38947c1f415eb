#pragma once

#include "model/formats/onnx/export/nodes.h"

namespace irscope::onnx_export {

/// Where a running model finds the value of each symbolic size. A region works on a copy of the scope around it.
class SizeScope {
public:
    /// For the extents that have no source yet.
    void addShapeOf(Expr tensor);
    /// These two replace what is known of the symbol, as a run does.
    void setToAxis(const Dim& symbol, Expr tensor, std::int64_t axis);
    void setToElement(const Dim& symbol, Expr tensor, std::int64_t position);

    /// As int64[1], computed once. Throws Unsupported if nothing gives the extent a value.
    Expr tensorFor(Builder& builder, const Dim& extent);

private:
    struct Origin {
        Expr tensor;
        std::int64_t position = 0;
        bool isElement = false; ///< rather than an axis
    };

    void set(const Dim& symbol, const Origin& origin);
    Expr computed(Builder& builder, const Dim& extent);

    QHash<QString, Origin> m_origins;
    QHash<QString, Expr> m_tensors;
};

} // namespace irscope::onnx_export
