#include "model/formats/marvell/layer_reader.h"

#include "model/core/text.h"
#include "model/passes/layouts.h"
#include "model/program/ops/linear.h"
#include "model/program/ops/movement.h"
#include "model/program/ops/pooling.h"

#include <QHash>

#include <algorithm>

namespace irscope::marvell {
namespace {

class LayerReader {
public:
    LayerReader(const PartitionedModule& module, const Node& call)
        : m_module(module)
        , m_graph(module.graph())
        , m_call(call)
    {
    }

    Layer read() &&
    {
        if (m_call.kind == NodeKind::Operator) {
            m_rule = findLayerRule(m_call.op);
            m_core = &m_call;
        } else {
            matchComposite();
        }
        m_rule ? describeLayer() : describeBareOperator();
        return std::move(m_layer);
    }

private:
    const Node& producer(Index value) const { return producerOf(m_graph, value); }
    bool isConstant(Index value) const { return producer(value).kind == NodeKind::Constant; }
    const Node* part(const QString& name) const { return m_parts.value(name); }

    /// A composite's parameter stands for the call's argument.
    Index outside(Index value) const
    {
        const auto found = m_arguments.find(value);
        return found == m_arguments.end() ? value : *found;
    }
    Index operand(const Node& node, Index position) const
    {
        if (position >= node.operands.count)
            throw Failure(u"its %1 lacks operand %2"_s.arg(printable(node.op)).arg(position));
        return outside(m_graph.operandsOf(node)[position].value);
    }
    Shape shapeOf(Index value) const
    {
        const auto types = tensorTypesOf(m_graph, value);
        if (m_graph.typeOf(&m_graph.values[value])->kind != ValueType::Kind::Tensor)
            throw Failure(u"it has a tuple where the layer needs a tensor"_s);
        return staticShape(*types.front());
    }

    program::Type typeOf(Index value) const
    {
        return {DType::parse(tensorTypesOf(m_graph, value).front()->dtype), program::shapeOf(shapeOf(value))};
    }

    void describeBareOperator()
    {
        m_layer.name = m_call.op;
        m_layer.copyAttributes(m_graph.attributesOf(m_call));
        for (const Operand& argument : m_graph.operandsOf(m_call))
            m_layer.inputs.push_back({argument.value});
    }

    /// Moves `value` up to the part's data operand, if that part produces it inside the composite.
    void matchPart(const QString& name, Index& value)
    {
        const Node* node = &producer(value);
        if (node->function == m_body && fieldPickedBy(m_graph, *node) == 0)
            node = &producer(operand(*node, 0));
        if (node->function != m_body || node->kind != NodeKind::Operator || !isPart(node->op, name))
            return;
        m_parts[name] = node;
        value = operand(*node, name == "bias"_L1 && isConstant(operand(*node, 0)) ? 1 : 0);
    }

    void matchParts(const QStringList& names, Index& value)
    {
        std::for_each(names.rbegin(), names.rend(), [&](const QString& name) { matchPart(name, value); });
    }

    void matchComposite()
    {
        m_body = m_call.bodies.count == 1 ? m_graph.bodiesOf(m_call).front() : kNone;
        if (m_body == kNone || m_graph.functions[m_body].kind != FunctionKind::Group)
            throw Failure(u"a region can call only operators and composite functions"_s);
        const QString composite = tagOf(m_graph, m_body, u"Composite");
        m_rule = findLayerRule(composite);
        if (!m_rule || m_rule->op == composite)
            throw Failure(u"its Composite, \"%1\", is none of Marvell's"_s.arg(printable(composite)));

        const std::vector<Index> parameters = m_graph.nodesOfKind(m_body, NodeKind::Input);
        if (parameters.size() != m_call.operands.count)
            throw Failure(u"it passes %1 to a function of %2"_s.arg(counted(m_call.operands.count, u"argument"_s),
                                                                    counted(std::ssize(parameters), u"parameter"_s)));
        for (std::size_t position = 0; position < parameters.size(); ++position)
            m_arguments.insert(m_graph.nodes[parameters[position]].results.first,
                               m_graph.operandsOf(m_call)[position].value);

        Index value = operand(m_graph.nodes[m_graph.nodesOfKind(m_body, NodeKind::Output).at(0)], 0);
        matchParts(m_rule->partsAfter, value);
        m_core = &producer(value);
        if (m_core->function != m_body || m_core->kind != NodeKind::Operator || m_core->op != m_rule->op)
            throw Failure(u"its body has %1 where %2 should be"_s.arg(printable(m_core->title()), m_rule->op));
    }

