#include "model/formats/onnx/export/size_scope.h"

#include "model/program/dim_parts.h"

namespace irscope::onnx_export {

void SizeScope::addShapeOf(Expr tensor)
{
    for (std::int64_t axis = 0; axis < tensor.rank(); ++axis) {
        const Dim& extent = tensor.shape()[axis];
        const bool isArgument = tensor.builder().program().values[tensor.value()].producer == kNone;
        // A formula is computed from its symbols, so that no tensor is kept only for its shape.
        if (extent.isStatic() || (!isArgument && extent.symbolName().isEmpty()))
            continue;
        if (const QString key = uniqueText(extent); !m_origins.contains(key))
            m_origins.insert(key, {tensor, axis});
    }
}

void SizeScope::set(const Dim& symbol, const Origin& origin)
{
    if (symbol.symbolName().isEmpty())
        return;
    if (m_origins.contains(symbol.symbolName()))
        m_tensors.clear();
    m_origins.insert(symbol.symbolName(), origin);
}

void SizeScope::setToAxis(const Dim& symbol, Expr tensor, std::int64_t axis)
{
    set(symbol, {tensor, axis});
}

void SizeScope::setToElement(const Dim& symbol, Expr tensor, std::int64_t position)
{
    set(symbol, {tensor, position, true});
}

Expr SizeScope::computed(Builder& builder, const Dim& extent)
{
    if (const auto origin = m_origins.constFind(uniqueText(extent)); origin != m_origins.cend()) {
        if (origin->isElement)
            return cast(slice(flatten(origin->tensor), 0, {origin->position, 1}), DType::Int64);
        return addNode("Shape", {origin->tensor}, {DType::Int64, {1}},
                       {intAttribute("start", origin->position), intAttribute("end", origin->position + 1)});
    }
    const DimParts parts = partsOf(extent);
    if (parts.kind == DimParts::Leaf)
        throw Unsupported(u"it needs the size %1, which no tensor's shape gives"_s.arg(printable(extent.text())));
    const Expr left = tensorFor(builder, parts.left);
    const Expr right = tensorFor(builder, parts.right);
    const bool isPositive = parts.left.isNeverNegative() && parts.right.isNeverNegative();
    return binary(parts.kind == DimParts::Sum        ? Binary::Add
                  : parts.kind == DimParts::Product  ? Binary::Multiply
                  : parts.kind == DimParts::Quotient ? (isPositive ? Binary::Divide : Binary::FloorDivide)
                  : parts.kind == DimParts::Minimum  ? Binary::Min
                                                     : Binary::Max,
                  left, right);
}

Expr SizeScope::tensorFor(Builder& builder, const Dim& extent)
{
    if (extent.isStatic())
        return sizes(builder, {extent});
    if (extent.isUnknown())
        throw Unsupported(u"it needs a size whose formula is too long"_s);
    const QString key = uniqueText(extent);
    if (!m_tensors.contains(key)) {
        const Expr tensor = computed(builder, extent);
        m_tensors.insert(key, tensor);
    }
    return m_tensors.value(key);
}

} // namespace irscope::onnx_export
