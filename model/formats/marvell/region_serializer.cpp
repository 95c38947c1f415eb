#include "model/formats/marvell/region_serializer.h"

#include "model/core/text.h"
#include "model/formats/marvell/layer_reader.h"
#include "model/formats/marvell/support_conditions.h"
#include "model/formats/tvm/executor/node_list.h"

namespace irscope::marvell {
namespace {

QJsonArray wrapped(const QJsonArray& items)
{
    QJsonArray outer;
    outer.append(items);
    return outer;
}

QJsonArray referencesJson(const std::vector<OutputRef>& references)
{
    QJsonArray list;
    for (const OutputRef ref : references)
        list.append(QJsonArray{qint64{ref.node}, qint64{ref.output}, 0});
    return list;
}

class RegionSerializer {
public:
    RegionSerializer(const Graph& graph, Index region, std::vector<Diagnostic>& notes, Progress& progress)
        : m_graph(graph)
        , m_region(region)
        , m_symbol(attributeText(graph.functions[region].attributes.of(graph.attributes), u"global_symbol"))
        , m_notes(notes)
        , m_progress(progress)
    {
        if (m_symbol.isEmpty())
            m_symbol = graph.functions[region].name;
    }

    SerializedRegion run() &&
    {
        try {
            for (const Index input : m_graph.nodesOfKind(m_region, NodeKind::Input)) {
                m_current = &m_graph.nodes[input];
                m_outputsOf[m_current->results.first] = addNode(*m_current, u"input"_s, m_current->name);
            }
            std::vector<OutputRef> heads;
            for (const Index output : m_graph.nodesOfKind(m_region, NodeKind::Output))
                std::ranges::copy(walk(m_graph.nodes[output]), std::back_inserter(heads));
            m_result.root = {{u"symbol"_s, m_symbol},
                             {u"nodes"_s, m_nodes},
                             {u"arg_nodes"_s, m_arguments},
                             {u"heads"_s, referencesJson(heads)},
                             {u"node_row_ptr"_s, m_rowPointers}};
        } catch (const Failure& failure) {
            throw Failure(placeOf(*m_current), failure.diagnostic().message, m_current->record);
        }
        return std::move(m_result);
    }

private:
    /// A node whose operands are being visited.
    struct Frame {
        const Node* node = nullptr;
        Layer layer;
        std::size_t nextInput = 0;
        std::vector<OutputRef> references;
    };

    QString placeOf(const Node& node) const
    {
        const QString what = node.id == node.title() ? node.id : u"%1 (%2)"_s.arg(node.id, node.title());
        return printable(u"region %1, %2"_s.arg(m_symbol, what));
    }

    Frame frameFor(const Node& node)
    {
        m_current = &node;
        if (node.kind == NodeKind::Operator || node.kind == NodeKind::Call)
            return {&node, readLayer(m_graph, node)};
        const bool joins = node.kind == NodeKind::Structure && (node.op == "tuple"_L1 || node.op == "item"_L1);
        if (!joins && node.kind != NodeKind::Output)
            throw Failure(node.kind == NodeKind::Input ? u"this variable is no parameter of the region"_s
                                                       : u"a region can hold only calls, tuples and constants"_s);
        // Nested tuples would lose their structure, and could double in size with each level.
        if (joins && node.op == "tuple"_L1)
            tensorTypesOf(m_graph, node.results.first);
        Frame frame{&node};
        for (const Operand& operand : m_graph.operandsOf(node))
            frame.layer.inputs.push_back({operand.value});
        return frame;
    }

    /// Depth first and left to right, which decides the order of the nodes.
    std::vector<OutputRef> walk(const Node& output)
    {
        std::vector<Frame> stack;
        stack.push_back(frameFor(output));
        while (true) {
            m_progress.poll();
            Frame& frame = stack.back();
            m_current = frame.node;
            if (frame.nextInput == frame.layer.inputs.size()) {
                if (stack.size() == 1)
                    return std::move(frame.references);
                m_outputsOf[frame.node->results.first] = finish(frame);
                stack.pop_back();
                continue;
            }
            const Layer::Input& input = frame.layer.inputs[frame.nextInput];
            const Node& producer = producerOf(m_graph, input.value);
            if (producer.kind == NodeKind::Constant) {
                frame.references.push_back(addConstant(producer));
                if (!input.role.isEmpty())
                    frame.layer.attributes[input.role + u"_const_name"_s] = {m_result.constants.back().name};
            } else if (const auto known = m_outputsOf.constFind(input.value); known != m_outputsOf.constEnd()) {
                frame.references.insert(frame.references.end(), known->begin(), known->end());
            } else {
                stack.push_back(frameFor(producer));
                continue;
            }
            ++frame.nextInput;
        }
    }

