#pragma once

#include "model/catalog/catalog.h"
#include "model/formats/tbe/kernel_request.h"
#include "model/graph/graph.h"
#include "model/registry/operator_registry.h"
#include "tests/support/paths.h"

#include <QBuffer>
#include <QJsonArray>
#include <QJsonObject>

namespace irscope::test {

inline const OperatorRegistry& builtInOperators()
{
    static const auto registry = OperatorRegistry::create();
    return *registry;
}

inline DocumentPtr documentOf(const QByteArray& bytes)
{
    Progress progress;
    return readDocument(Source::fromBytes(bytes), progress);
}

inline Graph graphOf(const SourceDocument& document)
{
    Progress progress;
    std::vector<Diagnostic> notes;
    return document.buildGraph(builtInOperators(), notes, progress);
}

inline QByteArray bytesOf(const SourceDocument& document)
{
    Progress progress;
    QBuffer buffer;
    buffer.open(QIODevice::WriteOnly);
    document.write(buffer, progress);
    return buffer.data();
}

/// One line each, such as "note: the hash...".
inline QString linesOf(const std::vector<Diagnostic>& diagnostics)
{
    QStringList lines;
    for (const Diagnostic& diagnostic : diagnostics)
        lines << severityName(diagnostic.severity) + u": "_s + diagnostic.text();
    return lines.join(u'\n');
}

inline QString checked(const SourceDocument& document)
{
    Progress progress;
    return linesOf(document.check({}, progress));
}

inline bool isSound(const SourceDocument& document)
{
    const QString verdict = checked(document);
    return verdict.startsWith(u"note: the hash and the name"_s) && !verdict.contains(u'\n');
}

inline QJsonObject jsonFile(const QString& path)
{
    return QJsonDocument::fromJson(fileBytes(path)).object();
}

inline QJsonArray entriesOf(const QByteArray& file)
{
    return QJsonDocument::fromJson(file)["job_content"_L1]["op_list"_L1].toArray();
}

/// Without quotes, to keep expected values readable.
inline QString compact(const QJsonValue& value)
{
    const QByteArray list = QJsonDocument(QJsonArray{value}).toJson(QJsonDocument::Compact);
    return QString::fromUtf8(list.mid(1).chopped(1)).remove(u'"');
}

inline AttributeValue valueOf(const QJsonValue& json)
{
    if (json.isBool())
        return {json.toBool()};
    if (json.isString())
        return {json.toString()};
    if (json.isDouble())
        return json.toInteger(0) == json.toInteger(1) ? AttributeValue{std::int64_t{json.toInteger()}}
                                                      : AttributeValue{json.toDouble()};
    AttributeValue::List items;
    for (const QJsonValue item : json.toArray())
        items.push_back(valueOf(item));
    return {items};
}

inline tbe::TensorRequest tensor(const tbe::Shape& shape, const QString& producer = {}, Index outputIndex = 0)
{
    return {.dtype = u"float32"_s,
            .format = tbe::defaultFormat(shape),
            .shape = shape,
            .producer = producer,
            .outputIndex = outputIndex};
}

inline tbe::NodeRequest node(const QString& op, const QString& name, tbe::TensorRequests inputs,
                             tbe::TensorRequests outputs)
{
    return {tbe::findOperator(op), name, std::move(inputs), std::move(outputs)};
}

} // namespace irscope::test
