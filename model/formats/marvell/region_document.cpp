#include "model/formats/marvell/region_document.h"

#include "model/core/text.h"
#include "model/formats/marvell/kernel_facts.h"
#include "model/formats/marvell/partition_document.h"
#include "model/formats/marvell/region_check.h"

#include <QDir>
#include <QFileInfo>
#include <QRegularExpression>

namespace irscope {
namespace {

using namespace marvell;

/// Without the lists that only wrap: [["1", "1"]] is a list of two, and [["relu"]] a string.
std::vector<Attribute> attributesOf(const QJsonObject& settings)
{
    std::vector<Attribute> attributes;
    for (auto setting = settings.begin(); setting != settings.end(); ++setting) {
        const QString name = setting.key();
        const QJsonValue value = setting.value();
        // These show as the node's types and as its constants.
        if (name == "shape"_L1 || name == "dtype"_L1 || (value.isObject() && name.endsWith("_const"_L1)))
            continue;
        const QJsonArray items = itemsOf(value);
        attributes.push_back({name, settingValue(!value.isArray() ? value : items.size() == 1 ? items[0] : items)});
    }
    return attributes;
}

std::optional<ValueType> typeOfSummary(const QJsonValue& summary)
{
    const auto sizes = extentsIn(summary["shape"_L1]);
    return sizes ? std::optional(ValueType::tensor(summary["dtype"_L1].toString(), *sizes)) : std::nullopt;
}

/// The consts file gives some shapes more ones than the graph does.
bool holdsSameElements(const ValueType& type, const Tensor& tensor)
{
    std::vector<std::int64_t> sizes = tensor.shape;
    std::vector<Extent> extents = type.shape.value_or(std::vector<Extent>());
    std::erase(sizes, 1);
    std::erase_if(extents, [](const Extent& extent) { return extent.size == 1; });
    return type.dtype == tensor.dtype && std::ranges::equal(extents, sizes, {}, &Extent::size);
}

bool holdsBackendNodes(const Source& source)
{
    return holdsNodeList(source)
           && (!source.jsonTree().root()["num_subgraph_inputs"].isUndefined() || source.mentionsKey("mrvl_nodes_idx"));
}

bool holdsSerializerGraph(const Source& source)
{
    if (!holdsNodeList(source))
        return false;
    const QString firstOp = source.jsonTree().root()["nodes"].at(0)["op"].toString();
    return QStringList{u"input"_s, u"const"_s, u"kernel"_s}.contains(firstOp);
}

} // namespace

RegionDocument::RegionDocument(std::shared_ptr<const Source> source, bool isSerializerGraph, Progress& progress)
    : NodeListDocument(std::move(source), progress)
    , m_isSerializerGraph(isSerializerGraph)
{
    findConstantUses(progress);
}

void RegionDocument::findConstantUses(Progress& progress)
{
    Index kernelCount = 0;
    for (Index position = 0; position < nodes().size(); ++position) {
        progress.poll();
        // From the views, so that an export does not parse again what it has just written.
        const NodeList::Parts parts = nodes().partsOf(position);
        if (parts.op.utf8() != (m_isSerializerGraph ? "kernel" : "tvm_op"))
            continue;
        const JsonView settings = parts.settings.front();
        qsizetype number = 0;
        for (const QString& role : constantRoles()) {
            const std::string key = role.toStdString() + "_const";
            const JsonView name = settings[key + "_name"];
            if (name.isUndefined())
                continue;
            ConstantUse use{position, role, textOf(name.toValue()), finalConstantName(kernelCount, number++),
                            typeOfSummary(settings[key].toValue())};
            m_isFinal |= use.type && !m_isSerializerGraph;
            for (const OutputRef input :
                 m_isSerializerGraph ? nodes().inputsOf(position) : std::span<const OutputRef>()) {
                const NodeList::Parts producer = input.node == kNone ? NodeList::Parts() : nodes().partsOf(input.node);
                if (producer.op.utf8() == "const" && producer.name.isString() && producer.name.toString() == use.name) {
                    use.node = input.node;
                    use.type = outputTypeOf(producer.settings.front().toValue().toObject(), 0, true);
                }
            }
            m_uses.push_back(std::move(use));
        }
        ++kernelCount;
    }
    for (ConstantUse& use : m_uses)
        use.nameInConsts = m_isFinal ? use.name : use.nameInConsts;
}

QString RegionDocument::formatId() const
{
    return m_isSerializerGraph ? tvmByocFormat().id : marvellFormat().id;
}

QString RegionDocument::formatName() const
{
    if (m_isSerializerGraph)
        return tvmByocFormat().name;
    return m_isFinal || m_uses.empty() ? u"Marvell nodes"_s : u"Marvell backend graph"_s;
}

std::shared_ptr<const Tensor> RegionDocument::tensorNamed(const QString& name) const
{
    const Index position = m_consts ? m_consts->find(name) : kNone;
    return position == kNone ? nullptr : m_consts->tensors()[position].tensor;
}

std::shared_ptr<const Tensor> RegionDocument::tensorOf(const ConstantUse& use) const
{
    const auto tensor = tensorNamed(use.nameInConsts);
    return tensor && (!use.type || holdsSameElements(*use.type, *tensor)) ? tensor : nullptr;
}

QString RegionDocument::constsFileName() const
{
    return m_consts ? m_consts->fileName() : fileStem(symbolOf(nodes())) + u"-consts.json"_s;
}

void RegionDocument::addNode(Index position, GraphBuilder& builder) const
{
    const QJsonObject members = nodes().node(position);
    const QJsonObject settings = members["attrs"_L1].toObject();
    const QString op = members["op"_L1].toString();
    Node node{.function = 0, .record = position, .name = members["name"_L1].toString()};
    if (op == "input"_L1 || op == "const"_L1) {
        node.kind = op == "input"_L1 ? NodeKind::Input : NodeKind::Constant;
    } else if (m_isSerializerGraph) {
        node.op = std::exchange(node.name, textOf(settings["func_name"_L1]));
    } else {
        node.op = settings.contains("layer_name"_L1) ? textOf(settings["layer_name"_L1]) : op;
    }
    node.attributes = builder.addAttributes(attributesOf(settings));
    const auto tensor = node.kind == NodeKind::Constant ? tensorNamed(node.name) : nullptr;
    builder.addNode(std::move(node), nodes().outputCount(position));
    for (Index output = 0; output < nodes().outputCount(position); ++output) {
        const auto type = outputTypeOf(settings, output, m_isSerializerGraph);
        if (!type)
            break;
        Value& value = builder.graph().values[builder.resultOf(position, output)];
        value.type = builder.addType(*type);
        value.tensor = tensor && holdsSameElements(*type, *tensor) ? tensor : nullptr;
    }
}

void RegionDocument::addConstantsAndOperands(GraphBuilder& builder) const
{
    auto use = m_uses.begin();
    for (Index position = 0; position < nodes().size(); ++position) {
        std::vector<Operand> operands;
        appendOperands(position, operands);
        for (; use != m_uses.end() && use->kernel == position; ++use) {
            if (m_isSerializerGraph && use->node == kNone)
                continue;
            const Index node =
                m_isSerializerGraph
                    ? use->node
                    : builder.addNode(
                        {.kind = NodeKind::Constant, .function = 0, .record = position, .name = use->name});
            const Index value = builder.resultOf(node);
            auto operand = std::ranges::find(operands, value, &Operand::value);
            if (operand == operands.end())
                operand = operands.insert(operand, {value});
            operand->role = use->role;
            const auto tensor = tensorOf(*use);
            builder.graph().values[value].tensor = tensor;
            if (const auto type = use->type || !tensor ? use->type : ValueType::of(*tensor))
                builder.graph().values[value].type = builder.addType(*type);
        }
        builder.setOperands(position, operands);
    }
}

Graph RegionDocument::buildGraph(const OperatorRegistry& /*operators*/, std::vector<Diagnostic>& notes,
                                 Progress& progress) const
{
    addSourceNotes(notes);
    progress.beginStage(u"Building the graph"_s);
    GraphBuilder builder;
    builder.addFunction({.name = symbolOf(nodes(), u"main"_s)});
    addModelAttributes(builder);
    for (Index position = 0; position < nodes().size(); ++position) {
        progress.report(position, nodes().size());
        addNode(position, builder);
    }
    addConstantsAndOperands(builder);
    addOutputs(builder);
    noteMissingShapes(builder.graph(), notes);
    return std::move(builder).finish(progress);
}

std::vector<Diagnostic> RegionDocument::structuralProblems(Progress& progress) const
{
    static const QStringList kBackendKeys{u"symbol"_s, u"attrs"_s, u"batch_size"_s, u"num_subgraph_inputs"_s,
                                          u"num_subgraph_outputs"_s};
    std::vector<Diagnostic> problems =
        checkWiring({u"input"_s, u"const"_s}, m_isSerializerGraph ? QStringList{u"symbol"_s} : kBackendKeys);
    std::ranges::move(malformedNodes(nodes(), m_isSerializerGraph, progress), std::back_inserter(problems));
    return problems;
}

void RegionDocument::checkConstants(std::vector<Diagnostic>& problems) const
{
    if (m_consts)
        std::ranges::move(m_consts->problemsAsCompanion(), std::back_inserter(problems));
    else if (m_isFinal)
        problems.push_back(
            {Severity::Error,
             {},
             u"its consts file is missing, so %1 cannot be found"_s.arg(counted(std::ssize(m_uses), u"constant"_s)),
             kNone,
             u"put the region's -consts.json beside it"_s});
    for (const ConstantUse& use : m_uses) {
        const auto report = [&](const QString& cause, bool isError) {
            problems.push_back(nodes().problemAt(use.kernel, u"its %1 constant %2"_s.arg(use.role, printable(cause)),
                                                 isError ? Severity::Error : Severity::Warning));
        };
        if (m_isSerializerGraph && use.node == kNone)
            report(use.name + u" is none of its inputs"_s, true);
        const auto tensor = tensorNamed(use.nameInConsts);
        if (m_consts && !tensor)
            report(u"%1 is missing from %2"_s.arg(use.nameInConsts, m_consts->fileName()), m_isFinal);
        else if (tensor && use.type && !holdsSameElements(*use.type, *tensor))
            report(
                u"is %1, but %2 holds %3"_s.arg(use.type->text(), m_consts->fileName(), ValueType::of(*tensor).text()),
                m_isFinal);
    }
}

void RegionDocument::checkSerializerBatch(std::vector<Diagnostic>& problems) const
{
    // Other backends write the same format, and have other limits.
    if (!source().mentionsKey("func_node_name"))
        return;
    for (Index position = nodes().size(); position-- > 0;) {
        if (nodes().partsOf(position).op.utf8() != "input")
            continue;
        const QJsonObject members = nodes().node(position);
        if (const QString cause = batchProblem(members["attrs"_L1]["shape"_L1][0][0][0].toInteger()); !cause.isEmpty())
            problems.push_back(nodes().problemAt(position, cause));
        return;
    }
}

std::vector<Diagnostic> RegionDocument::check(const QString& release, Progress& progress) const
{
    refuseRelease(*this, release);
    progress.beginStage(u"Checking"_s);
    std::vector<Diagnostic> problems = structuralProblems(progress);
    if (m_isSerializerGraph)
        checkSerializerBatch(problems);
    else
        std::ranges::move(wrongRootFields(nodes()), std::back_inserter(problems));
    checkConstants(problems);
    std::ranges::move(contradictions(nodes(), m_isSerializerGraph, progress), std::back_inserter(problems));
    return problems;
}

QStringList RegionDocument::companionPaths() const
{
    if (source().path().isEmpty())
        return {};
    static const QRegularExpression kEnding(uR"((-nodes|\.graph|\.backend)?\.json$)"_s);
    const QFileInfo file(source().path());
    const QString byName = file.path() + u'/' + file.fileName().remove(kEnding) + u"-consts.json"_s;
    const QString bySymbol = file.dir().filePath(fileStem(symbolOf(nodes())) + u"-consts.json"_s);
    return {QFileInfo::exists(byName) ? byName : bySymbol};
}

DocumentPtr RegionDocument::withCompanion(const DocumentPtr& companion) const
{
    auto consts = std::dynamic_pointer_cast<const ConstsDocument>(companion);
    if (!consts)
        return nullptr;
    auto both = std::make_shared<RegionDocument>(*this);
    both->m_consts = std::move(consts);
    return both;
}

Format tvmByocFormat()
{
    return {.id = u"tvm-byoc"_s,
            .name = u"TVM serializer graph"_s,
            .filePatterns = {u"*.json"_s},
            .recognises = holdsSerializerGraph,
            .read = [](const std::shared_ptr<const Source>& source, Progress& progress) -> DocumentPtr {
                return std::make_shared<const RegionDocument>(source, true, progress);
            }};
}

Format marvellFormat()
{
    return {.id = u"marvell"_s,
            .name = u"Marvell nodes or constants"_s,
            .filePatterns = {u"*.json"_s},
            .recognises =
                [](const Source& source) {
                    return holdsPartition(source) || holdsBackendNodes(source) || holdsConsts(source);
                },
            .read = [](const std::shared_ptr<const Source>& source, Progress& progress) -> DocumentPtr {
                if (holdsPartition(*source))
                    return std::make_shared<const PartitionDocument>(source);
                if (holdsBackendNodes(*source))
                    return std::make_shared<const RegionDocument>(source, false, progress);
                return readConsts(source, progress);
            }};
}

} // namespace irscope
