#include "model/formats/tvm/upgrade/change_log.h"

#include "model/core/text.h"
#include "model/formats/tvm/upgrade/expression_facts.h"

#include <algorithm>

namespace irscope::upgrade {
namespace {

constexpr std::size_t kShownItems = 8;
constexpr qsizetype kShownCharacters = 200;
constexpr int kShownLevels = 3;

QString literalText(std::string_view text)
{
    return text.empty() ? u"\"\""_s : elided(printable(text.substr(0, 4 * kShownCharacters)), kShownCharacters);
}

QString constantText(const RecordTable& table, Index record)
{
    const std::optional<Tensor> tensor = constantOf(table, record);
    if (!tensor)
        return u"constant"_s;
    QStringList words{tensor->dtype, u"constant"_s};
    if (tensor->elementCount() <= static_cast<std::int64_t>(kShownItems)) {
        for (const QString& value : tensor->leadingValues(kShownItems))
            words.append(value);
    }
    return words.join(u' ');
}

QString recordText(const RecordTable& table, Index record, int levels)
{
    const std::string_view type = table.typeName(record);
    if (type.empty())
        return u"null"_s;
    if (type == "runtime.String")
        return u"String \"%1\""_s.arg(elided(printable(table.leafText(record)), kShownCharacters));
    if (type == "relay.Constant")
        return constantText(table, record);
    if (type == "Map" && table.items(record).empty())
        return u"{}"_s;
    if (type == "Array" && levels > 0) {
        QStringList items;
        for (const Index item : table.items(record).first(std::min(kShownItems, table.items(record).size())))
            items.append(recordText(table, item, levels - 1));
        return u"[%1%2]"_s.arg(items.join(u", "), table.items(record).size() > kShownItems ? u", …"_s : QString());
    }
    if (table.leaf(record))
        return u"%1 %2"_s.arg(printable(type), literalText(table.leafText(record)));
    if (const auto* number = table.field(record, "value"); number && (type == "IntImm" || type == "FloatImm"))
        return literalText(number->text());
    return u"%1 (record %2)"_s.arg(printable(type)).arg(record);
}

QString cellText(const RecordTable& table, Cell cell)
{
    if (cell.kind == Cell::Kind::Absent)
        return {};
    const auto record = cell.kind == Cell::Kind::Reference ? parseNumber<Index>(cell.text) : std::nullopt;
    return record ? recordText(table, *record, kShownLevels) : literalText(cell.text);
}

} // namespace

void ChangeLog::beginStep(const QString& label)
{
    m_step = label;
    m_firstGroupOfStep = m_groups.size();
}

void ChangeLog::explain(const QString& reason, bool keepsMeaning)
{
    m_reason = &reason;
    m_keepsMeaning = keepsMeaning;
}

void ChangeLog::add(ChangeKind kind, Index record, const Description& description)
{
    std::size_t group = m_groups.size();
    while (group > m_firstGroupOfStep && (m_entries[group - 1].reason != m_reason || m_groups[group - 1].kind != kind))
        --group;
    if (group == m_firstGroupOfStep) {
        m_groups.push_back({.step = m_step, .reason = *m_reason, .kind = kind, .keepsMeaning = m_keepsMeaning});
        m_entries.push_back({.reason = m_reason});
        group = m_groups.size();
    }
    Entries& entries = m_entries[group - 1];
    if (entries.runs.empty() || entries.runs.back().description != description)
        entries.runs.push_back({static_cast<Index>(entries.records.size()), description});
    entries.records.push_back(record);
    ++m_groups[group - 1].count;
}

Index ChangeLog::sourceRecord(Index record) const
{
    return record < m_sourceSize || record == kNone ? record : m_appendedFor[record - m_sourceSize];
}

Change ChangeLog::change(Index group, Index position) const
{
    const Entries& entries = m_entries[group];
    const Description& said = std::prev(std::ranges::upper_bound(entries.runs, position, {}, &Run::first))->description;
    const QString separator = said.type.empty() || said.field.empty() ? QString() : u"."_s;
    const Index record = entries.records[position];
    return {.subject = printable(said.type) + separator + printable(said.field),
            .before = cellText(m_result->table(), said.before),
            .after = cellText(m_result->table(), said.after),
            .sourceRecord = sourceRecord(record),
            .resultRecord = record};
}

} // namespace irscope::upgrade
