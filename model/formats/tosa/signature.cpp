#include "model/formats/tosa/signature.h"

#include "model/core/text.h"

#include <QJsonObject>

#include <algorithm>
#include <map>

namespace irscope::tosa {
namespace {

/// From "input:4 rest...".
std::vector<Role> parseRoles(const QString& text)
{
    std::vector<Role> roles;
    for (const QString& word : text.split(u' ', Qt::SkipEmptyParts)) {
        QStringList parts = word.split(u':');
        Role& role = roles.emplace_back();
        role.isList = parts.first().endsWith(u"..."_s);
        role.name = parts.takeFirst().remove(u'.').toStdString();
        for (const QString& constraint : parts)
            role.constraints.push_back(constraint.toStdString());
    }
    return roles;
}

std::optional<Signature> parseSignature(const QJsonValue& value)
{
    const QStringList sides = value.toString().split(u"->"_s);
    return sides.size() == 2 ? std::optional(Signature{parseRoles(sides[0]), parseRoles(sides[1])}) : std::nullopt;
}

std::map<std::string, Definition, std::less<>> loadDefinitions()
{
    std::map<std::string, Definition, std::less<>> all;
    const QJsonObject rows = jsonResource(u":/tosa/signatures.json"_s).object();
    for (const QString& name : rows.keys()) {
        const QJsonObject row = rows[name].toObject();
        const auto text = [&](QLatin1StringView key) { return row[key].toString().toStdString(); };
        Definition definition{.name = name.toStdString(),
                              .before1 = parseSignature(row["0"_L1]),
                              .hybrid = parseSignature(row["0.90"_L1]),
                              .from1 = parseSignature(row["1"_L1]),
                              .table = text("table"_L1),
                              .gains = text("gains"_L1),
                              .quantization = text("quantization"_L1),
                              .rule = text("rule"_L1),
                              .skipsNanBefore = row["skips_nan_before"_L1].toInt(),
                              .isSignless = row["signless"_L1].toBool()};
        for (const QString& pair : row["moved"_L1].toString().split(u' ', Qt::SkipEmptyParts))
            definition.moved.push_back({pair.section(u'=', 0, 0).toStdString(), pair.section(u'=', 1).toStdString()});
        all.emplace(name.toStdString(), std::move(definition));
    }
    return all;
}

} // namespace

QString Version::release() const
{
    return u"%1.%2"_s.arg(major).arg(minor);
}

QString Version::text() const
{
    return u"%1.%2%3"_s.arg(release(), QString::number(patch), isDraft ? u"d"_s : QString());
}

bool Role::has(std::string_view constraint) const
{
    return std::ranges::find(constraints, constraint) != constraints.end();
}

bool Signature::fits(const std::vector<Role>& roles, std::size_t count)
{
    return !roles.empty() && roles.back().isList ? count + 1 >= roles.size() : count == roles.size();
}

const Role* Signature::roleAt(const std::vector<Role>& roles, std::size_t position)
{
    if (position < roles.size())
        return &roles[position];
    return !roles.empty() && roles.back().isList ? &roles.back() : nullptr;
}

const Signature* Definition::signatureIn(const Version& version, std::size_t operandCount) const
{
    if (version.schema() == Schema::From1)
        return from1 ? &*from1 : nullptr;
    // Drafts of 0.90 still give the geometry as attributes.
    if (hybrid && before1 && version.minor == 90 && operandCount != before1->operands.size())
        return &*hybrid;
    return before1 ? &*before1 : nullptr;
}

QString Definition::nanModeIn(const Version& version) const
{
    return version.isBefore(0, skipsNanBefore) ? u"IGNORE"_s : u"PROPAGATE"_s;
}

std::size_t Definition::positionOf(std::string_view field) const
{
    const auto found = std::ranges::find(moved, field, &MovedField::field);
    return found == moved.end() || !before1 ? kNone : before1->operands.size() + (found - moved.begin());
}

const Definition* findDefinition(std::string_view name)
{
    static const auto all = loadDefinitions();
    const auto found = all.find(name);
    return found == all.end() ? nullptr : &found->second;
}

} // namespace irscope::tosa
