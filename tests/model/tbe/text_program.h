#pragma once

#include "tests/model/tvm/json/ir_support.h"
#include "tests/model/tvm/upgrade/sketch.h"
#include "tests/support/json_documents.h"

#include <QRegularExpression>

/// Writes Relay and TOSA files from a short text: nodes `id op dtype[shape] operand,operand {attributes}` with
/// semicolons between them, of which the last is the result. The op `in` is an input, `const` holds the list `value`,
/// and a missing dtype is float32. Types joined by & are a tuple. Operators in capitals make it TOSA. A first word
/// such as `1.0:` names the release, which otherwise is TVM 0.15 or TOSA 0.80.
namespace irscope::test {

struct TextNode {
    QString id;
    QString op;
    QString type;
    QStringList operands;
    QJsonObject settings;

    explicit TextNode(const QString& line)
    {
        static const QRegularExpression kBareWord(R"(\b(?!true|false)([A-Za-z]\w*))");
        const QStringList words = line.section('{', 0, 0).simplified().split(' ');
        id = words.at(0);
        op = words.at(1);
        type = words.at(2);
        operands = words.value(3).split(',', Qt::SkipEmptyParts);
        if (line.contains('{'))
            settings = parseJson(viewOf(('{' + line.section('{', 1).replace(kBareWord, R"("\1")")).toUtf8())).object();
    }

    static QString dtypeOf(const QString& text) { return text.startsWith('[') ? "float32" : text.section('[', 0, 0); }
    static QJsonArray shapeOf(const QString& text)
    {
        return jsonLiteral(text.mid(text.indexOf('[')).toUtf8()).toArray();
    }

    /// Little-endian.
    QByteArray elements() const
    {
        QByteArray bytes;
        for (const QJsonValue value : settings["value"].toArray()) {
            const auto real = static_cast<float>(value.toDouble());
            const qint64 whole = value.toInteger();
            const QString dtype = dtypeOf(type);
            bytes += dtype == "float32" ? QByteArray(reinterpret_cast<const char*>(&real), sizeof(real))
                                        : QByteArray(reinterpret_cast<const char*>(&whole), dtype == "int8" ? 1 : 8);
        }
        return bytes;
    }
};

/// Each node is a typed `let`, whose name becomes the node's id.
class RelayText {
public:
    static QByteArray file(const std::vector<TextNode>& nodes, const QString& release)
    {
        const Schema& schema = *schemaOf(Release::parse(release.toStdString()).value_or(Release()));
        QJsonArray parameters;
        QJsonValue body = QJsonObject{{"same", nodes.back().id}};
        for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
            const QJsonObject variable{{"_", "relay.Var"},
                                       {"id", node->id},
                                       {"vid", QJsonObject{{"_", "relay.Id"}, {"name_hint", node->id}}},
                                       {"type_annotation", typeOf(node->type)},
                                       {"_checked_type_", typeOf(node->type)}};
            if (node->op == "in")
                parameters.prepend(variable);
            else
                body = QJsonObject{
                    {"_", "relay.Let"}, {"var", variable}, {"value", valueOf(*node, schema)}, {"body", body}};
        }
        const QJsonObject function{{"_", "relay.Function"}, {"params", parameters}, {"body", body}};
        return RecordSketch::file(function, release, release + ".0");
    }

private:
    static QJsonObject typeOf(const QString& text)
    {
        QJsonArray items;
        if (text.contains('&')) {
            for (const QString& field : text.split('&'))
                items.append(typeOf(field));
            return {{"_", "TupleType"}, {"fields", items}};
        }
        for (const QJsonValue extent : TextNode::shapeOf(text))
            items.append(extent.toInt() < 0 ? QJsonObject{{"_", "tir.Any"}, {"dtype", "int32"}} : extent);
        return {{"_", "relay.TensorType"}, {"shape", items}, {"dtype", TextNode::dtypeOf(text)}};
    }

    static QJsonObject valueOf(const TextNode& node, const Schema& schema)
    {
        QJsonArray operands;
        for (const QString& operand : node.operands)
            operands.append(QJsonObject{{"same", operand}});
        QJsonObject value;
        if (node.op == "const") {
            const auto number = static_cast<float>(node.settings["value"][0].toDouble());
            value = {{"_", "relay.Constant"}, {"tensor", QString(tvmTensorBytes<float>(2, {}, {number}).toBase64())}};
        } else if (node.op == "tuple") {
            value = {{"_", "relay.Tuple"}, {"fields", operands}};
        } else if (node.op == "item") {
            value = {{"_", "relay.TupleGetItem"},
                     {"tuple_value", operands.at(0)},
                     {"index", QString::number(node.settings["index"].toInt())}};
        } else {
            value = {{"call", node.op}, {"args", operands}, {"attrs", attributesOf(node, schema)}};
        }
        value["_checked_type_"] = typeOf(node.type);
        return value;
    }

