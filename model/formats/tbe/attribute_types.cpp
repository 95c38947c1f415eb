#include "model/formats/tbe/attribute_types.h"

#include "model/core/dtype.h"
#include "model/core/text.h"

#include <QHash>

#include <cmath>
#include <limits>
#include <utility>

namespace irscope::tbe {
namespace {

using Converted = std::optional<AttributeValue>;
using Converter = Converted (*)(const AttributeValue&);

template <typename T>
constexpr bool kIsInteger = std::is_integral_v<T> && !std::is_same_v<T, bool>;

template <typename T>
constexpr double kLargestFloat = std::is_same_v<T, float> ? std::numeric_limits<float>::max()
                                                          : std::numeric_limits<double>::max();

template <typename To>
Converted convert(const AttributeValue& value)
{
    const auto fromAlternative = []<typename From>(const From& from) -> Converted {
        if constexpr (kIsInteger<To> && kIsInteger<From>) {
            if (std::in_range<To>(from))
                return AttributeValue{static_cast<To>(from)};
        } else if constexpr (std::is_floating_point_v<To> && (kIsInteger<From> || std::is_floating_point_v<From>)) {
            // JSON has no infinity and no NaN.
            if (std::abs(static_cast<double>(from)) <= kLargestFloat<To>)
                return AttributeValue{static_cast<To>(from)};
        } else if constexpr (std::is_same_v<To, From>) {
            return AttributeValue{from};
        }
        return std::nullopt;
    };
    return std::visit(fromAlternative, value.value);
}

Converted convertWithoutNarrowing(const AttributeValue& value)
{
    Converted narrow = convert<std::int32_t>(value);
    return narrow ? narrow : convert<std::int64_t>(value);
}

/// Null for a name that is no type of number.
Converter numberConverter(const QString& dtype)
{
    static const QHash<DType::Id, Converter> kConverters{
        {DType::Int8, convert<std::int8_t>},   {DType::UInt8, convert<std::uint8_t>},
        {DType::Int16, convert<std::int16_t>}, {DType::UInt16, convert<std::uint16_t>},
        {DType::Int32, convert<std::int32_t>}, {DType::UInt32, convert<std::uint32_t>},
        {DType::Int64, convert<std::int64_t>}, {DType::UInt64, convert<std::uint64_t>},
        {DType::Float32, convert<float>},      {DType::Float64, convert<double>}};
    return kConverters.value(DType::parse(dtype).id());
}

Converted convertNested(const AttributeValue& value, Converter scalar, qsizetype depth)
{
    if (depth == 0)
        return scalar(value);
    const auto* list = std::get_if<AttributeValue::List>(&value.value);
    if (!list)
        return std::nullopt;
    AttributeValue::List result;
    for (const AttributeValue& item : *list) {
        Converted converted = convertNested(item, scalar, depth - 1);
        if (!converted)
            return std::nullopt;
        result.push_back(std::move(*converted));
    }
    return AttributeValue{std::move(result)};
}

} // namespace

const QStringList& attributeTypes()
{
    static const QStringList all = [] {
        QStringList names = u"int8 uint8 int16 uint16 int32 uint32 int64 uint64 float32 double bool str"_s.split(u' ');
        for (const QString& scalar : QStringList(names))
            names << u"list_"_s + scalar;
        return names << u"list_list_int64"_s << u"list_list_float"_s;
    }();
    return all;
}

std::optional<AttributeValue> asAttributeType(const AttributeValue& value, const QString& dtype)
{
    static const QHash<QString, Converter> kOwnToAttributes{{u"int32"_s, convertWithoutNarrowing},
                                                            {u"float"_s, convert<float>},
                                                            {u"double"_s, convert<double>},
                                                            {u"bool"_s, convert<bool>},
                                                            {u"str"_s, convert<QString>}};
    if (!attributeTypes().contains(dtype))
        return std::nullopt;
    const QString scalar = dtype.section(u'_', -1);
    const Converter converter = kOwnToAttributes.value(scalar, numberConverter(scalar));
    const qsizetype depth = dtype.count(u'_');
    if (depth == 1 && !std::holds_alternative<AttributeValue::List>(value.value))
        return convertNested({AttributeValue::List(1, value)}, converter, depth);
    return convertNested(value, converter, depth);
}

std::optional<AttributeValue::List> asElements(const AttributeValue::List& values, const QString& dtype)
{
    const Converter scalar = numberConverter(dtype);
    const Converted elements = scalar ? convertNested({values}, scalar, 1) : std::nullopt;
    return elements ? std::optional(std::get<AttributeValue::List>(elements->value)) : std::nullopt;
}

} // namespace irscope::tbe
