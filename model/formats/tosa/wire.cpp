#include "model/formats/tosa/wire.h"

#include "model/core/text.h"

#include <QFile>

#include <flatbuffers/idl.h>

namespace irscope::tosa {
namespace {

namespace fb = flatbuffers;
using fb::FieldDef;
using Strings = fb::Vector<fb::Offset<fb::String>>;
using Tables = fb::Vector<fb::Offset<fb::Table>>;

/// Tables may share their lists and strings, so a small buffer could stand for an enormous tree.
constexpr std::size_t kLargestExpansion = 32;
constexpr std::size_t kFreeExpansion = 1 << 20;
constexpr std::size_t kTableCost = 64;

struct ParsedSchema : fb::Parser {
    explicit ParsedSchema(Schema schema) { loadSchema(*this, schemaText(schema)); }
};

const fb::StructDef* tableType(Schema schema, std::string_view name)
{
    static const ParsedSchema before1(Schema::Before1);
    static const ParsedSchema from1(Schema::From1);
    static const ParsedSchema firstVariables(Schema::FirstVariables);
    const ParsedSchema& parsed = schema == Schema::Before1 ? before1 : schema == Schema::From1 ? from1 : firstVariables;
    return parsed.structs_.Lookup(std::string(name));
}

bool isVectorOf(const FieldDef& field, fb::BaseType element)
{
    return field.value.type.base_type == fb::BASE_TYPE_VECTOR && field.value.type.element == element;
}

bool holdsTables(const FieldDef& field)
{
    return field.value.type.struct_def || field.value.type.base_type == fb::BASE_TYPE_UNION;
}

template <typename Object>
const Object* objectAt(const fb::Table* table, const FieldDef* field)
{
    return table && field ? table->GetPointer<const Object*>(field->value.offset) : nullptr;
}

std::int64_t numberAt(const std::uint8_t* place, fb::BaseType type)
{
    switch (type) {
    case fb::BASE_TYPE_SHORT:
        return fb::ReadScalar<std::int16_t>(place);
    case fb::BASE_TYPE_INT:
        return fb::ReadScalar<std::int32_t>(place);
    case fb::BASE_TYPE_UINT:
        return fb::ReadScalar<std::uint32_t>(place);
    case fb::BASE_TYPE_ULONG:
        return fb::ReadScalar<std::int64_t>(place);
    default:
        return *place;
    }
}

std::string_view stringView(const fb::String& text)
{
    return {text.c_str(), text.size()};
}

} // namespace

std::string schemaText(Schema schema)
{
    QFile file(schema == Schema::From1 ? u":/tosa/schema-1.fbs"_s : u":/tosa/schema-0.fbs"_s);
    if (!file.open(QIODevice::ReadOnly))
        throw Failure(file.fileName(), u"this build lacks the resource"_s);
    QByteArray text = file.readAll();
    if (schema == Schema::FirstVariables)
        text.replace("variable: bool;", "").replace(" data: [uint8];", " variable: bool; data: [uint8];");
    return text.toStdString();
}

void loadSchema(fb::Parser& parser, const std::string& text)
{
    parser.opts.no_warnings = true;
    if (!parser.Parse(text.c_str()))
        throw Failure(u"the built-in TOSA schema does not parse: %1"_s.arg(printable(parser.error_)));
}

WireTable WireTable::absent(Schema schema, std::string_view type)
{
    WireTable table;
    table.m_type = tableType(schema, type);
    return table;
}

std::string_view WireTable::typeName() const
{
    return m_type->name;
}

bool WireTable::hasSlotFrom(std::size_t first) const
{
    const std::size_t size = m_table ? fb::ReadScalar<fb::voffset_t>(m_table->GetVTable()) : 0;
    for (std::size_t offset = (first + 2) * sizeof(fb::voffset_t); offset < size; offset += sizeof(fb::voffset_t)) {
        if (m_table->CheckField(static_cast<fb::voffset_t>(offset)))
            return true;
    }
    return false;
}

bool WireTable::hasUnknownFields() const
{
    return hasSlotFrom(m_type->fields.vec.size());
}

const FieldDef* WireTable::findField(std::string_view name) const
{
    const auto found = std::ranges::find(m_type->fields.vec, name, &FieldDef::name);
    return found == m_type->fields.vec.end() ? nullptr : *found;
}

bool WireTable::has(std::string_view field) const
{
    const FieldDef* definition = findField(field);
    return m_table && definition && m_table->CheckField(definition->value.offset);
}

std::int64_t WireTable::number(std::string_view field) const
{
    const FieldDef* definition = findField(field);
    if (!definition)
        return 0;
    if (const std::uint8_t* place = m_table ? m_table->GetAddressOf(definition->value.offset) : nullptr)
        return numberAt(place, definition->value.type.base_type);
    const std::string& fallback = definition->value.constant;
    return parseNumber<std::int64_t>(fallback).value_or(fallback == "true");
}

std::string_view WireTable::memberType(std::string_view field, std::int64_t tag) const
{
    const FieldDef* definition = findField(field);
    const fb::EnumVal* value = definition ? definition->value.type.enum_def->ReverseLookup(tag, false) : nullptr;
    return value ? std::string_view(value->name) : std::string_view();
}

std::string_view WireTable::word(std::string_view field) const
{
    return memberType(field, number(field));
}

std::string_view WireTable::bytes(std::string_view field) const
{
    const auto* found = objectAt<fb::String>(m_table, findField(field));
    return found ? stringView(*found) : std::string_view();
}

Ints WireTable::numbers(std::string_view field) const
{
    const FieldDef* definition = findField(field);
    const auto* list = objectAt<fb::VectorOfAny>(m_table, definition);
    Ints items(list ? list->size() : 0);
    for (std::size_t item = 0; item < items.size(); ++item) {
        const fb::BaseType type = definition->value.type.element;
        items[item] = numberAt(list->Data() + item * fb::SizeOf(type), type);
    }
    return items;
}

std::vector<std::string_view> WireTable::names(std::string_view field) const
{
    std::vector<std::string_view> items;
    if (const auto* list = objectAt<Strings>(m_table, findField(field))) {
        for (const fb::String* name : *list)
            items.push_back(stringView(*name));
    }
    return items;
}

const fb::StructDef* WireTable::childType(const FieldDef& field) const
{
    if (field.value.type.base_type != fb::BASE_TYPE_UNION)
        return field.value.type.struct_def;
    const fb::EnumVal* member = field.value.type.enum_def->ReverseLookup(number(field.name + "_type"));
    return member ? member->union_type.struct_def : nullptr;
}

Index WireTable::childCount(const FieldDef& field) const
{
    if (!holdsTables(field) || !objectAt<void>(m_table, &field) || !childType(field))
        return 0;
    return isVectorOf(field, fb::BASE_TYPE_STRUCT) ? objectAt<Tables>(m_table, &field)->size() : 1;
}

std::vector<WireTable> WireTable::tables(std::string_view field) const
{
    Index first = m_firstChild;
    for (const FieldDef* definition : m_type->fields.vec) {
        const Index count = childCount(*definition);
        if (definition->name == field && count)
            return {&m_tree->table(first), &m_tree->table(first) + count};
        first += count;
    }
    return {};
}

AttributeValue WireTable::valueOf(const FieldDef& field) const
{
    const std::string_view name = field.name;
    if (isVectorOf(field, fb::BASE_TYPE_UCHAR))
        return bytesValue(bytes(name));
    switch (field.value.type.base_type) {
    case fb::BASE_TYPE_VECTOR:
        return listValue(numbers(name));
    case fb::BASE_TYPE_STRING:
        return stringValue(bytes(name));
    case fb::BASE_TYPE_BOOL:
        return {number(name) != 0};
    default:
        if (field.value.type.enum_def && !word(name).empty())
            return {qt(word(name))};
        return integerValue(number(name));
    }
}

std::vector<Attribute> WireTable::attributes() const
{
    std::vector<Attribute> all;
    all.reserve(m_type->fields.vec.size());
    for (const FieldDef* field : m_type->fields.vec)
        all.push_back({qt(field->name), valueOf(*field)});
    return all;
}

Index WireTable::entryCount(const FieldDef& field) const
{
    if (!isVectorOf(field, fb::BASE_TYPE_STRING))
        return holdsTables(field) ? childCount(field) : 1;
    const auto* list = objectAt<Strings>(m_table, &field);
    return list ? list->size() : 0;
}

/// Drives FlatBuffers' Verifier by the schema. Its own driver for that, Verify() of reflection.h,
/// cannot say where a buffer is damaged, and puts no limit on shared lists.
class WireTree::Walk {
public:
    Walk(WireTree& tree, std::string_view buffer)
        : m_tree(tree)
        , m_start(reinterpret_cast<const std::uint8_t*>(buffer.data()))
        , m_verifier(m_start, std::min<std::size_t>(buffer.size(), FLATBUFFERS_MAX_BUFFER_SIZE - 1), kNone, kNone - 1)
        , m_budget(buffer.size() * kLargestExpansion + kFreeExpansion)
    {
    }

