#include "model/formats/onnx/liftings/onnx_liftings.h"

#include "model/formats/onnx/liftings/liftings.h"

namespace irscope::onnx_liftings {

void Column::add(const char* names, Expr (*lift)(const OnnxCall&))
{
    m_column.add(names, [lift](const program::Call& c) { return lift(static_cast<const OnnxCall&>(c)); });
}

void Column::add(const char* names, Exprs (*lift)(const OnnxCall&))
{
    m_column.add(names, [lift](const program::Call& c) { return lift(static_cast<const OnnxCall&>(c)); });
}

} // namespace irscope::onnx_liftings

namespace irscope::onnx_format {

void addOnnxLiftings(OperatorRegistry& registry)
{
    onnx_liftings::Column column({registry, kLiftingColumn});
    addArithmetic(column);
    addAttention(column);
    addControl(column);
    addImages(column);
    addIndexing(column);
    addLayers(column);
    addNormalization(column);
    addQuantized(column);
    addRecurrent(column);
    addReductions(column);
    addResize(column);
    addShapes(column);
}

} // namespace irscope::onnx_format
