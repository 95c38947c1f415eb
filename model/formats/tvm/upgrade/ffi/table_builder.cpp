#include "model/formats/tvm/upgrade/ffi/table_builder.h"

#include "model/core/text.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace irscope::upgrade::ffi {
namespace {

[[noreturn]] void failMisused(std::string_view subject, std::string_view fault)
{
    throw std::logic_error(std::string(subject).append(fault));
}

bool isWrittenAsString(std::string_view leafType)
{
    return leafType != "int" && leafType != "float" && leafType != "bool" && leafType != "ffi.Shape"
           && leafType != "Device";
}

} // namespace

TableBuilder::TableBuilder(std::shared_ptr<const void> owner)
    : m_table(std::move(owner))
{
    m_table.header().layout = RecordTable::Layout::Ffi;
    m_table.header().hasTensorList = false;
    m_table.append(m_table.intern("None"));
}

std::string TableBuilder::realText(double number)
{
    if (!std::isfinite(number))
        return std::isnan(number) ? "NaN" : number < 0 ? "-Infinity" : "Infinity";
    std::string text = numberText(number).toStdString();
    return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

const TableBuilder::Plan& TableBuilder::planOf(std::string_view type)
{
    if (const auto known = m_plans.find(type); known != m_plans.end())
        return known->second;
    Plan plan{.schema = schemaOf(kLatestRelease)->type(type)};
    if (!plan.schema)
        failMisused(type, " is no type of TVM 0.26");
    plan.type = m_table.intern(type);
    for (const FieldSchema& field : plan.schema->fields)
        plan.fields.push_back(m_table.intern(field.name));
    const std::string_view kept = m_table.nameOf(plan.type);
    return m_plans[kept] = std::move(plan);
}

std::string_view TableBuilder::indexText(Index record)
{
    if (record >= m_table.size())
        failMisused("a reference", " is to no earlier record");
    if (record >= m_indexTexts.size())
        m_indexTexts.resize(2 * static_cast<std::size_t>(m_table.size()));
    std::string_view& text = m_indexTexts[record];
    return text.empty() ? text = m_table.keepNumber(record) : text;
}

RecordTable::Field TableBuilder::fieldOf(Symbol name, const FieldSchema& field, const Member* member)
{
    const auto reference = [&](Index record) { return RecordTable::Field(name, indexText(record), false); };
    if (!member) {
        if (field.isNullable || field.declared.starts_with("Optional"))
            return reference(kNull);
        if (field.declared.starts_with("ffi.Array"))
            return reference(array({}));
        if (!field.declared.starts_with("ffi.Map"))
            failMisused(field.name, " is left out");
        return reference(map({}));
    }
    if (const auto* text = std::get_if<std::string_view>(&member->value)) {
        return field.kind == FieldKind::Ref
                   ? reference(string(*text))
                   : RecordTable::Field(name, m_table.keep(*text), field.kind == FieldKind::Dtype);
    }
    const auto* whole = std::get_if<std::int64_t>(&member->value);
    if (field.kind == FieldKind::Float)
        return {name, m_table.keep(realText(whole ? static_cast<double>(*whole) : std::get<double>(member->value))),
                false};
    if (!whole || field.kind == FieldKind::Dtype)
        failMisused(field.name, " is given a value of another kind");
    if (field.kind == FieldKind::Ref)
        return reference(static_cast<Index>(*whole));
    return {name, field.kind == FieldKind::Int ? m_table.keepNumber(*whole) : *whole ? "true" : "false", false};
}

Index TableBuilder::object(std::string_view type, std::span<const Member> members)
{
    const Plan& plan = planOf(type);
    std::size_t used = 0;
    m_fields.clear();
    for (std::size_t place = 0; place < plan.fields.size(); ++place) {
        const FieldSchema& field = plan.schema->fields[place];
        const auto member = std::ranges::find(members, std::string_view(field.name), &Member::name);
        used += member != members.end();
        m_fields.push_back(fieldOf(plan.fields[place], field, member == members.end() ? nullptr : &*member));
    }
    if (used != members.size())
        failMisused(type, " is given a field that it does not have");
    const Index record = m_table.append(plan.type);
    m_table.setFields(record, m_fields, true);
    return record;
}

Index TableBuilder::container(std::string_view type, std::span<const Index> items, Index& empty)
{
    if (items.empty() && empty != kNone)
        return empty;
    const Index record = m_table.append(m_table.intern(type));
    m_table.setItems(record, items, true);
    return items.empty() ? empty = record : record;
}

Index TableBuilder::array(std::span<const Index> items)
{
    return container("ffi.Array", items, m_emptyArray);
}

Index TableBuilder::map(std::span<const Index> items)
{
    return container("ffi.Map", items, m_emptyMap);
}

Index TableBuilder::tensor(std::string_view base64)
{
    const Index record = m_table.append(m_table.intern("ffi.Tensor"));
    m_table.setLeaf(record, {{RecordTable::Leaf::Key::DataString, base64}});
    return record;
}

Index TableBuilder::leaf(std::string_view type, std::string_view text)
{
    using Key = RecordTable::Leaf::Key;
    const Symbol symbol = m_table.intern(type);
    auto& byText = m_shared[m_table.nameOf(symbol)];
    if (const auto known = byText.find(text); known != byText.end())
        return known->second;
    const std::string_view kept = m_table.keep(text);
    const Index record = m_table.append(symbol);
    m_table.setLeaf(record, {{isWrittenAsString(type) ? Key::DataString : Key::DataJson, kept}});
    return byText[kept] = record;
}

Index TableBuilder::integers(std::span<const std::int64_t> numbers)
{
    std::vector<Index> items;
    items.reserve(numbers.size());
    for (const std::int64_t number : numbers)
        items.push_back(integer(number));
    return array(items);
}

Index TableBuilder::primType(std::string_view dtype)
{
    auto& byDtype = m_shared["ir.PrimType"];
    if (const auto known = byDtype.find(dtype); known != byDtype.end())
        return known->second;
    const Index record = object("ir.PrimType", {{"dtype", dtype}});
    return byDtype[m_table.keep(dtype)] = record;
}

RecordTable TableBuilder::finish(Index root) &&
{
    m_table.header().root = root;
    m_table.setStamp(kLatestRelease.text().toStdString() + ".0");
    return std::move(m_table);
}

} // namespace irscope::upgrade::ffi
