#include "model/formats/tbe/kernel_export.h"

#include "model/formats/tbe/ascend_preset.h"
#include "model/formats/tbe/kernel_chain.h"
#include "model/formats/tbe/kernel_document.h"
#include "model/formats/tbe/kernel_files.h"
#include "model/formats/tbe/operator_signatures.h"
#include "model/formats/tbe/scope.h"
#include "model/program/program.h"

#include <algorithm>
#include <set>

namespace irscope::tbe {
namespace {

constexpr qsizetype kMostListedIds = 100;
constexpr qsizetype kMostReasonsInRefusal = 10;
const QString kComputesNodes = u"The kernel computes these nodes."_s;
const QString kServesNodes = u"The kernel turns what an earlier one writes into what these nodes read."_s;

/// One diagnostic for all the nodes that the same thing has to be said of.
class NodeNotes {
public:
    void add(Severity severity, const Node& node, const QString& message)
    {
        const std::size_t position = m_positions.value(message, m_rows.size());
        if (position == m_rows.size()) {
            m_positions.insert(message, position);
            m_rows.push_back({{severity, {}, message, node.record}});
        }
        m_rows[position].ids << node.id;
    }

    std::vector<Diagnostic> diagnostics() const
    {
        std::vector<Diagnostic> all;
        for (Row row : m_rows) {
            row.ids.removeDuplicates();
            QString& place = all.emplace_back(row.diagnostic).place;
            place = printable(row.ids.mid(0, kMostListedIds).join(u", "_s));
            if (row.ids.size() > kMostListedIds)
                place += u" and %1 more"_s.arg(row.ids.size() - kMostListedIds);
        }
        return all;
    }

private:
    struct Row {
        Diagnostic diagnostic;
        QStringList ids;
    };
    std::vector<Row> m_rows;
    QHash<QString, std::size_t> m_positions;
};

class ServedNodes final : public ChangeList {
public:
    const std::vector<ChangeGroup>& groups() const override { return m_groups; }
    Change change(Index group, Index position) const override { return m_changes[group][position]; }

    void add(const QString& reason, Change served)
    {
        const auto group = std::ranges::find(m_groups, reason, &ChangeGroup::reason) - m_groups.begin();
        if (group == std::ssize(m_groups)) {
            m_groups.push_back({.step = u"TBE export"_s, .reason = reason});
            m_changes.emplace_back();
        }
        m_changes[group].push_back(std::move(served));
        ++m_groups[group].count;
    }

private:
    std::vector<ChangeGroup> m_groups;
    std::vector<std::vector<Change>> m_changes;
};

/// Equal for steps that have the same single-operator kernel, and far quicker than making its JSON.
QString keyOf(const Step& step)
{
    QStringList parts{step.op->name, QString::number(step.inputs.size())};
    for (const auto* tensors : {&step.inputs, &step.outputs}) {
        for (const PlannedTensor& tensor : *tensors) {
            const TensorRequest& it = tensor.request;
            parts << it.dtype << it.format << shapeText(it.shape) << QString::number(it.groups)
                  << (it.constant ? AttributeValue{*it.constant}.text() : QString());
        }
    }
    for (const Attribute& attribute : step.attributes)
        parts << attribute.name << attribute.value.text();
    return parts.join(u'\n');
}

class KernelExporter {
public:
    KernelExporter(const LiftedSource& source, const ExportChoices& choices, const OperatorRegistry& operators,
                   Progress& progress, std::vector<Launch>* launches)
        : m_source(source)
        , m_choices(choices)
        , m_operators(operators)
        , m_progress(progress)
        , m_launches(launches)
        , m_plan(planGraph(source, choices.usesAscendPreset, operators, progress))
        , m_chain(static_cast<Index>(m_plan.places.size()))
    {
        if (choices.usesAscendPreset)
            applyAscendPreset(m_plan, progress);
    }

    ConversionResult run() &&
    {
        m_progress.beginStage(u"Writing kernels"_s);
        if (m_choices.scopes.empty())
            addEachNode();
        else
            addScopes();
        m_result.notes = m_notes.diagnostics();
        if (m_result.outputs.empty())
            refuseEmptyExport();
        keepDistinctKernels(m_result);
        return std::move(m_result);
    }

private:
    struct MadeKernel {
        DocumentPtr document;
        std::shared_ptr<ServedNodes> nodes;
        Index firstOperatorRecord = 0;
        QStringList unlisted; ///< for each operator
    };

    const Node& nodeOf(const NodePlan& plan) const { return m_source.graph.nodes[plan.node]; }

