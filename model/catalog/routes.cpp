#include "model/catalog/routes.h"

#include "model/analysis/weights.h"
#include "model/catalog/catalog.h"
#include "model/catalog/lifters.h"
#include "model/core/text.h"
#include "model/formats/marvell/marvell_export.h"
#include "model/formats/onnx/export/onnx_export.h"
#include "model/formats/tbe/tbe_export.h"
#include "model/formats/tosa/tosa_import.h"
#include "model/formats/tvm/text/text_document.h"
#include "model/formats/tvm/to_relax/relay_to_relax.h"
#include "model/formats/tvm/upgrade/tvm_upgrade.h"
#include "model/graph/graph.h"
#include "model/registry/operator_registry.h"
#include "model/verify/refusal.h"

#include <algorithm>
#include <future>

namespace irscope {
namespace {

const QString kFrom = u"from"_s;

const Route* findRoute(const Conversion& conversion, Dialect source)
{
    const auto found = std::ranges::find_if(
        routes(), [&](const Route& route) { return route.conversion == &conversion && route.source == source; });
    return found == routes().end() ? nullptr : &*found;
}

/// Gives the problems that are no errors. Throws Failure for the first that is one.
std::vector<Diagnostic> refuseErrors(std::vector<Diagnostic> problems)
{
    const auto error = std::ranges::find(problems, Severity::Error, &Diagnostic::severity);
    if (error != problems.end()) {
        throw Failure(error->place, Diagnostic{.message = error->message, .remedy = error->remedy}.text(),
                      error->record);
    }
    return problems;
}

std::vector<Diagnostic> problemsOfRegions(const DocumentPtr& module, const OperatorRegistry& operators,
                                          Progress& progress)
{
    std::vector<Diagnostic> drawingNotes;
    const std::vector<bool> isInRegion =
        recordsInMarvellRegions(module->records(), module->buildGraph(operators, drawingNotes, progress), progress);
    if (isInRegion.empty())
        return module->structuralProblems(progress);
    std::vector<Diagnostic> problems = checkDocument(module, {}, progress);
    std::erase_if(problems, [](const Diagnostic& problem) { return problem.severity != Severity::Error; });
    // The export reads the drawing, so it would take over what that had to guess.
    std::ranges::copy_if(drawingNotes, std::back_inserter(problems),
                         [](const Diagnostic& note) { return note.severity != Severity::Note; });
    for (Diagnostic& problem : problems) {
        const bool isOutside = problem.record < isInRegion.size() && !isInRegion[problem.record];
        problem.severity = isOutside ? Severity::Warning : Severity::Error;
        if (isOutside)
            problem.message += u"; this is outside the regions"_s;
    }
    return problems;
}

/// Gives what the user should know of the input. Throws Failure.
std::vector<Diagnostic> checkInput(InputCheck check, const DocumentPtr& document, const ConversionSettings& settings,
                                   const OperatorRegistry& operators, Progress& progress)
{
    progress.beginStage(u"Checking"_s);
    switch (check) {
    case InputCheck::Upgradable:
        requireUpgradable(*document, settings, progress);
        return {};
    case InputCheck::RegionsLoad:
        return refuseErrors(problemsOfRegions(document, operators, progress));
    case InputCheck::Undamaged:
        break;
    }
    return refuseErrors(document->structuralProblems(progress));
}

/// `tolerated` are the problems that the route has let pass.
void refuseIllTyped(const SourceDocument& document, std::vector<Diagnostic> problems,
                    const std::vector<Diagnostic>& tolerated, const OperatorRegistry& operators, Progress& progress)
{
    std::erase_if(problems, [&](const Diagnostic& problem) {
        return problem.severity != Severity::Error
               || (problem.record != kNone && std::ranges::count(tolerated, problem.record, &Diagnostic::record) > 0);
    });
    if (problems.empty())
        return;
    std::vector<Diagnostic> drawingNotes;
    placeAtNodes(problems, document.buildGraph(operators, drawingNotes, progress));
    refuseErrors(std::move(problems));
}

void noteOverrides(const program::ShapeOverrides& overrides, std::vector<Diagnostic>& notes)
{
    if (!overrides.isEmpty())
        notes.push_back({Severity::Note, {}, u"the result is for "_s + overrides.text()});
}

ConversionResult withInputNotes(ConversionResult result, std::vector<Diagnostic> notes)
{
    // The notes of a result that takes the source's place are shown with it, and its records are others.
    if (!result.outputs.empty() && result.outputs.front().fileName.isEmpty()) {
        for (Diagnostic& note : notes)
            note.record = kNone;
    }
    result.notes.insert(result.notes.begin(), notes.begin(), notes.end());
    return result;
}

/// What the result of a conversion that writes a program is made from.
struct ProgramInput {
    const DocumentPtr& document;
    const LazyProgram& program;
    const program::ShapeOverrides& overrides;
    const Graph* graph; ///< null if it is not drawn yet
};

ConversionResult convertProgram(const Conversion& conversion, const ProgramInput& input,
                                const ConversionSettings& settings, const OperatorRegistry& operators,
                                Progress& progress)
{
    std::future<void> lifting = std::async(std::launch::async, [&] { input.program.find(progress); });
    std::vector<Diagnostic> notes = checkInput(InputCheck::Undamaged, input.document, settings, operators, progress);
    std::vector<Diagnostic> drawingNotes;
    const Graph drawn = input.graph ? Graph() : input.document->buildGraph(operators, drawingNotes, progress);
    progress.beginStage(u"Inferring types"_s);
    lifting.get();
    const LiftedSource source{*input.document, input.graph ? *input.graph : drawn, input.program.get(progress)};
    requireWritable(source);
    noteOverrides(input.overrides, notes);
    progress.beginStage(u"Converting"_s);
    return withInputNotes(&conversion == &tvmUpgrade() ? to_relax::writeRelax(source, progress)
                                                       : conversion.writeProgram(source, settings, operators, progress),
                          std::move(notes));
}

/// Unlike the other targets, it leaves to the host what irscope cannot lift.
ConversionResult convertForMarvell(const ProgramInput& input, const ConversionSettings& settings,
                                   const OperatorRegistry& operators, Progress& progress)
{
    const InputCheck check = findRoute(marvellExport(), input.document->dialect())->inputCheck;
    std::vector<Diagnostic> notes = checkInput(check, input.document, settings, operators, progress);
    const LiftedSource source{*input.document, *input.graph, input.program.get(progress)};
    refuseIllTyped(source.document, source.program.problems, notes, operators, progress);
    std::ranges::copy_if(source.program.problems, std::back_inserter(notes),
                         [](const Diagnostic& gap) { return gap.severity == Severity::Note; });
    noteOverrides(input.overrides, notes);
    return withInputNotes(marvellExport().writeProgram(source, settings, operators, progress), std::move(notes));
}

/// Kernels are written node by node, so the program may have opaque operations, and nothing can run the result.
ConversionResult convertToKernels(const DocumentPtr& document, const ConversionSettings& settings,
                                  const OperatorRegistry& operators, Progress& progress,
                                  const program::ShapeOverrides& overrides)
{
    std::vector<Diagnostic> notes = checkInput(InputCheck::Undamaged, document, settings, operators, progress);
    std::vector<Diagnostic> drawingNotes;
    const Graph graph = document->buildGraph(operators, drawingNotes, progress);
    progress.beginStage(u"Inferring types"_s);
    const std::unique_ptr<OperatorRegistry> liftings = liftingsForTbe(operators);
    const program::Program lifted = liftDocument(*document, liftings ? *liftings : operators, overrides, progress);
    std::vector<Diagnostic> problems = lifted.problems;
    placeAtNodes(problems, graph);
    std::ranges::copy(refuseErrors(std::move(problems)), std::back_inserter(notes));
    noteOverrides(overrides, notes);
    return withInputNotes(tbeExport().writeProgram({*document, graph, lifted}, settings, operators, progress),
                          std::move(notes));
}

} // namespace

const std::vector<Route>& routes()
{
    static const std::vector<Route> all{
        {Dialect::Relay, Dialect::Relay, &tvmUpgrade(), InputCheck::Upgradable},
        {Dialect::Relax, Dialect::Relax, &tvmUpgrade(), InputCheck::Upgradable},
        {Dialect::Tir, Dialect::Tir, &tvmUpgrade(), InputCheck::Upgradable},
        {Dialect::OtherTvmIr, Dialect::OtherTvmIr, &tvmUpgrade(), InputCheck::Upgradable},
        {Dialect::Relay, Dialect::Marvell, &marvellExport(), InputCheck::RegionsLoad, true},
        {Dialect::Relax, Dialect::Marvell, &marvellExport(), InputCheck::Undamaged, true, false},
        {Dialect::Tosa, Dialect::Marvell, &marvellExport(), InputCheck::Undamaged, true, false},
        {Dialect::Mlir, Dialect::Marvell, &marvellExport(), InputCheck::Undamaged, true, false},
        {Dialect::Onnx, Dialect::Marvell, &marvellExport(), InputCheck::Undamaged, true, false},
        {Dialect::SerializerGraph, Dialect::Marvell, &marvellExport()},
        {Dialect::Tosa, Dialect::Mlir, &tosaImport()},
        {Dialect::Relay, Dialect::Tbe, &tbeExport(), InputCheck::Undamaged, true},
        {Dialect::Tosa, Dialect::Tbe, &tbeExport(), InputCheck::Undamaged, true},
        {Dialect::Relay, Dialect::Onnx, &onnxExport(), InputCheck::Undamaged, true, false},
        {Dialect::Relax, Dialect::Onnx, &onnxExport(), InputCheck::Undamaged, true, false},
        {Dialect::Tosa, Dialect::Onnx, &onnxExport(), InputCheck::Undamaged, true, false},
        {Dialect::Mlir, Dialect::Onnx, &onnxExport(), InputCheck::Undamaged, true, false},
        {Dialect::Marvell, Dialect::Onnx, &onnxExport(), InputCheck::Undamaged, true, false},
    };
    return all;
}

const std::vector<const Conversion*>& conversions()
{
    static const std::vector<const Conversion*> all = [] {
        std::vector<const Conversion*> distinct;
        for (const Route& route : routes()) {
            if (std::ranges::find(distinct, route.conversion) == distinct.end())
                distinct.push_back(route.conversion);
        }
        return distinct;
    }();
    return all;
}

const Conversion* findConversion(const QString& id)
{
    const auto found = std::ranges::find(conversions(), id, &Conversion::id);
    return found == conversions().end() ? nullptr : *found;
}

QString sourcesText(const Conversion& conversion)
{
    QStringList names;
    for (const Route& route : routes()) {
        if (route.conversion == &conversion)
            names << dialectName(route.source);
    }
    const QString last = names.takeLast();
    return names.isEmpty() ? last : names.join(u", "_s) + u" or "_s + last;
}

bool isInTargetDialect(const Conversion& conversion, const SourceDocument& document)
{
    return std::ranges::any_of(routes(), [&, dialect = document.dialect()](const Route& route) {
        return route.conversion == &conversion && route.result == dialect && route.source != dialect;
    });
}

QString unsupportedReason(const Conversion& conversion, const SourceDocument& document)
{
    if (findRoute(conversion, document.dialect()))
        return conversion.unsupportedReason(document);
    if (isInTargetDialect(conversion, document))
        return u"this file is already in %1's format"_s.arg(dialectName(document.dialect()));
    return u"this file's format is %1, and %2 takes only %3"_s.arg(document.formatName(), conversion.title(),
                                                                   sourcesText(conversion));
}

bool followsShapes(const Conversion& conversion)
{
    return std::ranges::any_of(routes(),
                               [&](const Route& route) { return route.conversion == &conversion && route.readsTypes; });
}

const Conversion* usualConversion(const SourceDocument& document)
{
    const Conversion* usual = nullptr;
    for (const Conversion* conversion : conversions()) {
        if (!unsupportedReason(*conversion, document).isEmpty() || !findRoute(*conversion, document.dialect())->isUsual)
            continue;
        // An upgrade or an import comes first, since only those suit any file that they apply to.
        if (conversion->replacesSource())
            return conversion;
        usual = usual ? usual : conversion;
    }
    return usual;
}

bool writesProgram(const Conversion& conversion, const SourceDocument& document, const ConversionSettings& settings)
{
    return unsupportedReason(conversion, document).isEmpty()
           && (&conversion == &tvmUpgrade() ? to_relax::becomesRelax(document, settings)
                                            : conversion.writesProgram(document, settings));
}

DocumentPtr documentToLift(const Conversion& conversion, const DocumentPtr& document,
                           const ConversionSettings& settings, Progress& progress)
{
    if (&conversion != &tvmUpgrade() || settings.value(kFrom).isEmpty())
        return document;
    return to_relax::asWrittenBy(relay_text::withDefaultsOf(document, settings.value(kFrom), progress), settings,
                                 progress);
}

ConversionResult convert(const Conversion& conversion, const DocumentPtr& document, const ConversionSettings& settings,
                         const OperatorRegistry& operators, Progress& progress,
                         const program::ShapeOverrides& overrides)
{
    if (const QString reason = unsupportedReason(conversion, *document); !reason.isEmpty())
        throw Failure(reason);
    const Route& route = *findRoute(conversion, document->dialect());
    if (route.inputCheck == InputCheck::Upgradable && relay_text::comesFromText(*document)) {
        const auto upgrade = [&](const DocumentPtr& json) {
            return convert(conversion, json, settings, operators, progress, overrides);
        };
        return relay_text::upgradeAsJson(document, settings, upgrade, progress);
    }
    if (&conversion == &marvellExport() && canLift(route.source)) {
        std::vector<Diagnostic> drawingNotes;
        TypedGraph typed = buildTypedGraph(document, operators, overrides, drawingNotes, progress);
        markWeights(typed.graph, operators);
        return convertForMarvell({document, *typed.program, overrides, &typed.graph}, settings, operators, progress);
    }
    if (route.result == Dialect::Tbe)
        return convertToKernels(document, settings, operators, progress, overrides);
    if (writesProgram(conversion, *document, settings)) {
        const DocumentPtr meant = documentToLift(conversion, document, settings, progress);
        return convertProgram(conversion, {meant, *lazyProgramOf(meant, operators, overrides), overrides, nullptr},
                              settings, operators, progress);
    }
    std::vector<Diagnostic> notes = checkInput(route.inputCheck, document, settings, operators, progress);
    if (!overrides.isEmpty())
        throw Failure(u"this conversion keeps the file's own shapes, so they cannot be set"_s);
    if (route.inputCheck != InputCheck::Upgradable && canLift(route.source))
        refuseIllTyped(*document, lazyProgramOf(document, operators, {})->problems(progress), notes, operators,
                       progress);
    return withInputNotes(conversion.run(document, settings, operators, progress), std::move(notes));
}

ConversionResult convert(const Conversion& conversion, const Snapshot& source, const ConversionSettings& settings,
                         Progress& progress)
{
    if (&conversion == &marvellExport() && source.program && findRoute(conversion, source.document->dialect())) {
        return convertForMarvell({source.document, *source.program, source.overrides, &source.graph}, settings,
                                 *source.operators, progress);
    }
    const bool isProgram = writesProgram(conversion, *source.document, settings);
    const bool isReadAnew = &conversion == &tvmUpgrade()
                            && (!settings.value(kFrom).isEmpty() || relay_text::comesFromText(*source.document));
    if (isProgram && source.program && !isReadAnew) {
        return convertProgram(conversion, {source.document, *source.program, source.overrides, &source.graph}, settings,
                              *source.operators, progress);
    }
    return convert(conversion, source.document, settings, *source.operators, progress,
                   isProgram || followsShapes(conversion) ? source.overrides : program::ShapeOverrides());
}

ConversionResult importInto(const SourceDocument& host, const DocumentPtr& other, const OperatorRegistry& operators,
                            Progress& progress)
{
    if (host.canImport(*other)) {
        std::vector<Diagnostic> notes = checkInput(InputCheck::Undamaged, other, {}, operators, progress);
        if (std::optional<ConversionResult> result = host.importFrom(other, operators, progress))
            return withInputNotes(std::move(*result), std::move(notes));
    }
    throw Failure(u"%1 cannot be imported into %2"_s.arg(other->formatName(), host.formatName()));
}

} // namespace irscope
