#include "model/formats/tvm/upgrade/rule_book.h"

#include "model/core/failure.h"
#include "model/core/source.h"
#include "model/core/text.h"
#include "model/formats/tvm/upgrade/named_rules.h"

#include <QFile>
#include <QJsonArray>
#include <QJsonObject>

#include <algorithm>

namespace irscope::upgrade {
namespace {

const QString kFolder = u":/tvm/upgrade"_s;

std::string textOf(const QJsonValue& value)
{
    return value.toString().toStdString();
}

std::vector<std::string> textsOf(const QJsonValue& list)
{
    std::vector<std::string> texts;
    for (const QJsonValue item : list.toArray())
        texts.push_back(textOf(item));
    return texts;
}

/// The kind whose key the object has.
template <typename Kind>
std::pair<Kind, QJsonValue> kindOf(const QJsonObject& object,
                                   std::initializer_list<std::pair<QLatin1StringView, Kind>> kinds)
{
    for (const auto& [key, kind] : kinds) {
        if (object.contains(key))
            return {kind, object[key]};
    }
    throw Failure(u"an upgrade rule has only the unknown keys %1"_s.arg(object.keys().join(u", ")));
}

class RuleReader {
public:
    Step step(const QJsonValue& stored)
    {
        Step step{.from = release(stored["from"_L1]), .to = release(stored["to"_L1])};
        for (const QJsonValue entry : stored["rules"_L1].toArray()) {
            const Rule& added = step.rules.emplace_back(rule(entry));
            if (!added.renamesType())
                continue;
            for (const std::string& type : added.types)
                step.newTypeNames[type] = retyped(type, added.actions.front().target.text);
        }
        return step;
    }

private:
    static Release release(const QJsonValue& text)
    {
        if (const auto parsed = Release::parse(textOf(text)))
            return *parsed;
        throw Failure(u"an upgrade step names no release"_s);
    }

    Rule rule(const QJsonValue& stored)
    {
        Rule rule{.id = stored["id"_L1].toString(),
                  .why = stored["why"_L1].toString(),
                  .types = textsOf(stored["types"_L1]),
                  .calls = textsOf(stored["calls"_L1]),
                  .keepsMeaning = stored["keeps_meaning"_L1].toBool(),
                  .since = textOf(stored["since"_L1]),
                  .isForEarlierStamps = stored["earlier_stamps_only"_L1].toBool(),
                  .repeats = stored["repeats"_L1].toBool()};
        if (stored["evidence"_L1].isString())
            rule.evidence = namedEvidence(textOf(stored["evidence"_L1]));
        for (const QJsonValue entry : stored["when"_L1].toArray())
            rule.conditions.push_back(condition(entry.toObject()));
        const QJsonValue work = stored["do"_L1];
        if (work.isString())
            rule.outcome = work == "warn"_L1 ? Rule::Outcome::Warn : Rule::Outcome::Refuse;
        for (const QJsonValue entry : work.toArray())
            rule.actions.push_back(action(entry.toObject()));
        return rule;
    }

    Condition condition(const QJsonObject& stored)
    {
        using enum Condition::Kind;
        const auto [kind, operand] = kindOf<Condition::Kind>(stored, {{"has"_L1, Has},
                                                                      {"lacks"_L1, Lacks},
                                                                      {"is"_L1, Is},
                                                                      {"is_not"_L1, IsNot},
                                                                      {"null"_L1, IsNull},
                                                                      {"not_null"_L1, IsSet},
                                                                      {"arguments"_L1, ArgumentCount},
                                                                      {"named"_L1, Named},
                                                                      {"key"_L1, HasKey},
                                                                      {"test"_L1, Test}});
        return {.kind = kind,
                .path = path(stored.contains("field"_L1) ? stored["field"_L1] : operand),
                .texts = textsOf(operand),
                .count = static_cast<Index>(operand.toInt()),
                .test = kind == Test ? namedTest(textOf(operand)) : nullptr};
    }

    Action action(const QJsonObject& stored)
    {
        using enum Action::Kind;
        const auto [kind, operand] = kindOf<Action::Kind>(stored, {{"fill"_L1, Fill},
                                                                   {"set"_L1, Set},
                                                                   {"drop"_L1, Drop},
                                                                   {"move"_L1, Move},
                                                                   {"map"_L1, Map},
                                                                   {"box"_L1, Box},
                                                                   {"retype"_L1, Retype},
                                                                   {"rename"_L1, Rename},
                                                                   {"append"_L1, Append},
                                                                   {"wrap"_L1, Wrap},
                                                                   {"run"_L1, Run}});
        const QJsonValue to = stored["to"_L1];
        Action action{.kind = kind,
                      .path = path(kind == Retype ? stored["of"_L1] : operand),
                      .target = name(textOf(kind == Retype || kind == Wrap ? operand : to)),
                      .run = kind == Run ? namedAction(textOf(operand)) : nullptr};
        if (kind == Map || kind == Rename) {
            const QJsonObject texts = (kind == Map ? to : operand).toObject();
            for (auto entry = texts.begin(); entry != texts.end(); ++entry)
                action.texts[entry.key().toStdString()] = textOf(entry.value());
        } else {
            action.value = value(kind == Append ? operand : to);
        }
        return action;
    }

