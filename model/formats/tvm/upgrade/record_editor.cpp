#include "model/formats/tvm/upgrade/record_editor.h"

#include "model/core/text.h"
#include "model/formats/tvm/upgrade/expression_facts.h"

#include <QDataStream>
#include <QIODevice>

#include <algorithm>

namespace irscope::upgrade {
namespace {

constexpr quint64 kTensorMagic = 0xDD5E40F096B4A13F;
constexpr qint32 kCpuDevice = 1;
constexpr quint8 kIntCode = 0;
constexpr quint8 kFloatCode = 2;

/// Base64 of what `write` puts on a little-endian stream, the byte count and the bytes.
template <typename Write>
QByteArray encodedAfter(const Write& write, std::string_view bytes)
{
    QByteArray stored;
    QDataStream stream(&stored, QIODevice::WriteOnly);
    stream.setByteOrder(QDataStream::LittleEndian);
    write(stream);
    stream << static_cast<quint64>(bytes.size());
    stream.writeRawData(bytes.data(), static_cast<int>(bytes.size()));
    return stored.toBase64();
}

/// The numbers of a print-out such as "[1, 1]".
std::optional<std::vector<std::string>> printedIntegers(std::string_view printed)
{
    if (!printed.starts_with('[') || !printed.ends_with(']'))
        return std::nullopt;
    std::vector<std::string> numbers;
    for (const QByteArray& item : QByteArray(printed.data() + 1, printed.size() - 2).split(',')) {
        numbers.push_back(item.trimmed().toStdString());
        if (!parseNumber<std::int32_t>(numbers.back()))
            return std::nullopt;
    }
    return numbers;
}

} // namespace

RecordEditor::RecordEditor(const RecordTable& source)
    : m_table(source)
    , m_log(std::make_shared<ChangeLog>(source.size()))
    , m_stringType(m_table.intern("runtime.String"))
{
    m_table.header().firstForeignEscape.reset();
}

void RecordEditor::remark(Severity severity, Index record, const QString& message)
{
    if (std::ranges::find(m_remarks, message, &Diagnostic::message) != m_remarks.end())
        return;
    const Index source = m_log->sourceRecord(record);
    m_remarks.push_back({severity, source == kNone ? QString() : m_table.place(source), message, source});
}

ConversionResult RecordEditor::finish()
{
    const auto document = std::make_shared<const IrDocument>(std::move(m_table));
    m_log->attach(document);
    return {{{.document = document, .changes = m_log}}, std::move(m_remarks)};
}

const std::vector<std::vector<Index>>& RecordEditor::recordsByType()
{
    if (m_listedCount == 0)
        m_recordsByType.clear();
    m_recordsByType.resize(m_table.symbolCount());
    for (; m_listedCount < m_table.size(); ++m_listedCount)
        m_recordsByType[m_table.type(m_listedCount)].push_back(m_listedCount);
    return m_recordsByType;
}

void RecordEditor::beginStep(const Step& step)
{
    m_step = &step;
    m_before = schemaOf(step.from);
    m_after = schemaOf(step.to);
    m_versions.clear();
    m_log->beginStep(step.label());
}

TypeVersions RecordEditor::versionsOf(Symbol type) const
{
    if (type >= m_versions.size())
        m_versions.resize(m_table.symbolCount());
    std::optional<TypeVersions>& known = m_versions[type];
    if (known)
        return *known;
    const std::string_view name = m_table.nameOf(type);
    TypeVersions versions{m_before->type(name), m_after->type(m_step->newTypeName(name))};
    for (const auto& [oldName, newName] : m_step->newTypeNames) {
        if (!versions.before && newName == name)
            versions.before = m_before->type(oldName);
    }
    return known.emplace(versions);
}

const FieldSchema* RecordEditor::schemaOfField(Index record, std::string_view field) const
{
    const auto [before, after] = versionsOf(m_table.type(record));
    const FieldSchema* found = after ? after->field(field) : nullptr;
    return found || !before ? found : before->field(field);
}

Symbol RecordEditor::symbol(const Name& name)
{
    if (name.id >= m_symbols.size())
        m_symbols.resize(name.id + 1, kNone);
    if (m_symbols[name.id] == kNone)
        m_symbols[name.id] = m_table.intern(name.text);
    return m_symbols[name.id];
}

Cell RecordEditor::cell(Index record, Symbol field) const
{
    const auto* found = m_table.field(record, field);
    if (!found)
        return {};
    const FieldSchema* schema = schemaOfField(record, m_table.nameOf(field));
    return schema && schema->kind == FieldKind::Ref ? Cell::reference(found->text()) : Cell::literal(found->text());
}

std::optional<std::string> RecordEditor::valueText(Index record, std::string_view field) const
{
    const auto* found = m_table.field(record, field);
    if (!found)
        return std::nullopt;
    if (cell(record, found->name()).kind == Cell::Kind::Literal)
        return std::string(found->text());
    const Index target = m_table.reference(found);
    if (const auto number = integerOf(m_table, target))
        return std::to_string(*number);
    return target != kNone && m_table.type(target) == m_stringType ? std::optional(m_table.leafText(target))
                                                                   : std::nullopt;
}

void RecordEditor::logChange(ChangeKind kind, Index record, std::string_view field, Cell before, Cell after)
{
    m_log->add(kind, record, {m_table.typeName(record), field, before, after});
}

void RecordEditor::replace(Index record, Symbol field, Cell before, Cell value)
{
    logChange(before.kind == Cell::Kind::Absent ? ChangeKind::Filled : ChangeKind::Rewritten, record,
              m_table.nameOf(field), before, value);
    m_table.setField(record, field, value.text);
}

void RecordEditor::remove(Index record, Symbol field, Cell before, Cell became)
{
    logChange(became.kind == Cell::Kind::Absent ? ChangeKind::Dropped : ChangeKind::Rewritten, record,
              m_table.nameOf(field), before, became);
    m_table.removeField(record, field);
}

void RecordEditor::move(Index record, Symbol field, Symbol newName)
{
    const std::string_view oldName = m_table.nameOf(field);
    logChange(ChangeKind::Renamed, record, oldName, Cell::literal(oldName), Cell::literal(m_table.nameOf(newName)));
    const std::string_view value = m_table.field(record, field)->text();
    m_table.removeField(record, field);
    m_table.setField(record, newName, value);
}

void RecordEditor::retype(Index record, Symbol type)
{
    logChange(ChangeKind::Renamed, record, "", Cell::literal(m_table.typeName(record)),
              Cell::literal(m_table.nameOf(type)));
    m_table.setType(record, type);
    m_listedCount = 0;
}

void RecordEditor::setLeafText(Index record, std::string_view text)
{
    const RecordTable::Leaf* old = m_table.leaf(record);
    const RecordTable::Leaf leaf{.text = m_table.keep(text)};
    logChange(old ? ChangeKind::Renamed : ChangeKind::Rewritten, record, "", old ? Cell::literal(old->text) : Cell(),
              Cell::literal(leaf.text));
    m_table.setLeaf(record, leaf);
}

void RecordEditor::erase(Index record)
{
    const RecordTable::Leaf* leaf = m_table.leaf(record);
    logChange(ChangeKind::Dropped, record, "", Cell::literal(leaf ? leaf->text : m_table.typeName(record)), {});
    m_table.setType(record, m_table.intern(""));
    m_listedCount = 0;
    m_table.setFields(record, {});
    m_table.setItems(record, {});
    m_table.setLeaf(record, std::nullopt);
    m_table.setKeys(record, std::nullopt);
}

Cell RecordEditor::textFor(const FieldSchema* field, std::string_view text)
{
    return field && field->kind == FieldKind::Ref ? referenceTo(appendString(text)) : Cell::literal(m_table.keep(text));
}

Cell RecordEditor::defaultOf(const FieldSchema& field)
{
    if (!field.hasDefault)
        return {};
    if (!field.defaultText)
        return field.kind == FieldKind::Ref ? Cell::null() : Cell();
    const std::string& printed = *field.defaultText;
    if (field.kind != FieldKind::Ref)
        return Cell::literal(field.kind == FieldKind::Dtype && printed == "void" ? std::string_view("") : printed);
    if (field.declared == "runtime.String")
        return referenceTo(appendString(printed));
    if (parseNumber<std::int32_t>(printed))
        return referenceTo(appendInteger(printed));
    const auto numbers = printedIntegers(printed);
    if (!numbers)
        return {};
    std::vector<Index> items;
    for (const std::string& number : *numbers)
        items.push_back(appendInteger(number));
    return referenceTo(appendArray(items));
}

Index RecordEditor::append(Symbol type)
{
    m_log->noteAppendedFor(m_owner);
    return m_table.append(type);
}

Index RecordEditor::appendRecord(std::string_view type, const Fields& fields)
{
    std::vector<RecordTable::Field> all;
    if (const TypeSchema* schema = m_after->type(type)) {
        for (const FieldSchema& field : schema->fields) {
            const auto given = std::ranges::find(fields, field.name, &Fields::value_type::first);
            const Cell value = given == fields.end() ? defaultOf(field) : given->second;
            all.emplace_back(m_table.intern(field.name),
                             (value.kind == Cell::Kind::Absent ? Cell::null() : value).text);
        }
    }
    std::ranges::sort(all, {}, [&](const RecordTable::Field& field) { return m_table.nameOf(field.name()); });
    const Index record = append(m_table.intern(type));
    m_table.setFields(record, all);
    return record;
}

Index RecordEditor::appendLeaf(std::string_view type, std::string_view text)
{
    const Index record = append(m_table.intern(type));
    m_table.setLeaf(record, RecordTable::Leaf{.text = m_table.keep(text)});
    return record;
}

Index RecordEditor::appendString(std::string_view text)
{
    const Index record = append(m_stringType);
    if (!std::ranges::all_of(text, [](char byte) { return byte >= ' ' && byte <= '~'; })) {
        const QByteArray encoded = encodedAfter([](QDataStream&) {}, text);
        m_table.setLeaf(record, RecordTable::Leaf{RecordTable::Leaf::Key::ReprB64, m_table.keep(viewOf(encoded))});
    } else if (!text.empty()) {
        m_table.setLeaf(record, RecordTable::Leaf{.text = m_table.keep(text)});
    }
    return record;
}

Index RecordEditor::appendInteger(std::string_view digits)
{
    return appendRecord("IntImm", {{"dtype", Cell::literal("int32")}, {"value", Cell::literal(m_table.keep(digits))}});
}

Index RecordEditor::appendArray(std::span<const Index> items)
{
    const Index record = append(m_table.intern("Array"));
    m_table.setItems(record, items);
    return record;
}

Index RecordEditor::appendCopy(Index record)
{
    m_log->noteAppendedFor(record);
    return m_table.appendCopy(record);
}

Index RecordEditor::appendConstant(std::string_view dtype, std::span<const std::int64_t> shape,
                                   const QByteArray& elements)
{
    const auto writeHeader = [&](QDataStream& stream) {
        const auto bits = static_cast<quint8>(8 * elementBytes(printable(dtype)));
        stream << kTensorMagic << quint64{0} << kCpuDevice << qint32{0} << static_cast<qint32>(shape.size())
               << (dtype.starts_with("float") ? kFloatCode : kIntCode) << bits << quint16{1};
        for (const qint64 extent : shape)
            stream << extent;
    };
    std::vector<std::string_view>& tensors = m_table.header().tensors;
    tensors.push_back(m_table.keep(viewOf(encodedAfter(writeHeader, viewOf(elements)))));
    const auto position = static_cast<std::int64_t>(tensors.size() - 1);
    return appendRecord("relay.Constant", {{"data", Cell::literal(m_table.keepNumber(position))}});
}

} // namespace irscope::upgrade