    static QJsonValue attributesOf(const TextNode& node, const Schema& schema)
    {
        const OperatorSchema* op = schema.op(node.op.toStdString());
        const TypeSchema* type = op ? schema.type(op->attrsType) : nullptr;
        if (!type)
            return {};
        QJsonObject attributes = node.settings;
        attributes["_"] = QString::fromStdString(op->attrsType);
        for (const FieldSchema& field : type->fields) {
            const QString name = QString::fromStdString(field.name);
            const QJsonValue given = node.settings[name];
            if (field.kind != FieldKind::Ref && (given.isBool() || given.isDouble()))
                attributes[name] = QString::number(given.toVariant().toDouble());
            else if (given.isUndefined() && field.defaultText.value_or("").starts_with('['))
                attributes[name] = jsonLiteral(QByteArray::fromStdString(field.defaultText.value_or("")));
            else if (field.kind == FieldKind::Dtype && !field.defaultText)
                attributes[name] = TextNode::dtypeOf(node.type);
        }
        return attributes;
    }
};

/// The version, and each operator's type of attributes, are those of the fixture that has every operator.
inline QByteArray tosaTextFile(std::vector<TextNode> nodes, const QString& release)
{
    // An output is named after its tensor, and would take the id of the last node.
    nodes.emplace_back(QString("result IDENTITY %1 %2").arg(nodes.back().type, nodes.back().id));
    static const QHash<QString, QString> kFloats{{"float32", "FP32"}, {"float16", "FP16"}};
    const QJsonValue model = jsonFile(fixturePath("tosa/every_operator_" + release + ".json"));
    QHash<QString, QJsonValue> attributeTypes;
    for (const QJsonValue op : model["regions"][0]["blocks"][0]["operators"].toArray())
        attributeTypes[op["op"].toString()] = op["attribute_type"];
    QJsonArray operators;
    QJsonArray tensors;
    QJsonArray shapes;
    QJsonArray inputs;
    for (const TextNode& node : nodes) {
        const QString dtype = TextNode::dtypeOf(node.type);
        QJsonArray data;
        for (const char byte : node.elements())
            data.append(static_cast<quint8>(byte));
        if (dtype == "shape")
            shapes.append(QJsonObject{{"name", node.id}, {"rank", TextNode::shapeOf(node.type).at(0)}, {"data", data}});
        else
            tensors.append(QJsonObject{{"name", node.id},
                                       {"shape", TextNode::shapeOf(node.type)},
                                       {"type", kFloats.value(dtype, dtype.toUpper())},
                                       {"data", data}});
        if (node.op == "in") {
            inputs.append(node.id);
            continue;
        }
        const QString op = node.op != "const" ? node.op : dtype == "shape" ? "CONST_SHAPE" : "CONST";
        QJsonObject entry{{"op", op},
                          {"attribute_type", attributeTypes.value(op)},
                          {"inputs", QJsonArray::fromStringList(node.operands)},
                          {"outputs", QJsonArray{node.id}}};
        if (attributeTypes.value(op) != "NONE")
            entry["attribute"] = node.op == "const" ? QJsonObject() : node.settings;
        operators.append(entry);
    }
    QJsonObject block{{"name", "main"},
                      {"operators", operators},
                      {"tensors", tensors},
                      {"inputs", inputs},
                      {"outputs", QJsonArray{nodes.back().id}}};
    if (!shapes.isEmpty())
        block["shapes"] = shapes;
    return QJsonDocument(
               withValueAt(model, "regions", QJsonArray{QJsonObject{{"name", "main"}, {"blocks", QJsonArray{block}}}})
                   .toObject())
        .toJson();
}

inline QByteArray programFile(const QString& text)
{
    const bool namesRelease = text.front().isDigit();
    std::vector<TextNode> nodes;
    for (const QString& line : (namesRelease ? text.section(':', 1) : text).split(';'))
        nodes.emplace_back(line);
    const bool isTosa = std::ranges::any_of(nodes, [](const TextNode& node) { return node.op.front().isUpper(); });
    const QString release = namesRelease ? text.section(':', 0, 0) : isTosa ? "0.80" : "0.15";
    return isTosa ? tosaTextFile(nodes, release) : RelayText::file(nodes, release);
}

} // namespace irscope::test