    void addEachNode()
    {
        std::vector<bool> isPlanned(m_source.graph.nodes.size());
        for (Index index = 0; index < m_plan.plans.size(); ++index) {
            m_progress.report(index, m_plan.plans.size());
            const NodePlan& plan = m_plan.plans[index];
            isPlanned[plan.node] = true;
            try {
                addNode(plan);
            } catch (const Failure& failure) {
                m_notes.add(Severity::Warning, nodeOf(plan), noKernelText(nodeOf(plan), failure.diagnostic().message));
            }
        }
        for (Index index = 0; index < isPlanned.size(); ++index) {
            const Node& node = m_source.graph.nodes[index];
            // The operators of a function that the file holds are exported where they stand.
            const bool isOpaqueCall = node.kind == NodeKind::Call && node.bodies.count == 0;
            if (node.kind == NodeKind::Operator && !isPlanned[index])
                m_notes.add(Severity::Warning, node, noKernelText(node, kNeverCalled));
            else if (node.kind == NodeKind::Control || isOpaqueCall)
                m_notes.add(Severity::Warning, node, noKernelText(node, whyUnmapped(node, m_operators)));
            else if (node.kind == NodeKind::Constant && !node.op.isEmpty())
                m_notes.add(Severity::Note, node, noKernelText(node, whyUnmapped(node, m_operators)));
        }
    }

    void addScopes()
    {
        const ScopeFinder finder(m_source, m_plan, m_operators);
        std::vector<Scope> scopes;
        for (const QStringList& ids : m_choices.scopes)
            std::ranges::move(finder.find(ids, m_progress), std::back_inserter(scopes));
        // They come in any order, so all outputs are known before any input is read.
        std::set<Index> viewsBetween;
        for (const Scope& scope : scopes) {
            for (const Index index : scope) {
                for (const Step& step : m_plan.plans[index].steps) {
                    for (const PlannedTensor& output : step.outputs)
                        m_chain.write(output);
                    for (const PlannedTensor& input : step.inputs)
                        addViewsBefore(input.value, viewsBetween);
                }
            }
        }
        for (const Index index : viewsBetween)
            passOn(m_plan.plans[index]);
        for (const Scope& scope : scopes) {
            m_progress.poll();
            if (scope.size() == 1)
                addNode(m_plan.plans[scope.front()]);
            else
                addFusion(scope);
        }
    }

    void addViewsBefore(Index value, std::set<Index>& views) const
    {
        for (Index index = m_plan.planOf(value); index != kNone;) {
            const std::optional<NodePlan::View>& view = m_plan.plans[index].view;
            index = view && views.insert(index).second ? m_plan.planOf(view->operand) : kNone;
        }
    }

    /// Whether the data had to move.
    bool passOn(const NodePlan& plan)
    {
        const NodePlan::View view = plan.view.value_or(NodePlan::View());
        const bool moves = m_chain.passOn(view, program::sizesOf(m_source.program.values[view.result].type.shape));
        addAdapters(nodeOf(plan));
        return moves;
    }

    void addNode(const NodePlan& plan)
    {
        const Node& node = nodeOf(plan);
        if (plan.view) {
            static const QString kMoved = u"it follows kernels that put the data back in the graph's order"_s;
            m_notes.add(Severity::Note, node, noKernelText(node, passOn(plan) ? kMoved : plan.refusal));
            return;
        }
        if (plan.steps.empty()) {
            m_notes.add(Severity::Warning, node, noKernelText(node, plan.refusal));
            return;
        }
        // All are made before any is used, so that a node is exported whole or not at all.
        std::vector<MadeKernel> kernels;
        kernels.reserve(plan.steps.size());
        for (const Step& step : plan.steps)
            kernels.push_back(singleKernel(step, node.id));
        for (std::size_t position = 0; position < kernels.size(); ++position) {
            const Step& step = plan.steps[position];
            std::vector<Index> buffers;
            buffers.reserve(step.inputs.size());
            for (const PlannedTensor& input : step.inputs)
                buffers.push_back(m_chain.read(input));
            addAdapters(node);
            use(kernels[position], 0, step, node, kComputesNodes);
            addLaunch(kernels[position], step, buffers, kNone);
            for (const PlannedTensor& output : step.outputs)
                m_chain.write(output);
        }
        addNotes(plan);
    }

    void addFusion(const Scope& scope)
    {
        const MadeKernel kernel = make(requestsOf(scope, m_source, m_plan));
        const bool isUsual = isUsualScope(scope, m_plan);
        Index position = 0;
        for (const Index index : scope) {
            const NodePlan& plan = m_plan.plans[index];
            for (const Step& step : plan.steps) {
                for (const PlannedTensor& input : step.inputs)
                    m_chain.read(input);
                addAdapters(nodeOf(plan));
                use(kernel, position++, step, nodeOf(plan), kComputesNodes);
            }
            addNotes(plan);
            if (!isUsual)
                m_notes.add(Severity::Warning, nodeOf(plan),
                            u"this scope may not compile: real ones are chains of two or three element-wise operators, "
                            "of which the first may also be a convolution, pool, batch norm or reduction"_s);
        }
    }

