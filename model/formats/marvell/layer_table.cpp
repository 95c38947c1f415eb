#include "model/formats/marvell/layer_table.h"

#include "model/core/source.h"
#include "model/core/text.h"
#include "model/formats/marvell/kernel_facts.h"

#include <QJsonArray>
#include <QJsonObject>

namespace irscope::marvell {
namespace {

template <typename T>
QMap<QString, T> membersOf(const QJsonValue& object)
{
    QMap<QString, T> members;
    for (const QString& key : object.toObject().keys())
        members.insert(key, object[key].toVariant().value<T>());
    return members;
}

LayerRule readRule(const QString& key, const QJsonValue& json)
{
    using Operands = LayerRule::Operands;
    static const QMap<QString, Operands> kOperands{
        {u"weighted"_s, Operands::Weighted}, {u"summands"_s, Operands::Summands}, {u"tuple"_s, Operands::Tuple}};
    LayerRule rule{.composite = json["operator"_L1] == key ? QString() : key,
                   .name = json["name"_L1].toString(),
                   .depthwiseName = json["depthwise_name"_L1].toString(),
                   .layerName = json["layer_name"_L1].toString(),
                   .op = json["operator"_L1].toString(),
                   .partsBefore = json["before"_L1].toVariant().toStringList(),
                   .partsAfter = json["after"_L1].toVariant().toStringList(),
                   .operands = kOperands.value(json["operands"_L1].toString(), Operands::Single),
                   .biasLayout = json["bias_layout"_L1].toString(),
                   .ownAttributes = json["own_attributes"_L1].toVariant().toStringList(),
                   .pools = json["pools"_L1].toBool(),
                   .hasLayoutsByRank = json["layouts_by_rank"_L1].toBool(),
                   .dropsAttributes = json["drops_attributes"_L1].toBool(),
                   .required = membersOf<QStringList>(json["requires"_L1]),
                   .fixed = membersOf<QString>(json["sets"_L1]),
                   .repeated = membersOf<QString>(json["repeats"_L1])};
    for (const QJsonValue rank : json["ranks"_L1].toArray())
        rule.ranks << rank.toInt();
    return rule;
}

struct LayerTable {
    QMap<QString, QStringList> parts;
    QMap<QString, LayerRule> rules;

    LayerTable()
    {
        const QJsonDocument json = jsonResource(u":/formats/marvell_layers.json"_s);
        parts = membersOf<QStringList>(json["parts"_L1]);
        for (const QString& key : json["layers"_L1].toObject().keys())
            rules.insert(key, readRule(key, json["layers"_L1][key]));
    }
};

const LayerTable& layerTable()
{
    static const LayerTable table;
    return table;
}

} // namespace

const LayerRule* findLayerRule(const QString& key)
{
    const auto found = layerTable().rules.find(key);
    return found == layerTable().rules.end() ? nullptr : &*found;
}

const LayerRule* findRuleOfOperator(const QString& op)
{
    for (const LayerRule& rule : layerTable().rules) {
        if (rule.op == op)
            return &rule;
    }
    return nullptr;
}

const LayerRule* findRuleOfKernel(const QJsonObject& attributes)
{
    const QString layerName = textOf(attributes["layer_name"_L1]);
    QStringList own = attributes.keys();
    own.removeIf([](const QString& key) {
        static const QStringList kOfEveryKernel{u"shape"_s, u"dtype"_s, u"num_inputs"_s, u"num_outputs"_s,
                                                u"mrvl_nodes_idx"_s};
        return kOfEveryKernel.contains(key) || key.endsWith("_const"_L1);
    });
    for (const LayerRule& rule : layerTable().rules) {
        if (layerName.isEmpty() ? !own.isEmpty() && own == rule.ownAttributes : layerName == rule.layerName)
            return &rule;
    }
    return nullptr;
}

bool isPart(const QString& op, const QString& part)
{
    return layerTable().parts.value(part).contains(op);
}

} // namespace irscope::marvell
