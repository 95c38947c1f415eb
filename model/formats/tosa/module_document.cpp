#include "model/formats/tosa/module_document.h"

#include "model/formats/tosa/drawing.h"
#include "model/formats/tosa/lifter.h"
#include "model/formats/tosa/mlir_text.h"
#include "model/formats/tosa/module_comparison.h"
#include "model/formats/tosa/rewrites.h"
#include "model/graph/graph.h"

namespace irscope::tosa {
namespace {

/// A module's parts as a table.
class ModuleRecords final : public Records {
public:
    explicit ModuleRecords(const Module& module)
        : m_module(module)
        , m_program(module.program)
        , m_variables(m_program.variables.size())
    {
        std::ranges::transform(m_program.variables, m_variables.begin(), &Variable::value);
    }

    Index count() const override { return static_cast<Index>(m_module.parts.size()); }

    QString typeName(Index record) const override
    {
        const auto [kind, index, isAdded] = m_module.parts[record];
        switch (kind) {
        case Part::Kind::Module:
            return u"builtin.module"_s;
        case Part::Kind::Variable:
            return u"tosa.variable"_s;
        case Part::Kind::Region:
            return index == 0 ? u"func.func"_s : u"region"_s;
        case Part::Kind::Argument:
            return u"argument"_s;
        case Part::Kind::End:
            return index == 0 ? u"func.return"_s : u"tosa.yield"_s;
        case Part::Kind::Operation:
            break;
        }
        return printable(std::string_view(m_module.nameOf(m_program.operations[index])));
    }

    QString summary(Index record) const override
    {
        const auto [kind, index, isAdded] = m_module.parts[record];
        if (kind == Part::Kind::Region)
            return shortText(AttributeValue{m_program.regions[index].name});
        if (kind == Part::Kind::Variable || kind == Part::Kind::Argument)
            return valueText(index);
        const bool hasResult = kind == Part::Kind::Operation && !m_program.operations[index].results.empty();
        return hasResult ? valueText(m_program.operations[index].results.front()) : QString();
    }

    Index entryCount(Index record) const override
    {
        std::size_t count = attributesOf(record).size();
        for (const List& list : listsOf(record))
            count += list.items.size();
        return static_cast<Index>(count);
    }

    RecordEntry entry(Index record, Index position) const override
    {
        for (const List& list : listsOf(record)) {
            if (position >= list.items.size()) {
                position -= list.items.size();
                continue;
            }
            const Index item = list.items[position];
            const Index target = recordOf(list, item);
            return {u"%1[%2]"_s.arg(qt(list.name)).arg(position),
                    list.of == Of::Values ? valueText(item) : (typeName(target) + u' ' + summary(target)).trimmed(),
                    target == record ? kNone : target};
        }
        const Attribute& attribute = attributesOf(record)[position];
        return {attribute.name, shortText(attribute.value)};
    }

    void appendTargets(Index record, std::vector<Index>& targets) const override
    {
        for (const List& list : listsOf(record)) {
            for (const Index item : list.items) {
                if (const Index target = recordOf(list, item); target != record)
                    targets.push_back(target);
            }
        }
    }

private:
    enum class Of { Values, Operations, Regions, Records };
    struct List {
        std::string_view name;
        Of of;
        std::span<const Index> items;
    };

    std::vector<List> listsOf(Index record) const
    {
        static constexpr Index kEntry = 0;
        const Part& part = m_module.parts[record];
        if (part.kind == Part::Kind::Module)
            return {{"variables", Of::Values, m_variables}, {"functions", Of::Regions, {&kEntry, 1}}};
        if (part.kind == Part::Kind::Variable || part.kind == Part::Kind::Argument)
            return {{"results", Of::Values, {&part.index, 1}}};
        if (part.kind == Part::Kind::Operation) {
            const Operation& it = m_program.operations[part.index];
            return {{"operands", Of::Values, it.operands},
                    {"results", Of::Values, it.results},
                    {"regions", Of::Regions, it.regions}};
        }
        const Region& region = m_program.regions[part.index];
        if (part.kind == Part::Kind::End)
            return {{"operands", Of::Values, region.results}};
        return {{"arguments", Of::Values, region.arguments},
                {"operations", Of::Operations, region.operations},
                {"terminators", Of::Records, {&m_module.endRecords[part.index], 1}}};
    }

    std::span<const Attribute> attributesOf(Index record) const
    {
        const auto [kind, index, isAdded] = m_module.parts[record];
        return kind == Part::Kind::Operation ? operatorOf(m_program.operations[index]).attributes
                                             : std::span<const Attribute>();
    }