    void run(const fb::StructDef* rootType, Progress& progress)
    {
        addTable(follow(m_start), rootType);
        for (m_record = 0; m_record < m_tree.count(); ++m_record) {
            progress.poll();
            m_tree.m_tables[m_record].m_firstChild = m_tree.count();
            const WireTable table = m_tree.table(m_record);
            for (const FieldDef* field : table.m_type->fields.vec) {
                m_field = field;
                verifyField(table);
            }
        }
    }

private:
    [[noreturn]] void fail(const QString& cause) const
    {
        QString place = m_field ? qt(m_field->name) : u"the root table"_s;
        for (Index record = m_record; record != kNone; record = m_tree.table(record).m_parent)
            place += u" of "_s + m_tree.typeName(record);
        throw Failure(place, cause);
    }

    void require(bool holds) const
    {
        if (!holds)
            fail(u"the flatbuffer does not verify; the file is damaged or cut short"_s);
    }

    void spend(std::size_t cost)
    {
        if (cost > m_budget)
            fail(u"the flatbuffer shares its parts so often that it stands for more than %1 times its size"_s.arg(
                kLargestExpansion));
        m_budget -= cost;
    }

    const std::uint8_t* follow(const std::uint8_t* place) const
    {
        const fb::uoffset_t distance = m_verifier.VerifyOffset(static_cast<std::size_t>(place - m_start));
        require(distance != 0);
        return place + distance;
    }

