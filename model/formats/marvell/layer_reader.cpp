#include "model/formats/marvell/layer_reader.h"

#include "model/core/text.h"
#include "model/formats/marvell/layer_table.h"
#include "model/formats/marvell/support_conditions.h"

#include <QHash>

#include <algorithm>
#include <array>

namespace irscope::marvell {
namespace {

constexpr std::size_t kHighestRank = 4;

QString scalarText(const Attribute& attribute, const AttributeValue& item)
{
    if (std::holds_alternative<AttributeValue::List>(item.value)
        || std::holds_alternative<std::shared_ptr<const Tensor>>(item.value))
        throw Failure(u"the format cannot hold its attribute %1, which is a %2"_s.arg(printable(attribute.name),
                                                                                      attribute.value.typeName()));
    if (const bool* flag = std::get_if<bool>(&item.value))
        return QString::number(*flag);
    if (const float* real = std::get_if<float>(&item.value))
        return realText(*real);
    if (const double* real = std::get_if<double>(&item.value))
        return realText(*real);
    return item.isNull() ? u""_s : item.text();
}

QStringList textsOf(const Shape& numbers)
{
    QStringList texts;
    for (const std::int64_t number : numbers)
        texts << QString::number(number);
    return texts;
}

QString layerShapeText(const Shape& shape)
{
    return u'[' + textsOf(shape).join(u',') + u']';
}

Shape withTrailingOnes(Shape shape)
{
    shape.resize(kHighestRank, 1);
    return shape;
}

/// Empty unless the value is a list of whole numbers.
Shape numbersIn(const AttributeValue& value)
{
    Shape numbers;
    const auto* items = std::get_if<AttributeValue::List>(&value.value);
    for (const AttributeValue& item : items ? std::span(*items) : std::span<const AttributeValue>()) {
        bool isNumber = false;
        numbers.push_back(item.text().toInt(&isNumber));
        if (!isNumber)
            return {};
    }
    return numbers;
}

class LayerReader {
public:
    LayerReader(const Graph& graph, const Node& call)
        : m_graph(graph)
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
    void set(const QString& name, const QString& value) { m_layer.attributes[name] = {value}; }
    void set(const QString& name, const Shape& numbers) { m_layer.attributes[name] = textsOf(numbers); }
    QString setting(const QString& name) const { return m_layer.attributes.value(name).join(u','); }
    QString settingOf(const Node& node, QStringView name) const
    {
        return attributeText(m_graph.attributesOf(node), name);
    }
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

    void copyAttributes(const Node& node)
    {
        for (const Attribute& attribute : m_graph.attributesOf(node)) {
            if (attribute.name == "span"_L1 || attribute.name == "virtual_device"_L1)
                continue;
            const auto* items = std::get_if<AttributeValue::List>(&attribute.value.value);
            QStringList& texts = m_layer.attributes[attribute.name] = {};
            for (const AttributeValue& item : items ? std::span(*items) : std::span(&attribute.value, 1))
                texts << scalarText(attribute, item);
        }
    }

    void describeBareOperator()
    {
        m_layer.name = m_call.op;
        copyAttributes(m_call);
        for (const Operand& argument : m_graph.operandsOf(m_call))
            m_layer.inputs.push_back({argument.value});
    }

