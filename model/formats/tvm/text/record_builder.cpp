#include "model/formats/tvm/text/record_builder.h"

#include "model/core/dtype.h"
#include "model/formats/tvm/json/vocabulary.h"

#include <QtEndian>

#include <algorithm>
#include <cmath>

namespace irscope::relay_text {
namespace {

constexpr Release kFirstWithStringRecords{0, 7};
constexpr Release kFirstWithDevices{0, 9};
constexpr Release kFirstNeedingDictionaries{0, 16};
constexpr std::size_t kPrintedDigits = 6;

/// Throws SyntaxError.
std::uint64_t bitsOfLiteral(const WrittenValue& number, DType dtype, const std::string& name)
{
    if (const auto real = parseNumber<double>(number.text); real && dtype.isFloat()) {
        if (!std::isfinite(*real) || std::isfinite(dtype.rounded(*real)))
            return dtype.bitsOf(*real);
    } else if (const auto wide = parseNumber<std::uint64_t>(number.text); wide && dtype == DType::UInt64) {
        return *wide;
    } else if (const auto whole = parseNumber<std::int64_t>(number.text); whole && dtype.isKnown()) {
        if (*whole >= dtype.minimum() && *whole <= dtype.maximum())
            return static_cast<std::uint64_t>(*whole);
    }
    throw SyntaxError(number.offset, u"%1 is no value of %2"_s.arg(snippet(number.text), snippet(name)));
}

/// As TVM saves an array of rank 0 that lies in the CPU's memory.
QByteArray savedScalar(DType dtype, std::uint64_t bits)
{
    constexpr std::uint64_t kMagic = 0xDD5E40F096B4A13F;
    const std::uint64_t code = dtype == DType::BFloat16 ? 4 : dtype.isFloat() ? 2 : dtype.minimum() == 0;
    const std::uint64_t width = dtype == DType::Bool ? 1 : dtype.bits();
    const std::uint64_t size = (dtype.bits() + 7) / 8;
    const std::uint64_t words[]{kMagic, 0, 1, (code | width << 8 | 1 << 16) << 32, size, bits};
    QByteArray bytes(sizeof(words), Qt::Uninitialized);
    qToLittleEndian<quint64>(words, std::size(words), bytes.data());
    return bytes.chopped(static_cast<qsizetype>(sizeof(bits) - size)).toBase64();
}

} // namespace

RecordBuilder::RecordBuilder(const MetadataSection& metadata, const Assumption& assumed, Findings& findings)
    : m_table(metadata.table ? *metadata.table : RecordTable())
    , m_assumed(assumed)
    , m_findings(findings)
{
    if (m_table.size() == 0)
        m_table.append(m_table.intern(""));
    m_table.header().hasTensorList = true;
    for (Index record = 0; record < m_table.size(); ++record)
        m_exampleOfType.try_emplace(m_table.typeName(record), record);
    const std::span<const Index> lists = m_table.items(m_table.header().root);
    if (const auto* keys = m_table.keys(m_table.header().root)) {
        for (std::size_t at = 0; at < std::min(keys->size(), lists.size()); ++at)
            m_metadataLists.emplace((*keys)[at], lists[at]);
    }
}

std::string_view RecordBuilder::spellingOf(std::string_view type) const
{
    const Schema& schema = *schemaOf(m_assumed.release);
    if (m_assumed.release > kOldestRelease || schema.type(type))
        return type;
    for (const auto& [name, fields] : schema.types) {
        if (commonTypeName(name) == type)
            return name;
    }
    const auto leaf = std::ranges::find(schema.leafTypes, type, commonTypeName);
    return leaf == schema.leafTypes.end() ? type : *leaf;
}

/// The build that wrote the metadata gave all records of a type the same fields, whichever release is nearest.
std::vector<RecordBuilder::Slot> RecordBuilder::slotsLike(Index example)
{
    std::vector<Slot> fields;
    const std::string_view type = m_table.typeName(example);
    for (const RecordTable::Field& field : m_table.fields(example)) {
        const FieldSchema* declared = nullptr;
        for (const int distance : {0, -1, 1}) {
            const Schema* schema = schemaOf({0, m_assumed.release.minorNumber + distance});
            if (!declared && schema && schema->type(type))
                declared = schema->type(type)->field(m_table.nameOf(field.name()));
        }
        if (!declared)
            continue;
        FieldKind kind = declared->kind;
        if (kind == FieldKind::Ref && !parseNumber<Index>(field.text()))
            kind = FieldKind::Text;
        else if (kind == FieldKind::Text && m_table.typeName(m_table.reference(&field)) == "runtime.String")
            kind = FieldKind::Ref;
        fields.push_back({field.name(), kind, declared});
    }
    return fields;
}

const RecordBuilder::Layout& RecordBuilder::layoutOf(std::string_view type)
{
    if (const auto known = m_layouts.find(type); known != m_layouts.end())
        return known->second;
    const std::string_view spelling = spellingOf(type);
    Layout layout{m_table.intern(spelling)};
    if (const auto example = m_exampleOfType.find(spelling); example != m_exampleOfType.end()) {
        layout.fields = slotsLike(example->second);
    } else if (const Schema* schema = m_assumed.schemaWithType(spelling)) {
        for (const FieldSchema& field : schema->type(spelling)->fields)
            layout.fields.push_back({m_table.intern(field.name), field.kind, &field});
    }
    std::ranges::sort(layout.fields, {}, [](const Slot& slot) { return std::string_view(slot.declared->name); });
    return m_layouts.emplace(m_table.keep(type), std::move(layout)).first->second;
}

Index RecordBuilder::make(const Layout& layout, std::span<const Cell> cells)
{
    // Boxing a text makes a record in between, so the list of fields is a stack.
    const std::size_t first = m_fields.size();
    for (const Slot& slot : layout.fields) {
        const auto cell = std::ranges::find(cells, std::string_view(slot.declared->name), &Cell::name);
        if (cell == cells.end() && slot.kind == FieldKind::Tensor)
            continue;
        std::string_view text = "0";
        if (cell != cells.end() && slot.kind != FieldKind::Ref)
            text = m_table.keep(cell->text);
        else if (cell != cells.end() && cell->record != 0)
            text = m_table.keepNumber(cell->record == kNone ? string(cell->text) : cell->record);
        m_fields.emplace_back(slot.name, text);
    }
    const Index record = m_table.append(layout.type);
    m_table.setFields(record, std::span(m_fields).subspan(first));
    m_fields.erase(m_fields.begin() + static_cast<std::ptrdiff_t>(first), m_fields.end());
    return record;
}

Index RecordBuilder::leaf(std::string_view type, std::string_view text)
{
    using Key = RecordTable::Leaf::Key;
    const Index record = m_table.append(layoutOf(type).type);
    if (!text.empty())
        m_table.setLeaf(record,
                        {{m_assumed.release == kOldestRelease ? Key::GlobalKey : Key::ReprStr, m_table.keep(text)}});
    return record;
}

Index RecordBuilder::string(std::string_view text)
{
    if (m_assumed.release >= kFirstWithStringRecords)
        return leaf("runtime.String", text);
    return make("tir.StringImm", {{"dtype", "handle"}, {"value", text}});
}

Index RecordBuilder::container(std::string_view type, std::span<const Index> items)
{
    const Index record = m_table.append(m_table.intern(type));
    m_table.setItems(record, items);
    return record;
}

Index RecordBuilder::array(std::span<const Index> items)
{
    if (items.empty() && m_emptyArray == kNone)
        m_emptyArray = container("Array", items);
    return items.empty() ? m_emptyArray : container("Array", items);
}

Index RecordBuilder::map(std::span<const Index> keysAndValues)
{
    return container("Map", keysAndValues);
}

Index RecordBuilder::map(std::span<const std::string_view> keys, std::span<const Index> values)
{
    if (keys.empty())
        return map({});
    const Index record = container(m_assumed.release >= kFirstWithStringRecords ? "Map" : "StrMap", values);
    std::vector<std::string_view> kept(keys.begin(), keys.end());
    for (std::string_view& key : kept)
        key = m_table.keep(key);
    m_table.setKeys(record, std::move(kept));
    return record;
}

Index RecordBuilder::dictionary(std::span<const WrittenAttribute> attributes)
{
    if (attributes.empty() && m_assumed.release < kFirstNeedingDictionaries)
        return 0;
    // Builds before 0.6 print the whole map as one attribute.
    if (attributes.size() == 1 && attributes.front().name == "__dict__")
        return make("DictAttrs", {{"__dict__", value(attributes.front().value)}});
    std::vector<std::string_view> keys(attributes.size());
    std::vector<Index> values(attributes.size());
    for (std::size_t at = 0; at < attributes.size(); ++at) {
        keys[at] = attributes[at].name;
        values[at] = value(attributes[at].value);
    }
    return make("DictAttrs", {{"__dict__", map(keys, values)}});
}

Index RecordBuilder::globalVariable(std::string_view name, std::size_t offset)
{
    auto known = m_globals.find(name);
    if (known == m_globals.end())
        known = m_globals.try_emplace(std::string(name), make("GlobalVar", {{"name_hint", name}}), offset).first;
    return known->second.first;
}

Index RecordBuilder::shared(std::string key, std::string_view type, std::initializer_list<Cell> cells)
{
    const auto [known, isNew] = m_shared.try_emplace(std::move(key));
    if (isNew)
        known->second = make(type, cells);
    return known->second;
}

Index RecordBuilder::value(const WrittenValue& written)
{
    using enum WrittenValue::Kind;
    switch (written.kind) {
    case None:
        return 0;
    case Bool:
    case Integer:
    case Real: {
        noteDigits(written);
        const std::string dtype = written.dtypeOrUsual();
        return shared(written.text + ' ' + dtype, written.kind == Real ? "FloatImm" : "IntImm",
                      {{"dtype", dtype}, {"value", written.text}});
    }
    case Text:
        return string(written.text);
    case Global:
        return globalVariable(written.text, written.offset);
    case Any:
        return make("tir.Any", {{"dtype", "int32"}});
    case List: {
        std::vector<Index> items(written.items.size());
        std::ranges::transform(written.items, items.begin(), [this](const WrittenValue& item) { return value(item); });
        return array(items);
    }
    case Map:
        return mapValue(written);
    case Device:
        return deviceValue(written);
    case Meta:
    case Description:
        break;
    }
    if (const Index stored = written.kind == Meta ? fromMetadata(written) : kNone; stored != kNone)
        return stored;
    const std::string text = written.kind == Meta ? written.metaSpelling() : written.text;
    const Index record = string(text);
    addGap(Gap::Kind::Detail, written.offset, record,
           written.kind == Meta ? text : text.substr(0, text.find('(')) + "(…)");
    return record;
}

Index RecordBuilder::mapValue(const WrittenValue& written)
{
    std::vector<std::string_view> keys;
    for (std::size_t at = 0; at < written.items.size() && written.items[at].kind == WrittenValue::Kind::Text; at += 2)
        keys.push_back(written.items[at].text);
    const bool hasTextKeys = 2 * keys.size() == written.items.size();
    std::vector<Index> items;
    for (std::size_t at = hasTextKeys; at < written.items.size(); at += 1 + hasTextKeys)
        items.push_back(value(written.items[at]));
    if (hasTextKeys && keys.size() == 1 && keys.front() == "__dict__")
        return make("DictAttrs", {{"__dict__", items.front()}});
    return hasTextKeys ? map(keys, items) : map(items);
}

Index RecordBuilder::deviceValue(const WrittenValue& written)
{
    m_findings.evidence.addSpelling("VirtualDevice", kFirstWithDevices, kNewestRelease);
    const auto entry = [&](std::string_view key) -> const WrittenValue* {
        for (std::size_t at = 0; at + 1 < written.items.size(); at += 2) {
            if (written.items[at].text == key)
                return &written.items[at + 1];
        }
        return nullptr;
    };
    const auto textOf = [&](std::string_view key, std::string_view usual) {
        return entry(key) ? std::string_view(entry(key)->text) : usual;
    };
    return make("VirtualDevice", {{"device_type_int", textOf("device_type", "-1")},
                                  {"virtual_device_id", textOf("virtual_device_id", "-1")},
                                  {"memory_scope", textOf("memory_scope", "")},
                                  {"target", entry("target") ? value(*entry("target")) : Index{0}}});
}

Index RecordBuilder::scalar(const WrittenValue& number, const std::string& dtype)
{
    noteDigits(number);
    std::vector<std::string_view>& tensors = m_table.header().tensors;
    const std::string key = '=' + number.text + ' ' + dtype;
    auto known = m_shared.find(key);
    if (known == m_shared.end()) {
        const DType type = DType::parse(QString::fromStdString(dtype));
        tensors.push_back(m_table.keep(viewOf(savedScalar(type, bitsOfLiteral(number, type, dtype)))));
        known = m_shared.emplace(key, tensors.size() - 1).first;
    }
    return make("relay.Constant", {{"data", std::to_string(known->second)}});
}

Index RecordBuilder::fromMetadata(const WrittenValue& reference) const
{
    const auto list = m_metadataLists.find(reference.text);
    const std::span<const Index> items = m_table.items(list == m_metadataLists.end() ? kNone : list->second);
    return reference.position < items.size() ? items[reference.position] : kNone;
}

Index RecordBuilder::expressionFromMetadata(const WrittenValue& reference)
{
    if (const Index stored = fromMetadata(reference); stored != kNone)
        return stored;
    const Index next = m_table.size();
    const Index constant = shared(reference.metaSpelling(), "relay.Constant", {});
    if (constant >= next)
        addGap(Gap::Kind::Constant, reference.offset, constant, reference.metaSpelling());
    return constant;
}

void RecordBuilder::fill(Index record, std::string_view field, Index target)
{
    const RecordTable::Field* old = target == 0 ? nullptr : m_table.field(record, field);
    if (old && old->text() == "0")
        m_table.setField(record, old->name(), m_table.keepNumber(target));
}

void RecordBuilder::annotate(Index expression, Annotation annotation)
{
    fill(expression, "_checked_type_", annotation.type);
    fill(expression, "span", annotation.span);
}

std::vector<std::string_view> RecordBuilder::extentsOf(Index expression) const
{
    Index type = m_table.reference(expression, "_checked_type_");
    if (m_table.isNull(type))
        type = m_table.reference(expression, "type_annotation");
    const std::span<const Index> shape = m_table.items(m_table.reference(type, "shape"));
    std::vector<std::string_view> extents(shape.size());
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        if (const RecordTable::Field* number = m_table.field(shape[axis], "value"))
            extents[axis] = number->text();
    }
    return extents;
}

void RecordBuilder::addGap(Gap::Kind kind, std::size_t offset, Index record, std::string subject)
{
    m_findings.gaps.push_back({kind, offset, record, std::move(subject)});
}

void RecordBuilder::noteDigits(const WrittenValue& number)
{
    if (number.kind != WrittenValue::Kind::Real)
        return;
    const std::string_view mantissa = std::string_view(number.text).substr(0, number.text.find('e'));
    const std::string_view digits = mantissa.substr(std::min(mantissa.find_first_of("123456789"), mantissa.size()));
    if (static_cast<std::size_t>(std::ranges::count_if(digits, isDigit)) == kPrintedDigits)
        m_findings.roundedNumbers.add(number.offset);
}

} // namespace irscope::relay_text