    void addAdapters(const Node& reader)
    {
        for (const Adapter& adapter : m_chain.takeAdapters()) {
            const MadeKernel kernel = singleKernel(adapter.step, reader.id + u'#' + adapter.step.op->type);
            use(kernel, 0, adapter.step, reader, kServesNodes);
            addLaunch(kernel, adapter.step, {adapter.from}, adapter.to);
        }
    }

    MadeKernel singleKernel(const Step& step, const QString& name)
    {
        const QString key = keyOf(step);
        const auto known = m_singleKernels.constFind(key);
        return known != m_singleKernels.cend() ? *known : *m_singleKernels.insert(key, make({requestOf(step, name)}));
    }

    MadeKernel make(std::vector<NodeRequest> nodes) const
    {
        KernelRequest request = m_choices.common;
        request.nodes = std::move(nodes);
        request.scopeId = static_cast<std::uint32_t>(m_result.outputs.size());
        Progress reading;
        const auto document =
            std::make_shared<const KernelDocument>(Source::fromBytes(createKernel(request).json), reading);
        MadeKernel made{document, std::make_shared<ServedNodes>(),
                        static_cast<Index>(document->kernel().entries.size() - request.nodes.size())};
        std::ranges::transform(request.nodes, std::back_inserter(made.unlisted), unlistedSignature);
        return made;
    }

    /// `position` is the step's among the kernel's operators.
    void use(const MadeKernel& kernel, Index position, const Step& step, const Node& node, const QString& reason)
    {
        if (kernel.nodes->groups().empty())
            m_result.outputs.push_back({{}, kernel.document, kernel.nodes});
        kernel.nodes->add(reason, {printable(node.id), printable(node.op), step.op->type, node.record,
                                   kernel.firstOperatorRecord + position});
        if (!kernel.unlisted[position].isEmpty())
            m_notes.add(Severity::Warning, node, kernel.unlisted[position]);
    }

    /// `written` is an adapter's buffer.
    void addLaunch(const MadeKernel& kernel, const Step& step, std::vector<Index> buffers, Index written)
    {
        if (!m_launches)
            return;
        buffers.resize(step.inputs.size(), kNone);
        Launch& launch = m_launches->emplace_back(Launch{kernel.document});
        for (const PlannedTensor& it : step.inputs)
            launch.inputs.push_back({buffers[launch.inputs.size()], it.value, it.graphShape, it.axes});
        for (const PlannedTensor& it : step.outputs)
            launch.outputs.push_back({written == kNone ? it.value : written, it.value, it.graphShape, it.axes});
    }

    void addNotes(const NodePlan& plan)
    {
        const Node& node = nodeOf(plan);
        for (const Diagnostic& note : plan.notes)
            m_notes.add(note.severity, node, note.message);
        const auto addChanges = [&](const std::vector<PlannedTensor>& tensors, const QString& verb) {
            for (const PlannedTensor& it : tensors) {
                if (!it.axes.empty())
                    m_notes.add(Severity::Note, node,
                                u"the kernel takes data as NCHW and filters as OIHW, so axes are in another order "
                                "than in the graph"_s);
                if (it.request.dtype != it.graphDtype)
                    m_notes.add(Severity::Note, node,
                                u"with the Ascend preset the kernel %1 %2 where the graph has %3"_s.arg(
                                    verb, it.request.dtype, it.graphDtype));
            }
        };
        for (const Step& step : plan.steps) {
            addChanges(step.inputs, u"reads"_s);
            addChanges(step.outputs, u"writes"_s);
        }
    }

    [[noreturn]] void refuseEmptyExport() const
    {
        const bool hasWarning = std::ranges::count(m_result.notes, Severity::Warning, &Diagnostic::severity) > 0;
        QStringList reasons;
        for (const Diagnostic& note : m_result.notes) {
            if (note.severity == Severity::Warning || !hasWarning)
                reasons << note.text();
        }
        const qsizetype unlisted = reasons.size() - kMostReasonsInRefusal;
        if (unlisted > 0)
            reasons = reasons.first(kMostReasonsInRefusal) << u"and %1 more"_s.arg(unlisted);
        throw Failure(reasons.isEmpty() ? u"the graph has no operator"_s
                                        : u"no node has a kernel; "_s + reasons.join(u"; "_s));
    }

    const LiftedSource& m_source;
    const ExportChoices& m_choices;
    const OperatorRegistry& m_operators;
    Progress& m_progress;
    std::vector<Launch>* m_launches;
    GraphPlan m_plan;
    KernelChain m_chain;
    NodeNotes m_notes;
    QHash<QString, MadeKernel> m_singleKernels;
    ConversionResult m_result;
};

} // namespace

ConversionResult exportKernels(const LiftedSource& source, const ExportChoices& choices,
                               const OperatorRegistry& operators, Progress& progress, std::vector<Launch>* launches)
{
    progress.beginStage(u"Choosing kernels"_s);
    return KernelExporter(source, choices, operators, progress, launches).run();
}

} // namespace irscope::tbe
