#include "model/program/operator.h"

namespace irscope::program {

const Type& OperandTypes::operator[](std::size_t position) const
{
    require(position < m_types.size(), "an operand is missing");
    return *m_types[position];
}

Shape OperandTypes::resolve(Shape shape) const
{
    for (Dim& extent : shape)
        extent = resolve(extent);
    return shape;
}

DType OperandTypes::commonDType(std::size_t first, std::size_t last) const
{
    const DType dtype = (*this)[first].dtype;
    for (std::size_t position = first; position < std::min(last, size()); ++position)
        require(m_types[position]->dtype == dtype, "the operands' dtypes differ: %1 and %2", dtype,
                m_types[position]->dtype);
    return dtype;
}

std::int64_t Evaluation::sizeOf(const Dim& extent) const
{
    if (const std::optional<std::int64_t> size = extent.evaluated(symbols).number())
        return *size;
    throw Failure(u"an extent has no value, or is too large"_s);
}

Ints Evaluation::resultShape(std::size_t result) const
{
    Ints shape;
    shape.reserve(resultTypes[result].shape.size());
    for (const Dim& extent : resultTypes[result].shape)
        shape.push_back(sizeOf(extent));
    return shape;
}

Arrays evaluate(const Operator& op, std::span<const Array> operands, SymbolValues& symbols, Progress& progress)
{
    Types types(operands.size());
    std::vector<const Type*> pointers(operands.size());
    for (std::size_t position = 0; position < operands.size(); ++position)
        pointers[position] = &(types[position] = operands[position].type());
    Evaluation run{operands, op.resultTypes(OperandTypes(pointers, &symbols)), symbols, progress};
    return op.evaluate(run);
}

} // namespace irscope::program
