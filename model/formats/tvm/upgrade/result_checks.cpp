#include "model/formats/tvm/upgrade/result_checks.h"

#include "model/core/text.h"
#include "model/formats/tvm/json/load_check.h"

#include <algorithm>
#include <future>

namespace irscope::upgrade {
namespace {

const QString kForeignKey = u"TVM does not know this key, and refuses a file that has it."_s;
constexpr std::size_t kMostFieldWarnings = 20;

std::vector<const Schema*> schemasFrom(Release first)
{
    std::vector<const Schema*> schemas{schemaOf(first)};
    for (const Step& step : completeSteps()) {
        if (step.to > first)
            schemas.push_back(schemaOf(step.to));
    }
    return schemas;
}

/// Each field's kind, where all the schemas that have the field agree on it.
std::map<std::string_view, std::optional<FieldKind>> agreedKinds(const std::vector<const Schema*>& schemas,
                                                                 std::string_view typeName)
{
    std::map<std::string_view, std::optional<FieldKind>> kinds;
    const std::string_view laterName = completeSteps().front().newTypeName(typeName);
    for (const Schema* schema : schemas) {
        const TypeSchema* type = schema->type(typeName) ? schema->type(typeName) : schema->type(laterName);
        for (const FieldSchema& field : type ? std::span(type->fields) : std::span<const FieldSchema>()) {
            if (auto& kind = kinds.try_emplace(field.name, field.kind).first->second; kind != field.kind)
                kind.reset();
        }
    }
    return kinds;
}

/// The fields that hold an index, each with the size of the table that it points into.
using Limits = std::vector<std::pair<Symbol, std::size_t>>;

Limits limitsOf(const RecordTable& table, Index record, const std::vector<const Schema*>& schemas)
{
    Limits limits;
    for (const auto& [name, kind] : agreedKinds(schemas, table.typeName(record))) {
        if (kind == FieldKind::Ref || kind == FieldKind::Tensor)
            limits.emplace_back(table.findSymbol(name),
                                kind == FieldKind::Ref ? table.size() : table.header().tensors.size());
    }
    return limits;
}

/// Of any length and sign. A step would take one that is no index for the text of an older release.
bool isWholeNumber(std::string_view text)
{
    text.remove_prefix(text.starts_with('-') || text.starts_with('+') ? 1 : 0);
    return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

[[noreturn]] void failDamaged(const RecordTable& table, Index record, const QString& what)
{
    throw Failure(record == kNone ? QString() : table.place(record), what + u", so the file is damaged"_s, record);
}

/// The first of the type's fields that the record lacks, or null. With a neighbour, only those that it has too count.
const FieldSchema* lackedField(const RecordTable& table, Index record, const TypeSchema& type,
                               const TypeSchema* neighbour = nullptr)
{
    const auto found = std::ranges::find_if(type.fields, [&](const FieldSchema& field) {
        return !table.field(record, table.findSymbol(field.name)) && (!neighbour || neighbour->field(field.name));
    });
    return found == type.fields.end() ? nullptr : &*found;
}

} // namespace

void requireWholeAttributes(const RecordTable& table, const Origin& origin, Progress& progress)
{
    const std::vector<const Schema*> schemas = schemasFrom(completeSteps().front().from);
    const bool mayLieBetween = origin.isGiven || origin.earliest != origin.latest;
    std::vector<std::vector<const TypeSchema*>> versionsOfType(table.symbolCount());
    for (Symbol type = 0; type < versionsOfType.size(); ++type) {
        // A type that is newer than the file's earliest release may have gained fields on its way to one.
        const std::string_view name = table.nameOf(type);
        if (!name.starts_with("relay.attrs.") || !schemaOf(origin.earliest)->type(name))
            continue;
        for (const Schema* schema : schemas) {
            if (const TypeSchema* version = schema->type(name))
                versionsOfType[type].push_back(version);
        }
    }
    for (Index record = 0; record < table.size(); ++record) {
        progress.poll();
        const std::vector<const TypeSchema*>& versions = versionsOfType[table.type(record)];
        bool isWhole = versions.empty();
        for (std::size_t next = 0; next < versions.size() && !isWhole; ++next) {
            isWhole =
                !lackedField(table, record, *versions[next])
                || (mayLieBetween && next > 0 && !lackedField(table, record, *versions[next], versions[next - 1]));
        }
        if (!isWhole) {
            const TypeSchema& own = *schemaOf(origin.earliest)->type(table.typeName(record));
            failDamaged(table, record,
                        u"its field %1 is missing"_s.arg(printable(lackedField(table, record, own)->name)));
        }
    }
}

std::optional<Diagnostic> firstLoadError(const RecordTable& table, Release release, Progress& progress)
{
    const std::vector<Diagnostic> problems = loadProblems(table, *schemaOf(release), progress);
    const Diagnostic* error = firstError(problems);
    return error ? std::optional(*error) : std::nullopt;
}

namespace {

void requireSoundRecords(const RecordTable& table, Index first, Index end, const Origin& origin, Progress& progress)
{
    const std::vector<const Schema*> schemas = schemasFrom(origin.earliest);
    std::vector<std::optional<Limits>> limitsOfType(table.symbolCount());
    for (Index record = first; record < end; ++record) {
        progress.poll();
        if (std::ranges::any_of(table.items(record), [&](Index item) { return item >= table.size(); }))
            failDamaged(table, record, u"its data points outside the table"_s);
        std::optional<Limits>& known = limitsOfType[table.type(record)];
        for (const auto& [name, limit] : known ? *known : known.emplace(limitsOf(table, record, schemas))) {
            const auto* field = table.field(record, name);
            const auto index = field ? parseNumber<std::uint64_t>(field->text()) : std::nullopt;
            if (index ? *index >= limit : field && isWholeNumber(field->text()))
                failDamaged(table, record,
                            u"its field %1 points outside its table"_s.arg(printable(table.nameOf(name))));
        }
    }
}

} // namespace

void requireSoundIndices(const RecordTable& table, const Origin& origin, Progress& progress)
{
    if (table.header().root >= table.size())
        failDamaged(table, kNone, u"the root points outside the table"_s);
    if (!table.isNull(0))
        failDamaged(table, 0, u"the first record is not the null record"_s);
    const Index half = table.size() / 2;
    auto secondHalf = std::async([&] { requireSoundRecords(table, half, table.size(), origin, progress); });
    requireSoundRecords(table, 0, half, origin, progress);
    secondHalf.get();
}

void dropForeignKeys(RecordEditor& editor, Progress& progress)
{
    RecordTable& table = editor.table();
    editor.log().explain(kForeignKey);
    const auto logAll = [&](Index record, std::span<const RecordTable::ForeignMember> members) {
        for (const auto& [key, json] : members)
            editor.log().add(ChangeKind::Dropped, record, {table.typeName(record), key, Cell::literal(json), {}});
        if (!members.empty())
            editor.remark(Severity::Warning, kNone,
                          u"keys that TVM does not know were dropped; the changes list them"_s);
    };
    logAll(kNone, table.header().foreignMembers);
    table.header().foreignMembers.clear();
    for (Index record = 0; record < table.size(); ++record) {
        progress.poll();
        if (!table.foreignMembers(record).empty()) {
            logAll(record, table.foreignMembers(record));
            table.setForeignMembers(record, {});
        }
    }
}

void reportBuildOptions(RecordEditor& editor, Release target)
{
    const auto& lists = editor.recordsByType();
    const RecordTable& table = editor.table();
    const Symbol type = table.findSymbol("Op");
    for (const Index record : type < lists.size() ? std::span(lists[type]) : std::span<const Index>()) {
        const std::string name = table.leafText(record);
        if (const QString option = schemaOf(target)->op(name) ? QString() : buildOptionFor(name, target);
            !option.isEmpty())
            editor.remark(
                Severity::Warning, record,
                u"only builds of TVM %1 with %2 have the operator %3"_s.arg(target.text(), option, printable(name)));
    }
}

void reportUnreadFields(RecordEditor& editor, Release target, Progress& progress)
{
    const RecordTable& table = editor.table();
    const std::vector<const Schema*> schemas = schemasFrom(target);
    std::vector<const TypeSchema*> types(table.symbolCount());
    for (Symbol type = 0; type < types.size(); ++type)
        types[type] = schemas.front()->type(table.nameOf(type));

    std::set<std::pair<Symbol, Symbol>> seen;
    for (Index record = 0; record < table.size(); ++record) {
        progress.poll();
        const TypeSchema* type = types[table.type(record)];
        if (!type || table.fields(record).size() <= type->fields.size())
            continue;
        for (const RecordTable::Field& field : table.fields(record)) {
            const std::string_view name = table.nameOf(field.name());
            if (type->field(name) || !seen.emplace(table.type(record), field.name()).second)
                continue;
            const std::string_view typeName = table.typeName(record);
            const QString shown = elided(printable(name), 80);
            if (typeName.starts_with("relay.attrs.") && agreedKinds(schemas, typeName).contains(name)) {
                throw Refusal(record, u"It has the attribute %1 of a later release, which TVM %2 would "
                                      "ignore."_s.arg(shown, target.text()));
            }
            if (seen.size() <= kMostFieldWarnings) {
                editor.remark(Severity::Warning, record,
                              u"TVM %1 does not know the field %2 of %3; it stays in the file, and TVM will ignore "
                              "it"_s.arg(target.text(), shown, printable(typeName)));
            }
        }
    }
    if (seen.size() > kMostFieldWarnings) {
        editor.remark(Severity::Warning, kNone,
                      u"the same holds for %1"_s.arg(counted(seen.size() - kMostFieldWarnings, u"more field"_s)));
    }
}

} // namespace irscope::upgrade
