#include "model/formats/tbe/tbe_export.h"

#include "model/formats/tbe/kernel_document.h"
#include "model/formats/tbe/kernel_files.h"
#include "model/formats/tbe/scope.h"

#include <QRegularExpression>

#include <algorithm>

namespace irscope {
namespace {

using namespace tbe;

const QString kNodes = u"nodes"_s;
const QString kFormats = u"formats"_s;
const QString kSocVersion = u"soc-version"_s;
const QString kDeviceId = u"device-id"_s;
const QString kModulePath = u"module-path"_s;
const QString kOutputData = u"output-data-desc"_s;
const QString kPlain = u"plain"_s;
const QString kPrebuilt = u"prebuilt"_s;
const QString kAsInGraph = u"graph"_s;
const QString kAscend = u"ascend"_s;
constexpr qsizetype kMostListedIds = 100;
constexpr qsizetype kMostReasonsInRefusal = 10;

struct Choices {
    std::vector<QStringList> scopes; ///< empty for a kernel for each node
    bool usesAscendPreset = false;
    KernelRequest common;
};

Choices readChoices(const ConversionSettings& settings)
{
    Choices choices;
    for (const QString& scope : settings.value(kNodes).split(u';')) {
        static const QRegularExpression kSeparators(u"[,\\s]+"_s);
        if (const QStringList ids = scope.split(kSeparators, Qt::SkipEmptyParts); !ids.isEmpty())
            choices.scopes.push_back(ids);
    }
    const auto refuse = [&](const QString& flag, const QString& wanted) {
        throw Failure(u"--"_s + flag, u"must be %1, not \"%2\""_s.arg(wanted, printable(settings[flag])));
    };
    const auto isSecond = [&](const QString& flag, const QString& first, const QString& second) {
        const QString value = settings.value(flag, first);
        if (value != first && value != second)
            refuse(flag, u"%1 or %2"_s.arg(first, second));
        return value == second;
    };
    choices.usesAscendPreset = isSecond(kFormats, kAsInGraph, kAscend);
    choices.common.isPrebuilt = isSecond(kOutputData, kPlain, kPrebuilt);
    choices.common.modulePath = settings.value(kModulePath, choices.common.modulePath);

    static const QRegularExpression kChipName(QRegularExpression::anchoredPattern(u"[A-Za-z0-9_.-]+"_s));
    choices.common.socVersion = settings.value(kSocVersion, choices.common.socVersion).trimmed();
    if (!choices.common.socVersion.contains(kChipName))
        refuse(kSocVersion, u"a chip's name, such as Ascend910A"_s);
    const auto device = parseNumber<std::uint32_t>(settings.value(kDeviceId, u"0"_s).trimmed().toStdString());
    if (!device)
        refuse(kDeviceId, u"a whole number from 0"_s);
    choices.common.deviceId = device.value_or(0);
    return choices;
}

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
        if (QStringList& ids = m_rows[position].ids; ids.isEmpty() || ids.back() != node.id)
            ids << node.id;
    }

