#include "model/formats/tvm/upgrade/rule_interpreter.h"

#include "model/core/text.h"
#include "model/formats/tvm/upgrade/expression_facts.h"

#include <QtEndian>

#include <algorithm>
#include <cmath>

namespace irscope::upgrade {
namespace {

template <typename Number>
QByteArray bytesOf(Number value)
{
    QByteArray bytes(sizeof(Number), '\0');
    qToLittleEndian(value, bytes.data());
    return bytes;
}

bool isAmong(const std::vector<std::string>& texts, std::string_view text)
{
    return std::ranges::find(texts, text) != texts.end();
}

} // namespace

Index RuleInterpreter::holder(const Path& path, Index record)
{
    return path.via ? m_table.reference(record, m_editor.symbol(*path.via)) : record;
}

Index RuleInterpreter::ownHolder(const Path& path, Index record)
{
    return path.via ? ownTarget(record, *path.via) : record;
}

Index RuleInterpreter::ownTarget(Index call, const Name& field)
{
    const Symbol symbol = m_editor.symbol(field);
    const Index target = m_table.reference(call, symbol);
    if (m_table.isNull(target))
        throw Refusal(call, u"Its field %1 refers to nothing."_s.arg(printable(field.text)));
    if (m_callCounts.empty()) {
        m_callCounts.resize(m_table.size());
        for (Index other = 0; other < m_table.size(); ++other) {
            const Index used = m_table.type(other) == m_table.type(call) ? m_table.reference(other, symbol) : kNone;
            if (used != kNone)
                ++m_callCounts[used];
        }
    }
    if (target >= m_callCounts.size() || m_callCounts[target] <= 1)
        return target;
    --m_callCounts[target];
    const Index copy = m_editor.appendCopy(target);
    m_editor.set(call, symbol, m_editor.referenceTo(copy));
    return copy;
}

Cell RuleInterpreter::required(const Path& path, Index record)
{
    const Cell cell = m_editor.cell(holder(path, record), m_editor.symbol(path.field));
    if (cell.kind == Cell::Kind::Absent)
        throw Refusal(record, u"The field %1, which its upgrade needs, is missing."_s.arg(printable(path.field.text)));
    return cell;
}

bool RuleInterpreter::holds(const Condition& condition, Index record)
{
    const auto field = [&] {
        return m_table.field(holder(condition.path, record), m_editor.symbol(condition.path.field));
    };
    using enum Condition::Kind;
    switch (condition.kind) {
    case Has:
    case Lacks:
        return (field() != nullptr) == (condition.kind == Has);
    case Is:
    case IsNot: {
        const auto text = m_editor.valueText(holder(condition.path, record), condition.path.field.text);
        return text && isAmong(condition.texts, *text) == (condition.kind == Is);
    }
    case IsNull:
    case IsSet: {
        const Index target = m_table.reference(field());
        return field() && (target != kNone && m_table.isNull(target)) == (condition.kind == IsNull);
    }
    case ArgumentCount:
        return m_table.items(m_table.reference(record, "args")).size() == condition.count;
    case Named:
        return isAmong(condition.texts, m_table.leafText(record));
    case HasKey:
        return m_table.keys(record) && std::ranges::any_of(*m_table.keys(record), [&](std::string_view key) {
                   return isAmong(condition.texts, key);
               });
    case Test:
        return condition.test(m_editor, record);
    }
    return false;
}

void RuleInterpreter::perform(const Action& action, Index record)
{
    const Path& path = action.path;
    const Symbol field = m_editor.symbol(path.field);
    const bool isPresent = m_table.field(holder(path, record), field) != nullptr;
    using enum Action::Kind;
    switch (action.kind) {
    case Fill:
    case Set:
        if (action.kind == Set || !isPresent) {
            const Index edited = ownHolder(path, record);
            const bool isText = action.value.kind == Value::Kind::Text;
            const FieldSchema* schema = isText ? m_editor.schemaOfField(edited, path.field.text) : nullptr;
            m_editor.set(edited, field, cellOf(action.value, record, schema));
        }
        break;
    case Drop:
        if (isPresent)
            m_editor.remove(ownHolder(path, record), field);
        break;
    case Move:
        if (isPresent)
            m_editor.move(ownHolder(path, record), field, m_editor.symbol(action.target));
        break;
    case Map:
        mapText(action, record);
        break;
    case Box: {
        const std::string_view number = required(path, record).text;
        m_editor.replace(record, field, Cell::literal(number), m_editor.referenceTo(m_editor.appendInteger(number)));
        break;
    }
    case Retype:
        retype(action, record);
        break;
    case Rename:
        if (const auto found = action.texts.find(m_table.leafText(record)); found != action.texts.end())
            m_editor.setLeafText(record, found->second);
        break;
    case Append:
        appendArguments(action.value, record);
        break;
    case Wrap:
        wrap(action, record);
        break;
    case Run:
        action.run(m_editor, record);
        break;
    }
}

void RuleInterpreter::mapText(const Action& action, Index record)
{
    const std::string& field = action.path.field.text;
    const auto text = m_editor.valueText(holder(action.path, record), field);
    const auto found = text ? action.texts.find(*text) : action.texts.end();
    if (found == action.texts.end())
        return;
    const Index edited = ownHolder(action.path, record);
    m_editor.set(edited, field, m_editor.textFor(m_editor.schemaOfField(edited, field), found->second));
}

void RuleInterpreter::retype(const Action& action, Index record)
{
    const Name& via = action.path.field;
    const Index current = via.text.empty() ? record : m_table.reference(record, m_editor.symbol(via));
    if (m_table.typeName(current) == action.target.text)
        return;
    const Index edited = via.text.empty() ? record : ownTarget(record, via);
    m_newTypes.resize(m_table.symbolCount());
    auto& known = m_newTypes[m_table.type(edited)];
    if (known.first != &action)
        known = {&action, m_table.intern(retyped(m_table.typeName(edited), action.target.text))};
    m_editor.retype(edited, known.second);
}

void RuleInterpreter::appendArguments(const Value& values, Index call)
{
    const auto old = m_table.items(m_table.reference(call, "args"));
    std::vector<Index> arguments(old.begin(), old.end());
    for (const Value& value : values.parts)
        arguments.push_back(recordOf(value, call));
    // New arrays, since the old ones may be shared.
    m_editor.set(call, "args", m_editor.referenceTo(m_editor.appendArray(arguments)));
    if (!m_table.items(m_table.reference(call, "type_args")).empty())
        m_editor.set(call, "type_args", m_editor.referenceTo(m_editor.appendArray({})));
}

/// The record becomes the outer call, so that all its users get that one's result.
void RuleInterpreter::wrap(const Action& action, Index call)
{
    const Index inner = m_editor.appendCopy(call);
    m_table.setField(inner, m_table.intern("_checked_type_"), Cell::null().text);
    m_editor.set(call, "op", m_editor.referenceTo(m_editor.appendLeaf("Op", action.target.text)));
    m_editor.set(call, "args", m_editor.referenceTo(m_editor.appendArray({&inner, 1})));
    m_editor.set(call, "attrs", cellOf(action.value, call, nullptr));
    m_editor.set(call, "type_args", m_editor.referenceTo(m_editor.appendArray({})));
}

Cell RuleInterpreter::cellOf(const Value& value, Index record, const FieldSchema* field)
{
    switch (value.kind) {
    case Value::Kind::Null:
        return Cell::null();
    case Value::Kind::Text:
        return m_editor.textFor(field, value.text);
    case Value::Kind::Copy:
        return required(value.path, record);
    default:
        return m_editor.referenceTo(recordOf(value, record));
    }
}

Index RuleInterpreter::recordOf(const Value& value, Index record)
{
    using enum Value::Kind;
    switch (value.kind) {
    case Null:
        return 0;
    case Text:
        return m_editor.appendString(value.text);
    case Integer:
        return m_editor.appendInteger(value.text);
    case Copy:
        return parseNumber<Index>(required(value.path, record).text).value_or(kNone);
    case Argument:
        return argumentOf(m_table, record, value.number);
    case Array: {
        std::vector<Index> items;
        items.reserve(value.parts.size());
        for (const Value& part : value.parts)
            items.push_back(recordOf(part, record));
        return m_editor.appendArray(items);
    }
    case Record:
        return newRecord(value, record);
    case Constant:
    case ConstantTuple:
        return takeAsConstant(value, record);
    case Zeros:
        return m_editor.appendConstant("float32", Integers{value.number},
                                       QByteArray(value.number * sizeof(float), '\0'));
    }
    return kNone;
}

Index RuleInterpreter::newRecord(const Value& value, Index record)
{
    const TypeSchema* type = m_editor.versionsOf(m_table.intern(value.text)).after;
    RecordEditor::Fields fields;
    for (const Value& part : value.parts)
        fields.emplace_back(part.name.text, cellOf(part, record, type ? type->field(part.name.text) : nullptr));
    return m_editor.appendRecord(value.text, fields);
}

Index RuleInterpreter::takeAsConstant(const Value& value, Index call)
{
    const std::string_view stored = required(value.path, call).text;
    Index made = kNone;
    if (value.kind == Value::Kind::Constant) {
        made = scalar(value, stored, call);
    } else {
        const auto numbers = m_table.items(parseNumber<Index>(stored).value_or(kNone));
        std::vector<Index> items(numbers.begin(), numbers.end());
        for (Index& item : items) {
            const auto* number = m_table.typeName(item).ends_with("Imm") ? m_table.field(item, "value") : nullptr;
            item = scalar(value, number ? number->text() : "", call);
        }
        made = m_editor.appendRecord("relay.Tuple", {{"fields", m_editor.referenceTo(m_editor.appendArray(items))}});
    }
    const Index attributes = ownHolder(value.path, call);
    const Symbol field = m_editor.symbol(value.path.field);
    const TypeSchema* type = m_editor.versionsOf(m_table.type(attributes)).after;
    m_editor.remove(attributes, field,
                    value.kind == Value::Kind::Constant ? Cell::literal(stored) : Cell::reference(stored),
                    m_editor.referenceTo(made));
    // TVM may go on writing a field that it no longer reads.
    if (type && type->field(value.path.field.text))
        m_editor.set(attributes, field, Cell::null());
    return made;
}

Index RuleInterpreter::scalar(const Value& value, std::string_view number, Index call)
{
    const QString field = printable(value.path.field.text);
    const auto integer = parseNumber<std::int32_t>(number);
    const auto wide = parseNumber<double>(number);
    if (value.text == "int32" && integer)
        return m_editor.appendConstant(value.text, {}, bytesOf(*integer));
    if (value.text == "int32" || !wide)
        throw Refusal(call, u"Its %1 is no number of type %2."_s.arg(field, printable(value.text)));

    const auto narrow = static_cast<float>(*wide);
    const bool isExact = narrow == *wide || std::isnan(*wide);
    if (!isExact && value.isCastToInput) {
        const auto input = tensorFactsOf(m_table, argumentOf(m_table, call, 0));
        if (!input || input->dtype != value.text)
            return m_editor.appendConstant("float64", {}, bytesOf(*wide));
    } else if (!isExact) {
        if (!std::isnormal(narrow))
            throw Refusal(call, u"Its %1 must now be a float32, which cannot hold %2."_s.arg(field, numberText(*wide)));
        m_editor.remark(Severity::Warning, call,
                        u"%1 was a double and must now be a float32, so it is rounded; results can differ in the "
                        "last place"_s.arg(field));
    }
    return m_editor.appendConstant(value.text, {}, bytesOf(narrow));
}

} // namespace irscope::upgrade
