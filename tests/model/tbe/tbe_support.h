#pragma once

#include "model/formats/tbe/kernel_request.h"
#include "tests/support/json_documents.h"

#include <QJsonArray>
#include <QJsonObject>

namespace irscope::test {

inline QString checked(const SourceDocument& document)
{
    Progress progress;
    return linesOf(document.check({}, progress)).trimmed();
}

inline bool isSound(const SourceDocument& document)
{
    const QString verdict = checked(document);
    return verdict.startsWith(u"note: the hash and the name"_s) && !verdict.contains(u'\n');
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
