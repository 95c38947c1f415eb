#include "model/formats/tvm/json/stamp_check.h"

#include "model/core/text.h"
#include "model/formats/tvm/json/load_check.h"
#include "model/formats/tvm/json/problem_list.h"

#include <algorithm>

namespace irscope {
namespace {

enum class StampProblem { ForeignType, DistantType, LaterField, ForeignName, DistantName, Option };

/// Pieces together the schema that the file's writer had, and reports what it had to take from afar.
class SchemaGuess {
public:
    explicit SchemaGuess(const IrView& view)
        : m_view(view)
        , m_table(view.table())
        , m_provenance(view.schema().provenance())
        , m_near(m_provenance.schemas)
        , m_isBetweenSchemas(m_near.size() == 2)
        , m_problems(m_table)
    {
    }

    std::vector<Diagnostic> check(Progress& progress) &&
    {
        for (Symbol type = 0; type < m_table.symbolCount(); ++type) {
            if (m_view.schema().type(type).recordCount)
                addType(type);
        }
        for (Index record = 0; record < m_table.size(); ++record) {
            progress.poll();
            if (const RecordTable::Leaf* leaf = m_table.leaf(record); leaf && !leaf->text.empty())
                addName(record, leaf->text);
        }
        std::vector<Diagnostic> rows = loadProblems(m_table, m_schema, progress, SchemaOrigin::Inferred);
        std::ranges::move(std::move(m_problems).take(), std::back_inserter(rows));
        return rows;
    }

private:
    /// Only between two known releases is it sure that an unknown name is not just a newer one.
    Severity foreignSeverity() const { return m_isBetweenSchemas ? Severity::Error : Severity::Warning; }

    QString nearText() const
    {
        return u"neither TVM %1 nor %2"_s.arg(m_near.back()->release.text(), m_near.front()->release.text());
    }

    /// Whether some builds have the name.
    bool reportBuildOption(Index record, const QString& noun, std::string_view name)
    {
        const QString option = buildOptionFor(name, m_provenance.release.value_or(m_provenance.byDistance.front()));
        if (!option.isEmpty())
            m_problems.add(Severity::Warning, StampProblem::Option, record, name,
                           [&] { return u"only builds of TVM with %1 have %2%3"_s.arg(option, noun, excerpt(name)); });
        return !option.isEmpty();
    }

    void addType(Symbol symbol)
    {
        const FileSchema::TypeFacts& facts = m_view.schema().type(symbol);
        const std::string_view name = m_table.nameOf(symbol);
        const bool isNear = std::ranges::find(m_near, facts.source) != m_near.end();
        if (m_view.schema().isForeign(symbol) && !reportBuildOption(facts.firstRecord, u"the type "_s, name)) {
            m_problems.add(foreignSeverity(), StampProblem::ForeignType, facts.firstRecord, {}, [&] {
                return u"no release that irscope knows has this type (%1); it may be a fork's or a newer release's"_s
                    .arg(counted(facts.recordCount, u"record"_s));
            });
        } else if (m_isBetweenSchemas && facts.source && !isNear) {
            m_problems.add(Severity::Warning, StampProblem::DistantType, facts.firstRecord, {}, [&] {
                return u"%1 has this type, but %2 does"_s.arg(nearText(), facts.source->release.text());
            });
        }

        // One writer gives all records of a type the same fields.
        TypeSchema type;
        for (const FileSchema::FieldFacts& field : facts.fields) {
            if (field.declared || field.kind == FieldKind::Ref)
                type.fields.push_back({.name = std::string(m_table.nameOf(field.name)), .kind = field.kind});
        }
        for (const FieldSchema& field : facts.declared ? facts.declared->fields : std::vector<FieldSchema>()) {
            if (!m_isBetweenSchemas || type.field(field.name))
                continue;
            const auto demands = [&](const Schema* schema) {
                return schema->type(name) && schema->type(name)->field(field.name);
            };
            if (std::ranges::all_of(m_near, demands))
                type.fields.push_back(field);
            else if (!isNear)
                reportLaterField(facts, field);
        }
        m_schema.types.emplace(name, std::make_shared<const TypeSchema>(std::move(type)));
    }