    std::vector<Diagnostic> diagnostics() const
    {
        std::vector<Diagnostic> all;
        for (const Row& row : m_rows) {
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

class ComputedNodes final : public ChangeList {
public:
    const std::vector<ChangeGroup>& groups() const override { return m_groups; }
    Change change(Index /*group*/, Index position) const override { return m_changes[position]; }

    void add(Change change)
    {
        m_changes.push_back(std::move(change));
        ++m_groups.front().count;
    }

private:
    std::vector<ChangeGroup> m_groups{{.step = u"TBE export"_s, .reason = u"The kernel computes these nodes."_s}};
    std::vector<Change> m_changes;
};

QString placementsText(const TensorRequests& tensors)
{
    QStringList parts;
    for (const std::optional<TensorRequest>& tensor : tensors) {
        if (tensor)
            parts << printable(tensor->dtype) + u' ' + tensor->format;
    }
    parts.removeDuplicates();
    return parts.join(u", "_s);
}

bool fitsSignature(const TensorRequests& tensors, const std::vector<Slot>& places, std::span<const Placement> listed)
{
    const std::vector<const Slot*> slotOf = slotsOfTensors(places, tensors.size());
    for (std::size_t position = 0; position < slotOf.size(); ++position) {
        const std::optional<TensorRequest>& tensor = tensors[position];
        if (!tensor)
            continue;
        const Placement& wanted = listed[slotOf[position] - places.data()];
        const QString format = wanted.format == "default"_L1 ? defaultFormat(tensor->shape) : wanted.format;
        if (wanted.dtype != tensor->dtype || (!format.isEmpty() && format != tensor->format))
            return false;
    }
    return true;
}

/// An operator without signatures leaves the choice to the toolchain, so any one dtype of the table will do.
bool isListed(const NodeRequest& node)
{
    const OperatorSpec& op = *node.op;
    if (op.signatures.empty()) {
        const QString dtype = node.inputs.front().value_or(TensorRequest()).dtype;
        const auto hasIt = [&](const std::optional<TensorRequest>& it) { return !it || it->dtype == dtype; };
        return isListedDtype(dtype) && std::ranges::all_of(node.inputs, hasIt)
               && std::ranges::all_of(node.outputs, hasIt);
    }
    return std::ranges::any_of(op.signatures, [&](std::span<const Placement> listed) {
        return fitsSignature(node.inputs, op.inputs, listed)
               && fitsSignature(node.outputs, op.outputs, listed.subspan(op.inputs.size()));
    });
}

/// Equal for nodes that have the same single-operator kernel, and far quicker than making its JSON.
QString keyOf(const NodePlan& plan)
{
    QStringList parts{plan.op->name, QString::number(plan.inputs.size())};
    for (const auto* tensors : {&plan.inputs, &plan.outputs}) {
        for (const PlannedTensor& tensor : *tensors) {
            const TensorRequest& it = tensor.request;
            parts << it.dtype << it.format << shapeText(it.shape) << QString::number(it.groups)
                  << (it.constant ? AttributeValue{*it.constant}.text() : QString());
        }
    }
    for (const Attribute& attribute : plan.attributes)
        parts << attribute.name << attribute.value.text();
    return parts.join(u'\n');
}

class KernelExporter {
public:
    KernelExporter(const Graph& graph, Choices choices, const OperatorRegistry& operators, Progress& progress)
        : m_graph(graph)
        , m_choices(std::move(choices))
        , m_progress(progress)
        , m_flow(graph, progress)
        , m_plans(planGraph(m_flow, operators, progress))
    {
        if (m_choices.usesAscendPreset)
            applyAscendPreset(m_plans, m_flow, progress);
    }

    ConversionResult run() &&
    {
        m_progress.beginStage(u"Writing kernels"_s);
        if (m_choices.scopes.empty())
            addEachNode();
        for (const QStringList& ids : m_choices.scopes)
            add(scopeOf(ids, m_flow, m_plans, m_progress));
        m_result.notes = m_notes.diagnostics();
        if (m_result.outputs.empty())
            refuseEmptyExport();
        keepDistinctKernels(m_result);
        return std::move(m_result);
    }

private:
    struct WrittenKernel {
        std::shared_ptr<ComputedNodes> nodes;
        Index firstOperatorRecord = 0;
    };

    void addEachNode()
    {
        for (Index index = 0; index < m_graph.nodes.size(); ++index) {
            m_progress.report(index, m_graph.nodes.size());
            const Node& node = m_graph.nodes[index];
            // The operators of a function that the file holds are exported where they stand.
            const bool isOpaqueCall = node.kind == NodeKind::Call && node.bodies.count == 0;
            if (m_plans[index].op)
                addOrList(index);
            else if (node.kind == NodeKind::Operator || node.kind == NodeKind::Control || isOpaqueCall)
                m_notes.add(Severity::Warning, node, noKernelText(node, m_plans[index]));
            else if (node.kind == NodeKind::Constant && !node.op.isEmpty())
                m_notes.add(Severity::Note, node, noKernelText(node, m_plans[index]));
        }
    }

    void addOrList(Index index)
    {
        try {
            add({index});
        } catch (const Failure& failure) {
            const Node& node = m_graph.nodes[index];
            m_notes.add(Severity::Warning, node, noKernelText(node, {.refusal = failure.diagnostic().message}));
        }
    }

    void add(const Scope& scope)
    {
        KernelRequest request = m_choices.common;
        request.nodes = requestsOf(scope, m_graph, m_plans);
        request.scopeId = static_cast<std::uint32_t>(m_result.outputs.size());
        const WrittenKernel kernel = scope.size() == 1 ? singleKernel(request, m_plans[scope.front()]) : write(request);
        const bool isUsual = isUsualScope(scope, m_plans);
        for (Index position = 0; position < scope.size(); ++position) {
            const Node& node = m_graph.nodes[scope[position]];
            const NodeRequest& written = request.nodes[position];
            kernel.nodes->add({printable(node.id), printable(node.op), written.op->type, node.record,
                               kernel.firstOperatorRecord + position});
            addNotes(node, m_plans[scope[position]], written);
            if (!isUsual)
                m_notes.add(Severity::Warning, node,
                            u"this scope may not compile: real ones are chains of two or three element-wise operators, "
                            "of which the first may also be a convolution, pool, batch norm or reduction"_s);
        }
    }

    WrittenKernel singleKernel(const KernelRequest& request, const NodePlan& plan)
    {
        const QString key = keyOf(plan);
        const auto known = m_singleKernels.constFind(key);
        return known != m_singleKernels.cend() ? *known : *m_singleKernels.insert(key, write(request));
    }

    WrittenKernel write(const KernelRequest& request)
    {
        Progress reading;
        const auto document =
            std::make_shared<const KernelDocument>(Source::fromBytes(createKernel(request).json), reading);
        WrittenKernel written{std::make_shared<ComputedNodes>(),
                              static_cast<Index>(document->kernel().entries.size() - request.nodes.size())};
        m_result.outputs.push_back({{}, document, written.nodes});
        return written;
    }

    void addNotes(const Node& node, const NodePlan& plan, const NodeRequest& written)
    {
        if (!isListed(written))
            m_notes.add(Severity::Warning, node,
                        u"the operator table does not list %1 from %2 to %3"_s.arg(
                            written.op->name, placementsText(written.inputs), placementsText(written.outputs)));
        if (!plan.caveat.isEmpty())
            m_notes.add(Severity::Warning, node, plan.caveat);
        for (std::size_t position = 0; position < plan.inputs.size(); ++position) {
            const QString& wanted = plan.inputs[position].request.format;
            if (const auto& given = written.inputs[position]; given && given->format != wanted)
                m_notes.add(Severity::Warning, node,
                            u"%1 needs %2 and gets %3 from inside the scope, which has no TransData"_s.arg(
                                written.op->name, wanted, given->format));
        }
        if (std::ranges::any_of(plan.inputs, [](const PlannedTensor& it) { return !it.axes.empty(); }))
            m_notes.add(
                Severity::Note, node,
                u"the kernel takes data as NCHW and filters as OIHW, so axes are in another order than in the graph"_s);
        if (std::ranges::any_of(plan.inputs, [](const PlannedTensor& it) { return it.request.dtype != it.graphDtype; }))
            m_notes.add(Severity::Note, node, u"the Ascend preset gives the kernel other dtypes than the graph has"_s);
    }

    [[noreturn]] void refuseEmptyExport() const
    {
        QStringList reasons;
        for (const Diagnostic& note : m_result.notes) {
            if (note.severity == Severity::Warning)
                reasons << note.text();
        }
        const qsizetype unlisted = reasons.size() - kMostReasonsInRefusal;
        if (unlisted > 0)
            reasons = reasons.first(kMostReasonsInRefusal) << u"and %1 more"_s.arg(unlisted);
        throw Failure(reasons.isEmpty() ? u"the graph has no operator"_s
                                        : u"no node has a kernel; "_s + reasons.join(u"; "_s));
    }

    const Graph& m_graph;
    const Choices m_choices;
    Progress& m_progress;
    const Dataflow m_flow;
    GraphPlan m_plans;
    NodeNotes m_notes;
    QHash<QString, WrittenKernel> m_singleKernels;
    ConversionResult m_result;
};

class TbeExport final : public Conversion {
public:
    QString id() const override { return u"tbe"_s; }
    QString title() const override { return u"TBE export"_s; }
    QString description() const override
    {
        return u"Writes MindSpore TBE kernel JSON for each node, or for some nodes as one fusion scope."_s;
    }
    bool replacesSource() const override { return false; }

    std::vector<ConversionOption> options(const SourceDocument* /*document*/,
                                          const ConversionSettings& /*chosen*/) const override
    {
        return {{.flag = kNodes,
                 .label = u"Nodes"_s,
                 .help = u"Node ids with commas: one gives its kernel, and several give one fusion scope. A semicolon "
                         "starts another kernel. Without any, each node gets a kernel."_s},
                {.flag = kFormats,
                 .label = u"Formats"_s,
                 .help = u"The tensors' dtypes and device formats. The Ascend preset has float16 in NC1HWC0, FRACTAL_Z "
                         "and FRACTAL_NZ."_s,
                 .choices = {{kAsInGraph, u"As in the graph"_s}, {kAscend, u"Typical Ascend"_s}},
                 .defaultValue = kAsInGraph},
                {.flag = kSocVersion,
                 .label = u"SoC version"_s,
                 .help = u"The chip, such as Ascend910A, Ascend910B or Ascend910PremiumA."_s,
                 .defaultValue = KernelRequest().socVersion},
                {.flag = kDeviceId,
                 .label = u"Device id"_s,
                 .help = u"The device's number, which ends each kernel's name."_s,
                 .defaultValue = u"0"_s},
                {.flag = kModulePath,
                 .label = u"Module path"_s,
                 .help = u"The py_module_path, where the toolchain keeps its operators. It is part of the hash."_s,
                 .defaultValue = KernelRequest().modulePath},
                {.flag = kOutputData,
                 .label = u"output_data_desc"_s,
                 .help = u"As MindSpore writes it, or as the toolchain's pre-build sends it back. It is part of the "
                         "hash."_s,
                 .choices = {{kPlain, u"Plain"_s}, {kPrebuilt, u"Pre-built"_s}},
                 .defaultValue = kPlain}};
    }

    ConversionResult run(const DocumentPtr& document, const ConversionSettings& settings,
                         const OperatorRegistry& operators, Progress& progress) const override
    {
        Choices choices = readChoices(settings);
        std::vector<Diagnostic> drawingNotes;
        const Graph graph = document->buildGraph(operators, drawingNotes, progress);
        progress.beginStage(u"Choosing kernels"_s);
        return KernelExporter(graph, std::move(choices), operators, progress).run();
    }
};

} // namespace

const Conversion& tbeExport()
{
    static const TbeExport conversion;
    return conversion;
}

} // namespace irscope
