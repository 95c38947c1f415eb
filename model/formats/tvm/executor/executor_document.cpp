#include "model/formats/tvm/executor/executor_document.h"

#include "model/core/fresh_memory.h"
#include "model/core/parallel.h"
#include "model/formats/tvm/executor/node_list_document.h"
#include "model/formats/tvm/executor/params_document.h"
#include "model/registry/operator_registry.h"

#include <QDir>
#include <QFileInfo>
#include <QSet>

#include <map>
#include <unordered_map>

namespace irscope {
namespace {

const QString kFormatId = u"tvm-graph"_s;
const QString kKernelOp = u"tvm_op"_s;

enum class Producer { Executor, DebugDump, CompiledNnvm, NnvmSymbol, MxnetSymbol };

bool isKernelNode(const NodeList::Parts& parts)
{
    return parts.op.utf8() == "tvm_op";
}

Producer producerOf(const NodeList& nodes)
{
    const auto isListed = [&](std::string_view key) { return !nodes.rootView()["attrs"][key].isUndefined(); };
    const JsonView first = nodes.size() ? nodes.nodeView(0) : JsonView();
    if (nodes.hasNamedInputs() || first["op"].utf8() == "param")
        return Producer::DebugDump;
    if (isListed("mxnet_version") || !first["backward_source_id"].isUndefined())
        return Producer::MxnetSymbol;
    for (Index node = 0; node < nodes.size(); ++node) {
        if (const NodeList::Parts parts = nodes.partsOf(node); isKernelNode(parts)) {
            const bool isRelays = parts.setting("func_name").utf8().starts_with("fused_");
            return isListed("dtype") && !isRelays ? Producer::CompiledNnvm : Producer::Executor;
        }
    }
    return isListed("dltype") ? Producer::Executor : Producer::NnvmSymbol;
}

/// A large graph repeats few kernels and types, so each is worked out once and shared.
template <typename Result>
class JsonMemo {
public:
    template <typename Make>
    const Result& get(std::initializer_list<JsonView> values, const Make& make)
    {
        m_key.clear();
        for (const JsonView value : values)
            value.appendFingerprint(m_key);
        const auto known = m_results.find(m_key);
        return (known != m_results.end() ? known : m_results.emplace(m_key, make()).first)->second;
    }

private:
    std::string m_key;
    std::unordered_map<std::string, Result> m_results;
};

/// The lists in the root's `attrs`. They run over entries, which are the outputs of all nodes in turn.
class EntryLists {
public:
    explicit EntryLists(const NodeList& nodes)
    {
        for (const JsonView::Member& tagged : nodes.rootView()["attrs"].members()) {
            // NNVM's `dtype` only repeats `dltype`, in codes of its own.
            if (tagged.key == "shape")
                m_shapes = tagged.value.at(1).items();
            else if (tagged.key == "dltype")
                m_dtypes = tagged.value.at(1).items();
            else if (tagged.key != "dtype" && tagged.value.at(1).isArray())
                m_others.emplace_back(tagged.name(), tagged.value.at(1).items());
        }
    }

    std::size_t attributeCount() const
    {
        std::size_t count = 0;
        for (const auto& [name, list] : m_others)
            count += list.size();
        return count;
    }

    /// Adds the next entry's value.
    void addValue(Index producer, GraphBuilder& builder)
    {
        Graph& graph = builder.graph();
        const auto entry = static_cast<Index>(graph.values.size());
        const JsonView shape = m_shapes.value(entry);
        const JsonView dtype = m_dtypes.value(entry);
        Value& value = graph.values.emplace_back();
        value.producer = producer;
        value.type = m_types.get({shape, dtype}, [&] { return addType(shape, dtype.toString(), builder); });
        value.attributes.first = graph.attributes.size();
        for (const auto& [name, list] : m_others) {
            if (entry >= list.size())
                continue;
            const auto whole = list[entry].wholeNumber();
            graph.attributes.push_back({name, whole ? AttributeValue{*whole} : settingValue(list[entry].toValue())});
            ++value.attributes.count;
        }
    }

private:
    using List = QVarLengthArray<JsonView, 8>;

