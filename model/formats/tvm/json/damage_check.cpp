#include "model/formats/tvm/json/damage_check.h"

#include "model/core/text.h"
#include "model/formats/tvm/json/load_check.h"
#include "model/formats/tvm/json/program_check.h"

#include <algorithm>

namespace irscope {
namespace {

/// What all releases of the file's layout agree on, for the types and operators that the file has.
class CommonSchema {
public:
    explicit CommonSchema(const IrView& view)
        : m_view(view)
        , m_table(view.table())
    {
        const bool isFfi = m_table.header().layout == RecordTable::Layout::Ffi;
        for (const Release release : knownReleases()) {
            if ((release >= kFirstFfiRelease) == isFfi)
                m_releases.push_back(schemaOf(release));
        }
        if (const std::vector<const Schema*>& near = view.schema().provenance().schemas; !near.empty())
            m_earliest = near.back();
        // No release leaves out the patch number, but TVM's own upgrade does, and it keeps the older records.
        if (m_earliest && std::ranges::count(m_table.stamp().value_or(""), '.') == 1)
            m_earliest = m_releases.front();
    }

    Schema take(Progress& progress) &&
    {
        for (Symbol type = 0; type < m_table.symbolCount(); ++type) {
            if (m_view.schema().type(type).recordCount)
                addType(type);
        }
        for (Index record = 0; m_earliest && record < m_table.size(); ++record) {
            progress.poll();
            if (m_view.form(record) == Form::Op && m_table.leaf(record))
                addOperator(m_table.leaf(record)->text);
        }
        return std::move(m_schema);
    }

private:
    void addType(Symbol symbol)
    {
        const std::string_view name = m_table.nameOf(symbol);
        // One writer gives all records of a type the same fields.
        TypeSchema type;
        for (const FileSchema::FieldFacts& field : m_view.schema().type(symbol).fields) {
            if (field.declared)
                type.fields.push_back({.name = std::string(m_table.nameOf(field.name)), .kind = kindOf(symbol, field)});
        }
        // A type that is newer than the file's earliest release may have gained fields on its way to one.
        const TypeSchema* own = m_earliest ? m_earliest->type(name) : nullptr;
        for (const FieldSchema& field : own ? std::span(own->fields) : std::span<const FieldSchema>()) {
            const auto lacksIt = [&](const Schema* schema) {
                return schema->type(name) && !schema->type(name)->field(field.name);
            };
            if (!type.field(field.name) && std::ranges::none_of(m_releases, lacksIt))
                type.fields.push_back(field);
        }
        m_schema.types.emplace(name, std::make_shared<const TypeSchema>(std::move(type)));
    }

    /// A tool that upgraded the file in part leaves text where later releases have a reference to a string.
    FieldKind kindOf(Symbol type, const FileSchema::FieldFacts& field) const
    {
        const auto hasText = [&](const Schema* schema) {
            const TypeSchema* version = schema->type(m_table.nameOf(type));
            const FieldSchema* declared = version ? version->field(m_table.nameOf(field.name)) : nullptr;
            return declared && declared->kind == FieldKind::Text;
        };
        const RecordTable::Field* first = m_table.field(m_view.schema().type(type).firstRecord, field.name);
        const bool holdsWords = first && !parseNumber<Index>(first->text());
        return holdsWords && std::ranges::any_of(m_releases, hasText) ? FieldKind::Text : field.kind;
    }

    void addOperator(std::string_view name)
    {
        const auto own = m_earliest->operators.find(name);
        if (own == m_earliest->operators.end() || m_schema.op(name))
            return;
        const auto disagrees = [&](const Schema* schema) {
            return schema->op(name) && schema->op(name)->inputCount != own->second->inputCount;
        };
        if (std::ranges::none_of(m_releases, disagrees))
            m_schema.operators.insert(*own);
    }

    const IrView& m_view;
    const RecordTable& m_table;
    std::vector<const Schema*> m_releases;
    const Schema* m_earliest = nullptr; ///< of those that the stamp points to
    Schema m_schema;
};

} // namespace

std::vector<Diagnostic> damageIn(const IrView& view, Progress& progress)
{
    std::vector<Diagnostic> rows =
        loadProblems(view.table(), CommonSchema(view).take(progress), progress, SchemaOrigin::AllReleases);
    for (Diagnostic& problem : programProblems(view, progress)) {
        problem.severity = Severity::Error;
        rows.push_back(std::move(problem));
    }
    return rows;
}

} // namespace irscope
