#include "model/formats/tvm/json/ir_view.h"

#include "model/core/failure.h"
#include "model/core/text.h"
#include "model/formats/tvm/tensor/tensor_header.h"

namespace irscope {
namespace {

/// One long text that many records share must not be copied for each of them.
constexpr std::size_t kLongestName = 1000;
constexpr Release kFirstWithDlpackCodes{0, 21};

QString shortText(std::string_view text)
{
    if (text.size() <= kLongestName)
        return decodedText(text);
    return QString::fromUtf8(text.data(), kLongestName).chopped(1) + u'…';
}

} // namespace

IrView::IrView(std::shared_ptr<const RecordTable> table)
    : m_table(std::move(table))
    , m_vocabulary(*m_table)
    , m_schema(*m_table, m_vocabulary)
{
}

const IrView::Field* IrView::field(Index record, std::string_view name) const
{
    for (const Field& candidate : m_table->fields(record)) {
        if (m_vocabulary.fieldName(candidate.name()) == name)
            return &candidate;
    }
    return nullptr;
}

Index IrView::child(Index record, std::string_view name) const
{
    const Index found = m_table->reference(field(record, name));
    return form(found) == Form::Null ? kNone : found;
}

FieldKind IrView::kind(Index record, const Field& field) const
{
    return m_schema.field(m_table->type(record), field.name()).kind;
}

Index IrView::target(Index record, const Field& field) const
{
    const Index found = m_table->reference(&field);
    return form(found) != Form::Null && kind(record, field) == FieldKind::Ref ? found : kNone;
}

void IrView::appendTargets(Index record, std::vector<Index>& targets) const
{
    for (const Field& field : m_table->fields(record)) {
        if (const Index found = target(record, field); found != kNone)
            targets.push_back(found);
    }
    for (const Index item : m_table->items(record)) {
        if (form(item) != Form::Null)
            targets.push_back(item);
    }
}

QString IrView::shortLeafText(Index record) const
{
    const RecordTable::Leaf* leaf = m_table->leaf(record);
    if (!leaf)
        return {};
    if (leaf->key != RecordTable::Leaf::Key::ReprB64)
        return shortText(leaf->text);
    const std::string_view start = leaf->text.substr(0, 2 * kLongestName);
    return shortText(viewOf(QByteArray::fromBase64(QByteArray(start.data(), start.size())).mid(sizeof(quint64))));
}

QString IrView::text(Index record, std::string_view name) const
{
    const Field* found = field(record, name);
    if (!found)
        return {};
    if (kind(record, *found) != FieldKind::Ref || !parseNumber<Index>(found->text()))
        return shortText(found->text());
    return shortLeafText(m_table->reference(found));
}

std::optional<std::int64_t> IrView::integer(Index record, std::string_view name) const
{
    const Field* found = field(record, name);
    if (!found)
        return std::nullopt;
    return kind(record, *found) == FieldKind::Ref ? integer(m_table->reference(found))
                                                  : parseNumber<std::int64_t>(found->text());
}

std::span<const Index> IrView::items(Index array) const
{
    return form(array) == Form::Array ? m_table->items(array) : std::span<const Index>();
}

Index IrView::mapIn(Index record) const
{
    const Index map = form(record) == Form::DictAttrs ? child(record, "__dict__") : record;
    return form(map) == Form::Map ? map : kNone;
}

std::vector<IrView::Entry> IrView::entries(Index map) const
{
    std::vector<Entry> found;
    const auto values = m_table->items(mapIn(map));
    if (const auto* keys = m_table->keys(mapIn(map))) {
        for (std::size_t at = 0; at < std::min(keys->size(), values.size()); ++at)
            found.push_back({shortText((*keys)[at]), kNone, values[at]});
    } else {
        for (std::size_t at = 0; at + 1 < values.size(); at += 2)
            found.push_back({name(values[at]), values[at], values[at + 1]});
    }
    return found;
}

Index IrView::entry(Index map, QStringView key) const
{
    for (const Entry& candidate : entries(map)) {
        if (candidate.key == key)
            return candidate.value;
    }
    return kNone;
}

QString IrView::name(Index record) const
{
    if (m_table->leaf(record))
        return shortLeafText(record);
    if (field(record, "name"))
        return text(record, "name");
    if (form(record) == Form::Number)
        return shortText(numberText(record));
    if (typeName(record).ends_with("StringImm"))
        return text(record, "value");
    return text(child(record, field(record, "vid") ? "vid" : "var"), "name");
}

std::string_view IrView::numberText(Index record) const
{
    if (form(record) != Form::Number)
        return {};
    if (const RecordTable::Leaf* leaf = m_table->leaf(record))
        return leaf->text;
    const Field* value = field(record, "value");
    return value ? value->text() : "";
}

std::optional<std::int64_t> IrView::integer(Index number) const
{
    const std::string_view written = numberText(number);
    if (written == "true" || written == "false")
        return written == "true";
    return parseNumber<std::int64_t>(written);
}

QString IrView::dtype(Index record) const
{
    // From 0.26 an expression has a type in place of a dtype, and a tensor type holds a scalar type.
    const Field* found = field(record, "dtype");
    if (!found) {
        record = child(record, "struct_info_");
        found = field(record, "dtype");
    }
    if (found && !found->isString())
        found = field(m_table->reference(found), "dtype");
    return found && found->text() != "void" ? shortText(found->text()) : QString();
}

std::shared_ptr<const Tensor> IrView::tensor(Index record) const
{
    if (form(record) == Form::NDArray)
        return m_table->leaf(record) ? tensorIn(m_table->leaf(record)->text) : nullptr;
    const Field* data = field(record, "data");
    return data ? tensor(record, *data) : nullptr;
}

std::shared_ptr<const Tensor> IrView::tensor(Index record, const Field& field) const
{
    if (const Index array = target(record, field); array != kNone)
        return form(array) == Form::NDArray ? tensor(array) : nullptr;
    const std::vector<std::string_view>& tensors = m_table->header().tensors;
    const Index position = field.number();
    return position < tensors.size() ? tensorIn(tensors[position]) : nullptr;
}

std::shared_ptr<const Tensor> IrView::tensorIn(std::string_view stored) const
{
    const bool isEarly = m_table->header().layout == RecordTable::Layout::Classic
                         && m_schema.provenance().release.value_or(Release()) < kFirstWithDlpackCodes;
    try {
        const TypeCodes codes = isEarly ? TypeCodes::EarlyTvm : TypeCodes::Dlpack;
        return std::make_shared<const Tensor>(readTvmTensor(stored, Tensor::Encoding::Base64, m_table, codes).tensor);
    } catch (const Failure&) {
        return nullptr; // check() says what is wrong with it
    }
}

} // namespace irscope