    static Index addType(JsonView shape, const QString& dtype, GraphBuilder& builder)
    {
        if (const auto sizes = extentsIn(shape.toValue()))
            return builder.addType(ValueType::tensor(dtype, *sizes));
        return dtype.isEmpty() ? kNone : builder.addType({.dtype = dtype});
    }

    List m_shapes;
    List m_dtypes;
    std::vector<std::pair<QString, List>> m_others;
    JsonMemo<Index> m_types;
};

struct ListRule {
    QString key;
    QString tag;
    bool isRequired;
    QString wording;
    bool (*accepts)(const QJsonValue& item);
};

bool isShape(const QJsonValue& item)
{
    const auto sizes = wholeNumbers(item);
    return sizes && std::ranges::all_of(*sizes, [](std::int64_t size) { return size >= 0; });
}

void checkList(const NodeList& nodes, const ListRule& rule, std::vector<Diagnostic>& problems)
{
    const QJsonValue tagged = nodes.rootView()["attrs"][rule.key.toStdString()].toValue();
    const QJsonArray items = tagged[1].toArray();
    if (tagged.isUndefined() && !rule.isRequired)
        return;
    if (!tagged.isUndefined() && (tagged[0] != rule.tag || tagged.toArray().size() != 2))
        problems.push_back(
            {Severity::Error, u"attrs."_s + rule.key, u"must be the tag \"%1\" and one list"_s.arg(rule.tag)});
    if (items.size() < nodes.entryCount())
        problems.push_back({Severity::Error, u"attrs."_s + rule.key,
                            u"lists %1, but the nodes have %2"_s.arg(counted(items.size(), u"item"_s),
                                                                     counted(nodes.entryCount(), u"output"_s))});
    for (Index node = 0; node < nodes.size(); ++node) {
        for (Index output = 0; output < nodes.outputCount(node); ++output) {
            const QJsonValue item = items.at(nodes.entryOf({node, output}));
            if (!item.isUndefined() && !rule.accepts(item))
                problems.push_back(nodes.problemAt(node, u"the %2 of output %1 is %3, not %4"_s.arg(output).arg(
                                                             rule.key, jsonText(item), rule.wording)));
        }
    }
}

void checkKernel(const NodeList& nodes, Index node, std::vector<Diagnostic>& problems)
{
    const auto checkCount = [&](const QString& key, std::size_t actual) {
        const QJsonValue stated = nodes.partsOf(node).setting(key.toStdString()).toValue();
        if (stated.isString() && stated != QString::number(actual))
            problems.push_back(
                nodes.problemAt(node, u"%2 is %3, but should be \"%1\""_s.arg(actual).arg(key, jsonText(stated))));
    };
    checkCount(u"num_inputs"_s, nodes.inputsOf(node).size());
    checkCount(u"num_outputs"_s, nodes.outputCount(node));
}

/// What the runtime's reader demands of a node, beyond its wiring.
void checkNodeKeys(const NodeList& nodes, Index node, std::vector<Diagnostic>& problems)
{
    static const QStringList kNodeKeys{u"op"_s, u"name"_s, u"inputs"_s, u"attrs"_s, u"attr"_s, u"control_deps"_s};
    const auto report = [&](const QString& message) { problems.push_back(nodes.problemAt(node, message)); };
    const QJsonObject members = nodes.node(node);
    if (!members.contains("inputs"_L1))
        report(u"it has no \"inputs\", which the runtime requires even if the list is empty"_s);
    for (const QString& key : members.keys()) {
        if (!kNodeKeys.contains(key))
            report(u"the runtime refuses the key %1"_s.arg(jsonText(key)));
    }
    const bool isKernel = members["op"_L1] == kKernelOp;
    if (!isKernel && !members.contains("attrs"_L1) && !members.contains("attr"_L1))
        return;
    const QJsonObject settings = NodeList::settingsOf(members);
    for (const auto key : {"func_name"_L1, "num_inputs"_L1, "num_outputs"_L1, "flatten_data"_L1}) {
        if (!settings.contains(key))
            report((isKernel ? u"the kernel has no %1, which the runtime requires"_s
                             : u"it has attrs without %1, which the runtime requires of all attrs"_s)
                       .arg(key));
    }
    for (auto setting = settings.begin(); setting != settings.end(); ++setting) {
        if (!setting.value().isString())
            report(u"%1 is %2, but the runtime reads only strings"_s.arg(printable(setting.key()),
                                                                         jsonText(setting.value())));
    }
}

/// The runtime can step over only two kinds of value that it has no use for.
void checkOtherLists(const NodeList& nodes, std::span<const ListRule> known, std::vector<Diagnostic>& problems)
{
    for (const JsonView::Member& list : nodes.rootView()["attrs"].members()) {
        const QString key = list.name();
        const std::string_view tag = list.value.at(0).utf8();
        if (std::ranges::count(known, key, &ListRule::key) == 0 && tag != "list_int" && tag != "size_t")
            problems.push_back({Severity::Error, u"attrs."_s + printable(key),
                                u"the runtime refuses an unknown key unless its tag is list_int or size_t"_s});
    }
}

class ExecutorDocument : public NodeListDocument {
public:
    ExecutorDocument(std::shared_ptr<const Source> source, Progress& progress)
        : NodeListDocument(std::move(source), progress)
        , m_producer(producerOf(nodes()))
    {
    }