    void reportLaterField(const FileSchema::TypeFacts& type, const FieldSchema& field)
    {
        m_problems.add(Severity::Error, StampProblem::LaterField, type.firstRecord, {}, [&] {
            const QString others =
                type.recordCount == 1 ? QString() : u" in all %1"_s.arg(counted(type.recordCount, u"record"_s));
            return u"field %1 is missing%2; TVM %3, the nearest release with this type, needs it"_s.arg(
                excerpt(field.name), others, type.source->release.text());
        });
    }

    void addName(Index record, std::string_view name)
    {
        const bool isOperator = m_view.form(record) == Form::Op;
        if (!isOperator && m_view.typeName(record) != "EnvFunc")
            return;
        const bool isNew = isOperator ? m_schema.operators.emplace(name, operatorNear(name)).second
                                      : m_schema.typeRelations.emplace(name).second;
        if (!isNew || name.starts_with("tvm.relax.") || name.starts_with("tirx."))
            return;
        const auto has = [&](const Schema* schema) {
            return isOperator ? schema->op(name) != nullptr : schema->typeRelations.contains(name);
        };
        if (std::ranges::any_of(m_near, has))
            return;
        const QString noun = isOperator ? u"the operator "_s : u"the function "_s;
        if (reportBuildOption(record, noun, name))
            return;
        const QString subject = noun + excerpt(name);
        if (std::ranges::none_of(m_provenance.byDistance, has, schemaOf))
            m_problems.add(foreignSeverity(), StampProblem::ForeignName, record, name,
                           [&] { return u"no release that irscope knows has "_s + subject; });
        else if (m_isBetweenSchemas)
            m_problems.add(Severity::Warning, StampProblem::DistantName, record, name,
                           [&] { return nearText() + u" has "_s + subject; });
    }

    std::shared_ptr<const OperatorSchema> operatorNear(std::string_view name) const
    {
        const OperatorSchema* newer = m_isBetweenSchemas ? m_near.front()->op(name) : nullptr;
        const OperatorSchema* older = m_isBetweenSchemas ? m_near.back()->op(name) : nullptr;
        const bool agree = newer && older && newer->inputCount == older->inputCount;
        return std::make_shared<const OperatorSchema>(OperatorSchema{.inputCount = agree ? newer->inputCount : -1});
    }

    const IrView& m_view;
    const RecordTable& m_table;
    const Provenance& m_provenance;
    const std::vector<const Schema*>& m_near;
    bool m_isBetweenSchemas;
    Schema m_schema;
    ProblemList m_problems;
};

Diagnostic whyGuessed(const RecordTable& table, const Provenance& provenance)
{
    const QString stamp = excerpt(table.stamp().value_or(""));
    const QString method = u", so only its structure was checked"_s;
    if (!provenance.release)
        return {Severity::Note, {}, u"the file names no TVM release"_s + method};
    if (schemaOf(*provenance.release))
        return {
            Severity::Warning, {}, u"the file is stamped %1 but has another release's layout"_s.arg(stamp) + method};
    return {Severity::Note, {}, u"irscope has no schema for the file's TVM %1"_s.arg(stamp) + method};
}

} // namespace

std::vector<Diagnostic> problemsByStamp(const IrView& view, Progress& progress)
{
    const Provenance& provenance = view.schema().provenance();
    if (provenance.schemas.empty()) {
        std::vector<Diagnostic> rows = SchemaGuess(view).check(progress);
        rows.push_back(whyGuessed(view.table(), provenance));
        return rows;
    }
    std::vector<Diagnostic> strict = loadProblems(view.table(), *provenance.schemas.front(), progress);
    const Diagnostic* refusal = firstError(strict);
    if (!refusal || !provenance.isDevelopment)
        return strict;
    std::vector<Diagnostic> rows = SchemaGuess(view).check(progress);
    if (!firstError(rows)) {
        const QString release = provenance.schemas.front()->release.text();
        rows.push_back({Severity::Warning, refusal->place,
                        u"a development build wrote the file, and release %1 would not load it: %2"_s.arg(
                            release, refusal->message),
                        refusal->record});
    }
    return rows;
}

} // namespace irscope
