#include "model/formats/tvm/text/release_choice.h"

#include "model/core/source.h"

#include <QJsonArray>
#include <QJsonObject>

#include <algorithm>

namespace irscope::relay_text {
namespace {

constexpr std::string_view kBatchedProduct = "nn.batch_matmul";
constexpr Release kLastWithImpliedTranspose{0, 7};

struct OperatorFacts {
    std::string attributeType;
    std::vector<std::string> repeatedArguments;
    std::string usualAttribute;
    std::uint32_t releasesPrintingIt = 0;
};

constexpr std::uint32_t releasesBetween(Release first, Release last)
{
    return (2U << last.minorNumber) - (1U << first.minorNumber);
}

constexpr std::uint32_t only(Release release)
{
    return releasesBetween(release, release);
}

constexpr Release before(Release release)
{
    return {0, release.minorNumber - 1};
}

/// The newest first.
const std::vector<const Schema*>& relaySchemas()
{
    static const std::vector<const Schema*> schemas = [] {
        std::vector<const Schema*> all;
        for (Release release = kNewestRelease; release >= kOldestRelease; release = before(release))
            all.push_back(schemaOf(release));
        return all;
    }();
    return schemas;
}

const OperatorFacts& factsOf(std::string_view op)
{
    static const auto facts = [] {
        const QJsonDocument stored = jsonResource(u":/tvm/text.json"_s);
        const auto releaseIn = [](const QJsonValue& text) {
            return Release::parse(text.toString().toStdString()).value_or(kNewestRelease);
        };
        std::map<std::string, OperatorFacts, std::less<>> all{{"", {}}};
        for (const QString& name : stored["attribute_types"_L1].toObject().keys())
            all[name.toStdString()].attributeType = stored["attribute_types"_L1][name].toString().toStdString();
        for (const QString& name : stored["repeated_arguments"_L1].toObject().keys()) {
            for (const QJsonValue attribute : stored["repeated_arguments"_L1][name].toArray())
                all[name.toStdString()].repeatedArguments.push_back(attribute.toString().toStdString());
        }
        for (const QString& name : stored["unlikely"_L1].toObject().keys()) {
            const QJsonValue rule = stored["unlikely"_L1][name];
            OperatorFacts& own = all[name.toStdString()];
            own.usualAttribute = rule["without"_L1].toString().toStdString();
            own.releasesPrintingIt = releasesBetween(releaseIn(rule["from"_L1]), releaseIn(rule["to"_L1]));
        }
        return all;
    }();
    const auto found = facts.find(op);
    return (found == facts.end() ? facts.begin() : found)->second;
}

bool takes(const OperatorSchema* op, std::size_t argumentCount)
{
    return op && (op->inputCount < 0 || static_cast<std::size_t>(op->inputCount) == argumentCount);
}

/// TVM prints every attribute that has no default.
bool couldPrint(const TypeSchema* type, std::span<const WrittenAttribute> attributes)
{
    if (!type)
        return attributes.empty();
    const auto isKnown = [&](const WrittenAttribute& attribute) { return type->field(attribute.name) != nullptr; };
    const auto isSettled = [&](const FieldSchema& field) {
        return field.hasDefault || std::ranges::count(attributes, field.name, &WrittenAttribute::name) > 0;
    };
    return std::ranges::all_of(attributes, isKnown) && std::ranges::all_of(type->fields, isSettled);
}

template <typename Entry>
const Schema* nearestSchemaWith(const Assumption& assumed, std::string_view name,
                                const Entry* (Schema::*lookUp)(std::string_view) const)
{
    const int own = assumed.release.minorNumber - assumed.older.contains(name);
    for (int distance = 0; distance <= kNewestRelease.minorNumber - kOldestRelease.minorNumber; ++distance) {
        for (const Release release : {Release{0, own - distance}, Release{0, own + distance}}) {
            if (release >= kOldestRelease && release <= kNewestRelease && (schemaOf(release)->*lookUp)(name))
                return schemaOf(release);
        }
    }
    return nullptr;
}

} // namespace

std::string Assumption::stamp() const
{
    return release.text().toStdString() + (isDevelopment ? ".dev0" : ".0");
}

const Schema* Assumption::schemaWithOperator(std::string_view name) const
{
    return nearestSchemaWith(*this, name, &Schema::op);
}

const Schema* Assumption::schemaWithType(std::string_view name) const
{
    return nearestSchemaWith(*this, name, &Schema::type);
}

std::string_view attributeTypeOf(std::string_view op, const Schema& schema)
{
    if (const std::string& undeclared = factsOf(op).attributeType; !undeclared.empty() && schema.type(undeclared))
        return undeclared;
    const OperatorSchema* declared = schema.op(op);
    return declared ? std::string_view(declared->attrsType) : std::string_view();
}

std::span<const std::string> attributesRepeatingArguments(std::string_view op)
{
    return factsOf(op).repeatedArguments;
}

void Evidence::add(std::string_view clue, Releases fitting)
{
    if (fitting == 0) // a fork's, which says nothing of the release
        return;
    auto known = m_clues.find(clue);
    if (known == m_clues.end())
        known = m_clues.emplace(clue, fitting).first;
    if (known->second & fitting)
        known->second &= fitting;
}

void Evidence::addCall(std::string_view op, std::size_t argumentCount, std::span<const WrittenAttribute> attributes)
{
    std::string signature = std::string(op) + ' ' + std::to_string(argumentCount);
    for (const WrittenAttribute& attribute : attributes)
        signature.append(1, ' ').append(attribute.name);
    if (!m_seenCalls.insert(std::move(signature)).second)
        return;
    Releases fitting = 0;
    for (const Schema* schema : relaySchemas()) {
        if (takes(schema->op(op), argumentCount) && couldPrint(schema->type(attributeTypeOf(op, *schema)), attributes))
            fitting |= only(schema->release);
    }
    if (std::ranges::count(attributes, factsOf(op).usualAttribute, &WrittenAttribute::name) == 0)
        fitting &= ~factsOf(op).releasesPrintingIt;
    add(op, fitting);
}

void Evidence::addCall(std::string_view op, std::size_t argumentCount, std::string_view attributeType)
{
    if (!m_seenCalls.insert(std::string(op).append(1, '[').append(attributeType)).second)
        return;
    // TVM prints them so only where the operator does not declare their type.
    Releases fitting = 0;
    for (const Schema* schema : relaySchemas()) {
        const OperatorSchema* declared = schema->op(op);
        if (takes(declared, argumentCount) && declared->attrsType != attributeType && schema->type(attributeType))
            fitting |= only(schema->release);
    }
    add(op, fitting);
}

void Evidence::addSpelling(std::string_view name, Release first, Release last)
{
    add(name, releasesBetween(first, last));
}

bool Evidence::dependsOnShapes(std::string_view op)
{
    return op == kBatchedProduct;
}

void Evidence::addBareProduct(std::span<const std::string_view> left, std::span<const std::string_view> right)
{
    m_hasBareProduct = true;
    if (left.size() != 3 || right.size() != 3 || left[2].empty() || right[1].empty() || right[2].empty())
        return;
    const Releases transposing = releasesBetween(kOldestRelease, kLastWithImpliedTranspose);
    add(kBatchedProduct, (left[2] == right[2] ? transposing : 0) | (left[2] == right[1] ? ~transposing : 0));
}

bool Evidence::leavesProductOpen(const Assumption& assumed) const
{
    const bool transposes = assumed.release <= kLastWithImpliedTranspose || assumed.older.contains(kBatchedProduct);
    if (!m_hasBareProduct || transposes)
        return false;
    return contradictions(only(kLastWithImpliedTranspose)) <= contradictions(only(assumed.release));
}

std::size_t Evidence::contradictions(Releases releases) const
{
    return std::ranges::count_if(m_clues, [&](const auto& clue) { return (clue.second & releases) == 0; });
}

Assumption Evidence::choose(Release latest) const
{
    Assumption best;
    std::size_t fewest = contradictions(only(best.release));
    for (const Schema* schema : relaySchemas()) {
        const Release release = schema->release;
        const std::size_t count = contradictions(only(release));
        const bool changesProduct = m_hasBareProduct && release == kLastWithImpliedTranspose;
        if (changesProduct && count == fewest)
            latest = kNewestRelease;
        if (count < fewest || (count == fewest && best.release > latest)) {
            best.release = release;
            fewest = count;
        }
    }
    for (Release release = kNewestRelease; release > kOldestRelease; release = before(release)) {
        if (const std::size_t count = contradictions(releasesBetween(before(release), release)); count < fewest) {
            best = developmentBuildOf(release);
            fewest = count;
        }
    }
    return best;
}

Assumption Evidence::developmentBuildOf(Release release) const
{
    Assumption build{release, true};
    if (release <= kOldestRelease)
        return build;
    for (const auto& [op, fitting] : m_clues) {
        // Had the operator gained attributes by then, the printer would hardly have left all of them out.
        const bool hadNone = attributeTypeOf(op, *schemaOf(before(release))).empty();
        const std::string_view type = attributeTypeOf(op, *schemaOf(release));
        if ((fitting & only(before(release))) && (!(fitting & only(release)) || (hadNone && !type.empty()))) {
            build.older.insert(op);
            build.older.emplace(attributeTypeOf(op, *schemaOf(before(release))));
        }
    }
    return build;
}

QStringList Evidence::signsOfAge() const
{
    QStringList signs;
    for (const auto& [clue, fitting] : m_clues) {
        if (!(fitting & only(kNewestRelease)))
            signs << snippet(clue);
    }
    return signs;
}

} // namespace irscope::relay_text
