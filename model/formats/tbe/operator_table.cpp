#include "model/formats/tbe/operator_table.h"

#include "model/core/source.h"
#include "model/core/text.h"

#include <QJsonArray>
#include <QJsonObject>
#include <QSet>

#include <algorithm>

namespace irscope::tbe {
namespace {

struct Table {
    std::vector<OperatorSpec> operators;
    QHash<QString, int> castCodes;
};

Placement readPlacement(const QString& text)
{
    return {text.section(u':', 0, 0), text.section(u':', 1)};
}

std::vector<Slot> readSlots(const QJsonArray& items, const QJsonArray& ascend, qsizetype position)
{
    static const QHash<QString, ParamType> kTypes{{u"optional"_s, ParamType::Optional},
                                                  {u"dynamic"_s, ParamType::Dynamic}};
    std::vector<Slot> result;
    for (const QJsonValue item : items)
        result.push_back({.name = item["name"_L1].toString(),
                          .paramType = kTypes.value(item["param_type"_L1].toString(), ParamType::Required),
                          .shortShapeAxes = item["short_shape_axes"_L1].toString(),
                          .carriesValue = item["const_value"_L1].toBool(),
                          .ascend = readPlacement(ascend.at(position++).toString())});
    return result;
}

AttributeSpec readAttribute(const QJsonValue& item)
{
    AttributeSpec spec{item["name"_L1].toString(), item["dtype"_L1].toString()};
    const QJsonValue value = item["default"_L1];
    if (value.isBool())
        spec.defaultValue.value = value.toBool();
    else if (value.isDouble() && spec.dtype.startsWith("float"_L1))
        spec.defaultValue.value = value.toDouble();
    else if (value.isDouble())
        spec.defaultValue.value = std::int64_t{value.toInteger()};
    return spec;
}

OperatorSpec readOperator(const QJsonValue& item)
{
    using InScope = OperatorSpec::InScope;
    static const QHash<QString, InScope> kPlaces{{u"first"_s, InScope::First},
                                                 {u"element-wise"_s, InScope::ElementWise}};
    const QJsonArray inputs = item["inputs"_L1].toArray();
    const QJsonArray ascend = item["ascend"_L1].toArray();
    OperatorSpec spec{.name = item["name"_L1].toString(),
                      .type = item["type"_L1].toString(),
                      .functionName = item["func_name"_L1].toString(),
                      .pattern = item["pattern"_L1].toString(),
                      .compilesStatically = item["dynamic_compile_static"_L1].toBool(),
                      .inputs = readSlots(inputs, ascend, 0),
                      .outputs = readSlots(item["outputs"_L1].toArray(), ascend, inputs.size()),
                      .inScope = kPlaces.value(item["in_scope"_L1].toString(), InScope::Never),
                      .followedFormats = item["followed_formats"_L1].toVariant().toStringList(),
                      .flattensScopeInputs = item["flattens_scope_inputs"_L1].toBool(),
                      .flattenedInputs = item["flattened_inputs"_L1].toInt()};
    for (const QJsonValue attribute : item["attrs"_L1].toArray())
        spec.attributes.push_back(readAttribute(attribute));
    for (const QJsonValue signature : item["signatures"_L1].toArray())
        std::ranges::transform(signature.toString().split(u' '), std::back_inserter(spec.signatures.emplace_back()),
                               readPlacement);
    return spec;
}

const Table& table()
{
    static const Table loaded = [] {
        const QJsonDocument json = jsonResource(u":/tbe/operators.json"_s);
        Table result;
        for (const QJsonValue item : json["operators"_L1].toArray())
            result.operators.push_back(readOperator(item));
        const QJsonObject codes = json["cast_codes"_L1].toObject();
        for (const QString& dtype : codes.keys())
            result.castCodes.insert(dtype, codes[dtype].toInt());
        return result;
    }();
    return loaded;
}

const OperatorSpec* findBy(QString OperatorSpec::*key, const QString& wanted)
{
    const auto found = std::ranges::find(table().operators, wanted, key);
    return found == table().operators.end() ? nullptr : &*found;
}

} // namespace

const OperatorSpec* findOperator(const QString& name)
{
    return findBy(&OperatorSpec::name, name);
}

const OperatorSpec* findOperatorByFunction(const QString& functionName)
{
    return findBy(&OperatorSpec::functionName, functionName);
}

bool isListedDtype(const QString& dtype)
{
    static const QSet<QString> listed = [] {
        QSet<QString> dtypes;
        for (const OperatorSpec& op : table().operators) {
            for (const std::vector<Placement>& signature : op.signatures) {
                for (const Placement& placement : signature)
                    dtypes.insert(placement.dtype);
            }
        }
        return dtypes;
    }();
    return listed.contains(dtype);
}

int castCode(const QString& dtype)
{
    return table().castCodes.value(dtype, -1);
}

std::vector<const Slot*> slotsOfTensors(const std::vector<Slot>& places, std::size_t count)
{
    std::size_t surplus = count - std::min(count, places.size());
    std::vector<const Slot*> result;
    for (const Slot& slot : places)
        result.insert(result.end(), 1 + (slot.paramType == ParamType::Dynamic ? std::exchange(surplus, 0) : 0), &slot);
    result.resize(std::min(count, result.size()));
    return result;
}

} // namespace irscope::tbe