    /// Moves `value` up to the part's data operand, if that part produces it inside the composite.
    void matchPart(const QString& name, Index& value)
    {
        const Node* node = &producer(value);
        const bool isFirstItem =
            node->function == m_body && node->op == "item"_L1 && settingOf(*node, u"index") == u"0";
        if (isFirstItem)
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
        const QString composite =
            attributeText(m_graph.functions[m_body].attributes.of(m_graph.attributes), u"Composite");
        m_rule = findLayerRule(composite);
        if (!m_rule || m_rule->op == composite)
            throw Failure(u"its Composite, \"%1\", is none of Marvell's"_s.arg(printable(composite)));
        set(u"composite_name"_s, composite);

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
        m_layer.inputs.push_back({value, role});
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

    void requireRank(const Shape& shape, const QString& subject) const
    {
        const qsizetype rank = std::ssize(shape);
        const bool fits =
            shape.size() <= kHighestRank && (rank > 0 || m_rule->operands == LayerRule::Operands::Summands);
        if (fits && (m_rule->ranks.isEmpty() || m_rule->ranks.contains(rank)))
            return;
        const QString allowed = textsOf({m_rule->ranks.begin(), m_rule->ranks.end()}).join(u" or "_s);
        throw Failure(u"its %1 has the shape %2, but the layer takes rank %3"_s.arg(
            subject, layerShapeText(shape), allowed.isEmpty() ? u"1 to 4"_s : allowed));
    }

    void describeShapes()
    {
        const bool isSum = m_rule->operands == LayerRule::Operands::Summands;
        requireRank(m_resultShape, u"result"_s);
        set(u"out_layout_shape"_s, isSum ? withTrailingOnes(m_resultShape) : m_resultShape);
        QStringList tupleIndices;
        for (std::size_t position = 0; position < m_layer.inputs.size(); ++position) {
            const auto& [value, role] = m_layer.inputs[position];
            Shape shape = shapeOf(value);
            requireRank(shape, u"input"_s);
            if (!role.isEmpty()) {
                shape.insert(shape.begin(), std::max(shape.size(), m_resultShape.size()) - shape.size(), 1);
                set(u"input_const_shape"_s, withTrailingOnes(shape));
                continue;
            }
            if (isSum && shape.size() != m_resultShape.size())
                m_layer.warnings << u"the format pads the operand %1 with trailing ones, so it may be broadcast along "
                                    "other axes than in Relay"_s.arg(layerShapeText(shape));
            shape = isSum ? withTrailingOnes(shape) : shape;
            if (tupleIndices.isEmpty())
                set(u"data_layout_shape"_s, m_dataShape = shape);
            if (m_layer.inputs.size() > 1)
                set(u"data_layout_shape_%1"_s.arg(position), shape);
            const Node& source = producer(value);
            tupleIndices << (source.kind == NodeKind::Structure ? settingOf(source, u"index") : u"-1"_s);
        }
        m_layer.attributes[u"from_tuple_idx"_s] = tupleIndices;
    }

    void describeLayouts()
    {
        for (const auto& [name, allowed] : m_rule->required.asKeyValueRange()) {
            if (!allowed.contains(setting(name)))
                throw Failure(u"its %1 is \"%2\", not %3"_s.arg(name, printable(setting(name)), allowed.first()));
        }
        if (m_rule->hasLayoutsByRank) {
            set(u"data_layout"_s, m_dataShape.size() == kHighestRank ? u"NHWC"_s : u"NC"_s);
            set(u"out_layout"_s, m_resultShape.size() == kHighestRank ? u"NHWC"_s : u"NC"_s);
        }
        for (const auto& [name, original] : m_rule->repeated.asKeyValueRange())
            set(name, setting(original));
        for (const auto& [name, value] : m_rule->fixed.asKeyValueRange())
            set(name, value);
        if (m_rule->pools)
            m_layer.attributes[u"kernel_layout_shape"_s] =
                m_layer.attributes.value(u"pool_size"_s, textsOf({m_dataShape[1], m_dataShape[2]}));
    }

    void describeFlattening()
    {
        const Node* transform = part(u"transform"_s);
        const Node* flatten = part(u"flatten"_s);
        if (!transform || !flatten || settingOf(*transform, u"src_layout") != "NHWC"_L1
            || settingOf(*transform, u"dst_layout") != "NCHW"_L1)
            throw Failure(u"its body may only go from NHWC to NCHW and then flatten, or do neither"_s);
        if (const Shape flat = shapeOf(flatten->results.first); flat.size() != 2 || flat[0] != m_dataShape[0])
            throw Failure(u"its reshape of %1 to %2 is no flattening, and the layer would lose it"_s.arg(
                layerShapeText(m_dataShape), layerShapeText(flat)));
        set(u"data_layout"_s, u"NHWC"_s);
        set(u"weights_need_transform"_s, u"yes"_s);
    }

    /// Top, left, bottom, right.
    Shape paddingOf(const Node& pad) const
    {
        if (const QString mode = settingOf(pad, u"pad_mode"); mode != "constant"_L1)
            throw Failure(u"its pad has the mode \"%1\", but the layer can only pad with zeros"_s.arg(printable(mode)));
        const auto& filler = m_graph.values[producer(operand(pad, 1)).results.first].tensor;
        const std::vector<QString> values =
            filler && isConstant(operand(pad, 1)) ? filler->leadingValues(2) : std::vector<QString>();
        if (values.size() != 1 || (values[0] != u"0" && values[0] != u"-0"))
            throw Failure(u"its pad fills with %1, but the layer can only pad with zeros"_s.arg(
                values.size() == 1 ? values[0] : u"a value that is not constant"_s));

        const AttributeValue* widths = findAttribute(m_graph.attributesOf(pad), u"pad_width");
        const auto* axes = widths ? std::get_if<AttributeValue::List>(&widths->value) : nullptr;
        Shape all;
        for (std::size_t axis = 0; axes && axis < axes->size(); ++axis)
            std::ranges::copy(numbersIn((*axes)[axis]), std::back_inserter(all));
        if (all.size() != 2 * kHighestRank || std::ranges::min(all) < 0 || all[0] || all[1] || all[6] || all[7])
            throw Failure(u"its pad has the widths %1, but the layer can only add rows and columns"_s.arg(
                printable(settingOf(pad, u"pad_width"))));
        return {all[2], all[4], all[3], all[5]};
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
        Shape padding = paddingOf(pad);
        const bool addsZeros = std::ranges::max(padding) > 0;
        const AttributeValue* stated = findAttribute(m_graph.attributesOf(*m_core), u"padding");
        const Shape own = stated ? numbersIn(*stated) : Shape();
        if (own.empty() || padding.size() % own.size())
            throw Failure(u"its padding is not 1, 2 or 4 numbers"_s);
        for (std::size_t side = 0; side < padding.size(); ++side)
            padding[side] += own[side % own.size()];
        set(u"padding"_s, padding);
        if (addsZeros && m_rule->ignoresPadding && !isNeverNegative(m_layer.inputs.front().value))
            m_layer.warnings << u"its pad of zeros becomes the pool's padding, as in TVM; where the data is negative, "
                                "the maximum at the border may differ from Relay's"_s;
        if (addsZeros && setting(u"count_include_pad"_s) == u"0")
            m_layer.warnings << u"its pad of zeros becomes the pool's padding, as in TVM; count_include_pad is 0, so "
                                "the mean at the border may differ from Relay's"_s;
    }

    void describeConstants()
    {
        if (m_rule->operands == LayerRule::Operands::Weighted)
            addInput(operand(*m_core, 1), u"kernel"_s);
        if (const Node* add = part(u"bias"_s)) {
            const Index bias = operand(*add, isConstant(operand(*add, 0)) ? 0 : 1);
            addInput(bias, u"bias"_s);
            set(u"bias_layout"_s, m_rule->biasLayout);
            const Shape shape = shapeOf(bias);
            if (shape.empty() || shape.back() != m_resultShape.back()
                || std::count(shape.begin(), shape.end() - 1, 1) != std::ssize(shape) - 1)
                m_layer.warnings << u"its bias has the shape %1, but the layout %2 means one value for each channel"_s
                                        .arg(layerShapeText(shape), m_rule->biasLayout);
        }
        if (const Node* norm = part(u"batch_norm"_s)) {
            copyAttributes(*norm);
            Index position = 1;
            for (const QString& role : {u"gamma"_s, u"beta"_s, u"mean"_s, u"var"_s}) {
                addInput(operand(*norm, position++), role);
                set(role + u"_layout"_s, u"-O"_s);
            }
        }
    }

    void describeLayer()
    {
        if (!m_rule->dropsAttributes)
            copyAttributes(*m_core);
        m_resultShape = shapeOf(m_call.results.first);
        addDataInputs();
        describeShapes();
        describeLayouts();
        if (part(u"transform"_s) || part(u"flatten"_s))
            describeFlattening();
        if (const Node* pad = part(u"pad"_s))
            describePad(*pad);
        describeConstants();
        if (const Node* activation = part(u"activation"_s))
            set(u"activation_type"_s, activation->op.section(u'.', -1));

        const QString groups = setting(u"groups"_s);
        const bool isDepthwise = groups.toInt() > 1 && groups == setting(u"channels"_s);
        m_layer.name = isDepthwise ? m_rule->depthwiseName : m_rule->name;
        set(u"layer_name"_s, m_layer.functionName = m_rule->layerName);
        const QString from = setting(u"data_layout"_s);
        const QString to = setting(u"out_layout"_s);
        if (!from.isEmpty() && !to.isEmpty())
            m_layer.functionName += u'_' + from + (from == to ? QString() : u'2' + to);
        // A sum has layouts, but not in its func_name.
        if (m_rule->operands == LayerRule::Operands::Summands) {
            set(u"data_layout"_s, u"NHWC"_s);
            set(u"out_layout"_s, u"NHWC"_s);
        }
    }

    const Graph& m_graph;
    const Node& m_call;
    const LayerRule* m_rule = nullptr;
    Index m_body = kNone;
    QHash<Index, Index> m_arguments;
    const Node* m_core = nullptr;
    QMap<QString, const Node*> m_parts;
    Shape m_dataShape;
    Shape m_resultShape;
    Layer m_layer;
};

} // namespace

Layer readLayer(const Graph& graph, const Node& call)
{
    return LayerReader(graph, call).read();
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

QString realText(double value)
{
    std::array<char, 32> text{};
    const char* end = std::to_chars(text.data(), text.data() + text.size(), value, std::chars_format::general, 17).ptr;
    return QString::fromLatin1(text.data(), end - text.data());
}

} // namespace irscope::marvell