    Index recordOf(const List& list, Index item) const
    {
        if (list.of == Of::Values)
            return m_program.values[item].record;
        if (list.of == Of::Operations)
            return m_program.operations[item].record;
        return list.of == Of::Regions ? m_program.regions[item].record : item;
    }

    QString valueText(Index index) const
    {
        const SsaValue& value = m_program.values[index];
        return (m_program.isVariable(index) ? u'@' + quoted(value.name) : qt(m_module.ssaNames[index])) + u" : "_s
               + qt(mlirText(value.type));
    }

    const Module& m_module;
    const TosaProgram& m_program;
    std::vector<Index> m_variables;
};

class ModuleDocument final : public SourceDocument {
public:
    explicit ModuleDocument(std::shared_ptr<const Module> module)
        : m_module(std::move(module))
        , m_records(*m_module)
    {
    }

    const Module& module() const { return *m_module; }

    Dialect dialect() const override { return Dialect::Mlir; }
    QString formatId() const override { return u"mlir"_s; }
    QString formatName() const override { return m_module->target() + u" module"_s; }
    std::optional<QString> version() const override { return m_module->program.version.text(); }
    const Records& records() const override { return m_records; }
    QString fileSuffix() const override { return u"mlir"_s; }
    std::optional<Listing> listing() const override { return listMlir(*m_module); }
    void write(QIODevice& device, Progress& progress) const override { writeMlir(*m_module, device, progress); }

    Graph buildGraph(const OperatorRegistry& /*operators*/, std::vector<Diagnostic>& /*notes*/,
                     Progress& progress) const override
    {
        return drawModule(*m_module, progress);
    }

    /// A file with errors is never imported.
    std::vector<Diagnostic> check(const QString& release, Progress& /*progress*/) const override
    {
        if (!release.isEmpty())
            throw Failure(u"an MLIR module cannot be checked against release %1"_s.arg(printable(release)));
        return {};
    }

    bool canImport(const SourceDocument& other) const override { return other.dialect() == Dialect::Tosa; }

    std::optional<ConversionResult> importFrom(const DocumentPtr& other, const OperatorRegistry& operators,
                                               Progress& progress) const override
    {
        const auto file = std::dynamic_pointer_cast<const TosaDocument>(other);
        if (!file)
            return {};
        const Mlir mlir = std::max(m_module->mlir, fittingMlir(file->program()));
        ConversionResult result = importModule(file, mlir, operators, progress);
        ConversionOutput& output = result.outputs.front();
        output.changes =
            compareModules(*m_module, *static_cast<const ModuleDocument&>(*output.document).m_module, progress);
        if (mlir != m_module->mlir)
            result.notes.push_back(
                {Severity::Warning, {}, u"MLIR 19 cannot express the file, so the module is now for MLIR 22"_s});
        return result;
    }

private:
    std::shared_ptr<const Module> m_module;
    ModuleRecords m_records;
};

} // namespace

ConversionResult importModule(const std::shared_ptr<const TosaDocument>& file, Mlir mlir,
                              const OperatorRegistry& operators, Progress& progress)
{
    progress.beginStage(u"Importing the TOSA graph"_s);
    ConversionResult result;
    if (const std::optional<Diagnostic> obstacle = mlir == Mlir::V19 ? obstacleIn19(file->program()) : std::nullopt)
        throw Failure(obstacle->place, obstacle->message + u"; choose MLIR 22"_s, obstacle->record);

    const auto module = std::make_shared<Module>(Module{.source = file, .mlir = mlir});
    const auto log = std::make_shared<ImportLog>(module);
    for (Diagnostic& warning :
         ModuleBuilder(*module, *log, operators, progress).build(rewriteFor(file->program().version, mlir)))
        result.notes.push_back(std::move(warning));
    // The notes are shown with the module, whose records are others.
    for (Diagnostic& note : result.notes)
        note.record = kNone;
    log->finish();
    result.outputs.push_back({{}, std::make_shared<const ModuleDocument>(module), log});
    return result;
}

program::Program liftImport(const SourceDocument& document, const OperatorRegistry& operators,
                            const program::ShapeOverrides& overrides, Progress& progress)
{
    return liftModule(static_cast<const ModuleDocument&>(document).module(), operators, overrides, progress);
}

QHash<QString, Index> recordsOfValues(const SourceDocument& document, bool ofFile)
{
    const Module& module = static_cast<const ModuleDocument&>(document).module();
    QHash<QString, Index> records;
    for (Index value = 0; value < module.ssaNames.size(); ++value)
        records[qt(module.ssaNames[value])] = ofFile ? module.fileRecords[value] : module.program.values[value].record;
    records.remove({});
    return records;
}

} // namespace irscope::tosa
