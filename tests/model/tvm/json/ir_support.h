#pragma once

#include "model/core/text.h"
#include "model/formats/tvm/json/ir_document.h"
#include "model/formats/tvm/json/record_reader.h"
#include "tests/support/paths.h"

#include <QDataStream>
#include <QJsonArray>
#include <QJsonObject>
#include <QRandomGenerator>
#include <QTest>

namespace irscope::test {

inline QByteArray irFixture(const QString& name)
{
    return fileBytes(fixturePath("ir/" + name + ".json"));
}

inline QStringList irFixturePaths()
{
    QStringList paths = filesBelow(fixturePath("ir"), "*.json");
    QTest::qCompare(paths.size(), qsizetype{16}, "the IR fixtures", "their count", __FILE__, __LINE__);
    return paths;
}

/// As TVM serializes a tensor. Codes 0 and 2 are integers and floats.
template <typename Element>
QByteArray tvmTensorBytes(quint8 code, const std::vector<qint64>& shape, const std::vector<Element>& elements)
{
    QByteArray bytes;
    QDataStream stream(&bytes, QIODevice::WriteOnly);
    stream.setByteOrder(QDataStream::LittleEndian);
    stream << quint64{0xDD5E40F096B4A13F} << quint64{0} << qint32{1} << qint32{0} << static_cast<qint32>(shape.size())
           << code << static_cast<quint8>(8 * sizeof(Element)) << quint16{1};
    for (const qint64 extent : shape)
        stream << extent;
    const qint64 size = std::ssize(elements) * qint64{sizeof(Element)};
    stream << size;
    return bytes + QByteArray(reinterpret_cast<const char*>(elements.data()), size);
}

inline RecordTable tableOf(const QByteArray& bytes)
{
    Progress progress;
    return readRecordTable(Source::fromBytes(bytes), progress);
}

inline QString textOf(const std::vector<Diagnostic>& rows, Severity lowest = Severity::Note)
{
    QStringList lines;
    for (const Diagnostic& row : rows) {
        if (row.severity >= lowest)
            lines << row.text();
    }
    return lines.join('\n');
}

inline QByteArray edited(QByteArray bytes, const QByteArray& before, const QByteArray& after)
{
    const qsizetype at = bytes.indexOf(before);
    if (at < 0)
        qFatal("the fixture lacks %s", before.constData());
    return bytes.replace(at, before.size(), after);
}

/// Damages one record and leaves the JSON valid.
inline QByteArray withOneFault(const QByteArray& bytes, QRandomGenerator& random)
{
    QJsonObject top = QJsonDocument::fromJson(bytes).object();
    QJsonArray nodes = top["nodes"].toArray();
    const auto below = [&](qsizetype limit) { return random.bounded(static_cast<int>(limit)); };
    const bool isFfi = top.contains("root_index");
    const QString typeKey = isFfi ? "type" : "type_key";
    const QString fieldsKey = isFfi ? "data" : "attrs";
    const int position = below(nodes.size());
    const int target = below(nodes.size() + 3);
    QJsonObject node = nodes[position].toObject();
    QJsonObject fields = node.value(fieldsKey).toObject();
    QJsonArray items = node.value("data").toArray();
    const int choice = below(8);
    if (choice == 0) {
        node[typeKey] = nodes[below(nodes.size())].toObject().value(typeKey);
    } else if (!fields.isEmpty()) {
        const QString name = fields.keys().at(below(fields.size()));
        const QJsonArray oddities{"", "-1", "nan", "1e5", "1.", "x", "int8x4", "99999999999999999999", 1, -4};
        if (choice == 1)
            fields.remove(name);
        else if (choice == 2)
            fields[name] = oddities[below(oddities.size())];
        else
            fields[name] = isFfi ? QJsonValue(target) : QJsonValue(QString::number(target));
        node[fieldsKey] = fields;
    } else if (node.contains("repr_str")) {
        node["repr_str"] = choice % 2 ? "nn.relu" : "no.such.name";
    } else {
        if (choice % 2 && !items.isEmpty())
            items.removeAt(below(items.size()));
        if (choice > 2)
            items.append(target);
        node["data"] = items;
    }
    nodes[position] = node;
    top["nodes"] = nodes;
    return QJsonDocument(top).toJson(QJsonDocument::Compact);
}

} // namespace irscope::test
