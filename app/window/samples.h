#pragma once

#include "model/core/source.h"
#include "model/core/text.h"
#include "views/panels/welcome_page.h"

#include <QJsonArray>
#include <QJsonObject>

namespace irscope {

/// The models that are built into the program.
inline QList<Sample> samples()
{
    QList<Sample> list;
    for (const QJsonValue entry : jsonResource(u":/samples/index.json"_s).array())
        list.push_back({u":/samples/"_s + entry[u"file"].toString(), entry[u"title"].toString()});
    return list;
}

} // namespace irscope
