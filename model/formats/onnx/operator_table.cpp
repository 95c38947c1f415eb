#include "model/formats/onnx/operator_table.h"

#include "model/core/source.h"
#include "model/core/text.h"

#include <QJsonArray>
#include <QJsonObject>

namespace irscope::onnx_format {
namespace {

AttributeValue defaultIn(const QJsonValue& json)
{
    if (json.isArray()) {
        AttributeValue::List items;
        for (const QJsonValue item : json.toArray())
            items.push_back(defaultIn(item));
        return {std::move(items)};
    }
    if (json.isString())
        return {json.toString()};
    return json.isDouble() ? AttributeValue{json.toDouble()} : AttributeValue();
}

/// A version in the table lists only what differs from the one before.
void applyChanges(OperatorVersion& version, const QJsonValue& changes)
{
    version.since = changes["since"_L1].toInt();
    version.mostOutputs = changes["outputs"_L1].toInt(version.mostOutputs);
    if (changes["inputs"_L1].isArray()) {
        version.inputs.clear();
        version.requiredInputs.clear();
        for (const QJsonValue input : changes["inputs"_L1].toArray()) {
            const QString name = input.toString();
            version.isVariadic = name.endsWith(u'*');
            const bool isRequired = !version.isVariadic && !name.endsWith(u'?');
            if (isRequired)
                version.requiredInputs.push_back(version.inputs.size());
            version.inputs << name.chopped(isRequired ? 0 : 1);
        }
    }
    if (changes["attributes"_L1].isObject()) {
        version.attributes.clear();
        const QJsonObject attributes = changes["attributes"_L1].toObject();
        for (auto each = attributes.begin(); each != attributes.end(); ++each)
            version.attributes.emplace(each.key().toStdString(), defaultIn(*each));
    }
    if (changes["required"_L1].isArray()) {
        version.requiredAttributes.clear();
        for (const QJsonValue name : changes["required"_L1].toArray())
            version.requiredAttributes.push_back(name.toString().toStdString());
    }
}

struct OperatorTable {
    std::int64_t newest = 0;
    std::map<std::string, std::vector<OperatorVersion>, std::less<>> versions; ///< oldest first

    OperatorTable()
    {
        const QJsonDocument json = jsonResource(u":/onnx/operators.json"_s);
        newest = json["newest_opset"_L1].toInt();
        const QJsonObject operators = json["operators"_L1].toObject();
        for (auto each = operators.begin(); each != operators.end(); ++each) {
            std::vector<OperatorVersion>& list = versions[each.key().toStdString()];
            for (const QJsonValue changes : each->toArray()) {
                list.push_back(list.empty() ? OperatorVersion() : list.back());
                applyChanges(list.back(), changes);
            }
        }
    }
};

const OperatorTable& operatorTable()
{
    static const OperatorTable table;
    return table;
}

} // namespace

QString OperatorVersion::inputAt(std::size_t position) const
{
    const auto at = static_cast<qsizetype>(position);
    return isVariadic && at >= inputs.size() ? inputs.last() : inputs.value(at);
}

std::int64_t newestOpset()
{
    return operatorTable().newest;
}

const OperatorVersion* findOperator(std::string_view type, std::int64_t opset)
{
    const auto found = operatorTable().versions.find(type);
    if (found == operatorTable().versions.end())
        return nullptr;
    const auto newer = std::ranges::upper_bound(found->second, opset, {}, &OperatorVersion::since);
    return newer == found->second.begin() ? nullptr : &*std::prev(newer);
}

} // namespace irscope::onnx_format