    void addInput(Index value, const QString& role = {})
    {
        const Node& source = producer(value);
        if (!role.isEmpty() && source.kind != NodeKind::Constant)
            throw Failure(u"its %1 is not a constant"_s.arg(role));
        if (role.isEmpty() && source.kind == NodeKind::Constant)
            throw Failure(u"its data is a constant, which the format has no place for"_s);
        if (role.isEmpty() && source.function == m_body)
            throw Failure(u"its body holds %1, which the layer would lose"_s.arg(printable(source.title())));
        m_layer.inputs.push_back({value, role, shapeOf(value), QString::number(fieldPickedBy(m_graph, source))});
    }

    void addDataInputs()
    {
        Index data = operand(*m_core, 0);
        if (m_rule->operands == LayerRule::Operands::Tuple) {
            const Node& tuple = producer(data);
            if (tuple.kind != NodeKind::Structure || tuple.op != "tuple"_L1 || !tuple.operands.count)
                throw Failure(u"its operands are not listed one by one"_s);
            for (Index field = 0; field < tuple.operands.count; ++field)
                addInput(operand(tuple, field));
        } else if (m_rule->operands == LayerRule::Operands::Summands) {
            const Index second = operand(*m_core, 1);
            addInput(data, isConstant(data) ? u"input"_s : QString());
            addInput(second, isConstant(second) && !isConstant(data) ? u"input"_s : QString());
        } else {
            matchParts(m_rule->partsBefore, data);
            addInput(data);
        }
    }

    void requireFlattening() const
    {
        const Node* transform = part(u"transform"_s);
        const Node* flatten = part(u"flatten"_s);
        const auto* transpose = transform ? m_module.meaningOf<program::Transpose>(*transform) : nullptr;
        if (!transpose || !flatten || transpose->permutation != passes::inverseOf(passes::channelsLast(4)))
            throw Failure(u"its body may only go from NHWC to NCHW and then flatten, or do neither"_s);
        const Shape& data = m_layer.inputs.front().shape;
        if (const Shape flat = shapeOf(flatten->results.first); flat.size() != 2 || flat[0] != data[0])
            throw Failure(u"its reshape of %1 to %2 is no flattening, and the layer would lose it"_s.arg(
                layerShapeText(data), layerShapeText(flat)));
    }

    /// Before each axis, and then after each.
    Shape widthsOf(const Node& node) const
    {
        const auto* pad = m_module.meaningOf<program::Pad>(node);
        if (!pad)
            throw Failure(u"irscope cannot tell what its pad computes"_s);
        if (pad->mode != program::Pad::Fill)
            throw Failure(u"its pad has the mode \"%1\", but the layer can only pad with zeros"_s.arg(
                pad->mode == program::Pad::Edge ? u"edge"_s : u"reflect"_s));
        // It is the call's argument, and so may differ between the calls of one composite.
        const auto& filler = m_graph.values[producer(operand(node, 1)).results.first].tensor;
        const std::vector<QString> values =
            filler && isConstant(operand(node, 1)) ? filler->leadingValues(2) : std::vector<QString>();
        if (values.size() != 1 || (values[0] != u"0" && values[0] != u"-0"))
            throw Failure(u"its pad fills with %1, but the layer can only pad with zeros"_s.arg(
                values.size() == 1 ? values[0] : u"a value that is not constant"_s));
        Shape all = program::sizesOf(program::operator+(pad->before, pad->after)).value_or(Shape());
        if (all.size() != 8 || std::ranges::min(all) < 0 || all[0] || all[3] || all[4] || all[7])
            throw Failure(
                u"its pad has the widths %1 before and %2 after, but the layer can only add rows and columns"_s.arg(
                    program::textOf(pad->before), program::textOf(pad->after)));
        return all;
    }

