#pragma once

#include "model/catalog/catalog.h"
#include "model/graph/graph.h"
#include "model/registry/operator_registry.h"
#include "tests/support/assertions.h"
#include "tests/support/failures.h"
#include "tests/support/paths.h"

#include <QBuffer>
#include <QFileInfo>
#include <QJsonArray>
#include <QJsonObject>

namespace irscope::test {

inline const std::shared_ptr<const OperatorRegistry>& sharedOperators()
{
    static const auto operators = makeOperatorRegistry();
    return operators;
}

inline const OperatorRegistry& builtInOperators()
{
    return *sharedOperators();
}

inline DocumentPtr documentOf(const QByteArray& bytes, const QString& path = {})
{
    Progress progress;
    return readDocument(Source::fromBytes(bytes, path), progress);
}

inline DocumentPtr documentOf(const QJsonValue& root)
{
    return documentOf(QJsonDocument(root.toObject()).toJson());
}

inline DocumentPtr documentAt(const QString& path)
{
    return documentOf(fileBytes(path));
}

/// With the companions that stand beside it.
inline DocumentPtr openWithCompanions(const QString& path)
{
    DocumentPtr document = documentOf(fileBytes(path), path);
    for (const QString& companion : document->companionPaths()) {
        if (QFileInfo::exists(companion))
            document = document->withCompanion(documentOf(fileBytes(companion), companion));
    }
    return document;
}

/// A Relay model whose results TVM has recorded, with its weights.
inline DocumentPtr relayFixture(const QString& name)
{
    return openWithCompanions(fixturePath("relay/run/" + name + ".json"));
}

inline SnapshotPtr snapshotOf(const DocumentPtr& document, const program::ShapeOverrides& overrides = {})
{
    Progress progress;
    return takeSnapshot(document, sharedOperators(), {}, progress, overrides);
}

inline SnapshotPtr snapshotOf(const QByteArray& bytes)
{
    return snapshotOf(documentOf(bytes));
}

inline SnapshotPtr snapshotAt(const QString& path)
{
    return snapshotOf(openWithCompanions(path));
}

/// `target` is a conversion's id. Throws Failure for a refusal.
inline ConversionResult convertedTo(const QString& target, const DocumentPtr& document,
                                    const ConversionSettings& settings = {},
                                    const program::ShapeOverrides& overrides = {})
{
    Progress progress;
    return convert(*findConversion(target), document, settings, builtInOperators(), progress, overrides);
}

inline Graph drawn(const DocumentPtr& document)
{
    Progress progress;
    std::vector<Diagnostic> notes;
    return document->buildGraph(builtInOperators(), notes, progress);
}

/// "add 2, nn.relu 1".
inline QString countsText(const QMap<QString, qint64>& counts)
{
    QStringList items;
    for (const auto [name, count] : counts.asKeyValueRange())
        items << name + ' ' + QString::number(count);
    return items.join(", ");
}

/// As the corpus lists a graph's operators.
inline QJsonObject countsJson(const QMap<QString, qint64>& counts)
{
    QJsonObject object;
    for (const auto [name, count] : counts.asKeyValueRange())
        object.insert(name, count);
    return object;
}

/// One line each: "error: place: message".
inline QString linesOf(const std::vector<Diagnostic>& diagnostics)
{
    QString lines;
    for (const Diagnostic& diagnostic : diagnostics)
        lines += severityName(diagnostic.severity) + u": "_s + diagnostic.text() + u'\n';
    return lines;
}

inline QString problemLines(const DocumentPtr& document)
{
    Progress progress;
    return linesOf(document->check({}, progress));
}

/// Reads every entry of every record, as the Records panel could.
inline bool refersOnlyToItsOwn(const Records& records)
{
    for (Index record = 0; record < records.count(); ++record) {
        for (Index position = 0; position < records.entryCount(record); ++position) {
            if (const Index target = records.entry(record, position).target;
                target != kNone && target >= records.count())
                return false;
        }
    }
    return true;
}

inline QByteArray writtenBytes(const DocumentPtr& document)
{
    Progress progress;
    return bytesWritten([&](QIODevice& device) { document->write(device, progress); });
}

/// Relay as before inference: only variables keep a type, their annotation.
inline QByteArray withoutInferredTypes(const QByteArray& bytes)
{
    static const QRegularExpression kStored(R"re("(_checked_type_|ret_type)": ?"\d+")re");
    return QString::fromLatin1(bytes).replace(kStored, R"("\1": "0")").toLatin1();
}

inline QJsonObject jsonFile(const QString& path)
{
    return QJsonDocument::fromJson(fileBytes(path)).object();
}

/// JSON that is written with single quotes, to spare the escapes.
inline QJsonValue jsonLiteral(QByteArray text)
{
    return QJsonDocument::fromJson('[' + text.replace('\'', '"') + ']').array().at(0);
}

/// The JSON with another value at a path such as "nodes/3/inputs". An undefined value removes a member.
inline QJsonValue withValueAt(const QJsonValue& json, const QString& path, const QJsonValue& value)
{
    if (path.isEmpty())
        return value;
    const QString step = path.section(u'/', 0, 0);
    const QString rest = path.section(u'/', 1);
    if (json.isArray()) {
        QJsonArray items = json.toArray();
        items[step.toInt()] = withValueAt(items.at(step.toInt()), rest, value);
        return items;
    }
    QJsonObject members = json.toObject();
    members.insert(step, withValueAt(members.value(step), rest, value));
    return members;
}

/// The path of every value inside the JSON.
inline QStringList pathsIn(const QJsonValue& json, const QString& prefix = {})
{
    QStringList paths;
    for (const QString& key : json.toObject().keys())
        paths << prefix + key << pathsIn(json[key], prefix + key + u'/');
    for (qsizetype item = 0; item < json.toArray().size(); ++item)
        paths << prefix + QString::number(item) << pathsIn(json[item], prefix + QString::number(item) + u'/');
    return paths;
}

} // namespace irscope::test
