#include "model/formats/tosa/tosa_call.h"

#include "model/program/expressions.h"

#include <algorithm>

namespace irscope::tosa {

TosaCall::TosaCall(program::Builder& builder, const TosaProgram& source, const Operation& operation,
                   std::span<const Index> operandTerms)
    : Call(builder, operation.op->name(), operandTerms)
    , m_source(source)
    , m_operation(operation)
{
}

AttributeValue TosaCall::attribute(std::string_view name) const
{
    const AttributeValue* value = op().find(name);
    return value ? *value : AttributeValue();
}

DType TosaCall::resultDType() const
{
    return storageOf(m_source.values[m_operation.results.front()].type.dtype);
}

bool TosaCall::ignoresNan() const
{
    return (has("nan_mode") ? text("nan_mode") : op().definition->nanModeIn(m_source.version)) == u"IGNORE";
}

program::Expr TosaCall::tensor(std::string_view field) const
{
    if (const std::size_t position = op().definition->positionOf(field); position < size())
        return (*this)[position];
    return program::sizes(builder(), program::shapeOf(integers(field)));
}

Shape TosaCall::extents(std::string_view field) const
{
    if (const std::optional<Ints> numbers = m_source.integersOf(m_operation, field))
        return program::shapeOf(*numbers);
    const program::Array folded = builder().constantOf(tensor(field));
    if (folded.isNull())
        return readSizes(tensor(field), field == "offset" || field == "border");
    return program::shapeOf({folded.data<std::int64_t>(), static_cast<std::size_t>(folded.size())});
}

bool TosaCall::isZero(std::string_view field) const
{
    const std::optional<Ints> numbers = m_source.integersOf(m_operation, field);
    return numbers && std::ranges::count(*numbers, 0) == std::ssize(*numbers);
}

} // namespace irscope::tosa
