#include "model/formats/marvell/kernel_facts.h"

#include "model/core/text.h"

#include <QRegularExpression>

#include <algorithm>

namespace irscope::marvell {

const QStringList& constantRoles()
{
    static const QStringList kRoles{u"kernel"_s, u"bias"_s, u"gamma"_s, u"beta"_s, u"mean"_s, u"var"_s, u"input"_s};
    return kRoles;
}

QStringList rolesOf(const QJsonObject& attributes)
{
    static const QStringList kKeys =
        QStringList(constantRoles()).replaceInStrings(QRegularExpression(u"$"_s), u"_const_name"_s);
    QStringList roles;
    for (qsizetype role = 0; role < kKeys.size(); ++role) {
        if (attributes.contains(kKeys[role]))
            roles << constantRoles()[role];
    }
    return roles;
}

QString kernelName(Index kernel)
{
    return u"tvmgen_mrvl_main_"_s + QString::number(kernel);
}

QString finalConstantName(Index kernel, qsizetype position)
{
    return kernelName(kernel) + u"_const_"_s + QString::number(position);
}

QJsonArray itemsOf(const QJsonValue& attribute)
{
    const QJsonArray outer = attribute.toArray();
    return outer.size() == 1 && outer[0].isArray() ? outer[0].toArray() : outer;
}

QString textOf(const QJsonValue& attribute)
{
    return itemsOf(attribute).at(0).toString();
}

std::vector<std::int64_t> numbersOf(const QJsonValue& attribute)
{
    std::vector<std::int64_t> numbers;
    for (const QJsonValue item : itemsOf(attribute)) {
        bool isNumber = false;
        numbers.push_back(item.toString().toInt(&isNumber));
        if (!isNumber)
            return {};
    }
    return numbers;
}

std::optional<ValueType> outputTypeOf(const QJsonObject& attributes, Index output, bool isSerializerGraph)
{
    const auto item = [&](QLatin1StringView key) {
        return (isSerializerGraph ? attributes[key][0] : attributes[key])[output];
    };
    const auto sizes = extentsIn(item("shape"_L1));
    const QString dtype = item("dtype"_L1).toString();
    if (!sizes || dtype.isEmpty() || std::ranges::any_of(*sizes, [](std::int64_t size) { return size < 0; }))
        return std::nullopt;
    return ValueType::tensor(dtype, *sizes);
}

QString symbolOf(const NodeList& region, const QString& ifMissing)
{
    const JsonView symbol = region.rootView()["symbol"];
    return symbol.isString() ? symbol.toString() : ifMissing;
}

QString fileStem(const QString& symbol)
{
    constexpr qsizetype kLongestStem = 200;
    static const QRegularExpression kUnsafe(u"^[.-]|[^A-Za-z0-9_.-]"_s);
    return symbol.left(kLongestStem).replace(kUnsafe, u"_"_s);
}

} // namespace irscope::marvell
