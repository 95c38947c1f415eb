#include "model/catalog/typed_graph.h"

#include "model/catalog/lifters.h"
#include "model/core/text.h"
#include "model/formats/tvm/json/ir_document.h"
#include "model/formats/tvm/json/ir_view.h"
#include "model/program/graph_types.h"

#include <future>

namespace irscope {
namespace {

/// A guess from the first call, before there is a graph to ask.
bool looksUntyped(const SourceDocument& document)
{
    if (document.dialect() != Dialect::Relay)
        return false;
    const IrView& view = static_cast<const IrDocument&>(document).view();
    for (Index record = 0; record < view.table().size(); ++record) {
        if (view.form(record) == Form::Call)
            return view.child(record, "_checked_type_") == kNone;
    }
    return false;
}

} // namespace

std::shared_ptr<const LazyProgram> lazyProgramOf(const DocumentPtr& document, const OperatorRegistry& operators,
                                                 const program::ShapeOverrides& overrides)
{
    return std::make_shared<const LazyProgram>([document, &operators, overrides](Progress& progress) {
        return liftDocument(*document, operators, overrides, progress);
    });
}

TypedGraph buildTypedGraph(const DocumentPtr& document, const OperatorRegistry& operators,
                           const program::ShapeOverrides& overrides, std::vector<Diagnostic>& notes, Progress& progress)
{
    if (!canLift(document->dialect())) {
        if (!overrides.isEmpty())
            throw Failure(
                u"the shapes of a file of %1 cannot be set, since it does not say how the others follow"_s.arg(
                    document->formatName()));
        return {document->buildGraph(operators, notes, progress)};
    }
    const std::shared_ptr<const LazyProgram> lazy = lazyProgramOf(document, operators, overrides);
    std::future<const program::Program*> lifting;
    if (!overrides.isEmpty() || looksUntyped(*document))
        lifting = std::async(std::launch::async, [&] { return lazy->find(progress); });
    TypedGraph typed{document->buildGraph(operators, notes, progress), lazy};
    if (overrides.isEmpty() && !program::lacksTypes(typed.graph))
        return typed;

    progress.beginStage(u"Inferring types"_s);
    if (lifting.valid())
        lifting.get();
    if (const program::Program* lifted = overrides.isEmpty() ? lazy->find(progress) : &lazy->get(progress))
        program::addInferredTypes(typed.graph, *lifted, !overrides.isEmpty(), progress);
    typed.typeGaps = lazy->problems(progress);
    placeAtNodes(typed.typeGaps, typed.graph);
    return typed;
}

SnapshotPtr takeSnapshot(DocumentPtr document, std::shared_ptr<const OperatorRegistry> operators,
                         std::vector<Diagnostic> notes, Progress& progress, const program::ShapeOverrides& overrides)
{
    progress.beginStage(u"Building the graph"_s);
    TypedGraph typed = buildTypedGraph(document, *operators, overrides, notes, progress);
    auto snapshot = std::make_shared<Snapshot>(Snapshot{.document = std::move(document),
                                                        .operators = std::move(operators),
                                                        .graph = std::move(typed.graph),
                                                        .notes = std::move(notes),
                                                        .overrides = overrides,
                                                        .program = std::move(typed.program),
                                                        .typeGaps = std::move(typed.typeGaps)});
    completeSnapshot(*snapshot, progress);
    return snapshot;
}

SnapshotPtr withoutOverrides(const SnapshotPtr& snapshot, Progress& progress)
{
    return snapshot->overrides.isEmpty() ? snapshot
                                         : takeSnapshot(snapshot->document, snapshot->operators, {}, progress);
}

} // namespace irscope