    void addTable(const std::uint8_t* start, const fb::StructDef* type)
    {
        require(m_verifier.VerifyTableStart(start) && m_verifier.EndTable());
        spend(kTableCost);
        WireTable& table = m_tree.m_tables.emplace_back();
        table.m_tree = &m_tree;
        table.m_table = reinterpret_cast<const fb::Table*>(start);
        table.m_type = type;
        table.m_record = m_tree.count() - 1;
        table.m_parent = m_record;
    }

    void verifyString(const std::uint8_t* start)
    {
        const auto* text = reinterpret_cast<const fb::String*>(start);
        require(m_verifier.VerifyString(text));
        spend(text->size() + sizeof(fb::uoffset_t));
    }

    void verifyVector(const std::uint8_t* start, const fb::Type& type)
    {
        const std::size_t width = fb::SizeOf(type.element);
        require(m_verifier.VerifyVectorOrString(start, width));
        const auto* list = reinterpret_cast<const fb::VectorOfAny*>(start);
        if (fb::IsScalar(type.element)) {
            // Equal constants may well share their bytes, which are never copied.
            spend(width > 1 ? list->size() * width : 0);
            return;
        }
        for (std::size_t item = 0; item < list->size(); ++item) {
            const std::uint8_t* object = follow(list->Data() + item * width);
            if (type.struct_def)
                addTable(object, type.struct_def);
            else
                verifyString(object);
        }
    }

    void verifyField(const WireTable& table)
    {
        const fb::Type& type = m_field->value.type;
        const fb::voffset_t offset = table.m_table->GetOptionalFieldOffset(m_field->value.offset);
        if (!offset)
            return;
        const auto* start = reinterpret_cast<const std::uint8_t*>(table.m_table);
        const std::size_t width = fb::SizeOf(type.base_type);
        require(m_verifier.VerifyFieldStruct(start, offset, width, width));
        if (fb::IsScalar(type.base_type))
            return;
        const std::uint8_t* object = follow(start + offset);
        if (type.base_type == fb::BASE_TYPE_STRING)
            verifyString(object);
        else if (type.base_type == fb::BASE_TYPE_VECTOR)
            verifyVector(object, type);
        else if (const fb::StructDef* child = table.childType(*m_field))
            addTable(object, child);
    }

    WireTree& m_tree;
    const std::uint8_t* m_start;
    fb::Verifier m_verifier;
    std::size_t m_budget;
    Index m_record = kNone;
    const FieldDef* m_field = nullptr;
};

WireTree::WireTree(std::string_view buffer, Schema schema, std::string_view rootType, Progress& progress)
{
    Walk(*this, buffer).run(tableType(schema, rootType), progress);
}

QString WireTree::typeName(Index record) const
{
    return qt(table(record).typeName());
}

QString WireTree::summary(Index record) const
{
    const WireTable& it = table(record);
    if (!it.findField("op"))
        return shortText(it.bytes("name"));
    const std::vector<std::string_view> outputs = it.names("outputs");
    return qt(it.word("op")) + (outputs.empty() ? QString() : u' ' + shortText(outputs.front()));
}

Index WireTree::entryCount(Index record) const
{
    Index count = 0;
    for (const FieldDef* field : table(record).m_type->fields.vec)
        count += table(record).entryCount(*field);
    return count;
}

RecordEntry WireTree::entry(Index record, Index position) const
{
    const WireTable& it = table(record);
    Index firstChild = it.m_firstChild;
    for (const FieldDef* field : it.m_type->fields.vec) {
        if (position >= it.entryCount(*field)) {
            position -= it.entryCount(*field);
            firstChild += it.childCount(*field);
            continue;
        }
        const QString name = qt(field->name);
        const QString item = u"%1[%2]"_s.arg(name).arg(position);
        if (isVectorOf(*field, fb::BASE_TYPE_STRING))
            return {item, shortText(stringView(*objectAt<Strings>(it.m_table, field)->Get(position)))};
        if (!holdsTables(*field))
            return {name, shortText(it.valueOf(*field))};
        const Index child = firstChild + position;
        return {isVectorOf(*field, fb::BASE_TYPE_STRUCT) ? item : name,
                (typeName(child) + u' ' + summary(child)).trimmed(), child};
    }
    return {};
}

void WireTree::appendTargets(Index record, std::vector<Index>& targets) const
{
    for (Index child = table(record).m_firstChild; child < count() && table(child).m_parent == record; ++child)
        targets.push_back(child);
}

} // namespace irscope::tosa
