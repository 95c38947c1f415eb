#pragma once

#include <QJsonObject>
#include <QMap>
#include <QStringList>

namespace irscope::marvell {

/// How one composite, or one operator that stands alone, becomes a kernel.
struct LayerRule {
    enum class Operands {
        Single,
        Weighted, ///< data and a constant kernel
        Summands, ///< two, of which one may be a constant
        Tuple,
    };

    QString composite; ///< empty for an operator that stands alone
    QString name;
    QString depthwiseName;
    QString layerName;
    QString op;
    QStringList partsBefore; ///< optional, first operator to last
    QStringList partsAfter;
    Operands operands = Operands::Single;
    QList<qsizetype> ranks; ///< of the data and the result; empty for any that the format can hold
    QString biasLayout;
    QStringList
        ownAttributes; ///< sorted; they tell the operator where it stands bare, which a nodes file does not name
    bool pools = false;
    bool hasLayoutsByRank = false;
    bool dropsAttributes = false;
    QMap<QString, QStringList> required; ///< the values that an attribute may have
    QMap<QString, QString> fixed;        ///< attributes that every such kernel has
    QMap<QString, QString> repeated;     ///< attributes that repeat another
};

/// By `Composite`, or by operator. From resources/formats/marvell_layers.json; null if there is none.
const LayerRule* findLayerRule(const QString& key);
/// By its main operator, as Relay names it; null if there is none.
const LayerRule* findRuleOfOperator(const QString& op);
/// By the attributes of a kernel in a nodes file; null if there is none.
const LayerRule* findRuleOfKernel(const QJsonObject& attributes);
/// Whether the operator can be that part of a layer, such as "flatten".
bool isPart(const QString& op, const QString& part);

} // namespace irscope::marvell
