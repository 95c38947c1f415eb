#include "model/catalog/routes.h"

#include "model/analysis/weights.h"
#include "model/catalog/catalog.h"
#include "model/catalog/lifters.h"
#include "model/core/parallel.h"
#include "model/core/text.h"
#include "model/formats/marvell/marvell_export.h"
#include "model/formats/onnx/export/onnx_export.h"
#include "model/formats/tbe/tbe_export.h"
#include "model/formats/tosa/tosa_import.h"
#include "model/formats/tvm/text/text_document.h"
#include "model/formats/tvm/to_relax/relay_to_relax.h"
#include "model/formats/tvm/upgrade/tvm_upgrade.h"
#include "model/graph/graph.h"
#include "model/program/graph_types.h"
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
    if (const Diagnostic* error = firstError(problems)) {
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
    std::vector<Diagnostic> problems = errorsAmong(checkDocument(module, {}, progress));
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

/// Drops the errors at the records of problems that the route has let pass.
void forgive(std::vector<Diagnostic>& problems, const std::vector<Diagnostic>& tolerated)
{
    std::erase_if(problems, [&](const Diagnostic& problem) {
        return problem.severity == Severity::Error && problem.record != kNone
               && std::ranges::count(tolerated, problem.record, &Diagnostic::record) > 0;
    });
}

void refuseIllTyped(const DocumentPtr& document, const std::vector<Diagnostic>& tolerated,
                    const OperatorRegistry& operators, Progress& progress)
{
    std::vector<Diagnostic> problems = lazyProgramOf(document, operators, {})->problems(progress);
    forgive(problems, tolerated);
    if (!firstError(problems))
        return;
    std::vector<Diagnostic> drawingNotes;
    placeAtNodes(problems, document->buildGraph(operators, drawingNotes, progress));
    refuseErrors(std::move(problems));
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

/// Whether the conversion takes the document's typed program, rather than its records.
bool readsProgram(const Conversion& conversion, const SourceDocument& document, const ConversionSettings& settings)
{
    return unsupportedReason(conversion, document).isEmpty()
           && (findRoute(conversion, document.dialect())->readsTypes || writesProgram(conversion, document, settings));
}

/// `open` is the document's snapshot, whose drawing and program then serve, or null.
ConversionResult convertProgram(const Conversion& conversion, const DocumentPtr& document, const Snapshot* open,
                                const ConversionSettings& settings, const OperatorRegistry& operators,
                                const program::ShapeOverrides& overrides, Progress& progress)
{
    const std::unique_ptr<OperatorRegistry> liftings = conversion.ownLiftings(operators);
    std::shared_ptr<const LazyProgram> lazy =
        open && open->program && !liftings ? open->program
                                           : lazyProgramOf(document, liftings ? *liftings : operators, overrides);
    std::future<void> lifting = std::async(std::launch::async, [&] { lazy->find(progress); });
    // A program is written anew, so nothing mends what is wrong with its source.
    const InputCheck asked = findRoute(conversion, document->dialect())->inputCheck;
    const InputCheck check = asked == InputCheck::Upgradable ? InputCheck::Undamaged : asked;
    std::vector<Diagnostic> notes = checkInput(check, document, settings, operators, progress);
    std::vector<Diagnostic> drawingNotes;
    Graph drawn = open ? Graph() : document->buildGraph(operators, drawingNotes, progress);
    progress.beginStage(u"Inferring types"_s);
    lifting.get();
    const LiftedSource source{*document, open ? open->graph : drawn, lazy->get(progress)};
    if (conversion.takesOpaqueOperations()) {
        // The drawing has to say what the program cannot, as a snapshot's does.
        if (!open) {
            if (!overrides.isEmpty() || program::lacksTypes(drawn))
                program::addInferredTypes(drawn, source.program, !overrides.isEmpty(), progress);
            markWeights(drawn, operators);
        }
        std::vector<Diagnostic> problems = source.program.problems;
        if (check == InputCheck::RegionsLoad)
            forgive(problems, notes);
        placeAtNodes(problems, source.graph);
        std::ranges::copy_if(refuseErrors(std::move(problems)), std::back_inserter(notes),
                             [](const Diagnostic& gap) { return gap.severity == Severity::Note; });
    } else {
        requireWritable(source);
    }
    if (!overrides.isEmpty())
        notes.push_back({Severity::Note, {}, u"the result is for "_s + overrides.text()});
    progress.beginStage(u"Converting"_s);
    ConversionResult result = &conversion == &tvmUpgrade()
                                  ? to_relax::writeRelax(source, progress)
                                  : conversion.writeProgram(source, settings, operators, progress);
    const std::size_t size = source.graph.nodes.size();
    letGoOf(std::make_shared<std::pair<Graph, decltype(lazy)>>(std::move(drawn), std::move(lazy)), size);
    return withInputNotes(std::move(result), std::move(notes));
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
    return wordList(names, u"or"_s);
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
    if (readsProgram(conversion, *document, settings)) {
        return convertProgram(conversion, documentToLift(conversion, document, settings, progress), nullptr, settings,
                              operators, overrides, progress);
    }
    std::vector<Diagnostic> notes = checkInput(route.inputCheck, document, settings, operators, progress);
    if (!overrides.isEmpty())
        throw Failure(u"this conversion keeps the file's own shapes, so they cannot be set"_s);
    if (route.inputCheck != InputCheck::Upgradable && canLift(route.source))
        refuseIllTyped(document, notes, operators, progress);
    return withInputNotes(conversion.run(document, settings, operators, progress), std::move(notes));
}

ConversionResult convert(const Conversion& conversion, const Snapshot& source, const ConversionSettings& settings,
                         Progress& progress)
{
    const bool isProgram = readsProgram(conversion, *source.document, settings);
    const bool isReadAnew = &conversion == &tvmUpgrade()
                            && (!settings.value(kFrom).isEmpty() || relay_text::comesFromText(*source.document));
    if (isProgram && !isReadAnew)
        return convertProgram(conversion, source.document, &source, settings, *source.operators, source.overrides,
                              progress);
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
