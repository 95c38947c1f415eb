#include "model/catalog/typed_graph.h"

#include "model/catalog/lifters.h"
#include "model/core/text.h"
#include "model/program/graph_types.h"

#include <future>

namespace irscope {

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
    const auto lazy = std::make_shared<const LazyProgram>([document, &operators, overrides](Progress& asking) {
        return liftDocument(*document, operators, overrides, asking);
    });
    std::future<const program::Program*> lifting;
    if (!overrides.isEmpty())
        lifting = std::async(std::launch::async, [&] { return lazy->find(progress); });
    TypedGraph typed{document->buildGraph(operators, notes, progress), lazy};
    if (overrides.isEmpty())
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

} // namespace irscope
