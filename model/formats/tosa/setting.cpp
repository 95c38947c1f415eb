#include "model/formats/tosa/setting.h"

#include "model/core/text.h"

#include <algorithm>

namespace irscope::tosa {
namespace {

constexpr std::size_t kShownItems = 32;
constexpr qsizetype kShownCharacters = 400;

struct NeutralValue {
    AttributeValue operator()(bool flag) const { return {flag}; }
    AttributeValue operator()(std::int64_t number) const
    {
        return std::in_range<std::int32_t>(number) ? AttributeValue{static_cast<std::int32_t>(number)}
                                                   : AttributeValue{number};
    }
    AttributeValue operator()(const Integers& numbers) const
    {
        AttributeValue::List items(numbers.size());
        std::ranges::transform(numbers, items.begin(), *this);
        return {std::move(items)};
    }
    AttributeValue operator()(Word word) const { return {qt(word.name)}; }
    AttributeValue operator()(Text text) const { return {decodedText(text.bytes)}; }
    AttributeValue operator()(Bytes bytes) const { return {printable(bytes.bytes)}; }
    AttributeValue operator()(Scalar scalar) const
    {
        return scalar.element->isFloat() ? AttributeValue{scalar.toFloat()} : (*this)(scalar.content);
    }
};

struct IsDefault {
    bool operator()(std::int64_t number) const { return number == 0; }
    bool operator()(const Integers& numbers) const { return numbers.empty(); }
    bool operator()(Word word) const { return word.name == "UNKNOWN"; }
    bool operator()(Text text) const { return text.bytes.empty(); }
    bool operator()(Bytes bytes) const { return bytes.bytes.empty(); }
    bool operator()(Scalar scalar) const { return scalar.content == 0; }
};

QString listText(const Integers& leading, std::size_t count)
{
    const QString items = NeutralValue()(leading).text();
    return leading.size() == count ? items : items.chopped(1) + u", …] (%1)"_s.arg(counted(count, u"item"_s));
}

} // namespace

bool Setting::isDefault() const
{
    return std::visit(IsDefault(), value);
}

Attribute Setting::toAttribute() const
{
    return {qt(name), std::visit(NeutralValue(), value)};
}

QString Setting::text() const
{
    if (const auto* numbers = std::get_if<Integers>(&value))
        return listText({numbers->begin(), numbers->begin() + std::min(numbers->size(), kShownItems)}, numbers->size());
    if (const auto* data = std::get_if<Bytes>(&value)) {
        Integers leading;
        for (const unsigned char byte : data->bytes.substr(0, kShownItems))
            leading.push_back(byte);
        return listText(leading, data->bytes.size());
    }
    return printable(elided(toAttribute().value.text(), kShownCharacters));
}

} // namespace irscope::tosa