    Dialect dialect() const override { return Dialect::ExecutorGraph; }
    QString formatId() const override { return kFormatId; }
    QString formatName() const override
    {
        static const QMap<Producer, QString> kNames{{Producer::Executor, u"TVM executor graph"_s},
                                                    {Producer::DebugDump, u"TVM debug dump"_s},
                                                    {Producer::CompiledNnvm, u"Compiled NNVM graph"_s},
                                                    {Producer::NnvmSymbol, u"NNVM symbol"_s},
                                                    {Producer::MxnetSymbol, u"MXNet symbol"_s}};
        return kNames[m_producer];
    }

    Graph buildGraph(const OperatorRegistry& operators, std::vector<Diagnostic>& notes,
                     Progress& progress) const override
    {
        addSourceNotes(notes);
        Graph graph = graphWithoutWeights(operators, progress);
        if (isCompiled())
            noteMissingShapes(graph, notes);
        if (m_weights)
            m_weights->attachTo(graph);
        return graph;
    }

    std::vector<Diagnostic> check(const QString& release, Progress& progress) const override
    {
        refuseRelease(*this, release);
        progress.beginStage(u"Checking"_s);
        std::vector<Diagnostic> problems =
            checkWiring(argumentOps(), {u"attrs"_s, u"metadata"_s}, isRun() ? Severity::Error : Severity::Warning);
        if (isCompiled())
            checkCompiled(problems, progress);
        if (m_weights)
            std::ranges::move(m_weights->checkAgainst(graphWithoutWeights(OperatorRegistry(), progress)),
                              std::back_inserter(problems));
        return problems;
    }

    std::vector<Diagnostic> structuralProblems(Progress& /*progress*/) const override
    {
        return checkWiring(argumentOps(), {u"attrs"_s, u"metadata"_s});
    }

    QStringList companionPaths() const override
    {
        if (source().path().isEmpty() || m_producer == Producer::MxnetSymbol)
            return {};
        const QFileInfo graph(source().path());
        const QString stem = graph.completeBaseName();
        QStringList names{stem + u".params"_s};
        // As TVM's tutorials name the pair, and as a Model Library Format archive unpacks.
        if (stem.endsWith("graph"_L1))
            names << stem.chopped(5) + u"param.params"_s << stem.chopped(5) + u"params.params"_s;
        if (graph.suffix() == "graph"_L1)
            names << u"../../parameters/"_s + names.first();
        const auto found = std::ranges::find_if(
            names, [&](const QString& name) { return QFileInfo::exists(graph.path() + u'/' + name); });
        return {graph.path() + u'/' + (found == names.end() ? names.first() : *found)};
    }

