#include "model/formats/tvm/upgrade/ffi/facts.h"

#include "model/core/source.h"
#include "model/core/text.h"

#include <QJsonArray>
#include <QJsonObject>

#include <stdexcept>

namespace irscope::upgrade::ffi {
namespace {

std::string plainText(const QJsonValue& value)
{
    return value.toString().toStdString();
}

Release releaseOf(const QJsonValue& value)
{
    return Release::parse(plainText(value)).value_or(Release());
}

Reason reasonFrom(const QJsonValue& value)
{
    static const QHash<QString, ChangeKind> kKinds{
        {u"renamed"_s, ChangeKind::Renamed}, {u"filled"_s, ChangeKind::Filled}, {u"dropped"_s, ChangeKind::Dropped}};
    const bool leads = value["leads"_L1].toBool();
    return {.why = value["why"_L1].toString(),
            .kind = kKinds.value(value["kind"_L1].toString(), ChangeKind::Rewritten),
            .keepsMeaning = leads || value["keeps_meaning"_L1].toBool(),
            .leads = leads,
            .since = releaseOf(value["since"_L1])};
}

template <typename T>
Facts::Table<T> tableFrom(const QJsonValue& value, T (*read)(const QJsonValue&))
{
    Facts::Table<T> table;
    const QJsonObject object = value.toObject();
    for (auto entry = object.begin(); entry != object.end(); ++entry)
        table.emplace(entry.key().toStdString(), read(entry.value()));
    return table;
}

std::vector<std::string> textsFrom(const QJsonValue& value)
{
    std::vector<std::string> texts;
    for (const QJsonValue item : value.toArray())
        texts.push_back(plainText(item));
    return texts;
}

Facts readFacts()
{
    const QJsonDocument stored = jsonResource(u":/tvm/ffi_upgrade.json"_s);
    Facts facts{.layoutTypes = tableFrom(stored["layout_types"_L1], plainText),
                .prefixes = tableFrom(stored["prefixes"_L1], plainText),
                .namespaces = textsFrom(stored["namespaces"_L1]),
                .types = tableFrom(stored["types"_L1], plainText),
                .fields = tableFrom(stored["fields"_L1], plainText),
                .functions = tableFrom(stored["functions"_L1], plainText),
                .dtypes = tableFrom(stored["dtypes"_L1], plainText),
                .inlineSince = tableFrom(stored["inline_since"_L1], releaseOf),
                .filled = tableFrom<QJsonValue>(stored["filled"_L1], [](const QJsonValue& value) { return value; }),
                .reasons = tableFrom(stored["reasons"_L1], reasonFrom)};
    for (const std::string& field : textsFrom(stored["derived"_L1]))
        facts.derived.insert(field);
    for (const std::string& kind : textsFrom(stored["target_kinds"_L1]))
        facts.targetKinds.insert(kind);
    const auto pairOf = [](const QJsonValue& pair) {
        return std::array{static_cast<char>(pair[0].toInt()), static_cast<char>(pair[1].toInt())};
    };
    for (const QJsonValue code : stored["tensor_codes"_L1].toArray()) {
        facts.tensorCodes.push_back(
            {pairOf(code["from"_L1]), pairOf(code["to"_L1]), Release::parse(plainText(code["before"_L1]))});
    }
    for (const QJsonValue refusal : stored["refused"_L1].toArray()) {
        for (const std::string& type : textsFrom(refusal["types"_L1]))
            facts.refusedTypes.emplace_back(type, refusal["why"_L1].toString());
        for (const std::string& key : textsFrom(refusal["statements"_L1]))
            facts.refusedStatements.emplace_back(key, refusal["why"_L1].toString());
    }
    return facts;
}

} // namespace

const Facts& Facts::get()
{
    static const Facts facts = readFacts();
    return facts;
}

const Reason& Facts::reason(std::string_view id) const
{
    const auto found = reasons.find(id);
    if (found == reasons.end())
        throw std::logic_error("no reason is called " + std::string(id));
    return found->second;
}

std::string Facts::withNewPrefix(std::string_view name) const
{
    for (const auto& [before, after] : prefixes) {
        if (name.starts_with(before))
            return after + std::string(name.substr(before.size()));
    }
    return std::string(name);
}

QString Facts::refusalOf(const Patterns& patterns, std::string_view name)
{
    for (const auto& [pattern, why] : patterns) {
        if (pattern.ends_with('*') ? name.starts_with(std::string_view(pattern).substr(0, pattern.size() - 1))
                                   : name == pattern)
            return why;
    }
    return {};
}

} // namespace irscope::upgrade::ffi
