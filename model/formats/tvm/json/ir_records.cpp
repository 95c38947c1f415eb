#include "model/formats/tvm/json/ir_records.h"

#include "model/core/text.h"
#include "model/formats/tvm/json/tir_expression.h"
#include "model/graph/value_type.h"

#include <array>

namespace irscope {
namespace {

constexpr qsizetype kLongestText = 400;
constexpr qsizetype kLongestSummary = 80;

QString shown(std::string_view text)
{
    return elided(printable(text.substr(0, 4 * kLongestText + 4)), kLongestText);
}

QString leafKeyName(RecordTable::Leaf::Key key)
{
    static constexpr std::array kNames{"repr_str"_L1, "repr_b64"_L1, "global_key"_L1, "data"_L1, "data"_L1};
    return kNames[static_cast<std::size_t>(key)];
}

} // namespace

QString IrRecords::typeName(Index record) const
{
    const std::string_view name = m_view->table().typeName(record);
    return name.empty() ? u"null"_s : shown(name);
}

QString IrRecords::summary(Index record) const
{
    return elided(printable(fullSummary(record)), kLongestSummary);
}

QString IrRecords::fullSummary(Index record) const
{
    const RecordTable& table = m_view->table();
    const auto itemCount = static_cast<qint64>(table.items(record).size());
    switch (m_view->form(record)) {
    case Form::Array:
        return counted(itemCount, u"item"_s);
    case Form::Map:
        return counted(table.keys(record) ? itemCount : itemCount / 2, u"key"_s);
    case Form::Call:
        return m_view->name(m_view->child(record, "op"));
    case Form::Constant:
    case Form::NDArray: {
        const auto tensor = m_view->tensor(record);
        return tensor ? ValueType::of(*tensor).text() : QString();
    }
    case Form::Literal:
        return shortTirText(*m_view, record);
    default:
        break;
    }
    const QString name = m_view->name(record);
    return name.isEmpty() ? m_view->dtype(record) : name;
}

Index IrRecords::entryCount(Index record) const
{
    const RecordTable& table = m_view->table();
    return static_cast<Index>((table.leaf(record) ? 1 : 0) + table.fields(record).size() + table.items(record).size()
                              + table.foreignMembers(record).size());
}

RecordEntry IrRecords::entry(Index record, Index position) const
{
    const RecordTable& table = m_view->table();
    if (const RecordTable::Leaf* leaf = table.leaf(record); leaf && position-- == 0)
        return {leafKeyName(leaf->key), shown(leaf->text)};
    const auto fields = table.fields(record);
    if (position < fields.size())
        return fieldEntry(record, fields[position]);
    position -= fields.size();
    const auto items = table.items(record);
    if (position < items.size()) {
        const auto* keys = table.keys(record);
        const QString name = keys && position < keys->size() ? shown((*keys)[position]) : u"[%1]"_s.arg(position);
        return referenceEntry(name, items[position] == kNone ? u"?"_s : QString::number(items[position]),
                              items[position]);
    }
    position -= items.size();
    const auto foreign = table.foreignMembers(record);
    return position < foreign.size() ? RecordEntry{shown(foreign[position].key), shown(foreign[position].json)}
                                     : RecordEntry();
}

RecordEntry IrRecords::fieldEntry(Index record, const RecordTable::Field& field) const
{
    const RecordTable& table = m_view->table();
    const FileSchema::FieldFacts& facts = m_view->schema().field(table.type(record), field.name());
    const QString name = shown(table.nameOf(field.name()));
    const QString text = shown(field.text());
    if (facts.kind == FieldKind::Ref && parseNumber<std::int64_t>(field.text()))
        return referenceEntry(name, text, table.reference(&field));
    return {name, facts.isCertain ? text : text + u" (a number or a record)"_s};
}

RecordEntry IrRecords::referenceEntry(const QString& name, const QString& text, Index target) const
{
    if (target >= count())
        return {name, text + u" (no such record)"_s};
    if (m_view->form(target) == Form::Null)
        return {name, text + u" (null)"_s};
    return {name, text, target};
}

void IrRecords::appendTargets(Index record, std::vector<Index>& targets) const
{
    m_view->appendTargets(record, targets);
}

} // namespace irscope