    bool isNeverNegative(Index value) const
    {
        const Node* node = &producer(value);
        if (node->kind == NodeKind::Call && node->bodies.count == 1) {
            const Index output = m_graph.nodesOfKind(m_graph.bodiesOf(*node).front(), NodeKind::Output).at(0);
            node = &producer(m_graph.operandsOf(m_graph.nodes[output]).front().value);
        }
        return isPart(node->op, u"activation"_s);
    }

    void describePad(const Node& pad)
    {
        const Shape widths = widthsOf(pad);
        const auto* conv = m_module.meaningOf<program::Conv>(*m_core);
        const auto* pool = m_module.meaningOf<program::Pool>(*m_core);
        program::Window window = conv ? conv->window : pool ? pool->window : program::Window();
        if (window.size() != 2)
            throw Failure(u"irscope cannot tell what its %1 computes"_s.arg(m_rule->op));
        for (std::size_t axis = 0; axis < window.size(); ++axis) {
            window[axis].before += widths[axis + 1];
            window[axis].after += widths[axis + 5];
        }
        m_layer.setPadding(window);
        if (!pool || std::ranges::max(widths) == 0)
            return;
        if (pool->isMax && !isNeverNegative(m_layer.inputs.front().value))
            m_layer.warnings << u"its pad of zeros becomes the pool's padding, as in TVM; where the data is negative, "
                                "the maximum at the border may differ from Relay's"_s;
        if (!pool->isMax && !pool->countsPadding)
            m_layer.warnings << u"its pad of zeros becomes the pool's padding, as in TVM; count_include_pad is 0, so "
                                "the mean at the border may differ from Relay's"_s;
    }

    void addConstants()
    {
        if (m_rule->operands == LayerRule::Operands::Weighted)
            addInput(operand(*m_core, 1), u"kernel"_s);
        if (const Node* add = part(u"bias"_s))
            addInput(operand(*add, isConstant(operand(*add, 0)) ? 0 : 1), u"bias"_s);
        if (const Node* norm = part(u"batch_norm"_s)) {
            m_layer.copyAttributes(m_graph.attributesOf(*norm));
            Index position = 1;
            for (const QString& role : {u"gamma"_s, u"beta"_s, u"mean"_s, u"var"_s})
                addInput(operand(*norm, position++), role);
        }
    }

    void testConditions()
    {
        Candidate candidate{.result = typeOf(m_call.results.first)};
        for (const Layer::Input& input : m_layer.inputs) {
            if (input.role.isEmpty())
                candidate.data.push_back(typeOf(input.value));
            else if (input.role == "kernel"_L1)
                candidate.weight = typeOf(input.value);
        }
        if (const auto* conv = m_module.meaningOf<program::Conv>(*m_core))
            candidate.groups = conv->groups;
        if (const auto* concat = m_module.meaningOf<program::Concat>(*m_core))
            candidate.axis = concat->axis;
        if (const auto* transpose = m_module.meaningOf<program::Transpose>(*m_core))
            candidate.permutation = transpose->permutation;
        if (const QString cause = m_module.rules().unmetCondition(m_rule->op, candidate); !cause.isEmpty())
            m_layer.warnings << u"Marvell's conditions would leave it on the host: "_s + cause;
    }