    std::vector<OutputRef> finish(Frame& frame)
    {
        const Node& node = *frame.node;
        if (node.kind != NodeKind::Structure)
            return addKernel(frame);
        if (node.op == "tuple"_L1)
            return frame.references;
        const auto index = static_cast<std::size_t>(attributeText(m_graph.attributesOf(node), u"index").toLongLong());
        if (index >= frame.references.size())
            throw Failure(u"its tuple has no such item"_s);
        return {frame.references[index]};
    }

    std::vector<OutputRef> addKernel(Frame& frame)
    {
        Layer& layer = frame.layer;
        if (!layer.functionName.isEmpty()) {
            layer.attributes[u"func_node_name"_s] = {m_symbol};
            layer.attributes[u"func_name"_s] = {u'n' + QString::number(m_layerCount++) + u'_' + layer.functionName};
        }
        for (const QString& warning : layer.warnings)
            m_notes.push_back({Severity::Warning, placeOf(*frame.node), warning, frame.node->record});
        QJsonObject attributes;
        for (const auto& [name, texts] : layer.attributes.asKeyValueRange())
            attributes.insert(name, wrapped(QJsonArray::fromStringList(texts)));
        attributes.insert("num_inputs"_L1, QString::number(frame.references.size()));
        attributes.insert("num_outputs"_L1, QString::number(tensorTypesOf(m_graph, frame.node->results.first).size()));
        return addNode(*frame.node, u"kernel"_s, layer.name, attributes, referencesJson(frame.references));
    }

    /// Each use gets a node of its own, since each kernel later renames its constants.
    OutputRef addConstant(const Node& constant)
    {
        const auto& tensor = m_graph.values[constant.results.first].tensor;
        if (!tensor || tensor->dtype != "float32"_L1)
            throw Failure(u"it has a constant of %1, but the format holds only float32"_s.arg(
                tensor ? printable(tensor->dtype) : u"no readable type"_s));
        if (tensor->elementCount() < 0
            || tensor->byteCount / sizeof(float) != static_cast<std::size_t>(tensor->elementCount()))
            throw Failure(u"the bytes of one of its constants disagree with the constant's shape"_s);
        const QString name = m_symbol + u"_const_"_s + QString::number(m_result.constants.size());
        m_result.constants.push_back({name, tensor});
        return addNode(constant, u"const"_s, name).front();
    }

    std::vector<OutputRef> addNode(const Node& source, const QString& op, const QString& name,
                                   QJsonObject attributes = {}, const QJsonValue& inputs = QJsonValue::Undefined)
    {
        const auto position = static_cast<Index>(m_nodes.size());
        std::vector<OutputRef> outputs;
        QJsonArray shapes;
        QJsonArray dtypes;
        for (const ValueType* type : tensorTypesOf(m_graph, source.results.first)) {
            outputs.push_back({position, static_cast<Index>(outputs.size())});
            shapes.append(numbersJson(staticShape(*type)));
            dtypes.append(type->dtype);
        }
        attributes.insert("shape"_L1, wrapped(shapes));
        attributes.insert("dtype"_L1, wrapped(dtypes));
        QJsonObject node{{u"attrs"_s, attributes}, {u"name"_s, name}, {u"op"_s, op}};
        if (inputs.isArray())
            node.insert("inputs"_L1, inputs);
        else
            m_arguments.append(qint64{position});
        m_nodes.append(node);
        m_rowPointers.append(m_rowPointers.last().toInteger() + shapes.size());
        m_result.sourceRecords.push_back(source.record);
        return outputs;
    }

    const Graph& m_graph;
    Index m_region;
    QString m_symbol;
    std::vector<Diagnostic>& m_notes;
    Progress& m_progress;
    const Node* m_current = nullptr; ///< what a failure is about
    QHash<Index, std::vector<OutputRef>> m_outputsOf;
    Index m_layerCount = 0;
    QJsonArray m_nodes;
    QJsonArray m_arguments;
    QJsonArray m_rowPointers{0};
    SerializedRegion m_result;
};

} // namespace

SerializedRegion serializeRegion(const Graph& graph, Index region, std::vector<Diagnostic>& notes, Progress& progress)
{
    return RegionSerializer(graph, region, notes, progress).run();
}

} // namespace irscope::marvell
