#include "model/formats/tvm/lift/record_call.h"

namespace irscope::tvm {
namespace {

/// Lists of pairs are the deepest that an operator has. Shared records could make a deeper one huge.
constexpr int kDeepestList = 2;
constexpr std::size_t kLongestInnerList = 64;

AttributeValue numberIn(std::string_view text)
{
    if (const auto integer = parseNumber<std::int64_t>(text))
        return {*integer};
    if (const auto real = parseNumber<double>(text))
        return {*real};
    if (text == "true" || text == "false")
        return {text == "true"};
    return {decodedText(text)};
}

} // namespace

AttributeValue RecordCall::valueOf(Index record, int depth) const
{
    const Form form = m_view.form(record);
    if (form == Form::Null)
        return {};
    if (form == Form::Number)
        return numberIn(m_view.numberText(record));
    const std::span<const Index> items = m_view.items(record);
    if (form != Form::Array || depth >= kDeepestList || (depth > 0 && items.size() > kLongestInnerList))
        return {m_view.field(record, "value") ? m_view.text(record, "value") : m_view.name(record)};
    AttributeValue::List values;
    values.reserve(items.size());
    for (const Index item : items)
        values.push_back(valueOf(item, depth + 1));
    return {std::move(values)};
}

AttributeValue RecordCall::attribute(std::string_view name) const
{
    const IrView::Field* field = m_view.field(m_attributes, name);
    if (!field)
        return {};
    const FieldKind kind = m_view.kind(m_attributes, *field);
    if (kind == FieldKind::Ref)
        return valueOf(m_view.table().reference(field), 0);
    if (field->text() == "null" && (kind != FieldKind::Text || !field->isString()))
        return {};
    if (kind == FieldKind::Text || kind == FieldKind::Dtype)
        return {decodedText(field->text())};
    return numberIn(field->text());
}

Index RecordCall::argument(std::size_t position) const
{
    const std::span<const Index> arguments = m_view.list(m_record, "args");
    return position < arguments.size() ? arguments[position] : kNone;
}

AttributeValue RecordCall::literal(std::size_t position) const
{
    const program::Term& operand = builder().program().terms[term(position)];
    if (const auto* size = operand.as<program::Dim>(); size && size->isStatic())
        return {*size->number()};
    const auto* other = operand.as<program::Term::Other>();
    return other ? valueOf(other->record, 0) : AttributeValue();
}

} // namespace irscope::tvm
