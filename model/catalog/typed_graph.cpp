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

/// Starts lifting on another thread where types will be needed, so that the drawing can be made meanwhile.
class TypeInference {
public:
    TypeInference(const DocumentPtr& document, const OperatorRegistry& operators,
                  const program::ShapeOverrides& overrides, Progress& progress)
        : m_hasOverrides(!overrides.isEmpty())
        , m_progress(progress)
    {
        if (canLift(document->dialect()))
            m_program = lazyProgramOf(document, operators, overrides);
        else if (m_hasOverrides)
            throw Failure(
                u"the shapes of a file of %1 cannot be set, since it does not say how the others follow"_s.arg(
                    document->formatName()));
        if (m_hasOverrides || looksUntyped(*document))
            m_lifting = std::async(std::launch::async, [this] { m_program->find(m_progress); });
    }

    const std::shared_ptr<const LazyProgram>& lazyProgram() const { return m_program; }

    /// Gives why types are still missing.
    std::vector<Diagnostic> addTypesTo(Graph& graph)
    {
        if (!m_program || (!m_hasOverrides && !program::lacksTypes(graph)))
            return {};
        m_progress.beginStage(u"Inferring types"_s);
        if (m_lifting.valid())
            m_lifting.get();
        if (const program::Program* lifted = m_hasOverrides ? &m_program->get(m_progress) : m_program->find(m_progress))
            program::addInferredTypes(graph, *lifted, m_hasOverrides, m_progress);
        std::vector<Diagnostic> gaps = m_program->problems(m_progress);
        placeAtNodes(gaps, graph);
        return gaps;
    }

private:
    bool m_hasOverrides;
    Progress& m_progress;
    std::shared_ptr<const LazyProgram> m_program;
    std::future<void> m_lifting; ///< last, so that it ends before what it uses
};

} // namespace

std::shared_ptr<const LazyProgram> lazyProgramOf(const DocumentPtr& document, const OperatorRegistry& operators,
                                                 const program::ShapeOverrides& overrides)
{
    return std::make_shared<const LazyProgram>([document, &operators, overrides](Progress& progress) {
        return liftDocument(*document, operators, overrides, progress);
    });
}

SnapshotPtr takeSnapshot(DocumentPtr document, std::shared_ptr<const OperatorRegistry> operators,
                         std::vector<Diagnostic> notes, Progress& progress, const program::ShapeOverrides& overrides)
{
    progress.beginStage(u"Building the graph"_s);
    // The snapshot holds the registry, so it must outlast the lifting.
    auto snapshot = std::make_shared<Snapshot>(Snapshot{.document = std::move(document),
                                                        .operators = std::move(operators),
                                                        .notes = std::move(notes),
                                                        .overrides = overrides});
    TypeInference inference(snapshot->document, *snapshot->operators, overrides, progress);
    snapshot->graph = snapshot->document->buildGraph(*snapshot->operators, snapshot->notes, progress);
    completeSnapshot(*snapshot, progress);
    snapshot->program = inference.lazyProgram();
    snapshot->typeGaps = inference.addTypesTo(snapshot->graph);
    snapshot->hasInferredTypes = std::ranges::any_of(snapshot->graph.values, &Value::isTypeInferred);
    return snapshot;
}

SnapshotPtr withoutOverrides(const SnapshotPtr& snapshot, Progress& progress)
{
    return snapshot->overrides.isEmpty() ? snapshot
                                         : takeSnapshot(snapshot->document, snapshot->operators, {}, progress);
}

} // namespace irscope
