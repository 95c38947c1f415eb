#include "model/formats/tvm/json/schema.h"

#include "model/core/source.h"
#include "model/core/text.h"

#include <QDir>
#include <QJsonArray>
#include <QJsonObject>

#include <algorithm>
#include <mutex>

namespace irscope {
namespace {

const QString kFolder = u":/tvm/schema"_s;

std::string textOf(const QJsonValue& value)
{
    return value.toString().toStdString();
}

template <typename T>
std::optional<T> numberOf(const QJsonValue& value)
{
    return value.isDouble() ? std::optional(static_cast<T>(value.toInt())) : std::nullopt;
}

TypeSchema typeFrom(const QJsonValue& fields)
{
    static const QHash<QString, FieldKind> kKinds{{u"ref"_s, FieldKind::Ref},      {u"int"_s, FieldKind::Int},
                                                  {u"bool"_s, FieldKind::Bool},    {u"float"_s, FieldKind::Float},
                                                  {u"text"_s, FieldKind::Text},    {u"dtype"_s, FieldKind::Dtype},
                                                  {u"tensor"_s, FieldKind::Tensor}};
    TypeSchema type;
    for (const QJsonValue field : fields.toArray()) {
        const QJsonValue fallback = field["default"_L1];
        type.fields.push_back({.name = textOf(field["name"_L1]),
                               .kind = kKinds[field["kind"_L1].toString()],
                               .declared = textOf(field["declared"_L1]),
                               .hasDefault = !fallback.isUndefined(),
                               .defaultText = fallback.isString() ? std::optional(textOf(fallback)) : std::nullopt,
                               .isIncidental = field["incidental"_L1].toBool(),
                               .isNullable = field["nullable"_L1].toBool(),
                               .requiredType = textOf(field["ty"_L1])});
    }
    return type;
}

OperatorSchema operatorFrom(const QJsonValue& facts)
{
    OperatorSchema op{.inputCount = facts["num_inputs"_L1].toInt(),
                      .attrsType = textOf(facts["attrs_type"_L1]),
                      .attrsSeen = textOf(facts["attrs_seen"_L1]),
                      .typeRelation = textOf(facts["type_relation"_L1]),
                      .supportLevel = numberOf<int>(facts["support_level"_L1]),
                      .fusionPattern = numberOf<int>(facts["TOpPattern"_L1]),
                      .isStateful = numberOf<bool>(facts["TOpIsStateful"_L1])};
    for (const QJsonValue argument : facts["arguments"_L1].toArray())
        op.arguments.push_back(textOf(argument));
    return op;
}

template <typename Container, typename Insert>
void applyDifference(Container& container, const QJsonObject& changes, const Insert& insert)
{
    for (auto change = changes.begin(); change != changes.end(); ++change) {
        std::string name = change.key().toStdString();
        container.erase(name);
        if (!change.value().isNull())
            insert(std::move(name), change.value());
    }
}

template <typename T>
void applyDifference(Schema::Table<T>& table, const QJsonValue& changes, T (*read)(const QJsonValue&))
{
    applyDifference(table, changes.toObject(), [&](std::string name, const QJsonValue& value) {
        table.emplace(std::move(name), std::make_shared<const T>(read(value)));
    });
}

void applyDifference(Schema::Names& names, const QJsonValue& changes)
{
    applyDifference(names, changes.toObject(),
                    [&](std::string name, const QJsonValue& /*present*/) { names.insert(std::move(name)); });
}

Schema load(Release release)
{
    const QJsonDocument stored = jsonResource(u"%1/%2.json"_s.arg(kFolder, release.text()));
    const auto base = Release::parse(textOf(stored["base"_L1]));
    Schema schema = base ? *schemaOf(*base) : Schema();
    schema.release = release;
    applyDifference(schema.types, stored["types"_L1], typeFrom);
    applyDifference(schema.operators, stored["operators"_L1], operatorFrom);
    applyDifference(schema.leafTypes, stored["leaf_types"_L1]);
    applyDifference(schema.typeRelations, stored["type_relations"_L1]);
    applyDifference(schema.bases, stored["bases"_L1].toObject(), [&](std::string name, const QJsonValue& parent) {
        schema.bases.emplace(std::move(name), textOf(parent));
    });
    return schema;
}

template <typename T>
const T* lookUp(const Schema::Table<T>& table, std::string_view name)
{
    const auto found = table.find(name);
    return found == table.end() ? nullptr : found->second.get();
}

} // namespace

std::optional<Release> Release::parse(std::string_view version)
{
    const std::size_t dot = version.find('.');
    if (dot == std::string_view::npos)
        return std::nullopt;
    const std::string_view rest = version.substr(dot + 1);
    const auto majorNumber = parseNumber<int>(version.substr(0, dot));
    const auto minorNumber = parseNumber<int>(rest.substr(0, rest.find_first_of(".-+")));
    return majorNumber && minorNumber ? std::optional(Release{*majorNumber, *minorNumber}) : std::nullopt;
}

QString Release::text() const
{
    return u"%1.%2"_s.arg(majorNumber).arg(minorNumber);
}

const FieldSchema* TypeSchema::field(std::string_view name) const
{
    const auto found = std::ranges::find(fields, name, &FieldSchema::name);
    return found == fields.end() ? nullptr : &*found;
}

const TypeSchema* Schema::type(std::string_view key) const
{
    return lookUp(types, key);
}

const OperatorSchema* Schema::op(std::string_view name) const
{
    return lookUp(operators, name);
}

QString buildOptionFor(std::string_view name, Release release)
{
    static const QJsonArray kBuilds = jsonResource(u":/tvm/names.json"_s)["optional_builds"_L1].toArray();
    for (const QJsonValue build : kBuilds) {
        const bool isInTime = Release::parse(textOf(build["since"_L1])) <= release && release < kFirstFfiRelease;
        if (isInTime && build["names"_L1].toArray().contains(decodedText(name)))
            return build["option"_L1].toString();
    }
    return {};
}

const std::vector<Release>& knownReleases()
{
    static const std::vector<Release> releases = [] {
        std::vector<Release> found;
        for (const QString& file : QDir(kFolder).entryList())
            found.push_back(Release::parse(file.toStdString()).value());
        std::sort(found.begin(), found.end());
        return found;
    }();
    return releases;
}

const Schema* schemaOf(Release release)
{
    static std::recursive_mutex mutex;                    // loading a release loads its base
    static auto& loaded = *new std::map<Release, Schema>; // freeing it would only delay the exit
    if (std::ranges::find(knownReleases(), release) == knownReleases().end())
        return nullptr;
    const std::scoped_lock lock(mutex);
    if (!loaded.contains(release))
        loaded.emplace(release, load(release));
    return &loaded.at(release);
}

} // namespace irscope