    DocumentPtr withCompanion(const DocumentPtr& companion) const override
    {
        auto weights = std::dynamic_pointer_cast<const ParamsDocument>(companion);
        if (!weights)
            return nullptr;
        auto both = std::make_shared<ExecutorDocument>(*this);
        both->m_weights = std::move(weights);
        return both;
    }

private:
    bool isCompiled() const { return m_producer != Producer::NnvmSymbol && m_producer != Producer::MxnetSymbol; }
    /// Whether the graph executor is meant to read it.
    bool isRun() const { return isCompiled() && m_producer != Producer::DebugDump; }
    QStringList argumentOps() const { return {m_producer == Producer::DebugDump ? u"param"_s : u"null"_s}; }

    Graph graphWithoutWeights(const OperatorRegistry& operators, Progress& progress) const
    {
        progress.beginStage(u"Building the graph"_s);
        GraphBuilder builder;
        builder.addFunction({.name = u"main"_s});
        addModelAttributes(builder);
        std::vector<Node> listed;
        listed.reserve(nodes().size() + nodes().heads().size());
        Node* const room = listed.data();
        std::vector<Attribute> settings;
        doBoth(
            nodes().size(), [&] { listNodes(operators, listed, settings, progress); },
            [&] {
                // For the other thread, which has more to do.
                mapNow(room, nodes().size() * sizeof(Node));
                addOperandsAndValues(builder, progress);
            });
        const Index firstSetting = builder.addAttributes(std::move(settings)).first;
        for (Node& node : listed)
            node.attributes.first += firstSetting;
        builder.graph().nodes = std::move(listed);
        addOutputs(builder);
        return std::move(builder).finish(progress);
    }

    /// Their attributes are appended to `settings`. Their operands and results are those of addOperandsAndValues().
    void listNodes(const OperatorRegistry& operators, std::vector<Node>& listed, std::vector<Attribute>& settings,
                   Progress& progress) const
    {
        JsonMemo<Node> kinds;
        QSet<QString> attributeNames;
        for (Index position = 0, firstOperand = 0; position < nodes().size(); ++position) {
            progress.report(position, nodes().size());
            const NodeList::Parts parts = nodes().partsOf(position);
            Node& node =
                listed.emplace_back(kinds.get({parts.op, parts.settings[0], parts.settings[1], parts.settings[2]}, [&] {
                    Node kind = unnamedNode(parts, operators);
                    kind.attributes.first = settings.size();
                    std::ranges::move(attributesOf(parts, attributeNames), std::back_inserter(settings));
                    kind.attributes.count = settings.size() - kind.attributes.first;
                    return kind;
                }));
            node.record = position;
            node.name = parts.name.toString();
            // "__nop" says less than its node's name, such as "reshape_nop".
            if (node.op == "__nop"_L1)
                node.label = labelOf(node.name, node.op, operators);
            node.operands = {firstOperand, static_cast<Index>(nodes().inputsOf(position).size())};
            node.results = {nodes().entryOf({position, 0}), nodes().outputCount(position)};
            firstOperand += node.operands.count;
        }
    }

    void addOperandsAndValues(GraphBuilder& builder, Progress& progress) const
    {
        Graph& graph = builder.graph();
        EntryLists lists(nodes());
        reserveMapped(graph.values, nodes().entryCount());
        reserveMapped(graph.operands, nodes().inputCount() + nodes().heads().size());
        // With room for the nodes' settings, most of which are shared.
        graph.attributes.reserve(graph.attributes.size() + lists.attributeCount() + nodes().size());
        for (Index position = 0; position < nodes().size(); ++position) {
            progress.poll();
            appendOperands(position, graph.operands);
            for (Index output = 0; output < nodes().outputCount(position); ++output)
                lists.addValue(position, builder);
        }
    }

