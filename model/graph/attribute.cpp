#include "model/graph/attribute.h"

#include "model/core/text.h"
#include "model/graph/value_type.h"

#include <QStringList>

#include <algorithm>
#include <array>

namespace irscope {
namespace {

struct TextOf {
    QString operator()(std::monostate /*null*/) const { return u"null"_s; }
    QString operator()(bool value) const { return value ? u"true"_s : u"false"_s; }
    QString operator()(std::integral auto value) const { return QString::number(value); }
    QString operator()(std::floating_point auto value) const { return numberText(value); }
    QString operator()(const QString& value) const { return value; }
    QString operator()(const std::shared_ptr<const Tensor>& tensor) const { return ValueType::of(*tensor).text(); }
    QString operator()(const AttributeValue::List& list) const
    {
        QStringList items;
        for (const AttributeValue& item : list)
            items << item.text();
        return u'[' + items.join(u", "_s) + u']';
    }
};

} // namespace

QString AttributeValue::text() const
{
    return std::visit(TextOf(), value);
}

QString AttributeValue::typeName() const
{
    static constexpr std::array<const char*, std::variant_size_v<Variant>> kNames{
        "null",   "bool",   "int8",  "int16",  "int32",  "int64", "uint8", "uint16",
        "uint32", "uint64", "float", "double", "string", "list",  "tensor"};
    const List* list = std::get_if<List>(&value);
    const auto isLikeFirst = [&](const AttributeValue& item) {
        return item.value.index() == list->front().value.index();
    };
    if (list && !list->empty() && std::all_of(list->begin(), list->end(), isLikeFirst))
        return u"list of "_s + list->front().typeName();
    return QString::fromLatin1(kNames[value.index()]);
}

const AttributeValue* findAttribute(std::span<const Attribute> attributes, QStringView name)
{
    const auto found = std::ranges::find(attributes, name, [](const Attribute& a) { return QStringView(a.name); });
    return found == attributes.end() ? nullptr : &found->value;
}

} // namespace irscope
