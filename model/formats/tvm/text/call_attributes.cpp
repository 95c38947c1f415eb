#include "model/formats/tvm/text/call_attributes.h"

#include "model/formats/tvm/json/written_attributes.h"

#include <algorithm>
#include <deque>

namespace irscope::relay_text {
namespace {

constexpr std::size_t kMostAttributes = 1000;

bool isOfKind(const WrittenValue& value, FieldKind kind)
{
    using enum WrittenValue::Kind;
    switch (kind) {
    case FieldKind::Ref:
        return true;
    case FieldKind::Int:
        return value.kind == Integer || value.kind == Bool;
    case FieldKind::Bool:
        return value.isNumber() && (value.text == "0" || value.text == "1");
    case FieldKind::Float:
        return value.isNumber();
    case FieldKind::Text:
        return value.kind == Text;
    case FieldKind::Dtype:
        return value.kind == Text || value.kind == None;
    case FieldKind::Tensor:
        break;
    }
    return false;
}

const WrittenValue* valueNamed(std::span<const WrittenAttribute> attributes, std::string_view name)
{
    const auto found = std::ranges::find(attributes, name, &WrittenAttribute::name);
    return found == attributes.end() ? nullptr : &found->value;
}

/// As TVM saves a field that is no reference.
std::string savedText(std::string text, FieldKind kind, bool isDefault)
{
    if (kind == FieldKind::Dtype && (text == "void" || (isDefault && text == "handle")))
        return {};
    // A whole number could be taken for an index where the field is a development build's.
    return kind == FieldKind::Float && parseNumber<Index>(text) ? text + ".0" : std::move(text);
}

} // namespace

CallAttributes::CallAttributes(Scanner& scanner, RecordBuilder& builder)
    : m_scanner(scanner)
    , m_builder(builder)
{
}

CallAttributes::Operator& CallAttributes::operatorNamed(std::string_view name)
{
    const auto [known, isNew] = m_operators.try_emplace(name);
    if (isNew) {
        known->second = {name, m_builder.leaf("Op", name), m_builder.assumed().schemaWithOperator(name),
                         Evidence::dependsOnShapes(name) || !attributesRepeatingArguments(name).empty()};
    }
    return known->second;
}

bool CallAttributes::areNext() const
{
    const std::string_view word = m_scanner.peekWord();
    if (word.empty())
        return false;
    Scanner ahead(m_scanner.text(), m_scanner.next() + word.size());
    if (word == "meta" && ahead.accept('['))
        return ahead.peekWord().ends_with("Attrs") || ahead.peekWord().starts_with("relay.attrs.");
    return ahead.accept('=') && ahead.at(ahead.offset()) != '=';
}

Index CallAttributes::read(Operator* op, std::span<const Index> arguments, std::size_t callOffset)
{
    const std::size_t start = m_scanner.next();
    const std::string_view text = m_scanner.rest().substr(0, m_scanner.rest().find(')') + 1);
    const bool isShared = op && !op->readsArguments && !text.empty();
    if (isShared) {
        const auto known = op->known.find(text);
        if (known != op->known.end() && known->second.first == arguments.size()) {
            m_scanner.skip(text.size());
            return known->second.second;
        }
    }
    const Site call{op, arguments, callOffset};
    Index record = 0;
    if (const auto reference = readMetaReference(m_scanner)) {
        m_scanner.expect(')');
        record = fromMetadata(call, *reference);
    } else {
        std::vector<WrittenAttribute> attributes;
        while (m_scanner.hasItem(')', attributes.empty())) {
            const std::size_t offset = m_scanner.next();
            WrittenAttribute attribute = readAttribute(m_scanner);
            if (valueNamed(attributes, attribute.name))
                throw SyntaxError(offset, u"the attribute %1 is given twice"_s.arg(snippet(attribute.name)));
            if (attributes.size() == kMostAttributes)
                throw SyntaxError(offset, u"the call has more than the limit of %1 attributes"_s.arg(kMostAttributes));
            attributes.push_back(std::move(attribute));
        }
        record = fromText(call, std::move(attributes));
    }
    if (isShared && m_scanner.offset() == start + text.size())
        op->known[text] = {arguments.size(), record};
    return record;
}

Index CallAttributes::fromMetadata(const Site& call, const WrittenValue& reference)
{
    if (call.op)
        m_builder.findings().evidence.addCall(call.op->name, call.arguments.size(), reference.text);
    if (const Index stored = m_builder.fromMetadata(reference); stored != kNone)
        return stored;
    const WrittenAttribute note{"missing", {.kind = WrittenValue::Kind::Text, .text = reference.text}};
    const Index record = asWritten({&note, 1});
    m_builder.addGap(Gap::Kind::Attributes, reference.offset, record,
                     "the attributes of " + std::string(call.op ? call.op->name : "this call") + " are "
                         + reference.metaSpelling() + ", which the text does not hold");
    return record;
}

Index CallAttributes::fromText(const Site& call, std::vector<WrittenAttribute> attributes)
{
    std::string type;
    if (const WrittenValue* key = valueNamed(attributes, "attrs_type_key")) {
        type = key->text;
        std::erase_if(attributes, [](const WrittenAttribute& each) { return each.name == "attrs_type_key"; });
    }
    const bool isKnown = call.op && call.op->schema;
    if (isKnown) {
        Evidence& evidence = m_builder.findings().evidence;
        evidence.addCall(call.op->name, call.arguments.size(), attributes);
        if (attributes.empty() && call.arguments.size() == 2 && Evidence::dependsOnShapes(call.op->name))
            evidence.addBareProduct(m_builder.extentsOf(call.arguments[0]), m_builder.extentsOf(call.arguments[1]));
        type = attributeTypeOf(call.op->name, *call.op->schema);
    }
    if (type.empty() && attributes.empty())
        return 0;
    if (type == "DictAttrs")
        return m_builder.dictionary(attributes);
    const RecordBuilder::Layout none;
    const RecordBuilder::Layout& layout = type.empty() ? none : m_builder.layoutOf(type);
    const std::string misfit = misfitOf(call, layout, attributes);
    if (misfit.empty())
        return typed(call, layout, attributes);
    std::vector<Gap>& gaps = m_builder.findings().gaps;
    const std::size_t earlierGaps = gaps.size();
    const Index record = asWritten(attributes);
    if (isKnown) {
        gaps.resize(earlierGaps); // the one below says it all
        m_builder.addGap(Gap::Kind::Attributes, call.offset, record, std::string(call.op->name) + ' ' + misfit);
    } else if (!call.op) {
        m_builder.addGap(Gap::Kind::Detail, call.offset, record, "the type of a call's attributes");
    }
    return record;
}

const WrittenValue* CallAttributes::firstMissingIn(const WrittenValue& value) const
{
    if (value.kind == WrittenValue::Kind::Meta && m_builder.fromMetadata(value) == kNone)
        return &value;
    // What a map holds, such as a lowered call's metadata, does not change the result.
    if (value.kind != WrittenValue::Kind::List)
        return nullptr;
    for (const WrittenValue& item : value.items) {
        if (const WrittenValue* missing = firstMissingIn(item))
            return missing;
    }
    return nullptr;
}

Index CallAttributes::repeatedArgument(const Site& call, std::string_view attribute) const
{
    if (!call.op || !call.op->readsArguments)
        return kNone;
    const std::span<const std::string> names = attributesRepeatingArguments(call.op->name);
    const auto position = static_cast<std::size_t>(std::ranges::find(names, attribute) - names.begin());
    return position < std::min(names.size(), call.arguments.size()) ? call.arguments[position] : kNone;
}

std::string CallAttributes::misfitOf(const Site& call, const RecordBuilder::Layout& layout,
                                     std::span<const WrittenAttribute> attributes) const
{
    for (const auto& [name, value] : attributes) {
        const auto slot =
            std::ranges::find(layout.fields, m_builder.table().findSymbol(name), &RecordBuilder::Slot::name);
        if (slot == layout.fields.end())
            return "has no attribute " + std::string(name) + " in TVM " + m_builder.assumed().stamp();
        if (const WrittenValue* missing = firstMissingIn(value); missing && repeatedArgument(call, name) == kNone)
            return "has " + missing->metaSpelling() + " in " + std::string(name) + ", which the text does not hold";
        if (!isOfKind(value, slot->kind))
            return "cannot take this kind of value for " + std::string(name);
    }
    // A reference without a default is null, which is how people write a dense layer without units.
    for (const RecordBuilder::Slot& slot : layout.fields) {
        if (slot.kind != FieldKind::Ref && !slot.declared->hasDefault && !valueNamed(attributes, slot.declared->name))
            return "lacks its attribute " + slot.declared->name + ", which has no default";
    }
    return {};
}

Index CallAttributes::typed(const Site& call, const RecordBuilder::Layout& layout,
                            std::span<const WrittenAttribute> attributes)
{
    std::vector<RecordBuilder::Cell> cells;
    cells.reserve(layout.fields.size());
    std::deque<std::string> texts;
    for (const RecordBuilder::Slot& slot : layout.fields) {
        const FieldSchema& field = *slot.declared;
        const WrittenValue* given = valueNamed(attributes, field.name);
        if (slot.kind != FieldKind::Ref) {
            if (given)
                m_builder.noteDigits(*given);
            texts.push_back(savedText(given ? given->text : field.defaultText.value_or(""), slot.kind, !given));
            cells.emplace_back(field.name, texts.back());
            continue;
        }
        // The metadata has all digits of a constant, but only a copy of any other expression, with other variables.
        const bool isStored = given && given->text == "relay.Constant" && !firstMissingIn(*given);
        if (const Index argument = isStored ? kNone : repeatedArgument(call, field.name); argument != kNone)
            cells.emplace_back(field.name, argument);
        else
            cells.emplace_back(field.name, given ? referenceFor(field, *given) : defaultOf(field));
    }
    return m_builder.make(layout, cells);
}

Index CallAttributes::referenceFor(const FieldSchema& field, const WrittenValue& value)
{
    const bool wantsBoxes = field.name == "indices_or_sections"
                            && schemaOf(m_builder.assumed().release)->leafTypes.contains("runtime.BoxInt");
    if (wantsBoxes && value.kind == WrittenValue::Kind::Integer)
        return m_builder.leaf("runtime.BoxInt", value.text);
    if (!wantsBoxes || value.kind != WrittenValue::Kind::List)
        return m_builder.value(value);
    std::vector<Index> items(value.items.size());
    for (std::size_t at = 0; at < items.size(); ++at)
        items[at] = referenceFor(field, value.items[at]);
    return m_builder.array(items);
}

Index CallAttributes::defaultOf(const FieldSchema& field)
{
    const auto [known, isNew] = m_defaults.try_emplace(&field, 0);
    if (isNew && field.defaultText) {
        Scanner printed(*field.defaultText);
        const bool isText = field.kind == FieldKind::Text || field.declared == "runtime.String";
        known->second = isText ? m_builder.string(*field.defaultText) : m_builder.value(readValue(printed));
    }
    return known->second;
}

Index CallAttributes::asWritten(std::span<const WrittenAttribute> attributes)
{
    RecordTable& table = m_builder.table();
    const Index record = table.append(table.intern(kWrittenAttributesType));
    // A field of an unknown type is known for a reference by a later record that nothing else holds.
    for (const auto& [name, value] : attributes)
        table.setField(record, table.intern(name), table.keepNumber(table.appendCopy(m_builder.value(value))));
    return record;
}

} // namespace irscope::relay_text