    Value value(const QJsonValue& stored)
    {
        using enum Value::Kind;
        if (stored.isString())
            return {.kind = Text, .text = textOf(stored)};
        if (stored.isDouble())
            return {.kind = Integer, .text = std::to_string(stored.toInt())};
        if (stored.isArray()) {
            Value array{.kind = Array};
            for (const QJsonValue item : stored.toArray())
                array.parts.push_back(value(item));
            return array;
        }
        return stored.isObject() ? recipe(stored.toObject()) : Value();
    }

    Value recipe(const QJsonObject& stored)
    {
        using enum Value::Kind;
        const auto [kind, operand] = kindOf<Value::Kind>(stored, {{"copy"_L1, Copy},
                                                                  {"argument"_L1, Argument},
                                                                  {"new"_L1, Record},
                                                                  {"constant"_L1, Constant},
                                                                  {"constants"_L1, ConstantTuple},
                                                                  {"zeros"_L1, Zeros}});
        Value made{.kind = kind,
                   .text = textOf(operand),
                   .path = path(kind == Copy ? operand : stored["take"_L1]),
                   .number = static_cast<Index>(operand.toInt()),
                   .isCastToInput = stored["cast_to_input"_L1].toBool()};
        const QJsonObject fields = stored["with"_L1].toObject();
        for (auto field = fields.begin(); field != fields.end(); ++field)
            made.parts.emplace_back(value(field.value())).name = name(field.key().toStdString());
        return made;
    }

    Path path(const QJsonValue& stored)
    {
        const std::string text = textOf(stored);
        const std::size_t dot = text.find('.');
        if (dot == std::string::npos)
            return {.field = name(text)};
        return {name(text.substr(0, dot)), name(text.substr(dot + 1))};
    }

    Name name(const std::string& text) { return {text, m_ids.try_emplace(text, m_ids.size()).first->second}; }

    std::map<std::string, Index> m_ids;
};

} // namespace

bool Rule::coversType(std::string_view type) const
{
    return std::ranges::any_of(types, [&](std::string_view pattern) {
        return pattern.ends_with('*') ? type.starts_with(pattern.substr(0, pattern.size() - 1)) : type == pattern;
    });
}

bool Rule::renamesType() const
{
    return !types.empty() && startsWith(Action::Kind::Retype);
}

QString Step::label() const
{
    return u"%1 → %2"_s.arg(from.text(), to.text());
}

std::string_view Step::newTypeName(std::string_view type) const
{
    const auto found = newTypeNames.find(type);
    return found == newTypeNames.end() ? type : found->second;
}

const std::vector<Step>& completeSteps()
{
    static const std::vector<Step> steps = [] {
        RuleReader reader;
        std::vector<Step> found;
        for (const Release release : knownReleases()) {
            const QString path = u"%1/%2.json"_s.arg(kFolder, release.text());
            if (QFile::exists(path))
                found.push_back(reader.step(jsonResource(path).object()));
        }
        for (std::size_t next = 1; next < found.size(); ++next)
            std::ranges::copy_if(found[next - 1].rules, std::back_inserter(found[next].rules), &Rule::repeats);
        return found;
    }();
    return steps;
}

const std::vector<Step>& upstreamSteps()
{
    static const std::vector<Step> steps = [] {
        RuleReader reader;
        std::vector<Step> found;
        for (const QJsonValue step : jsonResource(kFolder + u"/upstream.json"_s).array())
            found.push_back(reader.step(step));
        return found;
    }();
    return steps;
}

const std::vector<Landmark>& landmarks()
{
    static const std::vector<Landmark> all = [] {
        std::vector<Landmark> found;
        for (const QJsonValue entry : jsonResource(kFolder + u"/landmarks.json"_s).array()) {
            using enum Landmark::Kind;
            const auto [kind, day] = kindOf<Landmark::Kind>(entry.toObject(), {{"gained_field"_L1, GainedField},
                                                                               {"gained_keys"_L1, GainedKeys},
                                                                               {"lost_text"_L1, LostText},
                                                                               {"gone"_L1, Gone}});
            found.push_back({kind, textOf(entry["type"_L1]), textOf(entry["field"_L1]), textOf(day)});
        }
        return found;
    }();
    return all;
}

std::string retyped(std::string_view type, std::string_view pattern)
{
    if (!pattern.ends_with('*'))
        return std::string(pattern);
    return std::string(pattern.substr(0, pattern.size() - 1)).append(type.substr(type.rfind('.') + 1));
}

} // namespace irscope::upgrade
