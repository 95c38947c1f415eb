#include "model/formats/tvm/relax/liftings.h"

#include <algorithm>

namespace irscope::relax {
namespace {

class RestatedCall : public Call {
public:
    RestatedCall(const Call& original, std::span<const Index> operands, const RelayOperator::Attributes& attributes)
        : Call(original.builder(), original.name(), operands)
        , m_original(original)
        , m_attributes(attributes)
    {
    }

    AttributeValue attribute(std::string_view name) const override
    {
        const auto own = std::ranges::find(m_attributes, name, &RelayOperator::Attributes::value_type::first);
        return own == m_attributes.end() ? m_original.attribute(name) : AttributeValue{own->second};
    }

private:
    const Call& m_original;
    const RelayOperator::Attributes& m_attributes;
};

bool hasUntypedOperand(const Call& call)
{
    const Program& program = call.builder().program();
    return std::ranges::any_of(call.terms(), [&](Index term) {
        return std::ranges::any_of(program.valuesIn(term),
                                   [&](Index value) { return !program.values[value].type.isKnown(); });
    });
}

Dim sizeInTerm(const Call& call, Index term)
{
    const Dim* size = call.builder().program().terms[term].as<Dim>();
    return size ? *size : throw MissingType();
}

} // namespace

Lifted RelayOperator::operator()(const Call& call, const Attributes& attributes) const
{
    return onTerms(call.terms(), call, attributes);
}

Lifted RelayOperator::on(const Exprs& operands, const Call& call, const Attributes& attributes) const
{
    std::vector<Index> terms(operands.size());
    std::ranges::transform(operands, terms.begin(), [&](Expr tensor) { return call.builder().termOf(tensor); });
    return onTerms(terms, call, attributes);
}

Lifted RelayOperator::onTerms(std::span<const Index> operands, const Call& call, const Attributes& attributes) const
{
    return m_lifting.lift(RestatedCall(call, operands, attributes));
}

void Column::add(const char* names, const std::function<Lifted(const RecordCall&)>& lift)
{
    m_column.add(("relax." + QByteArray(names).replace(" ", " relax.")).constData(), [lift](const Call& call) {
        try {
            return lift(static_cast<const RecordCall&>(call));
        } catch (const MissingType&) {
            // Relax has operands that are no tensors, so there may be no earlier operation to blame.
            if (hasUntypedOperand(call))
                throw;
            throw Unsupported(u"one of its operands is of a kind that is not understood"_s);
        }
    });
}

void Column::addAlias(const char* name, const char* relayName)
{
    add(name, [same = relay(relayName)](const Call& call) { return same(call); });
}

void Column::addAsInRelay(const char* names)
{
    for (const QByteArray& name : QByteArray(names).split(' '))
        addAlias(name.constData(), name.constData());
}

bool hasChange(const RecordCall& call, Change change)
{
    static constexpr std::pair<Change, Release> kSince[]{{Change::PadModeHolds, {0, 21}},
                                                         {Change::CeilModeDropsWindowInPadding, {0, 23}},
                                                         {Change::TiesGoToEven, {0, 24}},
                                                         {Change::ResizeRoundsWholeFactors, {0, 24}}};
    const Release since = std::ranges::find(kSince, change, &std::pair<Change, Release>::first)->second;
    const Provenance& writer = call.view().schema().provenance();
    if (!writer.release || (writer.isDevelopment && writer.release == since)) {
        throw Unsupported(
            u"its meaning changed in TVM %1, and the file does not say whether it was written before that"_s.arg(
                since.text()));
    }
    return *writer.release >= since;
}

Shape sizesAt(const Call& call, std::size_t position)
{
    const Term& operand = call.builder().program().terms[call.term(position)];
    if (const auto* tuple = operand.as<Term::Tuple>()) {
        Shape fields(tuple->fields.size());
        std::ranges::transform(tuple->fields, fields.begin(), [&](Index field) { return sizeInTerm(call, field); });
        return fields;
    }
    const Shape* shape = operand.as<Shape>();
    if (!shape)
        throw MissingType();
    if (std::ranges::any_of(*shape, &Dim::isUnknown))
        throw Unsupported(u"one of its sizes is an expression that is not understood"_s);
    return *shape;
}

Dim sizeAt(const Call& call, std::size_t position)
{
    return sizeInTerm(call, call.term(position));
}

std::optional<double> numberAt(const RecordCall& call, std::size_t position)
{
    const AttributeValue literal = call.literal(position);
    if (const auto* integer = std::get_if<std::int64_t>(&literal.value))
        return static_cast<double>(*integer);
    const auto* real = std::get_if<double>(&literal.value);
    return real ? std::optional(*real) : std::nullopt;
}

Expr tensorAt(const RecordCall& call, std::size_t position)
{
    const Term& operand = call.builder().program().terms[call.term(position)];
    if (!operand.as<Dim>() && !numberAt(call, position))
        return call[position];
    const DType dtype = DType::parse(call.view().dtype(call.argument(position)));
    if (!dtype.isKnown())
        throw MissingType();
    return operand.as<Dim>() ? cast(sizeOf(call.builder(), *operand.as<Dim>()), dtype)
                             : scalar(call.builder(), dtype, numberAt(call, position).value_or(0));
}

} // namespace irscope::relax