    void describeLayer()
    {
        if (!m_rule->dropsAttributes)
            m_layer.copyAttributes(m_graph.attributesOf(*m_core));
        const Shape result = shapeOf(m_call.results.first);
        addDataInputs();
        addConstants();
        const bool flattens = part(u"transform"_s) || part(u"flatten"_s);
        m_layer.complete(*m_rule, result, flattens);
        if (flattens)
            requireFlattening();
        if (const Node* pad = part(u"pad"_s))
            describePad(*pad);
        if (const Node* activation = part(u"activation"_s))
            m_layer.set(u"activation_type"_s, activation->op.section(u'.', -1));
        testConditions();
    }

    const PartitionedModule& m_module;
    const Graph& m_graph;
    const Node& m_call;
    const LayerRule* m_rule = nullptr;
    Index m_body = kNone;
    QHash<Index, Index> m_arguments;
    const Node* m_core = nullptr;
    QMap<QString, const Node*> m_parts;
    Layer m_layer;
};

} // namespace

PartitionedModule::PartitionedModule(const LiftedSource& source, const OperatorRegistry& operators)
    : m_source(source)
    , m_rules(operators)
    , m_operations(source.document.records().count(), kNone)
{
    for (Index index = 0; index < source.program.operations.size(); ++index) {
        const program::Operation& operation = source.program.operations[index];
        if (operation.record >= m_operations.size())
            continue;
        // A layer in NHWC has transpositions around it.
        if (passes::isOneOf<program::Conv, program::Pool, program::Pad, program::Concat>(*operation.op)
            || (operation.op->as<program::Transpose>() && m_operations[operation.record] == kNone))
            m_operations[operation.record] = index;
    }
}

Layer readLayer(const PartitionedModule& module, const Node& call)
{
    return LayerReader(module, call).read();
}

std::vector<Index> marvellRegionsIn(const Graph& graph)
{
    std::vector<Index> regions;
    for (Index function = 0; function < graph.functions.size(); ++function) {
        if (tagOf(graph, function, u"Compiler") == "mrvl"_L1)
            regions.push_back(function);
    }
    return regions;
}

QString tagOf(const Graph& graph, Index function, QStringView name)
{
    const AttributeValue* tag = findAttribute(graph.functions[function].attributes.of(graph.attributes), name);
    return tag && !tag->isNull() ? tag->text() : QString();
}

std::int64_t fieldPickedBy(const Graph& graph, const Node& node)
{
    const bool isItem = node.kind == NodeKind::Structure && node.op == "item"_L1;
    const AttributeValue* field = isItem ? findAttribute(graph.attributesOf(node), u"index") : nullptr;
    return field ? field->text().toLongLong() : -1;
}

const Node& producerOf(const Graph& graph, Index value)
{
    if (value == kNone)
        throw Failure(u"one of its operands is missing"_s);
    return graph.nodes[graph.values[value].producer];
}

std::vector<const ValueType*> tensorTypesOf(const Graph& graph, Index value)
{
    const ValueType* whole = graph.typeOf(&graph.values[producerOf(graph, value).results.first]);
    if (!whole)
        throw Failure(u"the module stores no type here, and none can be inferred; irscope check says why"_s);
    std::vector<const ValueType*> types;
    for (const Index field : whole->fields)
        types.push_back(field == kNone ? whole : &graph.types[field]);
    if (types.empty())
        types.push_back(whole);
    for (const ValueType* type : types) {
        if (type->kind != ValueType::Kind::Tensor || type->dtype.isEmpty())
            throw Failure(u"the type %1 is no tensor and no flat tuple of tensors"_s.arg(printable(whole->text())));
    }
    return types;
}

Shape staticShape(const ValueType& type)
{
    if (!type.shape || std::ranges::any_of(*type.shape, [](const Extent& extent) { return extent.size < 0; }))
        throw Failure(u"the type %1 is dynamic, and the format needs static shapes"_s.arg(printable(type.text())));
    Shape shape;
    for (const Extent& extent : *type.shape)
        shape.push_back(extent.size);
    return shape;
}

} // namespace irscope::marvell
