#include "model/program/lifting.h"

#include "model/registry/operator_registry.h"

#include <cmath>

namespace irscope::program {
namespace {

/// False if it holds anything but numbers. Readers nest lists only a few levels deep.
template <typename Number>
bool appendNumbers(const AttributeValue& attribute, std::vector<Number>& numbers)
{
    const auto append = [&]<typename Held>(const Held& held) {
        if constexpr (std::is_same_v<Held, AttributeValue::List>) {
            numbers.reserve(held.size());
            return std::ranges::all_of(held, [&](const AttributeValue& item) { return appendNumbers(item, numbers); });
        } else if constexpr (std::is_floating_point_v<Held> && std::is_integral_v<Number>) {
            return static_cast<double>(numbers.emplace_back(truncated(held))) == held;
        } else if constexpr (std::is_arithmetic_v<Held>) {
            numbers.push_back(static_cast<Number>(held));
            return true;
        } else {
            return false;
        }
    };
    return std::visit(append, attribute.value);
}

} // namespace

Index Call::term(std::size_t position) const
{
    if (position >= size())
        throw TypeError(u"it has %1, and needs more"_s.arg(counted(std::ssize(m_terms), u"operand"_s)));
    return m_terms[position];
}

Expr Call::tensorIn(Index term, std::size_t position) const
{
    const Program& program = m_builder.program();
    const auto* tensor = program.terms[term].as<Term::Tensor>();
    if (!tensor && program.terms[term].as<Term::Tuple>())
        throw TypeError(u"operand %1 is the tuple %2, not a tensor"_s.arg(position + 1).arg(program.typeText(term)));
    if (!tensor || !program.values[tensor->value].type.isKnown())
        throw MissingType();
    return {m_builder, tensor->value};
}

Exprs Call::tuple(std::size_t position) const
{
    const auto* fields = m_builder.program().terms[term(position)].as<Term::Tuple>();
    if (!fields)
        throw TypeError(
            u"operand %1 is %2, not a tuple"_s.arg(QString::number(position + 1), (*this)[position].type().text()));
    Exprs tensors;
    tensors.reserve(fields->fields.size());
    for (const Index field : fields->fields)
        tensors.push_back(tensorIn(field, position));
    return tensors;
}

Expr Call::weight(std::size_t position, const std::function<Type()>& implied) const
{
    if (const auto* tensor = m_builder.program().terms[term(position)].as<Term::Tensor>()) {
        const SsaValue& value = m_builder.program().values[tensor->value];
        if (value.producer == kNone && value.type == Type())
            m_builder.setType({m_builder, tensor->value}, implied());
    }
    return (*this)[position];
}

Unsupported Call::unknownValue(std::string_view name) const
{
    return Unsupported(u"its attribute %1 is %2, which is not understood"_s.arg(
        printable(name), printable(elided(attribute(name).text(), 60))));
}

std::int64_t Call::integer(std::string_view name) const
{
    const Ints numbers = integers(name);
    return numbers.size() == 1 ? numbers.front() : throw unknownValue(name);
}

double Call::real(std::string_view name) const
{
    const std::vector<double> numbers = reals(name);
    return numbers.size() == 1 ? numbers.front() : throw unknownValue(name);
}

QString Call::text(std::string_view name) const
{
    const AttributeValue value = attribute(name);
    return value.isNull() ? QString() : value.text();
}

DType Call::dtype(std::string_view name, DType unset) const
{
    const QString word = text(name);
    const DType parsed = word.isEmpty() || word == u"void" ? unset : DType::parse(word);
    return parsed.isKnown() ? parsed : throw unknownValue(name);
}

Ints Call::integers(std::string_view name) const
{
    const AttributeValue value = attribute(name);
    Ints numbers;
    if (!value.isNull() && !appendNumbers(value, numbers))
        throw unknownValue(name);
    return numbers;
}

std::vector<double> Call::reals(std::string_view name) const
{
    const AttributeValue value = attribute(name);
    std::vector<double> numbers;
    if (!value.isNull() && !appendNumbers(value, numbers))
        throw unknownValue(name);
    return numbers;
}

Exprs Call::typesOnly(Types types, const QString& reason) const
{
    std::vector<Index> operands;
    for (const Index operand : m_terms)
        std::ranges::copy(m_builder.program().valuesIn(operand), std::back_inserter(operands));
    return m_builder.addOpaque(m_name, reason, operands, std::move(types));
}

LiftingColumn::LiftingColumn(OperatorRegistry& registry, QString column)
    : m_registry(registry)
    , m_column(std::move(column))
{
    // So that the registry's views can show the column.
    [[maybe_unused]] static const bool isShown =
        QMetaType::registerConverter<Lifting, QString>([](const Lifting&) { return u"into core operators"_s; });
}

void LiftingColumn::add(const char* names, std::function<Lifted(const Call&)> lift)
{
    const QVariant cell = QVariant::fromValue(Lifting{std::move(lift)});
    for (const QString& name : QString::fromLatin1(names).split(u' '))
        m_registry.set(m_registry.registerOrGet(name), m_column, cell, OperatorRegistry::kBuiltInPriority,
                       u"built in"_s);
}

Lifting LiftingColumn::find(const QString& name) const
{
    return m_registry.map<Lifting>(m_column).get(name, {});
}

Index liftCall(const Lifting& lifting, const Call& call)
{
    const Lifted result = lifting.lift(call);
    if (const Expr* tensor = std::get_if<Expr>(&result))
        return call.builder().termOf(*tensor);
    const Exprs* fields = std::get_if<Exprs>(&result);
    return fields ? call.builder().tupleOf(*fields) : std::get<Index>(result);
}

} // namespace irscope::program
