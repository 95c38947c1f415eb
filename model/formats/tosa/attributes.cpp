#include "model/formats/tosa/attributes.h"

#include <algorithm>

namespace irscope::tosa {
namespace {

constexpr std::size_t kShownItems = 32;
constexpr qsizetype kShownCharacters = 400;
constexpr qsizetype kLongestQuote = 80;

std::optional<std::int64_t> integerIn(const AttributeValue& value)
{
    if (const auto* narrow = std::get_if<std::int32_t>(&value.value))
        return *narrow;
    const auto* wide = std::get_if<std::int64_t>(&value.value);
    return wide ? std::optional(*wide) : std::nullopt;
}

QString listText(AttributeValue::List leading, std::size_t count)
{
    const QString items = AttributeValue{std::move(leading)}.text();
    return count <= kShownItems ? items : items.chopped(1) + u", …] (%1)"_s.arg(counted(count, u"item"_s));
}

} // namespace

AttributeValue integerValue(std::int64_t number)
{
    return std::in_range<std::int32_t>(number) ? AttributeValue{static_cast<std::int32_t>(number)}
                                               : AttributeValue{number};
}

AttributeValue listValue(const Ints& numbers)
{
    AttributeValue::List items;
    items.reserve(numbers.size());
    for (const std::int64_t number : numbers)
        items.push_back(integerValue(number));
    return {std::move(items)};
}

AttributeValue bytesValue(std::string_view bytes)
{
    return {makeTensor({DType::UInt8, {std::ssize(bytes)}}, bytes, nullptr)};
}

AttributeValue stringValue(std::string_view bytes)
{
    const QString text = decodedText(bytes);
    return viewOf(text.toUtf8()) == bytes ? AttributeValue{text} : bytesValue(bytes);
}

AttributeValue elementValue(DType dtype, std::uint64_t bits)
{
    return dtype.isFloat() ? AttributeValue{static_cast<float>(dtype.realOf(bits))}
                           : integerValue(dtype.integerOf(bits));
}

Ints integersOf(const AttributeValue& value)
{
    if (const std::optional<std::int64_t> number = integerIn(value))
        return {*number};
    const auto* list = std::get_if<AttributeValue::List>(&value.value);
    Ints numbers(list ? list->size() : 0);
    for (std::size_t item = 0; item < numbers.size(); ++item)
        numbers[item] = integerIn((*list)[item]).value_or(0);
    return numbers;
}

const Tensor* storedBytesOf(const AttributeValue& value)
{
    const auto* tensor = std::get_if<std::shared_ptr<const Tensor>>(&value.value);
    return tensor ? tensor->get() : nullptr;
}

QByteArray bytesOf(const AttributeValue& value)
{
    const Tensor* bytes = storedBytesOf(value);
    return bytes ? bytes->bytes(0, bytes->byteCount) : value.text().toUtf8();
}

bool isDefault(const AttributeValue& value)
{
    if (const Tensor* bytes = storedBytesOf(value))
        return bytes->byteCount == 0;
    const QString text = value.text();
    return text.isEmpty() || text == u"0" || text == u"false" || text == u"[]" || text == u"UNKNOWN";
}

AttributeValue readable(const AttributeValue& value)
{
    const Tensor* bytes = storedBytesOf(value);
    return bytes ? AttributeValue{printable(bytes->stored)} : value;
}

QString shortText(const AttributeValue& value)
{
    if (const auto* list = std::get_if<AttributeValue::List>(&value.value))
        return listText({list->data(), list->data() + std::min(list->size(), kShownItems)}, list->size());
    if (const Tensor* bytes = storedBytesOf(value)) {
        AttributeValue::List leading;
        for (const unsigned char byte : bytes->stored.substr(0, kShownItems))
            leading.push_back(integerValue(byte));
        return listText(std::move(leading), bytes->byteCount);
    }
    return printable(elided(value.text(), kShownCharacters));
}

QString shortText(std::string_view name)
{
    return shortText(AttributeValue{decodedText(name)});
}

QString quoted(const QString& name)
{
    return u'"' + elided(printable(name.left(4 * kLongestQuote)), kLongestQuote) + u'"';
}

QString quoted(std::string_view name)
{
    return u'"' + elided(printable(name.substr(0, 4 * kLongestQuote)), kLongestQuote) + u'"';
}

} // namespace irscope::tosa
