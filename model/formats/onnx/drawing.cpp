#include "model/formats/onnx/drawing.h"

#include "model/core/text.h"
#include "model/formats/onnx/linked_model.h"
#include "model/formats/onnx/message_values.h"
#include "model/graph/graph_builder.h"

namespace irscope::onnx_format {
namespace {

std::vector<Attribute> modelAttributesOf(const onnx::ModelProto& model)
{
    std::vector<Attribute> attributes{{u"ir_version"_s, {model.ir_version()}}};
    for (const onnx::OperatorSetIdProto& each : model.opset_import())
        attributes.push_back({(u"opset "_s + decodedText(each.domain())).trimmed(), {each.version()}});
    const auto addText = [&](const QString& name, const std::string& text) {
        if (!text.empty())
            attributes.push_back({name, {decodedText(text)}});
    };
    addText(u"producer_name"_s, model.producer_name());
    addText(u"producer_version"_s, model.producer_version());
    addText(u"domain"_s, model.domain());
    if (model.model_version() != 0)
        attributes.push_back({u"model_version"_s, {model.model_version()}});
    addText(u"doc_string"_s, model.doc_string());
    for (const onnx::StringStringEntryProto& each : model.metadata_props())
        addText(decodedText(each.key()), each.value());
    return attributes;
}

class ModelDrawer {
public:
    ModelDrawer(const OnnxDocument& document, Progress& progress)
        : m_document(document)
        , m_model(document.linked())
        , m_progress(progress)
        , m_drawnValues(m_model.values.size(), kNone)
        , m_drawnNodes(m_model.nodes.size(), kNone)
        , m_drawnBodies(m_model.bodies.size(), kNone)
    {
    }

    Graph draw() &&
    {
        m_progress.beginStage(u"Building the graph"_s);
        for (Index body = 0; body < m_model.bodies.size(); ++body) {
            if (!m_model.bodies[body].isSubgraph)
                addBody(body);
        }
        for (Index body = 0; body < m_model.bodies.size(); ++body)
            connect(body);
        m_builder.graph().modelAttributes = m_builder.addAttributes(modelAttributesOf(m_document.model()));
        m_builder.graph().entry = 0;
        return std::move(m_builder).finish(m_progress);
    }

private:
    Value& fill(Index value, Index drawn, const ValueType& type)
    {
        m_drawnValues[value] = drawn;
        const bool saysAnything = type.kind != ValueType::Kind::Tensor || type.shape || !type.dtype.isEmpty();
        const Index added = saysAnything ? m_builder.addType(type) : kNone;
        Value& filled = m_builder.graph().values[drawn];
        filled.type = added;
        filled.name = decodedText(*m_model.values[value].name);
        return filled;
    }

    /// What cannot be read is left out: the check says why.
    template <typename Proto>
    AttributeValue readable(const Proto& message) const
    {
        try {
            return attributeValueOf(message, m_document);
        } catch (const Failure&) {
            return {};
        }
    }

    void fillConstant(Index value, Index node, const onnx::TensorProto& tensor)
    {
        Value& filled = fill(value, m_builder.resultOf(node), ValueType::of(headerOf(tensor)));
        try {
            filled.tensor = m_document.tensorOf(tensor);
        } catch (const Failure&) {
            filled.tensor = nullptr;
        }
    }

    void addSource(Index value, NodeKind kind, Index function)
    {
        const LinkedValue& source = m_model.values[value];
        Node node{.kind = kind, .function = function, .record = source.record, .name = decodedText(*source.name)};
        if (source.sparse)
            node.attributes = m_builder.addAttributes({{u"sparse_value"_s, readable(*source.sparse)}});
        const Index added = m_builder.addNode(std::move(node));
        if (source.tensor)
            fillConstant(value, added, *source.tensor);
        else if (source.sparse)
            fill(value, m_builder.resultOf(added), valueTypeOf(*source.sparse));
        else
            fill(value, m_builder.resultOf(added), source.type ? valueTypeOf(*source.type) : ValueType());
    }

    /// A Constant's tensor, unless it gives its value in another way.
    static const onnx::TensorProto* tensorOfConstant(const LinkedNode& node)
    {
        const onnx::NodeProto& message = *node.message;
        const bool has = node.op == u"Constant" && node.results.count == 1 && message.attribute_size() == 1
                         && message.attribute(0).has_t()
                         && message.attribute(0).t().data_type() != onnx::TensorProto::STRING;
        return has ? &message.attribute(0).t() : nullptr;
    }

