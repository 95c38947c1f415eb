#pragma once

#include "model/catalog/catalog.h"
#include "model/graph/graph.h"
#include "model/registry/operator_registry.h"
#include "tests/support/failures.h"
#include "tests/support/paths.h"

#include <QBuffer>
#include <QFileInfo>
#include <QJsonArray>
#include <QJsonObject>

namespace irscope::test {

inline const OperatorRegistry& builtInOperators()
{
    static const auto operators = makeOperatorRegistry();
    return *operators;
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

inline Graph drawn(const DocumentPtr& document)
{
    Progress progress;
    std::vector<Diagnostic> notes;
    return document->buildGraph(builtInOperators(), notes, progress);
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

inline QByteArray writtenBytes(const DocumentPtr& document)
{
    Progress progress;
    QBuffer buffer;
    buffer.open(QIODevice::WriteOnly);
    document->write(buffer, progress);
    return buffer.data();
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

#define VERIFY_CONTAINS(text, part)                                                                                    \
    do {                                                                                                               \
        const QString& searchedText = QString(text);                                                                   \
        QVERIFY2(searchedText.contains(QString(part)), qPrintable(searchedText));                                      \
    } while (false)
