#include "model/formats/tvm/json/attribute_reader.h"

#include "model/core/text.h"
#include "model/formats/tvm/json/tir_expression.h"

#include <algorithm>
#include <array>

namespace irscope {
namespace {

constexpr int kDeepestAttribute = 6;
constexpr qint64 kLeastBudget = 500'000;
constexpr qint64 kBudgetPerRecord = 8;
constexpr qint64 kBytesPerItem = 64;
constexpr std::size_t kMostSpans = 8;
constexpr qsizetype kLongestObjectText = 4000;

/// What every expression has, and the graph shows elsewhere.
constexpr std::array<std::string_view, 5> kExpressionFields{"span", "_checked_type_", "struct_info_", "ty",
                                                            "virtual_device_"};

template <typename Number>
std::optional<AttributeValue> parsedAs(std::string_view text)
{
    const auto number = parseNumber<Number>(text);
    return number ? std::optional(AttributeValue{*number}) : std::nullopt;
}

std::optional<AttributeValue> parsedBool(std::string_view text)
{
    if (text == "1" || text == "true")
        return AttributeValue{true};
    return text == "0" || text == "false" ? std::optional(AttributeValue{false}) : std::nullopt;
}

/// TVM keeps a double whatever the dtype, so narrow it only if no bit is lost.
std::optional<AttributeValue> parsedFloat(std::string_view text)
{
    const auto number = parseNumber<double>(text);
    const auto narrow = parseNumber<float>(text);
    return number && narrow && *narrow == *number ? std::optional(AttributeValue{*narrow}) : std::nullopt;
}

/// By a dtype or a C++ type, and where the number does not fit that, by the widest type that it does.
std::optional<AttributeValue> parsedNumber(std::string_view text, std::string_view type, bool isFloat)
{
    using Parser = std::optional<AttributeValue> (*)(std::string_view);
    static const std::map<std::string_view, Parser> kParsers{
        {"bool", parsedBool},
        {"uint1", parsedBool},
        {"int8", parsedAs<std::int8_t>},
        {"int16", parsedAs<std::int16_t>},
        {"int32", parsedAs<std::int32_t>},
        {"int", parsedAs<std::int32_t>},
        {"uint8", parsedAs<std::uint8_t>},
        {"uint16", parsedAs<std::uint16_t>},
        {"uint32", parsedAs<std::uint32_t>},
        {"uint64", parsedAs<std::uint64_t>},
        {"uint64_t", parsedAs<std::uint64_t>},
        {"float32", parsedFloat},
    };
    const auto parser = kParsers.find(type);
    std::optional<AttributeValue> number = parser == kParsers.end() ? std::nullopt : parser->second(text);
    if (!number && !isFloat)
        number = parsedAs<std::int64_t>(text);
    if (!number && !isFloat)
        number = parsedAs<std::uint64_t>(text);
    return number ? number : parsedAs<double>(text);
}

AttributeValue tensorValue(std::shared_ptr<const Tensor> tensor)
{
    return tensor ? AttributeValue{std::move(tensor)} : AttributeValue{u"unreadable tensor"_s};
}

} // namespace

AttributeReader::AttributeReader(const IrView& view, TypeReader& types)
    : m_view(view)
    , m_types(types)
    , m_names(view.table().symbolCount())
    , m_budget(kLeastBudget + kBudgetPerRecord * view.table().size())
{
}

const QString& AttributeReader::nameOf(Symbol symbol)
{
    if (m_names[symbol].isNull())
        m_names[symbol] = decodedText(m_view.table().nameOf(symbol));
    return m_names[symbol];
}

std::vector<Attribute> AttributeReader::read(Index record)
{
    std::vector<Attribute> attributes;
    const Form form = m_view.form(record);
    if (form == Form::Map || form == Form::DictAttrs) {
        if (wasCutShort())
            return attributes;
        for (const IrView::Entry& entry : m_view.entries(record))
            appendEntry(entry, attributes);
        std::ranges::stable_sort(attributes, std::less(), &Attribute::name);
        return attributes;
    }
    const RecordTable& table = m_view.table();
    std::vector<std::pair<const FileSchema::FieldFacts*, const IrView::Field*>> fields;
    for (const IrView::Field& field : table.fields(record)) {
        if (std::ranges::find(kExpressionFields, table.nameOf(field.name())) == kExpressionFields.end())
            fields.emplace_back(&m_view.schema().field(table.type(record), field.name()), &field);
    }
    std::ranges::sort(fields); // a type's facts lie in the order of their declaration
    attributes.reserve(fields.size());
    for (const auto& [facts, field] : fields)
        attributes.push_back({nameOf(field->name()), fieldValue(record, *field, *facts)});
    return attributes;
}

/// A map of tensors, such as a module's const_name_to_constant, is spread out: as one text it would lose their values.
void AttributeReader::appendEntry(const IrView::Entry& entry, std::vector<Attribute>& attributes)
{
    const std::vector<IrView::Entry> inner =
        m_depth == 0 && !wasCutShort() ? m_view.entries(entry.value) : std::vector<IrView::Entry>();
    const auto isTensor = [&](const IrView::Entry& it) {
        return m_view.form(it.value) == Form::NDArray || m_view.form(it.value) == Form::Constant;
    };
    if (std::ranges::none_of(inner, isTensor))
        return attributes.push_back({entry.key, value(entry.value)});
    for (const IrView::Entry& member : inner)
        attributes.push_back({entry.key + u'.' + member.key, value(member.value)});
}

AttributeValue AttributeReader::fieldValue(Index record, const IrView::Field& field,
                                           const FileSchema::FieldFacts& facts)
{
    const std::string_view text = field.text();
    --m_budget;
    if (text == "null" && (facts.kind != FieldKind::Text || !field.isString()))
        return {};
    if (!facts.isCertain)
        return {decodedText(text) + u" (a number or a record)"_s};
    std::optional<AttributeValue> parsed;
    switch (facts.kind) {
    case FieldKind::Ref:
        if (parseNumber<Index>(text))
            return value(parseNumber<Index>(text).value_or(kNone));
        break;
    case FieldKind::Tensor:
        return tensorValue(m_view.tensor(record, field));
    case FieldKind::Bool:
        parsed = parsedBool(text);
        break;
    case FieldKind::Int:
    case FieldKind::Float:
        parsed = parsedNumber(text, facts.declared ? std::string_view(facts.declared->declared) : "",
                              facts.kind == FieldKind::Float);
        break;
    case FieldKind::Dtype:
        if (text.empty() || text == "void")
            return {};
        break;
    case FieldKind::Text:
        break;
    }
    return parsed ? *parsed : string(text);
}

AttributeValue AttributeReader::value(Index record)
{
    --m_budget;
    ++m_depth;
    AttributeValue found = unguardedValue(record);
    --m_depth;
    return found;
}

AttributeValue AttributeReader::unguardedValue(Index record)
{
    const RecordTable& table = m_view.table();
    if (record >= table.size())
        return {u"missing record"_s};
    switch (m_view.form(record)) {
    case Form::Null:
        return {};
    case Form::Array:
        return list(record);
    case Form::Number:
        return number(record);
    case Form::String:
        return wasCutShort() ? AttributeValue{m_view.name(record)} : string(table.leafText(record));
    case Form::Constant:
    case Form::NDArray:
        return tensorValue(m_view.tensor(record));
    case Form::Type:
        return {m_types.text(record)};
    case Form::Tir:
    case Form::TirVar:
    case Form::Literal:
        return {m_view.typeName(record).ends_with("StringImm") ? m_view.name(record) : shortTirText(m_view, record)};
    default:
        return {objectText(record)};
    }
}

AttributeValue AttributeReader::number(Index record) const
{
    const std::string_view type = m_view.typeName(record);
    const std::string dtype = type == "runtime.BoxBool" ? "bool" : m_view.dtype(record).toStdString();
    const bool isFloat = type == "FloatImm" || type == "runtime.BoxFloat";
    const auto parsed = parsedNumber(m_view.numberText(record), dtype, isFloat);
    return parsed ? *parsed : AttributeValue{m_view.name(record)};
}

AttributeValue AttributeReader::list(Index record)
{
    const auto items = m_view.items(record);
    if (m_depth > kDeepestAttribute || wasCutShort())
        return {u"[%1]"_s.arg(counted(static_cast<qint64>(items.size()), u"item"_s))};
    AttributeValue::List values;
    values.reserve(items.size());
    for (const Index item : items)
        values.push_back(value(item));
    return {std::move(values)};
}

AttributeValue AttributeReader::string(std::string_view bytes)
{
    m_budget -= static_cast<qint64>(bytes.size()) / kBytesPerItem;
    return {decodedText(bytes.substr(0, wasCutShort() && m_depth > 1 ? kLongestObjectText : bytes.size()))};
}

QString AttributeReader::objectText(Index record)
{
    const Form form = m_view.form(record);
    const bool isMap = form == Form::Map || form == Form::DictAttrs;
    const bool isCode = isExpression(form) || form == Form::PrimFunc || form == Form::Module;
    const QString type = isMap ? QString() : nameOf(m_view.table().type(record));
    if (isCode || m_view.table().leaf(record) || m_view.typeName(record) == "TargetKind") {
        const QString name = m_view.name(record);
        return name.isEmpty() ? type : name;
    }
    if (m_depth > kDeepestAttribute || wasCutShort())
        return type + u"(…)"_s;
    QStringList members;
    for (const Attribute& member : read(record))
        members << member.name + (isMap ? u": "_s : u"="_s) + member.value.text();
    const QString joined = elided(members.join(u", "_s), kLongestObjectText);
    m_budget -= joined.size() / kBytesPerItem;
    return isMap ? u'{' + joined + u'}' : type + u'(' + joined + u')';
}

QString AttributeReader::spanText(Index span) const
{
    const auto sequence = m_view.list(span, "spans");
    QStringList places;
    for (const Index part : sequence.empty() ? std::span<const Index>(&span, 1) : sequence) {
        if (places.size() == kMostSpans)
            return places.join(u", "_s) + u", …"_s;
        QString place = m_view.name(m_view.child(part, "source"));
        // Importers put a layer's name here, with no position.
        if (const std::int64_t line = m_view.integer(part, "line").value_or(0); line > 0)
            place += u":%1:%2"_s.arg(line).arg(m_view.integer(part, "column").value_or(0));
        places << place;
    }
    return places.join(u", "_s);
}

} // namespace irscope