    Index addOperator(const LinkedNode& linked, Index function)
    {
        Node node{.isFileOperator = true,
                  .function = function,
                  .record = linked.record,
                  .name = decodedText(linked.message->name()),
                  .op = linked.op};
        if (const onnx::TensorProto* tensor = tensorOfConstant(linked)) {
            node.kind = NodeKind::Constant;
            node.name = decodedText(linked.message->output(0));
            const Index added = m_builder.addNode(std::move(node));
            fillConstant(linked.results.first, added, *tensor);
            return added;
        }
        if (linked.callee != kNone)
            node.kind = NodeKind::Call;
        else if (!linked.subgraphs.empty())
            node.kind = NodeKind::Control;
        if (!linked.isStandard)
            node.label = decodedText(linked.message->op_type());
        std::vector<Attribute> attributes;
        for (const onnx::AttributeProto& attribute : linked.message->attribute()) {
            if (!attribute.ref_attr_name().empty())
                attributes.push_back({decodedText(attribute.name()), {u'@' + decodedText(attribute.ref_attr_name())}});
            else if (!attribute.has_g() && attribute.graphs_size() == 0)
                attributes.push_back({decodedText(attribute.name()), readable(attribute)});
        }
        node.attributes = m_builder.addAttributes(std::move(attributes));
        const Index added = m_builder.addNode(std::move(node), linked.results.count);
        for (Index result = 0; result < linked.results.count; ++result) {
            const onnx::TypeProto* declared = m_model.values[linked.results.first + result].type;
            const ValueType type = declared ? valueTypeOf(*declared) : ValueType();
            // Inference says more than a dtype alone.
            const bool isLeftToInference = type.kind == ValueType::Kind::Tensor && !type.shape && linked.version;
            fill(linked.results.first + result, m_builder.resultOf(added, result),
                 isLeftToInference ? ValueType() : type);
        }
        return added;
    }

    /// Its subgraphs follow it, as the list of functions shows them.
    void addBody(Index index)
    {
        const LinkedBody& body = m_model.bodies[index];
        const Index function = m_drawnBodies[index] =
            m_builder.addFunction({.name = body.name,
                                   .kind = body.isSubgraph ? FunctionKind::Region : FunctionKind::Global,
                                   .record = body.record});
        for (const Index input : body.inputs)
            addSource(input, NodeKind::Input, function);
        for (const Index initializer : body.initializers)
            addSource(initializer, NodeKind::Constant, function);
        for (const Index node : body.nodes) {
            m_progress.report(m_builder.graph().values.size(), m_model.values.size());
            m_drawnNodes[node] = addOperator(m_model.nodes[node], function);
            for (const LinkedNode::Subgraph& subgraph : m_model.nodes[node].subgraphs)
                addBody(subgraph.body);
        }
    }

    Index drawnValue(Index value) const { return value == kNone ? kNone : m_drawnValues[value]; }

    void connect(Index body)
    {
        std::vector<Operand> operands;
        for (const Index index : m_model.bodies[body].nodes) {
            m_progress.poll();
            const LinkedNode& node = m_model.nodes[index];
            operands.clear();
            for (const Index value : node.operands)
                operands.push_back(
                    {drawnValue(value), node.version ? node.version->inputAt(operands.size()) : QString()});
            m_builder.setOperands(m_drawnNodes[index], operands);
            std::vector<Index> bodies;
            if (node.callee != kNone)
                bodies.push_back(m_drawnBodies[node.callee]);
            for (const LinkedNode::Subgraph& subgraph : node.subgraphs)
                bodies.push_back(m_drawnBodies[subgraph.body]);
            m_builder.setBodies(m_drawnNodes[index], bodies);
        }
        for (const LinkedBody::Output& output : m_model.bodies[body].outputs)
            m_builder.addOutput(m_drawnBodies[body], drawnValue(output.value), decodedText(*output.name),
                                output.record);
    }

    const OnnxDocument& m_document;
    const LinkedModel& m_model;
    Progress& m_progress;
    GraphBuilder m_builder;
    std::vector<Index> m_drawnValues;
    std::vector<Index> m_drawnNodes;
    std::vector<Index> m_drawnBodies;
};

} // namespace

Graph drawModel(const OnnxDocument& document, Progress& progress)
{
    return ModelDrawer(document, progress).draw();
}

} // namespace irscope::onnx_format
