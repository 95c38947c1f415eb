#include "model/formats/tosa/tosa_program.h"

#include <algorithm>

namespace irscope::tosa {
namespace {

auto isNamed(std::string_view field)
{
    return [name = QLatin1StringView(field.data(), std::ssize(field))](const Attribute& it) { return it.name == name; };
}

template <typename Content>
const Content* contentOf(const AttributeValue* value)
{
    return value ? std::get_if<Content>(&value->value) : nullptr;
}

} // namespace

program::Types TosaOperator::resultTypes(const program::OperandTypes& /*in*/) const
{
    throw program::Unsupported(u"%1 must first be lifted into core operators"_s.arg(spelling));
}

program::Arrays TosaOperator::evaluate(program::Evaluation& /*run*/) const
{
    throw program::Unsupported(u"%1 must first be lifted into core operators"_s.arg(spelling));
}

const AttributeValue* TosaOperator::find(std::string_view field) const
{
    const auto found = std::find_if(attributes.begin(), attributes.end(), isNamed(field));
    return found == attributes.end() ? nullptr : &found->value;
}

bool TosaOperator::flag(std::string_view field) const
{
    const bool* found = contentOf<bool>(find(field));
    return found && *found;
}

std::int64_t TosaOperator::integer(std::string_view field) const
{
    const Ints numbers = integers(field);
    return numbers.empty() ? 0 : numbers.front();
}

double TosaOperator::real(std::string_view field) const
{
    const auto* found = contentOf<float>(find(field));
    return found ? *found : static_cast<double>(integer(field));
}

QString TosaOperator::word(std::string_view field) const
{
    const auto* found = contentOf<QString>(find(field));
    return found ? *found : QString();
}

Ints TosaOperator::integers(std::string_view field) const
{
    const AttributeValue* found = find(field);
    return found ? integersOf(*found) : Ints();
}

void TosaOperator::become(std::string_view op)
{
    definition = findDefinition(op);
    signature = definition->from1 ? &*definition->from1 : nullptr;
    spelling = qt(op);
}

void TosaOperator::set(std::string_view field, AttributeValue content)
{
    const auto found = std::find_if(attributes.begin(), attributes.end(), isNamed(field));
    (found == attributes.end() ? attributes.emplace_back() : *found) = {qt(field), std::move(content)};
}

std::optional<AttributeValue> TosaOperator::remove(std::string_view field)
{
    const auto found = std::find_if(attributes.begin(), attributes.end(), isNamed(field));
    if (found == attributes.end())
        return {};
    AttributeValue removed = std::move(found->value);
    attributes.erase(found);
    return removed;
}

Index operandFor(const Operation& operation, std::string_view field)
{
    const std::size_t position = operatorOf(operation).definition->positionOf(field);
    return position < operation.operands.size() ? operation.operands[position] : kNone;
}

Index ownerOf(const Operation& operation, const MovedField& moved)
{
    const std::vector<Role>& roles = operatorOf(operation).definition->before1.value().operands;
    const auto found = std::ranges::find(roles, moved.type, &Role::name);
    return found == roles.end() ? operation.results.front() : operation.operands[found - roles.begin()];
}

bool TosaProgram::isNested(Index region) const
{
    return !std::ranges::binary_search(functions, region);
}

Index TosaProgram::usedRegionCount() const
{
    return functions.size() > 1 ? functions[1] : static_cast<Index>(regions.size());
}

Index TosaProgram::addValue(SsaValue value)
{
    values.push_back(std::move(value));
    return static_cast<Index>(values.size() - 1);
}

Index TosaProgram::addOperation(Operation operation)
{
    operations.push_back(std::move(operation));
    return static_cast<Index>(operations.size() - 1);
}

QString TosaProgram::describe(const Operation& operation) const
{
    const QString name = operation.results.empty() ? QString() : values[operation.results.front()].name;
    return name.isEmpty() ? operation.op->name() : operation.op->name() + u' ' + quoted(name);
}

std::shared_ptr<const Tensor> TosaProgram::dataOf(Index value) const
{
    if (const Index variable = variableOf(value); variable != kNone && variables[variable].value == value)
        return variables[variable].initial;
    const Index producer = values[value].producer;
    return producer == kNone ? nullptr : operatorOf(operations[producer]).value;
}

std::optional<Ints> TosaProgram::constantOf(Index value) const
{
    const std::shared_ptr<const Tensor> data = isVariable(value) ? nullptr : dataOf(value);
    const DType dtype = storageOf(values[value].type.dtype);
    if (!data || isBlockScaled(dtype))
        return {};
    Ints numbers(data->elementCount());
    for (std::size_t position = 0; position < numbers.size(); ++position) {
        const std::uint64_t bits = dtype.bitsAt(data->stored.data(), position);
        numbers[position] = dtype.isFloat() ? static_cast<std::int64_t>(bits) : dtype.integerOf(bits);
    }
    return numbers;
}

std::optional<Ints> TosaProgram::integersOf(const Operation& operation, std::string_view field) const
{
    const Index operand = operandFor(operation, field);
    return operand == kNone ? operatorOf(operation).integers(field) : constantOf(operand);
}

} // namespace irscope::tosa