    Node unnamedNode(const NodeList::Parts& parts, const OperatorRegistry& operators) const
    {
        if (argumentOps().contains(parts.op.toString()))
            return {.kind = NodeKind::Input, .function = 0};
        const JsonView function = parts.setting("func_name");
        const QString op = (isKernelNode(parts) && function.isString() ? function : parts.op).toString();
        return {.function = 0, .op = op, .label = labelOf(op, op, operators)};
    }

    static QString labelOf(const QString& kernel, const QString& op, const OperatorRegistry& operators)
    {
        const QString label = operators.shortKernelName(kernel);
        return label == op ? QString() : label;
    }

    /// `names` lets all nodes share the text of a key.
    static std::vector<Attribute> attributesOf(const NodeList::Parts& parts, QSet<QString>& names)
    {
        std::map<QString, JsonView> settings;
        for (const JsonView object : parts.settings) {
            for (const JsonView::Member& setting : object.members())
                settings[*names.insert(setting.name())] = setting.value;
        }
        std::vector<Attribute> attributes;
        attributes.reserve(settings.size());
        for (const auto& [name, value] : settings) {
            // A hash can happen to have no letter.
            const bool isHash = name == "hash"_L1 && value.isString();
            attributes.push_back({name, isHash ? AttributeValue{value.toString()} : settingValue(value.toValue())});
        }
        return attributes;
    }

    void checkCompiled(std::vector<Diagnostic>& problems, Progress& progress) const
    {
        const auto isIndex = [](const QJsonValue& item) { return item.toInt(-1) >= 0; };
        static const std::vector<ListRule> kRules{
            {u"shape"_s, u"list_shape"_s, true, u"a list of extents"_s, isShape},
            {u"dltype"_s, u"list_str"_s, true, u"a type's name"_s,
             [](const QJsonValue& item) { return !item.toString().isEmpty(); }},
            {u"storage_id"_s, u"list_int"_s, true, u"a buffer's number"_s, isIndex},
            {u"device_index"_s, u"list_int"_s, false, u"a device's number"_s, isIndex},
            {u"storage_scope"_s, u"list_str"_s, false, u"a scope's name"_s,
             [](const QJsonValue& item) { return item.isString(); }}};
        for (const ListRule& rule : kRules)
            checkList(nodes(), rule, problems);
        if (nodes().rootView()["node_row_ptr"].isUndefined())
            problems.push_back({Severity::Error, u"node_row_ptr"_s, u"is missing"_s});
        if (!isRun())
            return;
        checkOtherLists(nodes(), kRules, problems);
        for (Index node = 0; node < nodes().size(); ++node) {
            progress.report(node, nodes().size());
            checkNodeKeys(nodes(), node, problems);
            const QJsonValue op = nodes().partsOf(node).op.toValue();
            if (op == kKernelOp)
                checkKernel(nodes(), node, problems);
            else if (op.isString() && op != "null"_L1)
                problems.push_back(
                    nodes().problemAt(node, u"the executor runs only tvm_op, not %1"_s.arg(jsonText(op))));
        }
    }

    Producer m_producer;
    std::shared_ptr<const ParamsDocument> m_weights;
};

} // namespace

Format tvmGraphFormat()
{
    return {.id = kFormatId,
            .name = u"TVM executor graph, NNVM or MXNet symbol"_s,
            .filePatterns = {u"*.json"_s, u"*.graph"_s},
            .recognises = holdsNodeList,
            .read = [](const std::shared_ptr<const Source>& source, Progress& progress) -> DocumentPtr {
                return std::make_shared<const ExecutorDocument>(source, progress);
            }};
}

} // namespace irscope
