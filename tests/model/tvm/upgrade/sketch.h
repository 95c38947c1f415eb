#pragma once

#include "model/core/source.h"
#include "model/core/text.h"
#include "model/formats/tvm/json/schema.h"

#include <QHash>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>

namespace irscope::test {

/// Writes a record table from a nested sketch of its root:
///   null, "text", 3, 0.5, [...]       null, runtime.String, IntImm, FloatImm and Array, where a reference belongs
///   {"_": TYPE, FIELD: ...}           a record; "@Pad" is relay.attrs.PadAttrs. Fields that are not given are filled
///                                     in from the schema, but for those in "without"
///   {"call": OP, "args": [...], ...}  a relay.Call; a number for "args" stands for that many variables
///   {"var": SHAPE, "dtype": ...}      a relay.Var, without a type if the shape is null
///   {"_": TYPE, "leaf": TEXT}, {"_": "Map", "keys": [...], "items": [...]}
///   {"_": "relay.Constant", "tensor": BASE64}
///   {"id": NAME, ...}, {"same": NAME} one record in two places
class RecordSketch {
public:
    /// The records are those of `release`, whatever the stamp says.
    static QByteArray file(const QJsonValue& root, const QString& release, const QString& stamp)
    {
        RecordSketch sketch(*schemaOf(Release::parse(release.toStdString()).value_or(Release())));
        const int index = sketch.add(root);
        return QJsonDocument(QJsonObject{{"root", index},
                                         {"nodes", sketch.m_nodes},
                                         {"b64ndarrays", sketch.m_tensors},
                                         {"attrs", QJsonObject{{"tvm_version", stamp}}}})
            .toJson(QJsonDocument::Compact);
    }

private:
    explicit RecordSketch(const Schema& schema)
        : m_schema(schema)
        , m_isOldest(!schema.leafTypes.contains("Op"))
    {
    }

    int add(const QJsonValue& value)
    {
        if (value.isString())
            return add(QJsonObject{{"_", "runtime.String"}, {"leaf", value}});
        if (value.isDouble()) {
            const bool isWhole = value.toInteger(0) == value.toInteger(1);
            const char* integerType = value.toInteger() == value.toInt() ? "int32" : "int64";
            return add(QJsonObject{
                {"_", isWhole ? "IntImm" : "FloatImm"},
                {"dtype", isWhole ? integerType : "float32"},
                {"value", isWhole ? QString::number(value.toInteger()) : QString::number(value.toDouble())}});
        }
        if (value.isArray())
            return add(QJsonObject{{"_", "Array"}, {"items", value}});
        if (!value.isObject())
            return 0;
        QJsonObject object = value.toObject();
        if (object.contains("same"))
            return indexOf(object["same"].toString());
        const QString id = object.take("id").toString();
        return addRecord(expanded(object), indexOf(id));
    }

    /// A name's record has its place from the first mention on, which may come before its sketch.
    int indexOf(const QString& id)
    {
        if (id.isEmpty() || !m_ids.contains(id)) {
            m_ids[id] = static_cast<int>(m_nodes.size());
            m_nodes.append(QJsonValue());
        }
        return m_ids[id];
    }

    QJsonObject expanded(QJsonObject object)
    {
        if (object.contains("call")) {
            QJsonArray arguments = object.value("args").toArray();
            while (arguments.size() < object.value("args").toInt())
                arguments.append(QJsonObject{{"var", QJsonValue()}});
            const QJsonObject callee{{"_", m_isOldest ? "relay.Op" : "Op"}, {"leaf", object.take("call")}};
            object["_"] = "relay.Call";
            object["op"] = callee;
            object["args"] = arguments;
        } else if (object.contains("tensor")) {
            m_tensors.append(object.take("tensor"));
            object["data"] = QString::number(m_tensors.size() - 1);
        } else if (!object.contains("_")) {
            const QJsonValue shape = object.take("var");
            const QJsonObject type{
                {"_", "relay.TensorType"}, {"shape", shape}, {"dtype", object.take("dtype").toString("float32")}};
            object["_"] = "relay.Var";
            object["type_annotation"] = shape.isNull() ? QJsonValue() : type;
        }
        return object;
    }

    int addRecord(QJsonObject object, int index)
    {
        QString type = object.take("_").toString();
        if (type.startsWith('@'))
            type = "relay.attrs." + type.mid(1) + "Attrs";
        QJsonObject node{{"type_key", type}};
        if (object.contains("leaf")) {
            node[m_isOldest && type != "runtime.String" ? "global_key" : "repr_str"] = object["leaf"];
        } else if (type == "Array" || type == "Map" || type == "StrMap") {
            QJsonArray items;
            for (const QJsonValue item : object.value("items").toArray())
                items.append(add(item));
            node["data"] = items;
            if (object.contains("keys"))
                node["keys"] = object["keys"];
        } else {
            node["attrs"] = fieldsOf(m_schema.type(type.toStdString()), object);
        }
        m_nodes[index] = node;
        return index;
    }

    QJsonObject fieldsOf(const TypeSchema* type, QJsonObject given)
    {
        const QJsonArray without = given.take("without").toArray();
        QJsonObject fields;
        for (const FieldSchema& field : type ? type->fields : std::vector<FieldSchema>()) {
            const QString name = QString::fromStdString(field.name);
            const QJsonValue value = given.contains(name) ? given.take(name) : fallback(field);
            if (!without.contains(name))
                fields[name] = field.kind == FieldKind::Ref ? QString::number(add(value)) : value.toString();
        }
        for (auto other = given.begin(); other != given.end(); ++other)
            fields[other.key()] = other->isString() ? other->toString() : QString::number(add(*other));
        return fields;
    }

    static QJsonValue fallback(const FieldSchema& field)
    {
        const bool isText = field.kind == FieldKind::Text || field.declared == "runtime.String";
        if (field.kind == FieldKind::Dtype)
            return "";
        if (field.kind == FieldKind::Ref && !isText)
            return {};
        return QString::fromStdString(field.defaultText.value_or(isText ? "" : "0"));
    }

    const Schema& m_schema;
    bool m_isOldest;
    QJsonArray m_nodes{QJsonObject{{"type_key", ""}}};
    QJsonArray m_tensors;
    QHash<QString, int> m_ids;
};

/// The root is a sketch as JSON text. Without a stamp, the file has that of the release.
inline QByteArray sketched(const QByteArray& root, const QString& records, const QString& stamp = {})
{
    return RecordSketch::file(parseJson(viewOf('[' + root + ']'))[0], records, stamp.isNull() ? records + ".0" : stamp);
}

} // namespace irscope::test
