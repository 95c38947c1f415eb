#include "model/catalog/related_files.h"

#include "model/catalog/catalog.h"
#include "model/core/text.h"

#include <QDir>
#include <QJsonArray>
#include <QJsonObject>
#include <QRegularExpression>

#include <algorithm>

namespace irscope {
namespace {

constexpr std::size_t kHeadBytes = 4096;

/// A rule has either a `pattern` for the file's first bytes, or the `keys` that its JSON mentions.
bool matches(const QJsonValue& rule, const Source& source, const QString& head)
{
    if (rule["pattern"_L1].isString())
        return head.contains(
            QRegularExpression(rule["pattern"_L1].toString(), QRegularExpression::DotMatchesEverythingOption));
    const QJsonArray keys = rule["keys"_L1].toArray();
    return source.looksLikeJson() && std::all_of(keys.begin(), keys.end(), [&](const QJsonValue& key) {
               return source.mentionsKey(key.toString().toStdString());
           });
}

} // namespace

void refuseUnreadable(const Source& source)
{
    const std::string_view start = source.text().substr(0, kHeadBytes);
    const QString head = QString::fromLatin1(start.data(), std::ssize(start));
    for (const QJsonValue rule : jsonResource(u":/formats/related.json"_s).array()) {
        if (!matches(rule, source, head))
            continue;
        const QString cause =
            Diagnostic{.message = rule["is"_L1].toString(), .remedy = rule["remedy"_L1].toString()}.text();
        const QJsonValue lost = rule["lost_model"_L1];
        if (lost == "always"_L1 || (lost == "if named as one"_L1 && hasModelSuffix(source.path())))
            throw Failure(cause);
        throw UnknownFormat(cause);
    }
    const bool isJson = source.looksLikeJson() && !source.json().isNull();
    QStringList names;
    for (const Format& format : formats())
        names << format.name;
    throw UnknownFormat(u"this is %1 a format that irscope reads; it reads: %2"_s.arg(
        isJson ? u"JSON, but not"_s : u"not"_s, names.join(u"; "_s)));
}

bool hasModelSuffix(const QString& path)
{
    return std::ranges::any_of(formats(), [name = path.section(u'/', -1)](const Format& format) {
        return QDir::match(format.filePatterns, name);
    });
}

} // namespace irscope
